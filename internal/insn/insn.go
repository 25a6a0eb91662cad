// Package insn decodes one machine instruction: its text, where it branches,
// which memory it touches, whether it is a trap, and which CPU extension it needs.
package insn

import (
	"encoding/binary"
	"fmt"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
)

// Instruction is one decoded instruction.
type Instruction struct {
	Size int
	// Text is in Intel's syntax on x86, and in GNU's elsewhere.
	Text string
	// Opaque means that Text is only the encoding, as in ".inst 0x04bf5020".
	Opaque bool

	Call        bool
	Jump        bool // a branch that is neither a call nor a return
	Return      bool
	Conditional bool
	// Direct means that Target, with no Thumb bit, is where the call or jump goes.
	Direct bool
	Target uint64
	// Via is the register that an indirect call or jump goes through, if it is one.
	Via string
	// Slot is where x86-64's "call [rip+n]" or "jmp [rip+n]" loads its target from.
	Slot uint64

	// Memory lists the operands in memory. Pushes of return addresses are left out.
	Memory []Operand
	// Trap marks the instructions that compilers emit to stop a program.
	Trap bool
	// Op is set for the few other instructions that tell a crash's cause.
	Op Op
	// Divides marks x86's div and idiv, the only divisions that fault.
	Divides bool
	// Divisor is the register that they divide by, if it is one.
	Divisor string
	// Needs is empty for an instruction that every CPU of the ABI has.
	Needs Extension
}

// Op is a kind of instruction.
type Op int

// The kinds.
const (
	Zeros         Op = iota + 1 // arm64's udf #0
	Undefined                   // any other udf
	SanitizerTrap               // what Clang gives the checks of -fsanitize-trap: ud1, brk #0x55xx
	Authenticate                // autiasp and its kin, which a CPU without pointer authentication runs as a nop
	Push                        // x86's
)

// Operand is a memory access at Base + Index*Scale + Offset. Registers are named as the text names them.
type Operand struct {
	Base   string // empty for a fixed or pc-relative address
	Index  string
	Scale  int64
	Offset int64
	Access crash.Access // Write for a read-modify-write
	// Align is the alignment without which the access faults, where that is known.
	Align int
}

// MaxSize is the length of the longest instruction of any ABI.
const MaxSize = 15

// Decode decodes the instruction at the start of code, which lies at address.
// It fails if code is too short or the instruction's length cannot be told.
func Decode(abi arch.Arch, code []byte, address uint64, thumb bool) (Instruction, bool) {
	switch {
	case abi == arch.X86:
		return decodeX86(code, address, 32)
	case abi == arch.X8664:
		return decodeX86(code, address, 64)
	case abi == arch.RISCV64:
		return decodeRISCV(code, address)
	case abi == arch.ARM && thumb:
		return decodeThumb(code, address)
	case abi == arch.ARM && len(code) >= 4:
		return decodeARM(binary.LittleEndian.Uint32(code), address), true
	case abi == arch.ARM64 && len(code) >= 4:
		return decodeARM64(binary.LittleEndian.Uint32(code), address), true
	}
	return Instruction{}, false
}

// CallsEndingAt returns every call that could end exactly at end, given the bytes before it.
// Where lengths vary, the same bytes can be read as more than one call.
func CallsEndingAt(abi arch.Arch, code []byte, end uint64, thumb bool) []Instruction {
	var calls []Instruction
	for size := 2; size <= min(len(code), maxCallSize); size++ {
		tail, address := code[len(code)-size:], end-uint64(size)
		if !mayBeCall(abi, tail, thumb) {
			continue
		}
		if in, ok := Decode(abi, tail, address, thumb); ok && in.Call && in.Size == size {
			calls = append(calls, in)
		}
	}
	return calls
}

// maxCallSize is that of "notrack call [r12+rax*8+disp32]".
const maxCallSize = 9

// mayBeCall spares a full decoding of most bytes, since a search for a load address tries very many.
func mayBeCall(abi arch.Arch, code []byte, thumb bool) bool {
	switch {
	case abi == arch.X86 || abi == arch.X8664:
		return mayBeX86Call(code)
	case abi == arch.ARM && thumb:
		return len(code) == 2 && code[1] == 0x47 || len(code) == 4 && code[1]&0xf8 == 0xf0 && code[3]&0xc0 == 0xc0
	case abi == arch.ARM:
		return len(code) == 4 && (code[3]&0x0e == 0x0a || code[3]&0x0f == 0x01 && code[2] == 0x2f)
	case abi == arch.ARM64:
		return len(code) == 4 && (code[3]&0xfc == 0x94 || code[3]&0xfe == 0xd6)
	case abi == arch.RISCV64:
		return len(code) == 2 && code[1]&0xf0 == 0x90 || len(code) == 4 && code[0]&0x77 == 0x67
	}
	return false
}

// opaque is an instruction of fixed width that has no text here.
func opaque(word uint32, size int) Instruction {
	return Instruction{Size: size, Text: fmt.Sprintf(".inst 0x%0*x", 2*size, word), Opaque: true}
}

// direct is a branch to a known place. Its text is prefix followed by that place.
func direct(size int, prefix string, target uint64) Instruction {
	return Instruction{Size: size, Text: fmt.Sprintf("%s%#x", prefix, target), Direct: true, Target: target}
}

// bits returns n bits of word, from bit low up.
func bits(word uint32, low, n int) uint32 { return word >> low & (1<<n - 1) }

// signed extends the sign of an n-bit number.
func signed(value uint32, n int) int64 { return int64(int32(value<<(32-n)) >> (32 - n)) }
