// Package variables puts a frame's registers and memory together with its library's debug data. It lists
// the frame's variables, and says in the source's words where a bad pointer came from. docs/findings.md says what is named.
package variables

import (
	"cmp"
	"sync"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/dwarf"
	"epitaph/internal/insn"
	"epitaph/internal/insn/flow"
	"epitaph/internal/library"
	"epitaph/internal/names"
	"epitaph/internal/object"
	"epitaph/internal/platform"
)

// A Reader answers for the crashes of one report.
type Reader struct {
	accepted library.Accepted
	modules  map[*library.Library]*module
}

// inspecting is held for each question. Readers share what a library keeps, and a frame may be opened while a later report is made.
var inspecting sync.Mutex

// NewReader reads nothing.
func NewReader(accepted library.Accepted) *Reader {
	return &Reader{accepted: accepted, modules: map[*library.Library]*module{}}
}

// Release lets go of the libraries' bytes. The reader can still be used.
func (r *Reader) Release() {
	inspecting.Lock()
	defer inspecting.Unlock()
	for _, m := range r.modules {
		if m.debug != nil {
			m.debug.Release()
		}
	}
}

// A module is a library with what has been read of it. Many crashes are in the same few functions.
type module struct {
	*library.Library
	debug     *dwarf.Inspector // nil with no DWARF
	functions map[uint64]*dwarf.Function
	flows     map[*dwarf.Function]*flow.Function
	slots     map[uint64]*object.Symbol // nil for an address that is no slot
	data      map[uint64]object.Symbol
}

// maxFlows bounds the memory that analysed functions keep.
const maxFlows = 64

func (r *Reader) module(lib *library.Library) *module {
	m, ok := lib.Inspected.(*module)
	if !ok {
		m = &module{
			Library: lib, debug: lib.Inspect(), functions: map[uint64]*dwarf.Function{}, flows: map[*dwarf.Function]*flow.Function{},
			slots: map[uint64]*object.Symbol{}, data: map[uint64]object.Symbol{},
		}
	}
	lib.Inspected, r.modules[lib] = m, m
	return m
}

func remembered[K comparable, V any](known map[K]V, key K, find func() V) V {
	value, ok := known[key]
	if !ok {
		value = find()
		known[key] = value
	}
	return value
}

// functionAt returns nil where the linker folded functions, since the variables might be another's.
func (m *module) functionAt(address uint64) *dwarf.Function {
	return remembered(m.functions, address, func() *dwarf.Function {
		if m.debug == nil || len(m.Lookup([]uint64{address})[0].Folded) > 0 {
			return nil
		}
		return m.debug.FunctionAt(address)
	})
}

func (m *module) slotAt(address uint64) *object.Symbol {
	return remembered(m.slots, address, func() *object.Symbol {
		if target, isSlot := m.SlotTarget(address); isSlot {
			return &target
		}
		return nil
	})
}

// flowOf returns nil for a function whose code is not at hand, or cannot be followed.
func (m *module) flowOf(function *dwarf.Function) *flow.Function {
	if len(m.flows) > maxFlows {
		clear(m.flows)
	}
	return remembered(m.flows, function, func() *flow.Function {
		code, size := flow.Code{Arch: m.Arch(), Read: m.Code, NeverReturn: m.neverReturn}, uint64(0)
		for start, end := range function.Ranges {
			if size += end - start; size > flow.MaxSize || end-start > flow.MaxSize {
				return nil
			}
			part := flow.Part{Address: start, Bytes: m.Code(start, int(end-start))}
			if code.Parts = append(code.Parts, part); uint64(len(part.Bytes)) != end-start {
				return nil
			}
		}
		analysed := flow.Analyze(code)
		if analysed == nil || !analysed.SetObjects(func() []flow.Extent { return m.extents(function, analysed) }) {
			return nil
		}
		return analysed
	})
}

var neverReturning = platform.NewNames(`abort exit _exit __assert* __stack_chk_fail __cxa_throw __cxa_rethrow __cxa_bad_* _Unwind_Resume
	__clang_call_terminate std::terminate std::__throw_* longjmp siglongjmp __android_log_assert core::panicking::*`)

func (m *module) neverReturn(targets []uint64) []bool {
	stops := make([]bool, len(targets))
	for i, symbol := range m.SymbolsAt(targets) {
		if name, isStub := m.StubTarget(targets[i]); isStub {
			symbol.Name = name
		}
		stops[i] = neverReturning.Has(names.Bare(names.Demangle(symbol.Name)))
	}
	return stops
}

// extents lists the variables that stay at one place in the frame.
func (m *module) extents(function *dwarf.Function, analysed *flow.Function) (extents []flow.Extent) {
	var middle uint64 // past the prologue
	for start, end := range function.Ranges {
		middle = start + (end-start)/2
		break
	}
	state := analysed.Before(middle)
	if state == nil {
		return nil
	}
	at := newSymbolic(m.Arch(), function, analysed, state, middle)
	for scope := range function.Scopes() {
		for _, v := range scope.Variables() {
			if len(v.Locations()) != 1 {
				continue
			}
			for _, h := range at.holdings(v, v.Locations()[0].Expression) {
				if h.inMemory && h.address.Node == analysed.EntrySP().Node && h.size > 0 {
					extents = append(extents, flow.Extent{Start: h.address.Offset, End: h.address.Offset + int64(h.size)})
				}
			}
		}
	}
	return extents
}

// A frame is one of a stack's, in a function that the debug data describes.
type frame struct {
	*module
	reader   *Reader
	crash    *crash.Crash
	stack    *crash.Stack
	index    int
	address  uint64 // the file's; inside the call, for a caller
	function *dwarf.Function
	// levels has the scopes of each function of the inline chain, and locations its name and line.
	levels    [][]*dwarf.Scope
	locations []crash.Location
	// registers has only those that are known in this frame.
	registers arch.Registers
}

// frame returns nil if there is no such frame, or nothing describes it.
func (r *Reader) frame(c *crash.Crash, stack *crash.Stack, index int) *frame {
	if index < 0 || index >= len(stack.Frames) {
		return nil
	}
	return r.describe(c, stack, index, &stack.Frames[index])
}

func (r *Reader) describe(c *crash.Crash, stack *crash.Stack, index int, at *crash.Frame) *frame {
	lib := r.accepted.Of(at)
	// With another build's debug data, every name would be a guess.
	if lib == nil || !at.FileAddress.Valid || at.Match == crash.Forced || c.Arch != "" && c.Arch != lib.Arch() {
		return nil
	}
	f := &frame{module: r.module(lib), reader: r, crash: c, stack: stack, index: index, address: at.FileAddress.Value}
	if f.function = f.functionAt(f.address); f.function == nil {
		return nil
	}
	f.levels, f.locations = f.function.ScopesAt(f.address), lib.Lookup([]uint64{f.address})[0].Locations
	if len(f.levels) != len(f.locations) {
		return nil
	}
	f.registers.Arch = lib.Arch()
	switch {
	case at.State != nil:
		f.registers = at.State.Registers
		// Only x86 keeps a return address at a fixed distance from the caller's stack pointer.
		if !lib.Arch().IsX86() && (at.FoundBy == crash.ByFramePointer || at.FoundBy == crash.ByScan) {
			f.registers.Forget(lib.Arch().Roles().SP)
		}
	case index < len(stack.Frames) && hasThreadRegisters(stack, index):
		f.registers = stack.Context(lib.Arch())
	}
	return f
}

// caller returns the next frame, if that is known to have called this one: a tail call in between would have changed the arguments.
func (f *frame) caller() *frame {
	caller := f.reader.frame(f.crash, f.stack, f.index+1)
	if caller == nil {
		return nil
	}
	switch callee := caller.calleeAt(caller.address); {
	case callee.symbol == "" && callee.address == 0:
		return nil
	case caller.module == f.module && callee.address != 0:
		if callee.address != f.function.Start() {
			return nil
		}
	case callee.symbol != f.function.Routine().Symbol():
		return nil
	}
	return caller
}

// A callee is the function that a call names. Its address is 0 if it is in another module.
type callee struct {
	address uint64
	symbol  string
	routine dwarf.Routine
}

// calleeAt returns a zero callee for a call through a pointer.
func (f *frame) calleeAt(address uint64) (c callee) {
	analysed := f.flowOf(f.function)
	if analysed == nil {
		return c
	}
	in, start, _ := analysed.At(address)
	target, ok := analysed.Operand(start)
	if !ok || !in.Call {
		return c
	}
	if slot := f.slotOf(target); slot != nil {
		c.address, c.symbol = slot.Address, slot.Name
	} else if target.Is(flow.Module) {
		c.address = uint64(target.Offset)
	}
	if name, isStub := f.StubTarget(c.address); isStub {
		c.address, c.symbol = f.behindStub(c.address), name
	}
	if function := f.functionAt(c.address); c.address != 0 && function != nil && function.Start() == c.address {
		c.routine = function.Routine()
	} else if c.symbol != "" {
		c.routine = f.function.CallReturningTo(start + uint64(in.Size)).Callee
	}
	return c
}

// behindStub returns the address of the function that a stub leads to, if that is in this module, and else 0.
func (m *module) behindStub(stub uint64) uint64 {
	const longestStub = 24
	code := m.Code(stub, longestStub)
	for at := 0; at < len(code); {
		in, ok := insn.Decode(m.Arch(), code[at:], stub+uint64(at), false)
		if at += in.Size; ok && !in.Jump {
			continue
		}
		analysed := flow.Analyze(flow.Code{Arch: m.Arch(), Parts: []flow.Part{{Address: stub, Bytes: code[:at]}}, Read: m.Code, NeverReturn: m.neverReturn})
		if ok && analysed != nil {
			target, _ := analysed.Operand(stub + uint64(at-in.Size))
			return cmp.Or(m.slotOf(target), &object.Symbol{}).Address
		}
		break
	}
	return 0
}

// slotOf returns the symbol whose address a value is, if it was loaded from the global offset table.
func (m *module) slotOf(v flow.Value) *object.Symbol {
	if !v.Is(flow.Load) || !v.Node.Operand.Is(flow.Module) {
		return nil
	}
	return m.slotAt(uint64(v.Node.Operand.Offset))
}
