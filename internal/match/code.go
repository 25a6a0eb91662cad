package match

import (
	"slices"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/insn"
	"epitaph/internal/library"
	"epitaph/internal/object"
)

// code is a library as evidence: its calls, jumps and functions.
type code struct {
	*library.Library
	symbols map[uint64]object.Symbol
	named   map[string][]object.Symbol
	exits   map[uint64]*exits
}

func newCode(lib *library.Library) *code {
	return &code{Library: lib, symbols: map[uint64]object.Symbol{}, named: map[string][]object.Symbol{}, exits: map[uint64]*exits{}}
}

func (c *code) symbolAt(address uint64) object.Symbol {
	symbol, ok := c.symbols[address]
	if !ok {
		symbol = c.SymbolsAt([]uint64{address})[0]
		c.symbols[address] = symbol
	}
	return symbol
}

func (c *code) symbolsNamed(name string) []object.Symbol {
	symbols, ok := c.named[name]
	if !ok && name != "" {
		symbols = c.SymbolsNamed(name)
		c.named[name] = symbols
	}
	return symbols
}

// showsCalls reports whether calls can be told from other instructions in this library.
func (c *code) showsCalls() bool {
	return slices.Contains([]arch.Arch{arch.ARM64, arch.ARM, arch.X86, arch.X8664}, c.Arch()) && c.HasCode()
}

// callsAt returns the calls that a caller's address can mean. It fails where the code cannot be read.
func (c *code) callsAt(address uint64, role crash.FrameRole) (calls []insn.Instruction, ok bool) {
	for _, end := range c.callEnds(address, role) {
		start := end - min(end, insn.MaxSize)
		for start < end && !c.InCode(start) {
			start++
		}
		before := c.Code(start, int(end-start))
		if len(before) < int(end-start) || isBlank(before) {
			continue
		}
		ok = true
		for _, thumb := range c.modes(end - 1) {
			for _, call := range insn.CallsEndingAt(c.Arch(), before, end, thumb) {
				if (!call.Direct || c.InCode(call.Target)) && (c.Arch() != arch.ARM || thumb || end%4 == 0) {
					calls = append(calls, call)
				}
			}
		}
	}
	return calls, ok
}

// followsJump reports whether a jump can end at an address.
func (c *code) followsJump(end uint64) bool {
	for size := uint64(2); size <= min(end, insn.MaxSize); size++ {
		for _, thumb := range c.modes(end - 1) {
			if in, ok := insn.Decode(c.Arch(), c.Code(end-size, int(size)), end-size, thumb); ok && in.Jump && uint64(in.Size) == size {
				return true
			}
		}
	}
	return false
}

// isBlank reports whether code was overwritten with zeros or ones, as is done to share a file for its symbols alone.
func isBlank(code []byte) bool {
	return len(code) > 0 && !slices.ContainsFunc(code, func(b byte) bool { return b != 0 && b != 0xff })
}

// callEnds returns where the call of a caller's address can end. A log that has
// stepped back did so by 1, or by an instruction, whose length on arm32 it may have guessed.
func (c *code) callEnds(address uint64, role crash.FrameRole) []uint64 {
	address = c.Arch().CodeAddress(address)
	switch {
	case c.Arch() == arch.ARM64 && role == crash.Return && address%4 != 0:
		return []uint64{address&^3 + 4}
	case role == crash.Return:
		return []uint64{address}
	case c.Arch() == arch.ARM64:
		return []uint64{address&^3 + 4}
	case c.Arch() == arch.ARM:
		return []uint64{address + 2, address + 4}
	}
	return []uint64{address + 1}
}

// modes returns whether the code at an address is Thumb, or both answers where that is not known.
func (c *code) modes(address uint64) []bool {
	if c.Arch() != arch.ARM {
		return []bool{false}
	}
	if thumb, known := c.IsThumb(address); known {
		return []bool{thumb}
	}
	return []bool{true, false}
}

// isTrampoline reports whether a frame's address is a signal trampoline's, stepped back or not.
func (c *code) isTrampoline(address uint64) bool {
	return c.Arch().IsSigreturn(c.Code(c.Arch().CodeAddress(address), arch.SigreturnSize))
}
