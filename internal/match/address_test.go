package match_test

import (
	"debug/elf"
	"path/filepath"
	"strings"
	"testing"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/fixture"
)

const loadAddress = 0x7f5c3ff00000

// padding makes a library of many pages, so that an address's place in its page does not settle the load address.
const padding = `asm(".text\n.fill 0x9000, 1, 0x90\n.section .rodata\n.fill 0x2100, 1, 0\n.text");` + "\n"

func bigAtlas(t *testing.T, abi arch.Arch, flags ...string) *build {
	t.Helper()
	return compile(t, abi, padding+atlasSource, append([]string{"-DEDIT="}, flags...)...)
}

func (b *build) codeSegment(t *testing.T) elf.ProgHeader {
	t.Helper()
	f, err := elf.Open(b.path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	for _, p := range f.Progs {
		if p.Type == elf.PT_LOAD && p.Flags&elf.PF_X != 0 {
			return p.ProgHeader
		}
	}
	t.Fatal("no executable segment")
	return elf.ProgHeader{}
}

func TestAndroidVersions(t *testing.T) {
	for _, layout := range []string{"--rosegment", "--no-rosegment"} {
		b := bigAtlas(t, arch.ARM64, "-Wl,"+layout)
		code := b.codeSegment(t)
		fileOffset, inMapping := code.Vaddr-code.Off, arch.PageStart(code.Vaddr)
		for _, test := range []struct {
			version      string
			less, offset uint64
		}{
			{"4.4.2", inMapping, 0}, {"7.0", inMapping, arch.PageStart(code.Off)}, {"8.1.0", inMapping, arch.PageStart(code.Off)},
			{"9", fileOffset, arch.PageStart(code.Off)}, {"10", fileOffset, 0}, {"11", 0, 0}, {"14", 0, 0x4000},
			// Play Console prints no version, and other unwinders ignore it.
			{"", 0, 0}, {"", 0, 0x170000}, {"", fileOffset, 0}, {"", inMapping, arch.PageStart(code.Off)}, {"10", 0, 0},
		} {
			t.Run(layout+" "+test.version, func(t *testing.T) {
				c := each(b.tombstone(t, atlasStack...), func(_ int, f *crash.Frame) {
					f.Address.Value, f.MapOffset = f.Address.Value-test.less, crash.Addr{Value: test.offset, Valid: test.offset != 0}
				})
				c.OSVersion = test.version
				in := given(open(t, "libatlas.so", b.path))
				run(t, c, in).wantLines(t, b, crash.ByEvidence, atlasStack...)
				run(t, withID(c, b.id), in).wantLines(t, b, crash.ByBuildID, atlasStack...)
				if test.version == "9" {
					run(t, c, given(open(t, "libatlas.so.dbg", objcopy(t, b.path, "--only-keep-debug")))).wantLines(t, b, crash.ByBuildID, atlasStack...)
				}
			})
		}
	}
}

func TestLoadAddressFromTheLog(t *testing.T) {
	b := bigAtlas(t, arch.X8664)
	code := b.codeSegment(t)
	at := func(address uint64) crash.Addr { return crash.At(loadAddress + address) }
	const path = "/opt/libatlas.so.1.2"
	header := crash.Mapping{Start: at(0), End: at(0x3000), Offset: crash.At(0), Perms: "r--", Path: path}
	text := crash.Mapping{Start: at(arch.PageStart(code.Vaddr)), End: at(0x20000), Offset: crash.At(arch.PageStart(code.Off)), Perms: "r-x", Path: path}
	for name, mappings := range map[string][]crash.Mapping{
		"whole maps":       {text, header},
		"the code mapping": {text},
		"a module list":    {{Kind: crash.ImageMapping, Start: at(0), End: at(0x20000), Path: path}},
		"old dmesg":        {{Kind: crash.CodeMapping, Start: text.Start, End: text.End, Path: path}},
		"gdb's From":       {{Kind: crash.TextMapping, Start: at(code.Vaddr), End: at(code.Vaddr + code.Memsz), Path: path}},
		"the newest gdb's": {{Kind: crash.TextMapping, Start: at(0), End: at(0x1fff8), Path: path}},
	} {
		t.Run(name, func(t *testing.T) {
			c := b.backtrace(t, loadAddress, atlasStack...)
			c.Mappings, c.Stacks[0].Frames[1].Module, c.Stacks[0].Frames[1].Path = mappings, "", ""
			o := run(t, c, given(open(t, "libatlas.so", b.path)))
			if o.wantLines(t, b, crash.ByEvidence, atlasStack[:1]...); o.frames[1].Base != at(0) || o.frames[1].BaseFrom != crash.BaseFromLog {
				t.Errorf("got the base %v from %q", o.frames[1].Base, o.frames[1].BaseFrom)
			}
			o = run(t, c, given(open(t, "libatlas.so.debug", objcopy(t, b.path, "--only-keep-debug"))))
			o.wantLines(t, b, crash.ByName, atlasStack...)
			for f := range shared(t, c).Frames {
				if f.Basis == crash.Absolute || f.Module == "" {
					t.Errorf("a shared copy has %+v", f)
				}
			}
		})
	}

	relativeTop := func() *crash.Crash {
		c := b.backtrace(t, loadAddress, "fault", "evict")
		top := &c.Stacks[0].Frames[0]
		top.Absolute, top.Address, top.Basis = top.Address, crash.At(top.Address.Value-loadAddress), crash.FileRelative
		return c
	}
	in := given(open(t, "libatlas.so.debug", objcopy(t, b.path, "--only-keep-debug")))
	t.Run("a sibling frame", func(t *testing.T) { run(t, relativeTop(), in).wantLines(t, b, crash.ByName, "fault", "evict") })
	t.Run("the pc register, for a frame that names no module", func(t *testing.T) {
		c := relativeTop()
		stack := &c.Stacks[0]
		stack.Registers, stack.Frames[0].Absolute = []crash.Register{{Name: "rip", Value: stack.Frames[0].Absolute}}, crash.Addr{}
		stack.Frames[1].Module, stack.Frames[1].Path = "", ""
		run(t, c, in).wantLines(t, b, crash.ByName, "fault", "evict")
	})
	t.Run("anonymous memory", func(t *testing.T) {
		c := unnamed(b.backtrace(t, loadAddress, atlasStack...))
		c.Mappings = []crash.Mapping{{Start: at(0), End: at(0x20000), Path: "[heap]"}}
		run(t, c, given(open(t, "libatlas.so", b.path))).wantStatus(t, 0, crash.NoModule)
	})
}

func unnamed(c *crash.Crash) *crash.Crash {
	return each(c, func(_ int, f *crash.Frame) { f.Module, f.Path = "", "" })
}

func withNames(c *crash.Crash) *crash.Crash {
	return each(c, func(i int, f *crash.Frame) { f.Printed = logged(atlasFunctions[i]) })
}

func TestSolvingForTheLoadAddress(t *testing.T) {
	for abi := range targets {
		b := bigAtlas(t, abi)
		base := uint64(loadAddress)
		if abi == arch.ARM || abi == arch.X86 {
			base = 0xb7e40000
		}
		trace := func() *crash.Crash { return b.backtrace(t, base, atlasStack...) }
		other := compile(t, abi, padding+atlasSource, "-DEDIT=sink = 9; sink = n * n; sink = 8;")
		right, wrong := open(t, "a/libatlas.so", b.path), open(t, "b/libatlas.so", other.path)
		for name, c := range map[string]*crash.Crash{
			"names and a module": withNames(trace()), "names": unnamed(withNames(trace())), "a module": trace(), "nothing": unnamed(trace()),
		} {
			t.Run(string(abi)+" "+name, func(t *testing.T) {
				o := run(t, c, given(wrong, right))
				if o.wantLines(t, b, crash.ByEvidence, atlasStack...); o.frames[0].Base != crash.At(base) || o.frames[0].BaseFrom != crash.BaseInferred {
					t.Errorf("got the base %v from %q", o.frames[0].Base, o.frames[0].BaseFrom)
				}
				run(t, c, given(wrong)).wantStatus(t, 0, crash.NoBase, "--base")
			})
		}
	}
}

func TestLoadAddressThatCannotBeSolved(t *testing.T) {
	b := compile(t, arch.X8664, `extern "C" void wide(volatile int *p) {
	asm(".fill 0x3000, 1, 0x90");
	*p = 1; // @fault
}`)
	in := given(open(t, "libatlas.so", b.path))
	named := each(b.backtrace(t, loadAddress, "fault"), func(_ int, f *crash.Frame) { f.Printed = logged("wide") })
	for _, c := range []*crash.Crash{named, b.backtrace(t, loadAddress, "fault"), unnamed(named.Clone())} {
		in.Choices.Bases = nil
		run(t, c, in).wantStatus(t, 0, crash.NoBase, "--base libatlas.so=")
		in.Choices.Bases = map[string]crash.Addr{"libatlas.so": crash.At(loadAddress)}
		o := run(t, c, in)
		if o.wantLines(t, b, crash.ByName, "fault"); o.frames[0].BaseFrom != crash.BaseFromUser || len(o.Problems) > 0 {
			t.Errorf("got %+v and %v", o.frames[0], o.Problems)
		}
	}
}

func TestSymbolAndOffset(t *testing.T) {
	b := bigAtlas(t, arch.X8664)
	trace := func(edit func(*crash.Frame)) *crash.Crash {
		return each(withNames(b.backtrace(t, loadAddress, atlasStack...)), func(i int, f *crash.Frame) {
			f.Printed[0].Offset = crash.At(f.Address.Value - loadAddress - b.symbol(t, atlasFunctions[i]))
			edit(f)
		})
	}
	in := given(open(t, "libatlas.so", b.path))
	run(t, trace(func(*crash.Frame) {}), in).wantLines(t, b, crash.ByEvidence, atlasStack...)
	run(t, trace(func(f *crash.Frame) { f.Address, f.Basis = crash.Addr{}, "" }), in).wantLines(t, b, crash.ByEvidence, atlasStack...)
	run(t, trace(func(f *crash.Frame) { f.Address.Value += 16 }), in).wantStatus(t, 0, crash.Mismatch, "poke")

	c := trace(func(*crash.Frame) {})
	o := run(t, c, given(open(t, "libatlas.so", objcopy(t, b.path, "--strip-debug"))))
	if got, want := o.frames[1].Locations[0].Offset, c.Stacks[0].Frames[1].Printed[0].Offset; got != want {
		t.Errorf("got the offset %v, and the log has %v", got, want)
	}
}

func fixedAtlas(t *testing.T, edit string) *build {
	t.Helper()
	dir, source := t.TempDir(), atlasSource+`extern "C" KEEP void outside() { sink = 0; }`
	fixture.Write(t, dir, "source.cc", source)
	fixture.Run(t, dir, "clang-19", "--target=x86_64-linux-gnu", "-nostdlib", "-static", "-fuse-ld=lld", "-g", "-O2", "-DEDIT="+edit, "-Wl,-e,loop", "source.cc", "-o", "quilld")
	return inspect(t, arch.X8664, source, filepath.Join(dir, "quilld"))
}

func TestFixedExecutable(t *testing.T) {
	b := fixedAtlas(t, "")
	in := given(open(t, "quilld", b.path), open(t, "libatlas.so", atlas(t, arch.X8664).path))
	o := run(t, unnamed(b.backtrace(t, 0, atlasStack...)), in)
	if o.wantLines(t, b, crash.ByEvidence, atlasStack...); o.frames[0].BaseFrom != crash.BaseFromFile {
		t.Errorf("got the base from %q", o.frames[0].BaseFrom)
	}
}

func TestAnotherBuildOfAFixedExecutable(t *testing.T) {
	b := fixedAtlas(t, "")
	c := unnamed(b.backtrace(t, 0, atlasStack...))
	c.Stacks[0].Frames = append(c.Stacks[0].Frames, crash.Frame{Address: crash.At(loadAddress), Basis: crash.Absolute, Printed: logged("__libc_start_main")})
	o := run(t, c, given(open(t, "quilld", fixedAtlas(t, "sink = 9; sink = n * n;").path)))
	o.wantStatus(t, 0, crash.Mismatch, "quilld")
	o.wantStatus(t, len(atlasStack), crash.Missing)
}

func TestDetachHidesAbsoluteAddresses(t *testing.T) {
	b := atlas(t, arch.X8664)
	c := withNames(b.backtrace(t, loadAddress, atlasStack...))
	c.Stacks[0].Frames = append(c.Stacks[0].Frames,
		crash.Frame{Address: crash.At(0x7365637265742121), Basis: crash.Absolute}, crash.Frame{Address: crash.At(0x401234), Basis: crash.Absolute})
	copied := shared(t, shared(t, c))
	for f := range copied.Frames {
		if address := f.Address.String() + f.Shared.Moved.String(); strings.Contains(address, "7f5c3") || strings.Contains(address, "736563") {
			t.Errorf("the copy has %+v", f)
		}
	}
	if last := copied.Stacks[0].Frames[6]; last.Address != crash.At(0x401234) || len(copied.Notes) != 1 {
		t.Errorf("got %+v and the notes %v", last, copied.Notes)
	}
}
