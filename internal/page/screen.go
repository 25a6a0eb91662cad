// Package page is the state and the markup of the live page: the crash on screen, the files and the Share dialog.
package page

import (
	"context"
	"slices"

	"epitaph/internal/crash"
	"epitaph/internal/group"
	"epitaph/internal/message"
	"epitaph/internal/render"
)

// Screen is a report as the page shows it: the list of groups, and one crash.
type Screen struct {
	Report *crash.Report
	Query  string

	choices    crash.Choices
	selected   int
	identities []string // of Report.Crashes
}

// Update shows a new report. It turns to a crash that is new, and otherwise stays on the same one.
func (s *Screen) Update(r *crash.Report, choices crash.Choices) {
	known := make(map[string]bool, len(s.identities))
	for _, identity := range s.identities {
		known[identity] = true
	}
	identities := make([]string, len(r.Crashes))
	for i, c := range r.Crashes {
		identities[i] = group.Identity(c)
	}
	selected := 0
	if s.selected < len(s.identities) {
		selected = max(0, slices.Index(identities, s.identities[s.selected]))
	}
	for _, group := range r.Groups {
		if fresh := slices.IndexFunc(group.Crashes, func(i int) bool { return !known[identities[i]] }); fresh >= 0 {
			selected = group.Crashes[fresh]
			break
		}
	}
	*s = Screen{Report: r, Query: s.Query, choices: choices, selected: selected, identities: identities}
}

// Select shows the crash of that index, if there is one.
func (s *Screen) Select(index int) {
	if index >= 0 && index < len(s.Report.Crashes) {
		s.selected = index
	}
}

// Selected is the index of the crash on screen.
func (s *Screen) Selected() int { return s.selected }

// Choices are those that the report was made with.
func (s *Screen) Choices() crash.Choices { return s.choices }

// SelectedReport is the report with the crash on screen alone.
func (s *Screen) SelectedReport() *crash.Report {
	r := &crash.Report{}
	if len(s.Report.Crashes) > 0 {
		r.Crashes, r.Libraries = []*crash.Crash{s.crash()}, render.LibrariesOf(s.crash(), s.Report)
	}
	return r
}

// Summary tells a screen reader what is on screen.
func (s *Screen) Summary(ctx context.Context) string {
	problems := ""
	if n := len(s.Report.AllProblems()); n > 0 {
		problems = " " + message.Label(ctx, "page.problem-count", n)
	}
	if len(s.Report.Crashes) == 0 {
		return message.Label(ctx, "page.no-crash-yet") + problems
	}
	frames, resolved := 0, 0
	for frame := range s.crash().Frames {
		frames++
		if frame.Status == crash.Resolved {
			resolved++
		}
	}
	return message.Label(ctx, "page.summary", len(s.Report.Crashes), render.Heading(ctx, s.crash()), resolved, frames) + problems
}

// SearchSummary tells a screen reader what the search found.
func (s *Screen) SearchSummary(ctx context.Context) string {
	return message.Label(ctx, "page.groups-found", len(s.matchingGroups()))
}

func (s *Screen) crash() *crash.Crash { return s.Report.Crashes[s.selected] }

func (s *Screen) isSelected(group crash.Group) bool {
	return slices.Contains(group.Crashes, s.selected)
}

func (s *Screen) selectedGroup() crash.Group {
	return s.Report.Groups[slices.IndexFunc(s.Report.Groups, s.isSelected)]
}

// matchingGroups returns the groups, each with only its crashes that the search matches.
func (s *Screen) matchingGroups() []crash.Group {
	if s.Query == "" {
		return s.Report.Groups
	}
	var groups []crash.Group
	for _, group := range s.Report.Groups {
		group.Crashes = slices.DeleteFunc(slices.Clone(group.Crashes), func(i int) bool {
			return !matches(s.Report.Crashes[i], s.Query)
		})
		if len(group.Crashes) > 0 {
			groups = append(groups, group)
		}
	}
	return groups
}

func (s *Screen) controls() *render.Controls {
	return &render.Controls{Choices: s.choices, SymbolFiles: symbolFiles(s.Report), Occurrences: occurrences(s)}
}
