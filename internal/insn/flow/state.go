package flow

import (
	"slices"

	"epitaph/internal/arch"
	"epitaph/internal/insn"
)

// State is what the registers and the frame hold before an instruction.
type State struct {
	registers [arch.MaxRegisters]Value
	slots     []slot // shared between states, so never changed in place
}

// A slot is some bytes of the frame whose value is known.
type slot struct {
	address Value
	size    int
	value   Value
}

// maxSlots is how many are remembered. The oldest go first, except the parameters that a prologue stores.
const maxSlots, keptSlots = 96, 16

// Unrelated returns a state of which nothing is known, for code that is not followed.
func Unrelated(a arch.Arch) *State {
	s := &State{}
	for r := range s.registers {
		s.registers[r].Node = &Node{Size: a.PointerSize()}
	}
	return s
}

// Register returns a register's value.
func (s *State) Register(r arch.Register) (Value, bool) {
	if r < 0 || r >= arch.MaxRegisters {
		return Value{}, false
	}
	return s.registers[r], true
}

// Slot returns what lies at an address of the frame, if that is known.
func (s *State) Slot(address Value, size int) (Value, bool) {
	i := slices.IndexFunc(s.slots, func(known slot) bool { return known.address.Equal(address) && known.size == size })
	if i < 0 {
		return Value{}, false
	}
	return s.slots[i].value, true
}

func (s *State) forget(isLost func(slot) bool) {
	if slices.ContainsFunc(s.slots, isLost) {
		s.slots = slices.DeleteFunc(slices.Clone(s.slots), isLost)
	}
}

func (s *State) remember(address Value, size int, value Value) {
	if len(s.slots) == maxSlots {
		s.slots = slices.Delete(slices.Clone(s.slots), keptSlots, keptSlots+1)
	}
	s.slots = append(slices.Clip(s.slots), slot{address, size, value})
}

// A step applies one instruction to a state.
type step struct {
	*Function
	before  *State
	address uint64
	made    int   // how many nodes so far
	loaded  Value // by the instruction's latest Load
}

type nodeKey struct {
	address uint64
	serial  int
}

// node returns the same node each time that an instruction is applied in one pass.
func (p *step) node(n Node) Value {
	key := nodeKey{p.address, p.made}
	p.made++
	if p.nodes[key] == nil {
		n.At = p.address
		p.nodes[key] = &n
	}
	return Value{Node: p.nodes[key]}
}

func (p *step) opaque() Value { return p.node(Node{Size: p.word}) }

func (p *step) read(r arch.Register) Value {
	if r == insn.Loaded {
		return p.loaded
	}
	v, _ := p.before.Register(r)
	return v
}

func (p *step) sum(sum insn.Sum) Value {
	l := linear{offset: sum.Offset}
	index, scale := p.read(sum.Index), sum.Scale
	if sum.Factor != arch.NoRegister {
		factor := p.read(sum.Factor)
		if factor.Node != nil {
			index, factor = factor, index
		}
		sum.Opaque, scale = factor.Node != nil, factor.Offset
	}
	if sum.InModule {
		l.add(Value{Node: p.module}, 1)
	}
	l.add(p.read(sum.Base), 1)
	l.add(index, scale)
	if len(l.terms) == 1 && l.terms[0].Scale == 1 && !sum.Opaque {
		return l.terms[0].Plus(l.offset)
	}
	for _, term := range l.terms {
		p.escape(term.Plus(l.offset))
	}
	switch {
	case sum.Opaque || len(l.terms) > maxTerms:
		return p.opaque()
	case len(l.terms) == 0:
		return Value{Offset: l.offset}
	}
	return p.node(Node{Kind: Sum, Size: p.word, Terms: l.terms}).Plus(l.offset)
}

func (p *step) narrow(v Value, size int) Value {
	switch {
	case size >= p.word, v.Node != nil && v.Offset == 0 && v.Node.Size <= size:
		return v
	case v.Node == nil:
		return Value{Offset: v.Offset & (1<<(8*size) - 1)}
	}
	return p.node(Node{Kind: Narrowed, Size: size, Operand: v})
}

func (p *step) apply(s *State, in *instruction) {
	for _, e := range in.effects {
		switch e.Kind {
		case insn.Set:
			p.write(s, e.Register, p.narrow(p.sum(e.Sum), e.Size))
		case insn.Load:
			p.loaded = p.load(s, p.sum(e.Sum), e.Size)
			p.write(s, e.Register, p.loaded)
		case insn.Store:
			p.store(s, p.sum(e.Sum), e)
		case insn.Clobber:
			p.write(s, e.Register, p.opaque())
		case insn.Unknown:
			p.clobber(s, arch.Registers{})
			s.slots = nil
		}
	}
	if in.Call {
		target := p.target(in)
		p.clobber(s, p.preserved)
		s.registers[0] = p.node(Node{Kind: Result, Size: p.word, Operand: target}) // x0, rax and eax are all number 0
		s.forget(p.isExposed)
		if p.arch == arch.X86 { // the callee may pop its arguments
			p.write(s, p.roles.SP, p.opaque())
		}
	}
}

// target returns where a call or jump goes, once its effects have been applied.
func (p *step) target(in *instruction) Value {
	if in.Direct {
		return Value{Node: p.module, Offset: int64(in.Target)}
	} else if in.Via != "" {
		return p.read(p.arch.Register(in.Via))
	}
	return p.loaded
}

func (p *step) clobber(s *State, except arch.Registers) {
	for r := range p.roles.PC {
		if _, isKept := except.Get(r); !isKept && r != p.roles.SP && (r != p.roles.FP || !s.registers[r].InStack()) {
			s.registers[r] = p.opaque()
		}
	}
}

func (p *step) write(s *State, r arch.Register, v Value) {
	switch {
	case r < 0:
		return
	case r == p.roles.SP && !v.InStack(): // aligned, or moved by alloca
		v = p.node(Node{Size: p.word, isStack: true})
	case r != p.roles.SP && r != p.roles.FP:
		p.escape(v)
	}
	s.registers[r] = v
}

func (p *step) load(s *State, address Value, size int) Value {
	v := p.node(Node{Kind: Load, Size: size, Operand: address})
	if !address.InStack() || size > p.word {
		return v
	}
	known, ok := s.Slot(address, size)
	v.Node.Stored, v.Node.IsStored = known, ok
	if !ok {
		s.remember(address, size, v)
	}
	// A constant or a sum would dissolve in the next addition, and lose which variable it was read from.
	if known.Node == nil || known.Is(Sum) {
		known = v
	}
	known.Reload = v.Node
	return known
}

func (p *step) store(s *State, address Value, e insn.Effect) {
	value := p.read(e.Register)
	if e.Register != p.roles.FP {
		p.escape(value)
	}
	if !address.InStack() {
		s.forget(p.isExposed)
		return
	}
	s.forget(func(known slot) bool {
		distance := known.address.Offset - address.Offset
		return known.address.Node == address.Node && (e.Size == 0 || distance < int64(e.Size) && -distance < int64(known.size))
	})
	if e.Register != arch.NoRegister {
		s.remember(address, e.Size, p.narrow(value, e.Size))
	}
}

// escape notes that an address in the frame may be used from elsewhere.
func (f *Function) escape(v Value) {
	switch {
	case !v.InStack():
	case v.Node != f.entrySP:
		f.isUnsettled, f.movedStackEscapes = f.isUnsettled || !f.movedStackEscapes, true
	case !slices.Contains(f.escapes, v.Offset):
		f.isUnsettled, f.escapes = true, append(f.escapes, v.Offset)
	}
}

// isExposed reports whether a callee, or a store through a pointer, may change a slot.
func (f *Function) isExposed(known slot) bool {
	if known.address.Node != f.entrySP {
		return f.movedStackEscapes
	}
	at := known.address.Offset
	return slices.ContainsFunc(f.escapes, func(escape int64) bool {
		// What escaped is a variable, or else a temporary that ends before the next one.
		isVariable, end := false, int64(1<<62)
		for _, o := range f.objects {
			if o.Start <= escape && escape < o.End {
				isVariable = true
				if o.Start <= at && at < o.End {
					return true
				}
			} else if o.Start > escape {
				end = min(end, o.Start)
			}
		}
		return !isVariable && escape <= at && at < end
	})
}
