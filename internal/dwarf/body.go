package dwarf

import (
	"cmp"
	"iter"
	"slices"
)

// Function is the code of one function, with its scopes.
type Function struct {
	Scope
	frameBase Variable
	calls     map[uint64]*die // by return address
	tailCalls bool
}

// Scope is a function's body, a call that was inlined, or a block.
type Scope struct {
	Parent *Scope // nil for the body

	in        *Inspector
	entry     *die
	spans     []span
	children  []*Scope
	declared  []*die
	variables []*Variable
}

// FunctionAt returns the function whose code is at an address. It returns nil
// if there is none, or if several were folded and so none is known to be the one.
func (in *Inspector) FunctionAt(address uint64) *Function {
	at := in.data.functionAt(address)
	if f, known := in.functions[at]; known || at.unit == nil {
		return f
	}
	in.functions[at] = nil
	if d := in.dieAt(at); d != nil {
		f := &Function{Scope: Scope{in: in, entry: d, spans: in.spansOf(d)}, calls: map[uint64]*die{}}
		f.frameBase = Variable{in: in, entry: d, attribute: atFrameBase}
		in.functions[at] = f
	}
	return in.functions[at]
}

func (d *Data) functionAt(address uint64) reference {
	d.mu.Lock()
	defer d.mu.Unlock()
	addresses := []uint64{address}
	for source := range fromLines {
		for _, claim := range candidates(d.claims(source), addresses, d.inCode)[0] {
			u := d.described(claim.unit)
			if u == nil {
				continue
			}
			v := &visit{inCode: d.inCode, entries: u.entries(nil), ranges: rangeReader{inCode: d.inCode}}
			switch found := v.functionsAt(addresses, [][]*sequence{nil})[0]; {
			case len(found) == 1:
				return reference{u, found[0].entry}
			case len(found) > 1:
				return reference{}
			}
		}
	}
	return reference{}
}

// described returns the unit that has the entries of the one at an offset: itself, its split unit, or nil.
func (d *Data) described(offset uint64) *unit {
	switch u, err := d.main.unitAt(offset); {
	case err != nil:
		return nil
	case u.root.isSkeleton:
		return d.splits.find(u)
	default:
		return u
	}
}

// readScopes reads the function's entries, once.
func (f *Function) readScopes() {
	if f.children == nil && f.entry.hasChildren {
		f.children = []*Scope{}
		r := f.in.reader(reference{f.entry.unit, f.entry.end})
		f.readChildren(&r, &f.Scope, 0)
	}
}

func (f *Function) readChildren(r *entryReader, s *Scope, depth int) {
	for d := r.die(); d != nil; d = r.die() {
		inner := s
		switch d.tag {
		case tagVariable, tagParameter:
			s.declared = append(s.declared, d)
		case tagCallSite, tagGNUCallSite:
			if address := cmp.Or(d.get(atCallReturnPC).value, d.get(atLowPC).value); d.flag(atCallTailCall) || d.flag(atGNUTailCall) {
				f.tailCalls = true
			} else if address.present() {
				f.calls[d.unit.address(&r.cursor, address)] = d
			}
		case tagInlined, tagBlock:
			inner = &Scope{Parent: s, in: f.in, entry: d, spans: f.in.spansOf(d)}
			s.children = append(s.children, inner)
		}
		if d.hasChildren && depth < maxScopeDepth && (inner != s || d.tag == tagGNUParameterPack) {
			f.readChildren(r, inner, depth+1)
		} else {
			r.skipChildren(d)
		}
	}
}

// Scopes yields the body and every scope inside it, outer ones first.
func (f *Function) Scopes() iter.Seq[*Scope] {
	f.readScopes()
	return func(yield func(*Scope) bool) { f.walk(yield) }
}

func (s *Scope) walk(yield func(*Scope) bool) bool {
	return yield(s) && !slices.ContainsFunc(s.children, func(child *Scope) bool { return !child.walk(yield) })
}

// ScopesAt returns, for each function of the inline chain at an address, the scopes that hold the address. Innermost come first.
func (f *Function) ScopesAt(address uint64) (chain [][]*Scope) {
	call := &f.Scope
	for s := range f.Scopes() {
		if s.entry.tag == tagInlined && s.Holds(address) {
			call = s
		}
	}
	for ; call != nil; call = call.Parent {
		if call.entry.tag != tagBlock {
			chain = append(chain, call.blocksAt(address))
		}
	}
	return chain
}

func (s *Scope) blocksAt(address uint64) (blocks []*Scope) {
	for _, child := range s.children {
		if child.entry.tag == tagBlock && child.Holds(address) {
			blocks = append(blocks, child.blocksAt(address)...)
		}
	}
	return append(blocks, s)
}

// Holds reports whether the scope has code at an address.
func (s *Scope) Holds(address uint64) bool {
	return slices.ContainsFunc(s.spans, func(r span) bool { return r.low <= address && address < r.high })
}

// Ranges yields the start and end of each piece of the scope's code. A function is entered at its first.
func (s *Scope) Ranges(yield func(start, end uint64) bool) {
	for _, r := range s.spans {
		if !yield(r.low, r.high) {
			return
		}
	}
}

// Start returns the address at which a function is entered.
func (f *Function) Start() uint64 {
	if len(f.spans) == 0 {
		return 0
	}
	return f.spans[0].low
}

// FrameBase returns the location that DW_OP_fbreg counts from.
func (f *Function) FrameBase(address uint64) []byte { return f.frameBase.LocationAt(address) }

// IsRust reports whether the function is written in Rust.
func (f *Function) IsRust() bool {
	const rust = 0x1c
	return f.entry.unit.root.language == rust
}

// HasTailCalls reports whether the function is recorded to jump to another in place of a call.
func (f *Function) HasTailCalls() bool {
	f.readScopes()
	return f.tailCalls
}

// Variables returns the scope's parameters and locals, in the order of the source.
func (s *Scope) Variables() []*Variable {
	if s.variables != nil {
		return s.variables
	}
	s.variables = []*Variable{}
	add := func(d *die) {
		if (d.tag == tagVariable || d.tag == tagParameter) && !d.flag(atDeclaration) {
			s.variables = append(s.variables, &Variable{Scope: s, in: s.in, entry: d, attribute: atLocation})
		}
	}
	// An inlined copy may leave out what was optimized away, and list the rest in any order.
	rest := slices.Clone(s.declared)
	for _, abstract := range s.in.children(s.in.dieAt(s.in.target(s.entry, atOrigin))) {
		if i := slices.IndexFunc(rest, func(d *die) bool { return s.in.target(d, atOrigin) == abstract.reference }); i >= 0 {
			abstract = rest[i]
			rest = slices.Delete(rest, i, i+1)
		} else if abstract.get(atOrigin).present() {
			continue
		}
		add(abstract)
	}
	for _, d := range rest {
		add(d)
	}
	return s.variables
}

// Routine is a function as it is declared. The zero value is one that is not known.
type Routine struct {
	in    *Inspector
	entry *die
}

// Routine returns the function's declaration, or that of the function that was inlined.
func (s *Scope) Routine() Routine { return Routine{s.in, s.entry} }

// IsKnown is false for the zero value.
func (r Routine) IsKnown() bool { return r.entry != nil }

// Name returns the function's name, with no scopes.
func (r Routine) Name() string { return r.in.nameOf(r.entry) }

// Symbol returns the function's linkage name, or its name if it has none.
func (r Routine) Symbol() string { return r.in.symbolOf(r.entry) }

// Result returns nil for void.
func (r Routine) Result() *Type { return r.in.typeOf(r.entry) }

// CallSite is what an optimizing compiler records of a call (3.4).
type CallSite struct {
	Callee    Routine
	Arguments []Argument
}

// Argument says how to compute, in the caller's frame, what a call passed at a location.
type Argument struct{ Location, Value []byte }

// CallReturningTo returns a zero CallSite if none is recorded.
func (f *Function) CallReturningTo(address uint64) (site CallSite) {
	f.readScopes()
	d := f.calls[address]
	site.Callee = Routine{f.in, f.in.dieAt(cmp.Or(f.in.target(d, atCallOrigin), f.in.target(d, atOrigin)))}
	for _, p := range f.in.children(d) {
		if p.tag == tagCallParameter || p.tag == tagGNUCallParameter {
			site.Arguments = append(site.Arguments, Argument{p.get(atLocation).block, slices.Concat(p.get(atCallValue).block, p.get(atGNUCallValue).block)})
		}
	}
	return site
}
