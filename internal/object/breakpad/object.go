package breakpad

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"epitaph/internal/arch"
	"epitaph/internal/blockcache"
	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/object"
)

const cachedBlocks = 128

// file is Breakpad text as an object. It is read through when first it is needed.
type file struct {
	header Header
	name   string
	module func() *Module
	stack  func() *stackIndex
}

// Open reads a file's header.
func Open(source object.Source) ([]object.Object, error) {
	header, ok := ParseHeader(source.Head)
	if !ok {
		return nil, message.BreakpadBad.Say()
	}
	r := source.Reader
	f := &file{header: header, name: source.Name, module: sync.OnceValue(func() *Module { return Read(blockcache.New(r, cachedBlocks).Section()) })}
	f.stack = sync.OnceValue(func() *stackIndex { return readStackIndex(f.module(), r.Size()) })
	return []object.Object{f}, nil
}

func (f *file) ID() crash.ModuleID {
	id := crash.BuildID(f.header.BuildID)
	id.Debug, id.Code = cmp.Or(f.header.DebugID, id.Debug), f.header.CodeID
	if f.header.IsWindows && strings.HasSuffix(strings.ToLower(f.header.Name), ".pdb") {
		id.DebugFile = f.header.Name
	}
	return id
}

func (f *file) Arch() arch.Arch    { return arch.Arch(f.header.Arch) }
func (f *file) ModuleName() string { return f.header.Name }

func (f *file) Contents() crash.Contents {
	if f.module().HasLines {
		return crash.HasLines
	}
	return crash.HasNames
}

func (f *file) Damage() message.Message {
	switch m := f.module(); {
	case m.Err != nil:
		return message.SymbolFileUnreadable.With(message.Args{message.File: f.name, message.Cause: m.Err})
	case m.BadLine > 0:
		return message.BreakpadDamaged.With(message.Args{message.File: f.name, message.Count: m.BadLine})
	}
	return message.Message{}
}

// Layout has only the extent of the records, in a file that another tool wrote.
func (f *file) Layout() object.Layout {
	m := f.module()
	layout := m.Layout
	layout.IsPE = f.header.IsWindows
	if extent := m.Extent(); len(m.Code) == 0 && extent.End > extent.Start {
		layout.Code, layout.CodeUnsure = object.Ranges{extent}, !f.Damage().IsZero()
	}
	return layout
}

// Lines counts the records from the binary's first address, which another tool's text does not have.
func (f *file) Lines(loaded object.Object, layout object.Layout) object.Lines {
	if loaded != object.Object(f) && len(layout.Segments) > 0 {
		return records{f.module().StartingAt(layout.Segments[0].Address)}
	}
	return records{f.module()}
}

type records struct{ module *Module }

func symbolOf(f Function, name string) object.Symbol {
	return object.Symbol{Name: name, Address: f.Entry, Size: f.End - f.Entry}
}

func (r records) MayFold() bool { return true }

func (r records) Boundaries(yield func(start, end uint64) bool) { r.module.Boundaries(yield) }

func (r records) At(addresses []uint64) []*object.Cover {
	covers := make([]*object.Cover, len(addresses))
	for i, result := range r.module.Lookup(addresses) {
		if f := result.Function; f != nil && f.Symbol != "" {
			covers[i] = &object.Cover{Symbol: symbolOf(*f, f.Symbol), Aliases: slices.Concat([]string{f.Symbol}, f.Aliases), Unsized: f.Guessed}
		}
	}
	return covers
}

func (r records) Functions() (symbols []object.Symbol) {
	for f := range r.module.Functions {
		for _, name := range append(f.Aliases, f.Symbol) {
			if name != "" {
				symbols = append(symbols, symbolOf(f, name))
			}
		}
	}
	return symbols
}

func (r records) Lookup(addresses []uint64) []object.Result {
	results := make([]object.Result, len(addresses))
	for i, found := range r.module.Lookup(addresses) {
		result, f := &results[i], found.Function
		if f == nil {
			continue
		}
		for _, frame := range found.Frames {
			result.Locations = append(result.Locations, crash.Location{Function: frame.Function, Symbol: frame.Symbol, File: frame.File, Line: frame.Line})
		}
		if f.Symbol != "" {
			result.Locations[len(result.Locations)-1].Offset, result.Folded = crash.At(addresses[i]-f.Entry), f.Folded
		}
		result.Described, result.Damaged = result.Locations[0].File != "", found.Damaged
		if f.Guessed {
			result.Doubt = message.NearestPublic.Say()
		} else if f.Multiple && len(f.Folded) == 0 && result.Locations[0].Line > 0 {
			result.Doubt = message.FoldedUnnamed.Say()
		}
	}
	return results
}
