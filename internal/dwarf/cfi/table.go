// Package cfi unwinds by DWARF's call frame information: .debug_frame (DWARF 5, 6.4), and
// .eh_frame with its index (LSB 5.0, 10.6). It knows no file format, and reads only what an address needs.
package cfi

import (
	"cmp"
	"io"
	"slices"
	"sort"
	"sync"

	"epitaph/internal/arch"
	"epitaph/internal/dwarf/expr"
	"epitaph/internal/object"
)

const (
	maxEntrySize = 1 << 20 // of one CIE or FDE
	maxFunctions = 1 << 23 // in a section with no index
	maxSavedRows = 64      // by DW_CFA_remember_state
)

// Section is some bytes and the file's address of the first. Reads are small, so Reader should be cached.
type Section struct {
	Reader  *io.SectionReader
	Address uint64
}

func (s Section) read(offset, size uint64) []byte {
	end := uint64(s.Reader.Size())
	offset = min(offset, end)
	data := make([]byte, min(size, end-offset))
	n, _ := s.Reader.ReadAt(data, int64(offset))
	return data[:n]
}

// Table is one section of call frame information. It is safe for concurrent use.
type Table struct {
	arch    arch.Arch
	frames  Section
	isDebug bool
	index   *index

	mu     sync.Mutex
	cies   map[uint64]*cie
	rows   map[uint64]*row // by address; nil where there is none
	listed []listedFDE     // for a section with no index
}

type listedFDE struct{ start, offset uint64 }

// EHFrame opens .eh_frame or __eh_frame. header is .eh_frame_hdr, or zero.
func EHFrame(a arch.Arch, frames, header Section) *Table {
	return &Table{arch: a, frames: frames, index: readIndex(a, header), cies: map[uint64]*cie{}, rows: map[uint64]*row{}}
}

// DebugFrame opens .debug_frame.
func DebugFrame(a arch.Arch, frames *io.SectionReader) *Table {
	t := EHFrame(a, Section{Reader: frames}, Section{})
	t.isDebug = true
	return t
}

// Step implements object.Unwinder.
func (t *Table) Step(callee *object.Callee) (object.Caller, error) {
	return t.step(callee, func() (uint64, bool) { return t.find(callee.Address) })
}

// StepBy is Step where another table has given the offset of the FDE, as Mach-O's compact one does.
func (t *Table) StepBy(offset uint64, callee *object.Callee) (object.Caller, error) {
	return t.step(callee, func() (uint64, bool) { return offset, true })
}

func (t *Table) step(callee *object.Callee, find func() (offset uint64, ok bool)) (object.Caller, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	r, known := t.rows[callee.Address]
	if !known {
		if offset, ok := find(); ok {
			r = t.rowAt(offset, callee.Address)
		}
		t.rows[callee.Address] = r
	}
	switch {
	case r == nil:
		return object.Caller{}, object.ErrNoRule
	case r.cie == nil:
		return object.Caller{}, object.ErrBadRule
	}
	return r.apply(callee)
}

// rowAt returns nil if the FDE does not cover the address, and an empty row if it is damaged.
func (t *Table) rowAt(offset, address uint64) *row {
	f, _, kind := t.readFDE(offset)
	switch {
	case kind != isFDE:
		return &row{}
	case address < f.start || address >= f.end:
		return nil
	}
	found := &row{}
	t.run(f, func(r *row, _, end uint64) bool {
		if address < end {
			found = r.clone()
		}
		return address >= end
	})
	return found
}

// find returns the last FDE that starts at or before an address.
func (t *Table) find(address uint64) (offset uint64, ok bool) {
	if t.index != nil {
		fde, ok := t.index.find(address)
		return fde - t.frames.Address, ok
	}
	listed := t.list()
	i := sort.Search(len(listed), func(i int) bool { return listed[i].start > address }) - 1
	if i < 0 {
		return 0, false
	}
	return listed[i].offset, true
}

// list reads through the section. The FDE of a function that the linker discarded starts at 0.
func (t *Table) list() []listedFDE {
	if t.listed != nil {
		return t.listed
	}
	t.listed = []listedFDE{}
	for offset, count := uint64(0), 0; count < maxFunctions; count++ {
		f, next, kind := t.readFDE(offset)
		if kind == isEnd {
			break
		}
		if kind == isFDE && f.start != 0 && f.end > f.start {
			t.listed = append(t.listed, listedFDE{f.start, offset})
		}
		offset = next
	}
	slices.SortStableFunc(t.listed, func(a, b listedFDE) int { return cmp.Compare(a.start, b.start) })
	return t.listed
}

// index is the table of .eh_frame_hdr: pairs of a function's start and its FDE's address, sorted.
type index struct {
	Section
	table, count uint64
}

// readHeader returns what .eh_frame_hdr starts with, and a reader that stands after the address of .eh_frame.
func readHeader(a arch.Arch, header Section) (r pointerReader, frames uint64, ok bool) {
	const version, fixedSize, longest = 1, 4, 24
	if header.Reader == nil {
		return r, 0, false
	}
	r = pointerReader{Reader: expr.Reader{Data: header.read(0, longest)}, arch: a, address: header.Address, data: header.Address}
	if fixed := r.Bytes(fixedSize); fixed == nil || fixed[0] != version {
		return r, 0, false
	}
	frames = r.pointer(r.Data[1])
	return r, frames, !r.Short
}

// FramesAddress returns where .eh_frame_hdr says that .eh_frame is, for a file with no section table.
func FramesAddress(a arch.Arch, header Section) (uint64, bool) {
	_, frames, ok := readHeader(a, header)
	return frames, ok
}

const indexEntrySize = 8

// readIndex takes the one encoding that linkers write. With any other, the section is read through.
func readIndex(a arch.Arch, header Section) *index {
	r, _, ok := readHeader(a, header)
	if !ok || r.Data[2] == omitted || r.Data[3] != dataRelative|signed4 {
		return nil
	}
	x := &index{Section: header, count: r.pointer(r.Data[2]), table: uint64(r.Offset)}
	if r.Short || x.count == 0 || x.count > (uint64(header.Reader.Size())-x.table)/indexEntrySize {
		return nil
	}
	return x
}

func (x *index) entry(i int) (start, fde uint64) {
	r := expr.Reader{Data: x.read(x.table+uint64(i)*indexEntrySize, indexEntrySize)}
	return x.Address + uint64(r.Int(4)), x.Address + uint64(r.Int(4))
}

func (x *index) find(address uint64) (fde uint64, ok bool) {
	i := sort.Search(int(x.count), func(i int) bool {
		start, _ := x.entry(i)
		return start > address
	})
	if i == 0 {
		return 0, false
	}
	_, fde = x.entry(i - 1)
	return fde, true
}
