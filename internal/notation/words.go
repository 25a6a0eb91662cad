package notation

import (
	"cmp"
	"strings"
	"sync"
	"unicode/utf8"

	"epitaph/internal/message"
)

// An export is written in one language, and read in any mixture of them.

// A glossary has, for each language but English, its word for each English one.
type glossary func() map[message.Language]map[string]string

// lineWords start lines, and markWords stand in brackets.
var lineWords, markWords = glossaryOf("notation."), glossaryOf("mark.")

func glossaryOf(keyPrefix string) glossary {
	return sync.OnceValue(func() map[message.Language]map[string]string {
		all := map[message.Language]map[string]string{}
		for _, language := range message.Languages[1:] {
			all[language] = map[string]string{}
			for key, word := range (message.Printer{Language: language}).Templates(keyPrefix) {
				all[language][key.Say().Error()] = word
			}
		}
		return all
	})
}

func (g glossary) translate(language message.Language, english string) string {
	if language == message.English {
		return english
	}
	return cmp.Or(g()[language][english], english)
}

// Word returns a label, a heading or a stack's noun in the writer's language.
func (w *Writer) Word(english string) string { return lineWords.translate(w.Language, english) }

// prefix is Word for the start of a line under a frame: "may be: ".
func (w *Writer) prefix(english string) string {
	return w.Word(strings.TrimSuffix(english, ": ")) + ": "
}

func isASCII(text string) bool { return utf8.RuneCountInString(text) == len(text) }

// markInEnglish undoes the translation of the name that starts an item: "出错地址 0x10".
func markInEnglish(item string) string {
	if isASCII(item) {
		return item
	}
	for _, words := range markWords() {
		for english, word := range words {
			if rest, ok := cutName(item, word); ok {
				return english + rest
			}
		}
	}
	return item
}

// inEnglish undoes Word at the start of a line, and at the end of Markdown's summary.
func inEnglish(line string) string {
	if isASCII(line) {
		return line
	}
	for _, words := range lineWords() {
		for english, word := range words {
			if rest, ok := strings.CutPrefix(line, word); ok && (rest == "" || rest[0] == ':' || strings.HasPrefix(rest, ` "`) || strings.HasPrefix(rest, marksStart)) {
				return english + rest
			}
		}
		if start, ok := strings.CutSuffix(strings.TrimSuffix(line, "</summary>"), words[OtherStacksSummary]); ok && isDecoration(start+OtherStacksSummary) {
			return start + OtherStacksSummary
		}
	}
	return line
}
