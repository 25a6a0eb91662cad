package symbolize

import (
	"slices"

	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/platform"
)

// statusOrder ranks what a library's frames and crashes can say of it: first
// what waits for the user's choice, then the most that its file gave.
var statusOrder = []crash.Status{
	crash.Ambiguous, crash.Resolved, crash.NameOnly, crash.Unreadable, crash.Stripped,
	crash.NoBase, crash.Outside, crash.Mismatch, crash.Missing, "",
}

// matchOrder has the least sure match first.
var matchOrder = []crash.Match{crash.Forced, crash.ByName, crash.AsGiven, crash.ByEvidence, crash.ByBuildID, ""}

func before[T comparable](order []T, a, b T) bool {
	return slices.Index(order, a) < slices.Index(order, b)
}

// outcome is what became of the frames of one crash in one module.
type outcome struct {
	platform.Advisor
	frames int
	// Of those that the log gives no line, linkedIn can have none, and wanting are the others.
	linkedIn, wanting int
	status            crash.Status
	reason            message.Message
}

func (s *symbolizer) outcomeOf(m *crash.Module) *outcome {
	if s.outcomes[m] == nil {
		o := &outcome{Advisor: platform.Advisor{Crash: s.Crash, Module: m}, status: m.Status, reason: m.Reason}
		if m.Status == crash.Missing && m.Reason.IsZero() {
			o.reason = o.Missing()
		}
		s.outcomes[m] = o
	}
	return s.outcomes[m]
}

func (o *outcome) add(f *crash.Frame, status crash.Status, reason message.Message) {
	o.frames++
	if reason.Key == message.LinkedInCode {
		o.linkedIn++
		reason = message.Message{}
		if status == crash.NameOnly {
			reason = o.NoLines(nil)
		}
	} else if !f.HasLoggedLine() {
		o.wanting++
	}
	if before(statusOrder, status, o.status) {
		o.status, o.reason = status, reason
	}
}

// libraryList merges the modules of all crashes by key, in the order in which they first appear.
type libraryList struct {
	keys  []string
	byKey map[string][]*outcome
}

func newLibraryList() *libraryList { return &libraryList{byKey: map[string][]*outcome{}} }

func (list *libraryList) add(c *crash.Crash, outcomes map[*crash.Module]*outcome) {
	for _, m := range c.Modules {
		if outcomes[m] == nil {
			continue
		}
		if list.byKey[m.Key] == nil {
			list.keys = append(list.keys, m.Key)
		}
		list.byKey[m.Key] = append(list.byKey[m.Key], outcomes[m])
	}
}

func (list *libraryList) describe() (libraries []crash.Library) {
	for _, key := range list.keys {
		libraries = append(libraries, describe(list.byKey[key]))
	}
	return libraries
}

func describe(outcomes []*outcome) crash.Library {
	lead, leastSure := outcomes[0], outcomes[0].Module
	l := crash.Library{Key: leastSure.Key, BuildID: leastSure.ID.String(), IDKind: leastSure.ID.Kind(), ABI: lead.Crash.Arch, Owner: leastSure.Owner, Files: candidates(outcomes)}
	for _, o := range outcomes {
		l.Frames, l.Entries = l.Frames+o.frames, append(l.Entries, o.Module.Entries...)
		if before(statusOrder, o.status, lead.status) {
			lead = o
		}
		if before(matchOrder, o.Module.Match, leastSure.Match) {
			leastSure = o.Module
		}
	}
	slices.Sort(l.Entries)
	l.Release = lead.Module.Release
	l.Module, l.Status, l.Match, l.Reason, l.Entries = lead.Module.Name, lead.status, leastSure.Match, leastSure.Caveat, slices.Compact(l.Entries)
	if lead.status != crash.Resolved {
		l.Reason, l.Command = lead.reason, lead.Command()
	}
	if lead.status == crash.Missing && lead.linkedIn > 0 && !slices.ContainsFunc(outcomes, func(o *outcome) bool { return o.wanting > 0 }) {
		l.Reason = message.LinkedInCode.Say()
	}
	return l
}

func candidates(outcomes []*outcome) (all []crash.Candidate) {
	for _, o := range outcomes {
		all = append(all, o.Module.Files...)
	}
	return listedOnce(all)
}

// listedOnce lists each file once, the used ones first.
func listedOnce(all []crash.Candidate) (list []crash.Candidate) {
	listed := map[[2]string]bool{}
	for _, used := range []bool{true, false} {
		for _, c := range all {
			if file := [2]string{c.File, string(c.ABI)}; c.Used == used && !listed[file] {
				listed[file], list = true, append(list, c)
			}
		}
	}
	return list
}
