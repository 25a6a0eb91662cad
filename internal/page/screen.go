// Package page is the state and the markup of the live page: the crash on screen, the choices, the files and the Share dialog.
package page

import (
	"context"
	"slices"

	"github.com/a-h/templ"

	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/render"
	"epitaph/internal/workspace"
)

// Screen is a report as the page shows it: the list of groups, and one crash.
type Screen struct {
	Workspace *workspace.Workspace
	Report    *crash.Report
	Choices   []Choice

	selected   int
	identities []string // of Report.Crashes
	query      string
	groups     []crash.Group // with the crashes that the query matches, each group's by time
	// problems has the newest first, and the first newProblems of them came with this report.
	problems    []message.Message
	newProblems int
	parts       *render.Parts
}

// Show puts a report from Resolve on screen. It turns to a crash that is new, and otherwise stays on the same one.
func (s *Screen) Show(ctx context.Context, r *crash.Report) {
	known, identities := setOf(s.identities), identitiesOf(r)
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
	s.Report, s.selected, s.identities = r, selected, identities
	// A search must not hide the crash on screen, or outlive its box.
	if len(r.Crashes) < 2 || !matcher(ctx, s.query)(r.Crashes[selected]) {
		s.query = ""
	}
	s.Search(ctx, s.query)
	s.takeProblems(r.AllProblems())
}

func (s *Screen) takeProblems(problems []message.Message) {
	told := map[string]bool{}
	for _, problem := range s.problems {
		told[problem.Error()] = true
	}
	var fresh, old []message.Message
	for _, problem := range problems {
		if told[problem.Error()] {
			old = append(old, problem)
		} else {
			fresh = append(fresh, problem)
		}
	}
	s.problems, s.newProblems = slices.Concat(fresh, old), len(fresh)
}

// HasNewProblems reports whether the last report brought a problem that the user has not been shown.
func (s *Screen) HasNewProblems() bool { return s.newProblems > 0 }

// Select shows the crash of that index, if there is one.
func (s *Screen) Select(index int) {
	if index >= 0 && index < len(s.Report.Crashes) {
		s.selected = index
	}
}

// Results is what the page shows for the files that were added. open has the ids of the parts that the user has open.
func (s *Screen) Results(open []string) templ.Component {
	s.parts = render.NewParts(open)
	return results(s)
}

// Crash is the part of Results that is about the crash on screen.
func (s *Screen) Crash(open []string) templ.Component {
	s.parts = render.NewParts(open)
	return s.article()
}

// Part is the content of a part that was closed in the last rendering.
func (s *Screen) Part(id string) templ.Component { return s.parts.Content(id) }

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
	if n := len(s.problems); n > 0 {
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

func (s *Screen) crash() *crash.Crash { return s.Report.Crashes[s.selected].Whole() }

func (s *Screen) isSelected(group crash.Group) bool {
	return slices.Contains(group.Crashes, s.selected)
}

func (s *Screen) article() templ.Component {
	return render.Crash(s.Report, s.selected, &render.Controls{
		Identity:    s.identities[s.selected],
		Parts:       s.parts,
		Choices:     s.choicesOnScreen(),
		SymbolFiles: symbolFiles(s.Report),
		ContentsOf:  s.Workspace.ContentsOf,
		HasSources:  slices.ContainsFunc(s.Report.Inputs, func(in crash.Input) bool { return in.Kind == crash.SourceInput }),
		HasFolder:   slices.ContainsFunc(dropsOf(s.Report), (*dropView).isFolder),
		Occurrences: occurrences(s),
	})
}
