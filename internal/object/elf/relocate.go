package elf

import (
	"debug/elf"
	"io"
	"iter"

	"epitaph/internal/object"
)

const tagWithAddends, sectionWithAddends = elf.DT_RELA, elf.SHT_RELA //nolint:misspell // ELF's own word

type relocation struct {
	place, addend uint64
	symbol, kind  uint32
}

// relocations yields the entries of a table of relocations, with or without addends.
func (m *image) relocations(table *io.SectionReader, addends bool) iter.Seq[relocation] {
	size := m.bySize(8, 16)
	if addends {
		size = m.bySize(12, 24)
	}
	return func(yield func(relocation) bool) {
		for data := range m.records(table, int(size)) {
			c := m.fields(data)
			place, info := c.Word(), c.Word()
			r := relocation{place: place, addend: c.Word(), symbol: elf.R_SYM32(uint32(info)), kind: elf.R_TYPE32(uint32(info))}
			if m.wide {
				r.symbol, r.kind = elf.R_SYM64(info), elf.R_TYPE64(info)
			}
			if !yield(r) {
				return
			}
		}
	}
}

// placeCode gives an object file's code sections addresses, one after another as a
// linker would. In the file all are at 0, where their symbols would overlap.
func placeCode(sections []section) {
	var next uint64
	for i := range sections {
		s := &sections[i]
		if !s.isCode() {
			continue
		}
		if s.address == 0 {
			s.moved = alignUp(next, max(1, s.align))
			s.address = s.moved
		}
		next = max(next, object.EndOf(s.address, s.size))
	}
}

// addressOf returns a symbol's value, with its section in its place.
func (m *image) addressOf(s rawSymbol) uint64 {
	if sections := m.sections(); int(s.section) < len(sections) {
		return s.value + sections[s.section].moved
	}
	return s.value
}

// relocated applies the relocations of a Linux module, or of an Ascend kernel that is not linked, to one of its debug
// sections. A linked kernel may keep its relocations, and has them applied already.
func (m *image) relocated(target *section, contents *io.SectionReader) *io.SectionReader {
	if m.kind != elf.ET_REL || !m.isKernel() && !m.isLinuxModule() || contents == nil {
		return contents
	}
	table := m.findSection(func(s section) bool {
		return (s.kind == sectionWithAddends || s.kind == elf.SHT_REL) && s.info == target.index
	})
	if table == nil {
		return contents
	}
	if !m.canLoad(contents.Size()) {
		return nil
	}
	addresses := m.symbolAddresses()
	data := m.problems.ReadAll(contents)
	apply := m.applyModuleRelocation
	if m.isKernel() {
		apply = m.applyKernelRelocation
	}
	for r := range m.relocations(m.slice(table.offset, table.size), table.kind == sectionWithAddends) {
		if int(r.symbol) >= len(addresses) || r.place > uint64(len(data)) ||
			!apply(data[r.place:], r.kind, addresses[r.symbol]+r.addend) {
			m.problems.Damaged("term.relocations")
			return nil // half applied, the section would give wrong lines
		}
	}
	return object.InMemory(data)
}

func (m *image) symbolAddresses() (addresses []uint64) {
	if t := m.symtab(); t != nil {
		for _, symbol := range t.all {
			addresses = append(addresses, m.addressOf(symbol))
		}
	}
	return addresses
}
