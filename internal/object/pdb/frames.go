package pdb

import (
	"sort"

	"epitaph/internal/arch"
	"epitaph/internal/object"
	"epitaph/internal/object/coff"
	"epitaph/internal/postfix"
)

// An image for x86 has no unwind table. Its PDB has FRAMEDATA, or for older code and assembly FPO_DATA.

const (
	frameDataSize = 32
	fpoDataSize   = 16
	// maxOverlapping is how far back a record is looked for. FRAMEDATA has one for each step of a prologue, each to the function's end.
	maxOverlapping = 64
)

// frameRecord returns the innermost record that holds an RVA, or nil. Both kinds are sorted, and start with an RVA and a size.
func frameRecord(s *stream, size, rva uint32) coff.Record {
	record := func(i int) coff.Record { return s.peek(s.size%size+uint32(i)*size, size) }
	next := sort.Search(int(s.size/size), func(i int) bool { return record(i).U32(0) > rva })
	for i := next - 1; i >= max(0, next-maxOverlapping); i-- {
		if r := record(i); rva-r.U32(0) < r.U32(4) {
			return r
		}
	}
	return nil
}

func (f *file) frameData(r coff.Record) postfix.FrameData {
	return postfix.FrameData{Locals: uint64(r.U32(8)), Parameters: uint64(r.U32(12)), Program: f.name(r.U32(20)), SavedRegisters: uint64(r.U16(26))}
}

// fpoFrame reads sizes that are in words.
func fpoFrame(r coff.Record) postfix.FrameData {
	const usesBasePointer, keepsFrame = 1 << 12, 3
	bits := r.U16(14)
	data := postfix.FrameData{Locals: 4 * uint64(r.U32(8)), Parameters: 4 * uint64(r.U16(12)), SavedRegisters: 4 * uint64(bits>>8&7), UsesBasePointer: bits&usesBasePointer != 0}
	if bits>>14 == keepsFrame {
		data.Program = "$T0 $ebp = $eip $T0 4 + ^ = $ebp $T0 ^ = $esp $T0 8 + ="
	}
	return data
}

// Step implements object.Unwinder.
func (f *file) Step(callee *object.Callee) (object.Caller, error) {
	if f.arch != arch.X86 || callee.Registers.Arch != arch.X86 {
		return object.Caller{}, object.ErrNoRule
	}
	d := f.dbi()
	rva := d.toLinked.translate(uint32(callee.Address - callee.Start))
	if r := frameRecord(d.frames, frameDataSize, rva); r != nil {
		return f.frameData(r).Step(callee)
	}
	if r := frameRecord(d.fpo, fpoDataSize, rva); r != nil {
		return fpoFrame(r).Step(callee)
	}
	return object.Caller{}, object.ErrNoRule
}
