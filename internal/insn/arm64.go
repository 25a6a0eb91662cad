package insn

import (
	"encoding/binary"
	"fmt"
	"strings"

	"golang.org/x/arch/arm64/arm64asm"
)

var conditions = [16]string{"eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le", "al", "nv"}

func decodeARM64(word uint32, address uint64) Instruction {
	if in, ok := arm64Branch(word, address); ok {
		return in
	}
	in := arm64Forms.decode(word, 4)
	if in.Opaque {
		if text := arm64Text(word, address); text != "" {
			in.Text, in.Opaque = text, false
		}
	}
	in.Trap = word&0xffe0001f == 0xd4200000 // brk
	switch {
	case word == 0:
		in.Op = Zeros
	case word>>16 == 0:
		in.Op = Undefined
	case in.Trap && bits(word, 13, 8) == 0x55:
		in.Op = SanitizerTrap
	case word&0xffffff9f == 0xd503239f, word&0xffffffbf == 0xd503219f: // auti[ab]z, auti[ab]sp, auti[ab]1716
		in.Op = Authenticate
	}
	if word&0xfe00_0000 == 0xd600_0000 && !in.Opaque {
		markRegisterBranch(&in, word)
	}
	in.Memory = armOperands(in.Text)
	return in
}

func arm64Text(word uint32, address uint64) string {
	inst, err := arm64asm.Decode(binary.LittleEndian.AppendUint32(nil, word))
	if err != nil {
		return ""
	}
	text := strings.TrimSpace(arm64asm.GNUSyntax(inst))
	for _, arg := range inst.Args {
		if offset, ok := arg.(arm64asm.PCRel); ok {
			if inst.Op == arm64asm.ADRP {
				address &^= 0xfff
			}
			text = strings.Replace(text, strings.ToLower(offset.String()), fmt.Sprintf("%#x", address+uint64(offset)), 1)
		}
	}
	return spaceOperands(text)
}

// arm64Branch decodes the branches whose target is in the instruction.
func arm64Branch(word uint32, address uint64) (Instruction, bool) {
	to := func(prefix string, low, n int) Instruction {
		in := direct(4, prefix, address+uint64(signed(bits(word, low, n), n)*4))
		in.Jump, in.Conditional = true, n < 26
		return in
	}
	tested, sense := sizedRegister(word>>31<<5|word&31), [2]string{"z", "nz"}[bits(word, 24, 1)]
	switch {
	case word&0xfc000000 == 0x94000000:
		in := to("bl ", 0, 26)
		in.Call, in.Jump = true, false
		return in, true
	case word&0xfc000000 == 0x14000000:
		return to("b ", 0, 26), true
	case word&0xff000010 == 0x54000000:
		return to("b."+conditions[word&15]+" ", 5, 19), true
	case word&0x7e000000 == 0x34000000:
		return to(fmt.Sprintf("cb%s %s, ", sense, tested), 5, 19), true
	case word&0x7e000000 == 0x36000000:
		return to(fmt.Sprintf("tb%s %s, #%d, ", sense, tested, word>>31<<5|bits(word, 19, 5)), 5, 14), true
	}
	return Instruction{}, false
}

// markRegisterBranch tells br, blr and ret apart, with or without pointer authentication.
func markRegisterBranch(in *Instruction, word uint32) {
	kind := bits(word, 21, 3)
	in.Jump, in.Call, in.Return = kind == 0, kind == 1, kind == 2
	if in.Jump || in.Call {
		in.Via = register64("x", bits(word, 5, 5), "xzr")
	}
}

func register64(prefix string, number uint32, thirtyOne string) string {
	if number == 31 {
		return thirtyOne
	}
	return fmt.Sprint(prefix, number)
}

// sizedRegister spells a register whose sixth bit says that it is 64 bits wide.
func sizedRegister(v uint32) string {
	prefix := [2]string{"w", "x"}[v>>5]
	return register64(prefix, v&31, prefix+"zr")
}
