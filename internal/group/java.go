package group

import (
	"cmp"
	"math"
	"slices"

	"epitaph/internal/blame"
	"epitaph/internal/crash"
	"epitaph/internal/platform"
)

// exceptionParts returns the root cause's class, and the top of the first stack of the chain that has the app's code.
func exceptionParts(c *crash.Crash, kind string) (event string, parts []string) {
	chain := c.Exceptions()
	chain[0] = blame.Stack(c)
	event = cmp.Or(chain[0].Thrown.Class, kind)
	stack := chain[max(0, slices.IndexFunc(chain, func(s *crash.Stack) bool { return blame.Lead(s) >= 0 }))]
	if turn := blame.Recursion(stack); kind == crash.StackOverflowFinding && turn.Period > 0 {
		parts = javaParts(stack.Frames[turn.Start+turn.Period:][:turn.Period], math.MaxInt)
		parts = slices.Compact(slices.Sorted(slices.Values(parts)))
		return event, parts[:min(len(parts), blame.SignatureDepth)]
	}
	return event, javaParts(stack.Frames, blame.SignatureDepth)
}

// javaParts names the first of the app's own methods, or with none those of its libraries, or else of the system.
func javaParts(frames []crash.Frame, depth int) (parts []string) {
	for _, owner := range []crash.Owner{"", crash.Runtime, crash.System} {
		for i := 0; i < len(frames) && len(parts) < depth; i++ {
			if _, isJava := platform.JavaCall(&frames[i]); !isJava {
				continue
			}
			for _, l := range frames[i].Locations {
				if frames[i].Owner == owner && platform.JavaOwner(l.Function) == owner {
					parts = slices.Compact(append(parts, l.Function))
				}
			}
		}
		if len(parts) > 0 {
			break
		}
	}
	return parts[:min(len(parts), depth)]
}

// countsAsShipped reports whether a Java frame has a place beside the app's native ones. A tombstone names
// the Java callers in some runs and not in others, so there it has one only once a mapping has answered it.
func countsAsShipped(f *crash.Frame, hasNative bool) bool {
	return platform.IsOwnJava(f) && len(f.Locations) > 0 && (f.Text != "" || !hasNative || f.Depth() > crash.TellsNothing)
}
