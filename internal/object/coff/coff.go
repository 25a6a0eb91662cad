// Package coff is what a PE file and its PDB have in common: machines, section headers and the decoration of C names.
package coff

import (
	"bytes"
	"encoding/binary"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/object"
)

// Record is little-endian fields. One that lies past the end reads as zero.
type Record []byte

// From returns the rest from an offset on.
func (r Record) From(offset uint32) Record { return r[min(uint64(offset), uint64(len(r))):] }

// Part returns up to size bytes from an offset on.
func (r Record) Part(offset, size uint32) Record {
	r = r.From(offset)
	return r[:min(uint64(size), uint64(len(r)))]
}

// U16 returns the field at an offset.
func (r Record) U16(offset uint32) uint32 {
	if r = r.From(offset); len(r) < 2 {
		return 0
	}
	return uint32(binary.LittleEndian.Uint16(r))
}

// U32 returns the field at an offset.
func (r Record) U32(offset uint32) uint32 {
	if r = r.From(offset); len(r) < 4 {
		return 0
	}
	return binary.LittleEndian.Uint32(r)
}

// U64 returns the field at an offset.
func (r Record) U64(offset uint32) uint64 { return uint64(r.U32(offset+4))<<32 | uint64(r.U32(offset)) }

// Text returns the bytes from an offset up to a NUL.
func (r Record) Text(offset uint32) string {
	text, _, _ := bytes.Cut(r.From(offset), []byte{0})
	return string(text)
}

// Len is len, as an offset.
func (r Record) Len() uint32 { return uint32(len(r)) }

// Arch returns the instruction set of an IMAGE_FILE_MACHINE value, or "".
func Arch(machine uint32) arch.Arch {
	switch machine {
	case 0x14c:
		return arch.X86
	case 0x8664, 0xa641: // an ARM64EC image says that it is x86-64, and its PDB does not
		return arch.X8664
	case 0xaa64, 0xa64e:
		return arch.ARM64
	case 0x1c4:
		return arch.ARM
	}
	return ""
}

// Section is an IMAGE_SECTION_HEADER.
type Section struct {
	Name                 string
	RVA, Size            uint32
	FileOffset, FileSize uint32
	IsCode               bool
}

// SectionSize is the size of a section's header.
const SectionSize = 40

// Sections reads a table of headers.
func Sections(table Record) []Section {
	const containsCode, executable = 0x20, 0x2000_0000
	sections := make([]Section, len(table)/SectionSize)
	for i := range sections {
		h := table.From(uint32(i) * SectionSize)
		s := Section{Name: h[:8].Text(0), Size: h.U32(8), RVA: h.U32(12), FileSize: h.U32(16), FileOffset: h.U32(20), IsCode: h.U32(36)&(containsCode|executable) != 0}
		if s.Size == 0 {
			s.Size = s.FileSize
		}
		s.FileSize = min(s.FileSize, s.Size) // the rest is padding
		sections[i] = s
	}
	return sections
}

// Layout places an image at a base. Its first segment is the headers.
func Layout(base uint64, sections []Section) object.Layout {
	layout := object.Layout{IsPE: true, OffsetsKnown: true, Segments: []object.Segment{{Address: base, Size: 1, FileSize: 1}}}
	for _, s := range sections {
		start := base + uint64(s.RVA)
		layout.Segments = append(layout.Segments, object.Segment{
			Address: start, Size: uint64(s.Size), FileOffset: uint64(s.FileOffset), FileSize: uint64(s.FileSize), Executable: s.IsCode,
		})
		if s.IsCode && s.Size > 0 {
			layout.Code = append(layout.Code, object.Range{Start: start, End: start + uint64(s.Size)})
		}
		if s.Name == ".text" {
			layout.Text = crash.At(start)
		}
	}
	layout.Code.Sorted()
	return layout
}

// Undecorate takes off what x86's calling conventions add to a C name: "_f", "_f@8", "@f@8".
func Undecorate(a arch.Arch, symbol string) string {
	if a != arch.X86 || len(symbol) < 2 || symbol[0] != '_' && symbol[0] != '@' {
		return symbol
	}
	if i := strings.LastIndexByte(symbol, '@'); i > 1 && strings.Trim(symbol[i+1:], "0123456789") == "" {
		symbol = symbol[:i]
	}
	return symbol[1:]
}
