package object

import (
	"cmp"
	"slices"
	"sort"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
)

// Layout is where a module's parts lie, by the file's own addresses.
type Layout struct {
	Segments []Segment // Breakpad text from other tools has none
	Code     Ranges
	// CodeUnsure is set if damage may have taken the record of some code with it.
	CodeUnsure bool
	// Text is where the main code section starts.
	Text crash.Addr
	// Fixed is true for an executable that is not position-independent.
	Fixed bool
	// OffsetsKnown is set if the segments' file offsets are those of the real binary. A separate debug file has its own.
	OffsetsKnown bool
	// IsPE marks a Windows image. It is loaded at a multiple of 64 KiB, and tools print its addresses with or without the preferred one.
	IsPE bool
}

// Start returns the address of the module's first mapped byte.
func (l Layout) Start() uint64 {
	if len(l.Segments) == 0 {
		return 0
	}
	return arch.PageStart(l.Segments[0].Address)
}

// ImageBase returns what Windows leaves out of an address when it prints a module and an offset.
func (l Layout) ImageBase() uint64 {
	if l.IsPE {
		return l.Start()
	}
	return 0
}

// Maps reports whether an address is in the module at all, code or data.
func (l Layout) Maps(address uint64) bool {
	return slices.ContainsFunc(l.Segments, func(s Segment) bool { return address-s.Address < s.Size })
}

// IsConstant reports whether the process has the file's byte at an address.
func (l Layout) IsConstant(address uint64) bool {
	return slices.ContainsFunc(l.Segments, func(s Segment) bool { return s.ReadOnly && address-s.Address < s.FileSize })
}

// Segment is a loaded part of the binary.
type Segment struct {
	Address, Size        uint64
	FileOffset, FileSize uint64
	Executable           bool
	// ReadOnly is set where the process is known to have the file's bytes.
	ReadOnly bool
}

// Range is some addresses, with End excluded.
type Range struct{ Start, End uint64 }

// Ranges are sorted by their starts.
type Ranges []Range

// Sorted sorts the ranges, and returns them.
func (s Ranges) Sorted() Ranges {
	slices.SortFunc(s, func(a, b Range) int { return cmp.Compare(a.Start, b.Start) })
	return s
}

// At returns the range that holds an address.
func (s Ranges) At(address uint64) (Range, bool) {
	i := sort.Search(len(s), func(i int) bool { return s[i].Start > address }) - 1
	if i < 0 || address >= s[i].End {
		return Range{}, false
	}
	return s[i], true
}
