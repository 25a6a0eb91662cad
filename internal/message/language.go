package message

import (
	"slices"
	"sync"
)

// Language is one that there is a catalog for. The zero value is English.
type Language string

// The languages. The Chinese is Simplified, and model-translated.
const (
	English Language = ""
	Chinese Language = "zh"
)

// Languages lists them, English first.
var Languages = []Language{English, Chinese}

// Tag is the language's name in BCP 47, and that of its folder.
func (l Language) Tag() string {
	if l == English {
		return "en"
	}
	return string(l)
}

// LanguageOf is the reverse of Tag. It gives English for any other.
func LanguageOf(tag string) Language {
	if tag == Chinese.Tag() {
		return Chinese
	}
	return English
}

// isSingular reports whether a count takes the first of a template's two forms.
func (l Language) isSingular(count string) bool { return slices.Contains(singulars[l.Tag()], count) }

// TagMatch is what x/text's matcher makes of some of the tags that a browser may ask for.
type TagMatch struct {
	Language string `json:"language"`
	// Rank decides among the tags of a list: the first of the highest wins. 0 is no match.
	Rank int `json:"rank"`
	// Settles ends the list there, unless the same language comes again.
	Settles bool `json:"settles"`
	// Tags are separated by spaces. "zh-*" stands for those that start so and are not listed.
	Tags string `json:"tags"`
}

// TagMatches is for the page's shell, which picks its language before the engine runs.
func TagMatches() []TagMatch { return tagMatches }

var chinese = sync.OnceValue(func() catalog { return readCatalog("zh") })

func (p Printer) catalog() catalog {
	if p.Language == Chinese {
		return chinese()
	}
	return english()
}
