package macho

import (
	"bytes"
	"slices"

	"epitaph/internal/arch"
)

// A frameRule is what an encoding says: the caller's sp, which is the CFA, lies at an offset from a register, and registers are saved below it.
type frameRule struct {
	base   arch.Register
	offset uint64
	saved  []savedRegister // the return address among them, as the pc, unless it is still in the link register
}

type savedRegister struct {
	arch.Register
	below uint64 // the CFA
}

// The modes, in bits 24 to 27.
const (
	x86Frame, x86Immediate, x86Indirect, x86DWARF = 1, 2, 3, 4
	arm64Frameless, arm64DWARF, arm64Frame        = 2, 3, 4
)

func (e compactEntry) bits(low, count int) uint64 { return uint64(e.encoding) >> low & (1<<count - 1) }
func (e compactEntry) mode() uint64               { return e.bits(24, 4) }

// fde returns where in __eh_frame the rule is, for a function whose frame no encoding fits.
func (e compactEntry) fde(a arch.Arch) (offset uint64, ok bool) {
	return e.bits(0, 24), a == arch.ARM64 && e.mode() == arm64DWARF || a == arch.X8664 && e.mode() == x86DWARF
}

// rule holds in the function's body.
func (m *image) rule(e compactEntry) (frameRule, bool) {
	switch m.Arch() {
	case arch.ARM64:
		return arm64Rule(e)
	case arch.X8664:
		return m.x86Rule(e)
	}
	return frameRule{}, false
}

func arm64Rule(e compactEntry) (r frameRule, ok bool) {
	roles := arch.ARM64.Roles()
	var below uint64
	switch e.mode() {
	case arm64Frame:
		r, below = frameRule{roles.FP, 16, []savedRegister{{roles.PC, 8}, {roles.FP, 16}}}, 16
	case arm64Frameless:
		r = frameRule{base: roles.SP, offset: 16 * e.bits(12, 12)}
	default:
		return r, false
	}
	const firstSaved, pairs = 19, 5
	for pair := range pairs {
		if first := arch.Register(firstSaved + 2*pair); e.bits(pair, 1) != 0 {
			r.saved, below = append(r.saved, savedRegister{first, below + 8}, savedRegister{first + 1, below + 16}), below+16
		}
	}
	return r, true
}

func (m *image) x86Rule(e compactEntry) (r frameRule, ok bool) {
	roles := arch.X8664.Roles()
	numbered := []arch.Register{3, 12, 13, 14, 15, roles.FP} // rbx, r12 to r15 and rbp, which an encoding counts from 1
	r = frameRule{roles.SP, 8 * e.bits(16, 8), []savedRegister{{roles.PC, 8}}}
	switch e.mode() {
	case x86Frame:
		r.base, r.offset, r.saved = roles.FP, 16, append(r.saved, savedRegister{roles.FP, 16})
		for slot := range 5 {
			if number := int(e.bits(3*slot, 3)); number > 0 && number < len(numbered) {
				r.saved = append(r.saved, savedRegister{numbered[number-1], 16 + 8*e.bits(16, 8) - uint64(8*slot)})
			}
		}
		return r, true
	case x86Indirect: // the size is the operand of the prologue's sub
		operand := m.Code(e.Start+e.bits(16, 8), 4)
		if len(operand) < 4 {
			return r, false
		}
		r.offset = uint64(le.Uint32(operand)) + 8*e.bits(13, 3)
	case x86Immediate:
	default:
		return r, false
	}
	// The order of the pushes is a Lehmer code: each digit picks among the registers that are left.
	count, order := int(e.bits(10, 3)), int(e.bits(0, 10))
	for i := range min(count, 6) {
		weight := 1
		for later := i + 1; later < min(count, 6); later++ {
			weight *= 6 - later
		}
		pick := order / weight
		if pick >= len(numbered) {
			return r, false
		}
		r.saved = append(r.saved, savedRegister{numbered[pick], uint64(8 * (1 + count - i))})
		numbered, order = slices.Delete(numbered, pick, pick+1), order%weight
	}
	return r, true
}

// prologueRule returns the rule for a function that was interrupted before its frame was made, as it is when the
// stack runs out, or when a check was moved ahead of the prologue. done is its code up to the pc, and whole is more of it.
func prologueRule(a arch.Arch, body frameRule, done, whole []byte) (r frameRule, inPrologue bool) {
	if a == arch.ARM64 {
		return arm64Prologue(body, done)
	}
	roles := a.Roles()
	r = frameRule{roles.SP, 8, []savedRegister{{roles.PC, 8}}}
	if body.base == roles.FP {
		at := bytes.Index(whole, []byte("\x55\x48\x89\xe5")) // push rbp; mov rbp, rsp
		if len(done) == at+1 {
			r.offset = 16
		}
		return r, at >= 0 && len(done) <= at+1
	}
	for ; len(done) > 0; done, r.offset = done[1:], r.offset+8 {
		if done = bytes.TrimPrefix(done, []byte{0x41}); len(done) == 0 || done[0]&^7 != 0x50 { // push
			return r, false
		}
	}
	return r, r.offset < body.offset
}

func arm64Prologue(body frameRule, done []byte) (r frameRule, inPrologue bool) {
	r.base = arch.ARM64.Roles().SP
	for ; len(done) >= 4; done = done[4:] {
		switch word := le.Uint32(done); {
		case word&0xffc003ff == 0x910003fd: // add x29, sp, #n
			return r, false
		case word&0xff8003ff == 0xd10003ff: // sub sp, sp, #n
			r.offset += uint64(word>>10&0xfff) << (12 * (word >> 22 & 1))
		case word&0xffc003e0 == 0xa98003e0, word&0xffc003e0 == 0x6d8003e0: // stp a, b, [sp, #-n]!
			r.offset -= uint64(int64(int32(word<<10)>>25) * 8)
		}
	}
	return r, body.base != r.base || r.offset < body.offset
}
