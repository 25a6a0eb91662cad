package symbolize

import (
	"cmp"
	"slices"

	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/names"
)

// applyReports takes an export's answer wherever that tells more than the files did, and says so in the libraries.
func applyReports(crashes []*crash.Crash, libraries []crash.Library) {
	byKey := map[string]*crash.Library{}
	for i := range libraries {
		byKey[libraries[i].Key] = &libraries[i]
	}
	for _, c := range crashes {
		for f := range c.Frames {
			if given := bestReported(f); given != nil {
				takeReported(f, given)
				credit(byKey[f.Library], f)
			}
		}
	}
}

func bestReported(f *crash.Frame) (best *crash.ReportedAnswer) {
	if f.Reported == nil {
		return nil
	}
	most := f.Depth()
	if f.Status == crash.Resolved { // A line from the log is worth more than a name from a report.
		most = max(most, crash.TellsName)
	}
	for i, given := range f.Reported.Answers {
		// Where a file of the module's name was refused, that name is known to stand for several builds.
		if given.Depth() > most && (!given.ByName || f.Status != crash.Mismatch) {
			best, most = &f.Reported.Answers[i], given.Depth()
		}
	}
	return best
}

func takeReported(f *crash.Frame, given *crash.ReportedAnswer) {
	f.Locations, f.Folded, f.Match, f.File = withFullNames(f, given), given.Folded, given.Match, given.Source
	f.FileAddress = cmp.Or(f.FileAddress, given.FileAddress)
	if given.ByName && f.Match != crash.Forced {
		f.Match = crash.ByName // nothing says that this crash is from the report's build
	}
	if given.BaseFrom == crash.BaseInferred && f.Basis == crash.Absolute {
		f.BaseFrom = crash.BaseInferred
	}
	f.Status, f.Reason = crash.Resolved, message.Message{}
	if f.Depth() < crash.TellsLine {
		f.Status, f.Reason = crash.NameOnly, message.ReportHasNames.With(message.Args{message.File: given.Source})
	}
}

// withFullNames returns a report's locations, with what redaction took out of a name or a path wherever the log, a file or another report has it.
func withFullNames(f *crash.Frame, given *crash.ReportedAnswer) []crash.Location {
	atHand := slices.Concat(f.Locations, f.Printed)
	for _, other := range f.Reported.Answers {
		if !other.ByName || given.ByName {
			atHand = append(atHand, other.Locations...)
		}
	}
	locations := slices.Clone(given.Locations)
	for i := range locations {
		l := &locations[i]
		for _, known := range atHand {
			if isRedactedForm(l.Function, known.Function) {
				l.Function, l.Symbol = known.Function, known.Symbol
			}
			if l.Function == known.Function && l.Line == known.Line && l.File == crash.BaseName(known.File) {
				l.File = known.File
			}
		}
	}
	return locations
}

// isRedactedForm reports whether name is full without its JNI package, its folders or both.
func isRedactedForm(name, full string) bool {
	if name == full {
		return false
	}
	short := names.WithoutPackage(full)
	return name == short || name == names.WithoutFolders(short) || name == names.WithoutFolders(full)
}

// credit lists the report that answered f among the files of its library.
func credit(l *crash.Library, f *crash.Frame) {
	if l == nil {
		return
	}
	if !slices.ContainsFunc(l.Files, func(c crash.Candidate) bool { return c.File == f.File }) {
		l.Files = slices.Insert(l.Files, 0, crash.Candidate{File: f.File, Used: true, Verdict: message.AnsweredByReport.Say()})
	}
	if l.Status != crash.Resolved {
		l.Status, l.Match, l.Reason, l.Command = f.Status, f.Match, f.Reason, message.Message{}
	}
}
