package render

import (
	"epitaph/internal/blame"
	"epitaph/internal/crash"
	"epitaph/internal/message"
)

// Run is the frames from Start up to End. With a zero Label they are shown, and otherwise folded under it.
type Run struct {
	Start, End int
	Label      message.Message
}

// minFolded is the fewest frames that are worth a click.
const minFolded = 2

// Fold splits a stack into runs for display. They cover every frame, in order.
func Fold(stack *crash.Stack) []Run {
	var runs []Run
	add := func(run Run) {
		if last := len(runs) - 1; last >= 0 && runs[last].Label.IsZero() && run.Label.IsZero() {
			runs[last].End = run.End
		} else if run.End > run.Start {
			runs = append(runs, run)
		}
	}
	handler, machinery := stack.Top, stack.Origin
	if machinery == len(stack.Frames) { // Leave something to see.
		machinery = handler
	}
	add(folded(0, handler, message.FoldedHandler))
	add(folded(handler, machinery, message.FoldedAbort))

	named := blame.Frame(stack)
	at := machinery
	foldSystem := func(end int) {
		for at < end {
			// The top frame stays in sight, and so does the one that findings name.
			next := at
			for next < end && next != machinery && &stack.Frames[next] != named && isBackground(&stack.Frames[next]) {
				next++
			}
			next = max(next, at+1)
			add(folded(at, next, message.FoldedSystem))
			at = next
		}
	}
	for _, c := range blame.Cycles(stack.Frames, machinery) {
		foldSystem(c.Start + c.Period)
		label := message.FoldedRecursion
		if c.Period == 1 {
			label = message.FoldedSelf
		}
		add(Run{at, c.End, label.With(message.Args{message.Count: c.End - at, message.OtherCount: c.Period})})
		at = c.End
	}
	if blame.Lead(stack) >= 0 {
		foldSystem(len(stack.Frames))
	}
	add(Run{Start: at, End: len(stack.Frames)})
	return runs
}

func folded(start, end int, label message.Key) Run {
	if end-start < minFolded {
		return Run{Start: start, End: end}
	}
	return Run{start, end, label.With(message.Args{message.Count: end - start})}
}

// isBackground reports whether a frame is the system's. An app's Java frames and those of engines and drivers stay in sight.
func isBackground(frame *crash.Frame) bool {
	if isJava(frame) {
		return frame.Owner == crash.System || frame.Status == crash.Generated
	}
	return frame.Text == "" && (frame.Owner == crash.System || frame.Kind.IsPlumbing())
}
