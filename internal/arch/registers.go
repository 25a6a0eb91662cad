package arch

import (
	"math"
	"strings"
	"sync"
)

// Register is a register's DWARF number. One that has none, such as arm64's pc, is numbered after those that do.
type Register int

// NoRegister is what an unknown name gives, and the link register of x86. It never has a value.
const NoRegister Register = -1

// MaxRegisters is above every Register.
const MaxRegisters = 33

// What logs call the registers that every instruction set has, whichever it is.
var (
	PCNames = []string{"pc", "rip", "eip"}
	SPNames = []string{"sp", "rsp", "esp"}
	LRNames = []string{"lr", "x30", "ra"}
)

// registerNames are in the order of each psABI's DWARF numbers. What instructions call a register comes first, and then what logs do.
var registerNames = map[Arch]string{
	X8664:   "rax rdx rcx rbx rsi rdi rbp/bp/fp rsp/sp r8 r9 r10 r11 r12 r13 r14 r15 rip/pc",
	X86:     "eax ecx edx ebx esp/sp ebp/bp/fp esi edi eip/pc",
	ARM:     "r0 r1 r2 r3 r4 r5 r6 r7 r8 r9/sb r10/sl r11/fp r12/ip sp/r13 lr/r14 pc/r15 cpsr",
	ARM64:   "x0 x1 x2 x3 x4 x5 x6 x7 x8 x9 x10 x11 x12 x13 x14 x15 x16 x17 x18 x19 x20 x21 x22 x23 x24 x25 x26 x27 x28 x29/fp x30/lr sp pc",
	RISCV64: "zero ra/lr sp gp tp t0 t1 t2 s0/fp s1 a0 a1 a2 a3 a4 a5 a6 a7 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 t5 t6 pc",
	"":      "pc sp lr/ra", // for any other
}

var registerNumbers = sync.OnceValue(func() map[Arch]map[string]Register {
	all := map[Arch]map[string]Register{}
	for a, list := range registerNames {
		all[a] = map[string]Register{}
		for number, names := range strings.Fields(list) {
			for name := range strings.SplitSeq(names, "/") {
				all[a][name] = Register(number)
			}
		}
	}
	return all
})

// Register returns the register of that lowercase name. Every instruction set knows "pc", "sp", and if it has them "fp" and "lr".
func (a Arch) Register(name string) Register {
	if registerNames[a] == "" {
		a = ""
	}
	if number, known := registerNumbers()[a][name]; known {
		return number
	}
	return NoRegister
}

// RegisterName is the reverse of Register. It gives "" for a number that is not one of ours.
func (a Arch) RegisterName(number Register) string {
	if names := firstNames()[a]; number >= 0 && int(number) < len(names) {
		return names[number]
	}
	return ""
}

var firstNames = sync.OnceValue(func() map[Arch][]string {
	all := map[Arch][]string{}
	for a, list := range registerNames {
		for names := range strings.FieldsSeq(list) {
			first, _, _ := strings.Cut(names, "/")
			all[a] = append(all[a], first)
		}
	}
	return all
})

// OfRegisters tells the instruction set by the names of a thread's registers, or gives "".
func OfRegisters(has func(names ...string) bool) Arch {
	switch {
	case has("rip", "rax"):
		return X8664
	case has("eip", "eax"):
		return X86
	case has("x0", "x29", "pst", "pstate"):
		return ARM64
	case has("r0", "ip") && has("lr") && !has("r28"):
		return ARM
	}
	return ""
}

// Registers is the values that are known in one frame. With its Arch set, the zero value is ready.
type Registers struct {
	Arch Arch
	// VectorSize is the width in bytes of a scalable vector, by which some frames grow. It is 0 if it is not known.
	VectorSize uint16
	known      uint64
	values     [MaxRegisters]uint64
}

// Get returns a register's value.
func (r *Registers) Get(number Register) (value uint64, ok bool) {
	const arm64VG, riscvVLENB = 46, 0x1c22
	switch {
	case number == arm64VG && r.Arch == ARM64:
		return uint64(r.VectorSize / 8), r.VectorSize != 0
	case number == riscvVLENB && r.Arch == RISCV64:
		return uint64(r.VectorSize), r.VectorSize != 0
	case number < 0 || number >= MaxRegisters || r.known&(1<<number) == 0:
		return 0, false
	}
	return r.values[number], true
}

// Set records a register's value. It ignores a number that is not one of ours, such as a vector register's.
func (r *Registers) Set(number Register, value uint64) {
	if number >= 0 && number < MaxRegisters {
		r.values[number], r.known = value, r.known|1<<number
	}
}

// Named returns a register by the name that an instruction gives it, which may be that of its low half.
func (r *Registers) Named(name string) (value uint64, ok bool) {
	switch {
	case r.Arch == ARM64 && strings.HasPrefix(name, "w"):
		value, ok = r.Named("x" + name[1:])
		return uint64(int32(value)), ok // An index of 2³¹ or more is nearly always a negative int.
	case r.Arch == X8664 && strings.HasPrefix(name, "e"):
		value, ok = r.Named("r" + name[1:])
		return value & math.MaxUint32, ok
	case r.Arch == X8664 && len(name) > 2 && name[0] == 'r' && strings.HasSuffix(name, "d"):
		value, ok = r.Named(strings.TrimSuffix(name, "d"))
		return value & math.MaxUint32, ok
	}
	return r.Get(r.Arch.Register(name))
}
