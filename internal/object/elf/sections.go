package elf

import (
	"debug/elf"
	"encoding/binary"
	"io"
	"slices"
	"strings"
	"sync"

	"epitaph/internal/dwarf"
	"epitaph/internal/inflate"
	"epitaph/internal/object"
)

type section struct {
	extent
	name       string
	index      uint64
	kind       elf.SectionType
	flags      elf.SectionFlag
	address    uint64
	link, info uint64
	entrySize  uint64
	nameOffset uint64
	// moved is how far an object file's section was put from address 0.
	moved uint64
}

func (s *section) isCode() bool { return s.flags&elf.SHF_EXECINSTR != 0 }
func (s *section) hasBytes() bool {
	return s.kind != elf.SHT_NOBITS && s.kind != elf.SHT_NULL && s.size > 0
}

func (m *image) readSections() []section {
	sections := m.readSectionTable()
	if len(sections) == 0 {
		for _, s := range m.loads {
			if !m.holds(s.FileOffset, s.FileSize) {
				m.truncated(s.FileOffset + s.FileSize)
			}
		}
		return nil
	}
	m.nameSections(sections)
	for _, s := range sections {
		if s.hasBytes() && !m.holds(s.offset, s.size) {
			m.truncated(s.offset + s.size)
		}
	}
	if m.kind == elf.ET_REL {
		placeCode(sections)
	}
	return sections
}

func (m *image) readSectionTable() []section {
	table, size := m.sectionTable, m.bySize(40, 64)
	if table.offset == 0 {
		return nil
	}
	if table.entrySize != size {
		m.problems.Damaged("term.section-headers")
		return nil
	}
	if table.count == 0 { // too many for the header: the first entry has the count
		table.count = max(1, m.parseSection(m.read(table.offset, size)).size)
	}
	if table.count > maxSections {
		m.problems.PastLimit(maxSections, "term.sections")
		return nil
	}
	data := m.read(table.offset, table.count*size)
	if uint64(len(data)) < table.count*size {
		m.truncated(table.offset + table.count*size)
	}
	sections := make([]section, uint64(len(data))/size)
	for i := range sections {
		sections[i] = m.parseSection(data[uint64(i)*size:])
		sections[i].index = uint64(i)
	}
	return sections
}

func (m *image) parseSection(data []byte) (s section) {
	c := m.fields(data)
	s.nameOffset, s.kind, s.flags = c.U32(), elf.SectionType(c.U32()), elf.SectionFlag(c.Word())
	s.address, s.offset, s.size = c.Word(), c.Word(), c.Word()
	s.link, s.info, s.align, s.entrySize = c.U32(), c.U32(), c.Word(), c.Word()
	return s
}

func (m *image) nameSections(sections []section) {
	index := m.namesIndex
	if index == uint64(elf.SHN_XINDEX) {
		index = sections[0].link
	}
	if index == 0 {
		return
	}
	if index >= uint64(len(sections)) || sections[index].kind != elf.SHT_STRTAB {
		m.problems.Damaged("term.section-names")
		return
	}
	offsets := make([]uint32, len(sections))
	for i, s := range sections {
		offsets[i] = uint32(s.nameOffset)
	}
	for i, name := range m.readStrings(m.slice(sections[index].offset, sections[index].size), offsets) {
		sections[i].name = name
	}
}

// section returns the first section of that name, or nil.
func (m *image) section(name string) *section {
	return m.findSection(func(s section) bool { return s.name == name })
}

func (m *image) findSection(match func(section) bool) *section {
	if i := slices.IndexFunc(m.sections(), match); i >= 0 {
		return &m.sections()[i]
	}
	return nil
}

// record returns the bytes of a small section, or nil.
func (m *image) record(name string) []byte {
	if s := m.section(name); s != nil && s.hasBytes() {
		return m.read(s.offset, min(s.size, maxRecordSize))
	}
	return nil
}

// isDebug matches ".debug_info" to itself and to ".zdebug_info".
func (s *section) isDebug(name string) bool {
	return s.hasBytes() && (s.name == name || strings.HasPrefix(s.name, ".z") && s.name[2:] == name[1:])
}

func (m *image) hasDebug(name string) bool {
	return m.findSection(func(s section) bool { return s.isDebug(name) }) != nil
}

// DWARF offers the file's debug sections to the DWARF reader.
func (m *image) DWARF() *dwarf.Object { return m.debug() }

func (m *image) openDebug(name string) *io.SectionReader {
	var parts []section
	for _, s := range m.sections() {
		if s.isDebug(name) {
			parts = append(parts, s)
		}
	}
	switch {
	case len(parts) == 0:
		return nil
	case len(parts) > 1 && name == ".debug_info.dwo": // each type unit may have a section of its own
		return m.joined(parts)
	}
	return m.relocated(&parts[0], m.contents(&parts[0]))
}

func (m *image) joined(parts []section) *io.SectionReader {
	var whole []byte
	for _, s := range parts {
		part := m.contents(&s)
		if part == nil || !m.canLoad(int64(len(whole))+part.Size()) {
			break
		}
		whole = append(whole, m.problems.ReadAll(part)...)
	}
	return object.InMemory(whole)
}

// canLoad reports whether a section may be held whole.
func (m *image) canLoad(size int64) bool {
	if size > maxLoadedSize {
		m.problems.PastLimit(maxLoadedSize, "term.whole-section")
	}
	return size <= maxLoadedSize
}

// compressionFormats maps ch_type.
var compressionFormats = map[elf.CompressionType]inflate.Format{elf.COMPRESS_ZLIB: inflate.Zlib, elf.COMPRESS_ZSTD: inflate.Zstd}

// contents returns a section's bytes, inflated as they are read. It is nil if the compression header is bad.
func (m *image) contents(s *section) *io.SectionReader {
	var format inflate.Format
	var size, headerSize uint64
	switch {
	case s.flags&elf.SHF_COMPRESSED != 0:
		headerSize = m.bySize(12, 24)
		c := m.fields(m.read(s.offset, headerSize))
		format = compressionFormats[elf.CompressionType(c.U32())]
		if m.wide {
			c.U32() // reserved
		}
		size = c.Word()
	case strings.HasPrefix(s.name, ".zdebug"): // "ZLIB", then the size, always big-endian
		headerSize = 12
		if header := m.read(s.offset, headerSize); len(header) == 12 && string(header[:4]) == "ZLIB" {
			format, size = inflate.Zlib, binary.BigEndian.Uint64(header[4:])
		}
	default:
		return m.slice(s.offset, s.size)
	}
	packed := m.slice(s.offset+headerSize, s.size-min(s.size, headerSize))
	if format == "" || size > max(bulkSize, uint64(packed.Size())*maxInflateRate) {
		m.problems.Damaged("term.compressed-sections")
		return nil
	}
	r := &inflating{bytes: m.inflater(format, packed, int64(size)), size: int64(size)}
	// What is left of a truncated section is sound as far as it goes.
	r.verify = sync.OnceValue(func() error { return m.verify(r, m.holds(s.offset, s.size)) })
	return io.NewSectionReader(r, 0, int64(size))
}
