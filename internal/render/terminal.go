package render

import (
	"context"
	"io"
	"strings"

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
// longer than a line stays whole, so that it can be copied. Chinese breaks between any two characters.
func (s screen) paragraph(lead string, tone notation.Tone, text string) {
	room := s.columns - columnsOf(lead)
	for text != "" {
		line, rest := cutColumns(text, room)
		if end := strings.LastIndexFunc(line, func(r rune) bool { return r == ' ' || runeColumns(r) == 2 }); rest != "" && rest[0] != ' ' && end > 0 {
			line, rest = text[:end], text[end:]
		} else if rest != "" {
			word, after, _ := strings.Cut(rest, " ")
			line, rest = line+word, after
		}
		s.Line(s.Paint(notation.Faint, lead), s.Paint(tone, line))
		lead, text = padded("", columnsOf(lead)), strings.TrimLeft(rest, " ")
	}
}

// A cell is a piece of a table's row.
type cell struct {
	text string
	tone notation.Tone
	// keepsEnd is for a name or a path.
	keepsEnd bool
}

// layOut returns the widths of a table's columns, with two spaces between them. The widest give way first.
func (s screen) layOut(rows [][]cell) (widths []int) {
	for _, row := range rows {
		for i, c := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = min(max(widths[i], columnsOf(c.text)), s.columns)
		}
	}
	for {
		total, widest := -2, 0
		for i, w := range widths {
			if w > 0 {
				total += w + 2
			}
			if w >= widths[widest] {
				widest = i
			}
		}
		if total <= s.columns {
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
