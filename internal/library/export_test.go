package library

import (
	"bytes"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"epitaph/internal/crash"
	"epitaph/internal/fixture"
	"epitaph/internal/message"
	"epitaph/internal/object"
)

func export(t testing.TB, l *Library, options BreakpadOptions) []byte {
	t.Helper()
	var text bytes.Buffer
	if err := l.WriteBreakpad(&text, "libatlas.so", options); err != nil {
		t.Fatal(err)
	}
	return text.Bytes()
}

// everyAddress returns the addresses of a library's code, and some round it.
func everyAddress(l *Library) (addresses []uint64) {
	for _, code := range l.Layout().Code {
		for address := code.Start - min(4, code.Start); address < code.End+4; address++ {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

func layoutOf(l *Library) []any {
	text, segments := l.Layout().Text.Value, slices.Clone(l.Layout().Segments)
	for i := range segments {
		segments[i].ReadOnly = false // it is about bytes, which Breakpad text lacks
	}
	return []any{l.Arch(), l.BuildID(), segments, l.Layout().Fixed, l.Layout().OffsetsKnown, text}
}

func TestWrittenTextGivesTheSameAnswers(t *testing.T) {
	fixed := atlas(t, "-c", "--target=x86_64-linux-gnu")
	fixture.Run(t, filepath.Dir(fixed), "ld.lld-19", "--unresolved-symbols=ignore-all", "--build-id", fixed, "-o", "fixed")
	for name, l := range map[string]*Library{
		"arm64":            load(t, atlas(t)),
		"thumb with no id": load(t, atlas(t, "--target=thumbv7a-linux-androideabi24", "-Wl,--build-id=none")),
		"line tables only": load(t, atlas(t, "-gline-tables-only")),
		"non-PIE":          load(t, filepath.Join(filepath.Dir(fixed), "fixed")),
		"debug file":       load(t, objcopy(t, atlas(t), "debug", "--only-keep-debug")),
		"hand-written":     load(t, assemble(t, "aarch64-linux-gnu", handWritten)),
		"folded":           load(t, fixture.AndroidLibrary(t, "libfolded.so", "int a(int x) { return x * 9; }\nint b(int x) { return x * 9; }", "-ffunction-sections", "-Wl,--icf=all")),
		"kernel":           shelve(openBytes(t, "kernel.o", asKernel(t, fixture.Read(t, atlas(t, "-c"))))),
	} {
		t.Run(name, func(t *testing.T) {
			text := export(t, l, BreakpadOptions{Lines: true})
			f := openBytes(t, "libatlas.sym", text)
			written, addresses := shelve(f), everyAddress(l)
			equal(t, "layout", layoutOf(written), layoutOf(l))
			equal(t, "file", []any{f.ModuleName(), f.Contents(), f.Damage(), f.ID().Debug}, []any{"libatlas.so", l.Contents(), message.Message{}, l.main.ID().Debug})
			got := written.Lookup(addresses)
			for i, want := range l.Lookup(addresses) {
				for j := range want.Locations {
					want.Locations[j].Column = 0
				}
				want.Reason = got[i].Reason
				if equal(t, crash.At(addresses[i]).String(), got[i], want); t.Failed() {
					return
				}
			}
			equal(t, "written again", string(export(t, written, BreakpadOptions{Lines: true})), string(text))
		})
	}
}

func TestNamesOnlyText(t *testing.T) {
	library := atlas(t)
	text := export(t, load(t, library), BreakpadOptions{})
	for _, private := range []string{"source.cc", "INLINE", "2atEi"} {
		if bytes.Contains(text, []byte(private)) {
			t.Errorf("names-only text holds %q", private)
		}
	}
	l := shelve(openBytes(t, "libatlas.sym", text))
	for name, function := range functionsOf(t, library) {
		expect(t, lookup(l, function.Address+4), crash.NameOnly, name+"+0x4", "")
		equal(t, "by name", l.SymbolsNamed(name), []object.Symbol{function})
	}
}

func TestWrittenPathsAndNamesCanBeChanged(t *testing.T) {
	const source = "template <class F> int apply(F f) { return f() * 3; }\nint report(); int run() { return apply([] { return report(); }); }"
	l := load(t, fixture.AndroidLibrary(t, "libatlas.so", source, "-gline-tables-only", "-fdebug-compilation-dir=/home/secret"))
	hide := func(name string) string { return strings.ReplaceAll(name, "lambda at source.cc", "lambda") }
	plain, changed := string(export(t, l, BreakpadOptions{Lines: true})), string(export(t, l, BreakpadOptions{Lines: true, SourcePath: path.Base, Name: hide}))
	for _, private := range []string{"secret", "lambda at"} {
		equal(t, private, []bool{strings.Contains(plain, private), strings.Contains(changed, private)}, []bool{true, false})
	}
}

const foreignText = `MODULE Linux x86_64 443322116655887799AABBCCDDEEFF000 program
FILE 0 main.c
FUNC 1000 10 0 first
1000 10 7 0
FUNC m 1010 10 0 shared
1010 10 8 0
FUNC 1020 10 0 broken
1020 10 x 0
PUBLIC 1040 0 exported
`

func TestTextFromAnotherTool(t *testing.T) {
	text := openBytes(t, "program.sym", []byte(foreignText))
	l := shelve(text)
	expect(t, lookup(l, 0x1004), crash.Resolved, "first+0x4", "")
	expect(t, lookup(l, 0x1010), crash.Resolved, "shared+0x0", message.FoldedUnnamed)
	expect(t, lookup(l, 0x1020), crash.Unreadable, "broken+0x0", message.DebugInfoDamaged)
	expect(t, lookup(l, 0x1030), crash.Stripped, "", message.NoDebugInfoHere)
	expect(t, lookup(l, 0x1044), crash.NameOnly, "exported+0x4", message.NearestPublic)
	expect(t, lookup(l, 0x900000), crash.Outside, "", message.NotInCode)
	expect(t, lookup(shelve(openBytes(t, "cut.sym", []byte(foreignText[:110]))), 0x1044), crash.Unreadable, "", message.BreakpadDamaged)

	// Beside its non-PIE binary, which it joins by debug id, its addresses count from the first segment.
	binary := open(t, assemble(t, "x86_64-linux-gnu", ".fill 0x100", "-s", "-Wl,--image-base=0x400000,-z,separate-code,--build-id=0x112233445566778899aabbccddeeff0012345678"))
	l = shelve(binary, text)
	equal(t, "files", fileNames(l.Files()), []string{"program.sym", "libcode.so"})
	expect(t, lookup(l, 0x401004), crash.Resolved, "first+0x4", "")
}
