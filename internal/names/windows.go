package names

import "strings"

// Microsoft's tools quote what is no identifier: `anonymous namespace', `scalar deleting dtor',
// and around a lambda its function and the number of its block, as in `Show::run(void)'::`2'::<lambda_1>.

// quotedEnd returns the index after the quote that closes the one at i, or the name's length.
func quotedEnd(name string, i int) int {
	for depth := 0; i < len(name); i++ {
		switch {
		case name[i] == '`' || name[i] == '\'' && name[i-1] == ' ': // `dynamic initializer for 'x''
			depth++
		case name[i] == '\'':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return len(name)
}

func bareQuoted(group string, depth int) string {
	const deepest = 4
	switch inner := strings.TrimSuffix(group[1:], "'"); {
	case inner == "anonymous namespace" || inner == "anonymous-namespace":
		return anonymous
	case strings.Trim(inner, "0123456789") == "":
		return ""
	case strings.HasSuffix(inner, " destructor"):
		return strings.Replace(group, " destructor'", " dtor'", 1)
	case depth < deepest && (strings.Contains(inner, "(") || !strings.Contains(inner, " ")):
		return bare(inner, depth+1)
	}
	return group
}

// isBlockScope knows the "__l2" that a PDB has for the number of a block.
func isBlockScope(word string) bool {
	number, ok := strings.CutPrefix(word, "__l")
	return ok && number != "" && strings.Trim(number, "0123456789") == ""
}

// WithoutParameters returns a demangled name as a PDB's procedure has it, with its scopes and template arguments alone.
func WithoutParameters(function string) string { return join(parse(function).name) }

// IsVectorDestructor reports whether a symbol is a vector deleting destructor's, which is mostly another name of the scalar one.
func IsVectorDestructor(symbol string) bool { return strings.HasPrefix(symbol, "??_E") }
