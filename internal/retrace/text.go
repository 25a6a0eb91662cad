package retrace

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/java"
	"epitaph/internal/object/r8"
	"epitaph/internal/platform"
)

// wordedByRuntime are the exceptions whose messages the runtime writes, with the names of classes and
// members. Any other message is the program's own text, where "a.b" may be a file or a host.
var wordedByRuntime = platform.NewNames(`java.lang.NullPointerException java.lang.ClassCastException java.lang.ArrayStoreException
	java.lang.NoSuchMethodError java.lang.NoSuchFieldError java.lang.AbstractMethodError java.lang.IllegalAccessError java.lang.IllegalAccessException
	java.lang.IncompatibleClassChangeError java.lang.NoClassDefFoundError java.lang.InstantiationException java.lang.InstantiationError
	java.lang.UnsatisfiedLinkError java.lang.VerifyError java.io.NotSerializableException java.io.InvalidClassException`)

func printed(t *crash.Thrown) crash.Throwable { return cmp.Or(t.Printed, t.Throwable) }

// retraceText puts the original names into the crash's exceptions, lock lines and abort message.
func (p *program) retraceText(mayUseReport bool) {
	c := p.crash
	switch {
	case len(p.used) > 0:
		replaceNames(c, func(name string, use java.Use) string {
			original := originalName(p.used[0], name, use)
			if slices.ContainsFunc(p.used[1:], func(m *r8.Mapping) bool { return originalName(m, name, use) != original }) {
				return name
			}
			return original
		})
	case c.ReportedJava != nil && mayUseReport:
		takeReportedText(c)
	case !mayUseReport:
		replaceNames(c, func(name string, _ java.Use) string { return name })
	}
}

// replaceNames starts from what the log printed, so it can be done again to a crash that an export gives back.
func replaceNames(c *crash.Crash, replace func(string, java.Use) string) {
	// A wrapper's message repeats its cause's: "Unable to start activity: a.b: closed".
	var repeats []string
	for i := len(c.Stacks) - 1; i >= 0; i-- {
		stack := &c.Stacks[i]
		stack.Waits = slices.Clone(stack.Waits)
		for w, line := range stack.Waits {
			stack.Waits[w] = java.ReplaceLockClass(line, replace)
		}
		if stack.Thrown == nil {
			continue
		}
		before := printed(stack.Thrown)
		after := crash.Throwable{Class: replace(before.Class, java.AsClass), Message: replaceEnding(before.Message, repeats)}
		if after.Message == before.Message && wordedByRuntime.Has(before.Class) {
			after.Message = java.ReplaceNames(before.Message, replace)
		}
		setThrown(stack, after)
		repeats = append(repeats[max(0, len(repeats)-2*maxRepeated):], before.String(), after.String())
	}
	said := cmp.Or(c.PrintedMessage, c.Message)
	switch {
	case len(c.Exceptions()) > 0:
		setMessage(c, replaceEnding(said, repeats))
	case platform.IsJNIError(said):
		setMessage(c, retraceAbortMessage(c, said, replace))
	}
}

// maxRepeated is how many of the exceptions under one its message is compared with.
const maxRepeated = 16

// replaceEnding takes pairs of an exception as it was printed and as it is retraced, the outermost last.
func replaceEnding(text string, pairs []string) string {
	for i := len(pairs) - 2; i >= 0; i -= 2 {
		if start, found := strings.CutSuffix(text, pairs[i]); found && (start == "" || strings.HasSuffix(start, " ")) {
			return start + pairs[i+1]
		}
	}
	return text
}

func setThrown(stack *crash.Stack, now crash.Throwable) {
	thrown := crash.Thrown{Throwable: now, Shared: stack.Thrown.Shared}
	if before := printed(stack.Thrown); before != now {
		thrown.Printed = before
	}
	stack.Thrown = &thrown
}

func setMessage(c *crash.Crash, now string) {
	before := cmp.Or(c.PrintedMessage, c.Message)
	if c.Message, c.PrintedMessage = now, ""; before != now {
		c.PrintedMessage = before
	}
}

// retraceAbortMessage writes each frame of the message as the answer that the same frame has in its stack.
func retraceAbortMessage(c *crash.Crash, said string, replace func(string, java.Use) string) string {
	answers := map[string]*crash.Frame{}
	for f := range c.Frames {
		answers[f.Text] = f
	}
	var lines []string
	for line := range strings.SplitSeq(said, "\n") {
		text, isFrame := strings.CutPrefix(strings.TrimSpace(line), "at ")
		switch f := answers[text]; {
		case !isFrame || f == nil || f.Status == crash.Ambiguous:
			lines = append(lines, java.ReplaceNames(line, replace))
		case f.Depth() == crash.TellsNothing && f.Status != crash.Generated:
			lines = append(lines, line)
		default:
			for _, l := range f.Locations {
				place := l.File + ":" + strconv.Itoa(l.Line)
				if l.Line == 0 {
					call, _ := java.ParseFrame(text)
					place = cmp.Or(l.File, call.File)
				}
				indent, _, _ := strings.Cut(line, "at ")
				lines = append(lines, indent+"at "+l.Function+"("+place+")")
			}
		}
	}
	return strings.Join(lines, "\n")
}

func takeReportedText(c *crash.Crash) {
	for i, theirs := range c.ReportedJava.Stacks {
		stack := &c.Stacks[i]
		if len(theirs.Waits) == len(stack.Waits) {
			stack.Waits = theirs.Waits
		}
		if stack.Thrown != nil && theirs.Thrown != nil {
			own := stack.Thrown.Throwable
			setThrown(stack, crash.Throwable{Class: cmp.Or(theirs.Thrown.Class, own.Class), Message: cmp.Or(theirs.Thrown.Message, own.Message)})
		}
	}
	if chain := c.Exceptions(); len(chain) > 0 && c.Message != "" {
		setMessage(c, chain[len(chain)-1].Thrown.String())
	} else if platform.IsJNIError(c.ReportedJava.Message) && platform.IsJNIError(c.Message) {
		setMessage(c, c.ReportedJava.Message)
	}
}

func splitMember(name string, use java.Use) (class, member string) {
	if use == java.AsClass {
		return name, ""
	}
	return java.SplitName(name)
}

// originalName returns a name that the mapping does not have as it is. A member with several readings is "Dial.{spin|turn}".
func originalName(m *r8.Mapping, name string, use java.Use) string {
	className, member := splitMember(name, use)
	class := m.Class(className)
	if class == nil {
		return name
	}
	if use == java.AsClass {
		return class.Name
	}
	members := class.Methods(member)
	if use == java.AsField {
		members = class.Fields(member)
	}
	switch members = slices.Compact(slices.Sorted(slices.Values(members))); len(members) {
	case 0:
		return class.Name + "." + member
	case 1:
		return class.Name + "." + members[0]
	}
	return class.Name + ".{" + strings.Join(members, "|") + "}"
}
