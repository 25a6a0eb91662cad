package swift

import (
	"slices"
	"strconv"
)

// postfixParser reads the grammar of Swift 4 and later. Each operator takes its operands off the stack.
type postfixParser struct {
	reader
	labelsInType bool
	stack        []*node
	words        []string
}

func (p *postfixParser) symbol() string {
	for p.rest != "" {
		p.push(p.operator())
	}
	attributes := p.popAll(attribute)
	name := p.pop(global | entity | anyType).text
	require(len(p.stack) == 0)
	for _, a := range attributes {
		name = said(a.text, name)
	}
	return name
}

func (p *postfixParser) push(n *node) { p.stack = append(p.stack, p.count(n)) }

// popIf returns nil if the top is of none of the kinds.
func (p *postfixParser) popIf(kinds kind) *node {
	last := len(p.stack) - 1
	if last < 0 || p.stack[last].kind&kinds == 0 {
		return nil
	}
	top := p.stack[last]
	p.stack = p.stack[:last]
	return top
}

func (p *postfixParser) pop(kinds kind) *node {
	top := p.popIf(kinds)
	require(top != nil)
	return top
}

// popText returns "" if the top is of none of the kinds.
func (p *postfixParser) popText(kinds kind) string {
	if top := p.popIf(kinds); top != nil {
		return top.text
	}
	return ""
}

// popAll returns the nodes in the symbol's order.
func (p *postfixParser) popAll(kinds kind) (nodes []*node) {
	for top := p.popIf(kinds); top != nil; top = p.popIf(kinds) {
		nodes = append(nodes, top)
	}
	slices.Reverse(nodes)
	return nodes
}

// popList takes "y", or items of which the first is followed by "_".
func (p *postfixParser) popList(popItem func() *node) (items []*node) {
	for isFirst := p.popIf(emptyList) != nil; !isFirst; {
		isFirst = p.popIf(firstElement) != nil
		items = append(items, popItem())
	}
	slices.Reverse(items)
	return items
}

func (p *postfixParser) popType() *node    { return p.pop(anyType) }
func (p *postfixParser) popContext() *node { return asContext(p.pop(anyContext)) }

func (p *postfixParser) operator() *node {
	if isDigit(p.peek()) {
		return p.identifier()
	}
	switch code := p.next(); code {
	case '_':
		return &node{kind: firstElement}
	case 'y':
		return &node{kind: emptyList}
	case 'd':
		return &node{kind: variadic, text: "..."}
	case 's':
		return swiftModule()
	case 'A':
		return p.substituted()
	case 'o':
		return operatorName(p.pop(identifier).text, p.next())
	case 'L':
		return p.discriminatedName()
	case 'E':
		generics := p.popText(signature)
		p.pop(identifier | module)
		return extensionOf(p.pop(nominal), generics)
	case 'F':
		return p.function()
	case 'f':
		return p.unnamedEntity()
	case 'v', 'i':
		return p.storage(code == 'i')
	case 'Z':
		return static(p.pop(entity | nominal))
	case 'T':
		return p.thunk()
	case 'M', 'N', 'W', 'w':
		return &node{kind: global, text: p.record(code)}
	case 'R':
		return p.requirement()
	case 'l', 'r':
		return p.signature(code == 'r')
	case 'H':
		return p.conformancePath()
	case 'g':
		p.index()
		p.pop(conformance)
		return &node{kind: retroactive}
	default:
		return p.typeOperator(code)
	}
}

// substituted reads a run of references to earlier parts, and returns the last: "A3a2B".
func (p *postfixParser) substituted() *node {
	const letters = 26
	for {
		repeat, hasNumber := 1, isDigit(p.peek())
		if hasNumber {
			repeat = p.natural()
		}
		letter := p.next()
		switch {
		case letter == '_' && hasNumber:
			return p.substitution(letters + repeat + 1)
		case letter == '_':
			return p.substitution(letters)
		}
		require(isLower(letter) || isUpper(letter))
		n := p.repeated(p.substitution(int(letter|0x20-'a')), repeat)
		if isUpper(letter) {
			return n
		}
		p.push(n)
	}
}

// repeated pushes all copies but the last.
func (p *postfixParser) repeated(n *node, times int) *node {
	require(times <= maxRepeat)
	for range times - 1 {
		p.push(n)
	}
	return n
}

func (p *postfixParser) discriminatedName() *node {
	switch letter := p.peek() | 0x20; {
	case p.skip("L"):
		p.pop(identifier)
		return &node{kind: declName, text: p.pop(anyName).text}
	case p.skip("l"):
		p.pop(identifier)
		return &node{kind: fileName}
	case 'a' <= letter && letter <= 'j':
		return &node{kind: declName, text: "related decl '" + p.take(1) + "' for " + p.pop(anyName).text}
	}
	return localName(p.pop(anyName), p.index())
}

// popLabels takes the labels that go with a type, and returns the type spelled with them.
func (p *postfixParser) popLabels(of *node) string {
	if !p.labelsInType && p.popIf(emptyList) != nil || p.labelsInType || of.letter != functionShape || of.label == unlabelled {
		return of.text
	}
	labels := make([]string, of.parameterCount())
	for i := range slices.Backward(labels) {
		if labels[i] = p.pop(identifier | firstElement).text; labels[i] == "" {
			labels[i] = "_"
		}
	}
	return of.withLabels(labels)
}

func (p *postfixParser) function() *node {
	generics := p.popText(signature)
	labels := p.popLabels(p.popFunctionType(generics, ""))
	name := p.pop(anyName)
	return member(p.popContext(), name, "", labels)
}

func (p *postfixParser) storage(isSubscript bool) *node {
	if isSubscript {
		p.popIf(fileName)
	}
	of := p.popType()
	labels, name := p.popLabels(of), plainName("subscript")
	if isSubscript {
		require(of.letter == functionShape)
	} else {
		labels, name = "", p.pop(anyName)
	}
	if p.skip("p") { // the storage itself
		return member(p.popContext(), name, "", labels)
	}
	return member(p.popContext(), name, p.code(accessors+"|r:read|M:modify|i:init"), "")
}

// unnamedEntity reads what follows an f.
func (p *postfixParser) unnamedEntity() *node {
	switch code := p.next(); code {
	case 'C', 'c':
		p.popIf(fileName)
		labels := p.popLabels(p.popType())
		return special(p.popContext(), table("C:__allocating_init|c:init").get(string(code)), "init", labels)
	case 'U', 'u':
		p.popIf(anyType)
		return closure(code == 'u', p.index(), p.popContext())
	case 'A':
		return described("default argument "+strconv.Itoa(p.index()), " of ", p.popContext())
	case 'i', 'P', 'W':
		what := table("i:variable initialization expression|P:property wrapper backing initializer|W:property wrapper init from projected value")
		return described(what.get(string(code)), " of ", p.popContext())
	default:
		return destructor(code, p.popContext())
	}
}

func destructor(code byte, context *node) *node {
	name := table("D:__deallocating_deinit|Z:__isolated_deallocating_deinit|d:deinit|E:__ivar_destroyer|e:__ivar_initializer").get(string(code))
	if code == 'D' || code == 'Z' {
		return special(context, name, "deinit", "")
	}
	return special(context, name, name, "")
}
