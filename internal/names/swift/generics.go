package swift

import (
	"slices"
	"strconv"
)

// genericParameter reads a GENERIC-PARAM-INDEX.
func (p *postfixParser) genericParameter() *node {
	switch {
	case p.skip("z"):
		return typeSpelled(parameterName(0, 0))
	case p.skip("s"):
		return typeSpelled("Self")
	case p.skip("d"):
		return typeSpelled(parameterName(p.index()+1, p.index()))
	}
	return typeSpelled(parameterName(0, p.index()+1))
}

// popAssociatedName takes a name, and the protocol that it may be qualified by.
func (p *postfixParser) popAssociatedName() *node {
	protocol := p.popText(nominal)
	return plainName(dotted(protocol, p.pop(identifier).text))
}

// popMember takes the name of an associated type, or a path of them. With no base it then takes that too.
func (p *postfixParser) popMember(base *node, isPath bool) *node {
	var path string
	if isPath {
		path = spellAll(p.popList(p.popAssociatedName), ".")
	} else {
		path = p.popAssociatedName().text
	}
	if base == nil {
		base = p.popType()
	}
	return p.remember(typeSpelled(base.text + "." + path))
}

// associatedType reads what follows a Q, which opaque types and packs do too.
func (p *postfixParser) associatedType() *node {
	switch code := p.next(); code {
	case 'z', 'Z':
		return p.popMember(typeSpelled(parameterName(0, 0)), code == 'Z')
	case 'y', 'Y':
		return p.popMember(p.genericParameter(), code == 'Y')
	case 'x', 'X':
		return p.popMember(nil, code == 'X')
	case 'a':
		name := p.pop(identifier).text
		return p.remember(typeSpelled(p.popType().text + "." + name))
	case 'R':
		p.index()
		return typeSpelled("some")
	case 'r':
		return typeSpelled("some")
	case 'O':
		return &node{kind: opaqueName, text: "<<opaque return type of " + p.popContext().text + ">>"}
	case 'o':
		p.popArguments()
		return p.remember(typeSpelled(p.pop(opaqueName).text + "." + strconv.Itoa(p.index())))
	case 'p':
		p.popType()
		return compound("repeat " + p.popType().text)
	default:
		require(code == 'P')
		return typeSpelled("Pack{" + spellAll(p.popList(p.popType), ", ") + "}")
	}
}

// requirement reads what follows an R. Its letter says both what is required, and how the type that must meet it is given.
func (p *postfixParser) requirement() *node {
	const protocol, class, same, layout, inverse = "\x00pPQ", "bcCB", "stTS", "lmM", "ijJI"
	if p.skip("v") {
		return &node{kind: requirement, label: p.genericParameter().text, prefix: "each "}
	}
	if p.skip("V") {
		p.popType()
		return &node{kind: requirement, label: p.genericParameter().text, prefix: "let "}
	}
	letter, group, form := p.skipAny(protocol[1:]+class+same+layout+inverse+"h"), same, 0
	for _, letters := range []string{protocol, class, same, layout, inverse} {
		if at := slices.Index([]byte(letters), letter); at >= 0 {
			group, form = letters, at
		}
	}
	if group == inverse {
		p.index()
	}
	var subject *node
	switch form {
	case 0:
		subject = p.genericParameter()
	case 1, 2:
		subject = p.popMember(p.genericParameter(), form == 2)
	default:
		subject = p.popType()
	}
	n := &node{kind: requirement, text: subject.text}
	switch group {
	case protocol:
		n.text += ": " + p.popProtocol().text
	case class:
		n.text += ": " + p.popType().text
	case same:
		n.text += " == " + p.popType().text
	case layout:
		for range p.code("N:|R:|T:|C:|D:|U:|B:|e:1|m:1|S:1|E:11|M:11") { // a mark for each number that follows
			p.index()
		}
	}
	return n
}

// signature shows only the parameters, and not what is required of them.
func (p *postfixParser) signature(hasCounts bool) *node {
	var counts []int
	for hasCounts && !p.skip("l") {
		if p.skip("z") {
			counts = append(counts, 0)
		} else {
			counts = append(counts, p.index()+1)
		}
	}
	if !hasCounts {
		counts = []int{1}
	}
	marks := map[string]string{}
	for _, r := range p.popAll(requirement) {
		marks[r.label] = r.prefix
	}
	return &node{kind: signature, text: spellSignature(counts, marks)}
}

// popConformance gives the type that conforms, which is all that the short form shows.
func (p *postfixParser) popConformance() string {
	generics := p.popIf(signature)
	p.pop(identifier | module)
	p.popProtocol()
	if generics != nil {
		return genericType(generics.text, p.popType()).text
	}
	return p.popType().text
}

// conformancePath reads what follows an H: how a generic argument meets a requirement, which is never shown.
func (p *postfixParser) conformancePath() *node {
	popConformance := func() *node { return p.pop(conformance) }
	switch code := p.next(); code {
	case 'P', 'p':
		p.popProtocol()
		return &node{kind: conformanceName}
	case 'C':
		p.popList(popConformance)
		if p.popIf(conformanceName) == nil {
			p.pop(identifier | module)
			p.popProtocol()
		}
		p.popType()
	case 'D', 'I', 'A':
		p.index()
		p.popProtocol()
		if code != 'I' {
			p.popType()
		}
		if code != 'D' {
			popConformance()
		}
	case 'O':
		p.popType()
		popConformance()
	default:
		require(code == 'X')
		p.popList(popConformance)
	}
	return &node{kind: conformance}
}
