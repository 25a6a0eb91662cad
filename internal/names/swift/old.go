package swift

import (
	"strconv"
	"strings"
)

// prefixParser reads the grammar of Swift 3 and older.
type prefixParser struct {
	reader
	depth int
}

// descend bounds the recursion. The caller defers what it returns.
func (p *prefixParser) descend() (ascend func()) {
	p.depth++
	require(p.depth < maxDepth)
	return func() { p.depth-- }
}

// symbol allows for what the optimizer puts after a name, "_promote0" or a number, but for nothing else:
// C's own symbols may start with _T too, as _TIFFmalloc does.
func (p *prefixParser) symbol() string {
	name := p.global()
	require(p.rest == "" || p.peek() == '_' || isDigit(p.peek()) || strings.Contains(name, "variable initialization"))
	return name
}

func (p *prefixParser) global() string {
	defer p.descend()()
	switch {
	case p.skip("t"):
		return p.typ().text
	case p.skip("Mp"):
		return "protocol descriptor for " + p.protocol().text
	case p.skip("M"):
		if words, ok := p.skipCode(typeRecords); ok {
			return words + p.typ().text
		}
		return "type metadata for " + p.typ().text
	case p.skip("PA"):
		p.skip("o")
		require(p.skip("__T"))
		return partialApply + p.global()
	case p.skip("w"):
		return p.code(valueWitnesses) + " for " + p.typ().text
	case p.skip("W"):
		return p.witness()
	case p.skip("T"):
		return p.thunk()
	}
	return p.entity().text
}

func (p *prefixParser) witness() string {
	if words, ok := p.skipCode(conformanceRecords); ok {
		return words + p.conformance()
	}
	if words, ok := p.skipCode(lazyWitnesses); ok {
		return words + p.typ().text + " and conformance " + p.conformance()
	}
	if p.skip("V") {
		return "value witness table for " + p.typ().text
	}
	return p.code(fieldOffsets) + p.entity().text
}

func (p *prefixParser) thunk() string {
	if words, ok := p.skipCode(dispatches + "|V:override "); ok {
		return words + p.global()
	}
	switch code := p.next(); code {
	case 'W':
		conformance := p.conformance()
		return "protocol witness for " + p.entity().text + " in conformance " + conformance
	case 'R', 'r':
		if p.skip("G") {
			p.signature()
		}
		p.typ()
		return "thunk for " + p.typ().text
	default:
		require(code == 'S')
		p.specialization()
		require(p.skip("_T"))
		p.substitutions = nil
		return said(specialized, p.global())
	}
}

// specialization passes over what a function was specialized for.
func (p *prefixParser) specialization() {
	code := p.skipAny("grf")
	p.skip("q")
	require(code != 0 && isDigit(p.next()))
	for !p.skip("_") {
		if code == 'f' {
			p.changedArgument()
			continue
		}
		for p.typ(); !p.skip("_"); {
			p.conformance()
		}
	}
}

func (p *prefixParser) changedArgument() {
	switch {
	case p.skip("cl"): // a closure, and what it captured
		for p.identifier(); p.peek() != '_'; {
			p.typ()
		}
	case p.skip("cpfr"), p.skip("cpg"), p.skip("cpse0v"), p.skip("cpse1v"):
		p.identifier()
	default:
		p.take(max(0, strings.IndexByte(p.rest, '_')))
	}
	require(p.skip("_"))
}

func (p *prefixParser) conformance() string {
	conforming := p.typ().text
	p.protocol()
	p.context()
	return conforming
}

func (p *prefixParser) identifier() *node {
	isPunycode := p.skip("X")
	var fixity byte
	if p.skip("o") {
		fixity = p.next()
	}
	text := p.take(p.natural())
	if isPunycode {
		text = punycode(text)
	}
	require(text != "")
	if fixity != 0 {
		return operatorName(text, fixity)
	}
	return plainName(text)
}

func (p *prefixParser) declName() *node {
	switch {
	case p.skip("L"):
		index := p.index()
		return localName(p.identifier(), index)
	case p.skip("P"):
		p.identifier() // the file's
	}
	return p.identifier()
}

const oldStandardTypes = table(`a:Array|b:Bool|c:UnicodeScalar|d:Double|f:Float|i:Int|V:UnsafeRawPointer|v:UnsafeMutableRawPointer|P:UnsafePointer|
	p:UnsafeMutablePointer|q:Optional|Q:ImplicitlyUnwrappedOptional|R:UnsafeBufferPointer|r:UnsafeMutableBufferPointer|S:String|u:UInt`)

// substituted reads what follows an S.
func (p *prefixParser) substituted() *node {
	if name, ok := p.skipCode(oldStandardTypes); ok {
		return standardType(name)
	}
	if p.skipAny("oC") != 0 {
		return &node{kind: module}
	}
	return p.substitution(p.index())
}

func (p *prefixParser) context() *node {
	defer p.descend()()
	switch c := p.peek(); {
	case p.skip("s"):
		return swiftModule()
	case p.skip("S"):
		return p.substituted()
	case p.skip("E"):
		p.context()
		return extensionOf(p.context(), "")
	case p.skip("e"):
		p.context()
		generics := p.signature()
		return extensionOf(p.context(), generics)
	case c == 'G':
		return p.typ()
	case isDigit(c) || c == 'X':
		return p.remember(asContext(p.identifier()))
	}
	return p.entity()
}

func (p *prefixParser) nominal(letter byte, context *node) *node {
	return p.remember(p.count(nominalType(letter, context, p.declName())))
}

// protocol reads one that is named with no P before it.
func (p *prefixParser) protocol() *node {
	isSubstituted := p.peek() == 'S'
	context := p.context()
	if isSubstituted && context.letter == 'P' {
		return context
	}
	return p.nominal('P', context)
}

func (p *prefixParser) entity() *node {
	defer p.descend()()
	if p.skip("Z") {
		return static(p.entity())
	}
	switch code := p.next(); code {
	case 'C', 'O', 'V', 'P':
		return p.nominal(code, p.context())
	case 'F', 'v', 'i', 'I':
		return p.count(p.member(code, p.context()))
	default:
		require(code == 'S')
		return p.substituted()
	}
}

// member reads an entity-name. code is the entity-kind.
func (p *prefixParser) member(code byte, context *node) *node {
	if code == 'I' && p.skip("A") {
		return described("default argument "+strconv.Itoa(p.index()), " of ", context)
	}
	if code == 'I' {
		require(p.skip("i"))
		return described("variable initialization expression", " of ", context)
	}
	if accessor, ok := p.skipCode(accessors); ok {
		name := p.declName()
		p.typ()
		return member(context, name, accessor, "")
	}
	switch c := p.skipAny("DZdEeCcUu"); c {
	case 0:
	case 'C', 'c':
		return special(context, table("C:__allocating_init|c:init").get(string(c)), "init", p.typ().text)
	case 'U', 'u':
		index := p.index()
		p.typ()
		return closure(c == 'u', index, context)
	default:
		return destructor(c, context)
	}
	name, labels := p.declName(), ""
	if of := p.typ(); code != 'v' && of.letter == functionShape {
		labels = of.text
	}
	return member(context, name, "", labels)
}
