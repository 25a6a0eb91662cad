package elf

import (
	"bytes"
	"cmp"
	"debug/elf"
	"io"
	"iter"
	"slices"
	"sync"

	"epitaph/internal/inflate"
	"epitaph/internal/object"
)

// symtab is one symbol table as the file has it. Nothing of it is kept in memory.
type symtab struct {
	*image
	entries, names *io.SectionReader
}

type rawSymbol struct {
	value, size uint64
	name        uint32
	section     elf.SectionIndex
	info        byte
}

func (s rawSymbol) isFunction() bool {
	return elf.ST_TYPE(s.info) == elf.STT_FUNC || elf.ST_TYPE(s.info) == elf.STT_GNU_IFUNC
}

func (m *image) symbolSize() uint64 { return m.bySize(elf.Sym32Size, elf.Sym64Size) }

func (m *image) symtabSection() *section {
	return m.findSection(func(s section) bool { return s.kind == elf.SHT_SYMTAB && s.size > m.symbolSize() })
}

func (m *image) hasSymtab() bool { return m.symtabSection() != nil }

func (m *image) HasAllSymbols() bool { return m.hasSymtab() || m.section(".gnu_debugdata") != nil }

// fullSymbols returns the table in MiniDebugInfo and .symtab, where the file has them.
func (m *image) fullSymbols() []*symtab {
	return slices.DeleteFunc([]*symtab{m.miniDebugInfo(), m.symtab()}, func(t *symtab) bool { return t == nil })
}

// symtab returns .symtab, or nil.
func (m *image) symtab() *symtab {
	if s := m.symtabSection(); s != nil {
		return m.openSymtab(s)
	}
	return nil
}

// miniImage opens .gnu_debugdata, which is an ELF file in xz, or gives nil.
func (m *image) miniImage() *image {
	s := m.section(".gnu_debugdata")
	if s == nil {
		return nil
	}
	data, err := io.ReadAll(io.NewSectionReader(m.inflater(inflate.XZ, m.slice(s.offset, s.size), maxLoadedSize), 0, maxLoadedSize+1))
	if err != nil {
		m.problems.DamagedBy("term.mini-debug-info", err)
		return nil
	}
	inner, err := newImage(m.problems.File, object.InMemory(data), data, m.inflater)
	if err != nil {
		m.problems.Damaged("term.mini-debug-info")
		return nil
	}
	return inner
}

// miniDebugInfo returns that file's function symbols, which .dynsym lacks.
func (m *image) miniDebugInfo() *symtab {
	inner := m.miniImage()
	if inner == nil {
		return nil
	}
	table := inner.symtab()
	if inner.problems.First().Key != "" {
		m.problems.Damaged("term.mini-debug-info")
	}
	return table
}

// openSymtab returns nil for a table that is damaged.
func (m *image) openSymtab(s *section) *symtab {
	sections := m.sections()
	if s.link >= uint64(len(sections)) || sections[s.link].kind != elf.SHT_STRTAB || s.entrySize != m.symbolSize() {
		m.problems.Damaged("term.symbol-table")
		return nil
	}
	entries, names := m.contents(s), m.contents(&sections[s.link])
	if entries == nil || names == nil || !m.holds(s.offset, s.size) {
		return nil
	}
	t := &symtab{image: m, entries: entries, names: names}
	if t.count() > maxSymbols {
		m.problems.PastLimit(maxSymbols, "term.symbols")
		return nil
	}
	return t
}

func (t *symtab) count() uint64 { return uint64(t.entries.Size()) / t.symbolSize() }

// all yields every symbol with its index.
func (t *symtab) all(yield func(uint32, rawSymbol) bool) {
	index := uint32(0)
	for data := range t.records(t.entries, int(t.symbolSize())) {
		if !yield(index, t.parse(data)) {
			return
		}
		index++
	}
}

// records yields the entries of a table, which it reads through one buffer.
func (m *image) records(table *io.SectionReader, size int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		buffer := make([]byte, min(table.Size(), int64(bulkSize/size*size)))
		for offset := int64(0); offset < table.Size(); offset += int64(len(buffer)) {
			data := m.problems.Read(table, offset, buffer)
			if len(data) == 0 {
				return
			}
			for ; len(data) >= size; data = data[size:] {
				if !yield(data[:size]) {
					return
				}
			}
		}
	}
}

func (t *symtab) parse(b []byte) rawSymbol {
	o := t.order
	if t.wide {
		return rawSymbol{name: o.Uint32(b), info: b[4], section: elf.SectionIndex(o.Uint16(b[6:])), value: o.Uint64(b[8:]), size: o.Uint64(b[16:])}
	}
	return rawSymbol{name: o.Uint32(b), value: uint64(o.Uint32(b[4:])), size: uint64(o.Uint32(b[8:])), info: b[12], section: elf.SectionIndex(o.Uint16(b[14:]))}
}

// nameOf returns the name of the symbol with that index.
func (t *symtab) nameOf(index uint64) string {
	data := t.problems.Read(t.entries, int64(index*t.symbolSize()), make([]byte, t.symbolSize()))
	if uint64(len(data)) < t.symbolSize() {
		return ""
	}
	return t.readStrings(t.names, []uint32{t.parse(data).name})[0]
}

// readStrings returns the strings at some offsets of a string table, merging the
// reads of neighbours. One that is outside the table, or has no end, is empty.
// A long one is cut at maxNameLength.
func (m *image) readStrings(table *io.SectionReader, offsets []uint32) []string {
	order := make([]int32, len(offsets))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(a, b int32) int { return cmp.Compare(offsets[a], offsets[b]) })

	texts := make([]string, len(offsets))
	var group sync.WaitGroup
	slots := make(chan struct{}, parallelReads)
	for len(order) > 0 {
		n := 1
		for n < len(order) && offsets[order[n]]-offsets[order[n-1]] < blockSize && offsets[order[n]]-offsets[order[0]] < bulkSize {
			n++
		}
		run := order[:n]
		order = order[n:]
		slots <- struct{}{}
		group.Go(func() {
			m.readRun(table, offsets, run, texts)
			<-slots
		})
	}
	group.Wait()
	return texts
}

// readRun fills in texts for one run of near offsets. Strings that share an end share their memory.
func (m *image) readRun(table *io.SectionReader, offsets []uint32, run []int32, texts []string) {
	first, last := int64(offsets[run[0]]), int64(offsets[run[len(run)-1]])
	var data []byte
	for _, tail := range []int64{object.HeadSize, maxNameLength} {
		data = m.problems.Read(table, first, make([]byte, max(0, min(last+tail, table.Size())-first)))
		if last-first >= int64(len(data)) || bytes.IndexByte(data[last-first:], 0) >= 0 {
			break
		}
	}
	var text string // the last string found, which ends before data[end]
	end := int64(-1)
	for _, i := range run {
		at := int64(offsets[i]) - first
		if at > end {
			length := bytes.IndexByte(data[min(at, int64(len(data))):], 0)
			if length < 0 && int64(len(data))-at < maxNameLength {
				return
			} else if length < 0 {
				length = len(data) - int(at)
			}
			text, end = string(data[at:][:length]), at+int64(length)
		}
		texts[i] = text[int64(len(text))-(end-at):][:min(end-at, maxNameLength)]
	}
}
