// Package wasm reads WebAssembly modules: their functions, their name section and their DWARF.
//
// A trace counts from the start of the file, and DWARF from the start of the code section's contents
// (tool-conventions/Dwarf.md). Addresses here are DWARF's, and the layout's one segment converts between the two.
package wasm

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"io"
	"strings"
	"sync"

	"epitaph/internal/arch"
	"epitaph/internal/blockcache"
	"epitaph/internal/crash"
	"epitaph/internal/dwarf"
	"epitaph/internal/message"
	"epitaph/internal/object"
)

const (
	magic       = "\x00asm"
	coreVersion = "\x01\x00\x00\x00"

	maxSections = 4096
	// maxFunctions is ten times what engines accept.
	maxFunctions = 10_000_000
	maxName      = 64 << 10
	cachedBlocks = 16
)

// The ids of sections.
const (
	customSection = 0
	importSection = 2
	exportSection = 7
	codeSection   = 10
)

type section struct {
	id           byte
	name         string // of a custom one
	offset, size int64  // of its contents, after that name
}

type module struct {
	problems  object.Problems
	reader    *io.SectionReader
	bytes     func() *io.SectionReader // for many small reads
	sections  []section
	code      section
	id        crash.ModuleID
	functions func() *functions
}

// Is reports whether a file starts as WebAssembly does.
func Is(head []byte) bool { return bytes.HasPrefix(head, []byte(magic)) }

// Open lists a module's sections.
func Open(source object.Source) ([]object.Object, error) {
	m := &module{problems: object.Problems{File: source.Name}, reader: source.Reader}
	if !bytes.HasPrefix(source.Head, []byte(magic+coreVersion)) {
		return nil, message.WasmNotCore.With(message.Args{message.File: source.Name})
	}
	m.readSections()
	if m.code.id != codeSection {
		return nil, m.Damage().Or(message.WasmHasNoCode.With(message.Args{message.File: source.Name}))
	}
	if r := m.custom("build_id"); r != nil {
		m.id = crash.BuildID(hex.EncodeToString([]byte(newCursor(r).name())))
	}
	m.functions = sync.OnceValue(m.readFunctions)
	m.bytes = sync.OnceValue(func() *io.SectionReader { return blockcache.New(m.contents(m.code), cachedBlocks).Section() })
	return []object.Object{m}, nil
}

func (m *module) readSections() {
	const headerSize = 256 // an id, a size, and any name that we look for
	for at := int64(len(magic + coreVersion)); at < m.reader.Size(); {
		header := make([]byte, headerSize)
		n, _ := m.reader.ReadAt(header, at) // a short read is told below
		size, width := binary.Uvarint(header[1:max(n, 1)])
		s := section{id: header[0], offset: at + 1 + int64(width), size: int64(size)}
		if width <= 0 || size > uint64(m.reader.Size()-s.offset) || len(m.sections) == maxSections {
			m.damaged()
			return
		}
		at = s.offset + s.size
		if rest := header[1+width : min(n, 1+width+int(min(size, headerSize)))]; s.id == customSection {
			if length, width := binary.Uvarint(rest); width > 0 && length <= uint64(len(rest)-width) {
				used := int64(width) + int64(length)
				s.name, s.offset, s.size = string(rest[width:used]), s.offset+used, s.size-used
			}
		}
		if m.sections = append(m.sections, s); s.id == codeSection {
			m.code = s
		}
	}
}

func (m *module) contents(s section) *io.SectionReader {
	return io.NewSectionReader(m.reader, s.offset, s.size)
}

func (m *module) section(id byte, name string) *io.SectionReader {
	for _, s := range m.sections {
		if s.id == id && s.name == name {
			return m.contents(s)
		}
	}
	return nil
}

func (m *module) custom(name string) *io.SectionReader { return m.section(customSection, name) }

func (m *module) damaged() { m.problems.Note(message.WasmDamaged.Say()) }

func (m *module) ID() crash.ModuleID  { return m.id }
func (m *module) Arch() arch.Arch     { return arch.Wasm }
func (m *module) HasCode() bool       { return true }
func (m *module) HasAllSymbols() bool { return m.custom("name") != nil }

func (m *module) Damage() message.Message { return m.problems.First() }

// ModuleName is the first entry of the name section, which wasm-ld sets to the name of its output.
func (m *module) ModuleName() string {
	if r := m.custom("name"); r != nil {
		if c := newCursor(io.NewSectionReader(r, 0, object.HeadSize)); c.byte() == moduleNameEntry && c.number() > 0 {
			return strings.ToValidUTF8(c.name(), "")
		}
	}
	return ""
}

func (m *module) Contents() crash.Contents {
	return object.ContentsOf(m.custom(".debug_info") != nil, m.HasAllSymbols())
}

// Layout leaves the count of functions out of the code, since older linkers point what they discard at 0.
func (m *module) Layout() object.Layout {
	size := uint64(m.code.size)
	return object.Layout{
		Segments:     []object.Segment{{Size: size, FileOffset: uint64(m.code.offset), FileSize: size, Executable: true}},
		Code:         object.Ranges{{Start: 1, End: size}},
		OffsetsKnown: true,
	}
}

func (m *module) DWARF() *dwarf.Object {
	return &dwarf.Object{Order: binary.LittleEndian, Section: m.custom}
}

func (m *module) Code(address uint64, n int) []byte {
	if address >= uint64(m.code.size) {
		return nil
	}
	code := make([]byte, min(uint64(n), uint64(m.code.size)-address))
	n, _ = m.bytes().ReadAt(code, int64(address)) // as much as can be read is the answer
	return code[:n]
}

// CallAt implements object.CallReader.
func (m *module) CallAt(address uint64) (target crash.Addr, isCall bool) {
	const call, callIndirect, callRef, maxSize = 0x10, 0x11, 0x14, 6
	code := m.Code(address, maxSize)
	if len(code) < 2 || code[0] != call {
		return crash.Addr{}, len(code) > 1 && (code[0] == callIndirect || code[0] == callRef)
	}
	index, width := binary.Uvarint(code[1:])
	all := m.functions()
	if index < all.imported {
		return crash.Addr{}, width > 0
	}
	if index-all.imported >= uint64(len(all.bodies)) {
		return crash.Addr{}, false
	}
	return crash.At(all.bodies[index-all.imported].Address), true
}

func (m *module) Symbols(object.Object, object.Layout) object.Symbols { return m.functions() }
