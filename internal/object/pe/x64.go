package pe

import (
	"slices"

	"epitaph/internal/arch"
	"epitaph/internal/object/coff"
)

// The operations of an UNWIND_CODE, from Microsoft's "x64 exception handling".
const (
	pushRegister = iota
	allocateLarge
	allocateSmall
	setFrame
	saveRegister
	saveRegisterFar
	epilogueNote // in version 2; in version 1 it saved half a vector register
	spareCode
	saveVector
	saveVectorFar
	pushMachineFrame
)

// x64Register turns the number in an instruction or a code into DWARF's.
func x64Register(number byte) arch.Register {
	return [...]arch.Register{0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15}[number&15]
}

// x64Code is one step of a prologue.
type x64Code struct {
	end             uint32 // the offset after its instruction
	operation, info byte
	operand         int64
}

// x64Info is an UNWIND_INFO.
type x64Info struct {
	// frame is where the sp stood as the frame register was set.
	frame    place
	hasFrame bool
	codes    []x64Code // the last step first
}

func (m *image) x64Info(f function) (info x64Info, ok bool) {
	if f.unwind&1 != 0 {
		return info, true // it has only a parent
	}
	header := m.at(f.unwind, 4)
	if len(header) < 4 || header[0]&7 == 0 || header[0]&7 > 2 {
		return info, false
	}
	info.frame, info.hasFrame = place{x64Register(header[3]), -16 * int64(header[3]>>4)}, header[3]&15 != 0
	slots := m.at(f.unwind+4, 2*uint32(header[2]))
	for len(slots) >= 2 {
		code, size := readX64Code(slots, header[0]&7)
		if size == 0 || size > len(slots) {
			return info, false
		}
		if slots = slots[size:]; code.operation != epilogueNote {
			info.codes = append(info.codes, code)
		}
	}
	return info, true
}

func readX64Code(slots coff.Record, version byte) (code x64Code, size int) {
	code = x64Code{end: uint32(slots[0]), operation: slots[1] & 15, info: slots[1] >> 4}
	switch op := code.operation; {
	case op == allocateSmall:
		code.operand = 8*int64(code.info) + 8
	case op == allocateLarge && code.info == 0, op == saveRegister, op == saveVector, op == epilogueNote && version == 1:
		code.operand = 8 * int64(slots.U16(2))
		return code, 4
	case op == allocateLarge, op == saveRegisterFar, op == saveVectorFar, op == spareCode:
		code.operand = int64(slots.U32(2))
		return code, 6
	case op > pushMachineFrame:
		return code, 0
	}
	return code, 2
}

func (m *image) x64Steps(f function) []uint32 {
	steps := []uint32{0}
	info, _ := m.x64Info(f)
	for _, code := range info.codes {
		steps = append(steps, code.end)
	}
	slices.Sort(steps)
	return slices.Compact(steps)
}

// x64Rule undoes as much of an entry's prologue as has run, and then all of each entry that it is chained to.
func (m *image) x64Rule(f function, rva uint32) *rule {
	r, roles, reached := m.newRule(), m.arch.Roles(), rva-f.start
	for range maxChain {
		info, ok := m.x64Info(f)
		if !ok {
			return nil
		}
		// Saves count from the sp after the prologue, which only the frame register tells once alloca has moved it.
		bottom := r.sp
		if info.hasFrame && !slices.ContainsFunc(info.codes, func(c x64Code) bool { return c.operation == setFrame && c.end > reached }) {
			bottom = info.frame
		}
		for _, code := range info.codes {
			if code.end > reached {
				continue
			}
			switch code.operation {
			case pushRegister:
				r.pop(x64Register(code.info))
			case allocateLarge, allocateSmall:
				r.sp = r.sp.plus(code.operand)
			case setFrame:
				r.sp = info.frame
			case saveRegister, saveRegisterFar:
				r.saved[x64Register(code.info)] = bottom.plus(code.operand)
			case pushMachineFrame: // perhaps an error code, and then rip, cs, the flags and rsp
				r.sp = r.sp.plus(8 * int64(code.info))
				r.saved[roles.PC], r.saved[roles.SP], r.interrupted = r.sp, r.sp.plus(24), true
				return r
			}
		}
		if f, ok = m.parent(f); !ok {
			r.pop(roles.PC)
			return r
		}
		reached = ^uint32(0)
	}
	return nil
}

// x64Epilogue runs the rest of an epilogue, or returns nil if the code is none. No table marks them, so the
// ABI allows one form: perhaps an add or lea to rsp, then pops, then a return or a jump out of the function.
func (m *image) x64Epilogue(f function, rva uint32) *rule {
	const longest = 64
	whole, r := m.at(rva, longest), m.newRule()
	code := whole
	has := func(start string) bool { return len(code) >= len(start) && string(code[:len(start)]) == start }
	switch {
	case has("\x48\x83\xc4") && len(code) > 3:
		r.sp, code = r.sp.plus(int64(int8(code[3]))), code[4:]
	case has("\x48\x81\xc4"):
		r.sp, code = r.sp.plus(int64(int32(code.U32(3)))), code.From(7)
	case (has("\x48\x8d") || has("\x49\x8d")) && len(code) > 3 && code[2]&0x3f != 0x24 && code[2]&0xf8 == 0x60:
		r.sp, code = place{x64Register(code[0]&1<<3 | code[2]&7), int64(int8(code[3]))}, code[4:]
	case (has("\x48\x8d") || has("\x49\x8d")) && len(code) > 3 && code[2]&0x3f != 0x24 && code[2]&0xf8 == 0xa0:
		r.sp, code = place{x64Register(code[0]&1<<3 | code[2]&7), int64(int32(code.U32(3)))}, code.From(7)
	}
	for len(code) > 1 {
		if code[0]&0xf8 == 0x58 {
			r.pop(x64Register(code[0] & 7))
			code = code[1:]
			continue
		}
		if code[0] != 0x41 || code[1]&0xf8 != 0x58 {
			break
		}
		r.pop(x64Register(8 | code[1]&7))
		code = code[2:]
	}
	at := rva + whole.Len() - code.Len()
	switch {
	case has("\xc3"), has("\xc2"), has("\xf3\xc3"), has("\xf2\xc3"), has("\xff\x25"):
	case len(code) > 2 && code[0]&0xf8 == 0x48 && code[1] == 0xff && code[2]&0x38 == 0x20: // REX.W tells a tail call from a switch's jump
	case has("\xe9") && m.isCallTarget(f, at+5+code.U32(1)):
	case has("\xeb") && len(code) > 1 && m.isCallTarget(f, at+2+uint32(int8(code[1]))):
	default:
		return nil
	}
	r.pop(m.arch.Roles().PC)
	return r
}

// isCallTarget tells a tail call from a jump to another part of the same function, where the frame is already built.
func (m *image) isCallTarget(from function, rva uint32) bool {
	table := m.functions()
	f := table.entry(table.after(rva) - 1)
	if !f.holds(rva) {
		return !from.holds(rva)
	}
	r := m.x64Rule(f, rva)
	return rva == f.start && r != nil && len(r.saved) == 1 && r.sp == place{m.arch.Roles().SP, 8}
}
