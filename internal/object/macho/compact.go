package macho

import (
	"io"
	"sort"

	"epitaph/internal/object"
)

// compactTable is __unwind_info: an index of pages, each of which lists functions with a 32-bit encoding of
// their frames. Neighbours with one encoding share an entry. See mach-o/compact_unwind_encoding.h.
type compactTable struct {
	*image
	data  *io.SectionReader
	start uint64 // what its addresses count from
	// common is the encodings that all pages share. index has an entry for each page, and then one for the end.
	common, index []byte
}

const indexEntrySize = 12

// compactEntry is a run of functions and their encoding.
type compactEntry struct {
	object.Range
	encoding uint32
}

func (m *image) openCompact() *compactTable {
	s := m.section("__unwind_info")
	if s == nil || !m.hasBytes(s) || len(m.segments) == 0 {
		return nil
	}
	t := &compactTable{image: m, data: section(m.bytes(), s.extent), start: m.segments[0].Address}
	header := object.Fields{Data: m.read(t.data, extent{0, 28})}
	version, common := header.U32(), extent{header.U32(), min(header.U32(), maxEncodings) * 4}
	header.Take(8) // the personalities
	index := extent{header.U32(), min(header.U32(), maxUnwindPages) * indexEntrySize}
	if version != 1 {
		return nil
	}
	t.common, t.index = m.read(t.data, common), m.read(t.data, index)
	return t
}

func (t *compactTable) pages() int { return len(t.index)/indexEntrySize - 1 }

func (t *compactTable) pageStart(i int) uint64 {
	return t.start + uint64(le.Uint32(t.index[i*indexEntrySize:]))
}

// page returns the entries of a page, or none if it is damaged.
func (t *compactTable) page(i int) []compactEntry {
	const regular, compressed, pageSize = 2, 3, 4096
	data := t.read(t.data, extent{uint64(le.Uint32(t.index[i*indexEntrySize+4:])), pageSize})
	if len(data) < 12 {
		return nil
	}
	from := func(field int) object.Fields {
		return object.Fields{Data: data[min(int(le.Uint16(data[field:])), len(data)):]}
	}
	kind, list, own := le.Uint32(data), from(4), from(8).Data
	var entries []compactEntry
	for count := le.Uint16(data[6:]); count > 0 && len(list.Data) > 0; count-- {
		var e compactEntry
		switch word := list.U32(); kind {
		case regular:
			e.Start, e.encoding = t.start+word, uint32(list.U32())
		case compressed:
			encodings, at := t.common, int(word>>24)*4
			if at >= len(encodings) {
				encodings, at = own, at-len(encodings)
			}
			encoding := object.Fields{Data: encodings[min(at, len(encodings)):]}
			e.Start, e.encoding = t.pageStart(i)+word&0xffffff, uint32(encoding.U32())
		default:
			return nil
		}
		if e.End = t.pageStart(i + 1); len(entries) > 0 {
			entries[len(entries)-1].End = e.Start
		}
		entries = append(entries, e)
	}
	return entries
}

func (t *compactTable) at(address uint64) compactEntry {
	i := sort.Search(max(0, t.pages()), func(i int) bool { return t.pageStart(i) > address }) - 1
	if i >= 0 {
		for _, e := range t.page(i) {
			if e.Start <= address && address < e.End {
				return e
			}
		}
	}
	return compactEntry{}
}
