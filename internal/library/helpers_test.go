package library

import (
	"bytes"
	"debug/elf"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"epitaph/internal/crash"
	"epitaph/internal/fixture"
	"epitaph/internal/inflate"
	"epitaph/internal/message"
	"epitaph/internal/object"
)

const atlasSource = `
extern "C" { int report(int); int notify(int); }
namespace atlas {
template <class T> struct Ring {
	T *items;
	T at(int i) const { return items[i] * 3 + report(i); }
	__attribute__((noinline)) T drain(int n) const {
		T sum = 0;
		for (int i = 0; i < n; i++) sum += at(i);
		return sum;
	}
};
__attribute__((noinline)) static int hidden(int x) { return report(x) * 7 + 1; }
int scale(int x) { return hidden(x) + hidden(x + 1); }
int scale(long x) { return notify(x) - 5; }
extern "C" long total(long *items, int n) { return Ring<long>{items}.drain(n) + 2; }
}
extern "C" int calls_report(int x) { return report(x) + 1; }
extern "C" int calls_notify(int x) { return notify(x) + 2; }
`

const (
	hiddenSymbol = "_ZN5atlasL6hiddenEi"
	scaleSymbol  = "_ZN5atlas5scaleEi"
)

var atlasBuilds = map[string][]byte{}

// atlas puts a build of atlasSource in a new folder.
func atlas(t testing.TB, flags ...string) string {
	t.Helper()
	key := strings.Join(flags, " ")
	if atlasBuilds[key] == nil {
		atlasBuilds[key] = fixture.Read(t, fixture.AndroidLibrary(t, "libatlas.so", atlasSource, flags...))
	}
	return fixture.Write(t, t.TempDir(), "libatlas.so", atlasBuilds[key])
}

// objcopy writes a changed copy beside a file.
func objcopy(t testing.TB, path, name string, flags ...string) string {
	t.Helper()
	fixture.Run(t, filepath.Dir(path), "llvm-objcopy-19", append(flags, path, name)...)
	return filepath.Join(filepath.Dir(path), name)
}

func openBytes(t testing.TB, name string, data []byte) *File {
	t.Helper()
	f, err := Open(name, inMemory(data), inflate.Native)
	if err != nil {
		t.Fatal(err)
	}
	return f[0]
}

func open(t testing.TB, path string) *File {
	t.Helper()
	return openBytes(t, filepath.Base(path), fixture.Read(t, path))
}

// shelve returns the library of the first file.
func shelve(files ...*File) *Library {
	var shelf Shelf
	shelf.Set(files)
	return shelf.Library(files[0])
}

func load(t testing.TB, paths ...string) *Library {
	t.Helper()
	var files []*File
	for _, path := range paths {
		files = append(files, open(t, path))
	}
	return shelve(files...)
}

func lookup(l *Library, address uint64) Answer { return l.Lookup([]uint64{address})[0] }

// functionsOf returns a file's defined functions as llvm-readelf lists them, with bit 0 of Thumb code cleared.
func functionsOf(t testing.TB, path string) map[string]object.Symbol {
	t.Helper()
	functions := map[string]object.Symbol{}
	listing := string(fixture.Run(t, "", "llvm-readelf-19", "-hsW", path))
	for line := range strings.Lines(listing) {
		if f := strings.Fields(line); len(f) == 8 && f[3] == "FUNC" && f[6] != "UND" {
			address, _ := strconv.ParseUint(f[1], 16, 64)
			size, _ := strconv.ParseUint(f[2], 10, 64)
			if strings.Contains(listing, " ARM\n") {
				address &^= 1
			}
			functions[f[7]] = object.Symbol{Name: f[7], Address: address, Size: size}
		}
	}
	return functions
}

// addressesIn returns every second address of a file's functions.
func addressesIn(t testing.TB, path string) (addresses []uint64) {
	t.Helper()
	for _, f := range functionsOf(t, path) {
		for offset := uint64(0); offset < f.Size; offset += 2 {
			addresses = append(addresses, f.Address+offset)
		}
	}
	if len(addresses) == 0 {
		t.Fatalf("%s has no functions", path)
	}
	slices.Sort(addresses)
	return addresses
}

// agreeWithLLVM compares a library with llvm-symbolizer's answers for its plain other.
func agreeWithLLVM(t *testing.T, l *Library, plain string) {
	t.Helper()
	addresses := addressesIn(t, plain)
	want := fixture.Symbolize(t, plain, addresses)
	for i, answer := range l.Lookup(addresses) {
		var got []fixture.Place
		for _, at := range answer.Locations {
			got = append(got, fixture.Place{Symbol: at.Symbol, File: at.File, Line: at.Line, Column: at.Column})
		}
		if want[i][0].Line == 0 { // llvm-symbolizer may take a file's name from the symbol table
			want[i][0].File = got[0].File
		}
		if diff := cmp.Diff(want[i], got); diff != "" {
			t.Fatalf("%#x (-llvm +ours):\n%s", addresses[i], diff)
		}
		if resolved := answer.Status == crash.Resolved; resolved != (want[i][0].Line > 0) {
			t.Fatalf("%#x is %s at line %d", addresses[i], answer.Status, want[i][0].Line)
		}
	}
}

// outermost returns "symbol+0x4", or "" where the answer has no location.
func outermost(a Answer) string {
	if len(a.Locations) == 0 {
		return ""
	}
	at := a.Locations[len(a.Locations)-1]
	return at.Symbol + "+" + at.Offset.String()
}

// expect checks an answer. An empty reason stands for none.
func expect(t testing.TB, a Answer, status crash.Status, name string, reason message.Key) {
	t.Helper()
	if a.Status != status || outermost(a) != name || a.Reason.Key != reason {
		t.Errorf("got %s %q (%s), want %s %q (%s)", a.Status, outermost(a), a.Reason.Key, status, name, reason)
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func sectionOf(t testing.TB, data []byte, name string) elf.SectionHeader {
	t.Helper()
	f, err := elf.NewFile(bytes.NewReader(data))
	if err != nil || f.Section(name) == nil {
		t.Fatalf("no section %s: %v", name, err)
	}
	return f.Section(name).SectionHeader
}

// meter counts what is read of a file.
type meter struct {
	data         []byte
	reads, bytes atomic.Int64
}

func (m *meter) ReadAt(p []byte, offset int64) (int, error) {
	m.reads.Add(1)
	m.bytes.Add(int64(len(p)))
	return bytes.NewReader(m.data).ReadAt(p, offset)
}

func openMetered(t testing.TB, data []byte) (*File, *meter) {
	t.Helper()
	m := &meter{data: data}
	f, err := Open("metered", io.NewSectionReader(m, 0, int64(len(data))), inflate.Native)
	if err != nil {
		t.Fatal(err)
	}
	return f[0], m
}

// assemble links assembly, which gives a test every symbol's place, size and type.
func assemble(t testing.TB, target, source string, flags ...string) string {
	t.Helper()
	dir := t.TempDir()
	fixture.Write(t, dir, "code.s", source)
	fixture.Run(t, dir, "clang-19", append([]string{"--target=" + target, "-nostdlib", "-fuse-ld=lld", "-shared", "-Wl,--build-id", "code.s", "-o", "libcode.so"}, flags...)...)
	return filepath.Join(dir, "libcode.so")
}

func inMemory(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}
