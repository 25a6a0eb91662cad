package retrace

import (
	"cmp"
	"slices"

	"epitaph/internal/crash"
	"epitaph/internal/message"
)

// libraryList adds an entry for each mapping to a report's libraries.
type libraryList struct {
	report *crash.Report
	// taken counts the frames that symbolize listed under their .odex or .apk file, where no symbol file could answer them.
	taken   map[string]int
	entries []crash.Library
}

// takeOver is called before a program's frames are answered.
func (list *libraryList) takeOver(p *program) {
	if list.taken == nil {
		list.taken = map[string]int{}
	}
	for _, f := range p.frames {
		list.taken[f.Library]++
	}
}

func (list *libraryList) add(p *program) {
	if len(p.candidates) == 0 && !p.looksShrunk() && (len(p.frames) == 0 || p.frames[0].Library == "") {
		return
	}
	l := p.library()
	i := slices.IndexFunc(list.entries, func(other crash.Library) bool { return other.Key == l.Key })
	if i < 0 {
		list.entries = append(list.entries, l)
		return
	}
	// The crashes that no mapping fits share a key. One that lacks its mapping speaks for them.
	known := &list.entries[i]
	if l.Frames += known.Frames; known.Status == crash.Missing || known.Reason.Key != message.JavaAsPrinted && l.Status != crash.Missing {
		known.Frames = l.Frames
	} else {
		*known = l
	}
}

func (list *libraryList) finish() {
	var libraries []crash.Library
	for _, l := range list.report.Libraries {
		if l.Frames -= list.taken[l.Key]; l.Frames > 0 || list.taken[l.Key] == 0 {
			libraries = append(libraries, l)
		}
	}
	list.report.Libraries = slices.Concat(libraries, list.entries)
}

// library describes an answered program.
func (p *program) library() crash.Library {
	l := crash.Library{Key: p.key, Module: crash.MappingModule, BuildID: p.buildID(), Frames: len(p.frames), Status: crash.Resolved, Match: p.match}
	l.Files = slices.Clone(p.candidates)
	slices.SortStableFunc(l.Files, func(a, b crash.Candidate) int { return cmp.Compare(rank(a), rank(b)) })
	reported := slices.IndexFunc(p.frames, func(f frame) bool { return f.Answer.File != "" })
	switch {
	case len(p.used) > 1:
		l.Status, l.Match, l.Reason = crash.Ambiguous, "", message.JavaSeveralMappings.With(p.args())
	case len(p.used) == 1 && p.used[0].IsNewer():
		l.Reason = message.JavaNewerMapping.With(message.Args{message.Quote: p.used[0].Version})
	case len(p.used) == 1 && p.match == crash.ByName:
		l.Reason = message.JavaUnchecked.Say()
	case len(p.used) == 1:
	case reported >= 0:
		l.Match = p.frames[reported].Match
		l.Files = slices.Insert(l.Files, 0, crash.Candidate{File: p.frames[reported].Answer.File, Used: true, Verdict: message.AnsweredByReport.Say()})
	case p.isWithheld:
		l.Status, l.Reason = crash.Missing, message.AnswerWithheld.Say()
	case !p.looksShrunk():
		l.Status, l.Reason = crash.Mismatch, message.JavaAsPrinted.Say()
	default:
		l.Status, l.Reason = p.lack()
	}
	return l
}

// rank puts the file in use first.
func rank(c crash.Candidate) int {
	if c.Used {
		return 0
	}
	return 1
}
