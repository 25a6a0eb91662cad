package names

import "strings"

// piece is a word, a space, or a bracketed group of a demangled name.
type piece struct {
	text string
	open byte // the group's opening bracket, or 0
}

const anonymous = "(anonymous namespace)"

// split cuts a name at its outermost level. "operator<<" and "operator()" are words.
func split(name string) []piece {
	var pieces []piece
	for i := 0; i < len(name); {
		end, open := i+1, byte(0)
		switch c := name[i]; {
		case strings.HasPrefix(name[i:], anonymous):
			end = i + len(anonymous)
		case strings.HasPrefix(name[i:], "::"):
			end = i + 2
		case isOperator(name, i):
			end = operatorEnd(name, i)
		case strings.IndexByte("(<[{", c) >= 0:
			end, open = groupEnd(name, i), c
		case c == '`':
			end, open = quotedEnd(name, i), c
		case isWordByte(c):
			for end < len(name) && isWordByte(name[end]) {
				end++
			}
		}
		pieces = append(pieces, piece{name[i:end], open})
		i = end
	}
	return pieces
}

func isWordByte(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || isDigit(c) || c >= 0x80 || strings.IndexByte("_$~.'", c) >= 0
}

func isOperator(name string, i int) bool {
	end := i + len("operator")
	return strings.HasPrefix(name[i:], "operator") && (i == 0 || !isWordByte(name[i-1])) &&
		(end == len(name) || name[end] == '~' || !isWordByte(name[end]))
}

// operatorSigns has the longer signs first.
var operatorSigns = strings.Fields(`<=> <<= >>= ->* () [] << >> <= >= == != && || ++ -- -> += -= *= /= %= &= |= ^= < > + - * / % & | ^ ~ ! = ,`)

func operatorEnd(name string, i int) int {
	i += len("operator")
	for _, sign := range operatorSigns {
		if !strings.HasPrefix(name[i:], sign) {
			continue
		}
		// LLVM prints the template operator< as "operator<<int>(...)".
		if end := i + len(sign); sign == "<<" && end < len(name) && isWordByte(name[end]) {
			return end - 1
		}
		return i + len(sign)
	}
	return i
}

// groupEnd returns the index after the bracket that closes the one at i, or the
// name's length. Inside round brackets "<" may be less-than, so it is not counted.
func groupEnd(name string, i int) int {
	angles, others := 0, 0
	for ; i < len(name); i++ {
		switch c := name[i]; {
		case c == 'o' && isOperator(name, i):
			i = operatorEnd(name, i) - 1
		case c == '(' || c == '[' || c == '{':
			others++
		case c == ')' || c == ']' || c == '}':
			others--
		case c == '<' && others == 0:
			angles++
		case c == '>' && others == 0 && name[i-1] != '-':
			angles--
		}
		if angles <= 0 && others <= 0 {
			return i + 1
		}
	}
	return len(name)
}

// thunkPrefixes hold spaces, and are no return types.
var thunkPrefixes = []string{
	"non-virtual thunk to ", "virtual thunk to ", "covariant return thunk to ", "invocation function for block in ",
	"thread-local wrapper routine for ", "thread-local initialization routine for ",
	"TLS wrapper function for ", "TLS init function for ", "global constructors keyed to ",
}

// signature is a function's name taken apart.
type signature struct {
	prefix     string  // "virtual thunk to "
	name       []piece // with its scopes and template arguments
	parameters string  // with the brackets
	rest       string  // " const", " (.cold)"
}

func parse(function string) signature {
	var s signature
	for _, prefix := range thunkPrefixes {
		if rest, ok := strings.CutPrefix(function, prefix); ok {
			s.prefix, function = prefix, rest
		}
	}
	pieces := split(function)
	if inner, ok := insideReturnType(pieces); ok {
		pieces = split(inner)
	}
	end := parametersAt(pieces)
	if end < len(pieces) {
		s.parameters, s.rest = pieces[end].text, join(pieces[end+1:])
	} else if end > 2 && pieces[end-2].text == " " && isCloneNote(pieces[end-1]) {
		end -= 2
		s.rest = join(pieces[end:])
	}
	s.name = pieces[:end]
	if s.parameters != "" {
		s.name = s.name[returnTypeEnd(s.name):]
	}
	return s
}

func isCloneNote(p piece) bool {
	return strings.HasPrefix(p.text, "(.") || strings.HasPrefix(p.text, "[clone ")
}

// insideReturnType finds "get<int>(int)" in "void (*get<int>(int))(char)".
func insideReturnType(pieces []piece) (string, bool) {
	for i := 1; i < len(pieces); i++ {
		text := pieces[i].text
		if pieces[i-1].text == " " && (strings.HasPrefix(text, "(*") || strings.HasPrefix(text, "(&")) && strings.HasSuffix(text, "))") {
			return strings.TrimLeft(text[1:len(text)-1], "*& "), true
		}
	}
	return "", false
}

// parametersAt returns the index of the function's own parameter list: the last
// one that no further scope follows. It is len(pieces) if there is none.
func parametersAt(pieces []piece) int {
	for i := len(pieces) - 1; i > 0; i-- {
		switch p := pieces[i]; {
		case p.text == "::" || strings.HasPrefix(p.text, "."): // Go: main.(*T).run
			return len(pieces)
		case p.open == '(' && !isCloneNote(p):
			return i
		}
	}
	return len(pieces)
}

// returnTypeEnd returns the index at which the name itself starts.
func returnTypeEnd(pieces []piece) int {
	start := 0
	for i, p := range pieces {
		switch {
		case isOperator(p.text, 0):
			return start // "operator new", "operator unsigned int"
		case p.text == " " && i+1 < len(pieces) && !qualifiesScope(pieces[i+1:]):
			start = i + 1
		case i == start && i > 0 && (p.text == "*" || p.text == "&"):
			start++
		}
	}
	return start
}

// qualifiesScope is true after the space in "Ring::at() const::$_0".
func qualifiesScope(rest []piece) bool {
	if rest[0].open != 0 {
		return true
	}
	for _, p := range rest[:min(len(rest), len("const volatile &&"))] {
		if !isQualifier(p.text) {
			return p.text == "::"
		}
	}
	return false
}

func isQualifier(word string) bool {
	return word == "const" || word == "volatile" || word == "&" || word == " "
}

func join(pieces []piece) string {
	var b strings.Builder
	for _, p := range pieces {
		b.WriteString(p.text)
	}
	return b.String()
}
