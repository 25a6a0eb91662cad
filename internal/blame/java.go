package blame

import (
	"slices"

	"epitaph/internal/crash"
	"epitaph/internal/platform"
)

// Stack returns the stack that a crash is blamed on, or nil. That of a Java exception is
// its root cause's, in a copy that has the frames which "... 12 more" stands for.
func Stack(c *crash.Crash) *crash.Stack {
	chain := c.Exceptions()
	if len(chain) < 2 {
		return c.CrashedStack()
	}
	root, missing := *chain[0], chain[0].Thrown.Shared
	for _, outer := range chain[1:] {
		if printed := min(missing-outer.Thrown.Shared, len(outer.Frames)); printed > 0 {
			root.Frames, missing = slices.Concat(root.Frames, outer.Frames[len(outer.Frames)-printed:]), outer.Thrown.Shared
		}
	}
	return &root
}

// javaLead returns the index of the first of the app's own Java frames, if that stands above the native lead, which may be -1.
func javaLead(stack *crash.Stack, native int) int {
	for i := stack.Origin; i < len(stack.Frames) && i != native; i++ {
		if platform.IsOwnJava(&stack.Frames[i]) {
			return i
		}
	}
	return native
}

func isJava(f *crash.Frame) bool {
	_, ok := platform.JavaCall(f)
	return ok && f.Kind == crash.ManagedCode && len(f.Locations) > 0
}
