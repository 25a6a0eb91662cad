package dwarf

import (
	"cmp"
	"slices"
)

// An Inspector reads what lookups pass over: scopes, variables and types. It reads each when it is
// first asked for, and keeps it. Damage makes a thing absent. It is not safe for concurrent use.
type Inspector struct {
	data      *Data
	readers   map[*unit]*entryReader
	dies      map[reference]*die
	functions map[reference]*Function
	types     map[reference]*Type
	indexes   map[*unit]*unitIndex
	typeUnits map[*file]map[uint64]reference
}

// Limits on what an Inspector reads.
const (
	maxSearchedBytes = 16 << 20 // of other units, for one definition
	maxChildren      = 1 << 16  // of one entry
	maxScopeDepth    = 256
	maxBlockSize     = 64 << 10 // of an expression or a constant
	maxLocations     = 1 << 16  // in one list
)

// Inspect reads nothing.
func (d *Data) Inspect() *Inspector {
	return &Inspector{
		data:    d,
		readers: map[*unit]*entryReader{}, dies: map[reference]*die{}, functions: map[reference]*Function{}, types: map[reference]*Type{},
		indexes: map[*unit]*unitIndex{}, typeUnits: map[*file]map[uint64]reference{},
	}
}

// Release lets go of the file's bytes, and keeps what was made of them.
func (in *Inspector) Release() { in.data.pages.clear() }

// The tags that only an Inspector acts on.
const (
	tagArray            = 0x01
	tagParameter        = 0x05
	tagBlock            = 0x0b
	tagMember           = 0x0d
	tagPointer          = 0x0f
	tagReference        = 0x10
	tagSubroutine       = 0x15
	tagTypedef          = 0x16
	tagInheritance      = 0x1c
	tagMemberPointer    = 0x1f
	tagSubrange         = 0x21
	tagBase             = 0x24
	tagConst            = 0x26
	tagEnumerator       = 0x28
	tagVariant          = 0x19
	tagVariantPart      = 0x33
	tagVariable         = 0x34
	tagVolatile         = 0x35
	tagRestrict         = 0x37
	tagUnspecified      = 0x3b
	tagRvalueReference  = 0x42
	tagAtomic           = 0x47
	tagCallSite         = 0x48
	tagCallParameter    = 0x49
	tagGNUParameterPack = 0x4108
	tagGNUCallSite      = 0x4109
	tagGNUCallParameter = 0x410a
)

// The attributes.
const (
	atSibling        = 0x01
	atLocation       = 0x02
	atName           = 0x03
	atByteSize       = 0x0b
	atBitOffset      = 0x0c
	atBitSize        = 0x0d
	atLowPC          = 0x11
	atHighPC         = 0x12
	atDiscriminant   = 0x15
	atDiscrValue     = 0x16
	atConstValue     = 0x1c
	atUpperBound     = 0x2f
	atOrigin         = 0x31
	atArtificial     = 0x34
	atCount          = 0x37
	atMemberLocation = 0x38
	atDeclLine       = 0x3b
	atDeclaration    = 0x3c
	atEncoding       = 0x3e
	atFrameBase      = 0x40
	atSpecification  = 0x47
	atType           = 0x49
	atVtableSlot     = 0x4d
	atRanges         = 0x55
	atSignature      = 0x69
	atDataBitOffset  = 0x6b
	atLinkageName    = 0x6e
	atCallReturnPC   = 0x7d
	atCallValue      = 0x7e
	atCallOrigin     = 0x7f
	atCallTailCall   = 0x82
	atLoclistsBase   = 0x8c
	atMIPSLinkage    = 0x2007
	atGNUCallValue   = 0x2111
	atGNUTailCall    = 0x2115
)

// A die is an entry with all its attributes. A nil one has none.
type die struct {
	reference
	tag         uint16
	hasChildren bool
	attributes  []dieAttribute
	end         uint64 // of its attributes
	children    []*die // nil until they are read
}

type dieAttribute struct {
	name uint16
	value
	block []byte // nil unless the form is a block's
	text  string // once it is read
}

func (d *die) get(name uint16) dieAttribute {
	if d != nil {
		for _, a := range d.attributes {
			if a.name == name {
				return a
			}
		}
	}
	return dieAttribute{}
}

func (d *die) flag(name uint16) bool {
	a := d.get(name)
	return a.form == formFlagPresent || a.n != 0
}

// number fails for an attribute that is computed when the program runs.
func (a dieAttribute) number() (uint64, bool) {
	switch a.form {
	case formData1, formData2, formData4, formData8, formSdata, formUdata, formImplicitConst:
		return a.n, true
	}
	return 0, false
}

func (in *Inspector) reader(at reference) entryReader {
	if in.readers[at.unit] == nil {
		in.readers[at.unit] = at.unit.entries(nil)
	}
	return in.readers[at.unit].fork(at.offset)
}

// die returns nil at the end of a list of children, and after an error.
func (r *entryReader) die() *die {
	offset := r.offset()
	if a := r.next(); a != nil {
		return r.dieOf(a, offset)
	}
	return nil
}

func (r *entryReader) dieOf(a *abbrev, offset uint64) *die {
	d := &die{reference: reference{r.unit, offset}, tag: a.tag, hasChildren: a.hasChildren, attributes: make([]dieAttribute, len(a.attributes))}
	for i, at := range a.attributes {
		read := dieAttribute{name: at.name, value: value{form: at.form}}
		switch at.form {
		case formImplicitConst:
			read.n = uint64(at.constant)
		case formExprloc, formBlock:
			read.block = r.block(r.uleb())
		case formBlock1:
			read.block = r.block(r.uint(1))
		case formBlock2:
			read.block = r.block(r.uint(2))
		case formBlock4:
			read.block = r.block(r.uint(4))
		case formData16:
			read.block = r.block(16)
		default:
			read.value = r.value(r.unit.format, at.form)
		}
		d.attributes[i] = read
	}
	if d.end = r.offset(); r.err != nil {
		return nil
	}
	return d
}

// block copies the next bytes. It gives none of a block that is past the limit.
func (c *cursor) block(size uint64) []byte {
	if size > maxBlockSize {
		c.skip(size)
		return []byte{}
	}
	block := make([]byte, size)
	for i := range block {
		block[i] = c.byte()
	}
	return block
}

func (in *Inspector) dieAt(at reference) *die {
	if at.unit == nil {
		return nil
	}
	if in.dies[at] == nil {
		r := in.reader(at)
		in.dies[at] = r.die()
	}
	return in.dies[at]
}

// skipChildren moves past the children of the entry that was just read.
func (r *entryReader) skipChildren(d *die) {
	if sibling := r.siblingOffset(d.get(atSibling).value); sibling != 0 {
		r.seek(sibling)
		return
	}
	for depth := 1; d.hasChildren && depth > 0 && r.more(); {
		if a := r.next(); a == nil {
			depth--
		} else if r.skipAttributes(a); a.hasChildren {
			depth++
		}
	}
}

func (in *Inspector) children(parent *die) []*die {
	if parent == nil || !parent.hasChildren {
		return nil
	} else if parent.children != nil {
		return parent.children
	}
	children := []*die{}
	r := in.reader(reference{parent.unit, parent.end})
	for child := r.die(); child != nil && len(children) < maxChildren; child = r.die() {
		children = append(children, child)
		r.skipChildren(child)
	}
	parent.children = children
	return children
}

// target returns where an attribute of an entry refers to, or a reference with no unit.
func (in *Inspector) target(d *die, name uint16) reference {
	switch a := d.get(name); {
	case !a.present():
	case a.form == formRefSig8:
		return in.typeUnitsOf(d.unit.file)[a.n]
	default:
		if at, err := d.unit.follow(a.value); err == nil {
			return at
		}
	}
	return reference{}
}

// origin returns the abstract entry or the declaration that an entry completes, or nil.
func (in *Inspector) origin(d *die) *die {
	if d.get(atOrigin).present() {
		return in.dieAt(in.target(d, atOrigin))
	}
	return in.dieAt(in.target(d, atSpecification))
}

// having returns the first of an entry and its origins that has an attribute, or nil.
func (in *Inspector) having(d *die, name uint16) *die {
	for i := 0; d != nil && i < maxReferences; i, d = i+1, in.origin(d) {
		if d.get(name).present() {
			return d
		}
	}
	return nil
}

func (in *Inspector) textOf(d *die, name uint16) text {
	if d == nil {
		return text{}
	}
	r := in.reader(d.reference)
	return d.unit.text(&r.cursor, d.get(name).value)
}

func (t text) read() string {
	if t.section == nil {
		return t.value
	}
	c := t.section.at(t.offset)
	return string(c.cstring())
}

// stringOf reads a string attribute of an entry, or of its origin.
func (in *Inspector) stringOf(d *die, name uint16) string {
	if d = in.having(d, name); d == nil {
		return ""
	}
	a := &d.attributes[slices.IndexFunc(d.attributes, func(a dieAttribute) bool { return a.name == name })]
	if a.text == "" {
		a.text = in.textOf(d, name).read()
	}
	return a.text
}

func (in *Inspector) nameOf(d *die) string { return in.stringOf(d, atName) }

// symbolOf returns a function's linkage name, or its plain one where it has none.
func (in *Inspector) symbolOf(d *die) string {
	return cmp.Or(in.stringOf(d, atLinkageName), in.stringOf(d, atMIPSLinkage), in.nameOf(d))
}

func (in *Inspector) spansOf(d *die) []span {
	r, ranges := in.reader(d.reference), rangeReader{inCode: in.data.inCode}
	e := entry{fieldLowPC: d.get(atLowPC).value, fieldHighPC: d.get(atHighPC).value, fieldRanges: d.get(atRanges).value}
	if spans := ranges.of(d.unit, &r.cursor, &e); r.err == nil {
		return slices.Clip(spans)
	}
	return nil
}

// typeUnitsOf finds the types that -fdebug-types-section moved out of a file's units, by their signatures (7.5.1.3).
func (in *Inspector) typeUnitsOf(f *file) map[uint64]reference {
	if in.typeUnits[f] != nil {
		return in.typeUnits[f]
	}
	found := map[uint64]reference{}
	add := func(u *unit) {
		c := u.file.info.at(u.firstEntry - 8 - uint64(u.offsetSize))
		if signature, offset := c.uint(8), c.uint(u.offsetSize); u.prepare() == nil && offset < u.end-u.start {
			found[signature] = reference{u, u.start + offset}
		}
	}
	// DWARF 4 has a section for them, whose headers do not say that they are longer.
	old := &file{info: f.types, abbrev: f.abbrev, str: f.str, strOffsets: f.strOffsets, lineStr: f.lineStr, addr: f.addr, isSplit: f.isSplit}
	for offset := uint64(0); offset < f.types.size() && len(found) < maxUnits; {
		c := f.types.at(offset)
		h := c.header()
		if h.firstEntry += 8 + uint64(h.offsetSize); c.err != nil || h.firstEntry >= h.end {
			break
		}
		add(old.unitFor(h))
		offset = h.end
	}
	units, _ := f.units()
	for _, u := range units {
		if u.kind == unitType || u.kind == unitSplitType {
			add(u)
		}
	}
	in.typeUnits[f], in.typeUnits[old] = found, found
	return found
}
