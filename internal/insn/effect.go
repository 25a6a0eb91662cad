package insn

import (
	"encoding/binary"

	"epitaph/internal/arch"
)

// Effect is one thing that an instruction does to the general registers or to memory. All effects
// of an instruction read the registers as they were before it. Flags and vector registers are left out.
type Effect struct {
	Kind EffectKind
	// Register is written, or for a Store read. It is NoRegister where that is no general register.
	Register arch.Register
	Sum      Sum // the value that is set, or the address
	// Size is how many bytes are set, loaded or stored, or 0 if that is not known.
	Size   int
	Signed bool // the bytes are extended by their sign
}

// EffectKind says what an Effect does.
type EffectKind uint8

// The kinds.
const (
	Set EffectKind = iota + 1
	Load
	Store
	Clobber // the register gets a value that no Sum describes
	Unknown // any register but the stack and frame pointers may change, and any memory
)

// Sum is Base + Index*Scale*Factor + Offset. A register that it does not use is NoRegister.
type Sum struct {
	Base, Index, Factor arch.Register
	Scale, Offset       int64
	// InModule marks an Offset that was reckoned from the pc, and so is one of the file's addresses.
	InModule bool
	// Opaque marks an address that has some other part, such as a thread's segment.
	Opaque bool
}

const none = arch.NoRegister

// Loaded stands in a Sum for what the instruction's Load before it has read, as in "add rax, [rdi]".
const Loaded arch.Register = -2

func plus(base arch.Register, offset int64) Sum {
	return Sum{Base: base, Index: none, Factor: none, Offset: offset}
}

func indexed(base, index arch.Register, scale int64) Sum {
	return Sum{Base: base, Index: index, Factor: none, Scale: scale}
}

func inModule(address uint64) Sum {
	sum := plus(none, int64(address))
	sum.InModule = true
	return sum
}

func set(r arch.Register, sum Sum, size int) Effect {
	return Effect{Kind: Set, Register: r, Sum: sum, Size: size}
}

func clobber(registers ...arch.Register) (effects []Effect) {
	for _, r := range registers {
		effects = append(effects, Effect{Kind: Clobber, Register: r})
	}
	return effects
}

func unknown() []Effect { return []Effect{{Kind: Unknown, Register: none}} }

// HasEffects reports whether Effects knows an instruction set.
func HasEffects(abi arch.Arch) bool { return abi == arch.ARM64 || abi.IsX86() }

// Effects returns what the instruction at the start of code does. What a call's callee does is left out.
func Effects(abi arch.Arch, code []byte, address uint64) []Effect {
	switch {
	case abi == arch.ARM64 && len(code) >= 4:
		return arm64Effects(binary.LittleEndian.Uint32(code), address)
	case abi.IsX86():
		return x86Effects(abi, code, address)
	}
	return unknown()
}
