// Package substring looks for fixed pieces of a text, which costs far less than an expression.
package substring

import (
	"slices"
	"strings"
)

// ContainsAny reports whether any of the parts is in text.
func ContainsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
