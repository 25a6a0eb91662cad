// Package arch is what differs between instruction sets: their names, their
// registers, the tags in pointers, and the step back from a return address.
package arch

import (
	"bytes"
	"math"
	"slices"
	"strings"
)

// Arch is an instruction set, spelled as tombstones spell it. It is empty where it is not known.
type Arch string

// The instruction sets that logs and libraries name.
const (
	ARM     Arch = "arm"
	ARM64   Arch = "arm64"
	X86     Arch = "x86"
	X8664   Arch = "x86_64"
	RISCV64 Arch = "riscv64"
	MIPS    Arch = "mips"
	MIPS64  Arch = "mips64"
	Ascend  Arch = "ascend"
	RISCV32 Arch = "riscv32"
	Xtensa  Arch = "xtensa"
	Wasm    Arch = "wasm"
)

// Known lists them.
var Known = []Arch{ARM, ARM64, X86, X8664, RISCV64, MIPS, MIPS64, Ascend, RISCV32, Xtensa, Wasm}

// PageSize is the smallest page of any system, so every load address is a multiple of it.
const PageSize = 4096

// PageStart rounds an address down to a page.
func PageStart(address uint64) uint64 { return address &^ (PageSize - 1) }

// Named reads any tool's name for a CPU's instruction set, or gives "".
func Named(name string) Arch {
	switch name = strings.ToLower(name); name {
	case "arm", "arm32", "armeabi", "armeabi-v7a", "armeabi_v7a", "armv7", "armv7l", "aarch32", "armv6", "armv7s", "armv7k":
		return ARM
	case "arm64", "arm64-v8a", "arm64_v8a", "aarch64", "arm64e", "arm-64", "arm64_32":
		return ARM64
	case "x86", "i386", "i686", "ia32":
		return X86
	case "x86_64", "x86-64", "amd64", "x64", "x86_64h":
		return X8664
	case "riscv64", "mips", "mips64":
		return Arch(name)
	}
	return ""
}

// IsX86 is true of both widths.
func (a Arch) IsX86() bool { return a == X86 || a == X8664 }

// Untag returns the address that the CPU sees in a pointer. arm64 ignores the top byte.
func (a Arch) Untag(pointer uint64) uint64 {
	switch a {
	case ARM, X86, MIPS:
		return pointer & math.MaxUint32
	case ARM64:
		return uint64(int64(pointer) << 8 >> 8)
	}
	return pointer
}

// StripSignature takes off the signature that arm64 may keep above a return address. No log says
// how wide an address is, but the stack lies near the top of the space. sp is 0 if it is not known.
func (a Arch) StripSignature(address, sp uint64) uint64 {
	const usualWidth, androidWidth = 48, 39
	switch {
	case a != ARM64:
		return address
	case sp != 0 && a.Untag(sp) < 1<<androidWidth:
		return address & (1<<androidWidth - 1)
	}
	return address & (1<<usualWidth - 1)
}

// CodeAddress clears the Thumb bit.
func (a Arch) CodeAddress(address uint64) uint64 {
	if a == ARM {
		return address &^ 1
	}
	return address
}

// StepBack returns an address inside the call that a return address follows.
func (a Arch) StepBack(returnAddress uint64) uint64 {
	address := max(a.CodeAddress(returnAddress), 1) - 1
	switch a {
	case ARM64:
		return address &^ 3
	case ARM, RISCV64, RISCV32:
		return address &^ 1
	}
	return address
}

// StepForward returns the instruction that an unwinder stepped back from: by 4 on ARM, or as some do by 1 anywhere.
func (a Arch) StepForward(address uint64) uint64 {
	if a.IsX86() || address%2 == 1 {
		return address + 1
	}
	return address + 4
}

// MaxStepBack is the farthest that a caller's address is from its return address: a call, and the Thumb bit.
const MaxStepBack = 5

// sigreturns are the instructions to which a signal handler returns: the number
// of the sigreturn or rt_sigreturn system call is loaded, and the call is made.
var sigreturns = map[Arch][]string{
	X8664:   {"\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05", "\xb8\x0f\x00\x00\x00\x0f\x05"},
	X86:     {"\x58\xb8\x77\x00\x00\x00\xcd\x80", "\xb8\xad\x00\x00\x00\xcd\x80"},
	ARM64:   {"\x68\x11\x80\xd2\x01\x00\x00\xd4", "\x68\x11\x80\x52\x01\x00\x00\xd4"},
	RISCV64: {"\x93\x08\xb0\x08\x73\x00\x00\x00"},
	ARM: {
		"\x77\x70\xa0\xe3\x00\x00\x00\xef", "\xad\x70\xa0\xe3\x00\x00\x00\xef", "\x77\x27\x00\xdf", "\xad\x27\x00\xdf",
		"\x77\x70\xa0\xe3\x77\x00\x90\xef", "\xad\x70\xa0\xe3\xad\x00\x90\xef", // the kernel's, for either ABI
		"\x4f\xf0\x77\x07\x00\xdf", "\x4f\xf0\xad\x07\x00\xdf",
	},
}

// SigreturnSize is how many bytes IsSigreturn needs.
const SigreturnSize = 13

// StartsSigreturn reports whether a signal trampoline starts with the code's first byte.
func (a Arch) StartsSigreturn(code []byte) bool {
	return slices.ContainsFunc(sigreturns[a], func(sequence string) bool { return bytes.HasPrefix(code, []byte(sequence)) })
}

// IsSigreturn reports whether code read at a frame's address, stepped back or not, is a signal trampoline.
func (a Arch) IsSigreturn(code []byte) bool {
	return slices.ContainsFunc(sigreturns[a], func(sequence string) bool {
		i := bytes.Index(code, []byte(sequence))
		return i >= 0 && i < MaxStepBack
	})
}
