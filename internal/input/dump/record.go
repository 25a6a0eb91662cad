package dump

import (
	"bytes"
	"encoding/binary"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
)

// Record is a little-endian structure. A field past its end is zero.
type Record []byte

// From returns what follows an offset.
func (r Record) From(offset uint64) Record { return r[min(offset, uint64(len(r))):] }

// First returns up to size bytes.
func (r Record) First(size uint64) Record { return r[:min(size, uint64(len(r)))] }

// Uint reads a field of up to 8 bytes.
func (r Record) Uint(offset, size int) uint64 {
	var field [8]byte
	if offset >= 0 && offset+size <= len(r) {
		copy(field[:], r[offset:offset+size])
	}
	return binary.LittleEndian.Uint64(field[:])
}

// U32 is Uint for 4 bytes.
func (r Record) U32(offset int) uint64 { return r.Uint(offset, 4) }

// U64 is Uint for 8 bytes.
func (r Record) U64(offset int) uint64 { return r.Uint(offset, 8) }

// Text reads up to the first NUL.
func (r Record) Text() string {
	text, _, _ := bytes.Cut(r.First(MaxText), []byte{0})
	return strings.ToValidUTF8(string(text), "\uFFFD")
}

// Each yields the whole records of one size that r is a list of.
func (r Record) Each(size uint64) func(yield func(Record) bool) {
	return func(yield func(Record) bool) {
		for rest := r; size > 0 && uint64(len(rest)) >= size && yield(rest[:size]); {
			rest = rest[size:]
		}
	}
}

// Registers reads a run of registers of one size, or gives nil if it is cut short. A "-" among the names is skipped.
func (r Record) Registers(names string, size int) (registers []crash.Register) {
	for i, name := range strings.Fields(names) {
		if (i+1)*size > len(r) {
			return nil
		}
		if name != "-" {
			registers = append(registers, crash.Register{Name: name, Value: crash.At(r.Uint(i*size, size))})
		}
	}
	return registers
}

// Vectors reads the 16-byte registers of x86-64 or arm64, which r starts with, by their DWARF numbers.
func (r Record) Vectors(a arch.Arch) map[uint64][]byte {
	const size = 16
	first, count := uint64(17), uint64(16)
	if a == arch.ARM64 {
		first, count = 64, 32
	} else if a != arch.X8664 {
		return nil
	}
	vectors := map[uint64][]byte{}
	for vector := range Record(bytes.Clone(r.First(count * size))).Each(size) {
		vectors[first+uint64(len(vectors))] = vector
	}
	return vectors
}

// XMMOffset is where x86's FXSAVE area has those registers.
const XMMOffset = 160

// The registers that cores and minidumps both keep in the order of their numbers, named as tombstones name them.
const (
	ARMRegisters   = "r0 r1 r2 r3 r4 r5 r6 r7 r8 r9 r10 r11 ip sp lr pc cpsr"
	ARM64Registers = "x0 x1 x2 x3 x4 x5 x6 x7 x8 x9 x10 x11 x12 x13 x14 x15 x16 x17 x18 x19 x20 x21 x22 x23 x24 x25 x26 x27 x28 x29 lr sp pc"
	RISCVRegisters = "pc ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 t5 t6"
)
