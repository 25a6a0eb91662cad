package insn

import "epitaph/internal/arch"

// FirmwareCall reads the call that code starts with on Xtensa or 32-bit RISC-V, of which nothing else is decoded.
func FirmwareCall(a arch.Arch, code []byte, address uint64) (call Instruction, ok bool) {
	var word uint32
	for i, b := range code[:min(len(code), 4)] {
		word |= uint32(b) << (8 * i)
	}
	switch {
	case a == arch.Xtensa && len(code) >= 3 && word&0xf == 5: // CALLn, with a count of words in its top 18 bits
		return Instruction{Direct: true, Target: address&^3 + 4 + uint64(int32(word<<8)>>14<<2)}, true
	case a == arch.Xtensa && len(code) >= 3: // CALLXn
		return call, word&0xfff0cf == 0xc0
	case a == arch.RISCV32 && len(code) >= 4 && word&3 == 3: // jal ra, and jalr ra
		return call, word&0xfff == 0x0ef || word&0x7fff == 0x00e7
	case a == arch.RISCV32 && len(code) >= 2: // c.jal, and c.jalr
		return call, word&0xe003 == 0x2001 || word&0xf07f == 0x9002 && word&0x0f80 != 0
	}
	return call, false
}
