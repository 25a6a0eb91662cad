package message

import (
	"strings"
	"sync"
)

// Phrases are a family of English texts that reach us as data, and that the catalogs can translate.
type Phrases func() map[Key]string

// The families.
var (
	StackTitles = phrases("title.")
	errorTexts  = phrases("error.")
)

func phrases(keyPrefix string) Phrases {
	return sync.OnceValue(func() map[Key]string { return Printer{}.Templates(keyPrefix) })
}

// Translate returns text in the printer's language if it is one of the phrases, and else as it is.
func (p Printer) Translate(family Phrases, text string) string {
	if p.Language == English {
		return text
	}
	for key, phrase := range family() {
		start, hasBlank := strings.CutSuffix(phrase, "{1}")
		if rest, ok := strings.CutPrefix(text, start); ok && hasBlank == (rest != "") {
			return p.Label(key, rest)
		}
	}
	return text
}

// translateError takes the parts of "gzip: invalid header" one by one.
func (p Printer) translateError(text string) string {
	parts := strings.Split(text, ": ")
	for i, part := range parts {
		parts[i] = p.Translate(errorTexts, part)
	}
	return strings.Join(parts, ": ")
}
