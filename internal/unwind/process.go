package unwind

import (
	"io"
	"math/bits"
	"slices"
	"sort"
	"sync"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/inflate"
	"epitaph/internal/library"
	"epitaph/internal/names"
	"epitaph/internal/platform"
)

// process is the address space of a dump.
type process struct {
	crash    *crash.Crash
	arch     arch.Arch
	roles    arch.Roles
	wordSize int
	calls    library.CallChecker
	modules  []*module // by address
	// hasMap is set if the dump lists all memory that holds code, and not only the modules.
	hasMap bool
	// addressMask has the bits that an address of the process can have.
	addressMask uint64
	trampolines map[uint64]bool
}

// module is a loaded image, with what is at hand of its file.
type module struct {
	*crash.Module
	image   crash.Mapping
	matched *library.Library // may be nil
	// library is that, or else what the dump has of the whole file, or nil.
	library func() *library.Library
	bias    uint64
}

func newProcess(c *crash.Crash, accepted library.Accepted, calls library.CallChecker) *process {
	const narrowestSpace = 1<<39 - 1
	p := &process{crash: c, arch: c.ABI, roles: c.ABI.Roles(), wordSize: c.ABI.PointerSize(), calls: calls, trampolines: map[uint64]bool{}}
	highest := uint64(narrowestSpace)
	for i := range c.Mappings {
		p.hasMap, highest = p.hasMap || c.Mappings[i].IsExecutable() || c.Mappings[i].Perms != "" && c.OS == platform.Windows, max(highest, c.Mappings[i].End.Value-1)
	}
	p.addressMask = 1<<bits.Len64(highest) - 1
	for i, image := range c.Dump.Images {
		m := &module{Module: c.Modules[i], image: image}
		if lib := accepted[m.Module]; lib != nil && m.Bias.Valid && lib.Arch() == p.arch {
			m.matched, m.bias = lib, m.Bias.Value
			m.reachEnd(c.Dump.Images[i+1:])
		}
		m.library = sync.OnceValue(func() *library.Library { return p.libraryOf(m) })
		p.modules = append(p.modules, m)
	}
	return p
}

// reachEnd takes the module's size from its file: lldb records only that of the first segment.
func (m *module) reachEnd(later []crash.Mapping) {
	if code := m.matched.Layout().Code; len(code) > 0 && m.isChecked() {
		end := code[len(code)-1].End + m.bias
		if len(later) == 0 || end <= later[0].Start.Value {
			m.image.End.Value = max(m.image.End.Value, end)
		}
	}
}

// isChecked reports whether an id or the dump vouches for the module's tables.
func (m *module) isChecked() bool { return m.matched == nil || m.Match.IsChecked() }

// libraryOf reads a module out of the dump where no file was given for it. That works for the vdso, and in a core that has all its code.
func (p *process) libraryOf(m *module) *library.Library {
	if m.matched != nil || m.image.Kind != crash.ImageMapping || p.crash.OS == platform.Windows {
		return m.matched
	}
	file := dumpedFile{memory: p.crash.Memory(), base: m.image.Offset.Value}
	hasCode := false
	for i := crash.MappingAt(p.crash.Mappings, m.image.Start.Value); i >= 0 && i < len(p.crash.Mappings) && m.image.Holds(p.crash.Mappings[i].Start.Value); i++ {
		if part := p.crash.Mappings[i]; part.Path == m.image.Path {
			_, isDumped := p.word(part.End.Value - uint64(p.wordSize))
			file.parts, hasCode = append(file.parts, part), hasCode || isDumped && part.IsExecutable()
		}
	}
	if !hasCode {
		return nil
	}
	files, err := library.Open(m.Path, io.NewSectionReader(file, 0, int64(min(m.image.End.Value-m.image.Start.Value, crash.MaxModuleSize))), inflate.Native)
	if err != nil || len(files) != 1 || files[0].Arch() != p.arch {
		return nil
	}
	lib := new(library.Shelf).Library(files[0])
	m.bias = m.image.Start.Value - lib.Layout().Start()
	return lib
}

// dumpedFile is a file as far as its mappings are in the dump.
type dumpedFile struct {
	memory crash.Memory
	parts  []crash.Mapping
	base   uint64 // where the file starts in its archive
}

func (d dumpedFile) ReadAt(p []byte, offset int64) (int, error) {
	for _, part := range d.parts {
		if into := uint64(offset) + d.base - part.Offset.Value; into < part.End.Value-part.Start.Value {
			if n, _ := d.memory.ReadAt(p, part.Start.Value+into); n < len(p) {
				return n, io.EOF
			}
			return len(p), nil
		}
	}
	return 0, io.EOF
}

// place makes a frame's address relative to the module.
func (m *module) place(f *crash.Frame, instruction uint64) {
	pc := f.Address.Value
	if f.Path, f.Module = m.image.Path, crash.ModuleOf(m.image.Path); f.Module == "" {
		m.nameInVDSO(f, instruction)
		return
	}
	f.ID, f.Absolute, f.MapOffset, f.Basis = m.image.ID(), f.Address, m.ArchiveOffset, crash.ImageRelative
	switch {
	case m.image.Kind == crash.ImageMapping:
		f.Address = crash.At(pc - m.image.Start.Value)
	case m.matched != nil:
		f.Address = crash.At(pc - m.bias - m.matched.Layout().Start())
	default:
		f.Address, f.Basis = crash.At(pc-m.image.Start.Value+m.image.Offset.Value), crash.FileOffset
	}
}

// nameInVDSO gives a frame the name that only the dump can, since no file has the kernel's own library.
func (m *module) nameInVDSO(f *crash.Frame, instruction uint64) {
	if m.library == nil || m.library() == nil {
		return
	}
	if symbol := m.library().SymbolsAt([]uint64{instruction - m.bias})[0]; symbol.Name != "" {
		f.Printed = []crash.Location{{Function: names.Demangle(symbol.Name), Offset: crash.At(f.Address.Value - m.bias - symbol.Address), From: crash.FromLog}}
	}
}

// moduleAt may return nil.
func (p *process) moduleAt(address uint64) *module {
	i := sort.Search(len(p.modules), func(i int) bool { return p.modules[i].image.Start.Value > address }) - 1
	if i < 0 || !p.modules[i].image.Holds(address) {
		return nil
	}
	return p.modules[i]
}

// libraryAt returns the library that holds an address and the address in it, or nil.
func (p *process) libraryAt(address uint64) (*library.Library, uint64) {
	if m := p.moduleAt(address); m != nil && m.library() != nil {
		return m.library(), address - m.bias
	}
	return nil, 0
}

// unloadedAt returns the module that last lay where nothing is loaded now, or nil.
func (p *process) unloadedAt(address uint64) *crash.Mapping {
	if i := slices.IndexFunc(p.crash.Dump.Unloaded, func(m crash.Mapping) bool { return m.Holds(address) }); i >= 0 && !p.isCode(address) {
		return &p.crash.Dump.Unloaded[i]
	}
	return nil
}

// isCode reports whether instructions may lie at an address.
func (p *process) isCode(address uint64) bool {
	m := p.moduleAt(address)
	if m != nil && m.matched != nil && m.isChecked() && m.matched.InCode(address-m.bias) {
		return true
	}
	if i := crash.MappingAt(p.crash.Mappings, address); i >= 0 && p.crash.Mappings[i].Perms != "" {
		return p.crash.Mappings[i].IsExecutable()
	}
	// Breakpad text does not say where the code ends. The first bytes of a module are its headers.
	const headersSize = 256
	return m != nil && (m.matched == nil || !m.matched.HasCode() || !m.isChecked()) && address-m.image.Start.Value >= headersSize
}

func (p *process) word(address uint64) (uint64, bool) {
	return crash.ReadUint(p.crash.Memory(), address, p.wordSize)
}

// unsigned takes the signature off a return address. An address that is no code without it either stays as it is.
func (p *process) unsigned(address uint64) uint64 {
	if p.arch != arch.ARM64 {
		return address
	}
	for _, plain := range []uint64{address & p.addressMask, p.arch.StripSignature(address, 0)} {
		if p.isCode(plain) || p.isCode(p.arch.StepBack(plain)) {
			return plain
		}
	}
	return address
}

// stackStart returns the first address from the sp on that the dump has. After an overflow the sp lies below the stack.
func (p *process) stackStart(sp uint64) uint64 {
	for at := sp; at-sp < maxGuardSize; at = arch.PageStart(at) + arch.PageSize {
		i := crash.MappingAt(p.crash.Mappings, at)
		if _, ok := p.word(at); ok && (i < 0 || p.crash.Mappings[i].Perms != "---") {
			return at
		}
	}
	return sp
}

// stackEnd returns the end of the mapping that holds an address, as far as that is known.
func (p *process) stackEnd(address uint64) uint64 {
	if i := crash.MappingAt(p.crash.Mappings, address); i >= 0 {
		return p.crash.Mappings[i].End.Value
	}
	return max(address, address+maxFrameSize)
}

// check says whether a frame stands after a call that leads to the callee.
func (p *process) check(caller, callee *frame) library.CallVerdict {
	pc := caller.pc()
	switch {
	case caller.exact || p.isTrampoline(pc):
		return library.PossibleCall
	case !p.isCode(caller.instruction()) || p.arch == arch.ARM64 && pc%4 != 0 || p.arch == arch.RISCV64 && pc%2 != 0:
		return library.NoCall
	}
	m, below := p.moduleAt(caller.instruction()), p.moduleAt(callee.instruction())
	if m == nil || m.library() == nil {
		return library.UnreadCall
	}
	goal := library.Callee{Here: below == m, Elsewhere: below != m && below != nil, Address: callee.instruction() - m.bias}
	if m.library().HasCode() {
		return p.calls.CheckCall(m.library(), pc-m.bias, goal)
	}
	// Stacks also hold pointers to functions.
	if symbols := m.library().SymbolsAt([]uint64{pc - m.bias, caller.instruction() - m.bias}); symbols[0].Address == pc-m.bias && symbols[1].Name == "" {
		return library.NoCall
	}
	return library.UnreadCall
}
