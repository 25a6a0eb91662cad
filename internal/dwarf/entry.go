package dwarf

// An entry holds the fields of one debugging information entry.
type entry [fieldCount]value

// An entryReader walks the entries of one unit.
type entryReader struct {
	cursor
	unit    *unit
	abbrevs *abbrevTable
}

// entries returns a reader at the unit's first entry. It loads the unit into
// buffer, or with none reads by pages.
func (u *unit) entries(buffer []byte) *entryReader {
	r := &entryReader{cursor: u.file.info.at(u.start), unit: u}
	if buffer != nil {
		r.cursor = u.file.info.load(u.start, buffer)
	}
	r.limit(u.end - u.start)
	r.seek(u.firstEntry)
	var err error
	r.abbrevs, err = u.file.abbrevs.table(u.file.abbrev, u.abbrevOffset, u.format)
	r.adopt(err)
	return r
}

// fork returns a second reader of the same unit.
func (r *entryReader) fork(offset uint64) entryReader {
	fork := *r
	fork.seek(offset)
	return fork
}

// next starts the next entry, whose attributes must then be read or skipped.
// It returns nil at the end of a list of children, and after an error.
func (r *entryReader) next() *abbrev {
	code := r.uleb()
	if code == 0 {
		return nil
	}
	a := r.abbrevs.find(code)
	if a == nil {
		r.failf("no abbreviation %d", code)
	}
	return a
}

func (c *cursor) readAttributes(f format, a *abbrev, e *entry) {
	*e = entry{}
	for _, at := range a.attributes {
		switch {
		case at.form == formImplicitConst:
			e[at.field] = value{at.form, uint64(at.constant)}
		case at.field == ignored && at.size != variableSize:
			c.pos += uint64(at.size)
		case at.field == fieldLowPC && at.form == formExprloc:
			e[at.field] = c.addressExpression()
		default:
			e[at.field] = c.value(f, at.form)
		}
	}
}

// addressExpression reads the low_pc that LLVM writes with -minimize-addr-in-v5=Expressions, as the form that it has
// for the same sum: DW_OP_addrx, and unless the offset is 0, DW_OP_const4u and DW_OP_plus.
func (c *cursor) addressExpression() value {
	const opAddrx, opGNUAddrIndex, opConst4u, opPlus = 0xa1, 0xfb, 0x0c, 0x22
	size := c.uleb()
	end := c.offset() + size
	op := c.byte()
	v, known := value{formLLVMAddrxOffset, c.uleb() << 32}, op == opAddrx || op == opGNUAddrIndex
	if c.offset() < end {
		known = known && c.byte() == opConst4u
		v.n |= c.uint(4)
		known = known && c.byte() == opPlus
	}
	if !known || c.offset() != end {
		c.failf("an address has an expression that is no sum")
	}
	return v
}

func (r *entryReader) read(a *abbrev, e *entry) { r.readAttributes(r.unit.format, a, e) }

func (r *entryReader) skipAttributes(a *abbrev) {
	if a.size != variableSize {
		r.pos += uint64(a.size)
		return
	}
	for _, at := range a.attributes {
		if at.size != variableSize {
			r.pos += uint64(at.size)
		} else {
			r.value(r.unit.format, at.form)
		}
	}
}

// skipToSibling skips an entry's attributes, and returns the offset after its
// children, or 0 if the entry does not give it. GCC's entries do; Clang's do not.
func (r *entryReader) skipToSibling(a *abbrev) uint64 {
	if !a.hasSibling {
		r.skipAttributes(a)
		return 0
	}
	var sibling value
	for _, at := range a.attributes {
		switch {
		case at.field == fieldSibling:
			sibling = r.value(r.unit.format, at.form)
		case at.size != variableSize:
			r.pos += uint64(at.size)
		default:
			r.value(r.unit.format, at.form)
		}
	}
	return r.siblingOffset(sibling)
}

// siblingOffset returns 0 unless v leads forwards within the unit.
func (r *entryReader) siblingOffset(v value) uint64 {
	if offset := r.unit.start + v.n; isLocalReference(v.form) && r.offset() < offset && offset <= r.end {
		return offset
	}
	return 0
}

func isLocalReference(form uint16) bool { return formRef1 <= form && form <= formRefUdata }

// checkDepth fails the reader if entries nest too deep.
func (r *entryReader) checkDepth(depth int) {
	if depth > maxDepth {
		r.failf("entries nest deeper than the limit of %d", maxDepth)
	}
}
