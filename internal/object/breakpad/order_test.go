package breakpad

import (
	"slices"
	"strings"
	"testing"

	"epitaph/internal/object"
)

// symbolic's reader takes FILE records up to the first of another kind, and so too INLINE_ORIGIN records.
func TestRecordsComeInTheOrderThatOtherReadersWant(t *testing.T) {
	var text strings.Builder
	w := NewWriter(&text, Header{Arch: "arm64", Name: "libtile.so"}, object.Layout{})
	for i, name := range []string{"a", "b"} {
		f, start := Function{Name: Name{Symbol: name}, Entry: 16 * uint64(i)}, 16*uint64(i)
		w.Add(f, Range{Start: start, End: start + 16}, []Frame{{Name: Name{Symbol: "in_" + name}, File: name + ".h", Line: 1}, {Name: f.Name, File: name + ".c", Line: 2}})
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	var kinds []string
	for line := range strings.Lines(text.String()) {
		if kind := strings.Fields(line)[0]; slices.Contains([]string{"MODULE", "FILE", "INLINE_ORIGIN", "FUNC"}, kind) {
			kinds = append(kinds, kind)
		}
	}
	if got := strings.Join(slices.Compact(kinds), " "); got != "MODULE FILE INLINE_ORIGIN FUNC" {
		t.Errorf("the records are %s:\n%s", got, &text)
	}
}
