package pe

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"sync"

	"epitaph/internal/object"
	"epitaph/internal/object/coff"
)

const symbolSize = 18

type symbol struct {
	rva  uint32
	name string
}

// symbols are the COFF symbols, or in a file that has none the exports. Neither has sizes.
type symbols struct {
	// loaded has the code and the unwind table, which a separate debug file lacks.
	loaded *image
	sorted []symbol
	// isWhole is set if every function has a symbol, so that each ends at the next.
	isWhole bool
	covers  *sync.Map // by RVA
}

// HasAllSymbols reads no symbol.
func (m *image) HasAllSymbols() bool { return m.symbolTable != 0 && m.symbolCount > 0 }

func (m *image) Symbols(loaded object.Object, _ object.Layout) object.Symbols {
	s := *m.symbols()
	if binary, ok := loaded.(*image); ok && binary != m {
		s.loaded, s.covers = binary, &sync.Map{}
	}
	return &s
}

func (m *image) readSymbols() *symbols {
	list := m.readCOFFSymbols()
	isWhole := len(list) > 0
	if !isWhole {
		list = m.readExports()
	}
	slices.SortStableFunc(list, func(a, b symbol) int { return cmp.Compare(a.rva, b.rva) })
	return &symbols{loaded: m, sorted: slices.Compact(list), isWhole: isWhole, covers: &sync.Map{}}
}

func (m *image) readCOFFSymbols() (list []symbol) {
	const function, external = 0x20, 2
	if !m.HasAllSymbols() {
		return nil
	}
	table := m.read(m.reader, m.symbolTable, uint32(min(uint64(m.symbolCount)*symbolSize, maxTableSize+1)))
	names := string(m.read(m.reader, m.stringTable(), m.read(m.reader, m.stringTable(), 4).U32(0)))
	for ; len(table) >= symbolSize; table = table.From(symbolSize * (1 + uint32(table[17]))) {
		number := int(table.U16(12))
		if number == 0 || number > len(m.sections) || table.U16(14) != function && table[16] != external {
			continue
		}
		name := table[:8].Text(0)
		if table.U32(0) == 0 {
			name = names[min(uint64(table.U32(4)), uint64(len(names))):]
			name, _, _ = strings.Cut(name[:min(len(name), maxNameSize)], "\x00")
		}
		if s := m.sections[number-1]; s.IsCode && table.U32(8) < s.Size && name != "" && name[0] != '.' {
			list = append(list, symbol{s.RVA + table.U32(8), coff.Undecorate(m.arch, name)})
		}
	}
	return list
}

// readExports leaves out data, exports with no name, and forwarders, whose address is that of a string in the table.
func (m *image) readExports() (list []symbol) {
	const maxExports = 1 << 16
	start, size := m.directory(exportTable)
	if start == 0 {
		return nil
	}
	header := m.at(start, 40)
	count := min(header.U32(24), maxExports)
	addresses, names, ordinals := m.at(header.U32(28), 4*min(header.U32(20), maxExports)), m.at(header.U32(32), 4*count), m.at(header.U32(36), 2*count)
	total := 0
	for i := uint32(0); i < min(names.Len()/4, ordinals.Len()/2) && total < maxTableSize; i++ {
		rva := addresses.U32(4 * ordinals.U16(2*i))
		if rva-start < size || m.codeSection(rva) == nil {
			continue
		}
		// Only a name of __stdcall or __fastcall keeps its decoration here.
		name := m.text(names.U32(4 * i))
		if total += len(name); strings.Contains(name, "@") {
			name = coff.Undecorate(m.arch, name)
		}
		if name != "" {
			list = append(list, symbol{rva, name})
		}
	}
	return list
}

func (s *symbols) MayFold() bool { return !s.isWhole } // MSVC's linker folds by default, and MinGW's do not

func (s *symbols) At(addresses []uint64) []*object.Cover {
	covers := make([]*object.Cover, len(addresses))
	for i, address := range addresses {
		rva, ok := s.loaded.rva(address)
		if next := sort.Search(len(s.sorted), func(i int) bool { return s.sorted[i].rva > rva }); ok && next > 0 {
			if cover := s.before(next); cover.Covers(address) {
				covers[i] = cover
			}
		}
	}
	return covers
}

// before returns the function of the symbols that end at an index.
func (s *symbols) before(next int) *object.Cover {
	start := s.sorted[next-1].rva
	if cover, known := s.covers.Load(start); known {
		return cover.(*object.Cover)
	}
	cover := &object.Cover{Symbol: object.Symbol{Name: s.sorted[next-1].name, Address: s.loaded.base + uint64(start)}}
	for i := next - 1; i >= 0 && s.sorted[i].rva == start && len(cover.Aliases) <= object.MaxFolded; i-- {
		cover.Aliases = append(cover.Aliases, s.sorted[i].name)
	}
	limit := start + 1
	if section := s.loaded.codeSection(start); section != nil {
		limit = section.RVA + section.Size
	}
	if next < len(s.sorted) {
		limit = min(limit, s.sorted[next].rva)
	}
	end, known := s.loaded.tableEnd(start)
	switch {
	case known:
	case s.isWhole:
		end, cover.Unsized = min(limit, s.loaded.nextFunction(start)), true
	default:
		end = s.loaded.leafEnd(start, limit)
	}
	cover.Size = uint64(min(end, limit) - start)
	kept, _ := s.covers.LoadOrStore(start, cover)
	return kept.(*object.Cover)
}

func (s *symbols) Functions() (functions []object.Symbol) {
	for next := len(s.sorted); next > 0; {
		function := s.before(next).Symbol
		for start := s.sorted[next-1].rva; next > 0 && s.sorted[next-1].rva == start; next-- {
			function.Name = s.sorted[next-1].name
			functions = append(functions, function)
		}
	}
	return functions
}
