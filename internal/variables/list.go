package variables

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/dwarf"
	"epitaph/internal/dwarf/expr"
	"epitaph/internal/message"
	"epitaph/internal/names"
	"epitaph/internal/object"
)

const (
	maxVariables = 200 // of one function
	// maxEntryDepth is how many callers an entry value is followed through.
	maxEntryDepth = 4
)

// Offer gives each frame whose registers are known the means to list its variables. It reads nothing.
func (r *Reader) Offer(c *crash.Crash, scope crash.Scope) {
	// An offer outlives the packing of its crash, so it must not keep the other threads and the maps.
	process := &crash.Crash{OS: c.OS, Arch: c.Arch, Excerpts: c.Excerpts, Dump: c.Dump}
	for s := range c.Stacks {
		stack := c.Stacks[s]
		for i := range stack.Frames {
			switch f := &stack.Frames[i]; {
			case r.accepted.Of(f) != nil && f.Depth() == crash.TellsLine && (f.State != nil || hasThreadRegisters(&stack, i)):
				f.Variables = &offer{r, Site{process, &stack, i}}
			case !scope.IsWhole():
				f.Variables = nil // a saved report's may tell what the scope holds back
			}
		}
	}
}

type offer struct {
	reader *Reader
	site   Site
}

// List implements crash.VariableSource.
func (o *offer) List() [][]crash.Variable {
	inspecting.Lock()
	defer inspecting.Unlock()
	return o.reader.list(o.site)
}

// hasThreadRegisters reports whether a log's registers are those of a frame. They may be a signal handler's.
func hasThreadRegisters(stack *crash.Stack, index int) bool {
	return (index == 0 || index == stack.Top) && stack.Frames[index].IsAt(stack.PC(), 0)
}

func (r *Reader) list(site Site) (all [][]crash.Variable) {
	at := &site.Stack.Frames[site.Frame]
	f := r.describe(site.Crash, site.Stack, site.Frame, at)
	if f == nil || len(at.Locations) > len(f.levels) {
		return nil
	}
	l := f.locator(0)
	for _, scopes := range f.levels[:len(at.Locations)] {
		var listed []crash.Variable
		var variables []*dwarf.Variable
		for _, scope := range slices.Backward(scopes) {
			variables = append(variables, scope.Variables()...)
		}
		for _, v := range variables {
			if name := v.Name(); name != "" && len(listed) < maxVariables && (!v.IsArtificial() || name == "this" || name == "__closure") {
				listed = append(listed, f.show(v, l))
			}
		}
		all = append(all, listed)
	}
	return all
}

// locator takes how many callers deep the frame is from the one that is listed.
func (f *frame) locator(depth int) *locator {
	at := &f.stack.Frames[f.index]
	l := &locator{function: f.function, address: f.address, registers: &f.registers, memory: process{f.crash}}
	l.bias = f.Arch().CodeAddress(f.registers.PC()) - f.Arch().CodeAddress(at.Fit.Address.Value)
	l.bias = arch.PageStart(l.bias + arch.PageSize/2) // a log's address may be stepped back
	step, err := f.Step(&object.Callee{
		Address: f.address, Bias: l.bias, Exact: at.IsExact(), Registers: f.registers, Memory: l.memory, IsReturnAddress: func(uint64) bool { return false },
	})
	l.cfa = step.CFA
	if at.State != nil && at.State.CFA.Valid {
		l.cfa = at.State.CFA
	} else if !l.cfa.Valid {
		l.cfa = f.cfaByCode()
	}
	l.atEntry = func(register uint64) (uint64, error) {
		caller := f.recordedCaller()
		if caller == nil || depth == maxEntryDepth {
			return 0, errOptimizedOut
		}
		if f.stack.Frames[caller.index].State == nil && err == nil {
			caller.registers = step.Registers
		}
		return caller.passed(register, depth+1)
	}
	return l
}

// cfaByCode serves where no unwind table does, or where a log lacks the memory that a whole step needs.
func (f *frame) cfaByCode() crash.Addr {
	if n := newNamer(f, new(int)); n != nil && n.analysed != nil {
		cfa := n.analysed.CFA()
		sp, ok := n.numbers[cfa.Node]
		return crash.Known(sp+uint64(cfa.Offset), ok)
	}
	return crash.Addr{}
}

// recordedCaller returns the next frame, if the debug data says that it called this function.
func (f *frame) recordedCaller() *frame {
	caller := f.reader.frame(f.crash, f.stack, f.index+1)
	if caller == nil {
		return nil
	}
	callee := caller.function.CallReturningTo(caller.returnAddress()).Callee
	// Through tail calls, a function may have been entered again with other arguments.
	if !callee.IsKnown() || callee.Symbol() != f.function.Routine().Symbol() || f.function.HasTailCalls() {
		return nil
	}
	return caller
}

func (f *frame) returnAddress() uint64 {
	if at := &f.stack.Frames[f.index]; at.Fit.Role == crash.Return {
		return f.Arch().CodeAddress(at.Fit.Address.Value)
	}
	if f.Arch() == arch.ARM64 {
		return f.address + 4
	}
	return f.address + 1 // as Android steps back on x86
}

// passed returns what the frame's call put in a register.
func (f *frame) passed(register uint64, depth int) (uint64, error) {
	for _, argument := range f.function.CallReturningTo(f.returnAddress()).Arguments {
		if r, ok := registerOf(argument.Location); ok && r == register {
			l := f.locator(depth)
			if _, hasPC := f.registers.Get(f.Arch().Roles().PC); !hasPC && len(argument.Value) > f.Arch().PointerSize() {
				break // it may be an address, and the bias is not known
			}
			if p := l.locate(nil, argument.Value)[0]; p.err == nil && p.kind == inMemory {
				return p.number, nil
			}
		}
	}
	return 0, errOptimizedOut
}

// process reads the process's memory through a pointer that may be tagged.
type process struct{ *crash.Crash }

// ReadAt implements crash.Memory. A tombstone prints the memory near a register under the register's tag.
func (p process) ReadAt(bytes []byte, address uint64) (int, error) {
	if n, err := p.Memory().ReadAt(bytes, p.Arch.Untag(address)); n > 0 || p.Arch.Untag(address) == address {
		return n, err
	}
	return p.Memory().ReadAt(bytes, address)
}

func (f *frame) show(v *dwarf.Variable, l *locator) crash.Variable {
	shown := crash.Variable{Name: v.Name(), Type: names.Clip(v.Type().String()), Argument: v.IsParameter()}
	pieces := []piece{{kind: literal, bytes: v.Constant()}}
	if location := f.locationOf(v); len(location) > 0 {
		pieces = l.locate(v, location)
	} else if pieces[0].bytes == nil {
		pieces[0].err = errOptimizedOut
	}
	p := printer{frame: f, memory: l.memory, bias: l.bias, isRust: f.function.IsRust(), budget: maxPrinted}
	whole := assembled{pieces: pieces, locator: l}
	if state := f.stack.Frames[f.index].State; state != nil {
		whole.vectors = state.Vectors
	}
	value, err := p.print(v.Type(), whole.read, 0)
	if err != nil {
		shown.Reason = f.reason(err)
		return shown
	}
	shown.Value, shown.PointsTo = value, p.pointee(v.Type(), whole.read)
	return shown
}

// locationOf also takes an empty range at the function's first instruction, as gdb does: nothing has run since.
func (f *frame) locationOf(v *dwarf.Variable) []byte {
	location, all := v.LocationAt(f.address), v.Locations()
	if location == nil && f.address == f.function.Start() && len(all) > 0 && all[0].Start == f.address {
		return all[0].Expression
	}
	return location
}

func (f *frame) reason(err error) message.Message {
	at := &f.stack.Frames[f.index]
	switch {
	case errors.Is(err, errOptimizedOut):
		return message.OptimizedOut.Say()
	case errors.Is(err, errUnknownType):
		return message.TypeUnknown.Say()
	case errors.Is(err, expr.ErrMalformed) || errors.Is(err, expr.ErrUnsupported):
		return message.LocationUnknown.Say()
	case errors.Is(err, expr.ErrNoRegister) && !at.IsExact():
		return message.RegisterLost.Say()
	case at.State == nil:
		return message.NotInLog.Say()
	}
	return message.NotInDump.Say()
}

// assembled is a variable's bytes, put together from its pieces.
type assembled struct {
	pieces []piece
	*locator
	vectors map[uint64][]byte
}

func (a assembled) read(offset, size uint64) (bytes []byte, err error) {
	for _, p := range a.pieces {
		length := cmp.Or(p.size, offset+size)
		if offset >= length {
			offset -= length
			continue
		}
		some, err := a.readPiece(p, offset, min(size, length-offset))
		bytes, size, offset = append(bytes, some...), size-uint64(len(some)), 0
		if err != nil || size == 0 {
			return bytes, err
		}
	}
	return nil, errOptimizedOut
}

func (a assembled) readPiece(p piece, offset, size uint64) ([]byte, error) {
	bytes := p.bytes
	switch word := a.registers.Arch.PointerSize(); {
	case p.err != nil:
		return nil, p.err
	case p.kind == inMemory:
		return memoryAt(a.memory, p.number)(offset, size)
	case p.kind == computed:
		bytes = binary.LittleEndian.AppendUint64(nil, p.number)[:word]
	case p.kind == inRegister:
		if value, ok := a.register(p.number); ok {
			bytes = binary.LittleEndian.AppendUint64(nil, value)[:word]
		} else if bytes = a.vectors[p.number]; bytes == nil {
			return nil, expr.ErrNoRegister
		}
	}
	if offset+size > uint64(len(bytes)) {
		return nil, errOptimizedOut
	}
	return bytes[offset : offset+size], nil
}
