package pdb

import (
	"cmp"
	"slices"
	"sort"
	"sync"

	"epitaph/internal/object/coff"
)

// The kinds of symbol record.
const (
	symThunk         = 0x1102
	symPublic        = 0x110e
	symLocalProc     = 0x110f
	symGlobalProc    = 0x1110
	symSeparatedCode = 0x1132
	symLocalProcID   = 0x1146
	symGlobalProcID  = 0x1147
	symInlineSite    = 0x114d
	symInlineSite2   = 0x115d
)

// The kinds of subsection that follow a module's symbols.
const (
	subsectionLines    = 0xf2
	subsectionFiles    = 0xf4
	subsectionInlinees = 0xf6
)

// module is the symbols and lines of one object file. It is safe for concurrent use.
type module struct {
	symbols   coff.Record
	functions []function  // by start, and then as in the file
	tables    []lineTable // likewise
	files     coff.Record // each starts with the offset of a path in "/names"
	inlinees  func() map[uint32]row
	damaged   bool
}

// function is a procedure, or a part of one that profile-guided optimization moved away.
type function struct {
	span
	// record is the offset of the procedure's record, and name that of its name.
	record, name uint32
	entry        place
	// part counts from 1 for the parts that were moved.
	part    uint32
	isThunk bool
}

type lineTable struct {
	span
	hasColumns bool
	blocks     coff.Record
}

// row is the source of some code. Its offset counts from a table's or a function's start.
type row struct {
	offset, size       uint32
	file, line, column uint32
}

// readModule leaves out the lines unless they are asked for.
func (f *file) readModule(info moduleInfo, withLines bool) *module {
	size := uint64(info.symbolsSize)
	if withLines {
		size += uint64(info.oldLinesSize) + uint64(info.linesSize)
	}
	data := f.stream(info.stream).read(0, uint32(min(size, maxStreamSize+1)))
	m := &module{symbols: data.Part(0, info.symbolsSize), damaged: uint64(len(data)) < size}
	m.listFunctions()
	m.listSubsections(data.From(info.symbolsSize).From(info.oldLinesSize))
	return m
}

// symbolAt returns a record's kind, what follows that, and the offset of the next.
func (m *module) symbolAt(offset uint32) (kind uint32, body coff.Record, next uint32) {
	size := m.symbols.U16(offset)
	whole := m.symbols.Part(offset, 2+size)
	return whole.U16(2), whole.From(4), offset + 2 + size
}

func (m *module) listFunctions() {
	const signatureSize = 4
	latest := map[place]int{} // of each procedure, the index of its last part so far
	for offset := uint32(signatureSize); offset < m.symbols.Len(); {
		kind, body, next := m.symbolAt(offset)
		f := function{record: offset}
		switch kind {
		case symLocalProc, symGlobalProc, symLocalProcID, symGlobalProcID:
			f.span, f.name = span{placeOf(body.U16(32), body.U32(28)), body.U32(12)}, offset+4+35
			f.entry = f.start
		case symThunk:
			f.span, f.name, f.isThunk = span{placeOf(body.U16(16), body.U32(12)), body.U16(18)}, offset+4+21, true
			f.entry = f.start
		case symSeparatedCode:
			if i, ok := latest[placeOf(body.U16(26), body.U32(20))]; ok {
				f = m.functions[i]
				f.span, f.part = span{placeOf(body.U16(24), body.U32(16)), body.U32(8)}, f.part+1
			}
		}
		if kind == 0 || next > m.symbols.Len() {
			m.damaged = true
			break
		}
		if f.size > 0 {
			latest[f.entry], m.functions = len(m.functions), append(m.functions, f)
			next = max(next, min(body.U32(4), m.symbols.Len())) // the record that ends its scope
		}
		offset = next
	}
	slices.SortStableFunc(m.functions, func(a, b function) int { return cmp.Compare(a.start, b.start) })
}

func (m *module) listSubsections(rest coff.Record) {
	const hasColumns = 1
	var inlinees []coff.Record
	for len(rest) >= 8 {
		body := rest.Part(8, rest.U32(4))
		m.damaged = m.damaged || body.Len() < rest.U32(4)
		switch rest.U32(0) {
		case subsectionLines:
			m.tables = append(m.tables, lineTable{span{placeOf(body.U16(4), body.U32(0)), body.U32(8)}, body.U16(6)&hasColumns != 0, body.From(12)})
		case subsectionFiles:
			m.files = body
		case subsectionInlinees:
			inlinees = append(inlinees, body)
		}
		rest = rest.From(8 + (body.Len()+3)&^3)
	}
	slices.SortStableFunc(m.tables, func(a, b lineTable) int { return cmp.Compare(a.start, b.start) })
	m.inlinees = sync.OnceValue(func() map[uint32]row { return readInlinees(inlinees) })
}

// readInlinees returns the file and line from which each inlined function's annotations count.
func readInlinees(subsections []coff.Record) map[uint32]row {
	const hasExtraFiles = 1
	starts := map[uint32]row{}
	for _, list := range subsections {
		for rest := list.From(4); len(rest) >= 12; {
			starts[rest.U32(0)] = row{file: rest.U32(4), line: rest.U32(8)}
			if rest = rest.From(12); list.U32(0) == hasExtraFiles {
				rest = rest.From(4).From(4 * rest.U32(0))
			}
		}
	}
	return starts
}

// holding returns the items that hold a place and start last. There are several where the linker folded identical code.
func holding[T any](sorted []T, spanOf func(*T) span, p place) []T {
	const maxNested = 8 // an assembler's procedure may hold others
	next := sort.Search(len(sorted), func(i int) bool { return spanOf(&sorted[i]).start > p })
	for end := next; end > max(0, next-maxNested); end-- {
		if s := spanOf(&sorted[end-1]); s.holds(p) {
			first := sort.Search(end, func(i int) bool { return spanOf(&sorted[i]).start >= s.start })
			return sorted[first:end]
		}
	}
	return nil
}

func (m *module) functionsAt(p place) []function {
	return holding(m.functions, func(f *function) span { return f.span }, p)
}

// rows yields a table's rows, with no sizes. Each block has those of one file.
func (t *lineTable) rows(yield func(row) bool) {
	const headerSize, lineSize, columnSize = 12, 8, 4
	for rest := t.blocks; len(rest) >= headerSize; rest = rest.From(max(headerSize, rest.U32(8))) {
		lines := rest.Part(0, rest.U32(8)).Part(headerSize, lineSize*rest.U32(4))
		columns := rest.From(headerSize + lines.Len())
		for i := range lines.Len() / lineSize {
			r := row{offset: lines.U32(lineSize * i), file: rest.U32(0), line: lines.U32(lineSize*i+4) & 0xff_ffff}
			if t.hasColumns {
				r.column = columns.U16(columnSize * i)
			}
			if !yield(r) {
				return
			}
		}
	}
}

// lineAt returns the line in the outermost function: for inlined code, that of the call.
func (m *module) lineAt(p place) (best row, found bool) {
	tables := holding(m.tables, func(t *lineTable) span { return t.span }, p)
	if len(tables) == 0 {
		return row{}, false
	}
	// Of rows at one offset, the earlier ones are lines that left no code.
	for r := range tables[0].rows {
		if r.offset <= uint32(p-tables[0].start) && r.offset >= best.offset {
			best, found = r, true
		}
	}
	return best, found
}
