package logs

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// The tools of Windows print wide tables, whose rows are known by how they start. That is surer evidence of a wrap than wrapped.go has.

const (
	windbgRowStart = `(?:[0-9a-f]{2,3} )?(?:\(Inline|` + windbgWide + ` ` + windbgWide + `)`
	obsRowStart    = `[0-9A-F]{16}(?: [0-9A-F]{16} [0-9A-F]{16} |-[0-9A-F]{16} )`
	c10RowStart    = `[0-9A-F]{16}(?:[0-9A-F]{16}| <unknown symbol address>) `
	unityRowStart  = `[A-Za-z]:\\[^:]+:[^\\ ]|0x[0-9A-F]{16} \(|ERROR: SymGet`
	studioRowStart = `(?:\[Inline Frame\] )?[\w.-]+(?: [A-Z]\w+)?\.(?i:dll|exe)!.*\(|\[External Code\]|(?:Unhandled e|E)xception (?:thrown )?at 0x`
	eventRowStart  = `Faulting \w+ |[错出][误错]\pL*(?: ID)?[:：]|异常代码`
	otherRowStart  = `<(?:CallStack|ErrorMessage)>|Exception raised from .*[A-Z]:\\|0xHEX - 0xHEX [A-Z]:`
)

var (
	wideRow = expect(`^(?:` + strings.Join([]string{windbgRowStart, obsRowStart, c10RowStart, unityRowStart, studioRowStart, eventRowStart, otherRowStart}, "|") + `)`)
	// A row that ends so has all its columns, or needs no more.
	wideRowEnd = expect(`(?:\+0xHEX|!0xHEX|[\]>'.]|\.(?i:dll|exe|pdb)|0x[0-9a-f` + "`" + `]{8,17}|C\+\+|Unknown|[\d:]\)|first\):|\) \w+|\d\.\d+)$`)
	// What stands between rows.
	betweenRows = expect(`^(?:\d+:\d{3}|Thread |Stack |Loaded |={5}|<\w+>|</\w+>$|[A-Z_]+:|WARNING|[\w ]+: |#|[^ ]+[:：] )`)
)

var usualColumns = []int{80, 100, 120, 132}

// rejoinWideRow reports whether l is such a row, and was wrapped.
func (s *source) rejoinWideRow(l *line) (joined bool) {
	l.splitPrefix()
	for last := l.whole; s.peek(0) != nil && len(l.text) < maxLine; joined = true {
		next := s.peek(0)
		joint, ok := wideRowJoint(l, last, next)
		if !ok {
			break
		}
		l.text, l.raw, last = strings.TrimSpace(l.text+joint+next.text), l.raw+"\n"+next.raw, next.whole
		l.cues |= s.cuesIn(l.text)
		s.drop()
	}
	return joined
}

// wideRowJoint returns what stood between a wide row and next, if that was wrapped off it. last is the row's latest piece.
func wideRowJoint(l *line, last string, next *line) (joint string, ok bool) {
	if next.pause || next.runOn || len(last) < 30 || !wideRow.in(l.text) {
		return "", false
	}
	next.splitPrefix()
	isFull := slices.Contains(usualColumns, utf8.RuneCountInString(last)) || slices.Contains(usualColumns, len(last))
	switch {
	case next.prefixed || next.text == "" || wideRow.in(next.text) && !strings.HasPrefix(next.text, "0000") || wideRow.in(next.text) && wideRowEnd.in(l.text):
		return "", false
	case isFull && len(next.whole) <= len(last) && !strings.HasPrefix(last, ">") && (!wideRowEnd.in(l.text) || !betweenRows.in(next.text)):
		if strings.HasSuffix(last, " ") || strings.HasPrefix(next.whole, " ") {
			joint = " "
		}
		return joint, true
	}
	isRest := !wideRowEnd.in(l.text) && !betweenRows.in(next.text) || strings.HasPrefix(next.text, "[") && strings.Contains(l.text, "!") || openBrackets(l.text) > 0
	return " ", isRest && len(last) <= widestMail && overflows(last, next, narrowestWrap)
}
