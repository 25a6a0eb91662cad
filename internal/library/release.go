package library

import (
	"slices"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/platform"
)

// Releases names builds by their files' paths.
type Releases struct {
	byKind map[moduleKind][]*File
	nameOf map[*Library]string
}

// The files of one moduleKind are builds of one module for one CPU.
type moduleKind struct {
	stem string
	abi  arch.Arch
}

func kindOf(f *File) moduleKind { return moduleKind{platform.ParseName(f.Name).Stem, f.Arch()} }

// Releases returns the names of the builds that are on the shelf now.
func (s *Shelf) Releases() *Releases {
	r := &Releases{byKind: map[moduleKind][]*File{}, nameOf: map[*Library]string{}}
	for _, f := range s.Files() {
		r.byKind[kindOf(f)] = append(r.byKind[kindOf(f)], f)
	}
	return r
}

// Of returns the part of a library's path that tells it from the other builds of its module: the
// "2.8.0" of rel/2.8.0/arm64-v8a/libacme.so. One build that lies in several releases has all their
// names. It is empty where no other build was given.
func (r *Releases) Of(l *Library) string {
	name, known := r.nameOf[l]
	if known {
		return name
	}
	var names []string
	for _, f := range l.sameBuild {
		var others [][]string
		for _, other := range r.byKind[kindOf(f)] {
			if !slices.Contains(l.sameBuild, other) {
				others = append(others, pathParts(other.Name))
			}
		}
		if len(others) > 0 && f.FoundIn == "" {
			names = append(names, tellApart(pathParts(f.Name), others))
		}
	}
	slices.Sort(names)
	if names = slices.Compact(names); len(names) > maxReleaseNames {
		names = []string{names[0], "…", names[len(names)-1]}
	}
	r.nameOf[l] = strings.Join(names, " ")
	return r.nameOf[l]
}

const maxReleaseNames = 3

func pathParts(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return r == '/' || r == '!' })
}

// tellApart returns one part of a path that none of the others has, if there is one, and else
// each that some of them lack. Of several such parts a version is best, and then the outermost.
func tellApart(path []string, others [][]string) string {
	var unique, telling []string
	for _, part := range path {
		sharing := 0
		for _, other := range others {
			if slices.Contains(other, part) {
				sharing++
			}
		}
		if sharing == 0 {
			unique = append(unique, part)
		}
		if sharing < len(others) {
			telling = append(telling, part)
		}
	}
	switch {
	case len(unique) > 0:
		return unique[max(0, slices.IndexFunc(unique, hasVersion))]
	case len(telling) > 0:
		return strings.Join(telling, "/")
	}
	return strings.Join(path, "/")
}

// hasVersion looks for a dot between digits.
func hasVersion(part string) bool {
	isDigit := func(b byte) bool { return '0' <= b && b <= '9' }
	for i := 1; i+1 < len(part); i++ {
		if part[i] == '.' && isDigit(part[i-1]) && isDigit(part[i+1]) {
			return true
		}
	}
	return false
}
