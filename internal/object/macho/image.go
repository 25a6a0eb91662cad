package macho

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"sync"

	"epitaph/internal/arch"
	"epitaph/internal/blockcache"
	"epitaph/internal/crash"
	"epitaph/internal/dwarf"
	"epitaph/internal/inflate"
	"epitaph/internal/message"
	"epitaph/internal/object"
)

// The header's file types and flags.
const (
	typeObject, typeExecute, typeCore, typeStub, typeDSYM = 1, 2, 4, 9, 10

	flagPIE = 0x200000
)

// image is one slice. All that its load commands say is read as it opens.
type image struct {
	problems object.Problems
	reader   *io.SectionReader
	inflater inflate.Inflater

	wide                 bool
	cpu, fileType, flags uint64

	id           crash.ModuleID
	installName  string
	encrypted    bool // by the App Store, so that its code is not the one that ran
	commandsLost bool
	segments     []object.Segment
	sections     []sectionHeader

	symbolTable, strings, indirectSymbols, functionStarts extent
	localSymbols                                          uint64
	hasDysymtab                                           bool

	bytes        func() *io.SectionReader // for many small reads
	unwindTables func() unwindTables
	debug        *dwarf.Object
}

func newImage(name string, r *io.SectionReader, head []byte, inflater inflate.Inflater) (*image, error) {
	f := object.Fields{Data: head}
	magic := f.U32()
	m := &image{problems: object.Problems{File: name}, reader: r, inflater: inflater, wide: magic == magic64}
	m.cpu, _, m.fileType = f.U32(), f.U32(), f.U32()
	count, commands := f.U32(), extent{28, f.U32()}
	m.flags = f.U32()
	if m.wide {
		commands.offset += 4
	}
	file := message.Args{message.File: name}
	switch {
	case bytes.HasPrefix(head, []byte("!<arch>\n")):
		return nil, message.FileStaticLibrary.With(file)
	case !isThin(head) || uint64(len(head)) < commands.offset || commands.size > maxCommandsSize:
		return nil, message.MachOBadHeader.Say()
	case magic != magic32 && !m.wide:
		return nil, message.MachOBigEndian.Say()
	case m.fileType == typeObject:
		return nil, message.UnlinkedObject.With(file)
	case m.fileType == typeCore:
		return nil, message.MachOCore.Say()
	}
	if m.require(commands); commands.end() <= uint64(len(head)) {
		m.readCommands(head[commands.offset:commands.end()], count)
	} else {
		m.readCommands(m.read(m.reader, commands), count)
	}
	m.bytes = sync.OnceValue(func() *io.SectionReader { return blockcache.New(r, cachedBlocks).Section() })
	m.unwindTables, m.debug = sync.OnceValue(m.openUnwindTables), object.DWARFOf(le, m.openDebug)
	return m, nil
}

func (m *image) ID() crash.ModuleID { return m.id }

// ModuleName is the "KelpKit" of "@rpath/KelpKit.framework/KelpKit". Executables and dSYMs record none.
func (m *image) ModuleName() string { return crash.BaseName(m.installName) }

// Arch counts arm64e as arm64: the two differ in a subtype, and the UUID picks between them.
func (m *image) Arch() arch.Arch {
	const x86, arm, abi64, abi64With32 = 7, 12, 0x1000000, 0x2000000
	switch m.cpu {
	case x86:
		return arch.X86
	case x86 | abi64:
		return arch.X8664
	case arm:
		return arch.ARM
	case arm | abi64, arm | abi64With32:
		return arch.ARM64
	}
	return arch.Arch(fmt.Sprint("cpu-", m.cpu))
}

func (m *image) Contents() crash.Contents {
	info, _ := m.debugSection(".debug_info")
	return object.ContentsOf(info != nil, m.HasAllSymbols())
}

func (m *image) Layout() object.Layout {
	layout := object.Layout{
		Segments: m.segments, CodeUnsure: m.commandsLost, OffsetsKnown: m.fileType != typeDSYM,
		Fixed: m.fileType == typeExecute && m.flags&flagPIE == 0,
	}
	for i := range m.sections {
		if s := &m.sections[i]; s.isCode() {
			layout.Code = append(layout.Code, s.addresses())
		}
	}
	layout.Code = layout.Code.Sorted()
	if text := m.section("__text"); text != nil {
		layout.Text = crash.At(text.address)
	}
	return layout
}

// HasCode is false for a dSYM, which keeps only the headers of the code's sections.
func (m *image) HasCode() bool {
	return m.fileType != typeDSYM && m.fileType != typeStub && !m.encrypted && len(m.segments) > 0
}

func (m *image) Code(address uint64, n int) []byte {
	for _, s := range m.segments {
		if into := address - s.Address; into < s.FileSize && m.HasCode() {
			if code := m.read(m.bytes(), extent{s.FileOffset + into, min(s.FileSize-into, uint64(n))}); len(code) > 0 {
				return code
			}
		}
	}
	return nil
}

// DWARF offers the file's debug sections to the DWARF reader.
func (m *image) DWARF() *dwarf.Object { return m.debug }

func (m *image) openDebug(name string) *io.SectionReader {
	s, compressed := m.debugSection(name)
	switch {
	case s == nil:
		return nil
	case !compressed:
		return section(m.reader, s.extent)
	}
	const headerSize = 12 // "ZLIB", then the size, big-endian
	header := m.read(m.reader, extent{s.offset, min(s.size, headerSize)})
	packed := section(m.reader, extent{s.offset + headerSize, s.size - min(s.size, headerSize)})
	if len(header) < headerSize || string(header[:4]) != "ZLIB" || binary.BigEndian.Uint64(header[4:]) > uint64(packed.Size())*maxInflateRate {
		m.problems.Damaged("term.compressed-sections")
		return nil
	}
	size := int64(binary.BigEndian.Uint64(header[4:]))
	return io.NewSectionReader(m.inflater(inflate.Zlib, packed, size), 0, size)
}

// read returns as much of a run of bytes as the file has. The caller bounds its size.
func (m *image) read(from *io.SectionReader, e extent) []byte {
	return m.problems.ReadAll(section(from, e))
}

// Damage returns the first problem that reading has met.
func (m *image) Damage() message.Message { return m.problems.First() }

// require notes that the file is truncated if it lacks some of a run of bytes.
func (m *image) require(e extent) {
	if e.size > 0 && e.end() > uint64(m.reader.Size()) {
		m.problems.Truncated(m.reader.Size(), e.end())
	}
}
