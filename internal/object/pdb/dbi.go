package pdb

import (
	"bytes"
	"sort"

	"epitaph/internal/object/coff"
)

const dbiHeaderSize = 64

// The streams that the DBI stream's last part lists, by their places in it.
const (
	fpoData          = 0
	omapToSource     = 3
	omapFromSource   = 4
	sectionHeaders   = 5
	frameData        = 9
	originalSections = 10
)

// dbi is the debug information stream: the modules, and where the linker put their parts.
type dbi struct {
	modules  []moduleInfo
	hasLines bool
	// sections are the image's. linked are those that symbols count from, which differ if a tool moved code after linking.
	sections, linked  []coff.Section
	toLinked, toImage addressMap

	stream                                             *stream
	contributions, contributionCount, contributionSize uint32

	publics    publics
	types, ids *types
	fpo        *stream
	frames     *stream
}

type moduleInfo struct{ stream, symbolsSize, oldLinesSize, linesSize uint32 }

func (f *file) readDBI(header coff.Record) *dbi {
	d := &dbi{stream: f.stream(dbiStream), types: newTypes(f.container, typeStream), ids: newTypes(f.container, idStream)}
	d.readModules(d.stream.read(dbiHeaderSize, header.U32(24)))

	const withCOFFSections = 0xeffe0000 + 20140516
	d.contributions, d.contributionSize = dbiHeaderSize+header.U32(24)+4, 28
	if d.stream.peek(d.contributions-4, 4).U32(0) == withCOFFSections {
		d.contributionSize = 32
	}
	d.contributionCount = (max(4, min(header.U32(28), d.stream.size)) - 4) / d.contributionSize

	offset := uint32(dbiHeaderSize)
	for _, size := range []uint32{24, 28, 32, 36, 40, 52} {
		offset += header.U32(size)
	}
	extras := d.stream.read(offset, min(header.U32(48), 64))
	extra := func(place uint32) *stream { return f.stream(extras.U16(2 * place)) }
	const maxSections = 1 << 16
	d.sections = coff.Sections(extra(sectionHeaders).read(0, maxSections*coff.SectionSize))
	d.linked = d.sections
	if original := extra(originalSections); original.size > 0 {
		d.linked = coff.Sections(original.read(0, maxSections*coff.SectionSize))
		d.toLinked, d.toImage = addressMap{extra(omapToSource)}, addressMap{extra(omapFromSource)}
	}
	if len(d.sections) == 0 {
		f.problems.Damaged("term.section-headers")
	}
	d.fpo, d.frames = extra(fpoData), extra(frameData)
	d.publics = newPublics(f, header)
	return d
}

func (d *dbi) readModules(list coff.Record) {
	const fixedSize = 64
	for len(list) >= fixedSize {
		info := moduleInfo{list.U16(34), list.U32(36), list.U32(40), list.U32(44)}
		d.modules, d.hasLines = append(d.modules, info), d.hasLines || info.linesSize > 0
		end := uint32(fixedSize)
		for range 2 { // the object file's name and its library's
			end += uint32(bytes.IndexByte(list.From(end), 0) + 1)
		}
		list = list.From((end + 3) &^ 3)
	}
}

// place is an address as symbols give it: a section's number from 1, and then an offset in it.
type place uint64

func placeOf(section, offset uint32) place { return place(section)<<32 | place(offset) }

// find returns the place of an RVA of the image, or 0.
func (d *dbi) find(rva uint32) place {
	rva = d.toLinked.translate(rva)
	for i, s := range d.linked {
		if rva-s.RVA < s.Size && s.IsCode {
			return placeOf(uint32(i+1), rva-s.RVA)
		}
	}
	return 0
}

// section returns the section of code that a place is in, or nil.
func (d *dbi) section(p place) *coff.Section {
	if i := uint64(p>>32) - 1; i < uint64(len(d.linked)) && d.linked[i].IsCode && uint32(p) < d.linked[i].Size {
		return &d.linked[i]
	}
	return nil
}

// rva is the reverse of find.
func (d *dbi) rva(p place) uint32 {
	if s := d.section(p); s != nil {
		return d.toImage.translate(s.RVA + uint32(p))
	}
	return 0
}

// span is some code.
type span struct {
	start place
	size  uint32
}

func (s span) end() place         { return s.start + place(s.size) }
func (s span) holds(p place) bool { return p-s.start < place(s.size) }

// contribution is the part of a section that came from one section of one module.
type contribution struct {
	span
	module uint32
}

func (d *dbi) contribution(i int) contribution {
	c := d.stream.peek(d.contributions+uint32(i)*d.contributionSize, 18)
	return contribution{span{placeOf(c.U16(0), c.U32(4)), c.U32(8)}, c.U16(16)}
}

func (d *dbi) contributionAt(p place) (contribution, bool) {
	const maxEmpty = 256 // an empty one may come after the one that starts at its place
	next := sort.Search(int(d.contributionCount), func(i int) bool { return d.contribution(i).start > p })
	for i := next - 1; i >= max(0, next-maxEmpty); i-- {
		if c := d.contribution(i); c.size > 0 {
			return c, c.holds(p) && int(c.module) < len(d.modules)
		}
	}
	return contribution{}, false
}

// addressMap is an OMAP table: sorted pairs of RVAs, where the second is 0 for code that has no counterpart. Its zero value changes nothing.
type addressMap struct{ *stream }

func (m addressMap) count() int {
	if m.stream == nil {
		return 0
	}
	return int(m.size / 8)
}

func (m addressMap) pair(i int) (from, to uint32) {
	pair := m.peek(8*uint32(i), 8)
	return pair.U32(0), pair.U32(4)
}

func (m addressMap) translate(rva uint32) uint32 {
	if m.count() == 0 {
		return rva
	}
	if i := sort.Search(m.count(), func(i int) bool { from, _ := m.pair(i); return from > rva }); i > 0 {
		if from, to := m.pair(i - 1); to != 0 {
			return to + rva - from
		}
	}
	return 0
}
