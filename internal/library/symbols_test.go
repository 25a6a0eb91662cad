package library

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"epitaph/internal/crash"
	"epitaph/internal/fixture"
	"epitaph/internal/message"
	"epitaph/internal/object"
)

const handWritten = `
	.macro function name, size
	.globl \name; .type \name, %function; .size \name, \size
	\name:
	.endm
	function sized, 16           // +0
		nop
	label: nop
		.word 1                  // between mapping symbols
		nop
		nop                      // +16, in no symbol
	function unsized, 0          // +20
		nop
		.word 2
		nop
	.type table, %object; .size table, 4
	table: .word 3               // +32
	untyped: nop                 // +36
		nop
	function outer, 16           // +44
		nop
	function inner, 4
		nop; nop; nop
	function last, 0             // +60
		nop; nop
`

func TestOnlyACoveringSymbolNamesAnAddress(t *testing.T) {
	path := assemble(t, "aarch64-linux-gnu", handWritten)
	start := functionsOf(t, path)["sized"].Address
	full, stripped := load(t, path), load(t, objcopy(t, path, "stripped", "--strip-all"))
	for offset, want := range map[uint64][2]string{
		4: {"sized+0x4", "sized+0x4"}, 12: {"sized+0xc", "sized+0xc"}, 16: {"", ""},
		20: {"unsized+0x0", "unsized+0x0"}, 28: {"unsized+0x8", ""}, 32: {"", ""}, 40: {"untyped+0x4", ""},
		48: {"inner+0x0", "inner+0x0"}, 52: {"outer+0x8", "outer+0x8"}, 64: {"last+0x4", ""}, 68: {"", ""},
	} {
		equal(t, fmt.Sprint("at +", offset), [2]string{outermost(lookup(full, start+offset)), outermost(lookup(stripped, start+offset))}, want)
	}
}

func TestThumb(t *testing.T) {
	path := fixture.AndroidLibrary(t, "libmixed.so", `extern "C" {
		__attribute__((target("thumb"))) int narrow(int x) { return x * 3; }
		__attribute__((target("arm"))) int wide(int x) { return x * 5; } }`, "--target=armv7a-linux-androideabi24")
	l := load(t, path)
	for name, function := range functionsOf(t, path) {
		thumb, known := l.IsThumb(function.Address + 2)
		equal(t, name, []any{thumb, known, l.SymbolsAt([]uint64{function.Address})[0]}, []any{name == "narrow", true, function})
	}
	if _, known := l.IsThumb(0); known {
		t.Error("address 0 has a known instruction set")
	}
}

func TestNamesAgreeWithLLVM(t *testing.T) {
	const source = atlasSource + `
		struct Shape { Shape(); ~Shape(); int sides; };
		Shape::Shape() : sides(report(1)) {}
		Shape::~Shape() { report(sides); }
		extern "C" int old_name(int) __attribute__((alias("calls_report")));
		static __attribute__((noinline)) int cloned(int x, int y) { return report(x) * y; }
		int split(int x) { if (notify(x) < 0) __builtin_abort(); return cloned(x, 4) + cloned(x + 1, 4); }`
	dir := t.TempDir()
	fixture.Write(t, dir, "atlas.cc", source)
	fixture.Run(t, dir, "g++", "-g", "-O3", "-shared", "-fPIC", "-nostdlib", "atlas.cc", "-o", "gcc.so")
	path := filepath.Join(dir, "gcc.so")
	l, functions := load(t, path), functionsOf(t, path)
	agreeWithLLVM(t, l, path)
	for _, name := range []string{"_Z5spliti.cold", "_ZL6clonedii.constprop.0", "_ZN5ShapeC1Ev", "old_name"} {
		if a := lookup(l, functions[name].Address); a.Status != crash.Resolved || a.Folded != nil {
			t.Errorf("%s: %+v", name, a)
		}
	}
	equal(t, "a C function in a namespace", lookup(l, functions["total"].Address).Locations[0].Function, "atlas::total")

	plainNames := atlas(t, "-gline-tables-only")
	agreeWithLLVM(t, load(t, plainNames), plainNames)
}

func TestFoldedFunctionKeepsItsOwnLine(t *testing.T) {
	const functions = "int first(int x) { return x * 9 + 4; }\nint second(int x) { return x * 9 + 4; }\nint third(int x) { return x * 9 + 4; }\n" +
		"int last(void) { return 0; }\n"
	order := []string{"first", "second", "third"}
	for _, flags := range []string{"-xc++ -g -fuse-ld=lld", "-xc++ -gline-tables-only -fuse-ld=lld", "-xc -g -fuse-ld=lld", "-xc -g -fuse-ld=gold", "-xc -g -fuse-ld=gold -Wl,--discard-all"} {
		dir := t.TempDir()
		fixture.Write(t, dir, "source", functions)
		fixture.Run(t, dir, "clang-19", append(strings.Fields(flags), "-O1", "-shared", "-nostdlib", "-fvisibility=hidden", "-ffunction-sections", "-Wl,--icf=all", "source", "-o", "folded.so")...)
		path := filepath.Join(dir, "folded.so")
		a := lookup(load(t, path), sectionOf(t, fixture.Read(t, path), ".text").Addr)
		if at := a.Locations[0]; at.Line == 0 || !strings.HasPrefix(at.Function, order[at.Line-1]) {
			t.Errorf("%s: %s is shown at line %d", flags, at.Function, at.Line)
		}
		all := slices.Sorted(slices.Values(append(a.Folded, a.Locations[0].Function)))
		equal(t, flags, strings.ReplaceAll(strings.Join(all, " "), "(int)", ""), "first second third")
	}
}

func TestLineZero(t *testing.T) {
	path := fixture.AndroidLibrary(t, "libmerged.so", "int report(); extern \"C\" int merged() {\n#line 0\nreturn report() * 9; }", "-O0", "-w")
	expect(t, lookup(load(t, path), functionsOf(t, path)["merged"].Address+12), crash.NameOnly, "merged+0xc", message.NoLineRecorded)
}

func TestSymbolsNamed(t *testing.T) {
	path := objcopy(t, atlas(t), "renamed", "--redefine-sym=calls_notify=calls_report.cold")
	l, functions := load(t, path), functionsOf(t, path)
	for name, want := range map[string][]string{
		scaleSymbol:                         {scaleSymbol},
		"atlas::scale(int)":                 {scaleSymbol, "_ZN5atlas5scaleEl"},
		"atlas::Ring<long>::drain":          {"_ZNK5atlas4RingIlE5drainEi"},
		"int atlas::hidden(int) [clone .1]": {hiddenSymbol},
		"calls_report":                      {"calls_report"},
		"calls_report()":                    {"calls_report", "calls_report.cold"},
		"scale":                             nil,
		"_ZN5atlas5scaleEd":                 nil,
	} {
		var symbols []object.Symbol
		for _, symbol := range want {
			symbols = append(symbols, functions[symbol])
		}
		equal(t, name, l.SymbolsNamed(name), symbols)
	}
}

func TestAliasesAndIndirectFunctions(t *testing.T) {
	l := load(t, assemble(t, "x86_64-linux-gnu", `
		.globl copy, move; .type copy, %gnu_indirect_function; .type move, %gnu_indirect_function
		copy: move: ret
		.size copy, 1; .size move, 1`))
	symbol := l.SymbolsNamed("copy")[0]
	equal(t, "indirect", symbol.Indirect, true)
	equal(t, "aliases", l.symbols().At([]uint64{symbol.Address})[0].Aliases, []string{"move", "copy"})
}

func TestBigTableIsPassedOverAndThenIndexed(t *testing.T) {
	const count, passes = 4096, 4 // from which a table is passed over, and how often
	var source strings.Builder
	for i := range count {
		fmt.Fprintf(&source, ".type f%[1]d_%[2]s, @function; .size f%[1]d_%[2]s, 3\nf%[1]d_%[2]s: .fill 3, 1, 0x90\n", i, strings.Repeat("x", 100))
	}
	path := assemble(t, "x86_64-linux-gnu", source.String())
	data := fixture.Read(t, path)
	f, m := openMetered(t, data)
	l, start := shelve(f), sectionOf(t, data, ".text").Addr
	for round := range uint64(passes + 2) {
		for i, symbol := range l.SymbolsAt([]uint64{start + 3*round + 2, start + 3*(count-1-round)}) {
			number, _, _ := strings.Cut(symbol.Name, "_")
			equal(t, "name", number, "f"+strconv.FormatUint([]uint64{round, count - 1 - round}[i], 10))
		}
		if limit := int64(sectionOf(t, data, ".symtab").Size) + 32<<10; round == 0 && (m.bytes.Load() > limit || m.reads.Load() > 10) {
			t.Errorf("two lookups made %d reads of %d bytes, of a file of %d", m.reads.Load(), m.bytes.Load(), len(data))
		}
	}
	equal(t, "functions", l.Functions(), sortSymbols(slices.Collect(maps.Values(functionsOf(t, path)))))
}

func TestNamePastALimitSaysSo(t *testing.T) {
	for _, depth := range []int{2_000, 2_000_000} {
		name := "_Z1f" + strings.Repeat("P", depth) + "i"
		path := assemble(t, "aarch64-linux-gnu", strings.ReplaceAll(".globl N, f; .type N, %function; f: nop; N: nop; .size N, 4", "N", name))
		a := lookup(load(t, path), functionsOf(t, path)[name].Address)
		if a.Status != crash.NameOnly || a.Reason.Key != message.NamePastLimit || a.Locations[0].Function != name[:min(len(name), 64<<10)] {
			t.Errorf("%d deep: %s, %s", depth, a.Status, a.Reason.Error())
		}
	}
}
