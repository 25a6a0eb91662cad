package breakpad

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"sort"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/object"
)

// Module is a file that has been read through once. It keeps only where each
// record is: 32 bytes for a function, and nothing for a line. It is safe for concurrent use.
type Module struct {
	object.Layout
	HasLines bool
	// BadLine is the number of the first line that is damaged or cut short, or 0.
	BadLine int
	// Err is set if reading the file failed.
	Err error

	reader             io.ReaderAt
	base               uint64 // what callers' addresses have over the records'
	functions, publics []block
	files, origins     []numbered
	firstStack         int64 // where the first STACK record is, or 0
}

// place is where a record's text is, with the records that belong to it.
type place struct {
	offset int64
	length uint32
}

// block is a FUNC or PUBLIC record.
type block struct {
	Range
	offset int64
	length uint32
	// guessed marks a PUBLIC record whose end is only where the next record starts.
	guessed bool
}

// numbered is a FILE or INLINE_ORIGIN record.
type numbered struct {
	place
	id uint32
}

// indexer is the state of the one pass over a file.
type indexer struct {
	*Module
	arch     arch.Arch
	unwound  []Range // from STACK CFI INIT, which gives the extent of a function
	offset   int64   // of the current line
	start    int64   // of the INFO records that belong to the current line
	inside   bool    // whether line records now belong to the last function
	lineSize int64
}

// Read indexes a file. What is damaged in it is left out.
func Read(r *io.SectionReader) *Module {
	x := indexer{Module: &Module{reader: r}}
	lines := bufio.NewReaderSize(io.NewSectionReader(r, 0, r.Size()), int(min(maxLineLength, r.Size()+1)))
	for number := 1; ; number++ {
		line, err := lines.ReadSlice('\n')
		x.lineSize = int64(len(line))
		for errors.Is(err, bufio.ErrBufferFull) {
			line, err = lines.ReadSlice('\n')
			x.lineSize, line = x.lineSize+int64(len(line)), []byte("?")
		}
		if x.lineSize > 0 && (!x.add(line) || err != nil) && x.BadLine == 0 {
			x.BadLine = number
		}
		x.offset += x.lineSize
		if !bytes.HasPrefix(line, []byte(infoNext)) {
			x.start = x.offset
		}
		if err != nil {
			if !errors.Is(err, io.EOF) {
				x.Err = err
			}
			return x.finish()
		}
	}
}

// add reports whether the line is sound. A function's lines are checked when it is looked up.
func (x *indexer) add(line []byte) bool {
	if isLine := isLineRecord(line); isLine || bytes.HasPrefix(line, []byte("INLINE ")) {
		x.HasLines = x.HasLines || isLine
		return x.extendFunction()
	}
	r := newRecord(line)
	here := place{x.start, uint32(min(x.offset+x.lineSize-x.start, maxFunctionSize))}
	switch {
	case r.skip("FUNC"): // FUNC [m] address size parameter_size name
		r.skip("m")
		covers := r.span()
		if x.inside = !r.bad; x.inside {
			x.functions = append(x.functions, block{Range: covers, offset: here.offset, length: here.length})
		}
	case r.skip("PUBLIC"): // PUBLIC [m] address parameter_size name
		r.skip("m")
		if start := r.hex(); !r.bad { // It is a symbol's value, which on arm32 has the Thumb bit.
			x.publics = append(x.publics, block{Range: Range{Start: x.arch.CodeAddress(start)}, offset: here.offset, length: here.length})
		}
		x.inside = false
	case r.skip("FILE"):
		x.files = appendNumbered(x.files, &r, here)
	case r.skip("INLINE_ORIGIN"):
		x.origins = appendNumbered(x.origins, &r, here)
	case r.skip("STACK"):
		x.firstStack = cmp.Or(x.firstStack, x.offset)
		if x.inside = false; len(x.publics) > 0 && r.skip("CFI INIT") {
			x.unwound = append(x.unwound, r.span())
		}
	case x.offset == 0:
		header, _ := ParseHeader(line)
		x.arch = arch.Arch(header.Arch)
	case !x.addLayout(&r) && !r.skip("INFO") && len(r.rest) > 0:
		x.inside = false // it may have been a FUNC record, whose lines must not go to the one before
		return false
	}
	return !r.bad
}

func (x *indexer) extendFunction() bool {
	if !x.inside {
		return false
	}
	f := &x.functions[len(x.functions)-1]
	length := x.offset + x.lineSize - f.offset
	if length <= maxFunctionSize {
		f.length = uint32(length)
	}
	return length <= maxFunctionSize
}

func appendNumbered(list []numbered, r *record, at place) []numbered {
	if id := r.decimal(); !r.bad {
		return append(list, numbered{at, id})
	}
	return list
}

func (x *indexer) addLayout(r *record) bool {
	switch {
	case r.skip(infoSegment):
		x.Segments = append(x.Segments, object.Segment{Address: r.hex(), Size: r.hex(), FileOffset: r.hex(), FileSize: r.hex(), Executable: r.skip("x")})
	case r.skip(infoCode):
		x.Code = append(x.Code, r.span())
	case r.skip(infoText):
		x.Text = crash.At(r.hex())
	case r.skip(infoFixed):
		x.Fixed = true
	case r.skip(infoOffsets):
		x.OffsetsKnown = true
	default:
		return false
	}
	return true
}

func byStart(a, b Range) int { return cmp.Compare(a.Start, b.Start) }

func (x *indexer) finish() *Module {
	// Of records with one address the first in the file is preferred, and searches go backwards.
	for _, blocks := range [][]block{x.functions, x.publics} {
		slices.SortFunc(blocks, func(a, b block) int { return cmp.Or(byStart(a.Range, b.Range), cmp.Compare(b.offset, a.offset)) })
	}
	for _, list := range [][]numbered{x.files, x.origins} {
		slices.SortFunc(list, func(a, b numbered) int { return cmp.Compare(a.id, b.id) })
	}
	slices.SortFunc(x.unwound, byStart)
	slices.SortFunc(x.Code, byStart)
	x.base = firstAddress(x.Layout)
	for i := range x.publics {
		x.endPublic(&x.publics[i])
	}
	return x.Module
}

// endPublic gives a PUBLIC record, which has no size, the extent of its unwinding
// rules. Otherwise an export would also name the unnamed functions after it.
func (x *indexer) endPublic(p *block) {
	var ends []uint64
	for _, blocks := range [][]block{x.functions, x.publics} {
		if i := after(blocks, p.Start); i < len(blocks) {
			ends = append(ends, blocks[i].Start)
		}
	}
	if i := after(x.functions, p.Start) - 1; i >= 0 && x.functions[i].End > p.Start {
		ends = append(ends, x.functions[i].End)
	}
	i, unwound := slices.BinarySearchFunc(x.unwound, p.Range, byStart)
	if unwound {
		ends = append(ends, x.unwound[i].End)
	} else if i < len(x.unwound) {
		ends = append(ends, x.unwound[i].Start)
	}
	if len(ends) == 0 {
		ends = append(ends, max(p.Start, p.Start+maxPublicReach))
	}
	p.End, p.guessed = slices.Min(ends), !unwound
}

// after returns the index of the first block that starts above the address.
func after(blocks []block, address uint64) int {
	return sort.Search(len(blocks), func(i int) bool { return blocks[i].Start > address })
}

// StartingAt returns the module as it is in a binary whose first segment is at that
// address. Records count from there, and only files that Epitaph wrote say where it is.
func (m *Module) StartingAt(address uint64) *Module {
	moved := *m
	moved.base = address
	return &moved
}

func plus(r Range, base uint64) Range { return Range{Start: r.Start + base, End: r.End + base} }

// Extent returns the range from the first record's start to the last one's end.
func (m *Module) Extent() Range {
	var extent Range
	grow := func(r Range) {
		if extent == (Range{}) {
			extent = r
		}
		extent = Range{Start: min(extent.Start, r.Start), End: max(extent.End, r.End)}
	}
	for _, blocks := range [][]block{m.functions, m.publics} {
		for _, b := range blocks {
			grow(b.Range)
		}
	}
	return plus(extent, m.base)
}
