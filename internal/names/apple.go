package names

import "strings"

// Objective-C's and Swift's names have spaces, colons and brackets of their own, so C++'s rules would cut them wrongly.

// isObjectiveC knows "-[Shelf jarAtSlot:]", and a block in one: "__17-[Shelf restock:]_block_invoke".
func isObjectiveC(function string) bool {
	return hasAnyPrefix(strings.TrimLeft(function, "_0123456789"), "-[", "+[")
}

// swiftMarks start the names of a function's copies, and say nothing of which function it is.
var swiftMarks = strings.NewReplacer("specialized ", "", "merged ", "", "static ", "", "@objc ", "", "@nonobjc ", "", "dynamic ", "")

// isSwift knows the demangled names that C++'s rules would get wrong. They do as well for "Route.deliver()".
func isSwift(function string) bool {
	if strings.Contains(function, "::") {
		return false
	}
	return strings.Contains(function, ":)") || strings.Contains(function, " in ") && strings.Contains(function, " #") ||
		hasAnyPrefix(function, "specialized ", "merged ", "@objc ", "@nonobjc ", "partial apply ", "thunk for ", "protocol witness for ", "outlined ",
			"default argument ", "variable initialization ", "one-time initialization ", "key path ", "curry thunk ", "dispatch thunk ", "Swift runtime failure") ||
		strings.HasPrefix(function, "static ") && strings.Contains(function, ".")
}

// bareSwift leaves out labels, generic parameters and the marks of a copy: "closure #1 in Route.deliver".
func bareSwift(function string) string {
	if strings.HasPrefix(function, "Swift runtime failure") {
		return function
	}
	function = swiftMarks.Replace(function)
	if before, _, isThunk := strings.Cut(function, "thunk for @"); isThunk {
		return before + "thunk"
	}
	var b strings.Builder
	for i := 0; i < len(function); i++ {
		// The "<" of an operator follows no name.
		if c := function[i]; c == '(' || c == '<' && i > 0 && isWordByte(function[i-1]) && function[i-1] != '.' {
			i = groupEnd(function, i) - 1
		} else {
			b.WriteByte(c)
		}
	}
	return strings.Join(strings.Fields(b.String()), " ")
}
