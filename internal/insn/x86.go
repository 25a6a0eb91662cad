package insn

import (
	"fmt"
	"strings"

	"golang.org/x/arch/x86/x86asm"

	"epitaph/internal/crash"
)

func decodeX86(code []byte, address uint64, mode int) (Instruction, bool) {
	e, ok := scanX86(code[:min(len(code), MaxSize)], mode)
	if !ok {
		return Instruction{}, false
	}
	if e.size > 0 {
		code = code[:e.size]
	}
	in, ok := e.decodeUnlisted()
	if !ok && e.opcodeMap <= 3 { // x/arch takes EVEX's maps 5 and 6 for 1 and 2.
		in, ok = decodeListed(code, address, mode, e)
	}
	if !ok && e.size > 0 {
		in, ok = Instruction{Size: e.size, Text: fmt.Sprintf(".byte % #x", code), Opaque: true}, true
	}
	if ok {
		in.Needs = e.extension()
	}
	return in, ok
}

// decodeListed decodes what is in x/arch's tables.
func decodeListed(code []byte, address uint64, mode int, e x86Encoding) (Instruction, bool) {
	inst, err := x86asm.Decode(code, mode)
	if err != nil || inst.Op == 0 || e.size > 0 && inst.Len != e.size {
		return Instruction{}, false
	}
	in := Instruction{Size: inst.Len}
	for i, arg := range inst.Args {
		if memory, ok := arg.(x86asm.Mem); ok {
			if e.ripRelative { // x/arch loses the base after a VEX prefix, and the sign elsewhere.
				memory.Base = x86asm.RIP
			}
			if memory.Base != 0 || memory.Index != 0 {
				memory.Disp = int64(int32(memory.Disp))
			}
			inst.Args[i] = memory
			in.Memory = append(in.Memory, x86Operands(inst, memory, i)...)
		}
	}
	in.Text = withoutBarePtr(x86asm.IntelSyntax(inst, address, nil))
	markX86Flow(&in, inst, address)
	switch inst.Op {
	case x86asm.UD0, x86asm.UD1, x86asm.UD2:
		in.Trap = true
		if inst.Op == x86asm.UD1 {
			in.Op = SanitizerTrap
		}
	case x86asm.PUSH:
		in.Op = Push
	case x86asm.INT:
		in.Trap = inst.Args[0] == x86asm.Imm(3)
	case x86asm.DIV, x86asm.IDIV:
		in.Divides, in.Divisor = true, x86Register(inst.Args[0])
	}
	return in, true
}

func markX86Flow(in *Instruction, inst x86asm.Inst, address uint64) {
	offset, relative := inst.Args[0].(x86asm.Rel)
	in.Call, in.Return = inst.Op == x86asm.CALL, inst.Op == x86asm.RET
	in.Conditional = relative && !in.Call && inst.Op != x86asm.JMP
	in.Jump = in.Conditional || inst.Op == x86asm.JMP
	if !in.Call && !in.Jump {
		return
	}
	next := address + uint64(inst.Len)
	if relative {
		in.Direct, in.Target = true, next+uint64(offset)
		if inst.Mode == 32 {
			in.Target = uint64(uint32(in.Target))
		}
	}
	if memory, ok := inst.Args[0].(x86asm.Mem); ok && memory.Base == x86asm.RIP {
		in.Slot = next + uint64(memory.Disp)
	}
	in.Via = x86Register(inst.Args[0])
}

// x86Operands describes the memory that is argument number position, unless it is never touched.
func x86Operands(inst x86asm.Inst, memory x86asm.Mem, position int) []Operand {
	name := inst.Op.String()
	if inst.Op == x86asm.LEA || inst.Op == x86asm.NOP || strings.HasPrefix(name, "PREFETCH") || strings.HasPrefix(name, "UD") {
		return nil
	}
	operand := Operand{Access: crash.Read}
	if position == 0 && !onlyReadsFirst(name) || inst.Op == x86asm.XCHG {
		operand.Access = crash.Write
	}
	// A thread-local address has a base that no log prints.
	if memory.Base == x86asm.RIP || memory.Segment == x86asm.FS || memory.Segment == x86asm.GS {
		return []Operand{operand}
	}
	operand.Base, operand.Offset = x86Register(memory.Base), memory.Disp
	if memory.Index != 0 {
		operand.Index, operand.Scale = x86Register(memory.Index), int64(memory.Scale)
	}
	for _, aligned := range []string{"MOVAP", "MOVDQA", "MOVNTP", "MOVNTDQ"} {
		if strings.HasPrefix(strings.TrimPrefix(name, "V"), aligned) {
			operand.Align = inst.MemBytes
		}
	}
	return []Operand{operand}
}

// onlyReadsFirst reports whether an instruction leaves its first operand as it was.
func onlyReadsFirst(name string) bool {
	switch name {
	case "BT", "CALL", "DIV", "IDIV", "IMUL", "JMP", "LCALL", "LJMP", "MUL", "PUSH", "TEST", "CLFLUSH":
		return true
	}
	if strings.HasPrefix(name, "F") { // x87
		return !strings.Contains(name, "ST") && !strings.Contains(name, "SAVE") || strings.Contains(name, "RSTOR")
	}
	return strings.HasPrefix(name, "CMP") && !strings.HasPrefix(name, "CMPXCHG") ||
		strings.HasSuffix(name, "LDMXCSR") || strings.HasPrefix(name, "XRSTOR")
}

// x86Register names a register as Intel does, and gives "" for any other argument.
func x86Register(arg x86asm.Arg) string {
	register, ok := arg.(x86asm.Reg)
	if !ok || register == 0 {
		return ""
	}
	name := strings.ToLower(register.String())
	if register >= x86asm.R8L && register <= x86asm.R15L {
		return strings.TrimSuffix(name, "l") + "d"
	}
	return name
}

// mayBeX86Call reports whether code has a call's opcode after the prefixes that calls are given:
// notrack, bnd, REX, and the padding of a linker's relaxation.
func mayBeX86Call(code []byte) bool {
	for i, b := range code[:len(code)-1] {
		switch {
		case b == 0xe8:
			return len(code)-i == 5
		case b == 0xff:
			return code[i+1]>>3&7 == 2
		case b != 0x3e && b != 0xf2 && b != 0x65 && b != 0x67 && b&0xf0 != 0x40:
			return false
		}
	}
	return false
}

// withoutBarePtr mends "lea rax, ptr [rdi]", which x86asm prints for an operand that has no size.
func withoutBarePtr(text string) string {
	before, after, found := strings.Cut(text, "ptr ")
	if !found || strings.HasSuffix(before, "word ") || strings.HasSuffix(before, "byte ") {
		return text
	}
	return before + after
}
