package logs

import "strings"

// A shape is a prefix that no pattern knows, learnt from what stood before the
// first line of a crash. It is a list of words and punctuation marks.
type shape []string

const maxShapeTokens = 100

func newShape(prefix string) (s shape) {
	for token, rest := nextToken(prefix); token != ""; token, rest = nextToken(rest) {
		if s = append(s, token); len(s) > maxShapeTokens {
			return nil
		}
	}
	return s
}

// strip removes a prefix of this shape from text, if it has one. Numbers may
// differ, and so may a few words of a long prefix: a level, a month, a thread.
func (s shape) strip(text string) string {
	rest, spare := text, len(s)/6
	for i, want := range s {
		got, after := nextToken(rest)
		switch {
		case got == "#" && i == len(s)-1 && after != "" && isDigit(after[0]):
			after = rest // a frame's own, where the first line was a Markdown heading
		case got == want, isNumeric(got) && isNumeric(want) && (len(s) > 1 || isDecimal(got) == isDecimal(want)):
		case spare > 0 && got != "" && isWordByte(got[0]) && isWordByte(want[0]):
			spare--
		case i > 0 && strings.Trim(strings.Join(s[i:], ""), "*+#/") == "":
			after = rest // these marks were the first line's own
		default:
			return text
		}
		rest = after
	}
	if len(s) > 0 && (s[len(s)-1] == `"` || s[len(s)-1] == "'") { // a field of a CSV row, or an item of a list
		rest = strings.TrimSuffix(strings.TrimSuffix(rest, ","), s[len(s)-1])
	}
	return strings.TrimPrefix(rest, " ")
}

// stripStart removes the words that text shares with the start of the shape. The rest of
// the shape may have been the first line's own, like "java.lang.Error:" before a signal.
func (s shape) stripStart(text string) string {
	stripped, rest := text, text
	for _, want := range s {
		got, after := nextToken(rest)
		if got != want && (!isNumeric(got) || !isNumeric(want)) {
			break
		}
		if rest = after; strings.HasPrefix(rest, " ") {
			stripped = rest[1:]
		}
	}
	return stripped
}

func nextToken(text string) (token, rest string) {
	text = strings.TrimLeft(text, " ")
	end := 0
	for end < len(text) && isWordByte(text[end]) {
		end++
	}
	end = min(max(end, 1), len(text))
	return text[:end], text[end:]
}

func isWordByte(c byte) bool { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' || c >= 0x80 }

func isNumeric(token string) bool { return strings.ContainsAny(token, "0123456789") }

func isDecimal(token string) bool { return strings.Trim(token, "0123456789") == "" }
