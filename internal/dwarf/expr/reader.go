package expr

import "encoding/binary"

// Reader reads little-endian operands. Past the end they are zero, and Short is set.
type Reader struct {
	Data   []byte
	Offset int
	Short  bool
}

// More reports whether any bytes are left.
func (r *Reader) More() bool { return r.Offset < len(r.Data) }

// Bytes reads n bytes, or gives nil.
func (r *Reader) Bytes(n uint64) []byte {
	if n > uint64(len(r.Data)-r.Offset) {
		r.Offset, r.Short = len(r.Data), true
		return nil
	}
	r.Offset += int(n)
	return r.Data[r.Offset-int(n) : r.Offset]
}

// Uint reads a number of up to 8 bytes.
func (r *Reader) Uint(size int) uint64 {
	var bytes [8]byte
	copy(bytes[:], r.Bytes(uint64(size)))
	return binary.LittleEndian.Uint64(bytes[:])
}

// Int reads a signed number of up to 8 bytes.
func (r *Reader) Int(size int) int64 {
	shift := 64 - 8*size
	return int64(r.Uint(size)) << shift >> shift
}

// ULEB reads an unsigned LEB128 number.
func (r *Reader) ULEB() uint64 {
	value, _ := r.leb()
	return value
}

// SLEB reads a signed LEB128 number.
func (r *Reader) SLEB() int64 {
	value, bits := r.leb()
	shift := max(0, 64-bits)
	return int64(value) << shift >> shift
}

func (r *Reader) leb() (value uint64, bits int) {
	for {
		b := r.Uint(1)
		value |= b & 0x7f << bits
		if bits += 7; b < 0x80 {
			return value, bits
		}
	}
}

// Block reads a length and that many bytes.
func (r *Reader) Block() []byte { return r.Bytes(r.ULEB()) }
