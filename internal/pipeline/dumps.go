package pipeline

import (
	"slices"

	"epitaph/internal/crash"
	"epitaph/internal/locate"
	"epitaph/internal/match"
	"epitaph/internal/message"
	"epitaph/internal/unwind"
)

// unwindDumps gives dumps their frames, after which they are like logs. Unwinding needs the modules' files, so those are matched first.
func unwindDumps(crashes []*crash.Crash, in Inputs) {
	dumps := slices.DeleteFunc(slices.Clone(crashes), func(c *crash.Crash) bool { return c.Dump == nil })
	if len(dumps) == 0 {
		return
	}
	for _, c := range dumps {
		locate.Dump(c)
	}
	in.Own = ownChoices(dumps, in.Choices)
	accepted, _ := match.Modules(dumps, in.Inputs)
	calls := match.Calls{}
	for i, c := range dumps {
		in.Progress(message.ProgressUnwinding.Say(), i, len(dumps))
		unwind.Crash(c, accepted, calls)
	}
}
