package elf

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"

	"epitaph/internal/message"
	"epitaph/internal/object"
)

const (
	machineAscend = elf.Machine(0x1029)
	machineOffset = 18 // of e_machine in the ELF header
)

func (m *image) isKernel() bool { return m.machine == machineAscend && m.wide }

// isUnorderedKernel is true for a kernel with no byte order set, which CANN's runtime reads as little-endian.
func isUnorderedKernel(header []byte) bool {
	return elf.Data(header[elf.EI_DATA]) == elf.ELFDATANONE && elf.Machine(binary.LittleEndian.Uint16(header[machineOffset:])) == machineAscend
}

// applyKernelRelocation patches the start of place. The kinds were found by
// comparing object files with the kernels linked from them.
func (m *image) applyKernelRelocation(place []byte, kind uint32, value uint64) bool {
	switch {
	case kind == 0:
	case kind == 0x101 && len(place) >= 8:
		m.order.PutUint64(place, value)
	case kind == 0x102 && len(place) >= 4:
		m.order.PutUint32(place, uint32(value))
	case (kind == 0x144 || kind == 0x152) && len(place) >= 2:
		m.order.PutUint16(place, m.order.Uint16(place)+uint16(value))
	case (kind == 0x148 || kind == 0x156) && len(place) >= 2:
		m.order.PutUint16(place, m.order.Uint16(place)-uint16(value))
	default:
		return false
	}
	return true
}

// embeddedKernels searches the sections in which host libraries keep kernels. What
// stands before and between the kernels is not documented, so they are found by their headers.
func (m *image) embeddedKernels() (kernels []object.Guest) {
	var searched int64
	for _, s := range m.sections() {
		if !s.hasBytes() || !strings.HasPrefix(s.name, ".ascend.kernel.") && s.name != ".aicore_binary" && s.name != "__aicore_rel_binary" {
			continue
		}
		r := m.slice(s.offset, s.size)
		if searched += r.Size(); searched > m.reader.Size() {
			m.problems.Damaged("term.section-headers")
			break
		}
		for i, start := range m.kernelStarts(r) {
			if len(kernels) == maxKernels {
				m.problems.PastLimit(maxKernels, "term.embedded-kernels")
				return kernels
			}
			name := m.problems.File + "!" + s.name
			if i > 0 {
				name += fmt.Sprintf("#%d", i+1)
			}
			rest := io.NewSectionReader(r, start, r.Size()-start)
			kernel, err := Open(object.Source{Name: name, Reader: rest, Head: m.problems.Read(rest, 0, make([]byte, object.HeadSize)), Inflater: m.inflater})
			if err != nil {
				m.problems.DamagedBy("term.embedded-kernels", err)
				continue
			}
			kernels = append(kernels, object.Guest{Object: kernel[0], Name: name, Size: rest.Size()})
		}
	}
	return kernels
}

func (m *image) kernelStarts(r *io.SectionReader) (starts []int64) {
	const overlap = machineOffset + 1 // a header that starts in one piece is whole in it
	buffer := make([]byte, min(r.Size(), bulkSize+overlap))
	for offset := int64(0); offset < r.Size() && len(starts) <= maxKernels; offset += bulkSize {
		data := m.problems.Read(r, offset, buffer)
		for at := 0; ; at++ {
			n := bytes.Index(data[at:], []byte(elf.ELFMAG))
			if at += n; n < 0 || len(data)-at <= overlap {
				break
			}
			if order := byteOrder(data[at:]); order != nil && elf.Machine(order.Uint16(data[at+machineOffset:])) == machineAscend {
				starts = append(starts, offset+int64(at))
			}
		}
	}
	return starts
}

// dropped counts the symbols that CANN's rules leave out, by cause.
type dropped map[message.Key]uint64

const (
	notFunction message.Key = "term.dropped-not-function"
	undefined   message.Key = "term.dropped-undefined"
	noSection   message.Key = "term.dropped-no-section"
	noName      message.Key = "term.dropped-no-name"
	inBadTable  message.Key = "term.dropped-bad-table"
)

// kernelTables is an object.Selective.
type kernelTables struct {
	*symbolTables
	drops dropped
}

func (k kernelTables) MayFold() bool { return false }

func (k kernelTables) WhyEmpty() message.Message {
	var total uint64
	var causes message.Message
	for _, cause := range []message.Key{notFunction, undefined, noSection, noName, inBadTable} {
		if total += k.drops[cause]; k.drops[cause] > 0 {
			causes = message.Key("term.list").With(message.Args{message.Term: causes, message.OtherTerm: cause.With(message.Args{message.Count: k.drops[cause]})})
		}
	}
	return message.KernelNoSymbols.With(message.Args{message.Count: total, message.Term: causes})
}

// kernelSymbols reads a kernel's functions by the rules of CANN's locator. They come from .symtab and
// .dynsym both, less those that are undefined, in no valid section or have no valid name. Of those that cover
// an address, the one that starts last wins, and then the smaller.
func (m *image) kernelSymbols() kernelTables {
	const maxTables = 16
	drops := dropped{}
	s := newSymbolTables(nil, nil, nil)
	var kept []span
	var homes []elf.SectionIndex
	for _, table := range m.sections() {
		if table.kind != elf.SHT_SYMTAB && table.kind != elf.SHT_DYNSYM || len(s.tables) == maxTables {
			continue
		}
		t := m.openSymtab(&table)
		if t == nil {
			drops[inBadTable] += max(1, table.size/m.symbolSize()) - 1
			continue
		}
		for index, raw := range t.all {
			if index > 0 && m.acceptKernelSymbol(raw, drops) {
				raw.value = m.addressOf(raw)
				symbol := t.span(raw)
				symbol.table, symbol.index = uint8(len(s.tables)), index
				kept, homes = append(kept, symbol), append(homes, raw.section)
			}
		}
		s.tables = append(s.tables, t)
	}

	named := 0
	for i, name := range s.names(kept) {
		if name != "" {
			kept[named], homes[named] = kept[i], homes[i]
			named++
		}
	}
	drops[noName] = uint64(len(kept) - named)
	index := sortSpans(m.extendInSections(kept[:named], homes), preferSmaller)
	s.sized, s.unsized = func() spans { return index }, func() spans { return nil }
	s.passes.Store(maxPasses)
	return kernelTables{s, drops}
}

func (m *image) acceptKernelSymbol(raw rawSymbol, drops dropped) bool {
	switch {
	case !raw.isFunction():
		drops[notFunction]++
	case raw.section == elf.SHN_UNDEF:
		drops[undefined]++
	case int(raw.section) >= len(m.sections()) || raw.section >= elf.SHN_LORESERVE:
		drops[noSection]++
	default:
		return true
	}
	return false
}

// extendInSections lets a symbol of size 0 reach to the next one of its section, or to the section's end.
func (m *image) extendInSections(symbols []span, homes []elf.SectionIndex) []span {
	starts := map[elf.SectionIndex][]uint64{}
	for i, symbol := range symbols {
		starts[homes[i]] = append(starts[homes[i]], symbol.start)
	}
	for _, list := range starts {
		slices.Sort(list)
	}
	for i := range symbols {
		if symbol, home := &symbols[i], &m.sections()[homes[i]]; symbol.unsized {
			symbol.end, symbol.unsized = max(symbol.start, nextAbove(starts[homes[i]], symbol.start, object.EndOf(home.address, home.size))), false
		}
	}
	return symbols
}

func preferSmaller(a, b span) int { return cmp.Or(cmp.Compare(b.end, a.end), preferLarger(a, b)) }
