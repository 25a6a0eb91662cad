package page

import (
	"fmt"
	"slices"
	"strings"

	"epitaph/internal/crash"
)

// matches reports whether every word of the query is part of the crash's signature, or of
// a function, source file or library in it. Case does not matter.
func matches(c *crash.Crash, query string) bool {
	for word := range strings.FieldsSeq(strings.ToLower(query)) {
		if !mentions(c, word) {
			return false
		}
	}
	return true
}

func mentions(c *crash.Crash, word string) bool {
	has := func(texts ...string) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(strings.ToLower(text), word) })
	}
	withLine := strings.Contains(word, ":")
	for frame := range c.Frames {
		if has(frame.Module, frame.Text) {
			return true
		}
		for _, location := range frame.Chain() {
			if has(location.Function, location.Symbol, location.File) ||
				withLine && location.Line > 0 && has(fmt.Sprint(location.File, ":", location.Line)) {
				return true
			}
		}
	}
	return has(c.Signature)
}
