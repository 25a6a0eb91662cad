package library

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/fixture"
	"epitaph/internal/inflate"
	"epitaph/internal/message"
	"epitaph/internal/object"
)

func TestMachines(t *testing.T) {
	for target, abi := range map[string]arch.Arch{
		"aarch64-linux-android24": arch.ARM64, "aarch64_be-linux-gnu": arch.ARM64, "thumbv7a-linux-androideabi24": arch.ARM,
		"i686-linux-android24": arch.X86, "x86_64-linux-android24": arch.X8664, "riscv64-linux-gnu": arch.RISCV64,
		"mips-linux-gnu": arch.MIPS, "mips64el-linux-gnuabi64": arch.MIPS64,
	} {
		t.Run(target, func(t *testing.T) {
			path := atlas(t, "--target="+target)
			f := open(t, path)
			equal(t, "identity", []any{f.Arch(), f.ID().Build, f.ModuleName(), f.Contents(), f.HasCode(), f.IsCompanion(), f.Damage()},
				[]any{abi, fixture.BuildID(t, path), "libatlas.so", crash.HasLines, true, false, message.Message{}})
			agreeWithLLVM(t, shelve(f), path)
			agreeWithLLVM(t, load(t, objcopy(t, path, "packed", "--compress-debug-sections=zlib")), path)

			scale := functionsOf(t, path)[scaleSymbol]
			expect(t, lookup(load(t, objcopy(t, path, "bare", "--strip-sections")), scale.Address+2), crash.NameOnly, scaleSymbol+"+0x2", "")
		})
	}
}

func TestCompressedSections(t *testing.T) {
	path := atlas(t, "--target=x86_64-linux-gnu")
	agreeWithLLVM(t, load(t, objcopy(t, path, "zstd", "--compress-debug-sections=zstd")), path)

	fixture.Run(t, filepath.Dir(path), "objcopy", "--compress-debug-sections=zlib-gnu", path, "old")
	old := fixture.Read(t, filepath.Join(filepath.Dir(path), "old"))
	sectionOf(t, old, ".zdebug_info")
	agreeWithLLVM(t, shelve(openBytes(t, "old", old)), path)
}

func TestCompressedSectionWithAFalseSize(t *testing.T) {
	path := atlas(t)
	data := fixture.Read(t, objcopy(t, path, "packed", "--compress-debug-sections=zlib"))
	data[sectionOf(t, data, ".debug_info").Offset+13] = 1 // a terabyte
	a := lookup(shelve(openBytes(t, "packed", data)), functionsOf(t, path)[hiddenSymbol].Address)
	expect(t, a, crash.Unreadable, hiddenSymbol+"+0x0", message.SymbolFileDamaged)
}

func TestStrippedLibraryNamesOnlyWhatItExports(t *testing.T) {
	for _, hash := range []string{"gnu", "sysv"} {
		path := atlas(t, "--target=x86_64-linux-gnu", "-Wl,--hash-style="+hash)
		for _, strip := range []string{"--strip-all", "--strip-sections"} {
			f := open(t, objcopy(t, path, "stripped", strip))
			equal(t, "identity", []any{f.Contents(), f.ModuleName(), f.HasCode(), f.ID().Build}, []any{crash.HasExports, "libatlas.so", true, fixture.BuildID(t, path)})
			for name, function := range functionsOf(t, path) {
				if a := lookup(shelve(f), function.Address+1); name == hiddenSymbol {
					expect(t, a, crash.Stripped, "", "")
				} else {
					expect(t, a, crash.NameOnly, name+"+0x1", "")
				}
			}
		}
	}
}

func withMiniDebugInfo(t testing.TB, path string) string {
	t.Helper()
	mini := objcopy(t, objcopy(t, path, "debug", "--only-keep-debug"), "mini", "--strip-all-gnu", "--keep-symbol="+hiddenSymbol)
	fixture.Run(t, "", "xz", "-0", mini)
	return objcopy(t, path, "system.so", "--strip-all", "--add-section=.gnu_debugdata=mini.xz")
}

func TestMiniDebugInfo(t *testing.T) {
	path := atlas(t, "--target=thumbv7a-linux-androideabi24")
	data := fixture.Read(t, withMiniDebugInfo(t, path))
	l, functions := shelve(openBytes(t, "system.so", data)), functionsOf(t, path)
	equal(t, "contents", l.Contents(), crash.HasNames)
	for name, function := range functions {
		expect(t, lookup(l, function.Address+4), crash.NameOnly, name+"+0x4", "")
	}

	data[sectionOf(t, data, ".gnu_debugdata").Offset+60] ^= 0xff
	l = shelve(openBytes(t, "system.so", data))
	expect(t, lookup(l, functions[hiddenSymbol].Address), crash.Unreadable, "", message.SymbolFileDamaged)
	expect(t, lookup(l, functions[scaleSymbol].Address), crash.NameOnly, scaleSymbol+"+0x0", message.SymbolFileDamaged)
}

func TestTruncatedLibraryKeepsItsExports(t *testing.T) {
	path := atlas(t)
	data := fixture.Read(t, path)
	f := openBytes(t, "libatlas.so", data[:sectionOf(t, data, ".debug_info").Offset])
	if text := f.Damage().Error(); !strings.Contains(text, "libatlas.so is truncated") {
		t.Errorf("damage: %q", text)
	}
	l, functions := shelve(f), functionsOf(t, path)
	expect(t, lookup(l, functions[scaleSymbol].Address), crash.NameOnly, scaleSymbol+"+0x0", message.SymbolFileTruncated)
	expect(t, lookup(l, functions[hiddenSymbol].Address), crash.Unreadable, "", message.SymbolFileTruncated)

	beside := shelve(open(t, objcopy(t, path, "stripped", "--strip-all")), f)
	expect(t, lookup(beside, functions[hiddenSymbol].Address), crash.Unreadable, "", message.SymbolFileTruncated)
	agreeWithLLVM(t, shelve(f, open(t, path)), path)
}

func TestDamagedUnitFallsBackToTheSymbol(t *testing.T) {
	path := atlas(t)
	data := fixture.Read(t, path)
	info := sectionOf(t, data, ".debug_info")
	copy(data[info.Offset+info.Size/4:], bytes.Repeat([]byte{0x7f}, int(info.Size/2)))
	a := lookup(shelve(openBytes(t, "libatlas.so", data)), functionsOf(t, path)["calls_notify"].Address)
	expect(t, a, crash.Unreadable, "calls_notify+0x0", message.DebugInfoDamaged)
}

// Dart's debug files have a .text of size 0, and symbols that no reader wants.
func TestDartForm(t *testing.T) {
	path := atlas(t)
	data := fixture.Read(t, objcopy(t, objcopy(t, path, "debug", "--only-keep-debug"), "app.symbols",
		"--redefine-sym=calls_report=Precompiled_calls_report_7"))
	file, _ := elf.NewFile(bytes.NewReader(data))
	table := file.ByteOrder.Uint64(data[0x28:])
	for i, s := range file.Sections {
		if s.Flags&elf.SHF_EXECINSTR != 0 {
			file.ByteOrder.PutUint64(data[table+uint64(i)*64+32:], 0)
		}
	}
	a := lookup(shelve(openBytes(t, "app.symbols", data)), functionsOf(t, path)["calls_report"].Address)
	expect(t, a, crash.Resolved, "Precompiled_calls_report_7+0x0", "")
	equal(t, "function", a.Locations[0].Function, "calls_report")
}

func TestLayout(t *testing.T) {
	dir := t.TempDir()
	fixture.Write(t, dir, "main.c", "int main(void) { return 0; }")
	fixture.Run(t, dir, "gcc", "-g", "-no-pie", "main.c", "-o", "main")
	path := filepath.Join(dir, "main")
	data, l := fixture.Read(t, path), load(t, path)
	file, _ := elf.NewFile(bytes.NewReader(data))
	var want []object.Segment
	for _, p := range file.Progs {
		if p.Type == elf.PT_LOAD {
			want = append(want, object.Segment{Address: p.Vaddr, Size: p.Memsz, FileOffset: p.Off, FileSize: p.Filesz, Executable: p.Flags&elf.PF_X != 0, ReadOnly: p.Flags&elf.PF_W == 0})
		}
	}
	equal(t, "segments", l.Layout().Segments, want)
	text := sectionOf(t, data, ".text")
	start := l.Layout().Text.Value
	equal(t, "layout", []any{l.Layout().Fixed, l.Layout().OffsetsKnown, start, l.InCode(text.Addr), l.InCode(want[0].Address)}, []any{true, true, text.Addr, true, false})
	equal(t, "code", l.Code(text.Addr+3, 16), data[text.Offset+3:][:16])
	equal(t, "code at the segment's end", len(l.Code(want[1].Address+want[1].FileSize-2, 16)), 2)
	equal(t, "code outside", l.Code(1, 4), nil)
	expect(t, lookup(l, want[2].Address), crash.Outside, "", message.NotInCode)
	expect(t, lookup(l, functionsOf(t, path)["_start"].Address), crash.NameOnly, "_start+0x0", message.NoDebugInfoHere)

	debug := load(t, objcopy(t, path, "debug", "--only-keep-debug"))
	equal(t, "debug file", []any{debug.HasCode(), debug.Layout().OffsetsKnown, debug.Code(text.Addr, 4), debug.InCode(text.Addr)}, []any{false, false, []byte(nil), true})
}

func TestOpenReadsOnlyTheFirstPage(t *testing.T) {
	data := append(fixture.Read(t, atlas(t)), make([]byte, 1<<20)...)
	f, m := openMetered(t, data)
	shelf := new(Shelf)
	shelf.Set([]*File{f})
	if f.ID().Build == "" || m.reads.Load() != 1 || m.bytes.Load() > 4096 {
		t.Errorf("id %q after %d reads of %d bytes", f.ID().Build, m.reads.Load(), m.bytes.Load())
	}
}

func TestBuildIDOutsideTheSegments(t *testing.T) {
	path := atlas(t, "-Wl,--build-id=none")
	fixture.Write(t, filepath.Dir(path), "note", "\x04\x00\x00\x00\x04\x00\x00\x00\x03\x00\x00\x00GNU\x00\xde\xad\xbe\xef")
	equal(t, "no id", open(t, path).ID().Build, "")
	equal(t, "added id", open(t, objcopy(t, path, "noted", "--add-section=.note.gnu.build-id=note")).ID().Build, "deadbeef")
}

type failing struct{}

func (failing) ReadAt([]byte, int64) (int, error) { return 0, iotest.ErrTimeout }

func TestOpenNamesTheCause(t *testing.T) {
	good := fixture.Read(t, atlas(t))
	changed := func(offset int, value byte) *io.SectionReader {
		data := bytes.Clone(good)
		data[offset] = value
		return inMemory(data)
	}
	for name, c := range map[string]struct {
		reader *io.SectionReader
		want   message.Key
	}{
		"empty":      {inMemory(nil), message.NotSymbolFile},
		"short":      {inMemory(good[:30]), message.ELFTooShort},
		"class":      {changed(elf.EI_CLASS, 9), message.ELFBadHeader},
		"order":      {changed(elf.EI_DATA, 0), message.ELFBadHeader},
		"core":       {changed(16, byte(elf.ET_CORE)), message.ELFNotModule},
		"object":     {inMemory(fixture.Read(t, atlas(t, "-c"))), message.UnlinkedObject},
		"no MODULE":  {inMemory([]byte("MODULE of a course\n")), message.NotSymbolFile},
		"unreadable": {io.NewSectionReader(failing{}, 0, 100), message.SymbolFileUnreadable},
	} {
		_, err := Open(name, c.reader, inflate.Native)
		if got, _ := errors.AsType[message.Message](err); got.Key != c.want {
			t.Errorf("%s: got %v, want %s", name, err, c.want)
		}
	}
}

func TestFileThatVanishes(t *testing.T) {
	path := atlas(t)
	data := fixture.Read(t, path)
	source := &struct{ io.ReaderAt }{bytes.NewReader(data)}
	f, err := Open("libatlas.so", io.NewSectionReader(source, 0, int64(len(data))), inflate.Native)
	if err != nil {
		t.Fatal(err)
	}
	source.ReaderAt = failing{}
	expect(t, lookup(shelve(f...), functionsOf(t, path)[scaleSymbol].Address), crash.Unreadable, "", message.SymbolFileUnreadable)
}

func TestTooManySections(t *testing.T) {
	path := atlas(t)
	data := fixture.Read(t, path)
	binary.LittleEndian.PutUint16(data[0x3c:], 0) // the count is then the first section's size
	binary.LittleEndian.PutUint64(data[binary.LittleEndian.Uint64(data[0x28:])+32:], 1<<40)
	a := lookup(shelve(openBytes(t, "libatlas.so", data)), functionsOf(t, path)[scaleSymbol].Address)
	expect(t, a, crash.NameOnly, scaleSymbol+"+0x0", message.SymbolFileLimit)
}
