// Package render writes results: as text and Markdown, and as the templ components of the page and of a saved report.
package render

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/notation"
)

// This file is what the text and the Markdown have in common.

// standalone returns a copy of c whose frames can be resolved again with nothing but what the notation holds.
func standalone(original *crash.Crash) *crash.Crash {
	original = original.Whole()
	c := original.Rebased()
	unplaced := false
	for f := range c.Frames {
		unplaced = unplaced || f.Basis == crash.Absolute || f.Basis == crash.TextRelative
	}
	for s := range c.Stacks {
		c.Stacks[s].Crashed = c.Stacks[s].Crashed && !original.IsLookup()
		frames := c.Stacks[s].Frames
		// An absolute address is shown where it is the one that the log printed, or helps to place another frame.
		for i := range frames {
			if printed := &original.Stacks[s].Frames[i]; printed.Basis != crash.Absolute && printed.Address.Valid && !unplaced {
				frames[i].Absolute = crash.Addr{}
			}
			if frames[i].ID.Build != "" || len(c.Stacks[s].Registers) > 0 && c.FaultAddress.Valid {
				frames[i].Shared.FaultOffsets = nil // the id or the registers pick the build
			}
		}
	}
	return c
}

// crashHeadline returns "SIGSEGV: Null pointer dereference".
func crashHeadline(ctx context.Context, c *crash.Crash, quote func(string) string, word func(context.Context, message.Message) string) string {
	event := cmp.Or(quote(c.Signal), kindCaption(ctx, c))
	if len(c.Findings) == 0 || c.Findings[0].Title.IsZero() {
		return event
	}
	if c.IsLookup() {
		return word(ctx, c.Findings[0].Title)
	}
	return event + ": " + word(ctx, c.Findings[0].Title)
}

// kindCaption names an event that has no signal.
func kindCaption(ctx context.Context, c *crash.Crash) string {
	return cmp.Or(Caption(ctx, "kind", c.Kind), message.Label(ctx, "label.crash"))
}

// writeCrashedStack writes the stack that crashed, the stacks that explain it,
// and its code and registers, each after an empty line.
func writeCrashedStack(out *notation.Writer, c *crash.Crash, modules notation.Modules) {
	crashed := c.CrashedStack()
	if crashed == nil {
		return
	}
	out.Line()
	out.Stack(crashed, modules)
	for i := range c.Stacks {
		if s := &c.Stacks[i]; s != crashed && s.Role != "" {
			out.Line()
			out.Stack(s, modules)
		}
	}
	if len(c.Instructions) > 0 {
		out.Line()
		out.Instructions(c.Instructions)
	}
	if len(crashed.Registers) > 0 {
		out.Line()
		out.Registers(crashed)
	}
}

// otherStacksOf returns the stacks that writeCrashedStack leaves.
func otherStacksOf(c *crash.Crash) (others []*crash.Stack) {
	crashed := c.CrashedStack()
	for i := range c.Stacks {
		if s := &c.Stacks[i]; s != crashed && s.Role == "" {
			others = append(others, s)
		}
	}
	return others
}

// libraryStanding returns a library's status and, if it has one, its match.
func libraryStanding(ctx context.Context, l *crash.Library) string {
	return notation.Printable(Caption(ctx, "status", l.Status)) + prefixed(", ", matchCaption(ctx, l))
}

// commandLead stands before a library's command or web address. The notation's reader knows an entry's lines by their first mark.
func commandLead(ctx context.Context, l *crash.Library) string {
	if l.Command.Key.IsWebAddress() {
		return "- " + message.Label(ctx, "label.download") + " "
	}
	return "$ "
}

// advised holds, for the gist of each reason in a list of libraries, the first library to have it.
type advised map[string]string

// reasonFor returns what is left to say of a library, after the entries above it and its files' verdicts.
func (a advised) reasonFor(l *crash.Library) message.Message {
	gist := notation.Gist(l.Reason)
	first, repeats := a[gist]
	switch {
	case gist == "", repeats && l.Owner == crash.System && l.Status == crash.Missing, isVerdict(l):
		return message.Message{}
	case repeats:
		return message.SameAdvice.With(message.Args{message.Module: first})
	}
	a[gist] = l.Key
	return l.Reason
}

// candidateLine says of one file whether it was used, and why. A redacted file may leave nothing to say.
func candidateLine(ctx context.Context, l *crash.Library, file crash.Candidate, quote func(string) string, word func(context.Context, message.Message) string) string {
	if l.IsAnswered() && !file.Used { // it needs no advice
		file.Verdict = file.Verdict.Short()
	}
	if file.File == "" {
		return word(ctx, file.Verdict)
	}
	if file.Verdict.IsZero() {
		return quote(file.File)
	}
	return quote(file.File) + ": " + word(ctx, file.Verdict)
}

// listedPerGroup keeps a group of 1,000 crashes to a few lines. The JSON has them all.
const listedPerGroup = 8

// shortGroupFacts is groupFacts with each list cut short, after the numbers of the group's crashes.
func shortGroupFacts(ctx context.Context, g crash.Group) []fact {
	numbers := make([]string, len(g.Crashes))
	for i, index := range g.Crashes {
		numbers[i] = strconv.Itoa(index + 1)
	}
	g.Devices, g.OSVersions, g.Builds = FirstFew(ctx, g.Devices), FirstFew(ctx, g.OSVersions), FirstFew(ctx, g.Builds)
	if g.Last == g.First {
		g.Last = ""
	}
	facts := append([]fact{{"label.crash-numbers", strings.Join(FirstFew(ctx, numbers), ", ")}}, groupFacts(g)...)
	return slices.DeleteFunc(facts, func(f fact) bool { return f.value == "" })
}
