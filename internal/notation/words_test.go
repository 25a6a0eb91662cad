package notation

import (
	"slices"
	"testing"

	"epitaph/internal/message"
)

func namesOf[T any](tables ...marks[T]) (names []string) {
	for _, m := range slices.Concat(tables...) {
		names = append(names, m.name)
	}
	return names
}

func TestEveryMarkIsTranslatedAndReadBackAsItself(t *testing.T) {
	names := slices.Concat(namesOf(stackMarks), namesOf(coreMarks), namesOf(linkMarks), namesOf(thrownMarks),
		namesOf(addressMarks, moduleMarks, answerMarks, placeMarks))
	for _, f := range facts {
		names = append(names, namesOf(f.marks)...)
	}
	for _, language := range message.Languages[1:] {
		words := markWords()[language]
		for _, name := range names {
			if words[name] == "" {
				t.Errorf("%q has no word in %s", name, language)
			} else if got := markInEnglish(words[name] + " 值"); got != name+" 值" {
				t.Errorf("%q is read back as %q", name, got)
			}
		}
		for english, word := range words {
			if !slices.Contains(names, english) {
				t.Errorf("%q is no mark", english)
			}
			for _, other := range words {
				if rest, ok := cutName(other, word); ok && rest != "" && !isASCII(word) {
					t.Errorf("%q starts %q", word, other)
				}
			}
		}
	}
}
