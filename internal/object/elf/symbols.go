package elf

import (
	"bytes"
	"debug/elf"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"epitaph/internal/names"
	"epitaph/internal/object"
)

// A crash asks for a few dozen addresses, and one pass over a big table finds
// those several times faster than sorting it. The sorted index is built once it pays.
const (
	maxPasses        = 4
	maxPassBatch     = 2048
	minSymbolsToPass = 4096
)

// symbolTables searches a library's ELF symbol tables as one.
type symbolTables struct {
	tables []*symtab // the preferred one last
	code   object.Ranges
	// complete is false for exports alone, where unnamed code may follow any symbol.
	complete bool
	mayFold  func() bool

	sized, unsized func() spans
	passes         atomic.Int32

	mu     sync.Mutex
	covers map[span]*object.Cover
}

func newSymbolTables(dynamic *symtab, full []*symtab, code object.Ranges) *symbolTables {
	s := &symbolTables{code: code, tables: full, complete: len(full) > 0, covers: map[span]*object.Cover{}}
	if dynamic != nil {
		s.tables = slices.Insert(s.tables, 0, dynamic)
	}
	s.sized = sync.OnceValue(func() spans {
		s.passes.Store(maxPasses)
		return s.collect(func(symbol span) bool { return !symbol.unsized })
	})
	s.unsized = sync.OnceValue(s.extendUnsized)
	return s
}

func (s *symbolTables) At(addresses []uint64) []*object.Cover {
	sized := s.sizedAround(addresses)
	found := make([]spans, len(addresses))
	for i, address := range addresses {
		if found[i] = sized.at(address); found[i] == nil {
			if _, inCode := s.code.At(address); inCode {
				found[i] = s.unsized().at(address)
			}
		}
	}
	return s.name(found)
}

// sizedAround returns at least the sized symbols that cover the addresses.
func (s *symbolTables) sizedAround(addresses []uint64) spans {
	var count uint64
	for _, t := range s.tables {
		count += t.count()
	}
	if count < minSymbolsToPass || len(addresses) > maxPassBatch || s.passes.Load() >= maxPasses {
		return s.sized()
	}
	s.passes.Add(1)
	sorted := slices.Sorted(slices.Values(addresses))
	return s.collect(func(symbol span) bool {
		i, _ := slices.BinarySearch(sorted, symbol.start)
		return i < len(sorted) && sorted[i] < symbol.end
	})
}

// collect reads the tables through, and returns the code symbols that keep accepts.
func (s *symbolTables) collect(keep func(span) bool) spans {
	var kept []span
	for number, t := range s.tables {
		for index, raw := range t.all {
			if raw.name == 0 || !t.namesCode(raw) {
				continue
			}
			symbol := t.span(raw)
			symbol.table, symbol.index = uint8(number), index
			if keep(symbol) {
				kept = append(kept, symbol)
			}
		}
	}
	return sortSpans(kept, preferLarger)
}

// namesCode is true for a function, and for an untyped symbol in code, which is what assembly gives.
func (t *symtab) namesCode(s rawSymbol) bool {
	if s.isFunction() {
		return s.section != elf.SHN_UNDEF
	}
	return elf.ST_TYPE(s.info) == elf.STT_NOTYPE && t.inCodeSection(s)
}

func (t *symtab) inCodeSection(s rawSymbol) bool {
	sections := t.sections()
	return int(s.section) < len(sections) && s.section < elf.SHN_LORESERVE && sections[s.section].isCode()
}

func (t *symtab) span(raw rawSymbol) span {
	if t.kind == elf.ET_REL && !t.isKernel() {
		raw.value = t.addressOf(raw)
	}
	s := span{start: raw.value, name: raw.name, indirect: elf.ST_TYPE(raw.info) == elf.STT_GNU_IFUNC, unsized: raw.size == 0}
	// Bit 0 of a function's address marks Thumb or microMIPS code.
	if raw.isFunction() && (t.machine == elf.EM_ARM || t.machine == elf.EM_MIPS) {
		s.start, s.thumb = raw.value&^1, raw.value&1 != 0
	}
	s.end = object.EndOf(s.start, raw.size)
	return s
}

// extendUnsized lets each symbol of size 0 reach to the next symbol. Telling them from
// mapping symbols takes their names, so this waits for an address that nothing else covers.
func (s *symbolTables) extendUnsized() spans {
	candidates := s.collect(func(symbol span) bool { return symbol.unsized && s.sized().at(symbol.start) == nil })
	var kept []span
	for i, name := range s.names(candidates) {
		if name != "" && !isMarker(name) {
			kept = append(kept, candidates[i])
		}
	}
	if len(kept) == 0 {
		return nil
	}
	starts := s.starts(kept)
	for i := range kept {
		symbol := &kept[i]
		if code, ok := s.code.At(symbol.start); ok && s.complete {
			symbol.end = nextAbove(starts, symbol.start, code.End)
		} else if ok {
			symbol.end = symbol.start + 1
		}
	}
	return sortSpans(kept, preferLarger)
}

// starts returns, sorted, where the unsized symbols start and where anything with a size does, data too.
func (s *symbolTables) starts(unsized []span) []uint64 {
	var starts []uint64
	for _, symbol := range unsized {
		starts = append(starts, symbol.start)
	}
	for _, t := range s.tables {
		for _, raw := range t.all {
			if raw.size > 0 && (t.namesCode(raw) || t.inCodeSection(raw)) {
				starts = append(starts, t.span(raw).start)
			}
		}
	}
	slices.Sort(starts)
	return starts
}

// isMarker is true for mapping symbols ("$x", "$d.12", "$xrv64i2p1", Android's "__dl_$t") and local labels.
func isMarker(name string) bool {
	name = strings.TrimPrefix(name, names.LinkerPrefix)
	return strings.HasPrefix(name, ".L") || len(name) > 1 && name[0] == '$' && strings.IndexByte("adtx", name[1]) >= 0
}

// names reads the symbols' names.
func (s *symbolTables) names(symbols []span) []string {
	names := make([]string, len(symbols))
	for number, t := range s.tables {
		var offsets []uint32
		var places []int
		for i, symbol := range symbols {
			if int(symbol.table) == number {
				offsets, places = append(offsets, symbol.name), append(places, i)
			}
		}
		for i, name := range t.readStrings(t.names, offsets) {
			names[places[i]] = name
		}
	}
	return names
}

// name turns each group of aliases into a cover, with one batch of reads for the new ones.
func (s *symbolTables) name(groups []spans) []*object.Cover {
	s.mu.Lock()
	defer s.mu.Unlock()
	var fresh []spans
	var wanted []span
	for _, group := range groups {
		if _, known := s.covers[group.key()]; !known && group != nil {
			s.covers[group.key()] = nil
			fresh, wanted = append(fresh, group), append(wanted, group...)
		}
	}
	names := s.names(wanted)
	for _, group := range fresh {
		s.covers[group.key()] = newCover(group, names[:len(group)])
		names = names[len(group):]
	}
	covers := make([]*object.Cover, len(groups))
	for i, group := range groups {
		covers[i] = s.covers[group.key()]
	}
	return covers
}

// key is the same for a group of aliases in whichever index it was found.
func (s spans) key() span {
	if len(s) == 0 {
		return span{}
	}
	key := s[len(s)-1]
	key.outer = int32(len(s))
	return key
}

func newCover(group spans, names []string) *object.Cover {
	var c *object.Cover
	seen := make(map[string]bool, len(names))
	for i, symbol := range slices.Backward(group) {
		if names[i] == "" || seen[names[i]] {
			continue
		}
		if c == nil {
			c = &object.Cover{Symbol: symbol.named(names[i]), Unsized: symbol.unsized, Thumb: symbol.thumb}
			c.ModeKnown = c.Thumb || !c.Unsized // An untyped label has no Thumb bit, whichever code follows it.
		}
		c.Aliases, seen[names[i]] = append(c.Aliases, names[i]), true
	}
	return c
}

func (s span) named(name string) object.Symbol {
	return object.Symbol{Name: name, Address: s.start, Size: s.end - s.start, Indirect: s.indirect}
}

func (s *symbolTables) Functions() []object.Symbol {
	all := slices.Concat(s.sized(), s.unsized())
	symbols := make([]object.Symbol, 0, len(all))
	for i, name := range s.names(all) {
		if name != "" && all[i].end > all[i].start {
			symbols = append(symbols, all[i].named(name))
		}
	}
	return symbols
}

func (s *symbolTables) MayFold() bool { return s.mayFold() }

// linkerMayFold is false for a file of a GNU toolchain with no other linker's mark, since
// GNU ld cannot fold code. DWARF cannot tell: lld points a folded function's entry away from the code.
func (m *image) linkerMayFold() bool {
	comment := m.record(".comment")
	says := func(word string) bool { return bytes.Contains(comment, []byte(word)) }
	gnu := says("GCC") || m.section(".note.ABI-tag") != nil
	return !gnu || says("LLD") || says("mold") || m.section(".note.gnu.gold-version") != nil
}

// Symbols joins the file's own tables to the exports of the one that is loaded.
func (m *image) Symbols(loaded object.Object, layout object.Layout) object.Symbols {
	if m.isKernel() {
		return m.kernelSymbols()
	}
	exporter, isELF := loaded.(*image)
	if !isELF {
		exporter = m
	}
	s := newSymbolTables(exporter.dynamicSymbols(), m.fullSymbols(), layout.Code)
	s.mayFold = sync.OnceValue(m.linkerMayFold)
	return s
}
