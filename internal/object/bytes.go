package object

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
)

// Slice returns as much of a run of bytes as r has.
func Slice(r *io.SectionReader, offset, size uint64) *io.SectionReader {
	end := uint64(r.Size())
	offset = min(offset, end)
	return io.NewSectionReader(r, int64(offset), int64(min(size, end-offset)))
}

// InMemory reads bytes that are at hand.
func InMemory(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

// EndOf is start+size, kept from wrapping round.
func EndOf(start, size uint64) uint64 { return start + min(size, math.MaxUint64-start) }

// Fields reads a structure's fields in order. Past the end they are zero.
type Fields struct {
	Data []byte
	// Wide is set where a Word has 64 bits.
	Wide, BigEndian bool
}

// Take reads n bytes.
func (f *Fields) Take(n int) []byte {
	if len(f.Data) < n {
		f.Data = nil
		return make([]byte, n)
	}
	field := f.Data[:n]
	f.Data = f.Data[n:]
	return field
}

// U16 reads 2 bytes.
func (f *Fields) U16() uint64 { return uint64(f.order().Uint16(f.Take(2))) }

// U32 reads 4 bytes.
func (f *Fields) U32() uint64 { return uint64(f.order().Uint32(f.Take(4))) }

// Word reads an address, an offset or a size.
func (f *Fields) Word() uint64 {
	if f.Wide {
		return f.order().Uint64(f.Take(8))
	}
	return f.U32()
}

func (f *Fields) order() binary.ByteOrder {
	if f.BigEndian {
		return binary.BigEndian
	}
	return binary.LittleEndian
}
