package render

import (
	"context"
	"io"
	"strconv"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/notation"
)

// fence opens and closes a code block. No line of the notation can start with a backquote and close it early.
const fence = "```"

// Markdown writes the report for a ticket. Whatever came from a log or a file
// stands in a code block or a code span, where GitHub makes no link, mention or markup of it.
func Markdown(ctx context.Context, w io.Writer, r *crash.Report) error {
	out := notation.NewWriter(ctx, w, false)
	for i, c := range r.Crashes {
		if i > 0 {
			out.Line()
		}
		markdownCrash(ctx, out, standalone(c), out.Signpost(i, len(r.Crashes)))
	}
	markdownLibraries(ctx, out, r.Libraries)
	if len(r.Crashes) > 1 {
		markdownGroups(ctx, out, r.Groups)
	}
	return out.Flush()
}

func markdownCrash(ctx context.Context, out *notation.Writer, c *crash.Crash, signpost string) {
	out.Line("## ", crashHeadline(ctx, c, wordOrCode, markdownMessage), signpost)
	out.Line()
	markdownFindings(ctx, out, c)
	modules := notation.ModulesOf(c)
	others := otherStacksOf(c)
	out.Line(fence, "text")
	out.Facts(c)
	writeCrashedStack(out, c, modules)
	if len(others) == 0 {
		out.Modules(modules)
		out.Line(fence)
		return
	}
	out.Line(fence)
	out.Line()
	out.Line("<details><summary>", message.Label(ctx, "label.other-stacks", len(others)), out.Word(notation.OtherStacksSummary), "</summary>")
	out.Line()
	out.Line(fence, "text")
	for i, s := range others {
		if i > 0 {
			out.Line()
		}
		out.Stack(s, modules)
	}
	out.Modules(modules)
	out.Line(fence)
	out.Line()
	out.Line("</details>")
}

func markdownFindings(ctx context.Context, out *notation.Writer, c *crash.Crash) {
	item := func(indent, label string, m message.Message, rest string) {
		if !m.IsZero() {
			out.Line(indent, "- **", out.Word(label), ":** ", markdownMessage(ctx, m), rest)
		}
	}
	for _, f := range c.Findings {
		item("", notation.CauseLabel, f.Message, escapeMarkdown(" [")+wordOrCode(f.Kind)+escapeMarkdown("]"))
		for _, evidence := range f.Evidence {
			item("  ", notation.EvidenceLabel, evidence, "")
		}
		item("  ", notation.NextLabel, f.Next, "")
	}
	for _, note := range c.Notes {
		item("", notation.NoteLabel, note, "")
	}
	if len(c.Findings)+len(c.Notes) > 0 {
		out.Line()
	}
}

func markdownLibraries(ctx context.Context, out *notation.Writer, libraries []crash.Library) {
	if len(libraries) == 0 {
		return
	}
	out.Line()
	out.Line("### ", out.Word(notation.LibrariesHeading))
	out.Line()
	advised := advised{}
	for i := range libraries {
		l := &libraries[i]
		var id string
		if l.BuildID != "" {
			id = ", " + idCaption(ctx, codeSpan(l.BuildID), l.IDKind)
		}
		out.Line("- ", codeSpan(notation.LibraryName(message.In(ctx), l)), ": **", escapeMarkdown(libraryStanding(ctx, l)), "**", id)
		details := []string{markdownMessage(ctx, advised.reasonFor(l)), codeSpan(l.Command.In(ctx))}
		for _, file := range l.Files {
			details = append(details, candidateLine(ctx, l, file, codeSpan, markdownMessage))
		}
		for _, detail := range details {
			if detail != "" {
				out.Line("  - ", detail)
			}
		}
	}
}

func markdownGroups(ctx context.Context, out *notation.Writer, groups []crash.Group) {
	if len(groups) == 0 {
		return
	}
	out.Line()
	out.Line("### ", out.Word(notation.GroupsHeading))
	out.Line()
	for _, g := range groups {
		out.Line("- **", strconv.Itoa(len(g.Crashes)), "x** ", codeSpan(g.Signature))
		for _, detail := range shortGroupFacts(ctx, g) {
			out.Line("  - ", message.Label(ctx, detail.label), ": ", codeSpan(detail.value))
		}
	}
}

// markdownMessage returns our own words as prose, and the values in their blanks as code.
func markdownMessage(ctx context.Context, m message.Message) string {
	spans := message.In(ctx).Spans(m)
	for i := range spans {
		spans[i].Code = spans[i].Code || spans[i].Value
	}
	var out strings.Builder
	for _, span := range joinSpans(spans) { // code spans that touch would read as one longer run of backquotes
		if span.Code {
			out.WriteString(wordOrCode(span.Text))
		} else {
			out.WriteString(escapeMarkdown(span.Text))
		}
	}
	return out.String()
}

// wordOrCode leaves plain words and numbers as they are, and makes code of all else.
func wordOrCode(text string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ, -"
	if strings.Trim(text, plain) == "" && !strings.HasPrefix(text, "-") && !strings.HasPrefix(text, " ") || strings.Trim(text, "0123456789") == "" {
		return text
	}
	return codeSpan(text)
}

var markdownEscaper = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "<", `\<`, "&", `\&`, "~", `\~`, "$", `\$`, "#", `\#`,
)

func escapeMarkdown(text string) string { return markdownEscaper.Replace(text) }

// codeSpan wraps text in more backquotes than it holds in a row (CommonMark 6.1).
func codeSpan(text string) string {
	if text = strings.TrimSpace(notation.Printable(text)); text == "" {
		return ""
	}
	longest, run := 0, 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	if longest > 0 {
		text = " " + text + " "
	}
	quotes := strings.Repeat("`", longest+1)
	return quotes + text + quotes
}
