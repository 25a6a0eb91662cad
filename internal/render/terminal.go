package render

import (
	"context"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/width"

	"epitaph/internal/notation"
)

// Terminal is the screen that Short and List write for.
type Terminal struct {
	Colour bool
	// Columns is 0 where lines may be of any length.
	Columns int
}

// A screen writes text that is printable already, and keeps it within the columns.
type screen struct {
	*notation.Writer
	columns int
}

func (t Terminal) open(ctx context.Context, w io.Writer) screen {
	const narrowest, unlimited = 40, 1 << 20
	if t.Columns == 0 {
		t.Columns = unlimited
	}
	return screen{notation.NewWriter(ctx, w, t.Colour), max(t.Columns, narrowest)}
}

func runeColumns(r rune) int {
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

func columnsOf(text string) (n int) {
	for _, r := range text {
		n += runeColumns(r)
	}
	return n
}

// cutColumns splits text after at most n columns.
func cutColumns(text string, n int) (head, rest string) {
	for i, r := range text {
		if n -= runeColumns(r); n < 0 {
			return text[:i], text[i:]
		}
	}
	return text, ""
}

// fitStart keeps the start of a text that is too long, and fitEnd its end, which in a name or a path tells most.
func fitStart(text string, n int) string {
	if columnsOf(text) <= n {
		return text
	}
	head, _ := cutColumns(text, n-1)
	return head + "…"
}

func fitEnd(text string, n int) string {
	excess := columnsOf(text) - n
	if excess <= 0 {
		return text
	}
	_, rest := cutColumns(text, excess+2)
	return "…" + rest
}

func padded(text string, n int) string { return text + strings.Repeat(" ", max(0, n-columnsOf(text))) }

// paragraph wraps text after a lead, and indents its later lines as far. A path or a command that is
// longer than a line stays whole, so that it can be copied.
func (s screen) paragraph(lead string, tone notation.Tone, text string) {
	room := s.columns - columnsOf(lead)
	for text != "" {
		line, rest := cutLine(text, room)
		s.Line(s.Paint(notation.Faint, lead), s.Paint(tone, line))
		lead, text = padded("", columnsOf(lead)), strings.TrimLeft(rest, " ")
	}
}

// cutLine splits text at the last break within n columns, or else at the first one after them.
func cutLine(text string, n int) (line, rest string) {
	fitting, _ := cutColumns(text, n)
	if fitting == text {
		return text, ""
	}
	end, before := 0, rune(0)
	for i, r := range text {
		if i > len(fitting) && end > 0 {
			break
		}
		if i > 0 && mayBreak(before, text[i:]) {
			end = i
		}
		before = r
	}
	if end == 0 {
		return text, ""
	}
	return text[:end], text[end:]
}

// No line starts with a closing mark or ends with an opening one (Unicode's UAX #14, rules LB13 and LB14).
const (
	wideClosingMarks = "，。、；：！？）】》」』”’"
	closingMarks     = wideClosingMarks + ",.;:!?)]…"
	openingMarks     = "（【《「『“‘(["
)

// mayBreak allows a break at a space, and on either side of a Chinese character.
func mayBreak(before rune, rest string) bool {
	next, _ := utf8.DecodeRuneInString(strings.TrimLeft(rest, " "))
	switch {
	case before == ' ':
		return false
	case rest[0] == ' ':
		return !strings.ContainsRune(wideClosingMarks, next)
	}
	return (runeColumns(before) == 2 || runeColumns(next) == 2) && !strings.ContainsRune(closingMarks, next) && !strings.ContainsRune(openingMarks, before)
}

// A cell is a piece of a table's row.
type cell struct {
	text string
	tone notation.Tone
	// keepsEnd is for a name or a path.
	keepsEnd bool
}

// layOut returns the widths of a table's columns, with two spaces between them. The widest give way first.
// A column with a doubt in it is never cut.
func (s screen) layOut(rows [][]cell) (widths []int) {
	const narrowest = 6
	hasDoubt := map[int]bool{}
	for _, row := range rows {
		for i, c := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = min(max(widths[i], columnsOf(c.text)), s.columns)
			hasDoubt[i] = hasDoubt[i] || c.tone == notation.Warning
		}
	}
	for {
		total, widest := -2, -1
		for i, w := range widths {
			if w > 0 {
				total += w + 2
			}
			if !hasDoubt[i] && w > narrowest && (widest < 0 || w >= widths[widest]) {
				widest = i
			}
		}
		if total <= s.columns || widest < 0 {
			return widths
		}
		widths[widest]--
	}
}

func (s screen) row(widths []int, row []cell) {
	var line strings.Builder
	for i, c := range row {
		if widths[i] == 0 {
			continue
		}
		text := fitStart(c.text, widths[i])
		if c.keepsEnd {
			text = fitEnd(c.text, widths[i])
		}
		line.WriteString(s.Paint(c.tone, text) + padded("", widths[i]-columnsOf(text)+2))
	}
	s.Line(strings.TrimRight(line.String(), " "))
}

func (s screen) table(rows [][]cell) {
	widths := s.layOut(rows)
	for _, row := range rows {
		s.row(widths, row)
	}
}
