package variables

import (
	"encoding/binary"
	"io"
	"slices"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/dwarf"
	"epitaph/internal/insn/flow"
)

// A symbolic runs location descriptions on the values of the data flow, in place of numbers.
//
// Each node stands in as a number that is far from all others. What the evaluator then computes
// lies near a node's number if it is that node plus a constant, and otherwise near none.
type symbolic struct {
	locator
	state *flow.State
	nodes []*flow.Node
	// latest, if set, is the end of a chain of loads that tell what memory holds.
	latest *flow.Node
	// offsetBits are the low bits of a number, and those above tell the node.
	offsetBits, width int
}

// newSymbolic takes a nil analysed for code that is not followed.
func newSymbolic(a arch.Arch, function *dwarf.Function, analysed *flow.Function, state *flow.State, address uint64) *symbolic {
	s := &symbolic{state: state, offsetBits: 5 * a.PointerSize(), width: 8 * a.PointerSize()}
	s.locator = locator{function: function, address: address, registers: &arch.Registers{Arch: a}, memory: s}
	for r := range a.Roles().PC {
		v, _ := state.Register(r)
		s.registers.Set(r, s.encode(v))
	}
	if analysed == nil {
		return s
	}
	s.bias, s.cfa = s.encode(analysed.Module(0)), crash.At(s.encode(analysed.CFA()))
	s.atEntry = func(register uint64) (uint64, error) {
		if v, ok := analysed.AtEntry().Register(arch.Register(min(register, arch.MaxRegisters))); ok {
			return s.encode(v), nil
		}
		return 0, errOptimizedOut
	}
	return s
}

// numberOf scatters the nodes' numbers, so that the sum of two is not a third.
func (s *symbolic) numberOf(i int) uint64 {
	n := uint64(i+1) * 0x9e3779b97f4a7c15
	n = (n ^ n>>29) * 0xbf58476d1ce4e5b9
	return n >> (64 - s.width + s.offsetBits) << s.offsetBits
}

func (s *symbolic) encode(v flow.Value) uint64 {
	if v.Node == nil {
		return uint64(v.Offset)
	}
	if !slices.Contains(s.nodes, v.Node) {
		s.nodes = append(s.nodes, v.Node)
	}
	return s.numberOf(slices.Index(s.nodes, v.Node)) + uint64(v.Offset)
}

// decode gives a value with no node for a number that is near none.
func (s *symbolic) decode(number uint64) flow.Value {
	for i, node := range s.nodes {
		offset := extend(number-s.numberOf(i), uint64(s.width), true)
		if offset == extend(offset, uint64(s.offsetBits), true) {
			return flow.Value{Node: node, Offset: int64(offset)}
		}
	}
	return flow.Value{}
}

func (s *symbolic) load(address flow.Value, size int) (flow.Value, bool) {
	for load := s.latest; load != nil && load.Kind == flow.Load && address.Node != nil && !address.InStack(); load = load.Operand.Node {
		if load.Operand.Equal(address) && load.Size == size {
			return flow.Value{Node: load}, true
		}
	}
	return s.state.Slot(address, size)
}

// ReadAt implements crash.Memory.
func (s *symbolic) ReadAt(p []byte, address uint64) (int, error) {
	v, ok := s.load(s.decode(address), len(p))
	if !ok {
		return 0, io.ErrUnexpectedEOF
	}
	return copy(p, binary.LittleEndian.AppendUint64(nil, s.encode(v))), nil
}

// A holding is what some bytes of a variable hold.
type holding struct {
	offset, size uint64     // the size is 0 where it would take a search
	value        flow.Value // with no node if it is not known, or is a constant
	inMemory     bool
	address      flow.Value
}

func (s *symbolic) holdings(v *dwarf.Variable, expression []byte) (holdings []holding) {
	if len(expression) == 0 {
		return nil
	}
	var offset uint64
	for _, p := range s.locate(v, expression) {
		h := holding{offset: offset, size: p.size}
		offset += p.size
		if p.size == 0 && !v.Type().IsDeclaredOnly() {
			h.size = v.Type().Size()
		}
		switch {
		case p.err != nil || p.kind == literal:
			continue
		case p.kind == inMemory:
			h.inMemory, h.address = true, s.decode(p.number)
			h.value, _ = s.load(h.address, int(h.size))
		case p.kind == computed:
			h.value = s.decode(p.number)
		case p.number < uint64(s.registers.Arch.Roles().PC):
			h.value, _ = s.state.Register(arch.Register(p.number))
		}
		holdings = append(holdings, h)
	}
	return holdings
}
