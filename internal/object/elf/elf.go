package elf

import (
	"debug/elf"
	"encoding/binary"
	"io"
	"strings"
	"sync"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/dwarf"
	"epitaph/internal/inflate"
	"epitaph/internal/message"
	"epitaph/internal/object"
)

// image is an ELF file. debug/elf is of no use here: it reads the section table
// at the file's end as it opens, and refuses a file that is truncated.
type image struct {
	problems object.Problems
	reader   *io.SectionReader
	head     []byte // the first bytes, while the file is being opened
	inflater inflate.Inflater

	order   binary.ByteOrder
	wide    bool // ELF64
	kind    elf.Type
	machine elf.Machine

	id      crash.ModuleID
	loads   []object.Segment
	notes   []extent
	dynamic extent
	// These are addresses, from the header and from the segments that say where a part is loaded.
	entry, dynamicAddress              uint64
	ehFrameHeader, armIndex, protected object.Range

	sectionTable tableHeader
	namesIndex   uint64
	sections     func() []section
	tags         func() map[elf.DynTag]uint64
	soname       func() string
	richness     func() crash.Contents
	kernels      func() []object.Guest
	checksum     func() uint32
	bytes        func() *io.SectionReader // for many small reads
	linkage      func() linkage
	tables       func() object.UnwindTables
	debug        func() *dwarf.Object
}

// extent is a run of the file's bytes.
type extent struct{ offset, size, align uint64 }

// tableHeader is where the ELF header says the segments or the sections are listed.
type tableHeader struct{ offset, entrySize, count uint64 }

func newImage(name string, r *io.SectionReader, head []byte, inflater inflate.Inflater) (*image, error) {
	m := &image{problems: object.Problems{File: name}, reader: r, head: head, inflater: inflater}
	if err := m.readIdent(); err != nil {
		return nil, err
	}
	c := m.fields(head[elf.EI_NIDENT:])
	m.kind, m.machine = elf.Type(c.U16()), elf.Machine(c.U16())
	c.U32() // version
	m.entry = c.Word()
	var programs tableHeader
	programs.offset, m.sectionTable.offset = c.Word(), c.Word()
	c.U32() // flags
	c.U16() // the header's size
	programs.entrySize, programs.count = c.U16(), c.U16()
	m.sectionTable.entrySize, m.sectionTable.count, m.namesIndex = c.U16(), c.U16(), c.U16()

	m.sections = sync.OnceValue(m.readSections)
	m.tags = sync.OnceValue(m.readTags)
	m.debug = sync.OnceValue(func() *dwarf.Object { return object.DWARFOf(m.order, m.openDebug) })
	m.readSegments(programs)
	return m, nil
}

func (m *image) readIdent() error {
	m.wide = len(m.head) > elf.EI_CLASS && elf.Class(m.head[elf.EI_CLASS]) == elf.ELFCLASS64
	if uint64(len(m.head)) < m.bySize(52, 64) {
		return message.ELFTooShort.With(message.Args{message.Count: len(m.head)})
	}
	if !m.wide && elf.Class(m.head[elf.EI_CLASS]) != elf.ELFCLASS32 {
		return message.ELFBadHeader.With(message.Args{message.Term: message.Key("term.word-size")})
	}
	if m.order = byteOrder(m.head); m.order == nil {
		return message.ELFBadHeader.With(message.Args{message.Term: message.Key("term.byte-order")})
	}
	return nil
}

func byteOrder(header []byte) binary.ByteOrder {
	switch data := elf.Data(header[elf.EI_DATA]); {
	case data == elf.ELFDATA2LSB || isUnorderedKernel(header):
		return binary.LittleEndian
	case data == elf.ELFDATA2MSB:
		return binary.BigEndian
	}
	return nil
}

func (m *image) readSegments(table tableHeader) {
	size := m.bySize(32, 56)
	if table.count > 0 && table.entrySize != size {
		m.problems.Damaged("term.program-headers")
		return
	}
	for data := m.read(table.offset, table.count*size); uint64(len(data)) >= size; data = data[size:] {
		c := m.fields(data)
		var flags uint64
		kind := elf.ProgType(c.U32())
		if m.wide {
			flags = c.U32()
		}
		offset, address, _, fileSize, memorySize := c.Word(), c.Word(), c.Word(), c.Word(), c.Word()
		if !m.wide {
			flags = c.U32()
		}
		switch kind {
		case elf.PT_LOAD:
			m.loads = append(m.loads, object.Segment{
				Address: address, Size: memorySize, FileOffset: offset, FileSize: fileSize,
				Executable: elf.ProgFlag(flags)&elf.PF_X != 0, ReadOnly: elf.ProgFlag(flags)&elf.PF_W == 0,
			})
		case elf.PT_NOTE:
			m.notes = append(m.notes, extent{offset, fileSize, c.Word()})
		case elf.PT_DYNAMIC:
			m.dynamic, m.dynamicAddress = extent{offset: offset, size: fileSize}, address
		case elf.PT_GNU_EH_FRAME:
			m.ehFrameHeader = object.Range{Start: address, End: object.EndOf(address, fileSize)}
		case elf.PT_ARM_EXIDX:
			m.armIndex = object.Range{Start: address, End: object.EndOf(address, fileSize)}
		case elf.PT_GNU_RELRO:
			m.protected = object.Range{Start: address, End: object.EndOf(address, memorySize)}
		}
	}
}

func (m *image) Arch() arch.Arch {
	switch {
	case m.isKernel():
		return arch.Ascend
	case m.machine == elf.EM_AARCH64:
		return arch.ARM64
	case m.machine == elf.EM_386:
		return arch.X86
	case m.machine == elf.EM_RISCV && m.wide:
		return arch.RISCV64
	case m.machine == elf.EM_RISCV:
		return arch.RISCV32
	case m.machine == elf.EM_MIPS && m.wide:
		return arch.MIPS64
	}
	// This gives "arm", "x86_64" and "mips", and a readable name for the rest.
	return arch.Arch(strings.ToLower(strings.TrimPrefix(m.machine.String(), "EM_")))
}

// bySize picks a structure's size in ELF32 or ELF64.
func (m *image) bySize(narrow, wide uint64) uint64 {
	if m.wide {
		return wide
	}
	return narrow
}

// slice returns as much of a run of bytes as the file has.
func (m *image) slice(offset, size uint64) *io.SectionReader {
	return object.Slice(m.reader, offset, size)
}

// read returns as much of a run of bytes as the file has. The caller bounds size.
func (m *image) read(offset, size uint64) []byte {
	if n := uint64(len(m.head)); offset <= n && size <= n-offset {
		return m.head[offset : offset+size]
	}
	return m.problems.ReadAll(m.slice(offset, size))
}

// fileOffset returns where a loaded address is in the file, and how many bytes follow it in its segment.
func (m *image) fileOffset(address uint64) (offset, size uint64) {
	for _, s := range m.loads {
		if into := address - s.Address; into < s.FileSize {
			return s.FileOffset + into, s.FileSize - into
		}
	}
	return 0, 0
}

// holds reports whether the file has all of a run of bytes.
func (m *image) holds(offset, size uint64) bool {
	return uint64(m.slice(offset, size).Size()) == size
}

func (m *image) truncated(needed uint64) { m.problems.Truncated(m.reader.Size(), needed) }

func (m *image) fields(data []byte) object.Fields {
	return object.Fields{Data: data, Wide: m.wide, BigEndian: m.order == binary.BigEndian}
}
