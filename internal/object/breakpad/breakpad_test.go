package breakpad

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"epitaph/internal/crash"
	"epitaph/internal/object"
)

const sample = `MODULE Linux x86_64 C0BCC3F19827FE653058404B2831D9E60 my program
INFO CODE_ID F1C3BCC0279865FE3058404B2831D9E64135386C
INFO GENERATOR some tool
FILE 7 /src/main file.cc
FILE 2 /src/ring.h
INLINE_ORIGIN 0 Ring::drain(int)
INLINE_ORIGIN 1 Ring::at(int)
FUNC 2000 10 0 later()
2000 10 40 7
FUNC 1000 40 0 run(int, char)
INLINE 0 31 7 0 1010 10 1030 8
INLINE 1 10 2 1 1014 4
1000 10 30 7
1010 4 9 2
1014 4 7 2
1030 8 11 2
FUNC m 3000 8 0 one()
FUNC m 3000 8 0 other()
FUNC 3010 8 0 <name omitted>
3010 8 3 7
PUBLIC 1000 0 run_alias
PUBLIC m 4000 0 unwound
PUBLIC 4100 0 open_ended
PUBLIC 4200 0 last
STACK CFI INIT 4000 20 .cfa: $rsp 8 +
STACK CFI 4004 .cfa: $rsp 16 +
STACK CFI INIT 4180 20 .cfa: $rsp 8 +
`

func read(text string) *Module {
	return Read(io.NewSectionReader(strings.NewReader(text), 0, int64(len(text))))
}

// chain gives "inner ring.h:7 < outer main.cc:31".
func chain(m *Module, address uint64) string {
	var frames []string
	for _, f := range m.Lookup([]uint64{address})[0].Frames {
		frames = append(frames, fmt.Sprintf("%s %s:%d", f.Symbol, f.File, f.Line))
	}
	return strings.Join(frames, " < ")
}

func expectChains(t *testing.T, m *Module, want map[uint64]string) {
	t.Helper()
	for address, want := range want {
		if got := chain(m, address); got != want {
			t.Errorf("%#x: got %q, want %q", address, got, want)
		}
	}
}

func TestHeader(t *testing.T) {
	want := Header{Name: "my program", Arch: "x86_64", DebugID: "C0BCC3F19827FE653058404B2831D9E60", BuildID: "f1c3bcc0279865fe3058404b2831d9e64135386c"}
	if got, ok := ParseHeader([]byte(byteOrderMark + strings.ReplaceAll(sample, "\n", "\r\n"))); !ok || got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	for buildID, debugID := range map[string]string{want.BuildID: want.DebugID, "0102030405060708": "040302010605080700000000000000000", "": ""} {
		if got := crash.BuildID(buildID).Debug; got != debugID {
			t.Errorf("crash.BuildID(%q).Debug = %q, want %q", buildID, got, debugID)
		}
	}
}

func TestLookup(t *testing.T) {
	for _, text := range []string{sample, byteOrderMark + strings.ReplaceAll(sample, "\n", "\r\n")} {
		m := read(text)
		if m.BadLine != 0 || !m.HasLines {
			t.Errorf("bad line %d, lines %t", m.BadLine, m.HasLines)
		}
		expectChains(t, m, map[uint64]string{
			0xfff:  "",
			0x1000: "run(int, char) /src/main file.cc:30",
			0x1013: "Ring::drain(int) /src/ring.h:9 < run(int, char) /src/main file.cc:31",
			0x1014: "Ring::at(int) /src/ring.h:7 < Ring::drain(int) /src/ring.h:10 < run(int, char) /src/main file.cc:31",
			0x1020: "run(int, char) :0",
			0x1037: "Ring::drain(int) /src/ring.h:11 < run(int, char) /src/main file.cc:31",
			0x200f: "later() /src/main file.cc:40",
			0x2010: "",
			0x3010: " /src/main file.cc:3",
		})
	}
}

func TestFunctionsAtOneAddress(t *testing.T) {
	want := &Function{Name: Name{Symbol: "one()"}, Range: Range{Start: 0x3000, End: 0x3008}, Entry: 0x3000, Folded: []string{"other()"}, Multiple: true}
	if diff := cmp.Diff(want, read(sample).Lookup([]uint64{0x3004})[0].Function); diff != "" {
		t.Error(diff)
	}
}

func TestPublicRecordsEndWhereOtherCodeStarts(t *testing.T) {
	m := read(sample)
	expectChains(t, m, map[uint64]string{
		0x1040: "", 0x401f: "unwound :0", 0x4020: "", 0x417f: "open_ended :0", 0x4180: "", 0x4300: "last :0", 0x4200 + maxPublicReach: "",
	})
	if results := m.Lookup([]uint64{0x4000, 0x4100}); results[0].Function.Guessed || !results[1].Function.Guessed {
		t.Error("only a record with no unwinding rules has a guessed end")
	}
}

func TestFirstVersionOfInlineRecords(t *testing.T) {
	m := read("MODULE Linux arm 00 a\nFILE 0 a.c\nINLINE_ORIGIN 0 -1 inner(int)\nFUNC 0 8 0 outer\nINLINE 0 12 0 0 8\n0 8 3 0\n")
	expectChains(t, m, map[uint64]string{4: "inner(int) a.c:3 < outer :12"})
}

func TestDamageLosesOnlyItsOwnRecords(t *testing.T) {
	for name, damaged := range map[string]string{"bad number": "FUNC 10z0 40 0 run", "bad keyword": "FUNK 1000 40 0 run", "long line": strings.Repeat("x", 3*maxLineLength)} {
		m := read(strings.Replace(sample, "FUNC 1000 40 0 run", damaged, 1))
		if m.BadLine != 10 {
			t.Errorf("%s: bad line %d, want 10", name, m.BadLine)
		}
		expectChains(t, m, map[uint64]string{0x1000: "run_alias :0", 0x2000: "later() /src/main file.cc:40", 0x3010: " /src/main file.cc:3"})
	}
	if m := read(strings.TrimSuffix(sample, "8 +\n")); m.BadLine != strings.Count(sample, "\n") {
		t.Errorf("a file cut short has bad line %d", m.BadLine)
	}
}

func TestWriter(t *testing.T) {
	var text strings.Builder
	w := NewWriter(&text, Header{Name: "a\nFUNC", Arch: "arm64"}, object.Layout{Segments: []object.Segment{{Address: 0x1000, Size: 0x100, FileOffset: 0, FileSize: 0x100, Executable: true}}, Fixed: true})
	outer, inner := Name{Symbol: "total", Function: "atlas::total"}, Name{Symbol: "_Z2ati"}
	f := Function{Name: outer, Entry: 0x1010, Folded: []string{"sum"}}
	inlined := []Frame{{inner, "ring.h", 7}, {outer, "a.cc", 31}}
	w.Add(f, Range{Start: 0x1010, End: 0x1014}, inlined)
	w.Add(f, Range{Start: 0x1014, End: 0x1018}, inlined)
	w.Add(f, Range{Start: 0x1018, End: 0x101c}, []Frame{{outer, "a.cc", 32}})
	w.Add(f, Range{Start: 0x101c, End: 0x1020}, inlined)
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	const want = "MODULE Linux arm64 000000000000000000000000000000000 a\ufffdFUNC" + `
INFO EPITAPH_SEGMENT 1000 100 0 100 x
INFO EPITAPH_FIXED
FILE 0 a.cc
FILE 1 ring.h
INLINE_ORIGIN 0 _Z2ati
INFO NEXT_FOLDED sum
INFO NEXT_SYMBOL total
FUNC m 10 10 0 atlas::total
INLINE 0 31 0 0 10 8 1c 4
10 8 7 1
18 4 32 0
1c 4 7 1
`
	if diff := cmp.Diff(want, text.String()); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(inlined, read(want).Lookup([]uint64{0x101c})[0].Frames); diff != "" {
		t.Error(diff)
	}
}

func FuzzBreakpad(f *testing.F) {
	f.Add(sample)
	f.Add("MODULE Linux arm 00 a\nINFO EPITAPH_SEGMENT 10 10 0 10 x\nINFO NEXT_START 0\nINFO NEXT_SYMBOL a\nFUNC 4 4 0 b\n")
	f.Fuzz(func(t *testing.T, text string) {
		ParseHeader([]byte(text))
		m := read(text)
		for start := range m.Boundaries {
			if r := m.Lookup([]uint64{start})[0]; (r.Function == nil) != (len(r.Frames) == 0) {
				t.Fatalf("%#x: %+v", start, r)
			}
		}
	})
}
