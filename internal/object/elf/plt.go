package elf

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"io"
	"math/bits"
	"strings"
	"sync"

	"epitaph/internal/object"
)

// longestStub is arm64's, with a landing pad and a signed pointer.
const longestStub = 24

// linkage is what it takes to follow a call through the PLT. Each part is read at its first use.
type linkage struct {
	stubs                func() object.Ranges
	jumpSlots, dataSlots func() map[uint64]uint32
	symbols              func() *symtab
}

func (m *image) newLinkage() linkage {
	return linkage{sync.OnceValue(m.stubRanges), sync.OnceValue(m.jumpSlots), sync.OnceValue(m.dataSlots), sync.OnceValue(func() *symtab {
		t := m.dynamicSymbols()
		if t != nil {
			t.entries, t.names = cached(t.entries), cached(t.names)
		}
		return t
	})}
}

// StubTarget reports whether a PLT stub is at the address, and the symbol that it
// leads to. The name is empty if that is not known, as for an IFUNC.
func (m *image) StubTarget(address uint64) (name string, isStub bool) {
	_, inPLT := m.linkage().stubs().At(address)
	if !inPLT && len(m.sections()) > 0 || !m.HasCode() {
		return "", inPLT
	}
	if slot, ok := m.stubSlot(m.Code(address, longestStub), address); ok {
		name, isStub = m.linkage().target(slot)
	}
	return name, isStub || inPLT
}

func (m *image) stubRanges() object.Ranges {
	return m.sectionRanges(func(s section) bool { return s.isCode() && (strings.HasPrefix(s.name, ".plt") || s.name == ".iplt") })
}

// target names the symbol that the loader puts in a slot of the global offset table.
func (k linkage) target(slot uint64) (name string, ok bool) {
	index, ok := k.jumpSlots()[slot]
	if !ok { // a stub in .plt.got shares the slot that data uses
		index, ok = k.dataSlots()[slot]
	}
	if index != 0 && k.symbols() != nil {
		name = k.symbols().nameOf(uint64(index))
	}
	return name, ok
}

func (m *image) jumpSlots() map[uint64]uint32 {
	table := m.tagged(elf.DT_JMPREL, m.tags()[elf.DT_PLTRELSZ])
	return m.slots(table, elf.DynTag(m.tags()[elf.DT_PLTREL]), func(uint32) bool { return true })
}

func (m *image) dataSlots() map[uint64]uint32 {
	kind, size := elf.DT_REL, elf.DT_RELSZ
	if _, ok := m.tags()[tagWithAddends]; ok {
		kind, size = tagWithAddends, elf.DT_RELASZ
	}
	return m.slots(m.tagged(kind, m.tags()[size]), kind, func(symbol uint32) bool { return symbol != 0 })
}

// slots maps the places that a table of relocations fills to their symbols' indexes.
func (m *image) slots(table *io.SectionReader, kind elf.DynTag, keep func(symbol uint32) bool) map[uint64]uint32 {
	slots := map[uint64]uint32{}
	for r := range m.relocations(table, kind == tagWithAddends) {
		if keep(r.symbol) {
			slots[r.place] = r.symbol
		}
	}
	return slots
}

// stubSlot returns the address of the slot that a stub jumps through.
func (m *image) stubSlot(code []byte, address uint64) (slot uint64, ok bool) {
	code = append(code, make([]byte, longestStub)...)
	switch m.machine {
	case elf.EM_AARCH64:
		return arm64Slot(code, address)
	case elf.EM_ARM:
		return armSlot(code, address)
	case elf.EM_386, elf.EM_X86_64:
		return m.x86Slot(code, address)
	}
	return 0, false
}

func instruction(code []byte, i int) uint32 { return binary.LittleEndian.Uint32(code[4*i:]) }

// [bti c]; adrp x16, page; ldr x17, [x16, offset]
func arm64Slot(code []byte, address uint64) (uint64, bool) {
	if instruction(code, 0) == 0xd503245f {
		code, address = code[4:], address+4
	}
	adrp, ldr := instruction(code, 0), instruction(code, 1)
	pages := int64(adrp>>5&0x7ffff<<2|adrp>>29&3) << 43 >> 43
	return address&^0xfff + uint64(pages<<12) + uint64(ldr>>10&0xfff)*8, adrp&0x9f00001f == 0x90000010 && ldr&0xffc003ff == 0xf9400211
}

func armSlot(code []byte, address uint64) (uint64, bool) {
	if binary.LittleEndian.Uint16(code) == 0x4778 { // bx pc; nop: the way in from Thumb code
		code, address = code[4:], address+4
	}
	// ldr ip, [pc, #4]; add ip, ip, pc; ldr pc, [ip]; .word offset
	if instruction(code, 0) == 0xe59fc004 && instruction(code, 1) == 0xe08cc00f {
		return uint64(uint32(address) + 12 + instruction(code, 3)), true
	}
	// add ip, pc, #a; add ip, ip, #b (once or twice); ldr pc, [ip, #c]!
	slot := uint32(address) + 8
	for i := range 4 {
		switch word := instruction(code, i); {
		case i == 0 && word>>12 == 0xe28fc, i > 0 && word>>12 == 0xe28cc:
			slot += bits.RotateLeft32(word&0xff, -2*int(word>>8&0xf))
		case i > 0 && word>>12 == 0xe5bcf:
			return uint64(slot + word&0xfff), true
		default:
			return 0, false
		}
	}
	return 0, false
}

// [endbr]; [bnd] jmp *slot
func (m *image) x86Slot(code []byte, address uint64) (uint64, bool) {
	jump := code
	if bytes.HasPrefix(jump, []byte{0xf3, 0x0f, 0x1e}) {
		jump = jump[4:]
	}
	jump = bytes.TrimPrefix(jump, []byte{0xf2})
	operand := binary.LittleEndian.Uint32(jump[2:])
	switch opcode := binary.BigEndian.Uint16(jump); {
	case opcode == 0xff25 && m.machine == elf.EM_X86_64: // from the next instruction
		return address + uint64(len(code)-len(jump)+6) + uint64(int32(operand)), true
	case opcode == 0xff25:
		return uint64(operand), true
	case opcode == 0xffa3: // from ebx, which points at the table
		return uint64(uint32(m.tags()[elf.DT_PLTGOT]) + operand), true
	}
	return 0, false
}
