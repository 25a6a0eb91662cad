package redact

import (
	"cmp"
	"slices"

	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/platform"
)

// unretraced returns a Java frame without what a mapping or its own text gave it, unless Java names are kept.
func (r *copier) unretraced(f crash.Frame) crash.Frame {
	if r.keep[Java] || f.Kind != crash.ManagedCode || f.Text == "" && !crash.IsMappingKey(f.Library) {
		return f
	}
	for _, l := range slices.Concat(f.Locations, slices.Concat(f.Readings...)) {
		r.hidden[l.Function], r.hidden[l.ShortPlace()] = true, true
	}
	f.Answer = crash.Answer{Status: crash.NoModule, Reason: message.NotNative.Say()}
	if f.Module != "" && !f.Place.Fileless && !platform.IsMapping(&f) {
		f.Status = crash.Missing // or its module would be taken for anonymous memory
	}
	return f
}

// withoutMappings leaves out the libraries that stand for Java code, as unretraced does their frames.
func (r *copier) withoutMappings(libraries []crash.Library) []crash.Library {
	return slices.DeleteFunc(slices.Clone(libraries), func(l crash.Library) bool { return !r.keep[Java] && crash.IsMappingKey(l.Key) })
}

func hasRetracedText(c *crash.Crash) bool {
	isRetraced := slices.ContainsFunc(slices.Collect(c.Frames), func(f *crash.Frame) bool { return crash.IsMappingKey(f.Library) && f.Match != "" })
	return c.PrintedMessage != "" || slices.ContainsFunc(c.Stacks, func(s crash.Stack) bool {
		return len(s.Waits) > 0 && isRetraced || s.Thrown != nil && s.Thrown.Printed.Message != "" && s.Thrown.Printed.Message != s.Thrown.Message
	})
}

// javaMessage gives a copy the message as the log has it, if retraced names are to stay out.
func (r *copier) javaMessage(copied, original *crash.Crash) {
	switch {
	case !r.keep[Message]:
	case r.keep[Java]:
		copied.PrintedMessage = original.PrintedMessage
	default:
		copied.Message = cmp.Or(original.PrintedMessage, original.Message)
	}
}

// thrown keeps an exception's class if that is the platform's, which tells nothing of the app.
func (r *copier) thrown(t *crash.Thrown) *crash.Thrown {
	if t == nil {
		return nil
	}
	if !r.keep[Java] {
		printed := cmp.Or(t.Printed, t.Throwable)
		return &crash.Thrown{Shared: t.Shared, Throwable: crash.Throwable{
			Class: when(platform.JavaOwner(printed.Class) == crash.System, printed.Class), Message: when(r.keep[Message], printed.Message),
		}}
	}
	return &crash.Thrown{
		Shared:    t.Shared,
		Throwable: crash.Throwable{Class: t.Class, Message: when(r.keep[Message], t.Message)},
		Printed:   crash.Throwable{Class: t.Printed.Class, Message: when(r.keep[Message], t.Printed.Message)},
	}
}
