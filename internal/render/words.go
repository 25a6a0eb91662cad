package render

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"epitaph/internal/message"
)

// MaxListed is how many files of a folder or an archive the page names. The JSON has them all.
const MaxListed = 50

// Caption words a value of one of the model's enumerations: the key is "label.status-missing".
func Caption[T ~string](ctx context.Context, enumeration string, value T) string {
	return cmp.Or(message.Label(ctx, message.Key("label."+enumeration+"-"+string(value))), string(value))
}

// joinSpans leaves one span for each stretch of code or of prose.
func joinSpans(spans []message.Span) (joined []message.Span) {
	for _, span := range spans {
		if last := len(joined) - 1; last >= 0 && joined[last].Code == span.Code {
			joined[last].Text += span.Text
		} else {
			joined = append(joined, span)
		}
	}
	return joined
}

// proseSpans splits a sentence for the page. The only span that is left marked as a value is its "ring.h:7", with any brackets round it.
func proseSpans(ctx context.Context, m message.Message) (spans []message.Span) {
	place := m.Arg(message.Place)
	for _, span := range joinSpans(message.In(ctx).Spans(m.WithShortIDs())) {
		span.Value = false
		start := strings.Index(span.Text, place)
		if span.Code || place == "" || start < 0 {
			spans = append(spans, span)
			continue
		}
		end := len(span.Text) - len(strings.TrimLeft(span.Text[start+len(place):], ").,:）。，："))
		start = len(strings.TrimRight(span.Text[:start], "(（"))
		spans = append(spans, message.Span{Text: span.Text[:start]}, message.Span{Text: span.Text[start:end], Value: true}, message.Span{Text: span.Text[end:]})
	}
	return spans
}

// linesInBlock is also in the style of .lines, by which a browser lays out only the blocks of a long log that are in sight.
const linesInBlock = 200

func inBlocks(text string) (blocks []string) {
	for lines := range slices.Chunk(slices.Collect(strings.Lines(text)), linesInBlock) {
		blocks = append(blocks, strings.Join(lines, ""))
	}
	return blocks
}

// Dotted joins the parts that are not empty.
func Dotted(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}

// prefixed is the prefix and the value, or nothing without a value.
func prefixed(prefix, value string) string {
	if value == "" {
		return ""
	}
	return prefix + value
}

func positive(n int) string {
	if n <= 0 {
		return ""
	}
	return fmt.Sprint(n)
}

// FirstFew cuts a long list short, and says so at its end.
func FirstFew(ctx context.Context, values []string) []string {
	if len(values) <= listedPerGroup {
		return values
	}
	return append(slices.Clone(values[:listedPerGroup]), message.Label(ctx, "label.and-more", len(values)-listedPerGroup))
}

// ElementID makes an id from a user's text, the same from one rendering to the next.
func ElementID(kind, text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%s-%x", kind, sum[:6])
}
