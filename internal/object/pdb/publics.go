package pdb

import (
	"sort"

	"epitaph/internal/arch"
	"epitaph/internal/object"
	"epitaph/internal/object/coff"
)

// publics are the linker's names for what object files share. They are all that a stripped PDB has, and the only mangled names in any.
type publics struct {
	arch           arch.Arch
	index, records *stream
	// byAddress is the offset in index of count offsets in records.
	byAddress uint32
	count     int
}

func newPublics(f *file, dbiHeader coff.Record) publics {
	const headerSize = 28
	p := publics{arch: f.arch, index: f.stream(dbiHeader.U16(16)), records: f.stream(dbiHeader.U16(20))}
	header := p.index.read(0, headerSize)
	p.byAddress, p.count = headerSize+header.U32(0), int(min(header.U32(4), p.index.size)/4)
	return p
}

func (p *publics) offset(i int) uint32 { return p.index.peek(p.byAddress+4*uint32(i), 4).U32(0) }

func (p *publics) place(i int) place {
	record := p.records.peek(p.offset(i), 14)
	return placeOf(record.U16(12), record.U32(8))
}

func (p *publics) name(i int) string {
	if kind, body := p.records.record(p.offset(i)); kind == symPublic {
		return coff.Undecorate(p.arch, body.Text(10))
	}
	return ""
}

// after returns the index of the first that lies above a place.
func (p *publics) after(at place) int {
	return sort.Search(p.count, func(i int) bool { return p.place(i) > at })
}

// namesBefore returns the names of those at a place, which end at an index.
func (p *publics) namesBefore(next int, at place) (names []string) {
	for i := next - 1; i >= max(0, next-maxAliases) && p.place(i) == at; i-- {
		if name := p.name(i); name != "" && name[0] != '.' { // MinGW's ".weak.f.default"
			names = append(names, name)
		}
	}
	return names
}

// maxAliases is how many names of one address are read.
const maxAliases = 4 * object.MaxFolded
