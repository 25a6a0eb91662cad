package elf

import (
	"bytes"
	"debug/elf"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/object"
)

// How much of a file is held against a dump.
const (
	comparedPages       = 16 // of each segment
	comparedRelocations = 256
)

// CompareLoaded implements object.LoadedComparer. A core has a module's first page and what the
// loader wrote to. qemu-user's lacks the first page too where that holds code.
func (m *image) CompareLoaded(memory crash.Memory, bias uint64) (c object.Comparison) {
	if !m.HasCode() {
		return c
	}
	m.compareHeaders(memory, bias, &c)
	for i, s := range m.loads {
		if _, patched := m.tags()[elf.DT_TEXTREL]; i == 0 && s.Address < m.dynamicAddress || s.Executable && !patched {
			m.compareSegment(s, memory, bias, &c)
		}
	}
	m.compareDynamic(memory, bias, &c)
	m.compareRelocations(memory, bias, &c)
	return c
}

// compareHeaders goes by where the segments are loaded. strip rewrites the other fields.
func (m *image) compareHeaders(memory crash.Memory, bias uint64, c *object.Comparison) {
	page := make([]byte, arch.PageSize)
	if n, _ := memory.ReadAt(page, m.Layout().Start()+bias); n < len(page) || !Is(page) {
		return
	}
	dumped, err := newImage(m.problems.File, object.InMemory(page), page, nil)
	if err != nil || len(dumped.loads) == 0 {
		return
	}
	c.Add(len(dumped.loads) == len(m.loads) && dumped.entry == m.entry)
	for i, s := range dumped.loads[:min(len(dumped.loads), len(m.loads))] {
		c.Add(s.Address == m.loads[i].Address && s.Size == m.loads[i].Size)
	}
}

// compareSegment takes pages from all over a segment that nothing writes to. Symbols record the numbers of
// their sections, which strip may change, so what comes before the code is compared only in its strings.
func (m *image) compareSegment(s object.Segment, memory crash.Memory, bias uint64, c *object.Comparison) {
	parts := object.Ranges{{Start: m.tags()[elf.DT_STRTAB], End: m.tags()[elf.DT_STRTAB] + m.tags()[elf.DT_STRSZ]}}
	if s.Executable {
		parts = m.sectionRanges(func(s section) bool { return s.name == ".text" })
	}
	for _, part := range parts {
		stride := max(arch.PageSize, (part.End-part.Start)/comparedPages)
		for at := part.Start; at < part.End && at-s.Address < s.FileSize; at += stride {
			dumped := make([]byte, min(part.End-at, arch.PageSize))
			if n, _ := memory.ReadAt(dumped, at+bias); n > 0 {
				c.Add(sameButBreakpoints(m.Code(at, n), dumped[:n]))
			}
		}
	}
}

// sameButBreakpoints lets a few bytes differ: debuggers and hooks patch code.
func sameButBreakpoints(own, dumped []byte) bool {
	const patchedBytes = 16
	if len(own) != len(dumped) || bytes.Equal(own, dumped) {
		return len(own) == len(dumped)
	}
	differing := 0
	for i := range own {
		if own[i] != dumped[i] {
			differing++
		}
	}
	return differing <= patchedBytes && differing*patchedBytes < len(own)
}

// compareDynamic checks the dynamic segment. glibc adds the bias to some of its addresses.
func (m *image) compareDynamic(memory crash.Memory, bias uint64, c *object.Comparison) {
	dumped := make([]byte, min(m.dynamic.size, arch.PageSize))
	if n, _ := memory.ReadAt(dumped, m.dynamicAddress+bias); n < len(dumped) {
		return
	}
	own, theirs := m.fields(m.read(m.dynamic.offset, uint64(len(dumped)))), m.fields(dumped)
	for tag := own.Word(); elf.DynTag(tag) != elf.DT_NULL; tag = own.Word() {
		value, otherTag, other := own.Word(), theirs.Word(), theirs.Word()
		c.Add(tag == otherTag && (other == value || other == m.Arch().Wrap(value+bias) || elf.DynTag(tag) == elf.DT_DEBUG))
	}
}

// compareRelocations checks the pointers that the loader made and then protected, which tell where functions start.
func (m *image) compareRelocations(memory crash.Memory, bias uint64, c *object.Comparison) {
	count := min(m.tags()[elf.DT_RELACOUNT], comparedRelocations) // the relative ones come first
	entries := m.tagged(elf.DT_RELA, count*m.bySize(12, 24))
	for r := m.fields(m.problems.ReadAll(entries)); len(r.Data) > 0; {
		address, _, addend := r.Word(), r.Word(), r.Word()
		if value, ok := crash.ReadUint(memory, address+bias, m.Arch().PointerSize()); ok && address >= m.protected.Start && address < m.protected.End {
			c.Add(value == m.Arch().Wrap(addend+bias))
		}
	}
}
