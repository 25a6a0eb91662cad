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
	"epitaph/internal/java"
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

// Folder is the source files that were given. It is not safe for concurrent use.
type Folder struct {
	sources []File
	byBase  map[string][]int
	lines   map[int][]string
	chosen  map[string]choice // by the path that was compiled
}

// A choice is the source that stands for a compiled file, or -1 and why there is none.
type choice struct {
	source int
	byName bool
	lack   message.Key
}

// NewFolder reads nothing yet.
func NewFolder(sources []File) *Folder {
	f := &Folder{sources: sources, byBase: map[string][]int{}, lines: map[int][]string{}, chosen: map[string]choice{}}
	for i, source := range sources {
		base := strings.ToLower(crash.BaseName(source.Name))
		f.byBase[base] = append(f.byBase[base], i)
	}
	return f
}

// Has reports whether the folder has the source of a compiled file.
func (f *Folder) Has(compiled string) bool { return f.choose(compiled).source >= 0 }

// Attach gives each location the lines around it, from the file whose path has the longest tail in common with
// the location's. It returns the names of the files that it used, and what kept the user's first location from its lines.
func (f *Folder) Attach(crashes []*crash.Crash) (used []string, lack message.Message) {
	if len(f.sources) == 0 {
		return nil, lack
	}
	usedNames := map[string]bool{}
	for _, c := range crashes {
		for frame := range c.Frames {
			for i := range frame.Locations {
				location := &frame.Locations[i]
				if location.Line <= 0 {
					continue
				}
				why := f.attach(location, frame.Kind == crash.ManagedCode)
				if why.IsZero() {
					usedNames[location.Snippet.File] = true
				} else if !platform.IsToolchainFile(location.File) && (frame.Kind != crash.ManagedCode || frame.Owner == "") && (lack.IsZero() || lack.Key == message.SourceAbsent && why.Key != lack.Key) {
					lack = why
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(usedNames)), lack.Or(message.SourcesNeedLines.Say())
}

func (f *Folder) attach(location *crash.Location, isManaged bool) (lack message.Message) {
	chosen := f.choose(location.File)
	if isManaged && (java.Call{File: location.File}).HasSourceFile() {
		chosen = f.chooseJava(location)
	}
	if chosen.source < 0 {
		return chosen.lack.With(message.Args{message.Path: crash.BaseName(location.File)})
	}
	name := f.sources[chosen.source].Name
	if location.Snippet = snippet(f.read(chosen.source), location.Line); location.Snippet == nil {
		return message.SourceTooShort.With(message.Args{message.OtherFile: name, message.Count: location.Line})
	}
	location.Snippet.File, location.Snippet.ByName = name, chosen.byName
	return lack
}

func (f *Folder) choose(compiled string) choice {
	if chosen, known := f.chosen[compiled]; known {
		return chosen
	}
	clean := path.Clean(strings.ReplaceAll(compiled, `\`, "/"))
	var best []int
	longest := 0
	for _, i := range f.byBase[strings.ToLower(path.Base(clean))] {
		tail := commonTail(clean, f.sources[i].Name)
		if platform.HasDrive(compiled) { // where case does not count, and MSVC has written paths in lowercase
			tail = commonTail(strings.ToLower(clean), strings.ToLower(f.sources[i].Name))
		}
		switch {
		case tail == 0:
		case tail > longest:
			best, longest = []int{i}, tail
		case tail == longest:
			best = append(best, i)
		}
	}
	chosen := choice{source: -1, lack: message.SourceAbsent}
	switch {
	case len(best) == 0, longest == 1 && platform.IsToolchainFile(clean): // The user's own string.h or mod.rs is not the toolchain's.
	case slices.ContainsFunc(best[1:], func(i int) bool { return !slices.Equal(f.read(i), f.read(best[0])) }):
		chosen.lack = message.SourcesDiffer
	default:
		chosen = choice{source: best[0], byName: longest == 1}
	}
	f.chosen[compiled] = chosen
	return chosen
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
func (f *Folder) read(source int) []string {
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
