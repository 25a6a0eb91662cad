package object

import (
	"epitaph/internal/crash"
	"epitaph/internal/message"
)

// Symbol is a function in a symbol table.
type Symbol struct {
	Name          string
	Address, Size uint64
	// Indirect marks an IFUNC: it picks a function when the library is loaded, and calls go to that one.
	Indirect bool
}

// Covers reports whether the address is in the function.
func (s Symbol) Covers(address uint64) bool { return address-s.Address < max(s.Size, 1) }

// Cover is what the symbols say of one address. It is shared: do not change it.
type Cover struct {
	Symbol           // the preferred alias
	Aliases []string // every name of this code, the preferred one first
	// Unsized is set if Size is only the distance to the next symbol.
	Unsized bool
	// Thumb tells arm32's two instruction sets apart, if ModeKnown.
	Thumb, ModeKnown bool
}

// Symbols are a library's functions.
type Symbols interface {
	// At returns nil for an address that no symbol covers.
	At(addresses []uint64) []*Cover
	// Functions lists every symbol, in no order.
	Functions() []Symbol
	// MayFold reports whether the linker may have given different functions one address.
	MayFold() bool
}

// Selective are Symbols that leave out what a loader would.
type Selective interface {
	// WhyEmpty says what was left out, where that was all.
	WhyEmpty() message.Message
}

// Lines are Symbols with lines.
type Lines interface {
	Symbols
	Lookup(addresses []uint64) []Result
	// Boundaries yields the ranges within which a Result does not change.
	Boundaries(yield func(start, end uint64) bool)
}

// Result is what Lines have for one address.
type Result struct {
	// Locations is the inline chain, innermost first. One with no Function has that of its Symbol, demangled.
	Locations []crash.Location
	// Folded are the symbols of the other functions that were given this same code.
	Folded []string
	// Described is set if the debug information has the address, if not a line for it.
	Described bool
	Damaged   bool
	// Doubt qualifies the result.
	Doubt message.Message
}

// MaxFolded is how many other functions are listed for one address.
const MaxFolded = 64
