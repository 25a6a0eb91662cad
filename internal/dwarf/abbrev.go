package dwarf

import "sync"

// An abbrev describes the entries that use its code (7.5.3).
type abbrev struct {
	tag         uint16
	hasChildren bool
	hasCode     bool  // it has an address or address ranges
	hasSibling  bool  // it says where its children end
	size        int32 // of all attributes together, or variableSize
	attributes  []attribute
}

type attribute struct {
	name, form uint16
	field      field
	size       int8
	constant   int64 // for DW_FORM_implicit_const
}

// An abbrevTable finds an abbrev by its code.
type abbrevTable struct {
	inOrder []abbrev // codes 1, 2, 3..., as nearly all compilers number them
	others  map[uint64]*abbrev
}

func (t *abbrevTable) find(code uint64) *abbrev {
	if code-1 < uint64(len(t.inOrder)) {
		return &t.inOrder[code-1]
	}
	return t.others[code]
}

func readAbbrevTable(c cursor, f format) (*abbrevTable, error) {
	table := &abbrevTable{others: map[uint64]*abbrev{}}
	var scratch []attribute
	for c.more() {
		code := c.uleb()
		if code == 0 {
			break
		}
		a := c.abbrev(f, scratch[:0])
		scratch, a.attributes = a.attributes, append([]attribute(nil), a.attributes...)
		if code == uint64(len(table.inOrder))+1 {
			table.inOrder = append(table.inOrder, a)
		} else {
			table.others[code] = new(a)
		}
		if len(table.inOrder)+len(table.others) > maxAbbreviations {
			c.failf("more abbreviations than the limit of %d", maxAbbreviations)
		}
	}
	return table, c.err
}

// findAbbrev reads one abbrev without building its table, which is all that a
// unit's first entry needs.
func findAbbrev(c cursor, f format, code uint64) (*abbrev, error) {
	for range maxAbbreviations {
		switch c.uleb() {
		case 0:
			c.failf("no abbreviation %d", code)
			return nil, c.err
		case code:
			a := c.abbrev(f, nil)
			return &a, c.err
		}
		c.skipAbbrev()
	}
	c.failf("more abbreviations than the limit of %d", maxAbbreviations)
	return nil, c.err
}

func (c *cursor) abbrev(f format, attributes []attribute) abbrev {
	a := abbrev{tag: uint16(c.uleb()), hasChildren: c.byte() != 0, attributes: attributes}
	for {
		name, form := c.uleb(), uint16(c.uleb())
		if name == 0 && form == 0 {
			return a
		}
		next := attribute{name: uint16(name), form: form, field: fieldOf(name), size: f.sizeOf(form)}
		if form == formImplicitConst {
			next.constant = c.sleb()
		}
		a.hasCode = a.hasCode || next.field == fieldLowPC || next.field == fieldRanges
		a.hasSibling = a.hasSibling || next.field == fieldSibling
		if a.size == variableSize || next.size == variableSize {
			a.size = variableSize
		} else {
			a.size += int32(next.size)
		}
		if a.attributes = append(a.attributes, next); len(a.attributes) > maxAttributes {
			c.failf("more attributes than the limit of %d", maxAttributes)
		}
	}
}

func (c *cursor) skipAbbrev() {
	c.uleb() // tag
	c.byte() // children
	for {
		// Nearly every name and form is one byte, and GCC puts a root's abbrev after a hundred others.
		window, pos := c.window, c.pos
		for pos+1 < uint64(len(window)) && window[pos] != 0 && window[pos]|window[pos+1] < 0x80 && window[pos+1] != formImplicitConst {
			pos += 2
		}
		c.pos = pos
		name, form := c.uleb(), c.uleb()
		if name == 0 && form == 0 {
			return
		}
		if form == formImplicitConst {
			c.uleb()
		}
	}
}

// abbrevCache keeps tables, which units share after LTO or dwz.
type abbrevCache struct {
	mu     sync.Mutex
	tables map[abbrevKey]func() (*abbrevTable, error)
}

type abbrevKey struct {
	offset uint64
	format format
}

func (a *abbrevCache) table(s *section, offset uint64, f format) (*abbrevTable, error) {
	key := abbrevKey{offset, f}
	a.mu.Lock()
	read := a.tables[key]
	if read == nil {
		if a.tables == nil || len(a.tables) == maxCachedTables {
			a.tables = map[abbrevKey]func() (*abbrevTable, error){}
		}
		read = sync.OnceValues(func() (*abbrevTable, error) { return readAbbrevTable(s.at(offset), f) })
		a.tables[key] = read
	}
	a.mu.Unlock()
	return read()
}
