package variables

import (
	"cmp"
	"slices"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/dwarf"
	"epitaph/internal/insn/flow"
	"epitaph/internal/names"
	"epitaph/internal/object"
)

// A namer spells the values of one frame, with the variables of one function of its inline chain.
type namer struct {
	*frame
	analysed *flow.Function // nil if the code is not followed
	state    *flow.State
	// visible has the variables in scope, the last declared first.
	visible []*dwarf.Variable
	body    *dwarf.Scope // of the visible function
	// outer is set in a frame that only passes on its caller's words.
	outer *namer

	numbers   map[*flow.Node]uint64 // what the registers tell of the nodes
	symbolics map[uint64]*symbolic
	budget    *int
	depth     int
}

// Limits on the search for one name.
const (
	maxSteps      = 20_000
	maxChain      = 12 // of values that one is derived from
	maxCandidates = 6
)

// A name is a term whose value is a node's plus an offset.
type name struct {
	term
	offset int64
}

// newNamer returns nil if the registers contradict the code.
func newNamer(f *frame, budget *int) *namer {
	n := &namer{frame: f, analysed: f.flowOf(f.function), symbolics: map[uint64]*symbolic{}, budget: budget}
	if n.analysed != nil {
		n.state = n.analysed.Before(f.address)
	}
	if n.state == nil {
		n.analysed, n.state = nil, flow.Unrelated(f.Arch())
	}
	if !n.readNumbers() {
		return nil
	}
	return n
}

// readNumbers checks that registers which the code gives one value do have one.
func (n *namer) readNumbers() bool {
	n.numbers = map[*flow.Node]uint64{}
	for r := range n.Arch().Roles().PC {
		v, _ := n.state.Register(r)
		number, ok := n.registers.Get(r)
		if !ok {
			continue
		}
		size := 4 // a constant may have been extended since
		if v.Node != nil {
			size = v.Node.Size
		}
		number = extend(number-uint64(v.Offset), uint64(8*size), size < n.Arch().PointerSize())
		if known, ok := n.numbers[v.Node]; ok && known != number || v.Node == nil && uint32(number) != 0 || v.Is(flow.Module) && number%arch.PageSize != 0 {
			return false
		}
		n.numbers[v.Node] = number
	}
	return true
}

// number returns what a node's value was. A term of a sum follows from the others.
func (n *namer) number(node *flow.Node) (uint64, bool) {
	if number, ok := n.numbers[node]; ok {
		return number, true
	}
	for sum, number := range n.numbers {
		if sum == nil {
			continue
		}
		isSolved := slices.ContainsFunc(sum.Terms, func(t flow.Term) bool { return t.Node == node && t.Scale == 1 })
		for _, t := range sum.Terms {
			other, known := n.numbers[t.Node]
			number, isSolved = number-other*uint64(t.Scale), isSolved && (known || t.Node == node)
		}
		if isSolved {
			return number, true
		}
	}
	if node.IsStored && node.Stored.Node == nil {
		return uint64(node.Stored.Offset), true
	}
	return 0, false
}

// see makes the variables of one function of the inline chain visible.
func (n *namer) see(level int) {
	n.visible, n.body = nil, n.levels[level][len(n.levels[level])-1]
	for _, scope := range n.levels[level] {
		for _, v := range slices.Backward(scope.Variables()) {
			isShadowed := slices.ContainsFunc(n.visible, func(inner *dwarf.Variable) bool { return inner.Name() == v.Name() })
			// A range-based for has __for_begin or __begin1.
			if name := v.Name(); name == "this" || name == "__closure" || name != "" && !v.IsArtificial() && !strings.HasPrefix(name, "__") {
				if !isShadowed {
					n.visible = append(n.visible, v)
				}
			}
		}
	}
}

func (n *namer) termOf(v *dwarf.Variable) term {
	t := term{text: v.Name(), typ: v.Type(), isRust: n.function.IsRust(), isParameter: v.Scope != nil && v.IsParameter()}
	// In a lambda, Clang's this is the closure, whose class has no name.
	t.isClosure = t.text == "__closure" || t.text == "this" && v.IsParameter() && t.typ.Target().Name() == ""
	return t
}

// symbolicAt returns nil for an instruction that is not reached.
func (n *namer) symbolicAt(address uint64) *symbolic {
	return remembered(n.symbolics, address, func() *symbolic {
		state := n.state
		if address != n.address {
			if state = n.analysed.Before(address); state == nil {
				return nil
			}
		}
		return newSymbolic(n.Arch(), n.function, n.analysed, state, address)
	})
}

// holdingsAtFirst returns what a parameter was given. GCC may say that of an inlined call's only
// as "what lies at rdi+8", before any instruction has loaded it. The loads that led to a node tell.
func (n *namer) holdingsAtFirst(v *dwarf.Variable, node *flow.Node) []holding {
	first := v.Locations()[0]
	at := n.symbolicAt(first.Start)
	if at == nil {
		return nil
	}
	at.latest = node
	defer func() { at.latest = nil }()
	return at.holdings(v, first.Expression)
}

// holdingsAt returns what a variable holds before an instruction.
func (n *namer) holdingsAt(v *dwarf.Variable, address uint64) []holding {
	at := n.symbolicAt(address)
	// A place that is given for all addresses may serve another variable outside this one's scope.
	*n.budget--
	if at == nil || *n.budget < 0 || len(v.Locations()) == 1 && v.Locations()[0].Start == 0 && !v.Scope.Holds(address) {
		return nil
	}
	return at.holdings(v, v.LocationAt(address))
}

// values returns the names that a value's node had when an instruction used it, the best first.
func (n *namer) values(v flow.Value, use uint64) (found []name) {
	*n.budget--
	if v.Node == nil || n.depth == maxChain || *n.budget < 0 {
		return nil
	}
	n.depth++
	defer func() { n.depth-- }()
	// Unoptimized code loads a variable for each use, which tells it from others with the same value.
	for load := v.Reload; load != nil && len(found) == 0; load = load.Stored.Reload {
		var offset int64
		if load != v.Node {
			offset = load.Stored.Offset
		}
		for _, t := range n.locals(load.Operand, part{size: load.Size}, load.At) {
			found = append(found, name{t, offset})
		}
		if load == v.Node {
			break
		}
	}
	found = append(found, n.holders(v.Node, use)...)
	for i := range found {
		found[i].isParameter = found[i].isParameter && (found[i].text == "this" || n.isPassed(v.Node))
	}
	if len(found) < maxCandidates {
		found = append(found, n.origins(v.Node)...)
	}
	return found[:min(len(found), maxCandidates)]
}

// holders returns the variables that hold a node now, or held it at its use.
func (n *namer) holders(node *flow.Node, use uint64) (found []name) {
	holds := func(h holding) bool { return h.value.Node == node || isNarrowed(h, node) }
	for _, v := range n.visible {
		now := n.holdingsAt(v, n.address)
		holdings := now
		if use != n.address {
			holdings = slices.Concat(n.holdingsAt(v, use), now)
		}
		if v.IsParameter() && len(v.Locations()) > 0 && n.analysed != nil && (use == n.address || !slices.ContainsFunc(holdings, holds)) {
			holdings = slices.Concat(holdings, n.holdingsAtFirst(v, node))
		}
		for i, h := range holdings {
			isRepeat := slices.ContainsFunc(holdings[:i], func(other holding) bool { return other.offset == h.offset && other.value.Equal(h.value) })
			if !holds(h) || isRepeat || hasChanged(h, now) && (i != 0 || !n.isSameLine(use)) {
				continue
			}
			if t, ok := n.termOf(v).selectPart(part{offset: h.offset, size: int(h.size)}, 0, n.budget); ok {
				found = append(found, name{t, h.value.Offset})
			}
		}
	}
	return found
}

// hasChanged reports whether a variable has since been given another value, so that its name would mislead.
func hasChanged(then holding, now []holding) bool {
	return slices.ContainsFunc(now, func(h holding) bool {
		isSame := h.value.Node == then.value.Node || isNarrowed(h, then.value.Node) || isNarrowed(then, h.value.Node) ||
			slices.ContainsFunc(then.value.Node.Inputs, h.value.Equal) && h.value.Is(flow.Entry)
		return h.offset == then.offset && h.value.Node != nil && !isSame
	})
}

// isSameLine is true where the compiler has only moved an assignment ahead, as it does with a loop's n = n->next.
func (n *namer) isSameLine(use uint64) bool {
	if use == n.address {
		return false
	}
	at := n.Lookup([]uint64{use})[0].Locations
	return len(at) == len(n.locations) && at[0].Line == n.locations[0].Line && at[0].File == n.locations[0].File
}

// isPassed reports whether the visible function has a node from its caller.
func (n *namer) isPassed(node *flow.Node) bool {
	if n.body.Parent == nil {
		return node.Kind == flow.Entry
	}
	return node.Kind == flow.Entry || node.Kind != flow.Join && !n.body.Holds(node.At)
}

// isNarrowed reports whether a variable holds as much of a node as it has room for.
func isNarrowed(h holding, node *flow.Node) bool {
	return h.value.Is(flow.Narrowed) && h.value.Node.Operand.Equal(flow.Value{Node: node}) && h.size <= uint64(h.value.Node.Size)
}

// origins names a node by how the code came by it.
func (n *namer) origins(node *flow.Node) (found []name) {
	switch node.Kind {
	case flow.Load:
		for _, t := range n.objects(node.Operand, node.Size, node.At) {
			t.isParameter = false
			found = append(found, name{term: t})
		}
	case flow.Narrowed:
		for _, wide := range n.values(node.Operand, node.At) {
			if wide.offset == node.Operand.Offset && wide.typ != nil && wide.typ.Size() <= uint64(node.Size) {
				found = append(found, name{term: wide.term})
			}
		}
	case flow.Result:
		if t, ok := n.result(node); ok {
			found = append(found, name{term: t})
		}
	case flow.Join:
		return n.agreed(node)
	case flow.Entry:
		if n.outer != nil {
			argument, _ := n.outer.state.Register(node.Register)
			return shifted(n.outer.values(argument, n.outer.address), -argument.Offset)
		}
	}
	return found
}

func shifted(list []name, by int64) []name {
	for i := range list {
		list[i].offset += by
	}
	return list
}

// agreed returns the names that a value has on every path.
func (n *namer) agreed(join *flow.Node) (common []name) {
	isFirst := true
	for _, input := range join.Inputs {
		if input.Equal(flow.Value{Node: join}) {
			continue
		}
		// On a path round a loop, the same words may mean another round's value.
		if input.Node == nil || input.Node == join || input.Node.At >= join.At && input.Is(flow.Join) {
			return nil
		}
		found := shifted(n.values(input, n.address), -input.Offset)
		if isFirst {
			common, isFirst = found, false
		}
		common = slices.DeleteFunc(common, func(a name) bool {
			return !slices.ContainsFunc(found, func(b name) bool { return a.text == b.text && a.offset == b.offset })
		})
		if len(common) == 0 {
			return nil
		}
	}
	return common
}

// A reckoning is an address as a base, which may be a pointer, and the rest.
type reckoning struct {
	base    flow.Value
	indexes []flow.Term
}

// reckonings returns each way to read an address. A sum does not say which of its terms is the pointer.
func reckonings(address flow.Value) (ways []reckoning) {
	terms := address.Terms()
	for i, base := range terms {
		if base.Scale < 0 {
			return nil
		}
		if base.Scale == 1 {
			ways = append(ways, reckoning{base.Plus(address.Offset), slices.Delete(slices.Clone(terms), i, i+1)})
		}
	}
	// A temporary may hold a part of the sum.
	if address.Is(flow.Load) && address.Node.Stored.Is(flow.Sum) {
		ways = append(ways, reckonings(address.Node.Stored.Plus(address.Offset))...)
	}
	return ways
}

func (n *namer) indexes(terms []flow.Term, use uint64) (indexes []index) {
	for _, t := range terms {
		indexes = append(indexes, index{uint64(t.Scale), n.indexText(t.Value, use)})
	}
	return indexes
}

func (n *namer) indexText(v flow.Value, use uint64) string {
	for _, found := range n.values(v, use) {
		if found.offset == v.Offset && isInteger(found.typ) && found.wrapper == nil {
			return found.text
		}
	}
	return unknownIndex
}

// objects names what an instruction read at an address.
func (n *namer) objects(address flow.Value, size int, use uint64) (found []term) {
	if number, ok := n.numbers[address.Node]; ok && address.Node != nil && !address.Is(flow.Sum) && n.Arch().Untag(number+uint64(address.Offset)) < arch.PageSize {
		return nil // the read would have faulted
	}
	if address.Node == nil && n.Layout().Fixed {
		return n.globals(uint64(address.Offset), part{size: size})
	}
	if terms := address.Terms(); n.Layout().Fixed && len(terms) == 1 && terms[0].Scale > 1 {
		return n.globals(uint64(address.Offset), part{size: size, indexes: n.indexes(terms, use)})
	}
	for _, way := range reckonings(address) {
		found = append(found, n.objectsFrom(way.base, part{size: size, indexes: n.indexes(way.indexes, use)}, use)...)
	}
	return found
}

// objectsFrom takes a part with no offset: that is the base's.
func (n *namer) objectsFrom(base flow.Value, p part, use uint64) (found []term) {
	var direct []term
	switch slot := n.slotOf(base); {
	case base.Is(flow.Entry) && !base.InStack() && n.outer != nil:
		argument, _ := n.outer.state.Register(base.Node.Register)
		return n.outer.objectsFrom(argument.Plus(base.Offset), p, n.outer.address)
	case base.InStack():
		direct = n.locals(base, p, use)
	case base.Is(flow.Module):
		direct = n.globals(uint64(base.Offset), p)
	case slot != nil && slot.Address != 0:
		direct = n.globals(slot.Address+uint64(base.Offset), p)
	case slot != nil:
		direct = n.external(slot.Name, 0, uint64(base.Offset), p)
	}
	if base.Reload == nil && len(direct) > 0 {
		return direct
	}
	for _, pointer := range n.values(base, use) {
		if p.offset = uint64(base.Offset - pointer.offset); int64(p.offset) < 0 {
			continue
		}
		if t, ok := pointer.reach(p, n.budget); ok {
			found = append(found, t)
		} else if word := uint64(n.Arch().PointerSize()); pointer.vtableOf != nil && len(p.indexes) == 0 {
			if method := pointer.vtableOf.VirtualAt(p.offset / word); method.IsKnown() {
				found = append(found, term{text: pointer.dot(method.Name()), method: method})
			}
		}
	}
	return append(found, direct...)
}

// locals names a part of the frame. That can only be in the variables that start nearest below it.
func (n *namer) locals(address flow.Value, p part, use uint64) (found []term) {
	type holder struct {
		*dwarf.Variable
		holding
	}
	var nearest []holder
	for _, v := range n.visible {
		for _, h := range n.holdingsAt(v, use) {
			switch {
			case !h.inMemory || h.address.Node != address.Node || h.address.Offset > address.Offset:
			case len(nearest) == 0 || h.address.Offset > nearest[0].address.Offset:
				nearest = []holder{{v, h}}
			case h.address.Offset == nearest[0].address.Offset:
				nearest = append(nearest, holder{v, h})
			}
		}
	}
	for _, h := range nearest {
		offset := uint64(address.Offset - h.address.Offset)
		if h.size > 0 && offset >= h.size {
			continue
		}
		if t, ok := n.termOf(h.Variable).selectPart(part{h.offset + offset, p.size, p.indexes}, 0, n.budget); ok {
			found = append(found, t)
		}
	}
	return found
}

func (n *namer) globals(address uint64, p part) []term {
	if n.outer != nil {
		return nil
	}
	global := n.function.GlobalAt(address, false)
	if global.Variable == nil {
		symbol := remembered(n.data, address, func() object.Symbol { return n.DataAt(address) })
		if symbol.Name == "" {
			return nil
		}
		if n.function.Extern(symbol.Name) == nil {
			global = n.function.GlobalAt(address, true)
		}
		if global.Variable == nil {
			return n.external(symbol.Name, symbol.Size, address-symbol.Address, p)
		}
	}
	p.offset = address - global.Address
	if t, ok := n.termOf(global.Variable).selectPart(p, 0, n.budget); ok && global.Name() != "" {
		return []term{t}
	}
	return nil
}

// external names a part of a global that is known by its symbol. Its size may be 0 for unknown.
func (n *namer) external(symbol string, size, offset uint64, p part) []term {
	symbol, _, _ = strings.Cut(symbol, "@") // a version
	if declared := n.function.Extern(symbol); declared != nil && n.outer == nil {
		p.offset = offset
		if t, ok := n.termOf(declared).selectPart(p, 0, n.budget); ok {
			return []term{t}
		}
	}
	if n.outer != nil || offset != 0 || len(p.indexes) > 0 || p.size != n.Arch().PointerSize() || cmp.Or(size, uint64(p.size)) != uint64(p.size) {
		return nil
	}
	if text := names.Demangle(symbol); text != "" && text[0] != '_' && !strings.ContainsAny(text, " .") {
		return []term{{text: text, isOpaque: size == 0}}
	}
	return nil
}
