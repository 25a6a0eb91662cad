package elf

import (
	"debug/elf"
	"io"
	"math"
)

// readTags reads the dynamic segment, which is all that a file with no section headers has.
func (m *image) readTags() map[elf.DynTag]uint64 {
	tags := map[elf.DynTag]uint64{}
	// A separate debug file may keep the segment's header and not its bytes.
	if s := m.section(".dynamic"); s != nil && !s.hasBytes() {
		return tags
	}
	c := m.fields(m.read(m.dynamic.offset, min(m.dynamic.size, maxRecordSize)))
	for tag := elf.DynTag(c.Word()); tag != elf.DT_NULL; tag = elf.DynTag(c.Word()) {
		tags[tag] = c.Word()
	}
	return tags
}

// tagged returns up to size bytes at the address that a tag holds.
func (m *image) tagged(tag elf.DynTag, size uint64) *io.SectionReader {
	address, ok := m.tags()[tag]
	if !ok {
		return m.slice(0, 0)
	}
	offset, available := m.fileOffset(address)
	return m.slice(offset, min(size, available))
}

func (m *image) dynamicStrings() *io.SectionReader {
	return m.tagged(elf.DT_STRTAB, m.tags()[elf.DT_STRSZ])
}

// dynamicSymbols returns .dynsym, or nil.
func (m *image) dynamicSymbols() *symtab {
	if s := m.findSection(func(s section) bool { return s.kind == elf.SHT_DYNSYM }); s != nil {
		return m.openSymtab(s)
	}
	count := min(m.dynamicSymbolCount(), maxSymbols)
	if count == 0 {
		return nil
	}
	return &symtab{image: m, entries: m.tagged(elf.DT_SYMTAB, count*m.symbolSize()), names: m.dynamicStrings()}
}

// dynamicSymbolCount is recorded nowhere but in the hash tables.
func (m *image) dynamicSymbolCount() uint64 {
	if header := m.problems.Read(m.tagged(elf.DT_HASH, 8), 0, make([]byte, 8)); len(header) == 8 {
		return uint64(m.order.Uint32(header[4:])) // nchain
	}
	return m.gnuHashCount(m.tagged(elf.DT_GNU_HASH, math.MaxInt64))
}

// gnuHashCount follows the chain that starts last to its end, which has bit 0 set.
// The table is a header, a Bloom filter, the buckets, and a word for each hashed symbol.
func (m *image) gnuHashCount(table *io.SectionReader) uint64 {
	const headerSize = 16
	c := m.fields(m.problems.Read(table, 0, make([]byte, headerSize)))
	buckets, firstHashed, filterWords := c.U32(), c.U32(), c.U32()
	bucketsAt := headerSize + filterWords*m.bySize(4, 8)
	if buckets > maxSymbols || bucketsAt+buckets*4 > uint64(table.Size()) {
		return 0
	}
	var last uint64
	for c = m.fields(m.problems.Read(table, int64(bucketsAt), make([]byte, buckets*4))); len(c.Data) > 0; {
		last = max(last, c.U32())
	}
	if last < firstHashed {
		return firstHashed
	}
	c = m.fields(m.problems.Read(table, int64(bucketsAt+(buckets+last-firstHashed)*4), make([]byte, blockSize)))
	for len(c.Data) > 0 && c.U32()&1 == 0 {
		last++
	}
	return last + 1
}
