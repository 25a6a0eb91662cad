// Package msvc demangles the names of Microsoft's C++ ABI. It spells them as llvm-undname does
// when that leaves out a function's access, return type and calling convention.
package msvc

import (
	"slices"
	"strconv"
	"strings"
)

const (
	maxDepth = 100
	// maxWork bounds the bytes that back-references may stand for.
	maxWork = 1 << 18
	// maxReferences is how many names, and how many parameters' types, a digit can refer back to.
	maxReferences = 10
)

type parser struct {
	rest        string
	failed      bool
	depth, work int
	references
}

// references start anew in each list of template arguments.
type references struct{ names, types []string }

// Demangle returns the name that a symbol stands for. If only its qualified name can be read, it returns that.
func Demangle(symbol string) (name string, ok bool) {
	p := &parser{rest: symbol}
	name, whole := p.symbol()
	if p.failed {
		return strings.Replace(name, " "+resultType, "", 1), name != ""
	}
	return whole, true
}

func (p *parser) fail() string {
	p.failed, p.rest = true, ""
	return ""
}

func (p *parser) eat(prefix string) (ok bool) {
	p.rest, ok = strings.CutPrefix(p.rest, prefix)
	return ok
}

func (p *parser) peek() byte {
	if p.rest == "" {
		return 0
	}
	return p.rest[0]
}

func (p *parser) next() byte {
	c := p.peek()
	if c == 0 {
		p.fail()
		return 0
	}
	p.rest = p.rest[1:]
	return c
}

// inList is the condition of a loop over a list, which "@" ends.
func (p *parser) inList() bool {
	if p.rest == "" {
		p.fail()
	}
	return !p.failed && !p.eat("@")
}

// nest is deferred, with its result, by each rule that can lead back to itself.
func (p *parser) nest() func() {
	if p.depth++; p.depth > maxDepth {
		p.fail()
	}
	return func() { p.depth-- }
}

func (p *parser) recall(list []string) string {
	i := int(p.next() - '0')
	if i >= len(list) {
		return p.fail()
	}
	if p.work += len(list[i]); p.work > maxWork {
		return p.fail()
	}
	return list[i]
}

func (p *parser) remember(name string) string {
	if len(p.names) < maxReferences && !slices.Contains(p.names, name) {
		p.names = append(p.names, name)
	}
	return name
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// number reads a digit that stands for 1 to 10, or hex digits from A to P and an "@". A "?" before it is a minus.
func (p *parser) number() string {
	sign := ""
	if p.eat("?") {
		sign = "-"
	}
	if isDigit(p.peek()) {
		return sign + strconv.Itoa(int(p.next()-'0')+1)
	}
	var value uint64
	for p.inList() {
		digit := p.next() - 'A'
		if digit > 15 {
			return p.fail()
		}
		value = value<<4 | uint64(digit)
	}
	return sign + strconv.FormatUint(value, 10)
}

// symbol returns the qualified name, and that with what its type adds.
func (p *parser) symbol() (name, whole string) {
	defer p.nest()()
	if !p.eat("?") || strings.HasPrefix(p.rest, "?@") { // the second is only a hash of a long name
		return p.fail(), ""
	}
	switch {
	case p.eat("?__E"):
		name = "`dynamic initializer for " + p.variableName() + "'"
	case p.eat("?__F"):
		name = "`dynamic atexit destructor for " + p.variableName() + "'"
	default:
		name = p.symbolName()
	}
	if p.failed {
		return "", ""
	}
	return name, p.encoding(name)
}

func (p *parser) variableName() string {
	if p.peek() != '?' || strings.HasPrefix(p.rest, "?$") {
		return "'" + p.typeName() + "'"
	}
	name, _ := p.symbol()
	p.eat("@")
	p.eat("@")
	return "'" + name + "'"
}

// These stand in a name for what is read only later.
const (
	ownClass   = "\x00"
	resultType = "\x01"
)

func (p *parser) symbolName() string {
	var last string
	switch {
	case p.eat("?$"):
		last = p.template()
	case p.eat("?"):
		last = p.operator()
	default:
		last = p.identifier()
	}
	scopes := p.scopes()
	if len(scopes) > 0 {
		last = strings.Replace(last, ownClass, scopes[len(scopes)-1], 1)
	}
	if strings.Contains(last, ownClass) {
		return p.fail()
	}
	return strings.Join(append(scopes, last), "::")
}

func (p *parser) typeName() string {
	last := p.scope()
	return strings.Join(append(p.scopes(), last), "::")
}

// scopes returns the outermost first.
func (p *parser) scopes() (scopes []string) {
	for p.inList() {
		scopes = append(scopes, p.scope())
	}
	slices.Reverse(scopes)
	return scopes
}

func (p *parser) scope() string {
	switch {
	case p.eat("?$"):
		return p.remember(p.template())
	case strings.HasPrefix(p.rest, "?A0x") || strings.HasPrefix(p.rest, "?A@"):
		return p.identifier()
	case p.eat("?"): // a block of a function
		block := p.number()
		if !p.eat("?") {
			return p.fail()
		}
		_, function := p.symbol()
		return "`" + function + "'::`" + block + "'"
	}
	return p.identifier()
}

func (p *parser) identifier() string {
	var name string
	if isDigit(p.peek()) {
		name = p.recall(p.names)
	} else {
		var found bool
		if name, p.rest, found = strings.Cut(p.rest, "@"); !found || name == "" || name[0] < ' ' {
			return p.fail()
		}
		p.remember(name)
	}
	if strings.HasPrefix(name, "?A") {
		return "`anonymous namespace'"
	}
	return name
}

func (p *parser) template() string {
	defer p.nest()()
	outer := p.references
	p.references = references{}
	defer func() { p.references = outer }()
	var name string
	if p.eat("?") {
		name = p.operator()
	} else {
		name = p.identifier()
	}
	var arguments []string
	for p.inList() {
		if argument := p.templateArgument(); argument != "" {
			arguments = append(arguments, argument)
		}
	}
	list := "<" + strings.Join(arguments, ", ") + ">"
	if name == conversion {
		return "operator" + list + " " + resultType
	}
	return name + list
}

func (p *parser) templateArgument() string {
	if p.eat("$M") { // the type of an "auto" value, which then has no "$"
		p.dataType()
		return p.templateValue()
	}
	switch {
	case p.eat("$S"), p.eat("$$V"), p.eat("$$$V"), p.eat("$$Z"): // an empty pack, or the end of one
		return ""
	case p.eat("$$Y"):
		return p.typeName()
	case p.eat("$$B"):
	case !strings.HasPrefix(p.rest, "$$") && p.eat("$"):
		return p.templateValue()
	}
	return p.dataType().String()
}

func (p *parser) templateValue() string {
	switch kind := p.next(); kind {
	case '0':
		return p.number()
	case '1':
		_, symbol := p.symbol()
		return "&" + symbol
	case 'E':
		_, symbol := p.symbol()
		return symbol
	case 'F', 'G', 'H', 'I', 'J': // a pointer to a member, with its offsets
		var parts []string
		if kind >= 'H' && p.peek() == '?' {
			_, symbol := p.symbol()
			parts = append(parts, symbol)
		}
		for range "23123"[kind-'F'] - '0' {
			parts = append(parts, p.number())
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return p.fail()
}

const conversion = "operator " + resultType

// The operators and the compiler's own functions, by a code from 0 to Z, with none, one or two underscores before it.
const (
	operators = ownClass + "|~" + ownClass + "|operator new|operator delete|=|>>|<<|!|==|!=|[]|" + conversion + "|->|*|++|--|-|+|&|->*|/|%|<|<=|>|>=|,|()|~|^|¦|&&|¦¦|*=|+=|-="

	operators1 = "/=|%=|>>=|<<=|&=|¦=|^=|`vftable'|`vbtable'|`vcall'|`typeof'|`local static guard'||`vbase dtor'|`vector deleting dtor'|" +
		"`default ctor closure'|`scalar deleting dtor'|`vector ctor iterator'|`vector dtor iterator'|`vector vbase ctor iterator'|" +
		"`virtual displacement map'|`eh vector ctor iterator'|`eh vector dtor iterator'|`eh vector vbase ctor iterator'|`copy ctor closure'|" +
		"|||`local vftable'|`local vftable ctor closure'|operator new[]|operator delete[]||`placement delete closure'|`placement delete[] closure'"

	operators2 = "||||||||||`managed vector ctor iterator'|`managed vector dtor iterator'|`EH vector copy ctor iterator'|`EH vector vbase copy ctor iterator'|||" +
		"`vector copy ctor iterator'|`vector vbase copy constructor iterator'|`managed vector vbase copy constructor iterator'|`local static thread guard'||operator co_await|<=>"
)

func (p *parser) operator() string {
	table := operators
	switch {
	case p.eat("__K"):
		name, rest, _ := strings.Cut(p.rest, "@")
		p.rest = rest
		return `operator ""` + name
	case p.eat("__"):
		table = operators2
	case p.eat("_"):
		table = operators1
	}
	names, i := strings.Split(table, "|"), strings.IndexByte("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ", p.next())
	if i < 0 || i >= len(names) || names[i] == "" {
		return p.fail()
	}
	if name := names[i]; name[0] == '`' || name[0] == 'o' || strings.Contains(name, ownClass) {
		return name
	}
	return "operator" + strings.ReplaceAll(names[i], "¦", "|")
}

// encoding reads what follows a name: which kind of function or variable it is, and its type.
func (p *parser) encoding(name string) string {
	p.eat("$$J0") // extern "C"
	p.eat("$$h")  // ARM64EC
	hasThis, adjustor := true, ""
	switch kind := p.next(); {
	case kind >= '0' && kind <= '4':
		p.variableType()
		return name
	case kind == '9':
		return name
	case kind == 'Y' || kind == 'Z':
		hasThis = false
	case kind >= 'A' && kind <= 'X': // for each access: plain, static, virtual and thunk, each near and far
		hasThis = (kind-'A')%8/2 != 1
		if (kind-'A')%8/2 == 3 {
			adjustor = "`adjustor{" + p.number() + "}'"
		}
	case kind == '$' && isDigit(p.peek()):
		p.next()
		adjustor = "`vtordisp{" + p.offset() + ", " + p.offset() + "}'"
	default:
		return p.fail()
	}
	f := p.function(hasThis)
	return strings.Replace(name, resultType, f.result.String(), 1) + adjustor + f.parameters
}

// offset reads a number of 32 bits as a signed one.
func (p *parser) offset() string {
	value, _ := strconv.ParseInt(p.number(), 10, 64)
	return strconv.Itoa(int(int32(value)))
}
