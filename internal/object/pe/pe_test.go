package pe

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"epitaph/internal/arch"
	"epitaph/internal/fixture"
	"epitaph/internal/object"
)

func open(data []byte) (*image, error) {
	objects, err := Open(object.Source{Name: "tide.dll", Reader: io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), Head: data[:min(len(data), object.HeadSize)]})
	if err != nil {
		return nil, err
	}
	return objects[0].(*image), nil
}

// After "@", a line says what holds before its instruction: the caller's sp, and where registers are saved. Both were worked out by hand.
const x64Source = `
.intel_syntax noprefix
.seh_proc framed
framed:
	push rbp                  @ rsp+8 rip=rsp+0
	.seh_pushreg rbp
	push r12                  @ rsp+16 rip=rsp+8 rbp=rsp+0
	.seh_pushreg r12
	sub rsp, 0x1000           @ rsp+24 rip=rsp+16 r12=rsp+0
	.seh_stackalloc 0x1000
	lea rbp, [rsp+32]         @ rsp+4120 rip=rsp+4112
	.seh_setframe rbp, 32
	mov [rsp+64], rsi
	.seh_savereg rsi, 64
	.seh_endprologue
	sub rsp, rcx              @ rbp+4088 rip=rbp+4080 rsi=rbp+32 r12=rbp+4064
	jmp 1f                    @ rbp+4088 rip=rbp+4080
1:	lea rsp, [rbp+4064]       @ rbp+4088 rip=rbp+4080 rbp=rbp+4072
	pop r12                   @ rsp+24 rip=rsp+16 r12=rsp+0
	pop rbp                   @ rsp+16 rip=rsp+8
	ret                       @ rsp+8 rip=rsp+0
.seh_endproc
leaf:
	mov eax, [rcx]            @ rsp+8 rip=rsp+0
	ret
split:
	sub rsp, 40
	jmp part                  @ rsp+48 rip=rsp+40
splitEnd:
	int3
part:
	mov [rsp+8], rbx          @ rsp+48 rip=rsp+40
	nop                       @ rsp+48 rip=rsp+40 rbx=rsp+8
	add rsp, 40               @ rsp+48 rip=rsp+40
	jmp framed                @ rsp+8 rip=rsp+0
partEnd:
.section .xdata,"dr"
.p2align 2
splitInfo: .byte 1, 4, 1, 0, 4, 0x42, 0, 0
partInfo: .byte 0x21, 5, 2, 0, 5, 0x34, 1, 0
	.rva split, splitEnd, splitInfo
.section .pdata,"dr"
	.rva split, splitEnd, splitInfo, part, partEnd, partInfo
`

const arm64Source = `
.seh_proc packed
packed:
	stp x19, x20, [sp, #-16]! @ sp+0
	.seh_save_r19r20_x 16
	stp x29, x30, [sp, #-32]! @ sp+16 x20=sp+8
	.seh_save_fplr_x 32
	mov x29, sp               @ sp+48 pc=sp+8 x19=sp+32
	.seh_set_fp
	.seh_endprologue
	bl packed                 @ x29+48 pc=x29+8 x29=x29+0 x20=x29+40
	.seh_startepilogue
	ldp x29, x30, [sp], #32   @ sp+48 pc=sp+8
	.seh_save_fplr_x 32
	ldp x19, x20, [sp], #16   @ sp+16 x19=sp+0
	.seh_save_r19r20_x 16
	.seh_endepilogue
	ret                       @ sp+0
.seh_endproc
.seh_proc listed
listed:
	sub sp, sp, #1024         @ sp+0
	.seh_stackalloc 1024
	stp x19, x20, [sp, #16]   @ sp+1024
	.seh_save_regp x19, 16
	stp x21, x22, [sp, #32]
	.seh_save_next
	str x30, [sp, #48]        @ sp+1024 x22=sp+40
	.seh_save_reg x30, 48
	.seh_endprologue
	cbz x0, 1f                @ sp+1024 pc=sp+48 x21=sp+32
	.seh_startepilogue
	ldr x30, [sp, #48]        @ sp+1024 pc=sp+48
	.seh_save_reg x30, 48
	add sp, sp, #1024         @ sp+1024
	.seh_stackalloc 1024
	.seh_endepilogue
	ret                       @ sp+0
1:	bl listed                 @ sp+1024 pc=sp+48
	brk #1
.seh_endproc
`

var mark = regexp.MustCompile(`(?m)^(.*?)\s+@ (.*)$`)

// marked builds a source, and returns what each mark says by the name that it is exported as.
func marked(t testing.TB, cpu, source string) (data []byte, marks map[string]string) {
	marks = map[string]string{}
	var exports []string
	source = mark.ReplaceAllStringFunc(source, func(line string) string {
		m, name := mark.FindStringSubmatch(line), fmt.Sprint("mark", len(marks))
		marks[name], exports = m[2], append(exports, "/export:"+name)
		return fmt.Sprintf(".globl %s\n%s:\n%s", name, name, m[1])
	})
	return fixture.Read(t, fixture.WindowsDLL(t, cpu, "tide.s", source, exports...)), marks
}

// ownAddresses is memory in which each word is the complement of its address.
type ownAddresses struct{}

func (ownAddresses) ReadAt(p []byte, address uint64) (int, error) {
	return copy(p, binary.LittleEndian.AppendUint64(nil, ^address)), nil
}

func calleeAt(m *image, address uint64, exact bool) *object.Callee {
	callee := &object.Callee{Address: address, Start: m.base, Exact: exact, Registers: arch.Registers{Arch: m.arch}, Memory: ownAddresses{}}
	for number := range arch.Register(arch.MaxRegisters) {
		callee.Registers.Set(number, 0x100000*uint64(number+1))
	}
	return callee
}

func TestUnwindingAtEachInstruction(t *testing.T) {
	for cpu, source := range map[string]string{"x86_64": x64Source, "aarch64": arm64Source} {
		data, marks := marked(t, cpu, source)
		m, err := open(data)
		if err != nil {
			t.Fatal(err)
		}
		functions := m.Symbols(m, m.Layout()).Functions()
		if len(functions) != len(marks) {
			t.Fatalf("%s: %d exports for %d marks", cpu, len(functions), len(marks))
		}
		for _, export := range functions {
			callee := calleeAt(m, export.Address, true)
			caller, err := m.Step(callee)
			sum := func(text string) uint64 {
				name, digits, _ := strings.Cut(text, "+")
				base, _ := callee.Registers.Named(name)
				offset, _ := strconv.ParseUint(digits, 10, 64)
				return base + offset
			}
			want := strings.Fields(marks[export.Name])
			ok := err == nil && caller.Registers.SP() == sum(want[0])
			for _, saved := range want[1:] {
				name, at, _ := strings.Cut(saved, "=")
				value, _ := caller.Registers.Named(name)
				ok = ok && value == ^sum(at)
			}
			if lr, has := callee.Registers.Named("lr"); has && !strings.Contains(marks[export.Name], "pc=") {
				ok = ok && caller.Registers.PC() == lr
			}
			if !ok {
				t.Errorf("%s %s: want %s, got sp %#x and pc %#x, %v", cpu, export.Name, want, caller.Registers.SP(), ^caller.Registers.PC(), err)
			}
		}
	}
}

func TestAnExportNamesOnlyItsOwnFunction(t *testing.T) {
	const source = `volatile int sink;
#define KEPT __attribute__((noinline))
extern "C" __declspec(dllexport) int leaf(int *p) { return *p ? p[1] : sink; }
KEPT int hiddenLeaf(int x) { return x * sink; }
extern "C" __declspec(dllexport) int caller(int x) { return hiddenLeaf(x) + sink; }
KEPT int hiddenCaller(int x) { return caller(x) + hiddenLeaf(x + 1); }`
	for _, cpu := range []string{"x86_64", "i686", "aarch64"} {
		path := fixture.WindowsDLL(t, cpu, "tide.cc", source, "/opt:noref")
		m, err := open(fixture.Read(t, path))
		if err != nil {
			t.Fatal(err)
		}
		var addresses []uint64
		for code := m.Layout().Code[0]; code.Start < code.End; code.Start++ {
			addresses = append(addresses, code.Start)
		}
		covers := m.Symbols(m, m.Layout()).At(addresses)
		for i, chain := range fixture.Symbolize(t, path, addresses) { // which reads the PDB
			want, got := strings.TrimPrefix(chain[len(chain)-1].Symbol, "_"), ""
			if chain[len(chain)-1].Line == 0 {
				continue // padding
			}
			if strings.Contains(want, "hidden") {
				want = ""
			}
			if covers[i] != nil {
				got = covers[i].Name
			}
			if got != want {
				t.Errorf("%s %#x: got %q, want %q", cpu, addresses[i], got, want)
			}
		}
	}
}

func FuzzImage(f *testing.F) {
	for cpu, source := range map[string]string{"x86_64": x64Source, "aarch64": arm64Source} {
		data, _ := marked(f, cpu, source)
		for seed := range 100 {
			f.Add(fixture.Damage(seed, data))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if !Is(data) {
			return
		}
		m, err := open(data)
		if err != nil {
			return
		}
		m.ModuleName()
		m.Contents()
		m.DebugLink()
		symbols := m.Symbols(m, m.Layout())
		symbols.Functions()
		for address := m.base + 0x1000; address < m.base+0x1080; address++ {
			if cover := symbols.At([]uint64{address})[0]; cover != nil && !cover.Covers(address) {
				t.Errorf("%+v does not cover %#x", cover, address)
			}
			m.StubTarget(address)
			_, _ = m.Step(calleeAt(m, address, address%3 > 0))
		}
		m.UnwindRules(func(object.FunctionRules) bool { return true })
	})
}
