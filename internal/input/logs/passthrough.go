package logs

import (
	"cmp"
	"slices"

	"epitaph/internal/crash"
)

// A passer hands on, as they were saved, the lines of a stream that are part of no crash.
type passer struct {
	pass   func(line string)
	unread []savedLine
	// held has the lines that each open draft took or may yet take. They are handed on if it comes to nothing.
	held map[*draft][]*heldLine
}

// A heldLine may have two holders, since a native crash and a Java exception can start with the same words.
type heldLine struct {
	savedLine
	holders int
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
			for d, lines := range p.held {
				if d.Crash == c {
					p.held[d] = slices.DeleteFunc(lines, func(l *heldLine) bool { return l.number <= d.lastLine })
				}
			}
			return yield(c)
		}
}

// settle deals with the lines that the reader has got past, and with the drafts that it has dropped.
func (p *passer) settle(r *reader, number int) {
	if p == nil {
		return
	}
	live := slices.Concat(r.drafts, r.java.ended)
	var takers []*draft
	for _, d := range r.drafts {
		if d.lastLine == number {
			takers = append(takers, d)
		}
	}
	for _, t := range r.java.open {
		live = append(live, t.draft)
		if t.fatal && (t.lastLine == number || len(t.unread) > 0 && t.unread[len(t.unread)-1].number == number) {
			takers = append(takers, t.draft)
		}
	}
	p.release(live)
	for ; len(p.unread) > 0 && p.unread[0].number <= number; p.unread = p.unread[1:] {
		l := &heldLine{p.unread[0], len(takers)}
		for _, d := range takers {
			p.held[d] = append(p.held[d], l)
		}
		if len(takers) == 0 {
			p.pass(l.text)
		}
	}
}

// release hands on the lines that no live draft holds.
func (p *passer) release(live []*draft) {
	var free []*heldLine
	for d, lines := range p.held {
		if slices.Contains(live, d) {
			continue
		}
		for _, l := range lines {
			if l.holders--; l.holders == 0 {
				free = append(free, l)
			}
		}
		delete(p.held, d)
	}
	slices.SortStableFunc(free, func(a, b *heldLine) int { return cmp.Compare(a.number, b.number) })
	for _, l := range free {
		p.pass(l.text)
	}
}
