package imported

import (
	"cmp"
	"slices"

	"epitaph/internal/crash"
	"epitaph/internal/java"
)

// isRetraced reports whether a mapping answered a report's frame, which it may have done with no one location.
func isRetraced(f *crash.Frame) bool {
	return f.Kind == crash.ManagedCode && (f.Depth() > crash.TellsNothing || len(f.Readings) > 0 || f.Status == crash.Generated)
}

// learnJava keeps the text of a report whose Java frames were retraced. stacks pairs its stacks with the original's.
func learnJava(reported, original *crash.Crash, stacks map[int]int) {
	if !slices.ContainsFunc(slices.Collect(reported.Frames), isRetraced) {
		return
	}
	original.ReportedJava = &crash.ReportedJava{Message: reported.Message, Stacks: map[int]*crash.Stack{}}
	for theirs, own := range stacks {
		original.ReportedJava.Stacks[own] = &reported.Stacks[theirs]
	}
}

// javaText is a Java frame as the log prints it, or "" for any other and for one that was redacted.
func javaText(f *crash.Frame) string {
	if _, isJava := java.ParseFrame(f.Text); isJava {
		return f.Text
	}
	return ""
}

// printedClass is that of a stack's exception, or "" if it has none or that was redacted.
func printedClass(s *crash.Stack) string {
	if s.Thrown == nil {
		return ""
	}
	return cmp.Or(s.Thrown.Printed.Class, s.Thrown.Class)
}
