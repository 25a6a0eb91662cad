// Package flow works out where the values in a function's registers and frame come from.
//
// It is value numbering over the control-flow graph. A pass visits each block once, and assumes that
// a loop changes nothing. Where an edge back shows otherwise, the next pass gives that place a Join.
package flow

import (
	"slices"
	"sort"

	"epitaph/internal/arch"
	"epitaph/internal/insn"
)

// Limits on the work for one function.
const (
	// MaxSize is that of the largest function that is followed.
	MaxSize   = 128 << 10
	maxPasses = 24
)

// Code is one function's instructions.
type Code struct {
	Arch arch.Arch
	// Parts has the entry first. A compiler may move cold code to a part of its own.
	Parts []Part
	// Read returns up to n of the file's bytes, for jump tables.
	Read func(address uint64, n int) []byte
	// NeverReturn says so of each of the targets of calls.
	NeverReturn func(targets []uint64) []bool
}

// Part is a run of instructions.
type Part struct {
	Address uint64
	Bytes   []byte
}

// Extent is a variable's place in the frame, from the stack pointer at the entry.
type Extent struct{ Start, End int64 }

// Function is the result. It is not safe for concurrent use.
type Function struct {
	arch      arch.Arch
	roles     arch.Roles
	word      int
	preserved arch.Registers // has a value for each callee-saved register

	instructions []instruction // by address
	entry        uint64
	order        []*block
	// isUnsure is set if a jump may lead anywhere. Then each block stands alone.
	isUnsure bool

	objects           []Extent
	escapes           []int64
	movedStackEscapes bool
	isUnsettled       bool

	module, entrySP *Node
	nodes           map[nodeKey]*Node
	states          map[uint64]*State
}

// Analyze returns nil for code that cannot be followed.
func Analyze(code Code) *Function {
	f := &Function{arch: code.Arch, roles: code.Arch.Roles(), word: code.Arch.PointerSize(), module: &Node{Kind: Module, Size: code.Arch.PointerSize()}}
	f.entrySP = &Node{Kind: Entry, Register: f.roles.SP, Size: f.word, isStack: true}
	all := arch.Registers{Arch: code.Arch}
	for r := range f.roles.PC {
		all.Set(r, 0)
	}
	f.preserved = all.Preserved()
	if !insn.HasEffects(code.Arch) || !f.decode(code) {
		return nil
	}
	// A jump table is found by following the code that is known to be reached, and makes more so.
	for f.link(false); f.settle() && f.readTables(code); {
		f.link(false)
	}
	isLost := f.hasLostJump()
	reached := len(f.order)
	f.link(true)
	f.isUnsure = isLost && len(f.order) > reached
	if !f.settle() {
		return nil
	}
	return f
}

// SetObjects says where the variables in the frame lie. Without that, a call may change all that lies above an address that escaped.
// It makes new nodes, and reports whether the code could still be followed.
func (f *Function) SetObjects(objects func() []Extent) bool {
	if len(f.escapes) == 0 {
		return true
	}
	f.objects = objects()
	for _, b := range f.order {
		b.joined, b.joinedSlots = 0, nil
	}
	return f.settle()
}

// Module returns the value of one of the file's addresses.
func (f *Function) Module(address uint64) Value { return Value{Node: f.module, Offset: int64(address)} }

// EntrySP returns the stack pointer as the function found it.
func (f *Function) EntrySP() Value { return Value{Node: f.entrySP} }

// CFA returns the stack pointer before the call: on x86, above the return address.
func (f *Function) CFA() Value {
	if f.arch.IsX86() {
		return f.EntrySP().Plus(int64(f.word))
	}
	return f.EntrySP()
}

// AtEntry returns the state in which the function starts.
func (f *Function) AtEntry() *State { return f.entryState() }

// holding returns the index of the instruction that has a byte at an address, or -1.
func (f *Function) holding(address uint64) int {
	i := sort.Search(len(f.instructions), func(i int) bool { return f.instructions[i].address > address }) - 1
	if i < 0 || address >= f.instructions[i].end() {
		return -1
	}
	return i
}

// At returns the instruction that has a byte at an address, and where it starts.
func (f *Function) At(address uint64) (in insn.Instruction, start uint64, ok bool) {
	i := f.holding(address)
	if i < 0 {
		return in, 0, false
	}
	return f.instructions[i].Instruction, f.instructions[i].address, true
}

// Before returns the state before the instruction that has a byte at an address, or nil.
func (f *Function) Before(address uint64) *State {
	i := f.holding(address)
	if i < 0 || f.instructions[i].block == nil || f.instructions[i].block.in == nil {
		return nil
	}
	if f.states[address] == nil {
		b := f.instructions[i].block
		s := *b.in
		f.run(&s, b.first, i)
		f.states[address] = &s
	}
	return f.states[address]
}

// Access is a load or a store.
type Access struct {
	insn.Effect
	Address Value
}

// Accesses returns those of the instruction at an address.
func (f *Function) Accesses(address uint64) (accesses []Access) {
	s := f.Before(address)
	if s == nil {
		return nil
	}
	p := step{Function: f, before: s, address: address, made: serialOfQueries}
	for _, e := range f.instructions[f.holding(address)].effects {
		if e.Kind == insn.Load || e.Kind == insn.Store {
			accesses = append(accesses, Access{e, p.sum(e.Sum)})
		}
	}
	return accesses
}

// The nodes of an instruction are numbered from 0. Others at its address start at these.
const serialOfQueries, serialOfBlock = 1 << 10, 2 << 10

// Operand returns what the instruction at an address calls or jumps to, or else what it loads last.
func (f *Function) Operand(address uint64) (Value, bool) {
	before := f.Before(address)
	if before == nil {
		return Value{}, false
	}
	in, s := &f.instructions[f.holding(address)], *before
	p := step{Function: f, before: before, address: in.address}
	p.apply(&s, in)
	return p.target(in), true
}

// IndirectJumps returns the addresses of the jumps through a pointer that leave the function, and whether any other jump does.
func (f *Function) IndirectJumps() (addresses []uint64, hasOthers bool) {
	for i := range f.instructions {
		switch in := &f.instructions[i]; {
		case !in.Jump || in.table != nil:
		case !in.Direct:
			addresses = append(addresses, in.address)
		case f.holding(in.Target) < 0:
			hasOthers = true
		}
	}
	return addresses, hasOthers
}

func (f *Function) run(s *State, first, end int) {
	var before State
	for i := first; i < end; i++ {
		if in := &f.instructions[i]; len(in.effects) > 0 || in.Call {
			before = *s
			p := step{Function: f, before: &before, address: in.address}
			p.apply(s, in)
		}
	}
}

// settle reports whether a pass came to assume nothing false.
func (f *Function) settle() bool {
	for range maxPasses {
		f.nodes, f.states, f.isUnsettled = map[nodeKey]*Node{}, map[uint64]*State{}, false
		for _, b := range f.order {
			b.in, b.out = nil, nil
		}
		for _, b := range f.order {
			b.in = f.enter(b)
			b.out = new(*b.in)
			f.run(b.out, b.first, b.end)
		}
		for _, b := range f.order {
			f.checkEdges(b)
		}
		if !f.isUnsettled {
			return true
		}
	}
	return false
}

func (f *Function) entryState() *State {
	s, p := &State{}, step{Function: f, address: ^uint64(0)}
	for r := range arch.Register(arch.MaxRegisters) {
		s.registers[r] = p.node(Node{Kind: Entry, Register: r, Size: f.word})
	}
	s.registers[f.roles.SP] = f.EntrySP()
	return s
}

// arrivals returns the states that have come to a block so far in this pass.
func (f *Function) arrivals(b *block) (states []*State) {
	if f.instructions[b.first].address == f.entry {
		states = append(states, f.entryState())
	} else if f.isUnsure {
		return nil
	}
	for _, from := range b.from {
		if from.out != nil {
			states = append(states, from.out)
		}
	}
	return states
}

func (f *Function) enter(b *block) *State {
	p := step{Function: f, address: f.instructions[b.first].address, made: serialOfBlock}
	arrivals := f.arrivals(b)
	if len(arrivals) == 0 {
		return p.fromNowhere()
	}
	s := *arrivals[0]
	if len(b.from) < 2 && b.joined == 0 && b.joinedSlots == nil {
		return &s
	}
	for r, v := range s.registers {
		differs := func(other *State) bool { return !other.registers[r].Equal(v) }
		if b.joined&(1<<r) != 0 || slices.ContainsFunc(arrivals, differs) {
			b.joined |= 1 << r
			s.registers[r] = p.node(Node{Kind: Join, Size: f.word, isStack: arch.Register(r) == f.roles.SP})
		} else if slices.ContainsFunc(arrivals, func(other *State) bool { return other.registers[r].Reload != v.Reload }) {
			s.registers[r].Reload = nil
		}
	}
	s.forget(func(known slot) bool {
		return slices.Contains(b.joinedSlots, known.address.Offset) || slices.ContainsFunc(arrivals, func(other *State) bool { return !other.has(known) })
	})
	return &s
}

func (s *State) has(known slot) bool {
	v, ok := s.Slot(known.address, known.size)
	return ok && v.Equal(known.value)
}

// fromNowhere is the state of a block that no known edge leads to, such as an exception's landing pad. Its frame is that of a call.
func (p *step) fromNowhere() *State {
	s := &State{}
	for r := range s.registers {
		s.registers[r] = p.node(Node{Size: p.word, isStack: arch.Register(r) == p.roles.SP})
	}
	for _, b := range p.order {
		if b.out == nil || p.isUnsure || !slices.ContainsFunc(p.instructions[b.first:b.end], func(in instruction) bool { return in.Call }) {
			continue
		}
		if sp, now := b.out.registers[p.roles.SP], s.registers[p.roles.SP]; sp.Node == p.entrySP && sp.Offset < 0 && (now.Node != p.entrySP || sp.Offset < now.Offset) {
			s.registers[p.roles.SP] = sp
		}
		if fp := b.out.registers[p.roles.FP]; fp.Node == p.entrySP && !s.registers[p.roles.FP].InStack() {
			s.registers[p.roles.FP] = fp
		}
	}
	return s
}

// checkEdges fills in a block's joins, and notes what an edge back has changed.
func (f *Function) checkEdges(b *block) {
	if len(b.from) == 0 || f.isUnsure && f.instructions[b.first].address != f.entry {
		return
	}
	for _, s := range f.arrivals(b) {
		for r, v := range s.registers {
			if joined := b.in.registers[r]; b.joined&(1<<r) != 0 {
				joined.Node.Inputs = append(joined.Node.Inputs, v)
			} else if !joined.Equal(v) {
				b.toJoin, f.isUnsettled = b.toJoin|1<<r, true
			}
		}
		for _, known := range b.in.slots {
			if !s.has(known) {
				b.joinedSlots, f.isUnsettled = append(b.joinedSlots, known.address.Offset), true
			}
		}
	}
	b.joined, b.toJoin = b.joined|b.toJoin, 0
}
