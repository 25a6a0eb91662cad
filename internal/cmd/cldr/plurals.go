package main

import (
	"fmt"
	"strconv"

	"golang.org/x/text/feature/plural"
	"golang.org/x/text/language"

	"epitaph/internal/message"
)

// singulars lists the whole numbers that take CLDR's form "one". It fails for a language that needs more than
// a template's two forms, or whose rule repeats, as "21, 31, 101" does in Russian.
func singulars(l message.Language) ([]string, error) {
	const listed, tried = 10, 1_000_000
	counts, tag := []string{}, language.Make(l.Tag())
	for n := range tried + 1 {
		switch form := plural.Cardinal.MatchPlural(tag, n, 0, 0, 0, 0); {
		case form == plural.One && n < listed:
			counts = append(counts, strconv.Itoa(n))
		case form != plural.Other:
			return nil, fmt.Errorf("a template cannot give %d its plural form in %s", n, tag)
		}
	}
	return counts, nil
}
