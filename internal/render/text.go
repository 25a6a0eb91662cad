package render

import (
	"context"
	"fmt"
	"io"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/notation"
)

// TextStyle says how Text looks.
type TextStyle struct {
	Colour bool
}

// Text writes the report for a terminal or a ticket: each crash with its cause
// first, then the libraries, and for several crashes the groups.
func Text(ctx context.Context, w io.Writer, r *crash.Report, style TextStyle) error {
	out := notation.NewWriter(ctx, w, style.Colour)
	var onlyModules notation.Modules
	for i, c := range r.Crashes {
		if i > 0 {
			out.Line()
			out.Line()
		}
		c = standalone(c)
		modules := notation.ModulesOf(c)
		out.Line(out.Paint(notation.Alarm, crashHeadline(ctx, c, notation.Printable, plainMessage)), out.Paint(notation.Faint, out.Signpost(i, len(r.Crashes))))
		out.Line()
		textFindings(ctx, out, c)
		out.Facts(c)
		writeCrashedStack(out, c, modules)
		for _, s := range otherStacksOf(c) {
			out.Line()
			out.Stack(s, modules)
		}
		if len(r.Crashes) == 1 && listsModules(r.Libraries, c) {
			onlyModules = modules
		} else {
			out.Modules(modules)
		}
	}
	textLibraries(ctx, out, r.Libraries, onlyModules)
	if len(r.Crashes) > 1 {
		textGroups(ctx, out, r)
	}
	return out.Flush()
}

func plainMessage(ctx context.Context, m message.Message) string {
	return notation.Printable(m.In(ctx))
}

func textFindings(ctx context.Context, out *notation.Writer, c *crash.Crash) {
	for _, f := range c.Findings {
		out.Labelled(notation.CauseLabel, out.Paint(notation.Strong, plainMessage(ctx, f.Message)), out.Paint(notation.Faint, " ["+notation.Printable(f.Kind)+"]"))
		for _, evidence := range f.Evidence {
			out.Labelled(notation.EvidenceLabel, plainMessage(ctx, evidence))
		}
		if !f.Next.IsZero() {
			out.Labelled(notation.NextLabel, plainMessage(ctx, f.Next))
		}
	}
	for _, note := range c.Notes {
		out.Labelled(notation.NoteLabel, out.Paint(notation.Warning, plainMessage(ctx, note)))
	}
	if len(c.Findings)+len(c.Notes) > 0 {
		out.Line()
	}
}

// listsModules reports whether libraries has one entry for each module of c, under its name, and so can stand for their list.
func listsModules(libraries []crash.Library, c *crash.Crash) bool {
	listed := map[string]bool{"": true}
	for _, l := range libraries {
		if listed[l.Module] = true; l.Module != "" && l.Key != l.Module {
			return false
		}
	}
	for f := range c.Frames {
		if !listed[f.Module] {
			return false
		}
	}
	return true
}

func textLibraries(ctx context.Context, out *notation.Writer, libraries []crash.Library, modules notation.Modules) {
	if len(libraries) == 0 {
		return
	}
	out.Line()
	out.Line(out.Paint(notation.Strong, out.Word(notation.LibrariesHeading)))
	advised := advised{}
	for i := range libraries {
		l := &libraries[i]
		tone := notation.Warning
		if l.Status == crash.Resolved && l.Match.IsChecked() {
			tone = notation.Good
		} else if l.Owner != "" {
			tone = notation.Plain
		}
		out.Library(l, modules, tone, libraryStanding(ctx, l), message.Label(ctx, "label.frames", l.Frames))
		for _, file := range l.Files {
			if line := candidateLine(ctx, l, file, notation.Printable, plainMessage); line != "" {
				out.Line("    - ", out.Paint(notation.Faint, line))
			}
		}
		if reason := advised.reasonFor(l); !reason.IsZero() {
			out.Line("    ! ", plainMessage(ctx, reason))
		}
		if !l.Command.IsZero() {
			out.Line("    ", commandLead(ctx, l), out.Paint(notation.Source, plainMessage(ctx, l.Command)))
		}
	}
}

func textGroups(ctx context.Context, out *notation.Writer, r *crash.Report) {
	if len(r.Groups) == 0 {
		return
	}
	out.Line()
	out.Line(out.Paint(notation.Strong, out.Word(notation.GroupsHeading)))
	digits := len(fmt.Sprint(len(r.Crashes)))
	for _, g := range r.Groups {
		out.Line(fmt.Sprintf("  %*dx  ", digits, len(g.Crashes)), out.Paint(notation.Strong, notation.Printable(g.Signature)))
		for _, detail := range shortGroupFacts(ctx, g) {
			out.Line(strings.Repeat(" ", digits+len("  x  ")), out.Paint(notation.Faint, message.Label(ctx, detail.label)+": "+notation.Printable(detail.value)))
		}
	}
}
