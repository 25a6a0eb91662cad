package web

import (
	"maps"

	"epitaph/internal/message"
)

// scriptWords has the shell's and the script's own words in each language, by its tag, so that they can change before the engine is ready.
func scriptWords() map[string]map[message.Key]string {
	words := map[string]map[message.Key]string{}
	for _, language := range message.Languages {
		printer := message.Printer{Language: language}
		words[language.Tag()] = printer.Templates("script.")
		maps.Copy(words[language.Tag()], printer.Templates("page."))
	}
	return words
}
