package swift

import (
	"strconv"
	"strings"
)

// attributes follow a T. Those with no words mark a part or a copy of a function, which the short form does not tell from it.
const attributes = dispatches + "|A:" + partialApply + "|a:" + partialApply + `|m:|I:|X:|x:|E:|F:|wb:|wB:back deployment fallback for |
	u:async function pointer to |wS:#_hasSymbol query for `

// thunk reads what follows a T: the functions that the compiler makes out of others.
func (p *postfixParser) thunk() *node {
	if words, ok := p.skipCode(attributes); ok {
		return &node{kind: attribute, text: words}
	}
	if words, ok := p.skipCode("c:curry thunk of |j:dispatch thunk of |q:method descriptor for |S:protocol self-conformance witness for "); ok {
		return &node{kind: global, text: words + p.pop(entity).text}
	}
	switch {
	case p.skipAny("QY") != 0: // the part of an async function after an await
		p.index()
		return &node{kind: attribute}
	case p.skip("v"):
		number := strconv.Itoa(p.index())
		if p.skip("r") {
			return &node{kind: attribute, text: "outlined read-only object #" + number + " of "}
		}
		return &node{kind: attribute, text: "outlined variable #" + number + " of "}
	case p.skip("e"):
		codes := p.take(max(0, strings.IndexByte(p.rest, '_')))
		require(p.skip("_"))
		return &node{kind: attribute, text: "outlined bridged method (" + codes + ") of "}
	case p.specialization():
		return &node{kind: attribute, text: specialized}
	}
	return &node{kind: global, text: p.madeFunction()}
}

// specialization passes over what a function was specialized for, if that comes next.
func (p *postfixParser) specialization() bool {
	for p.skip("t") { // an argument that was dropped
		p.rest = strings.TrimLeft(p.rest, "0123456789")
	}
	code := p.skipAny("gGBsipPf")
	if code == 0 {
		return false
	}
	p.rest = strings.TrimLeft(p.rest, "mqar")
	require(isDigit(p.next())) // the optimizer's pass
	switch code {
	case 'p', 'P':
		p.popType()
	case 'f':
		// No argument's code holds an underscore, and all that they take is names and types.
		p.take(max(0, strings.IndexByte(p.rest, '_')))
		require(p.skip("_") && p.skipAny("ndgoxeisr") != 0)
		p.rest = strings.TrimLeft(p.rest, "DGOX")
		p.popAll(identifier | anyType)
	default:
		p.popList(p.popType)
	}
	return true
}

func (p *postfixParser) madeFunction() string {
	switch code := p.next(); code {
	case 'W':
		witness := p.pop(entity).text
		return "protocol witness for " + witness + " in conformance " + p.popConformance()
	case 'V':
		base := p.pop(entity).text
		return "vtable thunk for " + base + " dispatching to " + p.pop(entity).text
	case 'R', 'r', 'y':
		p.popIf(signature)
		if code == 'y' {
			p.popType() // Self
		}
		p.popType()
		return "thunk for " + p.popType().text
	case 'K', 'k':
		serialized, _ := p.skipCode("q:, serialized")
		types := spellAll(p.popAll(anyType), "")
		types = p.popText(signature) + types
		return "key path " + table("K:getter|k:setter").get(string(code)) + " for " + p.pop(entity).text + " : " + types + serialized
	case 'H', 'h':
		serialized, _ := p.skipCode("q:, serialized")
		generics := p.popText(signature)
		return "key path index " + table("H:equality|h:hash").get(string(code)) + " operator for " + generics + "(" + spellAll(p.popAll(anyType), ", ") + ")" + serialized
	case 'U':
		actor := p.popType().text
		return p.pop(global).text + " with global actor constraint " + actor
	default:
		require(code == 'z' || code == 'Z')
		return p.completionHandler(code == 'Z')
	}
}

func (p *postfixParser) completionHandler(isChecked bool) string {
	text := "@objc completion handler block implementation for " + p.popText(signature)
	result := p.popType().text
	text += p.popType().text + " with result type " + result
	flags := []string{"", " nonzero on error", " zero on error"}
	flag := p.index()
	require(flag < len(flags))
	if isChecked {
		text = "checked " + text
	}
	return text + flags[flag]
}

const outlined = table(`y:copy|e:consume|r:retain|s:release|b:init with take|B:init with take|c:init with copy|C:init with copy|
	d:assign with take|D:assign with take|f:assign with copy|F:assign with copy|h:destroy|H:destroy|g:enum get tag`)

// record reads metadata and witnesses. Most are data, in which no frame lies, and some are functions that fill them in.
func (p *postfixParser) record(code byte) string {
	switch code {
	case 'N':
		return "type metadata for " + p.popType().text
	case 'w':
		return p.code(valueWitnesses) + " for " + p.popType().text
	case 'W':
		return p.witness()
	}
	switch {
	case p.skip("p"):
		return "protocol descriptor for " + p.popProtocol().text
	case p.skip("c"):
		return "protocol conformance descriptor for " + p.popConformance()
	}
	return p.code(typeRecords+`|r:type metadata completion function for |i:type metadata instantiation function for |
		U:ObjC metadata update function for |u:method lookup function for |o:class metadata base offset for |
		I:type metadata instantiation cache for |l:type metadata singleton initialization cache for |
		D:demangling cache variable for type metadata for |F:reflection metadata field descriptor `) + p.popType().text
}

func (p *postfixParser) witness() string {
	if words, ok := p.skipCode(conformanceRecords + "|p:protocol witness table pattern for "); ok {
		return words + p.popConformance()
	}
	if words, ok := p.skipCode(lazyWitnesses); ok {
		conformance := p.popConformance()
		return words + p.popType().text + " and conformance " + conformance
	}
	if words, ok := p.skipCode(fieldOffsets + "|C:enum case for "); ok {
		return words + p.pop(entity).text
	}
	switch code := p.next(); code {
	case 'O':
		action, generics := p.code(outlined), p.popText(signature)
		if action != "copy" && action != "consume" {
			generics = ""
		}
		return "outlined " + action + " of " + p.popType().text + generics
	case 'V':
		return "value witness table for " + p.popType().text
	case 't':
		name := p.pop(anyName).text
		return "associated type metadata accessor for " + name + " in " + p.popConformance()
	case 'T':
		protocol := p.popType().text
		path := spellAll(p.popList(p.popAssociatedName), ".")
		return "associated type witness table accessor for " + path + " : " + protocol + " in " + p.popConformance()
	case 'b':
		protocol := p.popType().text
		return "base witness table accessor for " + protocol + " in " + p.popConformance()
	default:
		return table("Z:one-time initialization function for |z:one-time initialization token for ").get(string(code)) + p.popVariables()
	}
}

// popVariables takes the globals that one function initializes.
func (p *postfixParser) popVariables() string {
	var names []*node
	for p.popIf(firstElement) != nil {
		names = append(names, p.pop(anyName))
	}
	p.popContext()
	if len(names) == 1 {
		return names[0].text
	}
	return "(" + spellAll(names, ", ") + ")"
}
