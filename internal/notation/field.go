// Package notation is the line format of the text and Markdown exports, written
// and read side by side. It is made for people, and holds enough to symbolize a
// crash again:
//
//	Thread "render" [crashed, tid 4321, tombstone pc, call site]
//	  #0  libatlas.so+0x2a1a48  atlas::Ring::at(long) at /src/ring.h:7:12 [inlined]
//	                            stage0_1() at /src/unit0.cc:31:3
//
// A line is a few fields and a bracketed list of marks. A field that could be
// misread is quoted as in Go. Indentation and alignment carry no meaning, since
// tickets and mail do not keep them.
package notation

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"epitaph/internal/substring"
)

// Printable returns text with its control and bidirectional codes spelled out
// as escapes, so that it cannot drive a terminal or disguise itself.
func Printable(text string) string {
	if isPrintable(text) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == '\t':
			out.WriteByte(' ')
		case unicode.IsGraphic(r):
			out.WriteRune(r)
		default:
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return out.String()
}

func isPrintable(text string) bool {
	for _, r := range text {
		if r < ' ' || r > '~' && (r == utf8.RuneError || !unicode.IsGraphic(r)) {
			return false
		}
	}
	return true
}

// field returns text as it is, or quoted if cutField with these stops would not give it back.
func field(text string, stops ...string) string {
	plain := isPrintable(text) && !strings.HasPrefix(text, `"`) && strings.TrimSpace(text) == text && !strings.Contains(text, noBreakSpace)
	plain = plain && !hasMarkup(text) && !strings.HasSuffix(text, `\`)
	inLine := " " + text + " "
	for _, stop := range stops {
		plain = plain && !strings.Contains(inLine, stop)
	}
	if plain {
		return text
	}
	return quote(text)
}

// leadingField is field for one that may start a line, where more characters have a meaning.
func leadingField(text string, stops ...string) string {
	if text != "" && strings.ContainsRune("#!|>-$`", rune(text[0])) || isDecoration(text) || inEnglish(text) != text {
		return quote(text)
	}
	return field(text, append(stops, " "+printedPrefix, " "+foldedPrefix)...)
}

// noBreakSpace is what a web page turns indentation into, so a reader takes it for a space.
const noBreakSpace = "\u00a0"

// markup is what the reader of logs would take for a web page's or a ticket's own, for JSON, for a colour or for indentation.
var markup = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`  |":|\*\*#|\\x1b\[|</|<(?:br|pre|code|div|p|li)[ />]|&#?\w+;|\x60{3}|\\[#\x60_*<>\[\]()~|+!.{}&$=-]`)
})

// markupCues has a piece of each thing that markup matches. The expression itself is slow to pass over a long C++ name.
var markupCues = []string{"  ", `":`, "*#", `\`, "</", "<br", "<p", "<code", "<div", "<li", ";", "`"}

func hasMarkup(text string) bool {
	return substring.ContainsAny(text, markupCues...) && markup().MatchString(text)
}

var escaper = strings.NewReplacer(noBreakSpace, `\u00a0`, `\\`, `\\`, `\n`, `\x0a`)

func quote(text string) string {
	quoted := escaper.Replace(strconv.QuoteToGraphic(text))
	if !hasMarkup(quoted) {
		return quoted
	}
	return markup().ReplaceAllStringFunc(quoted, func(mark string) string { return fmt.Sprintf(`%s\x%x`, mark[:len(mark)-1], mark[len(mark)-1]) })
}

// cutField reads a quoted field, or a bare one that runs to the first stop.
func cutField(line string, stops ...string) (text, rest string) {
	trimmed := strings.TrimLeft(line, " ")
	if strings.HasPrefix(trimmed, `"`) {
		if quoted, err := strconv.QuotedPrefix(trimmed); err == nil {
			text, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it
			return text, trimmed[len(quoted):]
		}
	}
	end := len(line)
	for _, stop := range stops {
		if i := strings.Index(line, stop); i >= 0 {
			end = min(end, i)
		}
	}
	return strings.TrimSpace(line[:end]), line[end:]
}
