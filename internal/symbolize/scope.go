package symbolize

import (
	"maps"

	"epitaph/internal/crash"
	"epitaph/internal/library"
	"epitaph/internal/message"
)

// applyScope leaves out of the answers what a sender holds back, and returns the libraries that later steps may read.
func applyScope(scope crash.Scope, crashes []*crash.Crash, libraries []crash.Library, accepted library.Accepted) library.Accepted {
	if scope.IsWhole() {
		return accepted
	}
	withheld, namesOnly := message.AnswerWithheld.Say(), message.AnswerNamesOnly.Say()
	covered := map[string]bool{"": true}
	for i := range libraries {
		l := &libraries[i]
		covered[l.Key] = scope.Covers(l.Key, l.Module)
		if !covered[l.Key] && len(l.Files) > 0 {
			l.Status, l.Match, l.Reason, l.Files, l.Entries = crash.Missing, "", withheld, nil, nil
		} else if scope.NamesOnly && l.Status == crash.Resolved {
			l.Status, l.Reason = crash.NameOnly, namesOnly
		}
	}
	for _, c := range crashes {
		for f := range c.AllFrames {
			switch isAnswered := f.Depth() > crash.TellsNothing; {
			case !covered[f.Library] && (f.Status != crash.Missing || isAnswered), f.Library == "" && scope.Modules != nil && isAnswered:
				f.Answer = crash.Answer{
					Status: crash.Missing, Reason: withheld, Owner: f.Owner, Library: f.Library, Base: f.Base, BaseFrom: f.BaseFrom, Locations: f.Printed,
				}
			case scope.NamesOnly && isAnswered:
				f.Status, f.Reason, f.Locations = crash.NameOnly, namesOnly, nameOnly(f.Locations)
			}
		}
		withholdLogged(c, scope, covered)
	}
	readable := maps.Clone(accepted)
	maps.DeleteFunc(readable, func(m *crash.Module, _ *library.Library) bool { return scope.NamesOnly || !covered[m.Key] })
	return readable
}
