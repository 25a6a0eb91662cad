package dwarf

import (
	"sync"

	"golang.org/x/sync/errgroup"
)

// splits finds the split units of skeletons, by id alone (7.3.2).
type splits struct {
	own   Object // some builds put the package's sections into the debug file
	offer func() []*Object
	pages *pageCache

	once  sync.Once
	mu    sync.Mutex
	files map[uint64]func() *file // by the id of a unit in them
}

// find returns a skeleton's split unit, or nil.
func (s *splits) find(skeleton *unit) *unit {
	s.once.Do(s.index)
	open := s.files[skeleton.root.dwoID]
	if open == nil || skeleton.split != nil {
		return skeleton.split
	}
	units, _ := open().units()
	for _, u := range units {
		if u.root.tag == tagCompileUnit && u.root.dwoID == skeleton.root.dwoID && u.rootErr == nil {
			// A copy, since a file that was linked twice gives two skeletons with one id.
			skeleton.split = &unit{header: u.header, file: u.file, root: u.root}
			skeleton.split.root.skeleton = skeleton
		}
	}
	return skeleton.split
}

func (s *splits) index() {
	s.files = map[uint64]func() *file{}
	objects := []*Object{&s.own}
	if s.offer != nil {
		objects = append(objects, s.offer()...)
	}
	var group errgroup.Group
	group.SetLimit(concurrentReads)
	for _, object := range objects {
		group.Go(func() error {
			f := newFile(*object, ".dwo", s.pages)
			if index := newSection(*object, ".debug_cu_index", s.pages); index.size() > 0 {
				s.addPackage(f, index)
			} else {
				s.addFile(f)
			}
			return nil
		})
	}
	_ = group.Wait() // a damaged file offers no units
}

func (s *splits) add(id uint64, open func() *file) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files[id] = open
}

// addFile adds the units of a .dwo file.
func (s *splits) addFile(f *file) {
	units, _ := f.units()
	for _, u := range units {
		if u.root.tag == tagCompileUnit {
			s.add(u.root.dwoID, func() *file { return f })
		}
	}
}

// addPackage adds the units of a .dwp file (7.3.5).
func (s *splits) addPackage(f *file, index *section) {
	const headerSize = 16
	c := index.at(4)
	p := dwpIndex{section: index, columns: c.uint(4), rows: c.uint(4)}
	slots := c.uint(4)
	if slots > 2*maxUnits || p.rows > slots || p.columns > 16 {
		return
	}
	p.table = headerSize + 12*slots
	rows := index.at(headerSize + 8*slots)
	for range slots {
		id, row := c.uint(8), rows.uint(4)
		if c.err != nil || rows.err != nil {
			return
		}
		if row != 0 && row <= p.rows {
			s.add(id, func() *file { return p.contribution(f, row) })
		}
	}
}

// A dwpIndex is the table in .debug_cu_index: a row of section codes, a row of
// offsets for each unit, and a row of sizes for each unit.
type dwpIndex struct {
	section       *section
	table         uint64
	columns, rows uint64
}

// contribution returns one unit's parts of a package as a file of their own.
func (p dwpIndex) contribution(whole *file, row uint64) *file {
	// Code 8 is .debug_macro in GNU's version 2, whose units never ask for range lists.
	const info, abbrev, locations, strOffsets, rnglists = 1, 3, 5, 6, 8
	c := p.section.at(0)
	cell := func(row, column uint64) uint64 { return c.element(p.section, p.table, row*p.columns+column, 4) }
	part := func(s *section, code uint64) *section {
		for column := range p.columns {
			if cell(0, column) == code {
				return s.part(cell(row, column), cell(p.rows+row, column))
			}
		}
		return s.part(0, 0)
	}
	return &file{
		isSplit: true, str: whole.str, lineStr: whole.lineStr,
		info: part(whole.info, info), abbrev: part(whole.abbrev, abbrev),
		strOffsets: part(whole.strOffsets, strOffsets), rnglists: part(whole.rnglists, rnglists),
		loc: part(whole.loc, locations), loclists: part(whole.loclists, locations), types: whole.types.part(0, 0),
	}
}

// splitBases returns where a split unit's string offsets and range lists start:
// after their headers, which DWARF 4 did not have.
func (u *unit) splitBases() (strOffsets, rnglists uint64) {
	switch {
	case u.version < 5:
		return 0, 0
	case u.offsetSize == 8:
		return 16, 20
	}
	return 8, 12
}
