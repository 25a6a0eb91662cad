package render

import (
	"cmp"
	"context"
	"slices"

	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/platform"
)

// isJava reports whether retrace has answered the frame.
func isJava(frame *crash.Frame) bool {
	_, ok := platform.JavaCall(frame)
	return ok && frame.Kind == crash.ManagedCode
}

// isOwn reports whether the user wrote the frame, in either language.
func isOwn(frame *crash.Frame) bool { return frame.Kind.IsOwn() || platform.IsOwnJava(frame) }

// hasJavaDoubt reports whether a Java frame's status is worth a word beside it. That it has no line is plain to see.
func hasJavaDoubt(frame *crash.Frame) bool {
	return isJava(frame) && frame.Owner != crash.System && !slices.Contains([]crash.Status{crash.Resolved, crash.NameOnly, crash.NoModule}, frame.Status)
}

// loggedCaption is a frame's address as the log has it, and for a Java frame its names.
func loggedCaption(frame *crash.Frame) string {
	if isJava(frame) {
		return Dotted(frame.Address.String(), frame.Text, frame.LoggedName())
	}
	return frame.Address.String()
}

// thrownCaption heads the stack of an exception that another one holds, or that a JNI call left pending.
func thrownCaption(ctx context.Context, stack *crash.Stack) string {
	class := cmp.Or(stack.Thrown.Class, message.Key("term.app-exception").Say().In(ctx))
	switch stack.Role {
	case crash.Cause:
		return message.Label(ctx, "label.caused-by", class)
	case crash.Suppressed:
		return message.Label(ctx, "label.suppressed", class)
	}
	return message.Label(ctx, "label.pending", class)
}

// wantsMapping reports whether the crash's Java frames look obfuscated, and no mapping was given.
func (v crashView) wantsMapping() bool {
	return slices.ContainsFunc(v.libraries, func(l crash.Library) bool { return crash.IsMappingKey(l.Key) && l.Status == crash.Missing })
}

// matchCaption words how a library was matched. A mapping is never matched by its name.
func matchCaption(ctx context.Context, l *crash.Library) string {
	switch {
	case crash.IsMappingKey(l.Key) && l.Match == crash.ByName:
		return message.Label(ctx, "label.mapping-fits")
	case crash.IsMappingKey(l.Key) && l.Match == crash.ByBuildID:
		return message.Label(ctx, "label.mapping-by-id")
	}
	return Caption(ctx, "match", l.Match)
}

// maxShownReadings keeps a method that hundreds were merged into from filling the page. The text and the JSON have them all.
const maxShownReadings, shortReadings = 12, 4
