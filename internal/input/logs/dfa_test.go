package logs

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// Package regexp is the judge. With no \b and only ASCII, the two must agree.
func TestDFANeverRulesOutAMatch(t *testing.T) {
	exact := strings.Fields(`a b k ^ $ (?:^|b) (a|$) [ab]{2,4} a* b+? .? [^a] (?:ab|ba)* \d{1,3} | (?i:K)`)
	pieces := append(strings.Fields(`\b \B é [^é] [à-ü] (?m:^) (?m:$)`), exact...)
	rapid.Check(t, func(t *rapid.T) {
		isExact := rapid.Bool().Draw(t, "exact")
		from, letters := pieces, []rune("abk1 \néü\u212a")
		if isExact {
			from, letters = exact, []rune("abkK1 ")
		}
		expression := strings.Join(rapid.SliceOfN(rapid.SampledFrom(from), 0, 6).Draw(t, "expression"), "")
		d, judge := newDFA(expression), regexp.MustCompile(expression)
		for _, text := range rapid.SliceOfN(rapid.StringOfN(rapid.SampledFrom(letters), 0, 8, -1), 30, 30).Draw(t, "texts") {
			if got, want := d.mayMatch(text), judge.MatchString(text); want && !got || isExact && got != want {
				t.Fatalf("%q on %q: got %v", expression, text, got)
			}
		}
	})
}

func TestDFAWithTooManyStatesLetsTextPass(t *testing.T) {
	var text []byte
	d := newDFA(`a[ab]{12}c`)
	for n := range 1 << 12 {
		for bit := range 12 {
			text = append(text, "ab"[n>>bit&1])
		}
	}
	if !d.mayMatch(string(text)+"a"+strings.Repeat("b", 12)+"c") || len(d.states) != maxDFAStates {
		t.Errorf("it has %d states", len(d.states))
	}
}
