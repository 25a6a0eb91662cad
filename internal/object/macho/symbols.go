package macho

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"slices"
	"sort"
	"strings"
	"sync"

	"epitaph/internal/object"
)

// The bits of a symbol's n_type and n_desc.
const (
	stabMask, kindMask, inSection = 0xe0, 0x0e, 0x0e

	thumbDefinition = 0x8
)

// entry is a symbol in code. Mach-O gives it no size.
type entry struct {
	address uint64
	name    uint32 // an offset into the strings
	index   uint32
	thumb   bool
}

func (m *image) symbolSize() uint64 {
	if m.wide {
		return 16
	}
	return 12
}

// HasAllSymbols allows for the one local symbol, "radr://5614542", that Apple's strip leaves.
func (m *image) HasAllSymbols() bool {
	if m.hasDysymtab {
		return m.localSymbols > 1
	}
	return m.symbolTable.size > 0
}

// readEntries returns the symbols in code, by address. Of those at one address the last in the table comes first, as llvm-symbolizer prefers it.
func (m *image) readEntries() (entries []entry) {
	size := m.symbolSize()
	if m.symbolTable.size/size > maxSymbols {
		m.problems.PastLimit(maxSymbols, "term.symbols")
		return nil
	}
	var index uint32
	for done := uint64(0); done < m.symbolTable.size; done += bulkSize {
		data := m.read(m.reader, extent{m.symbolTable.offset + done, min(bulkSize, m.symbolTable.size-done)})
		for ; uint64(len(data)) >= size; data, index = data[size:], index+1 {
			kind, number, value := data[4], int(data[5])-1, object.Fields{Data: data[8:], Wide: m.wide}
			if kind&stabMask != 0 || kind&kindMask != inSection || number < 0 || number >= len(m.sections) {
				continue
			}
			// __mh_execute_header is said to be in __text, and lies before it.
			if s, address := &m.sections[number], value.Word(); s.isCode() && address-s.address < s.size {
				entries = append(entries, entry{address, le.Uint32(data), index, le.Uint16(data[6:])&thumbDefinition != 0})
			}
		}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		if a.address != b.address {
			return cmp.Compare(a.address, b.address)
		}
		return cmp.Compare(b.index, a.index)
	})
	return entries
}

// readStarts returns where each function starts, which strip keeps. The list is the distances between them, from __TEXT on.
func (m *image) readStarts() (starts []uint64) {
	if len(m.segments) == 0 || m.functionStarts.size > maxStartsSize {
		return nil
	}
	address, data := m.segments[0].Address, m.read(m.reader, m.functionStarts)
	for {
		distance, n := binary.Uvarint(data)
		if n <= 0 || distance == 0 || address+distance < address {
			return starts
		}
		address, data = address+distance, data[n:]
		starts = append(starts, m.Arch().CodeAddress(address))
	}
}

// nameAt returns a symbol's name as its language spells it, without the underscore that Mach-O puts first.
func (m *image) nameAt(table *io.SectionReader, offset uint32) string {
	var data []byte
	for size := uint64(256); offset != 0 && size <= maxNameLength && bytes.IndexByte(data, 0) < 0; size *= 16 {
		data = m.read(table, extent{uint64(offset), size})
	}
	switch name := cString(data); {
	case name == "<redacted>", strings.HasPrefix(name, "ltmp"): // a local function in the system's libraries, and an assembler's label
		return ""
	case strings.HasPrefix(name, "_kDart"): // Dart's traces and its ELF files have the underscore too
		return name
	default:
		return strings.TrimPrefix(name, "_")
	}
}

// names returns the table of strings, for reading a few of them.
func (m *image) names() *io.SectionReader { return section(m.bytes(), m.strings) }

// symbols is a symbol table, with what bounds its functions.
type symbols struct {
	*image
	code    object.Ranges
	entries func() []entry
	starts  func() []uint64

	mu     sync.Mutex
	covers map[uint64]*object.Cover // by address
}

// Symbols takes the function starts from the binary, since a dSYM has none.
func (m *image) Symbols(loaded object.Object, layout object.Layout) object.Symbols {
	binary, isMachO := loaded.(*image)
	if !isMachO {
		binary = m
	}
	return &symbols{image: m, code: layout.Code, entries: sync.OnceValue(m.readEntries), starts: sync.OnceValue(binary.readStarts), covers: map[uint64]*object.Cover{}}
}

func (s *symbols) At(addresses []uint64) []*object.Cover {
	s.mu.Lock()
	defer s.mu.Unlock()
	entries, covers := s.entries(), make([]*object.Cover, len(addresses))
	for i, address := range addresses {
		next := sort.Search(len(entries), func(i int) bool { return entries[i].address > address })
		if next == 0 {
			continue
		}
		start := entries[next-1].address
		c, known := s.covers[start]
		if !known {
			c = s.coverBefore(next, s.names())
			s.covers[start] = c
		}
		if c != nil && c.Covers(address) {
			covers[i] = c
		}
	}
	return covers
}

// coverBefore names the code of the entries that stand just before the one with that index, or gives nil.
func (s *symbols) coverBefore(next int, names *io.SectionReader) (c *object.Cover) {
	entries := s.entries()
	start := entries[next-1].address
	first := sort.Search(next, func(i int) bool { return entries[i].address >= start })
	for _, e := range entries[first:min(next, first+maxAliases)] {
		name := s.nameAt(names, e.name)
		switch {
		case name == "":
		case c == nil:
			c = &object.Cover{Symbol: object.Symbol{Name: name, Address: start}, Aliases: []string{name}, Thumb: e.thumb, ModeKnown: true}
			c.Size, c.Unsized = s.sizeBefore(next)
		case !slices.Contains(c.Aliases, name):
			c.Aliases = append(c.Aliases, name)
		}
	}
	return c
}

// sizeBefore ends a function where the next one starts, with a name or not. With neither the
// function starts nor all the symbols, unnamed code may follow any symbol, which so covers one byte.
func (s *symbols) sizeBefore(next int) (size uint64, unsized bool) {
	entries, starts := s.entries(), s.starts()
	start := entries[next-1].address
	code, inCode := s.code.At(start)
	if !inCode || len(starts) == 0 && !s.HasAllSymbols() {
		return 1, true
	}
	end := code.End
	if next < len(entries) {
		end = min(end, entries[next].address)
	}
	if i := sort.Search(len(starts), func(i int) bool { return starts[i] > start }); i < len(starts) {
		end = min(end, starts[i])
	}
	return end - start, len(starts) == 0
}

func (s *symbols) Functions() (functions []object.Symbol) {
	entries, names := s.entries(), s.names()
	if names.Size() <= maxLoadedSize { // the names are in no order, and all are wanted
		names = object.InMemory(s.read(s.reader, s.strings))
	}
	for next := 1; next <= len(entries); next++ {
		if next < len(entries) && entries[next].address == entries[next-1].address {
			continue
		}
		if c := s.coverBefore(next, names); c != nil {
			for _, name := range c.Aliases {
				functions = append(functions, object.Symbol{Name: name, Address: c.Address, Size: c.Size})
			}
		}
	}
	return functions
}

// MayFold is always true: Apple's linker merges identical functions unless it is told not to.
func (s *symbols) MayFold() bool { return true }

// StubTarget goes by the table of indirect symbols, which has an entry for each stub.
func (m *image) StubTarget(address uint64) (name string, isStub bool) {
	for i := range m.sections {
		s := &m.sections[i]
		switch {
		case address-s.address >= s.size || !s.isCode():
		case s.flags&sectionTypeMask == symbolStubs && s.stubSize > 0:
			return m.indirectName(s.firstStub + (address-s.address)/s.stubSize), true
		case s.name == "__stub_helper" || s.name == "__objc_stubs":
			return "", true
		}
	}
	return "", false
}

func (m *image) indirectName(index uint64) string {
	if index >= m.indirectSymbols.size/4 {
		return ""
	}
	slot := object.Fields{Data: m.read(m.bytes(), extent{m.indirectSymbols.offset + 4*index, 4})}
	offset := slot.U32() * m.symbolSize()
	if offset >= m.symbolTable.size { // as are INDIRECT_SYMBOL_LOCAL and INDIRECT_SYMBOL_ABS
		return ""
	}
	symbol := object.Fields{Data: m.read(m.bytes(), extent{m.symbolTable.offset + offset, 4})}
	return m.nameAt(m.names(), uint32(symbol.U32()))
}
