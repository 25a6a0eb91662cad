package dwarf

import (
	"cmp"
	"errors"
	"slices"
	"sync"
)

// A file is a set of sections, and the units found in them so far.
type file struct {
	info, abbrev, str, strOffsets, rnglists *section
	line, lineStr, addr, ranges, aranges    *section
	loc, loclists, types                    *section

	isSplit    bool
	supplement *file
	abbrevs    abbrevCache

	mu       sync.Mutex
	byOffset map[uint64]*unit

	walkOnce sync.Once
	all      []*unit // in order
	damage   error   // the first that the walk met
}

// newFile takes ".dwo" as the suffix of a split file's sections.
func newFile(object Object, suffix string, pages *pageCache) *file {
	open := func(name string) *section { return newSection(object, ".debug_"+name+suffix, pages) }
	return &file{
		info: open("info"), abbrev: open("abbrev"), str: open("str"), strOffsets: open("str_offsets"),
		rnglists: open("rnglists"), line: open("line"), lineStr: open("line_str"), addr: open("addr"),
		ranges: open("ranges"), aranges: open("aranges"), loc: open("loc"), loclists: open("loclists"), types: open("types"),
		isSplit: suffix != "",
	}
}

// unitFor returns the one unit that stands for a header.
func (f *file) unitFor(h header) *unit {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.byOffset == nil {
		f.byOffset = map[uint64]*unit{}
	}
	if f.byOffset[h.start] == nil {
		f.byOffset[h.start] = &unit{header: h, file: f}
	}
	return f.byOffset[h.start]
}

// unitAt returns the unit that starts at an offset, prepared.
func (f *file) unitAt(offset uint64) (*unit, error) {
	f.mu.Lock()
	u := f.byOffset[offset]
	f.mu.Unlock()
	c := f.info.at(offset)
	if u == nil {
		h := c.header()
		if c.err != nil {
			return nil, c.err
		}
		u = f.unitFor(h)
	}
	return u, u.prepareFrom(c)
}

var errNoUnit = errors.New("a reference leads to no unit")

// unitHolding returns the unit that an entry is in, prepared.
func (f *file) unitHolding(offset uint64) (*unit, error) {
	units, _ := f.units()
	i, _ := slices.BinarySearchFunc(units, offset, func(u *unit, offset uint64) int { return cmp.Compare(u.end-1, offset) })
	if i == len(units) || offset < units[i].firstEntry {
		return nil, f.info.errorAt(offset, errNoUnit)
	}
	return units[i], units[i].prepare()
}

// units returns all units in order, and the first damage between them.
func (f *file) units() ([]*unit, error) {
	f.walkOnce.Do(f.walk)
	return f.all, f.damage
}
