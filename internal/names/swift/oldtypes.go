package swift

import (
	"strconv"
	"strings"
)

func (p *prefixParser) typ() *node {
	defer p.descend()()
	if convention, ok := p.skipCode("F:|f:|K:@autoclosure |b:@convention(block) |c:@convention(c) |Xf:@convention(thin) "); ok {
		p.skip("z") // it throws
		parameters := p.typ()
		p.typ()
		return p.count(functionType(convention, parameters))
	}
	return p.count(p.plainType(p.next()))
}

func (p *prefixParser) plainType(code byte) *node {
	switch code {
	case 'C', 'O', 'V':
		return p.nominal(code, p.context())
	case 'S':
		n := p.substituted()
		require(n.kind&anyType != 0)
		return n
	case 'a':
		return nominalType(code, p.context(), p.declName())
	case 'B':
		return typeSpelled("Builtin." + p.builtin())
	case 'G':
		generic := p.typ()
		require(generic.kind == nominal)
		return p.withArguments(generic)
	case 'T', 't':
		return p.tuple(code == 't')
	case 'M':
		return metatype("", p.typ())
	case 'P':
		if p.skip("M") {
			return asExistential(typeSpelled(p.typ().text + ".Type"))
		}
		return asExistential(protocols(p.list(p.protocol)))
	case 'R':
		return compound("inout " + p.typ().text)
	case 'D':
		p.typ()
		return typeSpelled("Self")
	case 'X':
		return p.specialType()
	case 'u':
		return genericType(p.signature(), p.typ())
	case 'x':
		return typeSpelled(parameterName(0, 0))
	case 'q':
		if c := p.peek(); c == 'd' || c == '_' || isDigit(c) {
			return p.genericParameter()
		}
		return p.associated(p.typ())
	case 'w', 'W':
		return p.associatedPath(code == 'W')
	}
	require(code == 'E' && p.skip("RR"))
	return typeSpelled("<ERROR TYPE>")
}

// list reads items up to a "_".
func (p *prefixParser) list(item func() *node) (items []*node) {
	for !p.skip("_") {
		items = append(items, item())
	}
	return items
}

// withArguments reads a list of arguments for each type that the generic one is nested in, and then its own.
func (p *prefixParser) withArguments(generic *node) *node {
	defer p.descend()()
	if generic.context.kind == nominal {
		generic = nominalType(generic.letter, p.withArguments(generic.context), generic.name)
	}
	return bindLevels(generic, [][]*node{p.list(p.typ)})
}

func (p *prefixParser) builtin() string {
	defer p.descend()()
	if name, ok := p.skipCode(sizedBuiltins); ok {
		return name + strconv.Itoa(p.index()-1)
	}
	if p.skip("v") {
		length := strconv.Itoa(p.natural())
		require(p.skip("B"))
		return "Vec" + length + "x" + p.builtin()
	}
	return p.code(builtins)
}

func (p *prefixParser) tuple(isVariadic bool) *node {
	return tupleOf(p.list(func() *node {
		var label, suffix string
		if isDigit(p.peek()) || p.peek() == 'o' {
			label = p.identifier().text
		}
		of := p.typ()
		if isVariadic && p.peek() == '_' {
			suffix = "..."
		}
		return element(label, of, suffix)
	}))
}

func (p *prefixParser) specialType() *node {
	switch {
	case p.skip("M"):
		return metatype(p.code(metatypeForms), p.typ())
	case p.skip("PM"):
		return asExistential(typeSpelled(p.code(metatypeForms) + p.typ().text + ".Type"))
	case p.skip("F"):
		return p.implementationType()
	}
	return compound(p.code(references) + p.typ().text)
}

func (p *prefixParser) implementationType() *node {
	const common = "d:@unowned|o:@owned|"
	attributes := []string{p.code("t:@convention(thin)|d:@callee_unowned|g:@callee_guaranteed|o:@callee_owned")}
	if words, ok := p.skipCode("Cb:@convention(block)|Cc:@convention(c)|Cm:@convention(method)|CO:@convention(objc_method)|Cw:@convention(witness_method)"); ok {
		attributes = append(attributes, words)
	}
	if p.skipAny("Gg") != 0 {
		attributes = append(attributes, p.signature())
	}
	require(p.skip("_"))
	values := func(conventions table) (list []string) {
		for !p.skip("_") {
			prefix, _ := p.skipCode("z:@error ")
			list = append(list, prefix+p.code(conventions)+" "+p.typ().text)
		}
		return list
	}
	parameters := values(common + "i:@in|l:@inout|g:@guaranteed|e:@deallocating")
	return implementation(attributes, parameters, values(common+"i:@out|a:@autoreleased|D:@unowned_inner_pointer"))
}

func (p *prefixParser) genericParameter() *node {
	switch {
	case p.skip("x"):
		return typeSpelled(parameterName(0, 0))
	case p.skip("d"):
		return typeSpelled(parameterName(p.index()+1, p.index()))
	}
	return typeSpelled(parameterName(0, p.index()+1))
}

func (p *prefixParser) associatedPath(isPath bool) *node {
	n := p.associated(p.genericParameter())
	for isPath && !p.skip("_") {
		n = p.associated(n)
	}
	return n
}

// associated reads the name of one of a type's associated types.
func (p *prefixParser) associated(base *node) *node {
	if p.skip("S") {
		return p.count(typeSpelled(base.text + "." + p.substituted().text))
	}
	var protocol string
	if p.skip("P") {
		protocol = p.protocol().text
	}
	return p.count(typeSpelled(base.text + "." + p.remember(plainName(dotted(protocol, p.identifier().text))).text))
}

func (p *prefixParser) signature() string {
	var counts []int
	for p.peek() != 'R' && p.peek() != 'r' {
		if p.skip("z") {
			counts = append(counts, 0)
		} else {
			counts = append(counts, p.index()+1)
		}
	}
	if len(counts) == 0 {
		counts = []int{1}
	}
	for hasRequirements := p.skip("R"); !p.skip("r"); {
		require(hasRequirements)
		p.requirement()
	}
	return spellSignature(counts, nil)
}

func (p *prefixParser) requirement() {
	if code := p.skipAny("wW"); code != 0 {
		p.associatedPath(code == 'W')
	} else {
		p.genericParameter()
	}
	switch {
	case p.skip("z"), strings.HasPrefix(p.rest, "C"): // the same type, or a base class
		p.typ()
	case p.skip("S"):
		if n := p.substituted(); n.kind == module {
			p.nominal('P', n)
		}
	default:
		p.protocol()
	}
}
