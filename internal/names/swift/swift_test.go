package swift

import (
	"flag"
	"os"
	"strings"
	"testing"
	"unicode"
)

var answers = flag.String("answers", "testdata/names.tsv", "symbols and their names, with a tab or Swift's \" ---> \" between them")

// The symbols in testdata are ours, and their names are those that Swift's own demangler gives with its simplified options.
func readAnswers(t testing.TB) (pairs [][2]string) {
	t.Helper()
	text, err := os.ReadFile(*answers)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(strings.ReplaceAll(string(text), " ---> ", "\t")) {
		if symbol, name, ok := strings.Cut(strings.TrimSuffix(line, "\n"), "\t"); ok {
			pairs = append(pairs, [2]string{symbol, name})
		}
	}
	if len(pairs) == 0 {
		t.Fatalf("%s has no names", *answers)
	}
	return pairs
}

// These are spelled by hand from OldMangling.rst.
var oldNames = [][2]string{
	{"_TtC7Harbour5Berth", "Berth"},
	{"_TtGSqGSaV7Harbour4Hull__", "[Hull]?"},
	{"_TToFC7Harbour5Berth4moorfT4shipVS_4Hull2atSi_Sb", "@objc Berth.moor(ship:at:)"},
	{"_TFV7Harbour4Hullg5draftSd", "Hull.draft.getter"},
	{"_TFFC7Harbour5Berth4moorFT_T_U0_FSiT_", "closure #2 in Berth.moor()"},
	{"_TTSf4g_n___TZFV7Harbour4Hulloi2eeFTS0_S0__Sb", "specialized static Hull.== infix(_:_:)"},
}

func TestNames(t *testing.T) {
	for _, pair := range append(readAnswers(t), oldNames...) {
		name, ok := Demangle(pair[0])
		if !ok {
			name = pair[0]
		}
		if name != pair[1] {
			t.Errorf("%s is %q, want %q", pair[0], name, pair[1])
		}
	}
}

func TestWhatIsNotUnderstoodIsRefused(t *testing.T) {
	for _, symbol := range []string{
		"$s7Harbour5BerthC4moor", "$s7Harbour5BerthC4mooryyFT?", "$s7Harbour5BerthC4mooryyF7Harbour", "$s7Harbour9Berth", "$sAZ",
		"_TIFFmalloc", "_TMC_END__", "_Timer_fire", "_TtC7Harbour5BerthX",
		"_Tt" + strings.Repeat("M", 5000) + "Si",
		"$s7Harbour4HullV" + strings.Repeat("SayA99CG", 2000),
	} {
		if name, ok := Demangle(symbol); ok {
			t.Errorf("%.60s is %.60q", symbol, name)
		}
	}
}

func FuzzDemangle(f *testing.F) {
	for _, pair := range append(readAnswers(f), oldNames...) {
		f.Add(pair[0])
	}
	f.Fuzz(func(t *testing.T, symbol string) {
		name, _ := Demangle(symbol)
		if len(name) > 4*maxSpelled || strings.ContainsFunc(name, unicode.IsControl) && !strings.ContainsFunc(symbol, func(r rune) bool { return r < ' ' || r > '~' }) {
			t.Errorf("%q is %.200q, of %d bytes", symbol, name, len(name))
		}
	})
}
