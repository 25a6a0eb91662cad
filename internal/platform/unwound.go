package platform

import (
	"slices"

	"epitaph/internal/crash"
)

// markUnwound adds what the unwinding of a dump shows. Under the first frame, only a signal makes
// frames exact: its trampoline, which may have no name or no file, and the frame that it interrupted.
func markUnwound(stack *crash.Stack) {
	for i := 0; i < len(stack.Frames); i++ {
		switch f := &stack.Frames[i]; {
		case f.FoundBy == "":
		case i > 0 && i+1 < len(stack.Frames) && f.Role == crash.Exact && stack.Frames[i+1].Role == crash.Exact:
			f.Kind = crash.Trampoline
			i++
		case f.Path == "[vdso]" && f.Function() != "":
			f.Kind = crash.SystemCode
		}
	}
}

// unwoundHandlerEnd is handlerEnd where the C library's frames have no names, and so only the signal shows that a handler raised it.
func unwoundHandlerEnd(c *crash.Crash, stack *crash.Stack) int {
	frames, fault := stack.Frames[:min(len(stack.Frames), MaxTopFrames)], FaultOf(c)
	if !stack.Crashed || len(frames) == 0 || frames[0].FoundBy == "" || frames[0].Kind.IsOwn() || !fault.Is(Abort) && fault.Detail != Raised && fault.Detail != Killed {
		return 0
	}
	return 1 + slices.IndexFunc(frames[:len(frames)-1], func(f crash.Frame) bool { return f.Kind == crash.Trampoline })
}
