package swift

import (
	"strconv"
	"strings"
)

// kind is a node's part in the grammar. Each is a bit, so that a rule can ask for several.
type kind uint32

const (
	identifier kind = 1 << iota
	declName        // an operator's, or one that is local or private
	fileName        // it tells apart private initializers
	module
	nominal
	otherType
	entity // a function, a variable or a closure
	extension
	global
	attribute // it is said of the global before it: "specialized"
	effect    // of a function's type: async, throws
	signature
	requirement
	conformance
	conformanceName
	retroactive
	opaqueName
	emptyList
	firstElement
	variadic

	anyType    = nominal | otherType
	anyName    = identifier | declName
	anyContext = identifier | module | nominal | entity | extension
)

// A node is one part of a symbol, already spelled.
type node struct {
	kind kind
	text string
	// As a context, a node puts scope before its members' names, and outer after them:
	// a method of a local type is "Tile.draw() in render()".
	scope, outer string

	local  bool   // a name that is told from others in its function by a number
	letter byte   // C, O, V, P or a for a nominal type; for another, one of the shapes below
	label  string // of a tuple's element
	// A nominal type and an extension keep their parts, to be spelled again with arguments.
	context, name *node
	standard      bool    // the Swift module, or a type at its top level
	elements      []*node // of a tuple
	// A function's type is spelled as its prefix, and then the labels of its parameters.
	prefix     string
	parameters *node
}

// The shapes of types that other rules go by.
const (
	tupleShape    = 't'
	functionShape = 'f'
	compoundShape = '&' // it needs brackets before "?" or ".Type"
)

func typeSpelled(text string) *node { return &node{kind: otherType, text: text, scope: text} }

func compound(text string) *node { return &node{kind: otherType, text: text, letter: compoundShape} }

func (n *node) bracketed() string {
	if n.letter == compoundShape || n.letter == functionShape {
		return "(" + n.text + ")"
	}
	return n.text
}

func swiftModule() *node { return &node{kind: module, standard: true} }

func standardType(name string) *node {
	return nominalType('V', swiftModule(), &node{kind: identifier, text: name})
}

func dotted(scope, name string) string {
	if scope == "" {
		return name
	}
	return scope + "." + name
}

func within(text, preposition, outer string) string {
	if outer == "" {
		return text
	}
	return text + preposition + outer
}

// asContext takes an identifier for a module's name, which is not shown.
func asContext(n *node) *node {
	if n.kind == identifier {
		return &node{kind: module, standard: n.text == "Swift"}
	}
	return n
}

func localName(name *node, index int) *node {
	return &node{kind: declName, text: name.text + " #" + strconv.Itoa(index+1), local: true}
}

func nominalType(letter byte, context, name *node) *node {
	n := &node{kind: nominal, letter: letter, context: context, name: name, standard: context.kind == module && context.standard}
	if name.local {
		n.text = within(name.text, " in ", context.text)
		n.outer = n.text
	} else {
		n.scope, n.outer = dotted(context.scope, name.text), context.outer
		n.text = within(n.scope, " in ", n.outer)
	}
	return n
}

func extensionOf(extended *node, generics string) *node {
	text := extended.text + generics
	return &node{kind: extension, text: text, scope: text, context: extended, prefix: generics}
}

func spellAll(nodes []*node, separator string) string {
	texts, size := make([]string, len(nodes)), 0
	for i, n := range nodes {
		texts[i], size = n.text, size+len(n.text)
	}
	require(size < maxSpelled)
	return strings.Join(texts, separator)
}

// bound gives a generic type its arguments, with the sugar that Swift has for some.
func bound(generic *node, arguments []*node) *node {
	n := *generic
	name := ""
	if generic.standard && generic.name != nil {
		name = generic.name.text + strconv.Itoa(len(arguments))
	}
	switch name {
	case "Optional1":
		n.text = arguments[0].bracketed() + "?"
	case "ImplicitlyUnwrappedOptional1":
		n.text = arguments[0].bracketed() + "!"
	case "Array1", "Dictionary2":
		n.text = "[" + spellAll(arguments, " : ") + "]"
	default:
		require(n.letter != 'P')
		n.text += "<" + spellAll(arguments, ", ") + ">"
	}
	n.scope, n.outer, n.standard = n.text, "", false
	return &n
}

func tupleOf(elements []*node) *node {
	return &node{kind: otherType, letter: tupleShape, elements: elements, text: "(" + spellAll(elements, ", ") + ")"}
}

func element(label string, of *node, suffix string) *node {
	if label == "" {
		return &node{text: of.text + suffix}
	}
	return &node{label: label, text: label + ": " + of.text + suffix}
}

func functionType(prefix string, parameters *node) *node {
	n := &node{kind: otherType, letter: functionShape, prefix: prefix, parameters: parameters}
	n.text = n.withLabels(nil)
	return n
}

func (n *node) parameterCount() int {
	if n.parameters.letter == tupleShape {
		return len(n.parameters.elements)
	}
	return 1
}

// withLabels spells a function's type. With no labels it takes those that its tuple has.
func (n *node) withLabels(labels []string) string {
	var b strings.Builder
	b.WriteString(n.prefix + "(")
	for i := range n.parameterCount() {
		switch {
		case n.parameters.letter != tupleShape:
			b.WriteString("_:")
		case labels != nil:
			b.WriteString(labels[i] + ":")
		case n.parameters.elements[i].label != "":
			b.WriteString(n.parameters.elements[i].label + ":")
		default:
			b.WriteString("_:")
		}
	}
	return b.String() + ")"
}

func genericType(generics string, of *node) *node {
	if of.letter != functionShape {
		return typeSpelled(generics + " " + of.text)
	}
	if strings.HasPrefix(of.prefix, "@convention") {
		generics += " "
	}
	return functionType(generics+of.prefix, of.parameters)
}

// parameterName is "A" for the first generic parameter, and "B1" for the second one a level down.
func parameterName(depth, index int) string {
	name := string(rune('A' + index%26))
	for index /= 26; index > 0; index /= 26 {
		name += string(rune('A' + index%26))
	}
	if depth > 0 {
		name += strconv.Itoa(depth)
	}
	return name
}

// spellSignature takes the number of parameters at each depth, and the words that stand before some.
func spellSignature(counts []int, marks map[string]string) string {
	const maxParameters = 128
	require(len(counts) <= maxDepth)
	levels := make([]string, len(counts))
	for depth, count := range counts {
		require(count <= maxParameters)
		names := make([]string, count)
		for i := range names {
			names[i] = marks[parameterName(depth, i)] + parameterName(depth, i)
		}
		levels[depth] = strings.Join(names, ", ")
	}
	return "<" + strings.Join(levels, "><") + ">"
}

// member spells a function, a variable or an accessor. suffix is a function's labels, and accessor may be empty.
func member(context, name *node, accessor, suffix string) *node {
	text, outer := dotted(context.scope, name.text), context.outer
	switch {
	case name.local && accessor != "":
		text, outer = accessor+" of "+name.text, context.text
	case name.local:
		text, outer = within(name.text, " ", suffix), context.text
	default:
		text = within(text, ".", accessor) + suffix
	}
	text = within(text, " in ", outer)
	return &node{kind: entity, text: text, outer: text, context: context}
}

func plainName(text string) *node { return &node{kind: identifier, text: text} }

// special spells an initializer or a destructor. The first name is for a class, and the second for any other type.
func special(context *node, ofClass, ofOther, suffix string) *node {
	if context.kind == nominal && context.letter == 'C' {
		ofOther = ofClass
	}
	return member(context, plainName(ofOther), "", suffix)
}

// described spells what has no name of its own: "closure #1" and "in".
func described(what, preposition string, context *node) *node {
	text := within(what, preposition, context.text)
	return &node{kind: entity, text: text, outer: text, context: context}
}

func closure(isImplicit bool, index int, context *node) *node {
	what := "closure #" + strconv.Itoa(index+1)
	if isImplicit {
		what = "implicit " + what
	}
	return described(what, " in ", context)
}

func static(of *node) *node {
	text := "static " + of.text
	return &node{kind: entity, text: text, scope: text, context: of.context}
}

func protocols(list []*node) *node {
	switch len(list) {
	case 0:
		return typeSpelled("Any")
	case 1:
		return typeSpelled(list[0].text)
	}
	return compound(spellAll(list, " & "))
}

// implementation spells the type that a function has once it is compiled, by which a thunk is known.
func implementation(attributes, parameters, results []string) *node {
	return compound(strings.Join(attributes, " ") + " (" + strings.Join(parameters, ", ") + ") -> (" + strings.Join(results, ", ") + ")")
}

// The codes that both grammars share.
const (
	accessors = table(`m:materializeForSet|s:setter|g:getter|G:getter|w:willset|W:didset|
		au:unsafeMutableAddressor|aO:owningMutableAddressor|ao:nativeOwningMutableAddressor|ap:nativePinningMutableAddressor|
		aP:nativePinningMutableAddressor|lu:unsafeAddressor|lO:owningAddressor|lo:nativeOwningAddressor|lp:nativePinningAddressor`)
	valueWitnesses = table(`al:allocateBuffer|ca:assignWithCopy|ta:assignWithTake|de:deallocateBuffer|xx:destroy|XX:destroyBuffer|
		Xx:destroyArray|CP:initializeBufferWithCopyOfBuffer|Cp:initializeBufferWithCopy|cp:initializeWithCopy|
		TK:initializeBufferWithTakeOfBuffer|Tk:initializeBufferWithTake|tk:initializeWithTake|pr:projectBuffer|xs:storeExtraInhabitant|
		xg:getExtraInhabitantIndex|Cc:initializeArrayWithCopy|Tt:initializeArrayWithTakeFrontToBack|tT:initializeArrayWithTakeBackToFront|
		ug:getEnumTag|up:destructiveProjectEnumData|ui:destructiveInjectEnumTag|et:getEnumTagSinglePayload|st:storeEnumTagSinglePayload`)
	// typeRecords follow an M.
	typeRecords = table(`f:full type metadata for |P:generic type metadata pattern for |a:type metadata accessor for |
		L:lazy cache variable for type metadata for |m:metaclass for |n:nominal type descriptor for `)
	// conformanceRecords follow a W.
	conformanceRecords = table(`P:protocol witness table for |a:protocol witness table accessor for |G:generic protocol witness table for |
		I:instantiation function for generic protocol witness table for `)
	lazyWitnesses = table(`l:lazy protocol witness table accessor for type |L:lazy protocol witness table cache variable for type `)
	fieldOffsets  = table(`vd:direct field offset for |vi:indirect field offset for `)
	// dispatches follow a T.
	dispatches    = table(`o:@objc |O:@nonobjc |D:dynamic |d:super `)
	references    = table(`o:unowned |u:unowned(unsafe) |w:weak |b:@box `)
	metatypeForms = table(`t:@thin |T:@thick |o:@objc_metatype `)
	builtins      = table(`b:BridgeObject|B:UnsafeValueBuffer|O:UnknownObject|o:NativeObject|p:RawPointer|w:Word|t:SILToken|
		c:RawUnsafeContinuation|D:DefaultActorStorage|d:NonDefaultDistributedActorStorage|e:Executor|I:IntLiteral|j:Job|P:PackIndex|A:ImplicitActor`)
	sizedBuiltins = table(`f:FPIEEE|i:Int`)
)

const (
	specialized  = "specialized "
	partialApply = "partial apply for "
)

// said puts an attribute before a name, which is called specialized only once.
func said(attribute, name string) string {
	if attribute == specialized {
		name = strings.Replace(name, specialized, "", 1)
	}
	return attribute + name
}

func metatype(form string, of *node) *node {
	if of.name == nil && of.prefix == existential {
		return typeSpelled(form + of.bracketed() + ".Protocol")
	}
	return typeSpelled(form + of.bracketed() + ".Type")
}

// existential is the prefix of a type that stands for any that conforms to some protocols.
const existential = "any"

func asExistential(n *node) *node {
	n.prefix = existential
	return n
}
