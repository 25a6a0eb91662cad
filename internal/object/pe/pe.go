// Package pe reads Windows programs and DLLs, as Microsoft's "PE Format" describes them.
// Their addresses include the preferred image base, as those of DWARF and of a disassembly do.
package pe

import (
	"bytes"
	"io"
	"slices"
	"sync"

	"epitaph/internal/arch"
	"epitaph/internal/blockcache"
	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/object"
	"epitaph/internal/object/coff"
)

const (
	cachedBlocks = 128
	// maxTableSize bounds a table that is read whole: the exports, the symbols or their names.
	maxTableSize = 256 << 20
	maxNameSize  = 64 << 10
)

// The data directories.
const (
	exportTable    = 0
	exceptionTable = 3
	debugTable     = 6
	clrHeader      = 14
)

type image struct {
	reader   *io.SectionReader
	bytes    func() *io.SectionReader // the same, for small reads
	problems object.Problems

	arch        arch.Arch
	id          crash.ModuleID
	base        uint64
	directories coff.Record
	sections    []coff.Section
	// symbolTable is the offset of the COFF symbols, which MinGW's linkers keep.
	symbolTable, symbolCount uint32

	longNames func() []string // of the sections
	symbols   func() *symbols
	checksum  func() uint32
	ehFrame   func() object.UnwindTable // may give nil
}

const newHeaderField = 0x3c

// Is reports whether a file starts as a PE does.
func Is(head []byte) bool {
	return bytes.HasPrefix(head, []byte("MZ")) && bytes.HasPrefix(coff.Record(head).From(coff.Record(head).U32(newHeaderField)), []byte("PE\x00\x00"))
}

// Open reads a file's headers and its id.
func Open(source object.Source) ([]object.Object, error) {
	m := &image{reader: source.Reader, problems: object.Problems{File: source.Name}}
	m.bytes = sync.OnceValue(func() *io.SectionReader { return blockcache.New(m.reader, cachedBlocks).Section() })
	if err := m.readHeaders(source.Head); !err.IsZero() {
		return nil, err
	}
	m.longNames, m.symbols, m.checksum = sync.OnceValue(m.readLongNames), sync.OnceValue(m.readSymbols), sync.OnceValue(func() uint32 { return m.problems.Checksum(m.reader) })
	m.ehFrame = sync.OnceValue(m.openEHFrame)
	return []object.Object{m}, nil
}

func (m *image) readHeaders(head coff.Record) message.Message {
	const fileHeaderSize, magic32, magic64 = 24, 0x10b, 0x20b
	start := head.U32(newHeaderField)
	header := head.From(start)
	optionalSize, tableSize := header.U16(20), header.U16(6)*coff.SectionSize
	if size := fileHeaderSize + optionalSize + tableSize; header.Len() < size {
		if header = m.read(m.reader, start, size); header.Len() < size {
			return m.problems.First()
		}
	}
	optional := header.Part(fileHeaderSize, optionalSize)
	switch optional.U16(0) {
	case magic32:
		m.base, m.directories = uint64(optional.U32(28)), slices.Clone(optional.Part(96, 8*min(16, optional.U32(92))))
	case magic64:
		m.base, m.directories = optional.U64(24), slices.Clone(optional.Part(112, 8*min(16, optional.U32(108))))
	}
	if m.directories == nil || m.base%arch.PageSize != 0 || m.base > 1<<64-2*crash.MaxModuleSize {
		m.problems.Damaged("term.pe-header")
		return m.problems.First()
	}
	m.arch, m.symbolTable, m.symbolCount = coff.Arch(header.U16(4)), header.U32(12), header.U32(16)
	m.sections = coff.Sections(header.Part(fileHeaderSize+optionalSize, tableSize))
	switch {
	case m.isOnlyManaged():
		return message.ManagedAssembly.With(message.Args{message.File: m.problems.File})
	case m.arch == "":
		return message.PEOtherMachine.With(message.Args{message.File: m.problems.File})
	}
	var end int64
	for _, s := range m.sections {
		if s.FileSize > 0 {
			end = max(end, int64(s.FileOffset)+int64(s.FileSize))
		}
	}
	if end > m.reader.Size() {
		m.problems.Truncated(m.reader.Size(), uint64(end))
	}
	m.id = m.readCodeView()
	m.id.Code = crash.CodeID(header.U32(8), optional.U32(56))
	return message.Message{}
}

// isOnlyManaged is false for C++/CLI and ReadyToRun, which hold native code too.
func (m *image) isOnlyManaged() bool {
	const ilOnly = 1
	rva, _ := m.directory(clrHeader)
	return rva != 0 && m.loaded(m.reader, rva, 20).U32(16)&ilOnly != 0
}

func (m *image) directory(index uint32) (rva, size uint32) {
	return m.directories.U32(8 * index), m.directories.U32(8*index + 4)
}

// readCodeView finds the record that names the PDB. GNU ld's --build-id writes one with no name.
func (m *image) readCodeView() crash.ModuleID {
	const entrySize, maxEntries, codeView, fixedSize = 28, 32, 2, 24
	rva, size := m.directory(debugTable)
	for entry := range slices.Chunk(m.loaded(m.reader, rva, min(size, entrySize*maxEntries)), entrySize) {
		if entry.U32(12) != codeView {
			continue
		}
		if record := m.read(m.reader, entry.U32(24), min(entry.U32(16), maxNameSize)); len(record) >= fixedSize && string(record[:4]) == "RSDS" {
			return crash.PDBID([16]byte(record[4:]), record.U32(20), record.Text(fixedSize))
		}
	}
	return crash.ModuleID{}
}

// read returns what the file has of some bytes, and notes it if that is not all.
func (m *image) read(from *io.SectionReader, offset, size uint32) coff.Record {
	if size > maxTableSize {
		m.problems.PastLimit(maxTableSize, "term.whole-section")
		return nil
	}
	if end := int64(offset) + int64(size); end > from.Size() {
		m.problems.Truncated(from.Size(), uint64(end))
	}
	return m.problems.ReadAll(object.Slice(from, uint64(offset), uint64(size)))
}

// loaded returns up to size bytes of the image, as far as the end of their section.
func (m *image) loaded(from *io.SectionReader, rva, size uint32) coff.Record {
	for _, s := range m.sections {
		if offset := rva - s.RVA; offset < s.FileSize && size > 0 {
			return m.read(from, s.FileOffset+offset, min(size, s.FileSize-offset))
		}
	}
	return nil
}

func (m *image) at(rva, size uint32) coff.Record { return m.loaded(m.bytes(), rva, size) }

// text reads the string at an RVA.
func (m *image) text(rva uint32) string {
	const usual = 256
	if data := m.at(rva, usual); bytes.IndexByte(data, 0) >= 0 {
		return data.Text(0)
	}
	return m.at(rva, maxNameSize).Text(0)
}

func (m *image) rva(address uint64) (uint32, bool) {
	return uint32(address - m.base), address-m.base < crash.MaxModuleSize
}

// codeSection returns the section of code that holds an RVA, or nil.
func (m *image) codeSection(rva uint32) *coff.Section {
	if i := slices.IndexFunc(m.sections, func(s coff.Section) bool { return s.IsCode && rva-s.RVA < s.Size }); i >= 0 {
		return &m.sections[i]
	}
	return nil
}

func (m *image) ID() crash.ModuleID      { return m.id }
func (m *image) Arch() arch.Arch         { return m.arch }
func (m *image) Damage() message.Message { return m.problems.First() }
func (m *image) Layout() object.Layout   { return coff.Layout(m.base, m.sections) }
func (m *image) Checksum() uint32        { return m.checksum() }

// ModuleName is the name in the export table.
func (m *image) ModuleName() string {
	if rva, _ := m.directory(exportTable); rva != 0 {
		return m.text(m.at(rva, 16).U32(12))
	}
	return ""
}

func (m *image) Contents() crash.Contents {
	return object.ContentsOf(m.section(".debug_info") != nil, m.HasAllSymbols())
}

// HasCode is false for what objcopy --only-keep-debug makes.
func (m *image) HasCode() bool {
	return slices.ContainsFunc(m.sections, func(s coff.Section) bool { return s.IsCode && s.FileSize > 0 })
}

func (m *image) Code(address uint64, n int) []byte {
	if rva, ok := m.rva(address); ok {
		return m.at(rva, uint32(min(n, maxTableSize)))
	}
	return nil
}

func (m *image) CodeSegment() (object.Range, bool) {
	if code := m.Layout().Code; len(code) > 0 {
		return code[0], true
	}
	return object.Range{}, false
}

// DebugLink reads a name, padding to four bytes, and the checksum.
func (m *image) DebugLink() (checksum uint32, ok bool) {
	s := m.section(".gnu_debuglink")
	if s == nil {
		return 0, false
	}
	link := m.at(s.RVA, maxNameSize)
	return link.U32(uint32(len(link.Text(0))+4) &^ 3), true
}
