package swift

import (
	"slices"
	"strconv"
	"strings"
)

// The types of the standard library that follow an S, and those of its concurrency that follow Sc.
const standardTypes = table(`A:AutoreleasingUnsafeMutablePointer|a:Array|B:BinaryFloatingPoint|b:Bool|D:Dictionary|d:Double|E:Encodable|e:Decodable|
	F:FloatingPoint|f:Float|G:RandomNumberGenerator|H:Hashable|h:Set|I:DefaultIndices|i:Int|J:Character|j:Numeric|K:BidirectionalCollection|
	k:RandomAccessCollection|L:Comparable|l:Collection|M:MutableCollection|m:RangeReplaceableCollection|N:ClosedRange|n:Range|O:ObjectIdentifier|
	P:UnsafePointer|p:UnsafeMutablePointer|Q:Equatable|q:Optional|R:UnsafeBufferPointer|r:UnsafeMutableBufferPointer|S:String|s:Substring|
	T:Sequence|t:IteratorProtocol|U:UnsignedInteger|u:UInt|V:UnsafeRawPointer|v:UnsafeMutableRawPointer|W:UnsafeRawBufferPointer|
	w:UnsafeMutableRawBufferPointer|X:RangeExpression|x:Strideable|Y:RawRepresentable|y:StringProtocol|Z:SignedInteger|z:BinaryInteger|
	cA:Actor|cC:CheckedContinuation|cc:UnsafeContinuation|cE:CancellationError|ce:UnownedSerialExecutor|cF:Executor|cf:SerialExecutor|
	cG:TaskGroup|cg:ThrowingTaskGroup|ch:TaskExecutor|cI:AsyncIteratorProtocol|ci:AsyncSequence|cJ:UnownedJob|cM:MainActor|cP:TaskPriority|
	cS:AsyncStream|cs:AsyncThrowingStream|cT:Task|ct:UnsafeCurrentTask`)

// unlabelled is the label of a function's type that no list of labels goes with: a block's, or a C function's.
const unlabelled = "-"

func (p *postfixParser) typeOperator(code byte) *node {
	switch code {
	case 'C', 'O', 'V', 'P', 'a':
		name := p.pop(anyName)
		return p.remember(nominalType(code, p.popContext(), name))
	case 'S':
		return p.standardType()
	case 'B':
		return p.builtin()
	case 'G':
		arguments := p.popArguments()
		require(slices.ContainsFunc(arguments, func(level []*node) bool { return len(level) > 0 }))
		return p.remember(bindLevels(p.pop(nominal), arguments))
	case 't':
		return tupleOf(p.popList(p.popElement))
	case 'c':
		return p.popFunctionType("", "")
	case 'I':
		return p.implementationType()
	case 'u':
		generics := p.pop(signature).text
		return genericType(generics, p.popType())
	case 'x':
		return typeSpelled(parameterName(0, 0))
	case 'q':
		return p.genericParameter()
	case 'Q':
		return p.associatedType()
	case 'p':
		return asExistential(protocols(p.popList(p.popProtocol)))
	case 'm':
		return metatype("", p.popType())
	case 'z', 'h', 'n':
		return compound(table("z:inout |h:__shared |n:__owned ").get(string(code)) + p.popType().text)
	case 'K':
		return &node{kind: effect}
	case 'Y':
		return p.annotation()
	case 'X':
		return p.specialType()
	case '$':
		sign, _ := p.skipCode("n:-")
		return typeSpelled(sign + strconv.Itoa(p.index()))
	}
	require(code == 'D') // a type for the debugger
	return &node{kind: global, text: p.popType().text}
}

func (p *postfixParser) standardType() *node {
	switch {
	case p.skipAny("oC") != 0: // Objective-C's module, and that of what Clang's importer makes
		return &node{kind: module}
	case p.skip("g"):
		return p.remember(bound(standardType("Optional"), []*node{p.popType()}))
	}
	repeat := 1
	if isDigit(p.peek()) {
		repeat = p.natural()
	}
	isClass := strings.HasPrefix(p.rest, "cM")
	n := standardType(p.code(standardTypes))
	if isClass {
		n.letter = 'C'
	}
	return p.repeated(n, repeat)
}

func (p *postfixParser) builtin() *node {
	name, isSized := p.skipCode(sizedBuiltins)
	switch {
	case isSized:
		name += strconv.Itoa(p.index() - 1)
	case p.skip("v"):
		name = "Vec" + strconv.Itoa(p.index()-1) + "x" + strings.TrimPrefix(p.popType().text, "Builtin.")
	default:
		name = p.code(builtins)
	}
	return p.remember(typeSpelled("Builtin." + name))
}

// popArguments takes a list of types for each level of nesting, and returns the innermost first.
func (p *postfixParser) popArguments() (levels [][]*node) {
	p.popAll(retroactive)
	for {
		levels = append(levels, p.popAll(anyType))
		if p.popIf(emptyList) != nil {
			return levels
		}
		p.pop(firstElement)
		require(len(levels) < maxDepth)
	}
}

// bindLevels gives a type and those around it their arguments. A function's are not shown.
func bindLevels(generic *node, levels [][]*node) *node {
	if generic.kind != nominal {
		return generic
	}
	if context := generic.context; len(levels) > 1 {
		if context.kind == extension {
			context = extensionOf(bindLevels(context.context, levels[1:]), context.prefix)
		} else {
			require(context.kind == nominal || !slices.ContainsFunc(levels[1:], func(level []*node) bool { return len(level) > 0 }))
			context = bindLevels(context, levels[1:])
		}
		generic = nominalType(generic.letter, context, generic.name)
	}
	if len(levels[0]) == 0 {
		return generic
	}
	return bound(generic, levels[0])
}

func (p *postfixParser) popElement() *node {
	suffix, label := p.popText(variadic), p.popText(identifier)
	return element(label, p.popType(), suffix)
}

func (p *postfixParser) popProtocol() *node {
	if protocol := p.popIf(nominal); protocol != nil {
		return protocol
	}
	name := p.pop(anyName)
	return nominalType('P', p.popContext(), name)
}

// popFunctionType takes a result, parameters and effects. Of those the short form shows only some effects.
func (p *postfixParser) popFunctionType(generics, convention string) *node {
	effects := p.popAll(effect)
	slices.Reverse(effects)
	parameters := tupleOf(nil)
	if p.popIf(emptyList) == nil {
		parameters = p.popType()
	}
	p.pop(emptyList | anyType)
	return functionType(generics+convention+spellAll(effects, ""), parameters)
}

// annotation reads what follows a Y.
func (p *postfixParser) annotation() *node {
	if words, ok := p.skipCode("a:|b:@Sendable |A:@isolated(any) |C:nonisolated(nonsending) |T:"); ok {
		return &node{kind: effect, text: words}
	}
	switch operand := p.popType(); {
	case p.skip("c"):
		return &node{kind: effect, text: "@" + operand.text + " "}
	case p.skip("K"): // the type that it throws
		return &node{kind: effect}
	default:
		return compound(p.code("i:isolated |k:@noDerivative |t:_const |u:sending ") + operand.text)
	}
}

// specialType reads what follows an X.
func (p *postfixParser) specialType() *node {
	if p.skip("E") {
		return p.popFunctionType("", "")
	}
	if convention, ok := p.skipCode("U:|f:@convention(thin) |K:@autoclosure |A:@autoclosure |B:@convention(block) |L:@escaping @convention(block) |C:@convention(c) "); ok {
		n := p.popFunctionType("", convention)
		n.label = unlabelled
		return n
	}
	if words, ok := p.skipCode(references); ok {
		return compound(words + p.popType().text)
	}
	switch code := p.next(); code {
	case 'D':
		p.popType()
		return typeSpelled("Self")
	case 'M':
		return metatype(p.code(metatypeForms), p.popType())
	case 'm':
		return asExistential(typeSpelled(p.code(metatypeForms) + p.popType().text + ".Type"))
	case 'p':
		return asExistential(typeSpelled(p.popType().text + ".Type"))
	case 'l':
		return asExistential(protocols(append(p.popList(p.popProtocol), typeSpelled("Swift.AnyObject"))))
	case 'c':
		class := p.popType()
		return asExistential(compound(class.text + " & " + spellAll(p.popList(p.popProtocol), " & ")))
	case 'P':
		requirements := p.popList(func() *node { return p.pop(requirement) })
		return compound("any " + p.popType().text + "<" + spellAll(requirements, ", ") + ">")
	case 'e':
		return typeSpelled("<ERROR TYPE>")
	default:
		require(code == 'x' || code == 'X')
		return p.box(code == 'X')
	}
}

// box reads the type of the variables that a closure captures.
func (p *postfixParser) box(isGeneric bool) *node {
	var generics, arguments string
	if isGeneric {
		generics = p.pop(signature).text + " "
		arguments = " <" + spellAll(p.popList(p.popType), ", ") + ">"
	}
	var fields []string
	for _, field := range p.popList(p.popType) {
		if name, isVariable := strings.CutPrefix(field.text, "inout "); isVariable {
			fields = append(fields, " var "+name)
		} else {
			fields = append(fields, " let "+name)
		}
	}
	return typeSpelled(generics + "{" + strings.Join(fields, ",") + " }" + arguments)
}

const (
	parameterConventions = table(`i:@in|c:@in_constant|l:@inout|b:@inout_aliasable|n:@in_guaranteed|X:@in_cxx|x:@owned|y:@unowned|g:@guaranteed|
		e:@deallocating|v:@pack_owned|p:@pack_guaranteed|m:@pack_inout`)
	resultConventions = table(`r:@out|o:@owned|d:@unowned|u:@unowned_inner_pointer|a:@autoreleased|k:@pack_out`)
	calleeConventions = table(`y:@callee_unowned|g:@callee_guaranteed|x:@callee_owned|t:@convention(thin)`)
)

// implementationType reads the conventions of a compiled function, and then takes a type for each.
func (p *postfixParser) implementationType() *node {
	var pattern, substituted string
	if p.skip("s") {
		substituted = " for <" + spellAll(p.popArguments()[0], "") + ">"
		pattern = "@substituted " + p.pop(signature).text
	}
	generics := p.popText(signature)
	p.skip("P")
	var attributes, parameters, results []string
	for _, choices := range []table{
		"e:@escaping", "A:@isolated(any)", calleeConventions,
		"B:@convention(block)|C:@convention(c)|M:@convention(method)|O:@convention(objc_method)|K:@convention(closure)|W:@convention(witness_method)",
		"A:@yield_once|I:@yield_once_2|G:@yield_many", "h:@Sendable", "H:@async",
	} {
		if words, ok := p.skipCode(choices); ok {
			attributes = append(attributes, words)
		}
	}
	attributes = slices.DeleteFunc(append(attributes, generics, pattern), func(words string) bool { return words == "" })
	isSending := p.skip("T")
	for words, ok := p.skipCode(parameterConventions); ok; words, ok = p.skipCode(parameterConventions) {
		if p.skip("T") {
			words += " sending"
		}
		parameters = append(parameters, words)
	}
	for words, ok := p.skipCode(resultConventions); ok; words, ok = p.skipCode(resultConventions) {
		results = append(results, words)
	}
	for p.skip("Y") {
		results = append(results, "@yields "+p.code(parameterConventions))
	}
	if p.skip("z") {
		results = append(results, "@error "+p.code(resultConventions))
	}
	require(p.skip("_"))
	for _, list := range [][]string{results, parameters} {
		for i := range slices.Backward(list) {
			list[i] += " " + p.popType().text
		}
	}
	n := implementation(attributes, parameters, results)
	if isSending {
		at := len(n.text) - len(strings.Join(results, ", ")) - len("()")
		n.text = n.text[:at] + "sending " + n.text[at:]
	}
	n.text += substituted
	return n
}
