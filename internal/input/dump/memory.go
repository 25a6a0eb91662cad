package dump

import (
	"cmp"
	"io"
	"slices"
)

// Segment is some of the process's memory, and where the file has it.
type Segment struct {
	Address uint64
	Part
}

// Memory implements crash.Memory.
type Memory struct {
	file     File
	segments []Segment // by address, and apart
}

// NewMemory takes segments in any order. Where two overlap, the one that starts first is read.
func NewMemory(file File, segments []Segment) *Memory {
	m := &Memory{file: file}
	slices.SortStableFunc(segments, func(a, b Segment) int { return cmp.Compare(a.Address, b.Address) })
	var end uint64
	for _, s := range segments {
		if overlap := max(end, s.Address) - s.Address; s.Size > overlap && s.Address+s.Size > s.Address {
			m.segments = append(m.segments, Segment{s.Address + overlap, Part{s.Offset + overlap, s.Size - overlap}})
			end = s.Address + s.Size
		}
	}
	return m
}

// From returns the part of the file that holds an address, and what follows it in its segment.
func (m *Memory) From(address uint64) Part {
	i, found := slices.BinarySearchFunc(m.segments, address, func(s Segment, address uint64) int { return cmp.Compare(s.Address, address) })
	if !found {
		i--
	}
	if i < 0 || address-m.segments[i].Address >= m.segments[i].Size {
		return Part{}
	}
	into := address - m.segments[i].Address
	return Part{m.segments[i].Offset + into, m.segments[i].Size - into}
}

// ReadAt implements crash.Memory.
func (m *Memory) ReadAt(p []byte, address uint64) (n int, err error) {
	for n < len(p) {
		part := m.From(address + uint64(n))
		if part.Size == 0 || int64(part.Offset) < 0 {
			return n, io.ErrUnexpectedEOF
		}
		size := int(min(part.Size, uint64(len(p)-n)))
		read, err := m.file.ReadAt(p[n:n+size], int64(part.Offset))
		if n += read; read < size {
			return n, cmp.Or(err, io.ErrUnexpectedEOF)
		}
	}
	return n, nil
}

// Read returns as many of the bytes at an address as the dump has.
func (m *Memory) Read(address uint64, size int) Record {
	data := make([]byte, size)
	n, _ := m.ReadAt(data, address)
	return data[:n]
}

// Stack returns the part that holds a thread's frames. After an overflow the sp lies below it.
func (m *Memory) Stack(sp uint64) Part {
	i, _ := slices.BinarySearchFunc(m.segments, sp, func(s Segment, sp uint64) int { return cmp.Compare(s.Address, sp) })
	part := m.From(sp)
	if next := min(i, len(m.segments)-1); next >= 0 && m.segments[next].Address-sp < maxGuardSize {
		if part.Size == 0 {
			part = m.segments[next].Part
		} else if m.segments[next].Offset == part.Offset+part.Size { // the sp is in a guard page that was dumped
			part.Size += m.segments[next].Size
		}
	}
	part.Size = min(part.Size, maxStackSize)
	return part
}
