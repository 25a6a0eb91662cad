package logs

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"epitaph/internal/substring"
)

// lineBreaks are the ways to write a line end without ending the line.
var lineBreaks = []struct {
	mark      string
	ambiguous bool // the mark also occurs for other reasons
	decode    func(string) string
}{
	{`\n`, true, decodeBackslashes},
	{"#012", true, strings.NewReplacer("#012", "\n", "#011", "\t", "#015", "").Replace}, // rsyslog
	{"<br", false, func(text string) string { return htmlBreak.replace(text, "\n") }},
	{"&#", false, func(text string) string { return entityBreak.replace(text, "\n") }},
}

var (
	htmlBreak      = expect(`<br ?/?>`)
	entityBreak    = expect(`&#(?:10|x0?[aA]);`)
	stringArgument = expect(`=(?: |&nbsp;)?0xHEX(?: |&nbsp;)(?:<[^"]*> )?(?:"|&#34;|&quot;)[^"]*$`)
	// Some tools number frames with three digits or more.
	twelfthFrame = expect(`(?:^|\s)#012\d*\s+(?:pc|0x)`)
)

// unpack returns the lines that were packed into one: as JSON, or with escaped line ends.
func (s *source) unpack(text string) (lines []string, isJSON bool) {
	if values, ok := s.jsonMessages(text); ok {
		for _, value := range values {
			for part := range strings.SplitSeq(strings.TrimSuffix(value, "\n"), "\n") {
				lines = append(lines, s.splitEscaped(cleanBytes(part))...)
			}
		}
		return lines, true
	}
	return s.splitEscaped(text), false
}

// splitEscaped splits text at escaped line ends if a report goes on after one.
// Otherwise they are part of the line, like a string argument in gdb.
func (s *source) splitEscaped(text string) []string {
	if s.inExport && hasAnyPrefix(text, " ", "#") {
		return []string{text} // a frame, whose path may be C:\new
	}
	for _, lineBreak := range lineBreaks {
		_, after, found := strings.Cut(text, lineBreak.mark)
		if !found || lineBreak.ambiguous && (s.cuesIn(after)&^lastWordsCue == 0 && !mayHoldUnknownStack(text, lineBreak.mark) || isOwnText(text, lineBreak.mark)) {
			continue
		}
		lines := strings.Split(lineBreak.decode(text), "\n")
		if len(lines) == 1 {
			continue
		}
		for i := range lines {
			lines[i] = cleanBytes(lines[i])
		}
		if quote := strings.IndexByte(text, '"'); quote >= 0 && quote < len(text)-len(after) && text[max(quote-1, 0)] != '\\' && strings.Count(lines[0], `"`)%2 == 1 {
			_, lines[0], _ = strings.Cut(lines[0], `"`) // up to the start of the string that held them
		}
		if last := &lines[len(lines)-1]; strings.Count(*last, `"`)%2 == 1 {
			*last = (*last)[:strings.LastIndexByte(*last, '"')] // the end of the string that held them
		}
		return lines
	}
	return []string{text}
}

// mayHoldUnknownStack reports whether a line with no cue is worth unpacking for the last reader.
func mayHoldUnknownStack(text, mark string) bool {
	return strings.Count(text, mark) > 2 && substring.ContainsAny(text, "tack", "acktrace") && mayBeLooseFrame(text)
}

// isOwnText reports whether what looks like an escaped line end is a frame's number, or is in a debugger's string argument or a Windows path.
func isOwnText(text, mark string) bool {
	if mark == "#012" {
		return twelfthFrame.in(text) && strings.Count(text, mark) == 1
	}
	before, _, _ := strings.Cut(text, mark)
	return stringArgument.in(before) || drivePath.in(before+mark)
}

var (
	// {"log":"...  or  "message": "...  or  "...",
	jsonLine = expect(`^\s*(?:[\[{]+\s*"|"[^"]*"\s*:\s*["\[{]|"(?:[^"\\]|\\.)*"\s*[,\]]*\s*$)`)
	// messageKeys name the field with the text in Docker's, journald's, Android Studio's and others' JSON logs.
	messageKeys = []string{"log", "message", "msg", "text", "textpayload", "line", "body", "stack", "stacktrace", "stack_trace", "backtrace"}
)

// jsonMessages returns the strings in a line of JSON that may be log text. The
// line need not be a whole document, so its strings are found by their quotes.
func (s *source) jsonMessages(text string) (values []string, ok bool) {
	if !hasAnyPrefix(strings.TrimLeft(text, " \t"), `"`, "{", `["`, "[{") || !jsonLine.in(truncate(text, maxLine)) && !strings.HasSuffix(text, `"`) {
		return nil, false
	}
	key := ""
	for {
		before, literal, rest, found := cutJSONString(text)
		if !found {
			return values, true
		}
		if text = rest; strings.HasPrefix(strings.TrimLeft(rest, " "), ":") {
			key = strings.ToLower(literal)
			continue
		}
		value := decodeBackslashes(literal)
		if !strings.Contains(before, ":") || strings.Contains(before, "[") || slices.Contains(messageKeys, key) || s.cuesIn(value) != 0 {
			values = append(values, value)
		}
	}
}

// cutJSONString cuts text around its first string. One that was cut short runs to the end.
func cutJSONString(text string) (before, literal, after string, found bool) {
	before, text, found = strings.Cut(text, `"`)
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return before, text[:i], text[i+1:], found
		}
	}
	return before, text, "", found
}

// decodeBackslashes reads the escapes of a JSON, Java or Python string, and leaves any other as it is.
func decodeBackslashes(text string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		out.WriteString(before)
		if !found || after == "" {
			return out.String()
		}
		text = after[1:]
		if i := strings.IndexByte(`ntr"'/\`, after[0]); i >= 0 {
			out.WriteString([]string{"\n", "\t", "", `"`, "'", "/", `\`}[i])
		} else if r, size := unicodeEscape(after); size > 0 {
			out.WriteRune(r)
			text = after[size:]
		} else {
			out.WriteByte('\\')
			text = after
		}
	}
}

// unicodeEscape reads "u003e", or a pair of surrogates, and returns how many bytes that took.
func unicodeEscape(text string) (r rune, size int) {
	unit := func(text string) rune {
		if len(text) < 5 || text[0] != 'u' {
			return -1
		}
		value, err := strconv.ParseUint(text[1:5], 16, 16)
		if err != nil {
			return -1
		}
		return rune(value)
	}
	switch r = unit(text); {
	case r < 0:
		return 0, 0
	case utf16.IsSurrogate(r) && len(text) >= 11 && text[5] == '\\':
		return utf16.DecodeRune(r, unit(text[6:])), 11
	}
	return r, 5
}

// The marks around a block of code in Markdown, Jira, forums and XML, and the end of a block in HTML.
var blockMark = expect("```|" + `\{(?:code(?::[^{}]*)?|noformat)\}|\[/?code\]|<!\[CDATA\[|\]\]>(?:<|$)|</(?:div|p|li|tr|summary|details)>`)

// closesBlock spares the XML files of a build folder the regular expression.
func closesBlock(text string) bool {
	return hasClosingTag(text, "div>", "p>", "li>", "tr>", "summary>", "details>")
}

func hasClosingTag(text string, ends ...string) bool {
	for found := true; found; {
		if _, text, found = strings.Cut(text, "</"); found && hasAnyPrefix(text, ends...) {
			return true
		}
	}
	return false
}

// splitBlocks cuts text at those marks, which people put on the first and last line of a log.
func splitBlocks(text string) []string {
	if !substring.ContainsAny(text, "```", "{code", "{noformat", "code]", "CDATA[", "]]>") && !closesBlock(text) {
		return []string{text}
	}
	blocks := slices.DeleteFunc(blockMark.regexp().Split(text, -1), func(block string) bool { return block == "" })
	if len(blocks) == 0 {
		return []string{""}
	}
	return blocks
}
