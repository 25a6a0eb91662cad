// Package imported makes the exports that are dropped back one more source of
// answers: it pairs their crashes with those at hand, and files what they say.
package imported

import (
	"slices"

	"epitaph/internal/crash"
	"epitaph/internal/locate"
)

// maxRivals is how many crashes of the same signal and depth one report's crash is compared with.
const maxRivals = 20_000

// Merge returns the located crashes of logs, and those of reports that are no copy of
// one before them. Each has what the reports say of it in its own and its frames' Reported.
func Merge(logged, reported []*crash.Crash) []*crash.Crash {
	if len(reported) == 0 {
		return logged
	}
	var views []*view
	rivals := map[outline][]*view{}
	add := func(v *view) { views, rivals[v.outline()] = append(views, v), append(rivals[v.outline()], v) }
	// claimedUpTo is how many of a list's first rivals a report has taken. Without it, a report of many like crashes takes quadratic time.
	type list struct {
		outline
		source string
	}
	claimedUpTo := map[list]int{}
	for _, c := range logged {
		add(viewOf(c))
	}
	// One report may hold many crashes that look alike once redacted, so each is the copy of another original.
	type claim struct {
		original *view
		source   string
	}
	claimed := map[claim]bool{}
	known := answers{atPlace: map[place][]answer{}, passedOver: map[*crash.Frame][]string{}}
	for _, c := range fullestFirst(reported) {
		copied := viewOf(unanswered(c))
		original, stacks := copied, copied.stacksIn(copied)
		own := list{copied.outline(), c.Source}
		alike := rivals[own.outline][claimedUpTo[own]:]
		for len(alike) > 0 && claimed[claim{alike[0], c.Source}] {
			alike = alike[1:]
			claimedUpTo[own]++
		}
		if isRequest(c) {
			alike = views // its stacks are cut short
		}
		for _, rival := range alike[:min(len(alike), maxRivals)] {
			if claimed[claim{rival, c.Source}] {
				continue
			}
			if pairs := copied.stacksIn(rival); pairs != nil {
				original, stacks = rival, pairs
				break
			}
		}
		claimed[claim{original, c.Source}] = true
		if original == copied {
			add(copied)
		}
		known.learn(c, copied, original.crash, stacks)
	}
	crashes := make([]*crash.Crash, len(views))
	for i, v := range views {
		crashes[i] = v.crash
		known.offer(v)
	}
	return crashes
}

// fullestFirst puts a whole copy of a crash before a redacted one, and that before a request.
func fullestFirst(reported []*crash.Crash) []*crash.Crash {
	lacks := map[*crash.Crash]int{}
	for _, c := range reported {
		if c.Log == "" && c.PID == 0 {
			lacks[c] = 1
		}
		if isRequest(c) {
			lacks[c] = 2
		}
	}
	return slices.SortedStableFunc(slices.Values(reported), func(a, b *crash.Crash) int { return lacks[a] - lacks[b] })
}

func isRequest(c *crash.Crash) bool {
	for f := range c.Frames {
		if f.Text == crash.OmittedFrame {
			return true
		}
	}
	return false
}

// unanswered returns a located copy of a report's crash, with the load addresses that its user gave worked in.
func unanswered(reported *crash.Crash) *crash.Crash {
	c := reported.Clone()
	c.Findings = nil
	locate.Crash(c)
	for f := range c.Frames {
		if f.BaseFrom == crash.BaseFromUser {
			c = c.Rebased()
			locate.Crash(c)
			break
		}
	}
	return c
}
