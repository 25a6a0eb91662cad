package elf

import (
	"slices"

	"epitaph/internal/object"
)

// HasCode reports whether the file holds its instructions. A separate debug file keeps only their headers.
func (m *image) HasCode() bool {
	if m.findSection(func(s section) bool { return s.isCode() }) != nil {
		return m.findSection(func(s section) bool { return s.isCode() && s.hasBytes() }) != nil
	}
	return slices.ContainsFunc(m.loads, func(s object.Segment) bool {
		return s.Executable && s.FileSize == s.Size && m.slice(s.FileOffset, s.FileSize).Size() > 0
	})
}

// codeRanges prefers sections, since an executable segment may also hold the
// headers at address 0, where the debug data of discarded functions points.
func (m *image) codeRanges() object.Ranges {
	ranges := m.sectionRanges(func(s section) bool { return s.isCode() })
	lostText := m.problems.First().Key != "" && m.section(".text") == nil
	if len(ranges) > 0 && !lostText { // Dart's debug files give .text a size of 0
		return ranges
	}
	ranges = nil
	for _, s := range m.loads {
		if s.Executable {
			ranges = append(ranges, object.Range{Start: s.Address, End: object.EndOf(s.Address, s.Size)})
		}
	}
	return ranges.Sorted()
}

func (m *image) sectionRanges(match func(section) bool) (ranges object.Ranges) {
	for _, s := range m.sections() {
		if s.size > 0 && match(s) {
			ranges = append(ranges, object.Range{Start: s.address, End: object.EndOf(s.address, s.size)})
		}
	}
	return ranges.Sorted()
}

func (m *image) Code(address uint64, n int) []byte {
	offset, size := m.fileOffset(address)
	if size = uint64(m.slice(offset, min(size, uint64(n))).Size()); size == 0 {
		return nil
	}
	return m.problems.Read(m.bytes(), int64(offset), make([]byte, size))
}
