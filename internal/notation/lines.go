package notation

import (
	"strings"

	"epitaph/internal/message"
)

// Package logs undoes what any text goes through. This file has what only our own lines do.

// unmark returns a Markdown heading or labelled item as the text export has it.
func unmark(line string) string {
	if heading, ok := strings.CutPrefix(line, "##"); ok {
		line = strings.TrimLeft(heading, "# ")
	} else if item, ok := strings.CutPrefix(line, "- **"); ok {
		line = strings.Replace(item, "**", "", 1)
	} else {
		return line
	}
	return strings.ReplaceAll(line, "`", "")
}

// quotation returns a sentence of an export as its maker's words, once however often it went round.
func quotation(text string) message.Message {
	for _, language := range message.Languages {
		start, _, _ := strings.Cut(message.Printer{Language: language}.Text(message.ReportSays.Quoting("\n")), "\n")
		text = strings.TrimPrefix(text, start)
	}
	return message.ReportSays.Quoting(text)
}

// OtherStacksSummary ends the summary of Markdown's folded block.
const OtherStacksSummary = ", and the build ids"

// isDecoration reports whether a line is one that Markdown puts round the notation.
func isDecoration(line string) bool {
	summary := strings.TrimPrefix(strings.TrimSuffix(line, "</summary>"), "<details><summary>")
	return strings.HasPrefix(line, "```") || line == "</details>" ||
		strings.HasSuffix(summary, OtherStacksSummary) && '0' <= summary[0] && summary[0] <= '9'
}

// hasOpenMarks reports whether a module's line was wrapped inside its marks.
func hasOpenMarks(line string) bool {
	_, rest := cutField(line, " ")
	return strings.HasPrefix(rest, marksStart) && !strings.HasSuffix(rest, "]")
}

// isWrapped reports whether next, which starts nothing of its own, is the rest of line.
func isWrapped(line, next string) bool {
	if strings.HasSuffix(line, "]") {
		return false
	}
	_, number := cutNumber(line)
	return number < 0 || strings.HasPrefix(next, "[")
}

// isInlined reports whether a frame's line ends in marks that say so. A quoted name may hold the same words.
func isInlined(line string) bool {
	start := -1
	for _, language := range message.Languages {
		start = max(start, strings.LastIndex(line, marksStart+markWords.translate(language, "inlined")))
	}
	if start < 0 || strings.Count(strings.NewReplacer(`\\`, "", `\"`, "").Replace(line[start:]), `"`)%2 == 1 {
		return false
	}
	_, ok := splitMarks(line[start:])
	return ok
}
