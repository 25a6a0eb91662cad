// Package swift demangles Swift's symbols to the short form that Apple's crash reports use:
// "closure #1 in Route.deliver(_:)". It has labels, and no modules or parameter types.
//
// The grammars are those of docs/ABI/Mangling.rst and OldMangling.rst in Swift's repository. The
// present one is postfix, and is read with a stack (postfix.go). That of Swift 3 and older, which
// Objective-C class names still use, is prefix (old.go). Both spell each part as they read it (node.go).
package swift

import "strings"

// A symbol past a limit stays mangled.
const (
	// maxSpelled bounds all the text that is made for one symbol. Substitutions let a short one stand for gigabytes.
	maxSpelled = 1 << 20
	maxDepth   = 100  // of the old grammar's recursion
	maxRepeat  = 2048 // of one substitution
	maxNumber  = 1 << 24
)

// Is reports whether a symbol starts as Swift's do. Mach-O's underscore may still be there.
func Is(symbol string) bool {
	_, _, ok := cutPrefix(symbol)
	return ok
}

type grammar int

const (
	present grammar = iota
	swift4          // a function's labels are still in its type
	swift3
)

func cutPrefix(symbol string) (rest string, g grammar, ok bool) {
	if strings.HasPrefix(symbol, "_$") || strings.HasPrefix(symbol, "__T") {
		symbol = symbol[1:]
	}
	switch {
	case len(symbol) < 4:
	case symbol[0] == '$' && strings.IndexByte("sSe", symbol[1]) >= 0:
		return symbol[2:], present, true
	case symbol[:3] == "_T0":
		return symbol[3:], swift4, true
	case symbol[:2] == "_T" && strings.IndexByte("tTFIMPWwZvi", symbol[2]) >= 0:
		return symbol[2:], swift3, true
	}
	return "", 0, false
}

// Demangle returns the name that a symbol stands for. It refuses one with any part that it does not understand.
func Demangle(symbol string) (name string, ok bool) {
	rest, g, ok := cutPrefix(symbol)
	if !ok {
		return "", false
	}
	defer func() {
		if problem := recover(); problem == (malformed{}) {
			name, ok = "", false
		} else if problem != nil {
			panic(problem)
		}
	}()
	rest, _, _ = strings.Cut(rest, ".") // LLVM's suffixes: ".resume.0"
	r := reader{rest: rest}
	if g == swift3 {
		name = (&prefixParser{reader: r}).symbol()
	} else {
		name = (&postfixParser{reader: r, labelsInType: g == swift4}).symbol()
	}
	return name, name != ""
}

// malformed is what a parser panics with, so that each rule need not check the ones that it calls.
type malformed struct{}

func require(ok bool) {
	if !ok {
		panic(malformed{})
	}
}

// reader is what is left of a symbol, and what is remembered of the rest.
type reader struct {
	rest          string
	substitutions []*node
	spelled       int
}

func (r *reader) peek() byte {
	if r.rest == "" {
		return 0
	}
	return r.rest[0]
}

func (r *reader) take(n int) string {
	require(n <= len(r.rest))
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *reader) next() byte { return r.take(1)[0] }

func (r *reader) skip(prefix string) (found bool) {
	r.rest, found = strings.CutPrefix(r.rest, prefix)
	return found
}

// skipAny takes the next byte if it is one of some, and else gives 0.
func (r *reader) skipAny(some string) byte {
	if r.rest == "" || strings.IndexByte(some, r.peek()) < 0 {
		return 0
	}
	return r.next()
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }

func (r *reader) natural() (n int) {
	require(isDigit(r.peek()))
	for isDigit(r.peek()) {
		n = n*10 + int(r.next()-'0')
		require(n < maxNumber)
	}
	return n
}

// index reads "_" as 0, and "N_" as N+1.
func (r *reader) index() (n int) {
	if r.peek() != '_' {
		n = r.natural() + 1
	}
	require(r.skip("_"))
	return n
}

// remember makes a part the next substitution.
func (r *reader) remember(n *node) *node {
	r.substitutions = append(r.substitutions, n)
	return n
}

func (r *reader) substitution(index int) *node {
	require(index < len(r.substitutions))
	return r.substitutions[index]
}

// count holds a part to the limit on text.
func (r *reader) count(n *node) *node {
	r.spelled += len(n.text) + 1
	require(r.spelled < maxSpelled)
	return n
}

// table is entries of "code:words", with "|" between them. It is searched as it stands, so it costs nothing at start-up.
type table string

func (t table) find(code string) (words string, ok bool) {
	for entry := range strings.SplitSeq(string(t), "|") {
		if key, words, _ := strings.Cut(strings.TrimLeft(entry, "\n\t"), ":"); key == code {
			return words, true
		}
	}
	return "", false
}

func (t table) get(code string) string {
	words, ok := t.find(code)
	require(ok)
	return words
}

// skipCode takes the table's code that comes next, if one does.
func (r *reader) skipCode(t table) (words string, ok bool) {
	for entry := range strings.SplitSeq(string(t), "|") {
		if key, words, _ := strings.Cut(strings.TrimLeft(entry, "\n\t"), ":"); r.skip(key) {
			return words, true
		}
	}
	return "", false
}

func (r *reader) code(t table) string {
	words, ok := r.skipCode(t)
	require(ok)
	return words
}
