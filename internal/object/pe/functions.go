package pe

import (
	"bytes"
	"math"
	"sort"

	"epitaph/internal/arch"
	"epitaph/internal/insn"
)

// function is a RUNTIME_FUNCTION: an entry of .pdata. A leaf that leaves the stack alone has none, nor has any function on x86.
type function struct {
	start, end uint32
	// unwind is the RVA of its unwind codes, or on arm64 perhaps the codes in packed form.
	unwind uint32
}

// The flags in the low bits of function.unwind, on arm64.
const (
	packedFunction = 1
	packedFragment = 2
)

// functionTable is .pdata, which is sorted.
type functionTable struct {
	*image
	rva, entrySize uint32
	count          int
}

func (m *image) functions() functionTable {
	rva, size := m.directory(exceptionTable)
	switch m.arch {
	case arch.X8664:
		return functionTable{m, rva, 12, int(size / 12)}
	case arch.ARM64:
		return functionTable{m, rva, 8, int(size / 8)}
	}
	return functionTable{image: m}
}

func (t functionTable) entry(i int) function {
	if i < 0 || i >= t.count {
		return function{}
	}
	e := t.at(t.rva+uint32(i)*t.entrySize, t.entrySize)
	if t.arch == arch.X8664 {
		return function{e.U32(0), e.U32(4), e.U32(8)}
	}
	f := function{start: e.U32(0), unwind: e.U32(4)}
	if f.end = f.start + 4*(f.unwind>>2&0x7ff); f.unwind&3 == 0 {
		f.end = f.start + 4*(t.at(f.unwind, 4).U32(0)&0x3ffff)
	}
	return f
}

// after returns the index of the first entry that starts above an RVA.
func (t functionTable) after(rva uint32) int {
	return sort.Search(t.count, func(i int) bool { return t.at(t.rva+uint32(i)*t.entrySize, 4).U32(0) > rva })
}

func (f function) holds(rva uint32) bool { return f.start <= rva && rva < f.end }

// maxChain bounds a chain of unwind entries, which damage can make a loop.
const maxChain = 32

// parent returns the x86-64 entry that this one is chained to.
func (m *image) parent(f function) (function, bool) {
	const chained = 4
	at := f.unwind &^ 1 // with the low bit set, it points straight at another entry
	if f.unwind&1 == 0 {
		info := m.at(f.unwind, 4)
		if len(info) < 4 || info[0]>>3&chained == 0 {
			return function{}, false
		}
		at += 4 + 2*((uint32(info[2])+1)&^1)
	}
	e := m.at(at, 12)
	return function{e.U32(0), e.U32(4), e.U32(8)}, len(e) == 12
}

// entryPoint returns the start of the function that an entry is a part of.
func (m *image) entryPoint(f function) uint32 {
	for i := 0; i < maxChain && m.arch == arch.X8664; i++ {
		parent, ok := m.parent(f)
		if !ok {
			break
		}
		f = parent
	}
	return f.start
}

// tableEnd returns the end of the entry that holds an RVA, and of the parts of its function that follow straight on.
func (m *image) tableEnd(rva uint32) (end uint32, ok bool) {
	table := m.functions()
	i := table.after(rva)
	f := table.entry(i - 1)
	if !f.holds(rva) {
		return 0, false
	}
	for entry := m.entryPoint(f); ; i++ {
		next := table.entry(i)
		if next.start != f.end || next.end <= next.start || m.entryPoint(next) != entry {
			return f.end, true
		}
		f = next
	}
}

// nextFunction returns the start of the first entry above an RVA, or else the highest RVA.
func (m *image) nextFunction(rva uint32) uint32 {
	table := m.functions()
	if next := table.entry(table.after(rva)); next.start > rva {
		return next.start
	}
	return math.MaxUint32
}

// leafEnd bounds a function that the table lacks by its code: it ends at the first instruction that does not
// run on and that no branch has passed. That may cut it short, as at a switch, which names too little and never too much.
func (m *image) leafEnd(start, limit uint32) uint32 {
	const longest, piece = 16 << 10, 256
	limit = uint32(min(uint64(limit), uint64(m.nextFunction(start)), uint64(start)+longest))
	at, reached := start, start
	var code []byte
	for at < limit {
		if len(code) < insn.MaxSize {
			code = m.at(at, piece)
		}
		in, ok := insn.Decode(m.arch, code, uint64(at), m.arch == arch.ARM)
		if !ok {
			break
		}
		at, code = at+uint32(in.Size), code[in.Size:]
		// A jump that always goes is a tail call, unless it stays near or something else leads past it.
		if target := uint32(in.Target); in.Jump && in.Direct && target < limit && (in.Conditional || reached >= at) && !m.mayStartFunction(target) {
			reached = max(reached, target)
		}
		stops := (in.Return || in.Jump || in.Trap) && !in.Conditional || in.Call && m.mayStartFunction(at)
		if stops && reached < at {
			break
		}
	}
	return min(at, limit)
}

// mayStartFunction reports whether x86 code has padding around an RVA, or the usual prologue at it.
func (m *image) mayStartFunction(rva uint32) bool {
	code := m.at(rva-2, 7)
	if !m.arch.IsX86() || len(code) < 7 {
		return false
	}
	for _, pattern := range []string{"\xcc", "\x55\x8b\xec", "\x55\x89\xe5", "\x8b\xff\x55\x8b\xec"} {
		if bytes.HasPrefix(code[2:], []byte(pattern)) {
			return true
		}
	}
	return rva%16 == 0 && code[0] == 0xcc && code[1] == 0xcc
}

// FunctionEnd implements object.Bounded.
func (m *image) FunctionEnd(address, limit uint64) (end uint64, sure bool) {
	rva, _ := m.rva(address)
	last, _ := m.rva(limit)
	if end, ok := m.tableEnd(rva); ok {
		return min(m.base+uint64(end), limit), true
	}
	return m.base + uint64(m.leafEnd(rva, last)), m.functions().count > 0
}

// StubTarget knows the jump through the import table that the linker makes for a call that was compiled as a direct one.
func (m *image) StubTarget(address uint64) (name string, isStub bool) {
	const importTable, addressTable, descriptorSize, maxImports = 1, 12, 20, 1024
	code := m.Code(address, 6)
	if !m.arch.IsX86() || len(code) < 6 || code[0] != 0xff || code[1] != 0x25 {
		return "", false
	}
	rva, _ := m.rva(address)
	slot := m.at(rva+2, 4).U32(0) + rva + 6
	if m.arch == arch.X86 {
		slot -= rva + 6 + uint32(m.base)
	}
	if start, size := m.directory(addressTable); slot-start >= size {
		return "", false
	}
	// Each DLL's slots lie as its names do.
	var first, names uint32
	start, size := m.directory(importTable)
	for d := m.at(start, min(size, descriptorSize*maxImports)); d.U32(16) != 0; d = d.From(descriptorSize) {
		if d.U32(16) <= slot && d.U32(16) > first {
			first, names = d.U32(16), d.U32(0)
		}
	}
	entry := m.at(names+slot-first, uint32(m.arch.PointerSize()))
	if names == 0 || len(entry) == 0 || entry[len(entry)-1]&0x80 != 0 { // by ordinal
		return "", true
	}
	return m.text(entry.U32(0) + 2), true
}
