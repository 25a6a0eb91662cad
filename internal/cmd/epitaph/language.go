package main

import (
	"cmp"
	"embed"
	"io"
	"os"
	"strings"

	"golang.org/x/text/language"

	"epitaph/internal/message"
)

//go:embed usage
var usageFiles embed.FS

func usage(l message.Language) []byte {
	text, _ := usageFiles.ReadFile("usage/" + l.Tag() + ".txt") // embedded, so it cannot fail
	return text
}

// matchLanguage takes a tag or a locale, such as "zh_CN.UTF-8".
func matchLanguage(name string) (_ message.Language, ok bool) {
	var tags []language.Tag
	for _, l := range message.Languages {
		tags = append(tags, language.Make(l.Tag()))
	}
	name, _, _ = strings.Cut(name, ".")
	_, index, confidence := language.NewMatcher(tags).Match(language.Make(name))
	return message.Languages[index], confidence != language.No
}

func (o *options) setLanguage(name string) error {
	if _, ok := matchLanguage(name); !ok {
		return message.Key("command.languages").Say()
	}
	o.language = name
	return nil
}

// languageFor follows the locale only on a terminal, so that what a script reads does not depend on who runs it.
func (o *options) languageFor(stdout io.Writer) message.Language {
	name := o.language
	if name == "" && o.output == "" && isTerminal(stdout) {
		name = cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_MESSAGES"), os.Getenv("LANG"))
	}
	if l, ok := matchLanguage(cmp.Or(name, "en")); ok {
		return l
	}
	return message.English
}
