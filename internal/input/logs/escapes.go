package logs

import (
	"html"
	"strings"
	"unicode"
	"unicode/utf8"

	"epitaph/internal/substring"
)

// unusual marks the bytes that every wrapping but a prefix needs one of.
var unusual = func() (table [256]bool) {
	for c := range table {
		table[c] = c < ' ' && c != '\t' || c > '~' || strings.IndexByte("\\&#\"<`^|", byte(c)) >= 0
	}
	return table
}()

// isPlain reports whether there is nothing in text to clean, unpack or unescape.
func isPlain(text string) bool {
	for i := range len(text) {
		if unusual[text[i]] {
			return false
		}
	}
	return !substring.ContainsAny(text, "://", "--Type ", "[0m", "{code", "{noformat", "code]")
}

var (
	// ESC [ 31 m and ESC ] 8 ; ; url BEL, also as `cat -v`, a browser or syslog shows the ESC.
	terminalCode = expect(`(?:\x1b|\^\[|\x{241b}|\x{fffd}|#033|\\u001[bB]|\\x1[bB]|\\033|\\e)\[[0-9;?]*[A-Za-z]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b\(B`)
	// The same with its ESC lost.
	bareColour = expect(`\[(?:\d{1,3}(?:;\d{1,3})*)?m`)
)

// cleanBytes drops what carries no text: colour codes, NULs, invisible marks and
// bytes that are not UTF-8. Every kind of space becomes a plain one.
func cleanBytes(text string) string {
	if strings.Contains(text, "\x1b") || strings.Contains(text, "[") && substring.ContainsAny(text, "^", "#", `\`, "\u241b", "\ufffd") && bareColour.in(text) {
		text = terminalCode.replace(text, "")
	}
	if strings.Contains(text, "[0m") {
		text = bareColour.replace(text, "")
	}
	if !strings.ContainsFunc(text, func(r rune) bool { return r > '~' || r < ' ' && r != '\t' }) {
		return text
	}
	var clean strings.Builder
	clean.Grow(len(text))
	for i, r := range text {
		switch {
		case r == '\t' || r == '\r':
			clean.WriteRune(r)
		case r == '\u2028' || r == '\u0085': // Unicode's other line ends
			clean.WriteByte('\r')
		case unicode.IsSpace(r), r == utf8.RuneError && text[i] == 0xa0: // Latin-1's no-break space
			clean.WriteByte(' ')
		case r != utf8.RuneError && !unicode.IsControl(r) && !unicode.Is(unicode.Cf, r):
			clean.WriteRune(r)
		}
	}
	return strings.TrimRight(clean.String(), "\r")
}

const htmlTags = "a|b|i|p|em|strong|pre|code|span|div|td|tr|li|font|tt"

var htmlTagEnds = strings.Split(strings.ReplaceAll(htmlTags, "|", ">|")+">", "|")

var (
	htmlTag    = expect(`</?(?:` + htmlTags + `)(?: [^<>]*)?>`)
	htmlEntity = expect(`&(?:#\d+|#[xX][0-9a-fA-F]+|lt|gt|amp|quot|apos|nbsp);`)
	// frame \#0: libc.so.6\`\_\_GI_raise
	markdownEscape = expect("\\\\([#`_*<>\\[\\]()~|+!.{}&$=-])")
	// [#01](https://github.com/o/r/issues/1)
	markdownLink = expect(`\[([^\[\]]*#\d+)\]\(https?://[^ ()]*\)`)
	// A name that ends in .so looks like a Somali host: [libtile.so](http://libtile.so/), Slack's <http://libtile.so|libtile.so>, Gmail's libtile.so <http://libtile.so/>
	libraryLink = expect(`\[([^\[\] ]+)\]\(https?://[^ ()/]+/?\)|<https?://[^ <>|/]+/?\|([^ <>]+)>|(\.(?:so|cc|rs|py)(?::\d+)?) ?[<\[]https?://[^ <>/]+/?[>\]]`)
	// https://github.com/o/r/pull/1 pc 00042940, and "#01 <https://github.com/o/r/issues/1> pc" in GitHub's e-mail
	issueLink = expect(`(?:#\d+ <)?https?://[^ ]+/(?:issues|pull|merge_requests|discussions)/(\d+)>?(:?[ \t])`)
	// GitHub puts the old repository before each "#1" of an issue that it moves.
	movedIssueLink = expect(`frame [\w.-]+/[\w.-]+#`)
	// **#01 pc 0004e402 libtilecore.so**, or only the library's name, but not "char**" or "***"
	boldFrame   = expect(`(^|[^*])\*\*(#\d+ .*[^*]|[\w./+-]+\.so)\*\*($|[^*])`)
	remarkArrow = expect(`(#\d+\s.*?)\s+(?:<+[-=]{2,}|←|<- ).*`)
	gdbPager    = expect(`-?--Type <(?:RET|return)> .*?(?:paging--c?|quit---)`)
)

// unescape undoes what Markdown, HTML and issue trackers do inside a line.
func unescape(text string) string {
	if hasClosingTag(text, htmlTagEnds...) || substring.ContainsAny(text, "<pre", "<code", "<div", "<p>", "<li>") {
		text = htmlTag.replace(text, "")
	}
	// Twice, since a page that quotes a page escapes the escapes.
	for i := 0; i < 2 && htmlEntity.in(text); i++ {
		text = cleanBytes(htmlEntity.regexp().ReplaceAllStringFunc(text, html.UnescapeString))
	}
	if strings.Contains(text, `\`) && !hasOwnBackslashes(text) {
		text = markdownEscape.replace(text, "$1")
	}
	text = markdownLink.replace(text, "$1")
	if strings.Contains(text, "://") {
		text = libraryLink.replace(text, "$1$2$3")
	}
	if substring.ContainsAny(text, "/issues/", "/pull/", "/merge_requests/", "/discussions/") {
		text = issueLink.replace(text, "#$1$2")
	}
	if strings.Contains(text, "frame ") {
		text = movedIssueLink.replace(text, "frame #")
	}
	text = gdbPager.replace(text, "")
	if strings.Contains(text, "**") {
		text = boldFrame.replace(text, "$1$2$3")
	}
	if substring.ContainsAny(text, "<-", "<=", "←") {
		text = remarkArrow.replace(text, "$1")
	}
	if row := strings.TrimSpace(text); len(row) > 2 && row[0] == '|' && strings.HasSuffix(row, " |") { // of a Markdown table
		text = strings.ReplaceAll(row[1:len(row)-1], " | ", " ")
	}
	text = strings.TrimSuffix(text, "^M") // a CR, as vi and `cat -v` show it
	text = strings.TrimSuffix(text, " │") // the side of a box
	// A hard line break, or the end of inline code.
	if trimmed := strings.TrimRight(text, " \t"); hasAnySuffix(trimmed, `\`, "`") {
		return strings.TrimRight(trimmed, "\\`")
	}
	return text
}
