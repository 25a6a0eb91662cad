package macho

import (
	"bytes"
	"encoding/hex"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/object"
)

// The load commands that are read.
const (
	lcSegment          = 0x1
	lcSymtab           = 0x2
	lcDysymtab         = 0xb
	lcIDDylib          = 0xd
	lcSegment64        = 0x19
	lcUUID             = 0x1b
	lcEncryptionInfo   = 0x21
	lcFunctionStarts   = 0x26
	lcEncryptionInfo64 = 0x2c
)

const (
	protExecute     = 0x4
	sectionTypeMask = 0xff
	symbolStubs     = 0x8
	// hasInstructions is S_ATTR_PURE_INSTRUCTIONS and S_ATTR_SOME_INSTRUCTIONS.
	hasInstructions = 0x80000400
	nameSize        = 16
)

// sectionHeader is one section. Symbols count them from 1, over all segments.
type sectionHeader struct {
	extent
	name    string
	address uint64
	flags   uint64
	// firstStub is where a section of stubs starts in the table of indirect symbols, and stubSize is the size of each.
	firstStub, stubSize uint64
}

func (s *sectionHeader) isCode() bool { return s.flags&hasInstructions != 0 && s.size > 0 }

func (s *sectionHeader) addresses() object.Range {
	return object.Range{Start: s.address, End: object.EndOf(s.address, s.size)}
}

func (m *image) readCommands(data []byte, count uint64) {
	for ; count > 0; count-- {
		header := object.Fields{Data: data}
		kind, size := header.U32(), header.U32()
		if size < 8 || size > uint64(len(data)) {
			m.problems.Damaged("term.load-commands")
			m.commandsLost = true
			return
		}
		m.readCommand(kind, data[:size])
		data = data[size:]
	}
}

func (m *image) readCommand(kind uint64, command []byte) {
	f := object.Fields{Data: command[8:], Wide: kind == lcSegment64}
	switch kind {
	case lcSegment, lcSegment64:
		m.readSegment(f)
	case lcUUID:
		m.id = crash.UUID(hex.EncodeToString(f.Take(16)))
	case lcSymtab:
		m.symbolTable = extent{f.U32(), f.U32() * m.symbolSize()}
		m.strings = extent{f.U32(), f.U32()}
		m.require(m.symbolTable)
		m.require(m.strings)
	case lcDysymtab:
		f.U32()
		m.localSymbols, m.hasDysymtab = f.U32(), true
		f.Take(10 * 4)
		m.indirectSymbols = extent{f.U32(), f.U32() * 4}
	case lcFunctionStarts:
		m.functionStarts = extent{f.U32(), f.U32()}
	case lcIDDylib:
		m.installName = cString(command[min(f.U32(), uint64(len(command))):])
	case lcEncryptionInfo, lcEncryptionInfo64:
		f.Take(8)
		m.encrypted = f.U32() != 0
	}
}

func (m *image) readSegment(f object.Fields) {
	name := cString(f.Take(nameSize))
	segment := object.Segment{Address: f.Word(), Size: f.Word(), FileOffset: f.Word(), FileSize: f.Word()}
	f.U32() // the most that it may be given
	protection, count := f.U32(), f.U32()
	f.U32() // flags
	segment.Executable = protection&protExecute != 0
	// __LINKEDIT is not alike in a binary and its dSYM, and nothing points into it.
	if name != "__PAGEZERO" && name != "__DWARF" && name != "__LINKEDIT" && segment.Size > 0 {
		m.segments = append(m.segments, segment)
	}
	m.require(extent{segment.FileOffset, segment.FileSize})
	for ; count > 0 && len(f.Data) > 0; count-- {
		s := sectionHeader{name: cString(f.Take(nameSize))}
		f.Take(nameSize)
		s.address, s.size, s.offset = f.Word(), f.Word(), f.U32()
		f.Take(3 * 4) // its alignment and relocations
		s.flags, s.firstStub, s.stubSize = f.U32(), f.U32(), f.U32()
		if f.Wide {
			f.U32()
		}
		// A section's offset has 32 bits, and wraps round in a dSYM of over 4 GiB. Its segment's has 64.
		if whole := segment.FileOffset + s.address - segment.Address; uint64(uint32(whole)) == s.offset && s.offset != 0 {
			s.offset = whole
		}
		m.sections = append(m.sections, s)
	}
}

// section returns the section of that name, or nil. Names are cut at 16 bytes: "__debug_str_offs".
func (m *image) section(name string) *sectionHeader {
	for i := range m.sections {
		if s := &m.sections[i]; s.name == name[:min(len(name), nameSize)] && s.size > 0 {
			return s
		}
	}
	return nil
}

// debugSection finds ".debug_info" as "__debug_info", or as the "__zdebug_info" of Go's linker.
func (m *image) debugSection(name string) (s *sectionHeader, compressed bool) {
	if strings.HasSuffix(name, ".dwo") {
		return nil, false
	}
	if s = m.section("__" + name[1:]); s != nil {
		return s, false
	}
	return m.section("__z" + name[1:]), true
}

func cString(data []byte) string {
	text, _, _ := bytes.Cut(data, []byte{0})
	return string(text)
}
