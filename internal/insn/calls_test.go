package insn

import (
	"path/filepath"
	"strings"
	"testing"

	"epitaph/internal/arch"
	"epitaph/internal/fixture"
)

// A target is an instruction set as we and as LLVM name it.
type target struct {
	abi      arch.Arch
	thumb    bool
	triple   string
	features string
}

var (
	arm64   = target{arch.ARM64, false, "aarch64", "+all"}
	arm     = target{arch.ARM, false, "armv8a", "+neon,+dotprod"}
	thumb   = target{arch.ARM, true, "thumbv8a", "+neon,+dotprod"}
	x86     = target{arch.X86, false, "i686", ""}
	x8664   = target{arch.X8664, false, "x86_64", ""}
	riscv64 = target{arch.RISCV64, false, "riscv64", "+m,+a,+d,+c,+v"}
)

// assemble returns the code that llvm-mc makes of source.
func (target target) assemble(t testing.TB, source string) []byte {
	t.Helper()
	dir := t.TempDir()
	if target.abi == arch.X86 || target.abi == arch.X8664 {
		source = ".intel_syntax noprefix\n" + source
	}
	fixture.Write(t, dir, "code.s", source+"\n")
	fixture.Run(t, dir, "llvm-mc-19", "-triple="+target.triple, "-mattr="+target.features, "-filetype=obj", "code.s", "-o", "code.o")
	fixture.Run(t, dir, "llvm-objcopy-19", "-O", "binary", "--only-section=.text", "code.o", "code.bin")
	return fixture.Read(t, filepath.Join(dir, "code.bin"))
}

// decodeLines assembles the lines at address and decodes an instruction for each.
func (target target) decodeLines(t *testing.T, address uint64, lines []string) ([]Instruction, []byte) {
	t.Helper()
	code := target.assemble(t, "start:\n"+strings.Join(lines, "\n"))
	var decoded []Instruction
	at := 0
	for _, line := range lines {
		in, ok := Decode(target.abi, code[at:], address+uint64(at), target.thumb)
		if !ok {
			t.Fatalf("%s: cannot decode %q", target.triple, line)
		}
		decoded, at = append(decoded, in), at+in.Size
	}
	if at != len(code) {
		t.Fatalf("%s: decoded %d bytes of %d", target.triple, at, len(code))
	}
	return decoded, code
}

func TestBranches(t *testing.T) {
	const start = 0x41000
	for target, kinds := range map[target]map[string][]string{
		arm64: {
			"call":   {"bl start", "blr x8", "blraa x8, x17", "blrabz x9"},
			"jump":   {"b start", "b.ne start", "cbz w0, start", "tbnz x3, #40, start", "br x16", "braa x16, x17"},
			"return": {"ret", "retaa"},
			"":       {"nop", "ldr x0, [x1]", "paciasp", "svc #0"},
		},
		arm: {
			"call":   {"blx r3", ".inst 0xebffffff"},
			"jump":   {"b start", "bne start", "bx r3", "ldr pc, [r12, #8]!"},
			"return": {"bx lr", "pop {r4, pc}"},
			"":       {"mov r0, r1", "pop {r4, lr}"},
		},
		thumb: {
			"call":   {"blx r3", ".inst.w 0xf7fffffe", ".inst.w 0xf7ffeffe"},
			"jump":   {"b start", "b.w start", "bne start", "bne.w start", "bx r3", "tbb [pc, r0]"},
			"return": {"bx lr", "pop {r4, pc}", "pop.w {r4, r8, pc}"},
			"":       {"movs r0, r1", "dmb ish", "udf #254"},
		},
		x86: {"call": {"call start", "call eax", "call [ebx+8]"}, "jump": {"jmp start", "jne start"}, "return": {"ret"}, "": {"endbr32"}},
		x8664: {
			"call":   {"call start", "call r11", "call [rip+0x100]", "call [r12+rax*8+0x1000]", "notrack call rax"},
			"jump":   {"jmp start", "jne start", "jmp rax"},
			"return": {"ret"},
			"":       {"endbr64", "vzeroupper", "push rax", "mov eax, 0x10203040"},
		},
		riscv64: {"call": {"jal start", "jalr a5", "jalr ra, 16(ra)"}, "jump": {"j start", "beq a0, a1, start", "jr a5"}, "return": {"ret"}, "": {"addi a0, a0, 1"}},
	} {
		for kind, lines := range kinds {
			decoded, code := target.decodeLines(t, start, lines)
			end := 0
			for i, in := range decoded {
				end += in.Size
				if in.Call != (kind == "call") || in.Jump != (kind == "jump") || in.Return != (kind == "return") {
					t.Errorf("%s: %q should be %q: %+v", target.triple, lines[i], kind, in)
				}
				if strings.HasSuffix(lines[i], "start") && (!in.Direct || in.Target != start) {
					t.Errorf("%s: %q goes to %#x", target.triple, lines[i], in.Target)
				}
				calls := CallsEndingAt(target.abi, code[:end], start+uint64(end), target.thumb)
				if found := len(calls) > 0 && calls[len(calls)-1].Text == in.Text; found != in.Call {
					t.Errorf("%s: the calls ending with %q are %+v", target.triple, lines[i], calls)
				}
			}
		}
	}
}
