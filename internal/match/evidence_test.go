package match_test

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/fixture"
)

// symbol returns a symbol's address as llvm-nm reads it.
func (b *build) symbol(t *testing.T, name string) uint64 {
	t.Helper()
	if b.symbols == nil {
		b.symbols = fixture.Run(t, "", "llvm-nm-19", b.path)
	}
	m := regexp.MustCompile(`(?m)^([0-9a-f]+) . ` + name + `$`).FindSubmatch(b.symbols)
	if m == nil {
		t.Fatalf("%s has no symbol %s", b.path, name)
	}
	address, _ := strconv.ParseUint(string(m[1]), 16, 64)
	return address
}

func TestEvidence(t *testing.T) {
	for abi := range targets {
		b := atlas(t, abi)
		in := given(open(t, "libatlas.so", b.path))
		moved := func(frame int, address uint64) *crash.Crash {
			c := b.tombstone(t, atlasStack...)
			c.Stacks[0].Frames[frame].Address = crash.At(address)
			return c
		}
		notACall := b.stores["after"].start

		t.Run(string(abi)+" the right build", func(t *testing.T) {
			run(t, b.tombstone(t, atlasStack...), in).wantLines(t, b, crash.ByEvidence, atlasStack...)
		})
		t.Run(string(abi)+" another build", func(t *testing.T) {
			o := run(t, b.tombstone(t, atlasStack...), given(open(t, "libatlas.so", editedAtlas(t, abi).path)))
			for i := range atlasStack {
				o.wantStatus(t, i, crash.Mismatch, "another build")
			}
		})
		t.Run(string(abi)+" a caller at no call", func(t *testing.T) {
			run(t, moved(1, notACall), in).wantStatus(t, 0, crash.Mismatch, "no call", crash.At(notACall).String())
		})
		t.Run(string(abi)+" a call to another function", func(t *testing.T) {
			run(t, b.tombstone(t, "fault", "spare", "trim"), in).wantStatus(t, 0, crash.Mismatch, "does not lead")
		})
		t.Run(string(abi)+" an address in no code", func(t *testing.T) {
			run(t, moved(2, 0x900000), in).wantStatus(t, 0, crash.Mismatch, "no code at 0x900000")
			run(t, withID(moved(2, 0x900000), b.id), in).wantStatus(t, 2, crash.Outside)
		})
		t.Run(string(abi)+" a function's first instruction", func(t *testing.T) {
			run(t, moved(2, b.symbol(t, "trim")), in).wantLines(t, b, crash.ByEvidence, "fault", "evict")
		})
		t.Run(string(abi)+" a garbage last frame", func(t *testing.T) {
			for _, garbage := range []uint64{notACall, 0x900000} {
				c := moved(4, garbage)
				c.Stacks[0].Frames[5] = crash.Frame{Address: crash.At(1), Basis: crash.Absolute}
				o := run(t, c, in)
				if o.wantLines(t, b, crash.ByEvidence, atlasStack[:4]...); !strings.Contains(o.frames[4].Reason.Error(), "garbage") && o.frames[4].Status != crash.Outside {
					t.Errorf("the last frame carries no warning: %+v", o.frames[4])
				}
			}
		})
		t.Run(string(abi)+" a frame under a signal trampoline", func(t *testing.T) {
			for _, trampoline := range []crash.Frame{{Path: "[vdso]"}, {Module: "libc.so"}, {Module: "libother.so", Printed: logged("__restore_rt")}} {
				c := b.tombstone(t, "fault", "after", "trim", "tick")
				trampoline.Address, trampoline.Basis = crash.At(0x8c0), crash.AndroidPC
				c.Stacks[0].Frames[0], c.Stacks[0].Frames[1].Role = trampoline, crash.Call
				if len(trampoline.Printed) > 0 { // Android steps back from the interrupted instruction too.
					c.Stacks[0].Frames[1].Address.Value -= map[bool]uint64{true: 1, false: 4}[abi.IsX86()]
				}
				if f := run(t, c, in).frames[1]; f.Match != crash.ByEvidence || f.Locations[0].Line != b.lines["after"] {
					t.Errorf("under %+v, got %+v", trampoline, f)
				}
			}
		})
		t.Run(string(abi)+" a printed name and offset", func(t *testing.T) {
			named := func(name string, slip uint64) *crash.Crash {
				c := b.tombstone(t, "fault")
				f := &c.Stacks[0].Frames[0]
				f.Printed = logged(name)
				f.Printed[0].Offset = crash.At(f.Address.Value - b.symbol(t, "poke") + slip)
				return c
			}
			run(t, named("poke", 0), in).wantLines(t, b, crash.ByName, "fault")
			run(t, named("poke", 4), in).wantStatus(t, 0, crash.Mismatch, "poke")
			run(t, named("gone", 4), in).wantStatus(t, 0, crash.Mismatch, "gone")
		})
	}
}

func TestARMModeCode(t *testing.T) {
	b := atlas(t, arch.ARM, "-marm")
	c := each(b.tombstone(t, atlasStack...), func(_ int, f *crash.Frame) { f.Address.Value &^= 1 })
	run(t, c, given(open(t, "libatlas.so", b.path))).wantLines(t, b, crash.ByEvidence, atlasStack...)
	run(t, c, given(open(t, "libatlas.so", editedAtlas(t, arch.ARM, "-marm").path))).wantStatus(t, 0, crash.Mismatch)
}

func TestInterruptedFrameIsNotSteppedBack(t *testing.T) {
	const restorer = `asm(".globl restore\nnop\nrestore: movq $15, %rax\nsyscall");` + "\n"
	b := compile(t, arch.X8664, restorer+atlasSource, "-DEDIT=")
	for name, trampoline := range map[string]crash.Frame{
		"in a libc that is not given": {Module: "libc.so.6", Address: crash.At(0x3c050)},
		"known by its code":           {Module: "libatlas.so", Address: crash.At(b.symbol(t, "restore"))},
	} {
		// The store marked "after" follows a call, and the one marked "fault" does not.
		for _, marks := range [][]string{{"fault", "evict", "trim"}, {"after", "trim", "tick"}} {
			t.Run(name+" "+marks[0], func(t *testing.T) {
				c := b.backtrace(t, 0, append([]string{"outside"}, marks...)...)
				c.Stacks[0].Frames[0] = trampoline
				for f := range c.Frames {
					f.Basis, f.Role = crash.FileRelative, crash.Return
				}
				o := run(t, c, given(open(t, "libatlas.so", b.path)))
				o.frames = o.frames[1:]
				o.wantLines(t, b, crash.ByEvidence, marks...)
			})
		}
	}
}

func TestFrameInterruptedAtItsFirstInstruction(t *testing.T) {
	for abi := range targets {
		b := atlas(t, abi)
		c := withNames(b.backtrace(t, 0x4000_0000, atlasStack...))
		top := &c.Stacks[0].Frames[0]
		top.Address, top.Role, top.Printed[0].Offset = crash.At(0x4000_0000+b.symbol(t, "poke")), crash.Return, crash.At(0)
		c.Stacks[0].Frames = slices.Insert(c.Stacks[0].Frames, 0, crash.Frame{Module: "libc.so.6", Address: crash.At(0x3c050), Basis: crash.FileRelative})
		if f := run(t, c, given(open(t, "libatlas.so", b.path))).frames[1]; f.Match != crash.ByEvidence || f.Locations[0].Symbol != "poke" {
			t.Errorf("on %s, got %+v", abi, f)
		}
	}
}

func TestCallToAnIfuncDoesNotRefuseTheBuild(t *testing.T) {
	b := compile(t, arch.X8664, `extern "C" {
volatile int sink;
static void fast(volatile int *p) {
	*p = 1; // @fault
}
void *pick() { return sink ? (void *)fast : nullptr; }
void copy(volatile int *) __attribute__((ifunc("pick")));
void user(volatile int *p) {
	copy(p); // @call
	sink = 1;
}
}`)
	run(t, b.tombstone(t, "fault", "call"), given(open(t, "libatlas.so", b.path))).wantLines(t, b, crash.ByName, "fault", "call")
}

func TestZeroedCodeIsNoEvidence(t *testing.T) {
	b := atlas(t, arch.ARM64)
	data, code := fixture.Read(t, b.path), b.codeSegment(t)
	clear(data[code.Off:][:code.Filesz])
	o := run(t, b.tombstone(t, atlasStack...), given(open(t, "libatlas.so", fixture.Write(t, t.TempDir(), "zeroed", data))))
	if o.wantLines(t, b, crash.ByName, atlasStack...); o.frames[0].Reason.Key != "" {
		t.Errorf("got the warning %q", o.frames[0].Reason)
	}
}

func TestTopFrameThatCannotFault(t *testing.T) {
	b := atlas(t, arch.ARM64)
	c := b.tombstone(t, atlasStack...)
	c.Stacks[0].Frames[0].Address = crash.At(b.symbol(t, "poke")) // adrp
	if f := run(t, c, given(open(t, "libatlas.so", b.path))).frames[0]; f.Status != crash.Resolved || !strings.Contains(f.Reason.Error(), "cannot have caused") {
		t.Errorf("got %+v", f)
	}
}
