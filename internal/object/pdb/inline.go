package pdb

import "epitaph/internal/object/coff"

// site is an inlined call.
type site struct {
	inlinee     uint32
	annotations coff.Record
	// end is the offset of the record that ends its scope.
	end uint32
}

// sites yields a function's inlined calls, each before those within it. visit says whether to go into one.
func (m *module) sites(f *function, visit func(site) bool) {
	_, body, offset := m.symbolAt(f.record)
	for end := min(body.U32(4), m.symbols.Len()); offset < end; {
		kind, body, next := m.symbolAt(offset)
		if kind == symInlineSite || kind == symInlineSite2 {
			s := site{inlinee: body.U32(8), annotations: body.From(12), end: body.U32(4)}
			if kind == symInlineSite2 {
				s.annotations = body.From(16) // after a count of calls
			}
			if !visit(s) {
				next = max(next, s.end)
			}
		}
		offset = next
	}
}

// inlined is a function that was inlined at an address, and the place in it.
type inlined struct {
	id uint32
	row
}

// inlinedAt returns the chain at an offset in a function, outermost first.
func (m *module) inlinedAt(f *function, offset uint32) (chain []inlined) {
	within := ^uint32(0)
	m.sites(f, func(s site) bool {
		if s.end >= within || len(chain) == maxInlineDepth {
			return false
		}
		found := false
		s.rows(f, func(r row) {
			if !found && offset-r.offset < r.size {
				chain, within, found = append(chain, inlined{s.inlinee, r}), s.end, true
			}
		})
		if found {
			last := &chain[len(chain)-1]
			start, known := m.inlinees()[s.inlinee]
			if last.line += start.line; !known {
				last.line = 0
			}
			if last.file == sameFile {
				last.file = start.file
			}
		}
		return found
	})
	return chain
}

// The binary annotations, which are a small line program.
const (
	setOffset = iota + 1
	setPart
	addOffset
	endRange
	setFile
	addLine
	_ // the last line of a statement
	_ // statement or expression
	setColumn
	_ // the last column
	addOffsetAndLine
	addOffsetWithSize
)

// sameFile stands for the file in which the inlined function starts.
const sameFile = ^uint32(0)

// rows runs the annotations for one part of a function. Lines count from the inlined function's first.
func (s site) rows(f *function, yield func(row)) {
	state, part := row{file: sameFile}, uint32(0)
	var open row // the row that runs up to the next
	isOpen := false
	end := func(size uint32) {
		if open.size = size; isOpen && part == f.part {
			yield(open)
		}
		isOpen = false
	}
	begin := func(delta uint32) {
		state.offset += delta
		end(state.offset - open.offset)
		open, isOpen = state, true
	}
	rest := s.annotations
	next := func() (value uint32) {
		value, rest = uncompress(rest)
		return value
	}
	for op := next(); op != 0; op = next() {
		switch value := next(); op {
		case setOffset:
			state.offset = value
		case setPart:
			end(f.size - min(f.size, open.offset))
			part, state.offset = value, 0
		case addOffset:
			begin(value)
		case endRange:
			end(value)
			state.offset += value
		case setFile:
			state.file = value
		case addLine:
			state.line += signed(value)
		case setColumn:
			state.column = value
		case addOffsetAndLine:
			state.line += signed(value >> 4)
			begin(value & 0xf)
		case addOffsetWithSize:
			begin(next())
			end(value)
		}
	}
}

// uncompress reads a number of one, two or four bytes, which its top bits tell. It gives 0 at the end.
func uncompress(r coff.Record) (uint32, coff.Record) {
	switch {
	case len(r) >= 1 && r[0] < 0x80:
		return uint32(r[0]), r[1:]
	case len(r) >= 2 && r[0] < 0xc0:
		return uint32(r[0]&0x3f)<<8 | uint32(r[1]), r[2:]
	case len(r) >= 4 && r[0] < 0xe0:
		return uint32(r[0]&0x1f)<<24 | uint32(r[1])<<16 | uint32(r[2])<<8 | uint32(r[3]), r[4:]
	}
	return 0, nil
}

// signed reads a number whose lowest bit is its sign.
func signed(value uint32) uint32 {
	if value&1 != 0 {
		return -(value >> 1)
	}
	return value >> 1
}
