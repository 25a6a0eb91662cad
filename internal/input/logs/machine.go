package logs

import (
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/platform"
)

var namedRegisters = strings.Fields(`pc sp lr fp ip sl ra gp tp bp pst pstate cpsr psr esr flags eflags efl rflags
	rax rbx rcx rdx rsi rdi rbp rsp rip eax ebx ecx edx esi edi ebp esp eip xcs xds xes xfs xss
	cs ds es fs gs ss di si bx dx ax cx cgf erf trp msk cr2 csgsfs err trapno zr at hi lo bva epc`)

func isRegisterName(name string) bool {
	if len(name) >= 2 && len(name) <= 3 && strings.IndexByte("xrastvk", name[0]) >= 0 && isDigit(name[1]) && isDigit(name[len(name)-1]) {
		return true
	}
	return slices.Contains(namedRegisters, name)
}

// parseRegisters reads a line that holds nothing but registers, in any of these forms:
//
//	x0 0000000000000029 x1 0000000000001012
//	fp:f7c795a0 ip:00000000
//	RAX=0x0000000000000000, RBX=0x00007f2183443000
//	x[0] = 0x0000000000000001 x[1] = 0x0000ffffd1a2b3c0
func parseRegisters(text string) (registers []crash.Register) {
	isSeparator := func(r rune) bool { return r == ' ' || r == ':' || r == '=' || r == ',' }
	name := ""
	for word := range strings.FieldsFuncSeq(text, isSeparator) {
		switch {
		case name == "" && len(word) > len("eflags"):
			return nil
		case name == "":
			name = strings.ToLower(strings.Replace(strings.TrimSuffix(word, "]"), "[", "", 1))
			if !isRegisterName(name) {
				return nil
			}
		case len(word) < 8 || !hexAddr(word).Valid:
			return nil
		default:
			registers = append(registers, crash.Register{Name: name, Value: hexAddr(word)})
			name = ""
		}
	}
	return registers
}

// readRegisters adds a line of registers to a stack.
func readRegisters(stack *crash.Stack, text string) bool {
	registers := parseRegisters(text)
	for _, register := range registers {
		setRegister(stack, register.Name, register.Value)
	}
	return len(registers) > 0
}

// setRegister records a register, unless the log has given it already.
func setRegister(stack *crash.Stack, name string, value crash.Addr) {
	if value.Valid && !stack.Register(name).Valid {
		stack.Registers = appendDetail(stack.Registers, crash.Register{Name: name, Value: value})
	}
}

// accessInRegisters returns the direction of a page fault from the register in which the CPU describes it, or "".
func accessInRegisters(c *crash.Crash) crash.Access {
	stack, fault := c.CrashedStack(), platform.FaultOf(c)
	if !fault.Is(platform.BadAccess, platform.BusError) || fault.HidesAddress || !c.FaultAddress.Valid {
		return ""
	}
	direction := func(isFetch, isWrite bool) crash.Access {
		switch {
		case isFetch:
			return crash.Execute
		case isWrite:
			return crash.Write
		}
		return crash.Read
	}
	// ESR_EL1 has the exception's class from bit 26. A cache operation sets the bit for a write as well.
	const instructionAbort, dataAbort, writeBit, cacheBit, pageFault = 0x20, 0x24, 1 << 6, 1 << 8, 14
	esr, code, trap := stack.Register("esr").Value, stack.Register("err"), stack.Register("trapno")
	switch class := esr >> 26 & 0x3e; {
	case class == instructionAbort || class == dataAbort && esr&cacheBit == 0:
		return direction(class == instructionAbort, esr&writeBit != 0)
	case c.ABI.IsX86() && code.Value&userMode != 0 && (!trap.Valid || trap.Value == pageFault):
		return direction(code.Value&instructionFetch != 0, code.Value&pageWrite != 0)
	}
	return ""
}
