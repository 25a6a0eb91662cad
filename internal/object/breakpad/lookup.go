package breakpad

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"sort"
)

// Name is what a function is called. Function is empty unless it cannot be had by demangling Symbol.
type Name struct{ Symbol, Function string }

// Frame is one level of an inline chain.
type Frame struct {
	Name
	File string
	Line int
}

// Function is a FUNC or PUBLIC record, without its lines.
type Function struct {
	Name
	Range
	// Entry is where the function starts. It is below Start if another function lies inside it.
	Entry   uint64
	Aliases []string // its other symbols
	Folded  []string // the other functions that were given this code
	// Multiple is the record's "m": other functions may have this code, though Folded lacks them.
	Multiple bool
	// Guessed is set for a PUBLIC record with no known end.
	Guessed bool
}

// Result is what a file says of one address.
type Result struct {
	Function *Function // nil if no record covers the address
	Frames   []Frame   // innermost first
	Damaged  bool      // the function's lines could not be read, and Frames has only its name
}

// Lookup answers for a batch of addresses. Each function is read once if its addresses come together.
func (m *Module) Lookup(addresses []uint64) []Result {
	results := make([]Result, len(addresses))
	names := nameCache{m, map[int64]Name{}}
	var current block
	var body *body
	for i, address := range addresses {
		group := m.covering(address - m.base)
		if len(group) == 0 {
			continue
		}
		if chosen := group[len(group)-1]; body == nil || chosen != current {
			current, body = chosen, m.readBody(chosen)
			for _, other := range slices.Backward(group[:len(group)-1]) {
				if f := m.readFunction(other); f.Name != body.Name {
					body.Folded = append(body.Folded, cmp.Or(f.Function, f.Symbol))
				}
			}
		}
		results[i] = Result{&body.Function, body.frames(address, names), body.damaged}
	}
	return results
}

// covering returns the records that cover an address and start last, the preferred one last.
func (m *Module) covering(address uint64) []block {
	for _, blocks := range [][]block{m.functions, m.publics} {
		end := after(blocks, address)
		for i := end - 1; i >= max(0, end-maxOverlapping); i-- {
			if blocks[i].End <= address {
				continue
			}
			first := i
			for first > max(0, i-maxOverlapping) && blocks[first-1].Range == blocks[i].Range {
				first--
			}
			return blocks[first : i+1]
		}
	}
	return nil
}

// Functions yields every FUNC and PUBLIC record.
func (m *Module) Functions(yield func(Function) bool) {
	for _, blocks := range [][]block{m.functions, m.publics} {
		for _, b := range blocks {
			if !yield(m.readFunction(b)) {
				return
			}
		}
	}
}

func (m *Module) text(offset int64, length uint32) []byte {
	text := make([]byte, length)
	n, _ := m.reader.ReadAt(text, offset) // the callers take a short text for damage
	return text[:n]
}

// readFunction reads a block's first record. It tries a short read, since the lines after it may be many.
func (m *Module) readFunction(b block) Function {
	const usual = 4 << 10
	f, rest := m.parseFunction(b, m.text(b.offset, min(b.length, usual)))
	if len(rest) == 0 && b.length > usual {
		f, _ = m.parseFunction(b, m.text(b.offset, b.length))
	}
	return f
}

// parseFunction reads a FUNC or PUBLIC record with the INFO records before it.
func (m *Module) parseFunction(b block, text []byte) (f Function, rest []byte) {
	f = Function{Range: plus(b.Range, m.base), Entry: b.Start + m.base, Guessed: b.guessed}
	r, rest := m.parseInfo(text, &f)
	isFunc := r.skip("FUNC")
	r.skip("PUBLIC")
	f.Multiple = r.skip("m")
	r.hex() // the address
	if isFunc {
		r.hex() // the size
	}
	r.hex() // the parameters' size
	f.setName(r.name())
	return f, rest
}

// parseInfo reads the INFO records that add to a record, and returns that record.
func (m *Module) parseInfo(text []byte, f *Function) (r record, rest []byte) {
	for rest = text; ; {
		var line []byte
		line, rest, _ = bytes.Cut(rest, []byte{'\n'})
		switch r = newRecord(line); {
		case r.skip(infoSymbol):
			f.Symbol = r.name()
		case r.skip(infoAlias):
			f.Aliases = append(f.Aliases, r.name())
		case r.skip(infoFolded):
			f.Folded = append(f.Folded, r.name())
		case r.skip(infoStart):
			f.Entry = min(f.Start, m.base+r.hex())
		case !bytes.HasPrefix(line, []byte(infoNext)):
			return r, rest
		}
	}
}

func (n *Name) setName(name string) {
	if n.Symbol == "" {
		n.Symbol = name
	} else {
		n.Function = name
	}
}

// body is a function with its lines.
type body struct {
	Function
	lines   []row
	inlines [][]row // by depth; a row's file and line are the call's
	damaged bool
}

type row struct {
	Range
	file, line, origin uint32
}

func (m *Module) readBody(at block) *body {
	text := m.text(at.offset, at.length)
	b := &body{damaged: len(text) < int(at.length)}
	b.Function, text = m.parseFunction(at, text)
	for line := range bytes.Lines(text) {
		r := newRecord(line)
		if isLineRecord(line) { // address size line file
			b.lines = append(b.lines, row{Range: plus(r.span(), m.base), line: r.decimal(), file: r.decimal()})
		} else if r.skip("INLINE") {
			b.addInline(&r, m.base)
		}
		b.damaged = b.damaged || r.bad
	}
	if b.damaged {
		b.lines, b.inlines = nil, nil
	}
	b.lines = sortRows(b.lines)
	for depth, rows := range b.inlines {
		b.inlines[depth] = sortRows(rows)
	}
	return b
}

// addInline reads "depth call_line call_file origin (address size)...". The record's first version had no call_file.
func (b *body) addInline(r *record, base uint64) {
	hasFile := bytes.Count(r.rest, []byte{' '})%2 == 1
	depth, call := int(r.decimal()), row{line: r.decimal(), file: math.MaxUint32}
	if hasFile {
		call.file = r.decimal()
	}
	call.origin = r.decimal()
	if r.bad = r.bad || depth >= maxInlineDepth; r.bad {
		return
	}
	for len(b.inlines) <= depth {
		b.inlines = append(b.inlines, nil)
	}
	for len(r.rest) > 0 {
		call.Range = plus(r.span(), base)
		b.inlines[depth] = append(b.inlines[depth], call)
	}
}

func sortRows(rows []row) []row {
	rows = slices.DeleteFunc(rows, func(r row) bool { return r.Start == r.End })
	slices.SortStableFunc(rows, func(a, b row) int { return byStart(a.Range, b.Range) })
	return rows
}

func rowAt(rows []row, address uint64) (row, bool) {
	i := sort.Search(len(rows), func(i int) bool { return rows[i].Start > address }) - 1
	if i < 0 || rows[i].End <= address {
		return row{}, false
	}
	return rows[i], true
}

func (b *body) frames(address uint64, names nameCache) []Frame {
	frames := []Frame{{Name: b.Name}}
	locate := func(at row) {
		f := &frames[len(frames)-1]
		if f.File = names.find(names.files, at.file).Symbol; at.line != math.MaxUint32 {
			f.Line = int(at.line)
		}
	}
	for _, rows := range b.inlines {
		call, ok := rowAt(rows, address)
		if !ok {
			break
		}
		locate(call)
		frames = append(frames, Frame{Name: names.find(names.origins, call.origin)})
	}
	if line, ok := rowAt(b.lines, address); ok {
		locate(line)
	}
	slices.Reverse(frames)
	return frames
}

// nameCache keeps the FILE and INLINE_ORIGIN records of one batch, by offset.
type nameCache struct {
	*Module
	known map[int64]Name
}

func (c nameCache) find(list []numbered, id uint32) Name {
	i, ok := slices.BinarySearchFunc(list, id, func(n numbered, id uint32) int { return cmp.Compare(n.id, id) })
	if !ok {
		return Name{}
	}
	name, ok := c.known[list[i].offset]
	if !ok {
		name = c.readName(list[i].place)
		c.known[list[i].offset] = name
	}
	return name
}

func (m *Module) readName(at place) Name {
	var f Function
	r, _ := m.parseInfo(m.text(at.offset, at.length), &f)
	isOrigin := r.skip("INLINE_ORIGIN")
	r.skip("FILE")
	r.decimal()
	// The first version of INLINE_ORIGIN had a file's id before the name.
	if old := r; isOrigin {
		if old.decimal(); !old.bad && len(old.rest) > 0 {
			r = old
		}
	}
	f.setName(r.name())
	return f.Name
}

// Boundaries yields every range at whose ends Lookup's answer may change, in no order.
func (m *Module) Boundaries(yield func(start, end uint64) bool) {
	for _, at := range slices.Concat(m.functions, m.publics) {
		b := m.readBody(at)
		for _, r := range slices.Concat(append(b.inlines, b.lines, []row{{Range: b.Range}})...) {
			if !yield(r.Start, r.End) {
				return
			}
		}
	}
}
