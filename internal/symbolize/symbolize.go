// Package symbolize answers each frame from the best of its sources: its module's
// library, the log's own names, or a report that was dropped back.
package symbolize

import (
	"cmp"
	"slices"

	"epitaph/internal/crash"
	"epitaph/internal/library"
	"epitaph/internal/message"
	"epitaph/internal/names"
	"epitaph/internal/platform"
)

// Inputs is what answers come from.
type Inputs struct {
	Accepted library.Accepted
	Scope    crash.Scope
	// Progress, if set, is called before each library is asked for its addresses.
	Progress func(module string, done, total int)
}

// Crashes gives each frame of the matched crashes its Answer, and lists their libraries. It
// also returns the libraries that the scope lets a finding tell of.
func Crashes(crashes []*crash.Crash, in Inputs) ([]crash.Library, library.Accepted) {
	lookUp(crashes, in)
	list := newLibraryList()
	for _, c := range crashes {
		s := symbolizer{Crash: c, accepted: in.Accepted, outcomes: map[*crash.Module]*outcome{}}
		for f := range c.AllFrames {
			s.answer(f)
			s.above = f
		}
		for i := range c.Stacks {
			s.shareChains(c.Stacks[i].Frames)
		}
		list.add(c, s.outcomes)
	}
	libraries := list.describe()
	applyReports(crashes, libraries)
	return libraries, applyScope(in.Scope, crashes, libraries, in.Accepted)
}

func lookupAddress(lib *library.Library, fit *crash.Fit) uint64 {
	return fit.Role.Instruction(lib.Arch(), fit.Address.Value)
}

// lookUp asks each library for all its addresses at once, so that it can plan its reads. It keeps the answers.
func lookUp(crashes []*crash.Crash, in Inputs) {
	var order []*crash.Module
	batches := map[*library.Library][]uint64{}
	for _, c := range crashes {
		for f := range c.AllFrames {
			if lib := in.Accepted.Of(f); lib != nil {
				if batches[lib] == nil {
					order = append(order, f.Fit.Module)
				}
				batches[lib] = append(batches[lib], lookupAddress(lib, f.Fit))
			}
		}
	}
	for i, m := range order {
		if in.Progress != nil {
			in.Progress(m.Key, i, len(order))
		}
		in.Accepted[m].Lookup(batches[in.Accepted[m]])
	}
}

// symbolizer answers the frames of one crash.
type symbolizer struct {
	*crash.Crash
	accepted library.Accepted
	outcomes map[*crash.Module]*outcome
	above    *crash.Frame // the one before the frame at hand
}

func (s *symbolizer) answer(f *crash.Frame) {
	f.Answer = crash.Answer{Owner: f.Shared.Owner}
	fit := cmp.Or(f.Fit, &crash.Fit{Status: crash.Missing, Reason: message.NoAddress.Say()})
	switch {
	case f.Place.Fileless && f.Text != "":
		keepLogged(f, crash.NoModule, message.NotNative.Say())
		return
	case f.Place.Fileless:
		keepLogged(f, crash.NoModule, message.InNoFile.Say())
		return
	case fit.Module == nil:
		keepLogged(f, fit.Status, fit.Reason)
		return
	}
	m := fit.Module
	f.Library, f.Owner, f.Entry, f.Base, f.BaseFrom = m.Key, cmp.Or(f.Owner, m.Owner), fit.Entry, fit.Base, fit.BaseFrom
	if m.Name != "" && m.Match != "" { // the file may show that it is the user's own
		f.Owner = m.Owner
	}
	if fit.Address.Valid {
		f.Match, f.FileAddress = m.Match, fit.Address
	}
	if lib := s.accepted.Of(f); lib != nil {
		s.takeAnswer(f, lib)
		return
	}
	o := s.outcomeOf(m)
	reason := fit.Reason
	if fit.Status == crash.Missing && isLinkedIn(f, f.Printed) {
		reason = message.LinkedInCode.Say()
	}
	o.add(f, fit.Status, reason)
	keepLogged(f, fit.Status, reason.Or(o.reason))
}

// isLinkedIn reports whether a frame of the user's module is in code that they did not compile, so that -g would give it no line.
func isLinkedIn(f *crash.Frame, chain []crash.Location) bool {
	return f.Owner == "" && len(chain) == 1 && chain[0].Line == 0 && platform.IsLinkedIn(chain[0].Function)
}

// keepLogged answers a frame with what the log itself says of it.
func keepLogged(f *crash.Frame, status crash.Status, reason message.Message) {
	f.Status, f.Reason, f.Locations = status, reason, slices.Clone(f.Printed)
	switch {
	case status == crash.Mismatch:
		for i := range f.Locations {
			f.Locations[i].File, f.Locations[i].Line, f.Locations[i].Column = "", 0, 0
		}
	case f.HasLoggedLine() && f.Text == "":
		f.Status, f.Reason = crash.Resolved, message.Message{}
	}
}

func (s *symbolizer) takeAnswer(f *crash.Frame, lib *library.Library) {
	f.FileAddress = crash.At(lookupAddress(lib, f.Fit))
	answer := lib.Lookup([]uint64{f.FileAddress.Value})[0]
	advisor := platform.Advisor{Crash: s.Crash, Module: f.Fit.Module}
	if answer.Reason = advisor.Reword(answer.Reason); answer.Reason.IsZero() && answer.Status != crash.Resolved {
		answer.Reason = advisor.NoLines(answer.Locations)
	}
	if answer.Status == crash.NameOnly && isLinkedIn(f, answer.Locations) {
		answer.Reason = message.LinkedInCode.Say()
	}
	s.outcomeOf(f.Fit.Module).add(f, answer.Status, f.Fit.Reason.Or(answer.Reason))
	if len(answer.Locations) == 0 || f.HasLoggedLine() && (answer.Status != crash.Resolved || f.Role == crash.Inferred || s.isContradicted(f, answer.Locations)) {
		keepLogged(f, answer.Status, answer.Reason)
		return
	}
	f.Status, f.Reason, f.Locations, f.Folded = answer.Status, f.Fit.Reason.Or(answer.Reason), answer.Locations, answer.Folded
	f.File = lib.Files()[0].Name
	for i := range f.Locations {
		if offset := &f.Locations[i].Offset; offset.Valid {
			offset.Value += lib.Arch().CodeAddress(f.Fit.Address.Value) - f.FileAddress.Value // measure to the printed address, as logs do
		}
	}
}

// isContradicted reports whether a file that no id vouches for lacks the log's own line.
// Then the source was edited without moving the code, and the log is right.
func (s *symbolizer) isContradicted(f *crash.Frame, chain []crash.Location) bool {
	if f.Match == crash.ByBuildID || f.Match == crash.Forced {
		return false
	}
	if !f.Repeats(s.above) { // or else the log is giving an outer function's line
		chain = chain[:1]
	}
	return !slices.ContainsFunc(chain, func(found crash.Location) bool { return found.Line == f.Printed[0].Line })
}

// shareChains deals out an inline chain where the log prints each of its
// functions as a frame, as gdb, the sanitizers and Rust do, so that none shows twice.
func (s *symbolizer) shareChains(frames []crash.Frame) {
	for first := range frames {
		chain := frames[first].Locations
		if len(chain) < 2 || chain[0].From != "" || !printsChain(frames[first:], chain) {
			continue
		}
		for i := range chain {
			if outer := &frames[first+i]; outer.Fit != nil && s.accepted[outer.Fit.Module] != nil {
				outer.Locations = chain[i : i+1 : i+1]
			}
		}
	}
}

func printsChain(frames []crash.Frame, chain []crash.Location) bool {
	for i, location := range chain {
		if i == len(frames) || len(frames[i].Printed) != 1 || frames[i].LoggedName() == "" || i > 0 && !frames[i-1].IsInlinedInto(&frames[i]) ||
			names.Unqualified(frames[i].LoggedName()) != names.Unqualified(location.Symbol) {
			return false
		}
	}
	return true
}
