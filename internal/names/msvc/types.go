package msvc

import "strings"

// declarator is a type as C++ writes it: in two parts, with the place of a name between them.
type declarator struct {
	before, after string
	isPointer     bool
}

func (d declarator) String() string { return d.before + d.after }

// spaced adds a space to text that ends in a word.
func spaced(text string) string {
	if text == "" || strings.IndexByte("*&( ", text[len(text)-1]) >= 0 {
		return text
	}
	return text + " "
}

func (d declarator) qualified(qualifiers string) declarator {
	if qualifiers != "" && (!d.isPointer || !strings.HasSuffix(d.before, qualifiers)) {
		d.before = spaced(d.before) + qualifiers
	}
	return d
}

func qualifiersOf(bits byte) string {
	return [...]string{"", "const", "volatile", "const volatile"}[bits&3]
}

// qualifiers reads a code from A to D, or from Q to T for a member.
func (p *parser) qualifiers() (text string, isMember bool) {
	switch c := p.next(); {
	case c >= 'A' && c <= 'D':
		return qualifiersOf(c - 'A'), false
	case c >= 'Q' && c <= 'T':
		return qualifiersOf(c - 'Q'), true
	}
	return p.fail(), false
}

// modifiers steps over __ptr64, __restrict and __unaligned.
func (p *parser) modifiers() {
	p.eat("E")
	p.eat("I")
	p.eat("F")
}

func (p *parser) variableType() {
	if p.dataType().isPointer {
		p.modifiers()
	}
	if _, isMember := p.qualifiers(); isMember {
		p.typeName()
	}
}

// Built-in types, by a letter, and by one after an underscore.
const (
	simpleTypes   = "C signed char|D char|E unsigned char|F short|G unsigned short|H int|I unsigned int|J long|K unsigned long|M float|N double|O long double|X void"
	extendedTypes = "J __int64|K unsigned __int64|L __int128|M unsigned __int128|N bool|P auto|Q char8_t|S char16_t|T decltype(auto)|U char32_t|W wchar_t"
	conventions   = "A __cdecl|B __cdecl|C __pascal|D __pascal|E __thiscall|F __thiscall|G __stdcall|H __stdcall|I __fastcall|J __fastcall|M __clrcall|N __clrcall|Q __vectorcall"
)

func (p *parser) lookUp(table string) string {
	code := p.next()
	for entry := range strings.SplitSeq(table, "|") {
		if entry[0] == code {
			return entry[2:]
		}
	}
	return p.fail()
}

func (p *parser) dataType() declarator {
	defer p.nest()()
	switch c := p.peek(); {
	case p.failed:
		return declarator{}
	case c == 'T' || c == 'U' || c == 'V':
		return declarator{before: p.lookUp("T union |U struct |V class ") + p.typeName()}
	case p.eat("W4"):
		return declarator{before: "enum " + p.typeName()}
	case c >= 'P' && c <= 'S':
		return p.pointer("*" + qualifiersOf(p.next()-'P'))
	case p.eat("A"):
		return p.pointer("&")
	case p.eat("$$Q"):
		return p.pointer("&&")
	case p.eat("Y"):
		return p.array()
	case p.eat("$$A6"):
		return p.function(false).declarator()
	case p.eat("$$A8@@"):
		return p.function(true).declarator()
	case p.eat("$$C"):
		qualifiers, _ := p.qualifiers()
		return p.dataType().qualified(qualifiers)
	case p.eat("$$T"):
		return declarator{before: "std::nullptr_t"}
	case p.eat("?"): // "<auto>"
		return declarator{before: p.typeName()}
	case p.eat("_"):
		return declarator{before: p.lookUp(extendedTypes)}
	}
	return declarator{before: p.lookUp(simpleTypes)}
}

func (p *parser) pointer(sign string) declarator {
	if toMethod := p.eat("8"); toMethod || p.eat("6") {
		if toMethod {
			sign = p.typeName() + "::" + sign
		}
		f := p.function(toMethod)
		return declarator{f.result.before + " (" + f.convention + " " + sign, ")" + f.parameters + f.result.after, true}
	}
	p.modifiers()
	qualifiers, isMember := p.qualifiers()
	if isMember {
		sign = p.typeName() + "::" + sign
	}
	to := p.dataType().qualified(qualifiers)
	if strings.HasPrefix(to.after, "[") {
		return declarator{spaced(to.before) + "(" + sign, ")" + to.after, true}
	}
	return declarator{spaced(to.before) + sign, to.after, true}
}

func (p *parser) array() declarator {
	count := p.number()
	if len(count) != 1 {
		return declarator{before: p.fail()}
	}
	var bounds string
	for range count[0] - '0' {
		bounds += strings.Replace("["+p.number()+"]", "[0]", "[]", 1)
	}
	element := p.dataType()
	return declarator{before: element.before, after: bounds + element.after}
}

type function struct {
	result     declarator
	convention string
	parameters string // with their brackets, and the qualifiers that follow
}

func (f function) declarator() declarator {
	return declarator{before: f.result.before + " " + f.convention, after: f.parameters + f.result.after}
}

func (p *parser) function(hasThis bool) (f function) {
	var qualifiers, reference string
	if hasThis {
		p.modifiers()
		if p.eat("G") {
			reference = " &"
		} else if p.eat("H") {
			reference = " &&"
		}
		if qualifiers, _ = p.qualifiers(); qualifiers != "" {
			qualifiers = " " + qualifiers
		}
	}
	f.convention = p.lookUp(conventions)
	if p.eat("?") {
		qualifiers, _ := p.qualifiers()
		f.result = p.dataType().qualified(qualifiers)
	} else if !p.eat("@") { // a constructor has none
		f.result = p.dataType()
	}
	f.parameters = "(" + p.parameters() + ")" + qualifiers
	if p.eat("_E") {
		f.parameters += " noexcept"
	} else if !p.eat("Z") {
		p.fail()
	}
	f.parameters += reference
	return f
}

func (p *parser) parameters() string {
	if p.eat("X") {
		return "void"
	}
	var list []string
	for p.inList() {
		if p.eat("Z") {
			list = append(list, "...")
			break
		}
		if isDigit(p.peek()) {
			list = append(list, p.recall(p.types))
			continue
		}
		before := len(p.rest)
		text := p.dataType().String()
		if list = append(list, text); before-len(p.rest) > 1 && len(p.types) < maxReferences {
			p.types = append(p.types, text)
		}
	}
	return strings.Join(list, ", ")
}

// TypeName reads the name that a type_info holds, such as ".?AVBadEpoch@chart@@". It gives "" for any other text.
func TypeName(mangled string) string {
	p := &parser{rest: mangled}
	if !p.eat(".") {
		return ""
	}
	p.eat("?A")
	name := p.dataType().String()
	if p.failed || p.rest != "" {
		return ""
	}
	return strings.TrimPrefix(strings.TrimPrefix(name, "class "), "struct ")
}
