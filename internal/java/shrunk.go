package java

import (
	"slices"
	"strings"
)

// IsShortName reports whether a class or member has a name such as a shrinker counts out: "a", "bc", "e3", "Xy0".
func IsShortName(name string) bool {
	letters := strings.TrimRight(name, "0123456789")
	return len(name) <= 3 && letters != "" && len(letters) <= 2 && !slices.Contains(shortWords, name)
}

// IsShortClass is IsShortName for a class, or one that it is nested in. "Dial$1" is javac's.
func IsShortClass(class string) bool {
	_, simple := SplitName(class)
	for part := range strings.SplitSeq(simple, "$") {
		// Three small letters are no class's name, but may be a Kotlin lambda's method: "DialKt$run$1".
		if IsShortName(part) || len(part) == 3 && strings.HasPrefix(simple, part) && part[0] >= 'a' && part[0] <= 'z' {
			return true
		}
	}
	return false
}

// HasShortNames reports whether the call's class or method seems to have been renamed.
func (c Call) HasShortNames() bool { return IsShortClass(c.Class) || IsShortName(c.Method) }

// LooksShrunk reports whether the call's names or its line need a mapping. R8 renumbers lines
// also where it keeps names, and then it takes the file's name away.
func (c Call) LooksShrunk() bool {
	isRenumbered := c.Line != NoLine && !c.HasSourceFile() && !c.HasDexPC() && c.File != "lambda" && !strings.HasSuffix(c.File, "$$SyntheticClass")
	return c.HasShortNames() || c.MapID() != "" || isRenumbered
}

// SourceFileOf returns the file that a class is in by the language's convention, as R8's retrace infers it.
func SourceFileOf(class string) string {
	_, simple := SplitName(class)
	if outer, _, _ := strings.Cut(simple, "$"); outer != "" {
		simple = outer
	}
	if stem, isKotlin := strings.CutSuffix(simple, "Kt"); isKotlin && stem != "" {
		return stem + ".kt"
	}
	return simple + ".java"
}

// shortWords are names that people give too.
var shortWords = strings.Fields("of to on go at by in is or as do io IO R")
