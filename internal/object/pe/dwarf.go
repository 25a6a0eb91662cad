package pe

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"slices"
	"strconv"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/dwarf"
	"epitaph/internal/dwarf/cfi"
	"epitaph/internal/object"
	"epitaph/internal/object/coff"
)

// readLongNames reads the names that do not fit a header's eight bytes: "/4" is an offset in the symbols' strings.
func (m *image) readLongNames() []string {
	const longest = 64
	names := make([]string, len(m.sections))
	for i, s := range m.sections {
		names[i] = s.Name
		if offset, err := strconv.ParseUint(strings.TrimPrefix(s.Name, "/"), 10, 32); err == nil {
			name := make([]byte, longest)
			_, _ = m.bytes().ReadAt(name, int64(m.stringTable())+int64(offset))
			names[i] = string(name[:max(0, bytes.IndexByte(name, 0))])
			if names[i] == "" {
				m.problems.Damaged("term.section-names")
			}
		}
	}
	return names
}

func (m *image) stringTable() uint32 { return m.symbolTable + m.symbolCount*symbolSize }

// section returns the section of that name if it has any bytes, or else nil.
func (m *image) section(name string) *coff.Section {
	if i := slices.Index(m.longNames(), name); i >= 0 && m.sections[i].FileSize > 0 {
		return &m.sections[i]
	}
	return nil
}

// openEHFrame finds what MinGW unwinds by on x86. A linker may cut the section's name to eight bytes.
func (m *image) openEHFrame() object.UnwindTable {
	s := cmp.Or(m.section(".eh_frame"), m.section(".eh_fram"))
	if s == nil || m.arch != arch.X86 {
		return nil
	}
	frames := object.Slice(m.bytes(), uint64(s.FileOffset), uint64(s.FileSize))
	return cfi.EHFrame(m.arch, cfi.Section{Reader: frames, Address: m.base + uint64(s.RVA)}, cfi.Section{})
}

// DWARF offers the debug sections that MinGW's compilers write.
func (m *image) DWARF() *dwarf.Object {
	return &dwarf.Object{Order: binary.LittleEndian, Section: func(name string) *io.SectionReader {
		s := m.section(name)
		if s == nil {
			return nil
		}
		return object.Slice(m.reader, uint64(s.FileOffset), uint64(s.FileSize))
	}}
}
