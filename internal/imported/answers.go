package imported

import (
	"slices"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/names"
)

// maxAnswersAtPlace is how many builds of a module may each answer one address.
const maxAnswersAtPlace = 64

// answers is what the reports know of any crash's frames.
type answers struct {
	atPlace map[place][]answer
	// passedOver has the reports that held a frame and gave no answer for it.
	passedOver map[*crash.Frame][]string
}

// An answer is one for a frame of this build.
type answer struct {
	crash.ReportedAnswer
	arch arch.Arch
	id   crash.ModuleID
}

// A place is one address of one module, by its build id if it has one.
type place struct {
	module    string
	address   crash.Addr
	basis     crash.Basis
	isReturn  bool
	mapOffset crash.Addr
}

// placesOf returns the places under which a detached frame is filed.
func placesOf(f *crash.Frame) (places []place) {
	// An Ascend kernel has many entries, and an address means nothing without its own.
	if !f.Address.Valid || f.Basis == crash.Absolute || f.Kernel != (crash.KernelHints{}) {
		return nil
	}
	at := place{address: f.Address, basis: f.Basis, isReturn: f.Role == crash.Return}
	if !f.ID.IsZero() {
		at.module = f.ID.String()
		places = append(places, at)
	}
	if f.Module != "" {
		at.module, at.mapOffset = f.Module, f.MapOffset
		places = append(places, at)
	}
	return places
}

func reportedOf(f *crash.Frame) *crash.Reported {
	if f.Reported == nil {
		f.Reported = &crash.Reported{}
	}
	return f.Reported
}

// learn files what a report says of a crash. stacks pairs the report's stacks with the original's.
func (a *answers) learn(reported *crash.Crash, copied *view, original *crash.Crash, stacks map[int]int) {
	givesFinding := learnFinding(reported, original, original == copied.crash)
	learnJava(reported, original, stacks)
	for s := range reported.Stacks {
		for i := range reported.Stacks[s].Frames {
			theirs, detached := &reported.Stacks[s].Frames[i], &copied.detached.Stacks[s].Frames[i]
			given := crash.ReportedAnswer{Answer: &theirs.Answer, Source: reported.Source}
			if own, paired := stacks[s]; paired && i < len(original.Stacks[own].Frames) {
				f := &original.Stacks[own].Frames[i]
				if givesFinding {
					reportedOf(f).Copy = theirs
				}
				if given.Depth() == crash.TellsNothing && !isRetraced(theirs) {
					a.passedOver[f] = append(a.passedOver[f], given.Source)
				} else {
					reportedOf(f).Answers = append(reportedOf(f).Answers, given)
				}
			}
			if given.Depth() > crash.TellsNothing {
				for _, at := range placesOf(detached) {
					a.file(at, answer{given, copied.detached.ABI, detached.ID})
				}
			}
		}
	}
}

// learnFinding keeps the finding that tells most, and reports whether this is it.
func learnFinding(reported, original *crash.Crash, isOnlySource bool) bool {
	known := original.Reported
	if len(reported.Findings) == 0 || known != nil && !reported.Findings[0].TellsMore(&known.Finding) {
		return false
	}
	original.Reported = &crash.ReportedFinding{Finding: reported.Findings[0], IsOnlySource: isOnlySource || known != nil && known.IsOnlySource}
	original.Reported.Source = reported.Source
	return true
}

// file keeps one answer at a place for each build and each reading of it.
func (a *answers) file(at place, given answer) {
	known := a.atPlace[at]
	i := slices.IndexFunc(known, func(other answer) bool {
		return other.id.Build == given.id.Build && agree(other.Locations, given.Locations)
	})
	if i < 0 && len(known) < maxAnswersAtPlace {
		a.atPlace[at] = append(known, given)
	} else if i >= 0 && given.Depth() > known[i].Depth() {
		known[i] = given
	}
}

// agree reports whether two inline chains can be of one build. Either may have names only.
func agree(a, b []crash.Location) bool {
	x, y := a[len(a)-1], b[len(b)-1]
	return !differ(names.WithoutPackage(x.Function), names.WithoutPackage(y.Function)) && !differ(x.Line, y.Line) && !differ(a[0].Line, b[0].Line)
}

// offer gives a crash's frames the answers that any crash has for their addresses.
func (a *answers) offer(v *view) {
	for s := range v.crash.Stacks {
		for i := range v.crash.Stacks[s].Frames {
			f, detached := &v.crash.Stacks[s].Frames[i], &v.detached.Stacks[s].Frames[i]
			for _, at := range placesOf(detached) {
				fitting := slices.DeleteFunc(slices.Clone(a.atPlace[at]), func(given answer) bool {
					return differ(given.id.Build, detached.ID.Build) || differ(given.id.Debug, detached.ID.Debug) || differ(given.arch, v.detached.ABI)
				})
				if len(fitting) != 1 { // Where two builds answer differently, neither is believed.
					continue
				}
				given := fitting[0].ReportedAnswer
				given.ByName = at.module == detached.Module
				// Where the report's maker refused a file for this frame, its module's name is known to stand for several builds.
				if !given.ByName || !slices.Contains(a.passedOver[f], given.Source) {
					reportedOf(f).Answers = append(reportedOf(f).Answers, given)
				}
			}
		}
	}
}
