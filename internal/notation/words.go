package notation

import (
	"strings"
	"sync"
	"unicode/utf8"

	"epitaph/internal/message"
)

// The word that starts a line is in the reader's language. The marks in brackets are keys, as JSON's are, and stay as they are.

// translations has, for each language but English, its word for each English one.
var translations = sync.OnceValue(func() map[message.Language]map[string]string {
	all := map[message.Language]map[string]string{}
	for _, language := range message.Languages[1:] {
		all[language] = map[string]string{}
		for key, word := range (message.Printer{Language: language}).Templates("notation.") {
			all[language][key.Say().Error()] = word
		}
	}
	return all
})

// Word returns a label, a heading or a stack's noun in the writer's language.
func (w *Writer) Word(english string) string {
	if w.Language == message.English || translations()[w.Language][english] == "" {
		return english
	}
	return translations()[w.Language][english]
}

// inEnglish undoes Word at the start of a line, and at the end of Markdown's summary.
func inEnglish(line string) string {
	if utf8.RuneCountInString(line) == len(line) {
		return line
	}
	for _, words := range translations() {
		for english, word := range words {
			if rest, ok := strings.CutPrefix(line, word); ok && (rest == "" || rest[0] == ':' || strings.HasPrefix(rest, ` "`) || strings.HasPrefix(rest, marksStart)) {
				return english + rest
			}
		}
		if start, ok := strings.CutSuffix(strings.TrimSuffix(line, "</summary>"), words[OtherStacksSummary]); ok {
			return start + OtherStacksSummary
		}
	}
	return line
}
