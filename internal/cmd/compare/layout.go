package main

import (
	"debug/elf"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"epitaph/internal/inflate"
)

// A layout is a file's code and symbols, read without our own ELF reader.
type layout struct {
	code      []extent
	alignment uint64 // of instructions
	functions []extent
	named     map[string][]extent

	// Of a Windows image: the address of each section.
	sections []uint64
	isX86PE  bool
	pdb      *records
}

type extent struct{ address, size uint64 }

var instructionAlignment = map[elf.Machine]uint64{elf.EM_AARCH64: 4, elf.EM_MIPS: 4, elf.EM_ARM: 2, elf.EM_RISCV: 2}

func readLayout(path string) (*layout, error) {
	if l, ok := readMachOLayout(path); ok {
		return l, nil
	}
	if l, ok := readPELayout(path); ok {
		return l, nil
	}
	f, err := elf.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	l := &layout{code: codeOf(f), alignment: max(instructionAlignment[f.Machine], 1), named: map[string][]extent{}}
	symbols, err := symbolsOf(f)
	for _, s := range symbols {
		kind := elf.ST_TYPE(s.Info)
		isLabel := kind == elf.STT_NOTYPE && s.Name != "" && !strings.HasPrefix(s.Name, "$") && !strings.HasPrefix(s.Name, ".L")
		if s.Section == elf.SHN_UNDEF || s.Section == elf.SHN_ABS || kind != elf.STT_FUNC && kind != elf.STT_GNU_IFUNC && !isLabel {
			continue
		}
		if f.Machine == elf.EM_ARM || f.Machine == elf.EM_MIPS {
			s.Value &^= 1 // Thumb or microMIPS
		}
		name := unversioned(s.Name)
		l.named[name] = append(l.named[name], extent{s.Value, s.Size})
		l.functions = append(l.functions, extent{s.Value, s.Size})
	}
	return l, err
}

// symbolsOf includes those of MiniDebugInfo, which llvm-symbolizer does not read.
func symbolsOf(f *elf.File) ([]elf.Symbol, error) {
	full, _ := f.Symbols() // either table may be absent
	dynamic, _ := f.DynamicSymbols()
	packed := f.Section(".gnu_debugdata")
	if packed == nil || packed.Type == elf.SHT_NOBITS {
		return append(full, dynamic...), nil
	}
	mini, err := elf.NewFile(inflate.Native(inflate.XZ, io.NewSectionReader(packed, 0, int64(packed.Size)), math.MaxInt64))
	if err != nil {
		return nil, err
	}
	more, err := mini.Symbols()
	return slices.Concat(full, dynamic, more), err
}

func unversioned(symbol string) string {
	if strings.HasPrefix(symbol, "?") { // MSVC's
		return symbol
	}
	name, _, _ := strings.Cut(symbol, "@")
	return name
}

// codeOf takes the segments where the sections have no size, as in Dart's files.
func codeOf(f *elf.File) (code []extent) {
	for _, s := range f.Sections {
		if s.Flags&elf.SHF_EXECINSTR != 0 && s.Size > 0 {
			code = append(code, extent{s.Addr, s.Size})
		}
	}
	if len(code) > 0 {
		return code
	}
	for _, p := range f.Progs {
		if p.Type == elf.PT_LOAD && p.Flags&elf.PF_X != 0 {
			code = append(code, extent{p.Vaddr, p.Memsz})
		}
	}
	return code
}

// sample returns count addresses from all over the code, the same each time, or all that it has.
func (l *layout) sample(count int) (addresses []uint64) {
	var left uint64
	for _, e := range l.code {
		left += e.size / l.alignment
	}
	random := rand.New(rand.NewPCG(1, 1))
	for _, e := range l.code {
		for i := range e.size / l.alignment {
			if random.Uint64N(left) < uint64(count-len(addresses)) {
				addresses = append(addresses, e.address+i*l.alignment)
			}
			left--
		}
	}
	return addresses
}

func (e extent) holds(address uint64) bool { return address-e.address < e.size }

// hasFunctionAt reports whether a symbol with a size covers the address.
func (l *layout) hasFunctionAt(address uint64) bool {
	return slices.ContainsFunc(l.functions, func(e extent) bool { return e.holds(address) })
}

// reaches lets a symbol with no size run up to the next one, or the end of its section.
func (l *layout) reaches(symbol extent, address uint64) bool {
	if symbol.size > 0 || address < symbol.address {
		return symbol.holds(address)
	}
	return slices.ContainsFunc(l.code, func(e extent) bool { return e.holds(symbol.address) && e.holds(address) }) &&
		!slices.ContainsFunc(l.functions, func(e extent) bool { return symbol.address < e.address && e.address <= address })
}

func (l *layout) covers(name string, address uint64) bool {
	return slices.ContainsFunc(l.named[unversioned(name)], func(e extent) bool { return e.holds(address) })
}

func (l *layout) isFunctionAt(name string, address uint64) bool {
	return slices.ContainsFunc(l.named[unversioned(name)], func(e extent) bool { return l.reaches(e, address) })
}

// areAliases reports whether two symbols start at one place, and the first reaches the address.
func (l *layout) areAliases(a, b string, address uint64) bool {
	for _, first := range l.named[unversioned(a)] {
		for _, second := range l.named[unversioned(b)] {
			if first.address == second.address && l.reaches(first, address) {
				return true
			}
		}
	}
	return false
}
