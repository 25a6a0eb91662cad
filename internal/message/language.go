package message

import "sync"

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

var chinese = sync.OnceValue(func() catalog { return readCatalog("zh") })

func (p Printer) catalog() catalog {
	if p.Language == Chinese {
		return chinese()
	}
	return english()
}
