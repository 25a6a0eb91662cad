package elf

import (
	"debug/elf"

	"epitaph/internal/object"
)

// DataAt reads through the whole symbol table.
func (m *image) DataAt(address uint64) object.Symbol {
	table := m.symtab()
	if table == nil {
		table = m.dynamicSymbols()
	}
	if table == nil {
		return object.Symbol{}
	}
	for index, s := range table.all {
		if elf.ST_TYPE(s.info) == elf.STT_OBJECT && s.section != elf.SHN_UNDEF && address-s.value < s.size {
			return object.Symbol{Name: table.nameOf(uint64(index)), Address: s.value, Size: s.size}
		}
	}
	return object.Symbol{}
}

// SlotTarget reads through the dynamic relocations. Packed ones leave a symbol's slot with no target.
func (m *image) SlotTarget(slot uint64) (target object.Symbol, isSlot bool) {
	if m.findSection(func(s section) bool { return (s.name == ".got" || s.name == ".got.plt") && slot-s.address < s.size }) == nil {
		return target, false
	}
	if target.Name, _ = m.linkage().target(slot); target.Name != "" {
		table, index := m.linkage().symbols(), max(m.linkage().jumpSlots()[slot], m.linkage().dataSlots()[slot])
		size := table.symbolSize()
		if data := m.problems.Read(table.entries, int64(uint64(index)*size), make([]byte, size)); uint64(len(data)) == size && table.parse(data).section != elf.SHN_UNDEF {
			target.Address, target.Size = table.parse(data).value, table.parse(data).size
		}
		return target, true
	}
	for r := range m.relocations(m.tagged(tagWithAddends, m.tags()[elf.DT_RELASZ]), true) {
		if r.place == slot {
			return object.Symbol{Address: r.addend}, true
		}
	}
	c := m.fields(m.Code(slot, int(m.bySize(4, 8))))
	return object.Symbol{Address: c.Word()}, true
}
