package page

import (
	"context"
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/group"
	"epitaph/internal/memo"
	"epitaph/internal/message"
)

// Search narrows the groups, and the crashes inside each, to those that match. If the
// crash on screen does not, it turns to the first that does, in the same group if it can.
func (s *Screen) Search(ctx context.Context, query string) {
	s.query, s.groups = query, nil
	matches := matcher(ctx, query)
	var nearest []int
	for _, g := range s.Report.Groups {
		isOnScreen := s.isSelected(g)
		g.Crashes = slices.DeleteFunc(slices.Clone(g.Crashes), func(i int) bool { return !matches(s.Report.Crashes[i]) })
		if len(g.Crashes) == 0 {
			continue
		}
		slices.SortStableFunc(g.Crashes, func(a, b int) int { return group.CompareTimes(s.Report.Crashes[a], s.Report.Crashes[b]) })
		if s.groups = append(s.groups, g); nearest == nil || isOnScreen {
			nearest = g.Crashes
		}
	}
	if nearest != nil && !slices.Contains(nearest, s.selected) {
		s.selected = nearest[0]
	}
}

// SearchSummary tells a screen reader what the search found.
func (s *Screen) SearchSummary(ctx context.Context) string {
	return message.Label(ctx, "page.groups-found", len(s.groups))
}

// selectedGroup returns the group of the crash on screen, whole and as the search has narrowed it.
func (s *Screen) selectedGroup() (whole crash.Group, matching []int) {
	if i := slices.IndexFunc(s.groups, s.isSelected); i >= 0 {
		matching = s.groups[i].Crashes
	}
	return s.Report.Groups[slices.IndexFunc(s.Report.Groups, s.isSelected)], matching
}

// matcher returns what reports whether every word of the query is part of a crash's cause, its device,
// the name of its log, or a function, source file or library in it. Case does not matter.
func matcher(ctx context.Context, query string) func(*crash.Crash) bool {
	var words []func(*crash.Crash) bool
	for word := range strings.FieldsSeq(strings.ToLower(query)) {
		words = append(words, mentioning(ctx, word))
	}
	return func(c *crash.Crash) bool {
		return !slices.ContainsFunc(words, func(isIn func(*crash.Crash) bool) bool { return !isIn(c) })
	}
}

func mentioning(ctx context.Context, word string) func(*crash.Crash) bool {
	isIn := func(text string) bool { return strings.Contains(strings.ToLower(text), word) }
	has := func(texts ...string) bool { return slices.ContainsFunc(texts, isIn) }
	isInName := memo.Of(func(name string) bool {
		// Digits alone would find every line number.
		if file, isPlace := strings.CutSuffix(strings.TrimRight(name, "0123456789"), ":"); isPlace && !strings.Contains(word, ":") {
			name = file
		}
		return isIn(name)
	})
	return func(c *crash.Crash) bool {
		if has(c.Signature, c.Source, c.Signal, c.Message, c.Device, c.Fingerprint, group.SystemOf(c), group.ReleaseOf(c), c.Process, c.Time) || has(c.Causes...) {
			return true
		}
		for _, finding := range c.Findings {
			if has(finding.Kind, finding.Title.In(ctx), finding.Message.In(ctx)) {
				return true
			}
		}
		for name := range c.Names {
			if isInName(name) {
				return true
			}
		}
		return false
	}
}
