package insn

import (
	"encoding/binary"
	"strings"

	"epitaph/internal/arch"
)

// X86FrameSize reads "push rbp; mov rbp, rsp", and returns how far the pushes and the subtraction that
// follow move the sp. It fails for a function that starts in any other way.
func X86FrameSize(abi arch.Arch, prologue []byte) (size uint64, ok bool) {
	code, wide := string(prologue), ""
	if abi == arch.X8664 {
		wide = "\x48"
	}
	skip := func(bytes string) (found bool) {
		code, found = strings.CutPrefix(code, bytes)
		return found
	}
	skip("\xf3\x0f\x1e\xfa") // endbr64
	if !skip("\x55" + wide + "\x89\xe5") {
		return 0, false
	}
	for {
		if wide != "" {
			skip("\x41") // r8 and up
		}
		if code == "" || code[0]&^7 != 0x50 {
			break
		}
		code, size = code[1:], size+uint64(abi.PointerSize())
	}
	switch {
	case skip(wide+"\x83\xec") && len(code) >= 1:
		return size + uint64(code[0]), true
	case skip(wide+"\x81\xec") && len(code) >= 4:
		return size + uint64(binary.LittleEndian.Uint32([]byte(code))), true
	case skip(wide + "\x83\xc4\x80"): // add rsp, -128
		return size + 128, true
	}
	return 0, false // the subtraction may come later
}
