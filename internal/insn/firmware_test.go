package insn

import (
	"testing"

	"epitaph/internal/arch"
)

// The answers are those of xtensa-lx106-elf-objdump.
func TestXtensaCalls(t *testing.T) {
	for _, want := range []struct {
		code            string
		address, target uint64
		isCall          bool
	}{
		{"\xc5\xfd\xff", 0x400d002f, 0x400d000c, true}, // call0
		{"\xc0\x03\x00", 0x400d0019, 0, true},          // callx0 a3
		{"\x39\x32\x0d", 0x400d0006, 0, false},         // s32i.n
	} {
		if call, ok := FirmwareCall(arch.Xtensa, []byte(want.code), want.address); ok != want.isCall || call.Target != want.target {
			t.Errorf("%x is %+v, %v", want.code, call, ok)
		}
	}
}
