package notation

import (
	"testing"

	"pgregory.net/rapid"
)

func TestEveryMarkupHasACue(t *testing.T) {
	marks := rapid.StringMatching(markup().String())
	rapid.Check(t, func(t *rapid.T) {
		for _, mark := range rapid.SliceOfN(marks, 20, 20).Draw(t, "marks") {
			if !hasMarkup(mark) {
				t.Fatalf("%q is missed", mark)
			}
		}
	})
}
