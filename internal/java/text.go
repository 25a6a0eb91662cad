package java

import "strings"

// Use is what a name in a sentence stands for, going by the words around it.
type Use int

// The uses.
const (
	AsClass Use = iota
	AsMethod
	AsField
)

// ReplaceNames calls replace for each word of a runtime's sentence that may name a class or a member, and puts in what it returns:
//
//	Attempt to invoke virtual method 'void a.b.c(a.d)' on a null object reference
//	Attempt to read from field 'int a.b.c' on a null object reference
//	no non-static method "La/b;.c()V"
//
// A class in no package, "a", is also an English word. It counts only in quotes.
func ReplaceNames(text string, replace func(name string, use Use) string) string {
	var out strings.Builder
	isPart := func(r rune) bool { return isNamePart(r) || r == '.' || r == '/' }
	for done := 0; ; {
		start := strings.IndexFunc(text[done:], isPart)
		if start < 0 {
			return out.String() + text[done:]
		}
		start += done
		end := len(text)
		if n := strings.IndexFunc(text[start:], func(r rune) bool { return !isPart(r) }); n >= 0 {
			end = start + n
		}
		word := strings.TrimRight(text[start:end], ".")
		out.WriteString(text[done:start])
		out.WriteString(replaceWord(text[:start], word, text[start+len(word):], replace))
		out.WriteString(text[start+len(word) : end])
		done = end
	}
}

func replaceWord(before, word, after string, replace func(string, Use) string) string {
	if marks, binary, found := strings.Cut(word, "L"); found && strings.HasPrefix(after, ";") && strings.Trim(marks, "BCDFIJSZ") == "" {
		return marks + "L" + strings.ReplaceAll(replace(strings.ReplaceAll(binary, "/", "."), AsClass), ".", "/")
	}
	isQuoted := strings.Count(before, "'")%2 == 1 || strings.Count(before, `"`)%2 == 1
	switch hasDot := strings.Contains(word, "."); {
	case !IsClass(word), !hasDot && (!isQuoted || strings.HasSuffix(before, "<") || strings.HasPrefix(after, `"`)):
		return word
	case hasDot && strings.HasPrefix(after, "("):
		return replace(word, AsMethod)
	case hasDot && strings.HasPrefix(after, "'") && strings.Contains(before[max(0, strings.LastIndexByte(before, '\'')-len("field ")):], "field '"):
		return replace(word, AsField)
	}
	return replace(word, AsClass)
}

// ReplaceLockClass does the same for a thread dump's "locked <0x0a1b> (a a.b)" or "(a java.lang.Class<a.b>)".
func ReplaceLockClass(line string, replace func(name string, use Use) string) string {
	for _, opening := range []string{"(a java.lang.Class<", "(a java.lang.Class for ", "(a "} {
		before, rest, found := strings.Cut(line, opening)
		if end := strings.IndexAny(rest, ">)["); found && end > 0 {
			return before + opening + replace(rest[:end], AsClass) + rest[end:]
		}
	}
	return line
}
