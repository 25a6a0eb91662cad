package insn

import (
	"testing"

	"epitaph/internal/arch"
)

func TestAnOperandWithNoSizeHasNoPtr(t *testing.T) {
	// The texts are those of llvm-mc -output-asm-variant=1.
	for code, want := range map[string]string{"\x48\x8d\x07": "lea rax, [rdi]", "\x0f\xae\x07": "fxsave [rdi]", "\x48\x8b\x07": "mov rax, qword ptr [rdi]", "\x8a\x07": "mov al, byte ptr [rdi]"} {
		if in, _ := Decode(arch.X8664, []byte(code), 0, false); in.Text != want {
			t.Errorf("got %q, want %q", in.Text, want)
		}
	}
}
