// Package source finds the text around each frame's line in the source files that were given.
package source

import (
	"bytes"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/platform"
)

// File is a file of a source folder. Open is called only if a frame lies in it.
type File struct {
	Name string
	Open func() io.Reader
}

const (
	// snippetMargin is the number of lines shown on each side of a frame's line.
	snippetMargin = 3
	// maxSourceSize is the most bytes read from one source file.
	maxSourceSize = 64 << 20
	// maxSourceLine is the most bytes shown of one source line.
	maxSourceLine = 300
)

// Attach gives each location the lines around it, from the file whose path has the
// longest tail in common with the location's. It returns the names of the files that it used.
func Attach(crashes []*crash.Crash, sources []File) (used []string) {
	if len(sources) == 0 {
		return nil
	}
	folder := sourceFolder{sources: sources, byBase: map[string][]int{}, lines: map[int][]string{}, chosen: map[string]int{}}
	for i, source := range sources {
		base := crash.BaseName(source.Name)
		folder.byBase[base] = append(folder.byBase[base], i)
	}
	usedNames := map[string]bool{}
	for _, c := range crashes {
		for frame := range c.Frames {
			for i := range frame.Locations {
				location := &frame.Locations[i]
				if source := folder.choose(location.File); source >= 0 {
					location.Snippet = snippet(folder.read(source), location.Line)
					if location.Snippet != nil {
						usedNames[sources[source].Name] = true
					}
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(usedNames))
}

type sourceFolder struct {
	sources []File
	byBase  map[string][]int
	lines   map[int][]string
	chosen  map[string]int // by the path that was compiled
}

// choose returns the source that stands for a compiled file, or -1 if none does, or if several do and differ.
func (f *sourceFolder) choose(compiled string) int {
	if source, known := f.chosen[compiled]; known {
		return source
	}
	clean := path.Clean(strings.ReplaceAll(compiled, `\`, "/"))
	var best []int
	longest := 0
	for _, i := range f.byBase[path.Base(clean)] {
		switch tail := commonTail(clean, f.sources[i].Name); {
		case tail > longest:
			best, longest = []int{i}, tail
		case tail == longest:
			best = append(best, i)
		}
	}
	source := -1
	differs := func(i int) bool { return !slices.Equal(f.read(i), f.read(best[0])) }
	// The user's own string.h or mod.rs is not the toolchain's.
	if len(best) > 0 && (longest > 1 || !platform.IsToolchainFile(clean)) && !slices.ContainsFunc(best[1:], differs) {
		source = best[0]
	}
	f.chosen[compiled] = source
	return source
}

// commonTail counts the last elements that two paths share. The ! after an archive's name parts elements too.
func commonTail(a, b string) int {
	split := func(p string) []string {
		return strings.FieldsFunc(p, func(r rune) bool { return r == '/' || r == '!' })
	}
	as, bs := split(a), split(b)
	n := 0
	for n < len(as) && n < len(bs) && as[len(as)-1-n] == bs[len(bs)-1-n] {
		n++
	}
	return n
}

// read returns a source's lines, or none if it cannot be read.
func (f *sourceFolder) read(source int) []string {
	lines, known := f.lines[source]
	if !known {
		if text, err := io.ReadAll(io.LimitReader(f.sources[source].Open(), maxSourceSize)); err == nil {
			lines = slices.Collect(strings.Lines(string(bytes.TrimPrefix(text, []byte("\ufeff")))))
		}
		f.lines[source] = lines
	}
	return lines
}

// snippet is nil for a line that the file does not have, since it is then another version.
func snippet(lines []string, line int) *crash.Snippet {
	if line < 1 || line > len(lines) {
		return nil
	}
	s := &crash.Snippet{FirstLine: max(1, line-snippetMargin)}
	for _, text := range lines[s.FirstLine-1 : min(len(lines), line+snippetMargin)] {
		s.Lines = append(s.Lines, message.Clip(strings.TrimRight(text, "\r\n"), maxSourceLine))
	}
	return s
}
