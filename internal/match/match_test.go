package match_test

import (
	"bytes"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/fixture"
	"epitaph/internal/library"
	"epitaph/internal/match"
	"epitaph/internal/pipeline"
)

const otherID = "0123456789abcdef0123456789abcdef01234567"

func TestMatchByID(t *testing.T) {
	b := atlas(t, arch.ARM64)
	f := open(t, "store/0001.bin", b.path)
	guid := b.id[6:8] + b.id[4:6] + b.id[2:4] + b.id[:2] + b.id[10:12] + b.id[8:10] + b.id[14:16] + b.id[12:14] + b.id[16:32]
	for name, edit := range map[string]func(int, *crash.Frame){
		"build id":    func(_ int, f *crash.Frame) { f.ID.Build = b.id },
		"Bugly":       func(_ int, f *crash.Frame) { f.ID.Build, f.ID.IsTail = b.id[8:], true },
		"Breakpad":    func(_ int, f *crash.Frame) { f.ID.Debug = strings.ToUpper(guid) + "0" },
		"only an APK": func(_ int, f *crash.Frame) { f.ID.Build, f.Module = b.id, "base.apk" },
		"Dart":        func(_ int, f *crash.Frame) { f.ID.Build, f.Module, f.Path, f.Basis = b.id, "", "", crash.FileRelative },
		"on one frame": func(i int, f *crash.Frame) {
			if i == 1 {
				f.ID.Build = b.id
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, each(b.tombstone(t, atlasStack...), edit), given(f)).wantLines(t, b, crash.ByBuildID, atlasStack...)
		})
	}
	t.Run("in the maps", func(t *testing.T) {
		c := b.tombstone(t, atlasStack...)
		c.Mappings = []crash.Mapping{{Start: crash.At(0x7000_0000), Path: c.Stacks[0].Frames[0].Path, BuildID: b.id}}
		run(t, c, given(f)).wantLines(t, b, crash.ByBuildID, atlasStack...)
	})
}

func TestFileNames(t *testing.T) {
	b := compile(t, arch.ARM64, atlasSource, "-DEDIT=", "-Wl,-soname,libsoname.so.4")
	for _, test := range []struct {
		module, file string
		matches      bool
	}{
		{"libfoo.so", "app.apk!lib/arm64-v8a/libfoo.so", true},
		{"libfoo.so", "libfoo.so.dbg", true},
		{"libfoo.so", "libfoo.so.sym", true},
		{"libfoo.so", "libfoo.sym.so", true},
		{"libfoo.so", "libfoo.dbg.so", true},
		{"libfoo.so", "libfoo.debug", true},
		{"libfoo.so", "libfoo.so.debug.xz", true},
		{"libfoo.so", "libfoo.so.gz", true},
		{"libil2cpp", "libil2cpp.sym.so", true},
		{"libapp.so", "app.android-arm64.symbols", true},
		{"quilld", "quilld.debug", true},
		{"libz.so.1", "libz.so.1.2.13", true},
		{"libz.so.1.2.13", "libz.so", true},
		{"libc.so.6", "libc-2.31.so", true},
		{"libsoname.so.4", "renamed", true},
		{"libssl.so.3", "libssl.so.1.1", false},
		{"libz.so.1", "libz.so.12", false},
		{"libfoo-1.2.so", "libfoo-1.3.so", false},
		{"libfoo.so", "libfoo2.so", false},
	} {
		t.Run(test.module+" "+test.file, func(t *testing.T) {
			c := each(b.tombstone(t, atlasStack...), func(_ int, f *crash.Frame) { f.Module, f.Path = test.module, "" })
			c.Stacks[0].Frames[len(atlasStack)].Module = "libart.so"
			if o := run(t, c, given(open(t, test.file, b.path))); test.matches {
				o.wantLines(t, b, crash.ByEvidence, atlasStack...)
			} else {
				o.wantStatus(t, 0, crash.Missing, test.module)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	b, edited := atlas(t, arch.ARM64), editedAtlas(t, arch.ARM64)
	right, wrong, x86 := open(t, "libatlas.so", b.path), open(t, "old/libatlas.so", edited.path), open(t, "x86/libatlas.so", atlas(t, arch.X86).path)
	plain := func() *crash.Crash { return b.tombstone(t, atlasStack...) }

	run(t, withID(plain(), b.id), given(x86, wrong)).wantStatus(t, 0, crash.Mismatch, b.id, edited.id)
	run(t, withID(plain(), otherID), given(wrong, right)).wantStatus(t, 0, crash.Mismatch, otherID, b.id, "its code fits", "--use")
	run(t, plain(), given(x86)).wantStatus(t, 0, crash.Mismatch, "x86", "arm64")

	t.Run("the path tells the ABI", func(t *testing.T) {
		c := each(b.tombstone(t, "fault"), func(_ int, f *crash.Frame) { f.Path = "/data/app/atlas/lib/arm64/libatlas.so" })
		c.ABI = ""
		run(t, c, given(x86, right)).wantLines(t, b, crash.ByName, "fault")
	})
	t.Run("neighbours of a wrong id", func(t *testing.T) {
		o := run(t, each(plain(), func(i int, f *crash.Frame) { f.ID.Build = []string{b.id, "", otherID, "", ""}[i] }), given(right))
		o.wantStatus(t, 2, crash.Mismatch)
		if o.frames[0].Status != crash.Resolved || o.frames[1].Status != crash.Resolved || len(o.Libraries) != 4 {
			t.Errorf("got %+v and %+v", o.frames, o.Libraries)
		}
	})
	t.Run("the log's name stays and its line goes", func(t *testing.T) {
		c := withID(plain(), b.id)
		c.Stacks[0].Frames[0].Printed = []crash.Location{{Function: "poke", File: "a.cc", Line: 3, From: crash.FromLog}}
		o := run(t, c, given(wrong))
		if o.wantStatus(t, 0, crash.Mismatch); o.frames[0].Locations[0].Function != "poke" {
			t.Errorf("got %+v", o.frames[0].Locations)
		}
	})
}

func TestRichestFile(t *testing.T) {
	for _, id := range []string{"sha1", "none"} {
		b := atlas(t, arch.ARM64, "-Wl,--build-id="+id)
		stripped := open(t, "apk/libatlas.so", objcopy(t, b.path, "--strip-all"))
		named := open(t, "libatlas.so.sym", objcopy(t, b.path, "--strip-debug"))
		c := b.tombstone(t, atlasStack...)

		run(t, c, given(stripped)).wantStatus(t, 0, crash.Stripped, "obj/arm64-v8a")
		run(t, c, given(stripped, named)).wantStatus(t, 0, crash.NameOnly, "debugSymbolLevel")
		o := run(t, c, given(stripped, open(t, "obj/libatlas.so", b.path), named))
		o.wantLines(t, b, crash.ByEvidence, atlasStack...)
		files := o.Libraries[0].Files
		if len(files) != 3 || files[0].File != "obj/libatlas.so" || !files[0].Used || files[1].Used || files[2].Used || files[2].Verdict.Error() == "" {
			t.Errorf("with the build id %s, the files are %+v", id, files)
		}
	}
}

func TestUncheckedMatchSaysSo(t *testing.T) {
	b := atlas(t, arch.ARM64)
	debug := open(t, "libatlas.so.dbg", objcopy(t, b.path, "--only-keep-debug"))
	for _, o := range []outcome{
		run(t, b.tombstone(t, "fault"), given(open(t, "libatlas.so", b.path))),
		run(t, b.tombstone(t, atlasStack...), given(debug)),
	} {
		o.wantLines(t, b, crash.ByName, "fault")
		if l := o.Libraries[0]; !strings.Contains(l.Reason.Error(), "unchecked") || !strings.Contains(l.Files[0].Verdict.Error(), "unchecked") {
			t.Errorf("got %+v", l)
		}
	}
	stripped := open(t, "libatlas.so", objcopy(t, b.path, "--strip-all"))
	run(t, b.tombstone(t, atlasStack...), given(debug, stripped)).wantLines(t, b, crash.ByEvidence, atlasStack...)
}

func TestDebugFileWithNoIDIsJudgedByItsBinary(t *testing.T) {
	split := func(folder string, b *build) (binary, debug *library.File) {
		return open(t, folder+"/libatlas.so", objcopy(t, b.path, "--strip-all")), open(t, folder+"/libatlas.so.dbg", objcopy(t, b.path, "--only-keep-debug"))
	}
	b := atlas(t, arch.ARM64, "-Wl,--build-id=none")
	binary, debug := split("new", b)
	oldBinary, oldDebug := split("old", editedAtlas(t, arch.ARM64, "-Wl,--build-id=none"))
	c := b.tombstone(t, atlasStack...)

	run(t, c, given(oldDebug, oldBinary)).wantStatus(t, 0, crash.Mismatch, "--use libatlas.so=")
	run(t, c, given(oldDebug, binary)).wantStatus(t, 0, crash.Stripped, "old/libatlas.so.dbg is another build")
	run(t, c, given(oldDebug, binary, debug)).wantLines(t, b, crash.ByName, atlasStack...)
	run(t, c, given(oldBinary, debug)).wantLines(t, b, crash.ByName, atlasStack...)
}

func TestSeveralBuilds(t *testing.T) {
	b, edited := atlas(t, arch.X8664), editedAtlas(t, arch.X8664)
	commented := compile(t, arch.X8664, "// A comment moves the lines and not the code.\n"+atlasSource, "-DEDIT=")
	right, wrong, lookalike := open(t, "a/libatlas.so", b.path), open(t, "b/libatlas.so", edited.path), open(t, "c/libatlas.so", commented.path)
	c := b.tombstone(t, atlasStack...)

	run(t, c, given(wrong, right)).wantLines(t, b, crash.ByEvidence, atlasStack...)
	run(t, c, given(right, open(t, "d/libatlas.so", atlas(t, arch.X8664, "-Wl,--build-id=md5").path))).wantLines(t, b, crash.ByEvidence, atlasStack...)
	run(t, c, given(wrong, right, lookalike)).wantStatus(t, 0, crash.Ambiguous, "a/libatlas.so", "c/libatlas.so", "--use")

	t.Run("two crashes of two builds", func(t *testing.T) {
		crashes := []*crash.Crash{c.Clone(), edited.tombstone(t, atlasStack...)}
		pipeline.Run(crashes, nil, given(right, wrong))
		for i, want := range []*library.File{right, wrong} {
			if crashes[i].Stacks[0].Frames[0].File != want.Name {
				t.Errorf("crash %d is not matched to %s", i, want.Name)
			}
		}
	})
	t.Run("the log's line outlives an unseen edit", func(t *testing.T) {
		c := c.Clone()
		c.Stacks[0].Frames[0].Printed = []crash.Location{{Function: "poke", File: "source.cc", Line: b.lines["fault"], From: crash.FromLog}}
		if l := run(t, c, given(lookalike)).frames[0].Locations[0]; l.Line != b.lines["fault"] || l.From != crash.FromLog {
			t.Errorf("got %+v", l)
		}
	})
}

func TestChosenFile(t *testing.T) {
	b := atlas(t, arch.ARM64)
	in := given(open(t, "out/new/other.so", b.path), open(t, "out/old/other.so", editedAtlas(t, arch.ARM64).path))
	choose := func(module, file string) outcome {
		in.Choices.Files = map[string]string{module: file}
		return run(t, withID(b.tombstone(t, atlasStack...), otherID), in)
	}
	for _, name := range []string{"out/new/other.so", "./out/new/other.so", "new/other.so"} {
		choose("libatlas.so", name).wantLines(t, b, crash.Forced, atlasStack...)
	}
	choose("/data/app/atlas/lib/libatlas.so", "out/new").wantLines(t, b, crash.Forced, atlasStack...)
	choose("libatlas.so", "other.so").wantStatus(t, 0, crash.Ambiguous, "more of the path")
	choose("libatlas.so", "w/other.so").wantStatus(t, 0, crash.Missing, "w/other.so")
	if problems := choose("libtypo.so", "new/other.so").Problems; len(problems) != 1 || !strings.Contains(problems[0].Error(), "libtypo.so") {
		t.Errorf("got the problems %v", problems)
	}
}

func TestChosenArchive(t *testing.T) {
	b := atlas(t, arch.ARM64)
	in := given(open(t, "s.zip!x86/libatlas.so", atlas(t, arch.X86).path), open(t, "s.zip!arm64/libatlas.so", b.path),
		open(t, "s.zip!arm64/libother.so", editedAtlas(t, arch.ARM64, "-Wl,-soname,libother.so").path))
	in.Choices.Files = map[string]string{"libatlas.so": "s.zip"}
	run(t, withID(b.tombstone(t, atlasStack...), otherID), in).wantLines(t, b, crash.Forced, atlasStack...)
}

func TestFramesInAnAPK(t *testing.T) {
	b := atlas(t, arch.ARM64)
	packed, full := open(t, "app.apk!lib/libatlas.so", objcopy(t, b.path, "--strip-all")), open(t, "obj/renamed.so", b.path)
	inAPK := func(offset crash.Addr) *crash.Crash {
		return each(b.tombstone(t, atlasStack...), func(_ int, f *crash.Frame) { f.Module, f.MapOffset = "base.apk", offset })
	}
	in := given(packed, full)
	in.Containers = []match.Container{{Name: "app.apk", Entries: []match.Entry{{Start: 0x4000, End: 0x9000, File: packed}}}}

	o := run(t, inAPK(crash.At(0x4000)), in)
	if o.wantLines(t, b, crash.ByEvidence, atlasStack...); o.Libraries[0].Module != "libatlas.so" {
		t.Errorf("got %+v", o.Libraries[0])
	}
	if libraries := pipeline.Run([]*crash.Crash{inAPK(crash.At(0x4000)), b.tombstone(t, atlasStack...)}, nil, in).Libraries; len(libraries) != 2 || libraries[0].Key != "libatlas.so" {
		t.Errorf("want libatlas.so once, and libc.so: %+v", libraries)
	}
	run(t, inAPK(crash.At(0x9000)), given(full)).wantLines(t, b, crash.ByEvidence, atlasStack...)
	run(t, inAPK(crash.At(0x9000)), given(open(t, "libatlas.so", editedAtlas(t, arch.ARM64).path))).wantStatus(t, 0, crash.Missing, "0x9000", "APK")
	run(t, inAPK(crash.Addr{}), given(full)).wantLines(t, b, crash.ByEvidence, atlasStack...)
	run(t, inAPK(crash.Addr{}), given(open(t, "libatlas.so", editedAtlas(t, arch.ARM64).path))).wantStatus(t, 0, crash.Missing, "--use base.apk=")

	t.Run("two libraries under one name", func(t *testing.T) {
		c := inAPK(crash.Addr{})
		c.Stacks[0].Frames[3].Address.Value += 8
		c.Stacks[0].Frames[4].Address.Value += 8
		o := run(t, c, given(full))
		o.wantLines(t, b, crash.ByEvidence, atlasStack[:3]...)
		o.wantStatus(t, 3, crash.Missing)
	})
}

func TestBreakpadText(t *testing.T) {
	const text = "MODULE Linux x86_64 67452301AB89EFCD0123456789ABCDEF0 quilld\nFILE 0 main.cc\nFUNC 1c70 200 0 main\n1c70 200 35 0\n"
	in := given(openReader(t, "quilld.sym", strings.NewReader(text), len(text)))
	at := func(address, absolute uint64) outcome {
		f := crash.Frame{Module: "quilld", ID: crash.ModuleID{Build: otherID}, Basis: crash.FileRelative, Address: crash.At(address), Absolute: crash.At(absolute)}
		c := &crash.Crash{Stacks: []crash.Stack{{Frames: []crash.Frame{f}}}}
		return outcome{pipeline.Run([]*crash.Crash{c}, nil, in), c.Stacks[0].Frames}
	}
	if f := at(0x1d72, 0x5500_0000_1d72).frames[0]; f.Match != crash.ByBuildID || f.Locations[0].Line != 35 {
		t.Errorf("got %+v", f)
	}
	at(0x401d72, 0x401d72).wantStatus(t, 0, crash.NoBase, "Add quilld itself")
}

func TestBareAddresses(t *testing.T) {
	b := atlas(t, arch.ARM64)
	c := each(b.tombstone(t, "evict", "fault"), func(_ int, f *crash.Frame) {
		*f = crash.Frame{Address: f.Address, Basis: crash.Bare, Role: crash.Exact}
	})
	c.Stacks[0].Frames = c.Stacks[0].Frames[:2]
	one, two := open(t, "libatlas.so", b.path), open(t, "libother.so", editedAtlas(t, arch.ARM64).path)

	run(t, c, given()).wantStatus(t, 0, crash.Missing)
	run(t, c, given(one, open(t, "stripped.so", objcopy(t, b.path, "--strip-all")))).wantLines(t, b, crash.ByName, "evict", "fault")
	in := given(one, two)
	run(t, c, in).wantStatus(t, 0, crash.Ambiguous, "--use unnamed=")
	for _, key := range []string{crash.Unnamed, "libatlas.so"} {
		in.Choices.Files = map[string]string{key: "libatlas.so"}
		run(t, c, in).wantLines(t, b, crash.Forced, "evict", "fault")
	}
}

func TestKeys(t *testing.T) {
	in := func(abi arch.Arch, path, id string) *crash.Crash {
		c := crashIn("Android", path, id)
		c.ABI = abi
		return c
	}
	var keys []string
	for _, l := range pipeline.Run([]*crash.Crash{
		in("", "libone.so", ""), in(arch.ARM64, "libone.so", ""),
		in(arch.ARM64, "libtwo.so", ""), in(arch.ARM, "libtwo.so", ""), in(arch.ARM, "libtwo.so", otherID), in(arch.ARM, "libtwo.so", otherID[:20]),
	}, nil, pipeline.Inputs{}).Libraries {
		keys = append(keys, l.Key)
	}
	if got, want := strings.Join(keys, " "), "libone.so libtwo.so%arm64 libtwo.so%arm libtwo.so%01234567 libtwo.so%01234567-2"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFramesWithNoFile(t *testing.T) {
	line := []crash.Location{{Function: "spin", File: "worker.cc", Line: 93, From: crash.FromLog}}
	o := run(t, &crash.Crash{Stacks: []crash.Stack{{Frames: []crash.Frame{
		{Address: crash.At(0x55d0c66c1ca8), Basis: crash.Absolute, Printed: line},
		{Module: "libquill.so", Address: crash.At(0x29fb7), Basis: crash.FileRelative, Printed: logged("wake")},
		{Address: crash.At(0x55d0c66c2000), Basis: crash.Absolute, Printed: logged("main")},
		{Printed: logged("names_only")},
		{Address: crash.At(0x55d0c66c3000), Basis: crash.Absolute},
		{Text: "at org.fernway.Tiles.run"},
		{Path: "[vdso]", Address: crash.At(0x5d0), Basis: crash.AndroidPC},
		{Module: "memfd:jit-cache", Address: crash.At(0x2013a40), Basis: crash.AndroidPC},
		{Address: crash.At(0xffd7b4dae4a42800), Basis: crash.Absolute},
		{Address: crash.At(0), Basis: crash.Absolute},
	}}}}, pipeline.Inputs{})
	if f := o.frames[0]; f.Status != crash.Resolved || f.Locations[0] != line[0] || f.Match != "" {
		t.Errorf("got %+v", f)
	}
	for i := 1; i <= 3; i++ {
		if o.wantStatus(t, i, crash.Missing); o.frames[i].Locations[0].From != crash.FromLog {
			t.Errorf("frame %d has lost the log's name", i)
		}
	}
	o.wantStatus(t, 4, crash.NoBase, "--base")
	for i := 5; i < len(o.frames); i++ {
		o.wantStatus(t, i, crash.NoModule)
	}
}

type countingReader struct {
	*bytes.Reader
	reads *atomic.Int64
}

func (r countingReader) ReadAt(p []byte, offset int64) (int, error) {
	r.reads.Add(1)
	return r.Reader.ReadAt(p, offset)
}

// crowd returns many libraries with ids and names of their own, and the count of reads from them.
func crowd(t testing.TB, count int) ([]*library.File, *atomic.Int64) {
	t.Helper()
	const blank = "twenty letters of id"
	template := fixture.Read(t, atlas(t, arch.ARM64, fmt.Sprintf("-Wl,--build-id=0x%x", blank), "-Wl,-soname,libcrowd.so").path)
	reads := new(atomic.Int64)
	files := make([]*library.File, count)
	for i := range files {
		data := bytes.Replace(template, []byte(blank), fmt.Appendf(nil, "%-20d", i), 1)
		files[i] = openReader(t, fmt.Sprintf("build/%d/libpart%d.so", i, i), countingReader{bytes.NewReader(data), reads}, len(data))
	}
	reads.Store(0)
	return files, reads
}

func TestOnlyFilesThatMayBeMeantAreRead(t *testing.T) {
	b := atlas(t, arch.ARM64)
	files, reads := crowd(t, 256)
	in := given(append(files, open(t, "libatlas (1).so", b.path))...)
	run(t, b.tombstone(t, atlasStack...), in).wantLines(t, b, crash.ByEvidence, atlasStack...)
	if reads.Load() != 0 {
		t.Errorf("other files were read %d times", reads.Load())
	}
}

func BenchmarkResolve(bench *testing.B) {
	b := atlas(bench, arch.ARM64)
	for _, size := range []struct{ crashes, files int }{{100, 2000}, {1000, 20000}} {
		files, _ := crowd(bench, size.files)
		in := given(append(files, open(bench, "libatlas.so", b.path))...)
		bench.Run(fmt.Sprintf("%d crashes of 32 frames, %d files", size.crashes, size.files), func(bench *testing.B) {
			crashes := make([]*crash.Crash, size.crashes)
			for i := range crashes {
				c := b.tombstone(bench, atlasStack...)
				for len(c.Stacks[0].Frames) < 32 {
					c.Stacks[0].Frames = append(c.Stacks[0].Frames, c.Stacks[0].Frames[:6]...)
				}
				c.Stacks[0].Frames, crashes[i] = c.Stacks[0].Frames[:32], c
			}
			for bench.Loop() {
				pipeline.Run(crashes, nil, in)
			}
		})
	}
}
