// Package platform is what differs between systems: whose code a module is, what each frame
// is, what a signal means, and where symbols are found. Each is judged here, once.
package platform

import (
	"slices"
	"strings"
	"sync"

	"epitaph/internal/crash"
	"epitaph/internal/names"
)

// Names is a set of names, written with spaces between them. One that ends in * is a prefix, and · stands for a space.
type Names struct {
	list  string
	index func() *nameIndex
}

type nameIndex struct {
	whole    map[string]bool
	prefixes [256][]string // by first byte
}

// NewNames returns a set, which is indexed at its first use.
func NewNames(list string) Names {
	return Names{list, sync.OnceValue(func() *nameIndex {
		index := &nameIndex{whole: map[string]bool{}}
		for name := range strings.FieldsSeq(list) {
			name = strings.ReplaceAll(name, "·", " ")
			if prefix, ok := strings.CutSuffix(name, "*"); ok {
				index.prefixes[prefix[0]] = append(index.prefixes[prefix[0]], prefix)
			} else {
				index.whole[name] = true
			}
		}
		return index
	})}
}

// Has ignores the prefix of glibc's internal aliases, and libc++'s inline namespace.
func (s Names) Has(name string) bool {
	name = strings.TrimPrefix(name, "__GI_")
	if rest, ok := strings.CutPrefix(name, "std::__"); ok {
		if space, inner, ok := strings.Cut(rest, "::"); ok && len(space) <= len("cxx11") {
			name = "std::" + inner
		}
	}
	if name == "" {
		return false
	}
	index := s.index()
	for _, prefix := range index.prefixes[name[0]] {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return index.whole[name]
}

// FirstIn returns the first function of the set that the frames are in, or "".
func (s Names) FirstIn(frames []crash.Frame) string {
	for i := range frames {
		for _, location := range slices.Backward(frames[i].Chain()) {
			if name := names.Bare(location.Function); s.Has(name) {
				return name
			}
		}
	}
	return ""
}

// Or returns the names that are in any of the sets.
func (s Names) Or(others ...Names) Names {
	list := s.list
	for _, other := range others {
		list += " " + other.list
	}
	return NewNames(list)
}
