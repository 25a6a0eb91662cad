package logs

import (
	"maps"
	"slices"

	"epitaph/internal/crash"
)

// A passer hands on, as they were saved, the lines of a stream that are part of no crash.
type passer struct {
	pass   func(line string)
	unread []savedLine
	// held has the lines that each open draft took. They are handed on if it comes to nothing.
	held map[*draft][]string
}

// watch returns next and yield, so wrapped that the passer sees what goes through them.
func (p *passer) watch(next func() savedLine, yield func(*crash.Crash) bool) (func() savedLine, func(*crash.Crash) bool) {
	return func() savedLine {
			l := next()
			if !l.pause && !l.end {
				p.unread = append(p.unread, l)
			}
			return l
		}, func(c *crash.Crash) bool {
			maps.DeleteFunc(p.held, func(d *draft, _ []string) bool { return d.Crash == c })
			return yield(c)
		}
}

// settle deals with the lines that the reader has got past, and with the drafts that it has dropped.
func (p *passer) settle(r *reader, number int) {
	if p == nil {
		return
	}
	for d, lines := range p.held {
		if !slices.Contains(r.drafts, d) {
			for _, text := range lines {
				p.pass(text)
			}
			delete(p.held, d)
		}
	}
	taker := slices.IndexFunc(r.drafts, func(d *draft) bool { return d.lastLine == number })
	for ; len(p.unread) > 0 && p.unread[0].number <= number; p.unread = p.unread[1:] {
		if taker >= 0 {
			p.held[r.drafts[taker]] = append(p.held[r.drafts[taker]], p.unread[0].text)
		} else {
			p.pass(p.unread[0].text)
		}
	}
}
