package logs

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Mail programs wrap long lines between words, and terminals at a column. Joining
// two lines that were never one loses a frame, so it takes evidence: either the
// text makes no sense apart, or the lines around show the width that they were cut to.

const (
	narrowestWrap = 60 // no one wraps at fewer columns
	widestMail    = 80
	maxWraps      = 32 // of one line
	wrapLookahead = 24 // lines in which to confirm a width
)

// rejoin appends to l the lines that were wrapped off it.
func (s *source) rejoin(l *line) {
	l.splitPrefix()
	last := l.whole
	for range maxWraps {
		next := s.peek(0)
		if next == nil || len(l.text)+len(next.text) > maxLine || !mayContinue(l, next) {
			return
		}
		switch {
		case s.cutAtColumn(l, last, next):
			// Copying loses a space at either end of a row.
			if utf8.RuneCountInString(next.whole)+1 == s.columns && hasAnySuffix(last, ",", ":") {
				next.whole = " " + next.whole
			}
			if strings.HasSuffix(last, " ") || strings.HasPrefix(next.whole, " ") || utf8.RuneCountInString(last) < s.columns {
				l.text += " "
			}
		case endsInAppFolder.in(l.text) && startsRestOfPath.in(next.text):
		case overflows(last, next, narrowestWrap) && (completes(l, next) || s.cutBetweenWords(l, last, next)):
			l.text += " "
		default:
			return
		}
		l.text = strings.TrimSpace(l.text + next.text)
		l.raw += "\n" + next.raw
		l.cues |= s.cuesIn(l.text)
		last = next.whole
		s.drop()
	}
}

var standsAlone = expect(`^(?:\(gdb\)|\(lldb\)|backtrace:|stack:|Cause: |(?:de)?allocated by thread|Found by: |\w+\|\w|(?:[*+] )?(?:native: |frame |thread )?# ?\d+[ :,]|at [\w$.]+\(|@ 0x|[A-Z]\w\w? ?=0x)`)

// mayContinue reports whether next has no sign of being a line in its own right.
func mayContinue(l, next *line) bool {
	if next.pause || next.runOn {
		return false
	}
	if next.splitPrefix(); next.prefixed || next.text == "" || standsAlone.in(next.text) || startsOwnLine.in(next.text) && (next.text != ")" || openBrackets(l.text) == 0) {
		return false
	}
	first, _, _ := strings.Cut(l.text, " ")
	return len(first) < 2 && !isNumeric(first) || newShape(first).strip(next.text) == next.text // or they share a prefix
}

// overflows reports whether next's first word would not have fitted on the line before.
func overflows(last string, next *line, width int) bool {
	word, _, _ := strings.Cut(next.text, " ")
	return len(last)+1+len(word) > width
}

var (
	endsMidFrame = expect(`(?:# ?\d+|\bpc|\bnative:|\bFatal)$`)
	// #00 pc 000520b4 | /system/lib/libdvm.so
	endsAtAddress = expect(`(?:\bpc (?:0x)?|#\d+:? 0x|@ 0x|\bfp 0x)HEX$`)
	startsModule  = expect(`^(?:[/\[<(]|in |[^ ]+\.(?:so|apk|odex|oat)\b)`)
	// A browser breaks Android's long paths at a hyphen.
	endsInAppFolder  = expect(` /data/app/[^ ]*(?:/[^ /.]*|/\w+(?:\.\w+)*\.(?:\w{4,}|app)[\w=-]*|-)$`)
	startsRestOfPath = expect(`^[^ /][^ ]*/[^ ]*\.(?:so|apk|odex)(?: |$)`)
	endsMidPhrase    = expect(`(?:,| in| at| from| \+| addr| code| signal| address| virt| build-id| with| without| protection| name:| tid:| >>>| fingerprint:| message:)$`)
	// (BuildId: 83cc), (tile::Cache::evict+212), [arm64-v8a::6542], [0x7f52cabd44]
	startsFrameTail = expect(`^(?:\((?:BuildId|offset |deleted|SEGV_|BUS_|ILL_|SI_|SIG|\?\?\?|/|0x|\(anonymous|void |pc HEX\)|[^ ]+:\d+\)|` +
		`[\w.+-]+ ?\+|[\w:~<.$-]+(?:[(<+]|\)$|\) \(Build))|\[(?:0xHEX\]|arm|x86)|>>> |<<<|fault addr|\+ 0x|_kDart)`)
)

// completes reports whether l or next makes no sense without the other.
func completes(l, next *line) bool {
	switch {
	case strings.HasSuffix(l.text, ":?)") && strings.HasPrefix(next.text, "/"): // Unity's name, then the path
		return true
	case strings.HasPrefix(next.text, "[0x") && strings.Contains(l.text, "[0x"): // a frame in no module
		return false
	case endsBeforeTail.in(l.text) && startsTail.in(next.text):
		return true
	case startsFrameTail.in(next.text), endsMidFrame.in(l.text), openBrackets(l.text) > 0 && openBrackets(next.text) < 0:
		return true
	case opensCrash(next) || strings.Contains(l.text, "Abort message: '"):
		return false
	}
	return endsMidPhrase.in(l.text) || endsAtAddress.in(l.text) && startsModule.in(next.text) || openBrackets(l.text) > 0 ||
		strings.Contains(l.text, ">>>") && !strings.Contains(l.text, "<<<") && strings.HasSuffix(next.text, "<<<")
}

// openBrackets returns how many brackets outside quotes are open at the end of
// text. Round and square ones count together, since a range is written [a,b).
func openBrackets(text string) (depth int) {
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '\'' && !quoted && i+2 < len(text) && text[i+2] == '\'':
			i += 2
		case c == '"':
			quoted = !quoted
		case !quoted && (c == '(' || c == '['):
			depth++
		case !quoted && (c == ')' || c == ']'):
			depth--
		}
	}
	return depth
}

// window returns the lines after the present one, up to a pause or the first that is too wide.
func (s *source) window(tooWide func(*line) bool) (lines []*line) {
	for i := range wrapLookahead {
		next := s.peek(i)
		if next == nil || next.pause {
			break
		}
		if next.splitPrefix(); tooWide(next) {
			break
		}
		lines = append(lines, next)
	}
	return lines
}

var (
	endsLikeFrame = expect(`(?:[)\]'.]|<<<|\.(?:so|odex|oat|apk)[.\d]*|\w:\d+)$`)
	followsName   = expect(`^(?:[(\[+]|const\b|(?:at|from|in) |[^ ]+:\d+(?: \(|$))`)
)

// cutBetweenWords reports whether l is one of several full lines in a text as narrow as a mail.
func (s *source) cutBetweenWords(l *line, last string, next *line) bool {
	// A single word may be of any length.
	widthOf := func(whole string) int {
		if strings.Contains(strings.Trim(whole, "> "), " ") {
			return len(whole)
		}
		return 0
	}
	isRest := func(l, next *line) bool {
		return mayContinue(l, next) && !opensCrash(next) && !strings.HasPrefix(strings.TrimLeft(next.whole, ">"), "  ")
	}
	if widthOf(last) > widestMail || !isRest(l, next) || !strings.Contains(l.text, " ") || endsLikeFrame.in(l.text) && !followsName.in(next.text) {
		return false
	}
	if s.mailWidth == 0 {
		window, width := s.window(func(l *line) bool { return widthOf(l.whole) > widestMail }), max(widthOf(last), narrowestWrap+10)
		for _, after := range window {
			width = max(width, widthOf(after.whole))
		}
		cuts, before := 0, l
		for _, after := range window {
			if before.cues != 0 && overflows(before.whole, after, width) && isRest(before, after) {
				cuts++
			}
			before = after
		}
		if after := s.peek(len(window)); cuts < 2 || len(window) < wrapLookahead && after != nil && after.cues != 0 {
			return false
		}
		s.mailWidth = width
	}
	return overflows(last, next, s.mailWidth)
}

// cutAtColumn reports whether a terminal cut a line between last and next.
func (s *source) cutAtColumn(l *line, last string, next *line) bool {
	width := utf8.RuneCountInString(last)
	if width+1 == s.columns && hasAnySuffix(last, ",", ":", "=") {
		width++
	}
	if width < narrowestWrap || utf8.RuneCountInString(next.whole) > width || opensCrash(next) && openBrackets(l.text) == 0 && opensCrash(l) {
		return false
	}
	if width != s.columns && s.isTerminalWidth(l, last, width) {
		s.columns = width
	}
	return width == s.columns
}

var (
	endsLikeLine   = expect(`(?:[ )\]']|\.(?:so|apk|odex|oat)[.\d]*|:\d+| (?:0x)?(?:[0-9a-f]{8}){1,2})$`)
	soVersion      = expect(`^(?:\.\d+)+$`)
	startsLikeLine = expect(`^(?:\s|> |\(\w|(?:at|from|in) )`)
)

// isTerminalWidth reports whether, from last on, lines are cut in mid-word at this width.
func (s *source) isTerminalWidth(l *line, last string, width int) bool {
	if strings.HasSuffix(last, ".so") && soVersion.in(s.peek(0).whole) {
		return true
	}
	if endsLikeLine.in(last) && openBrackets(l.text) == 0 {
		return false // which spares most lines the look ahead
	}
	cuts := 0
	// At a usual width, one cut inside brackets or inside a number is enough.
	if next := s.peek(0); slices.Contains(usualColumns, width) && (openBrackets(l.text) > 0 || isHex(last[len(last)-1:]+next.whole) || endsInValue.in(last)) {
		cuts = 2
	}
	for _, next := range s.window(func(l *line) bool { return utf8.RuneCountInString(l.whole) > width }) {
		if utf8.RuneCountInString(last) == width && mayContinue(l, next) && (!opensCrash(next) || openBrackets(l.text) > 0) && !endsLikeLine.in(last) && !startsLikeLine.in(next.whole) {
			cuts++
		}
		l, last = next, next.whole
	}
	return cuts >= 2
}
