// Package object is what every format of symbol file looks like from above. Each
// format is a package under this one, and a row in formats.
package object

import (
	"encoding/binary"
	"io"
	"sync"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/dwarf"
	"epitaph/internal/inflate"
	"epitaph/internal/message"
)

// HeadSize is how much of a file tells its format.
const HeadSize = 4 << 10

// Source is a file to be opened.
type Source struct {
	Name     string
	Reader   *io.SectionReader
	Head     []byte // its first HeadSize bytes
	Inflater inflate.Inflater
}

// Object is one module's binary or debug file. ID and Arch come from its first bytes; the
// rest is read when it is asked for, once. An Object is safe for concurrent use.
//
// It may also be any of the interfaces below. A library takes each from the best of its files.
type Object interface {
	// ID has a Debug id wherever it has any: that is what the files of one build share.
	ID() crash.ModuleID
	Arch() arch.Arch
	// ModuleName is the name that the file records for its module, or "".
	ModuleName() string
	Contents() crash.Contents
	Layout() Layout
	// Damage says how the file is truncated or broken, as far as it has been read.
	Damage() message.Message
}

// ContentsOf says what a file holds that has DWARF, or all its symbols, or neither.
func ContentsOf(hasDWARF, hasAllSymbols bool) crash.Contents {
	switch {
	case hasDWARF:
		return crash.HasLines
	case hasAllSymbols:
		return crash.HasNames
	}
	return crash.HasExports
}

// CodeReader may hold the instructions. A separate debug file does not.
type CodeReader interface {
	HasCode() bool
	// Code returns up to n bytes from the address on, or nil.
	Code(address uint64, n int) []byte
}

// StubReader knows the stubs through which a module calls others.
type StubReader interface {
	// StubTarget reports whether a stub is at the address, and the symbol that it leads to, if that is known.
	StubTarget(address uint64) (name string, isStub bool)
}

// Bounded knows where functions end, without knowing their names.
type Bounded interface {
	// FunctionEnd returns the end of the function at an address, up to limit. If that is not sure, the function may go on.
	FunctionEnd(address, limit uint64) (end uint64, sure bool)
}

// SymbolTable names functions by a table.
type SymbolTable interface {
	// HasAllSymbols is false for a file that has its exports at most.
	HasAllSymbols() bool
	// Symbols reads the table. loaded is the file of this build that gave the layout, and may be this one.
	Symbols(loaded Object, layout Layout) Symbols
}

// DWARFSource may hold DWARF.
type DWARFSource interface{ DWARF() *dwarf.Object }

// DWARFOf offers the DWARF reader the sections that open gives. It asks for each once.
func DWARFOf(order binary.ByteOrder, open func(name string) *io.SectionReader) *dwarf.Object {
	var opened sync.Map
	return &dwarf.Object{Order: order, Section: func(name string) *io.SectionReader {
		section, _ := opened.LoadOrStore(name, sync.OnceValue(func() *io.SectionReader { return open(name) }))
		return section.(func() *io.SectionReader)()
	}}
}

// Symbolizer has names and lines in a form of its own.
type Symbolizer interface {
	// Lines takes what SymbolTable.Symbols does.
	Lines(loaded Object, layout Layout) Lines
}

// Companion may be, or need, a file that holds part of a module's DWARF and is no module by itself.
type Companion interface {
	// IsSplit is true of a .dwo or .dwp file, and IsSupplement of one that dwz moved shared entries to.
	IsSplit() bool
	IsSupplement() bool
	// SupplementLink returns the recorded name and the id of the supplement that this file needs.
	SupplementLink() (name, id string)
	// Supplements reports whether this is the supplement of that id.
	Supplements(id string) bool
}

// DebugLinked may name its debug file by a checksum, where neither has an id.
type DebugLinked interface {
	// CodeSegment is the same in both files, and is known from their headers.
	CodeSegment() (Range, bool)
	DebugLink() (checksum uint32, ok bool)
	// Checksum reads the whole file.
	Checksum() uint32
}

// Host may have other modules embedded in it.
type Host interface{ Embedded() []Guest }

// Guest is such a module.
type Guest struct {
	Object
	Name string
	Size int64
}
