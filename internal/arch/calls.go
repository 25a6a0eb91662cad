package arch

// PointerSize is the width of an address, in bytes.
func (a Arch) PointerSize() int {
	if a == ARM || a == X86 || a == MIPS {
		return 4
	}
	return 8
}

// Wrap cuts a sum down to the width of an address.
func (a Arch) Wrap(value uint64) uint64 {
	if a.PointerSize() == 4 {
		return uint64(uint32(value))
	}
	return value
}

// Roles are the registers that calls and stacks are made of. One that the instruction set lacks is NoRegister.
type Roles struct{ PC, SP, FP, LR Register }

// Roles is Register for those four, without a search by name.
func (a Arch) Roles() Roles {
	switch a {
	case X8664:
		return Roles{PC: 16, SP: 7, FP: 6, LR: NoRegister}
	case X86:
		return Roles{PC: 8, SP: 4, FP: 5, LR: NoRegister}
	case ARM:
		return Roles{PC: 15, SP: 13, FP: 11, LR: 14}
	case ARM64:
		return Roles{PC: 32, SP: 31, FP: 29, LR: 30}
	case RISCV64:
		return Roles{PC: 32, SP: 2, FP: 8, LR: 1}
	}
	return Roles{PC: 0, SP: 1, FP: NoRegister, LR: 2}
}

// calleeSaved has a bit for each register that a function gives back as it found it, by each psABI.
func (a Arch) calleeSaved() uint64 {
	span := func(first, last int) uint64 { return 1<<(last+1) - 1<<first }
	switch a {
	case X8664:
		return 1<<3 | 1<<6 | span(12, 15) // rbx, rbp
	case X86:
		return 1<<3 | span(5, 7) // ebx, ebp, esi, edi
	case ARM:
		return span(4, 11)
	case ARM64:
		return span(19, 29)
	case RISCV64:
		return span(3, 4) | span(8, 9) | span(18, 27) // gp, tp, s0 to s11
	}
	return 0
}

// Preserved returns the callee-saved registers, which are the caller's too unless the function saved them to use them.
// Windows on x86-64 also preserves rsi and rdi.
func (r *Registers) Preserved() Registers {
	preserved := *r
	preserved.known &= r.Arch.calleeSaved()
	return preserved
}

// Forget makes a register's value unknown.
func (r *Registers) Forget(number Register) {
	if number >= 0 && number < MaxRegisters {
		r.known &^= 1 << number
	}
}

// PC returns the program counter, or 0.
func (r *Registers) PC() uint64 {
	pc, _ := r.Get(r.Arch.Roles().PC)
	return pc
}

// SP returns the stack pointer, or 0.
func (r *Registers) SP() uint64 {
	sp, _ := r.Get(r.Arch.Roles().SP)
	return sp
}
