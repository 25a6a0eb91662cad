package names

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"epitaph/internal/memo"
)

// Bare returns a demangled name with no return type, parameters, template
// arguments, ABI tags, clone suffix or Rust hash: "atlas::Ring::at". It is the
// same for the spellings that gdb, ART, glog and LLVM give one function.
func Bare(function string) string { return knownBare(function) }

var knownBare = memo.Of(func(function string) string { return bare(function, 0) })

func bare(function string, depth int) string {
	function = strings.TrimSpace(function)
	if !strings.ContainsAny(function, " :(<[") || isObjectiveC(function) || strings.HasSuffix(function, ".<init>") || strings.HasSuffix(function, ".<clinit>") {
		return Origin(function)
	}
	if isSwift(function) {
		return bareSwift(function)
	}
	s := parse(function)
	var scopes []string
	for scope := range scopesOf(s.name) {
		if text := bareScope(scope, len(scopes) == 0, depth); text != "" {
			scopes = append(scopes, text)
		}
	}
	if n := len(scopes); n > 1 && isRustHash(scopes[n-1]) {
		scopes = scopes[:n-1]
	}
	if len(scopes) == 0 {
		return function
	}
	spellOutStandardClass(scopes)
	return s.prefix + strings.Join(scopes, "::")
}

// spellOutStandardClass gives "std::ostream", which mangling abbreviates, the name of its
// template, as debuggers print it. Its constructor and destructor follow.
func spellOutStandardClass(scopes []string) {
	if len(scopes) < 3 || scopes[0] != "std" || !slices.Contains([]string{"string", "istream", "ostream", "iostream"}, scopes[1]) {
		return
	}
	if strings.TrimPrefix(scopes[2], "~") == scopes[1] {
		scopes[2] = strings.Replace(scopes[2], scopes[1], "basic_"+scopes[1], 1)
	}
	scopes[1] = "basic_" + scopes[1]
}

func scopesOf(pieces []piece) func(func([]piece) bool) {
	return func(yield func([]piece) bool) {
		start := 0
		for i := 0; i <= len(pieces); i++ {
			if i < len(pieces) && pieces[i].text != "::" {
				continue
			}
			if i > start && !yield(pieces[start:i]) {
				return
			}
			start = i + 1
		}
	}
}

func bareScope(scope []piece, first bool, depth int) string {
	head := scope[0].text
	switch {
	case hasAnyPrefix(head, "{lambda", "'lambda", "<lambda", "$_"):
		return "{lambda}"
	case hasAnyPrefix(head, "{closure", "{{closure"):
		return "{closure}"
	case head == "{anonymous}":
		return anonymous
	case scope[0].open == '`':
		return bareQuoted(head, depth)
	case isBlockScope(head) && !first:
		return ""
	case scope[0].open == '<' && first:
		return bareImpl(head, depth)
	case scope[0].open == '{':
		return head
	}
	var b strings.Builder
	for i, p := range scope {
		switch {
		case p.open == '(' && i > 0 && strings.HasSuffix(scope[i-1].text, "."): // Go: main.(*T).run
			b.WriteString(p.text)
		case p.open == '(':
			return strings.TrimSpace(b.String())
		case p.open == 0 || p.text == "[]":
			b.WriteString(p.text)
		}
	}
	return strings.TrimSpace(b.String())
}

// bareImpl spells Rust's "<Vec<T>>" as "Vec" and "<Vec<T> as Drop>" as "<Vec as Drop>".
func bareImpl(group string, depth int) string {
	const deepest = 4
	if depth == deepest {
		return "_"
	}
	pieces := split(strings.TrimSuffix(group[1:], ">"))
	as := slices.IndexFunc(pieces, func(p piece) bool { return p.text == "as" })
	if as < 0 {
		return bare(join(pieces), depth+1)
	}
	return "<" + bare(join(pieces[:as]), depth+1) + " as " + bare(join(pieces[as+1:]), depth+1) + ">"
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

func isRustHash(scope string) bool {
	return len(scope) == len("h0123456789abcdef") && scope[0] == 'h' && strings.Trim(scope[1:], "0123456789abcdef") == ""
}

var inlineNamespaces = strings.NewReplacer(
	"std::__ndk1::", "std::", "std::__1::", "std::", "std::__cxx11::", "std::", "std::__Cr::", "std::",
	"std::__n1::", "std::", "std::__h::", "std::")

// The longest lists that Short keeps, with their brackets.
const (
	shortArguments  = 24
	shortParameters = 40
)

// Short returns a demangled name for reading: no return type, ABI tags or Rust
// hash, long lists as "<…>" and "(…)", and "std::" for its inline namespaces.
func Short(function string) string {
	if isObjectiveC(function) || isSwift(function) {
		return Clip(function)
	}
	s := parse(inlineNamespaces.Replace(function))
	if n := len(s.name); n > 2 && isRustHash(s.name[n-1].text) {
		s.name = s.name[:n-2]
	}
	var b strings.Builder
	b.WriteString(s.prefix)
	for i, p := range s.name {
		switch {
		case strings.HasPrefix(p.text, "[abi:"):
		case p.open == '<' && i == 0 && len(p.text) > shortParameters:
			b.WriteString(bareImpl(p.text, 0))
		case p.open == '<' && i > 0 && len(p.text) > shortArguments:
			b.WriteString("<…>")
		case p.open == '(' && len(p.text) > shortArguments:
			b.WriteString("(…)")
		default:
			b.WriteString(p.text)
		}
	}
	if len(s.parameters) > shortParameters {
		s.parameters = "(…)"
	}
	return Clip(b.String() + s.parameters + s.rest)
}

// Clip cuts a name that is too long to read, as one is that stays mangled.
func Clip(name string) string {
	const longest = 300
	if len(name) <= longest {
		return name
	}
	return strings.ToValidUTF8(name[:longest], "") + "…"
}

// Same reports whether two symbols or names are of one function, whatever its overload.
func Same(a, b string) bool {
	if LacksPackage(a) != LacksPackage(b) {
		a, b = WithoutPackage(Demangle(a)), WithoutPackage(Demangle(b))
	}
	return a == b || Bare(Demangle(a)) == Bare(Demangle(b))
}

// Unqualified returns the "at" of atlas::Ring<long>::at(long).
func Unqualified(name string) string {
	bare := Bare(Demangle(name))
	if isObjectiveC(bare) {
		return bare
	}
	return bare[strings.LastIndexByte(bare, ':')+1:]
}

// Clang names unnamed types by their place: "(lambda at /home/me/src/a.cc:12:3)". Rust has "{closure@src/a.rs:1:2}".
var foldersInName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`( at |closure@)(?:[A-Za-z]:)?[^:]*[/\\]`)
})

// A log in a shape that we misread may leave a path behind a name: "use() /home/me/my", of a path with a space.
var pathAfterName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^| )[(\[]?(?:\.{0,2}/|[A-Za-z]:\\)[\pL\d_.~].*`)
})

// WithoutFolders takes out the folders in a function's name.
func WithoutFolders(function string) string {
	if !strings.ContainsAny(function, `/\`) {
		return function
	}
	return pathAfterName().ReplaceAllString(foldersInName().ReplaceAllString(function, "$1"), "")
}
