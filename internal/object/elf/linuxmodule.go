package elf

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
)

// A Linux kernel module is an object file, which the kernel links as it loads it. Its
// code sections are placed like any object file's, and its debug sections need relocating.

func (m *image) isLinuxModule() bool {
	return m.kind == elf.ET_REL && !m.isKernel() && m.section(".gnu.linkonce.this_module") != nil
}

// linuxModuleName returns the name that an oops prints, with ".ko".
func (m *image) linuxModuleName() string {
	for field := range bytes.SplitSeq(m.record(".modinfo"), []byte{0}) {
		if name, found := bytes.CutPrefix(field, []byte("name=")); found {
			return string(name) + ".ko"
		}
	}
	return ""
}

// A fixup is what a relocation does to the number at its place.
type fixup struct {
	bits   int // of the number; 0 for ULEB128
	change func(old, value uint64) uint64
}

func set(_, value uint64) uint64        { return value }
func add(old, value uint64) uint64      { return old + value }
func subtract(old, value uint64) uint64 { return old - value }

// moduleFixup knows the relocations of debug sections, by each psABI. x86 and ARM keep the addend at the place.
func moduleFixup(machine elf.Machine, kind uint32) (f fixup, ok bool) {
	const riscvSetULEB128, riscvSubULEB128 = 60, 61
	switch machine {
	case elf.EM_X86_64:
		f, ok = map[elf.R_X86_64]fixup{elf.R_X86_64_64: {64, set}, elf.R_X86_64_32: {32, set}, elf.R_X86_64_32S: {32, set}}[elf.R_X86_64(kind)]
	case elf.EM_AARCH64:
		f, ok = map[elf.R_AARCH64]fixup{elf.R_AARCH64_ABS64: {64, set}, elf.R_AARCH64_ABS32: {32, set}}[elf.R_AARCH64(kind)]
	case elf.EM_386:
		f, ok = fixup{32, add}, elf.R_386(kind) == elf.R_386_32
	case elf.EM_ARM:
		f, ok = fixup{32, add}, elf.R_ARM(kind) == elf.R_ARM_ABS32
	case elf.EM_RISCV:
		f, ok = map[elf.R_RISCV]fixup{
			elf.R_RISCV_32: {32, set}, elf.R_RISCV_64: {64, set}, riscvSetULEB128: {0, set}, riscvSubULEB128: {0, subtract},
			elf.R_RISCV_SET8: {8, set}, elf.R_RISCV_SET16: {16, set}, elf.R_RISCV_SET32: {32, set},
			elf.R_RISCV_ADD8: {8, add}, elf.R_RISCV_ADD16: {16, add}, elf.R_RISCV_ADD32: {32, add}, elf.R_RISCV_ADD64: {64, add},
			elf.R_RISCV_SUB8: {8, subtract}, elf.R_RISCV_SUB16: {16, subtract}, elf.R_RISCV_SUB32: {32, subtract}, elf.R_RISCV_SUB64: {64, subtract},
		}[elf.R_RISCV(kind)]
	}
	return f, ok
}

// applyModuleRelocation patches the start of place.
func (m *image) applyModuleRelocation(place []byte, kind uint32, value uint64) bool {
	f, ok := moduleFixup(m.machine, kind)
	if !ok || len(place) < f.bits/8 || m.order != binary.ByteOrder(binary.LittleEndian) {
		return kind == 0
	}
	if f.bits == 0 { // the number keeps its length
		old, length := binary.Uvarint(place)
		value = f.change(old, value)
		for i := range max(length, 0) {
			place[i], value = place[i]&0x80|byte(value&0x7f), value>>7
		}
		return length > 0
	}
	var number [8]byte
	copy(number[:], place[:f.bits/8])
	binary.LittleEndian.PutUint64(number[:], f.change(binary.LittleEndian.Uint64(number[:]), value))
	copy(place, number[:f.bits/8])
	return true
}
