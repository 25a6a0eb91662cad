package macho

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/fixture"
	"epitaph/internal/inflate"
	"epitaph/internal/message"
	"epitaph/internal/object"
)

// Its functions have frames of every kind that an encoding can say.
const source = `
#ifdef __x86_64__
#define SAVED "r14", "rbx"
#else
#define SAVED "x19", "x20", "x23", "x24"
#endif
void use(void *);
long get(long);
long leaf(long *p) { return p[1] * 3; }
__attribute__((noinline)) static long hidden(long *p) { use(p); return p[2]; }
long framed(long *p) { return hidden(p) + 1; }
long two(long a, long b) { return get(a) + get(b) + a; }
long many(long a, long b, long c, long d, long e, long f) { return get(a) * get(b) + get(c) * get(d) + get(e) * f + a + b + c + d + e; }
long large(long a) { char room[3000]; use(room); return get(a) + a; }
long sized(long a) { char room[a]; use(room); return get(a) + a; }
long spilling(long *p) { volatile long room[9]; room[p[0]] = 1; __asm__("" ::: SAVED); return room[2]; }
`

// build leaves libkelp.dylib, and its dSYM.
func build(t testing.TB, cpu string, flags ...string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	fixture.Write(t, dir, "kelp.c", source)
	fixture.AppleImage(t, dir, cpu, "libkelp.dylib", append([]string{"kelp.c"}, flags...)...)
	return dir
}

func open(data []byte) ([]object.Object, error) {
	return Open(object.Source{Name: "file", Reader: io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), Head: data[:min(len(data), object.HeadSize)], Inflater: inflate.Native})
}

func openOne(t *testing.T, path ...string) *image {
	t.Helper()
	objects, err := open(fixture.Read(t, filepath.Join(path...)))
	if err != nil || len(objects) != 1 {
		t.Fatalf("%d objects, and %v", len(objects), err)
	}
	return objects[0].(*image)
}

func hexOf(digits string) uint64 {
	value, _ := strconv.ParseUint(digits, 16, 64) // the patterns take only hex digits
	return value
}

func TestUniversalFileGivesEachSlice(t *testing.T) {
	arm, intel := build(t, "arm64"), build(t, "x86_64")
	// ld64.lld takes no arm64e, so that slice is arm64's with its subtype and UUID changed.
	signed := fixture.Read(t, filepath.Join(arm, "libkelp.dylib"))
	signed[8] = 2
	uuid := bytes.Index(signed, []byte{lcUUID, 0, 0, 0, 24, 0, 0, 0}) + 8
	signed[uuid]++
	fixture.Write(t, arm, "signed", signed)
	fixture.Run(t, arm, "llvm-lipo-19", "-create", "libkelp.dylib", "signed", filepath.Join(intel, "libkelp.dylib"), "-output", "fat")
	data := fixture.Read(t, filepath.Join(arm, "fat"))
	objects, err := open(data)
	var got, want []string
	for _, o := range objects {
		got = append(got, fmt.Sprint(o.ID().Build, o.Arch(), o.ModuleName()))
	}
	for _, m := range regexp.MustCompile(`UUID: (\S+) \((\w+)\)`).FindAllStringSubmatch(string(fixture.Run(t, arm, "llvm-dwarfdump-19", "--uuid", "fat")), -1) {
		want = append(want, fmt.Sprint(crash.UUID(m[1]).Build, arch.Named(m[2]), "libkelp.dylib"))
	}
	if err != nil || len(want) != 3 || fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %v and %v, want %v", got, err, want)
	}
	objects, err = open(data[:binary.BigEndian.Uint32(data[fatHeaderSize+2*fatEntry+8:])])
	if problem, _ := err.(message.Message); len(objects) != 2 || problem.Key != message.SymbolFileTruncated { //nolint:errorlint // Open says so
		t.Errorf("cut before its last slice, it gives %d objects and %v", len(objects), err)
	}
}

func TestAnExportEndsWhereTheNextFunctionStarts(t *testing.T) {
	dir := build(t, "arm64")
	addresses := fixture.AppleSymbols(t, filepath.Join(dir, "libkelp.dylib"))
	fixture.Run(t, dir, "llvm-strip-19", "-x", "libkelp.dylib")
	m := openOne(t, dir, "libkelp.dylib")
	covers := m.Symbols(m, m.Layout()).At([]uint64{addresses["framed"] + 4, addresses["hidden"] + 4})
	if m.Contents() != crash.HasExports || covers[0] == nil || covers[0].Name != "framed" || covers[1] != nil {
		t.Errorf("it has %s, and its covers are %+v and %+v", m.Contents(), covers[0], covers[1])
	}
	stubs := regexp.MustCompile(`0x([0-9a-f]+) +\d+ _(\w+)`).FindStringSubmatch(string(fixture.Run(t, dir, "llvm-objdump-19", "--macho", "--indirect-symbols", "libkelp.dylib")))
	if name, isStub := m.StubTarget(hexOf(stubs[1]) + 4); !isStub || name != stubs[2] {
		t.Errorf("the first stub leads to %q, want %s", name, stubs[2])
	}
}

func TestEncryptedCodeIsNotRead(t *testing.T) {
	dir := build(t, "arm64")
	data := fixture.Read(t, filepath.Join(dir, "libkelp.dylib"))
	text := openOne(t, dir, "libkelp.dylib").Layout().Text.Value
	data[bytes.Index(data, []byte{lcEncryptionInfo64, 0, 0, 0, 24, 0, 0, 0})+16] = 1
	if m := openOne(t, fixture.Write(t, dir, "sold", data)); m.HasCode() || m.Code(text, 4) != nil {
		t.Error("it offers code that the App Store has encrypted")
	}
}

// ownAddresses is memory in which each word holds its own address, so that a register's value tells where it was read.
type ownAddresses struct{}

func (ownAddresses) ReadAt(p []byte, address uint64) (int, error) {
	return copy(p, le.AppendUint64(nil, address)), nil
}

func stepAt(m *image, address uint64, exact bool) string {
	callee := object.Callee{Address: address, Exact: exact, Memory: ownAddresses{}, Registers: arch.Registers{Arch: m.Arch()}}
	for number := range arch.Register(arch.MaxRegisters) {
		callee.Registers.Set(number, uint64(number+1)<<20)
	}
	caller, err := m.Step(&callee)
	text := fmt.Sprint(err)
	for number := range arch.Register(arch.MaxRegisters) {
		if value, known := caller.Registers.Get(number); known && (!exact || number == m.Arch().Roles().PC || number == m.Arch().Roles().SP) {
			text += fmt.Sprintf(" %s=%x", m.Arch().RegisterName(number), value)
		}
	}
	return text
}

// The judge is the call frame information that the compiler writes for the same code when it is asked for both.
func TestCompactRulesAreTheCompilersOwn(t *testing.T) {
	for _, c := range [][]string{{"arm64"}, {"x86_64"}, {"x86_64", "-fomit-frame-pointer"}} {
		dir := build(t, c[0], c[1:]...)
		m := openOne(t, dir, "libkelp.dylib")
		assembly := string(fixture.Run(t, dir, "clang-19", append([]string{"--target=" + c[0] + map[string]string{"arm64": "-apple-ios14", "x86_64": "-apple-macos14"}[c[0]], "-O2", "-S", "-o-", "kelp.c"}, c[1:]...)...))
		// An escape that does nothing leaves the assembler no encoding but "see the DWARF".
		fixture.Write(t, dir, "twin.s", strings.ReplaceAll(assembly, ".cfi_startproc", ".cfi_startproc\n.cfi_escape 0"))
		fixture.AppleImage(t, dir, c[0], "libtwin.dylib", "twin.s")
		twin, compared := openOne(t, dir, "libtwin.dylib"), 0
		theirs := fixture.AppleSymbols(t, filepath.Join(dir, "libtwin.dylib"))
		for _, f := range m.Symbols(m, m.Layout()).Functions() {
			body := f.Size / 2 &^ 3
			if e := twin.unwindTables().compact.at(theirs[f.Name]); e.mode() != arm64DWARF && e.mode() != x86DWARF {
				t.Fatalf("%v: the twin's %s has the encoding %#x", c, f.Name, e.encoding)
			}
			if got, want := stepAt(m, f.Address+body, false), stepAt(twin, theirs[f.Name]+body, false); got != want {
				t.Errorf("%v: in %s\n got %s\nwant %s", c, f.Name, got, want)
			}
			if got, want := stepAt(m, f.Address, true), stepAt(twin, theirs[f.Name], true); got != want {
				t.Errorf("%v: at the start of %s\n got %s\nwant %s", c, f.Name, got, want)
			}
			compared++
		}
		if compared != 8 {
			t.Errorf("%v: compared %d functions", c, compared)
		}
	}
}

func FuzzOpen(f *testing.F) {
	for _, cpu := range []string{"arm64", "x86_64"} {
		dir := build(f, cpu)
		f.Add(fixture.Read(f, filepath.Join(dir, "libkelp.dylib")))
		f.Add(fixture.Read(f, filepath.Join(dir, "libkelp.dylib.dSYM/Contents/Resources/DWARF/libkelp.dylib")))
	}
	f.Add([]byte("\xca\xfe\xba\xbe\x00\x00\x00\x01\x01\x00\x00\x07\x00\x00\x00\x03\x00\x00\x00\x1c\x00\x00\x00\x20\x00\x00\x00\x00\xcf\xfa\xed\xfe"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if !Is(data) {
			return
		}
		objects, err := open(data)
		if len(objects) == 0 && err == nil {
			t.Error("no object, and no error")
		}
		for _, o := range objects {
			m, layout := o.(*image), o.Layout()
			symbols := m.Symbols(m, layout)
			m.DWARF().Section(".debug_info")
			for _, code := range layout.Code {
				if c := symbols.At([]uint64{code.Start})[0]; c != nil && !c.Covers(code.Start) {
					t.Errorf("%+v does not cover %#x", c, code.Start)
				}
				m.StubTarget(code.Start)
				stepAt(m, code.Start+1, true)
			}
			symbols.Functions()
			for range m.UnwindRules { //nolint:revive // it must only end
			}
		}
	})
}
