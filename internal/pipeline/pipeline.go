// Package pipeline takes crashes through the steps, in their one order. docs/architecture.md follows a crash through them.
package pipeline

import (
	"cmp"
	"maps"
	"slices"

	"epitaph/internal/ascend"
	"epitaph/internal/crash"
	"epitaph/internal/diagnose"
	"epitaph/internal/group"
	"epitaph/internal/imported"
	"epitaph/internal/library"
	"epitaph/internal/locate"
	"epitaph/internal/match"
	"epitaph/internal/message"
	"epitaph/internal/object/r8"
	"epitaph/internal/platform"
	"epitaph/internal/retrace"
	"epitaph/internal/symbolize"
	"epitaph/internal/variables"
)

// Inputs is what crashes are resolved against.
type Inputs struct {
	match.Inputs
	Mappings []*r8.Mapping
	Scope    crash.Scope
	// Whole, if set, is the report on the same crashes with no scope. They keep its kinds of cause.
	Whole *crash.Report
	// Builds has BuildsOf any of the crashes.
	Builds map[*crash.Crash]match.Builds
	// Find, if set, is told of each module before any is matched, and may add to the shelf.
	Find func(*crash.Module)
	// Progress, if set, is called as each step goes on.
	Progress func(step message.Message, done, total int)
}

// Run fills in the crashes of logs, and reports on them and on those of exports that were dropped back.
func Run(logged, reported []*crash.Crash, in Inputs) *crash.Report {
	in.Shelf = cmp.Or(in.Shelf, &library.Shelf{})
	if in.Progress == nil {
		in.Progress = func(message.Message, int, int) {}
	}
	unwindDumps(logged, in)
	for _, c := range logged {
		locate.Crash(c)
	}
	r := &crash.Report{Crashes: imported.Merge(logged, reported)}
	java := retraceInputs(r.Crashes, &in)
	accepted := matchModules(r, in.Inputs)

	r.Libraries, accepted = symbolize.Crashes(r.Crashes, symbolize.Inputs{Accepted: accepted, Scope: in.Scope, Progress: func(module string, done, total int) {
		in.Progress(message.ProgressResolving.With(message.Args{message.Module: module}), done, total)
	}})
	retrace.Crashes(r, java)

	reader := variables.NewReader(accepted)
	defer reader.Release()
	for i, c := range r.Crashes {
		in.Progress(message.ProgressExplaining.Say(), i, len(r.Crashes))
		if !in.Scope.IsWhole() {
			c.Reported = nil // it may tell what the scope holds back
		}
		platform.Judge(c)
		reader.Offer(c, in.Scope)
		diagnose.Explain(c, accepted, reader)
		if in.Whole != nil {
			diagnose.KeepCause(c, in.Whole.Crashes[i])
		}
		c.Signature, c.Release = group.Signature(c), group.Release(c)
		for f := range c.AllFrames {
			f.Reported = nil // it has been taken in, and would keep an export's frames unpacked
		}
	}
	r.Groups = group.Crashes(r.Crashes)
	return r
}

func matchModules(r *crash.Report, in match.Inputs) library.Accepted {
	kernels := ascend.Match(r.Crashes, in.Shelf, in.Choices)
	in.Choices, in.Own = kernels.Choices, ownChoices(r.Crashes, in.Choices)
	accepted, problems := match.Modules(kernels.Crashes, in)
	maps.Copy(accepted, kernels.Accepted)
	releases := in.Shelf.Releases()
	for module, lib := range accepted {
		module.Release = releases.Of(lib)
	}
	r.Problems = slices.Concat(problems, kernels.Problems)
	return accepted
}

func ownChoices(crashes []*crash.Crash, choices crash.Choices) map[*crash.Crash]crash.Choices {
	if len(choices.ByCrash) == 0 {
		return nil
	}
	own := map[*crash.Crash]crash.Choices{}
	for _, c := range crashes {
		if decided, has := choices.ByCrash[group.Identity(c)]; has {
			own[c] = decided
		}
	}
	return own
}
