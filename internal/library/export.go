package library

import (
	"cmp"
	"io"
	"slices"

	"epitaph/internal/crash"
	"epitaph/internal/object"
	"epitaph/internal/object/breakpad"
)

// exportBatch is how many ranges are looked up at a time while writing.
const exportBatch = 1 << 16

// BreakpadOptions says what WriteBreakpad reveals.
type BreakpadOptions struct {
	// Lines adds source lines and inlined calls to the functions' names.
	Lines bool
	// SourcePath, if set, gives the path to write for each source file.
	SourcePath func(string) string
	// Name, if set, gives the name to write for each function. Clang puts paths in the names of lambdas.
	Name func(string) string
}

// WriteBreakpad writes the library as Breakpad text, which gives the same answers
// but for columns, and unwinds alike. It holds no code, no types and no variables.
func (l *Library) WriteBreakpad(w io.Writer, module string, options BreakpadOptions) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	header := breakpad.Header{Name: module, Arch: string(l.Arch()), BuildID: l.BuildID()}
	header.DebugID = cmp.Or(l.main.ID().Debug, crash.BuildID(header.BuildID).Debug)
	if header.IsWindows = l.Layout().IsPE; header.IsWindows {
		header.Name, header.CodeID = cmp.Or(l.loaded.ID().DebugFile, module), cmp.Or(l.loaded.ID().Code, l.main.ID().Code)
	}
	if options.Name == nil {
		options.Name = func(name string) string { return name }
	}
	e := exporter{Writer: breakpad.NewWriter(w, header, l.Layout()), options: options, paths: map[string]string{}}
	for edges := l.edges(options.Lines); len(edges) > 1; {
		starts := edges[:min(len(edges)-1, exportBatch)]
		covers := l.symbols().At(starts)
		e.demangler = demangler{}
		for i, answer := range l.answer(starts) {
			e.add(breakpad.Range{Start: edges[i], End: edges[i+1]}, answer, covers[i])
		}
		edges = edges[len(starts):]
	}
	for function := range l.unwindRules {
		e.AddRules(function)
	}
	return e.Close()
}

// edges returns, sorted, the addresses at which an answer may change.
func (l *Library) edges(lines bool) (edges []uint64) {
	add := func(start, end uint64) bool {
		if n := len(edges); n == 0 || edges[n-1] != start {
			edges = append(edges, start)
		}
		edges = append(edges, end)
		return true
	}
	for _, code := range l.Layout().Code {
		add(code.Start, code.End)
	}
	for _, f := range l.Functions() {
		add(f.Address, f.Address+f.Size)
	}
	if own, ok := l.symbols().(object.Lines); ok {
		own.Boundaries(add)
	} else if data := l.debugData(); data != nil && (lines || l.named == nil) {
		// A damaged unit is left out, as a lookup leaves it out: its functions keep their symbols.
		_ = data.Boundaries(add)
	}
	slices.Sort(edges)
	return slices.Compact(edges)
}

type exporter struct {
	*breakpad.Writer
	options   BreakpadOptions
	demangler demangler
	paths     map[string]string
	frames    []breakpad.Frame
	last      breakpad.Function
	end       uint64 // of the last range
}

func (e *exporter) add(r breakpad.Range, answer Answer, c *object.Cover) {
	if len(answer.Locations) == 0 {
		return
	}
	outermost := answer.Locations[len(answer.Locations)-1]
	f := breakpad.Function{Name: e.name(outermost), Entry: r.Start - outermost.Offset.Value, Folded: e.names(answer.Folded)}
	switch {
	case f.Symbol == "" && !e.options.Lines:
		return
	case !outermost.Offset.Valid && f.Name == e.last.Name && r.Start == e.end:
		f.Entry = e.last.Entry
	case c != nil && len(c.Aliases) > 1 && outermost.Offset.Valid:
		f.Aliases = slices.DeleteFunc(e.names(c.Aliases), func(alias string) bool { return alias == f.Symbol })
	}
	e.frames = e.frames[:0]
	if e.options.Lines {
		for _, at := range answer.Locations {
			e.frames = append(e.frames, breakpad.Frame{Name: e.name(at), File: e.path(at.File), Line: at.Line})
		}
	}
	e.Add(f, r, e.frames)
	e.last, e.end = f, r.End
}

func (e *exporter) name(at crash.Location) breakpad.Name {
	if at.Function == e.demangler.demangle(at.Symbol) {
		at.Function = ""
	}
	return breakpad.Name{Symbol: e.options.Name(at.Symbol), Function: e.options.Name(at.Function)}
}

func (e *exporter) names(list []string) (written []string) {
	for _, name := range list {
		written = append(written, e.options.Name(name))
	}
	return written
}

func (e *exporter) path(source string) string {
	if e.options.SourcePath == nil || source == "" {
		return source
	}
	path, known := e.paths[source]
	if !known {
		path = e.options.SourcePath(source)
		e.paths[source] = path
	}
	return path
}
