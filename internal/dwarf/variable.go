package dwarf

import (
	"encoding/binary"
	"slices"
)

// Variable is a parameter, a local or a global.
type Variable struct {
	Scope *Scope // nil for a global

	in        *Inspector
	entry     *die
	attribute uint16
	locations []Location
}

// Location is where a variable is from Start up to End: a location description (2.6). GCC
// writes empty ranges too, which tell where it was between two statements that share an instruction.
type Location struct {
	Start, End uint64
	Expression []byte
}

// Name may be empty, as for a parameter that has none.
func (v *Variable) Name() string { return v.in.nameOf(v.entry) }

// Type returns nil if the type cannot be read.
func (v *Variable) Type() *Type { return v.in.typeOf(v.entry) }

// IsParameter tells a parameter from a local.
func (v *Variable) IsParameter() bool { return v.entry.tag == tagParameter }

// IsArtificial is true of what the compiler made up, such as this.
func (v *Variable) IsArtificial() bool { return v.in.having(v.entry, atArtificial).flag(atArtificial) }

// Constant returns the little-endian bytes of a variable that the compiler replaced by its value, or nil.
func (v *Variable) Constant() []byte {
	d := v.in.having(v.entry, atConstValue)
	a := d.get(atConstValue)
	if n, ok := a.number(); ok {
		bytes := binary.LittleEndian.AppendUint64(nil, n)
		if a.form == formSdata || a.form == formImplicitConst {
			return binary.LittleEndian.AppendUint64(bytes, uint64(int64(n)>>63))
		}
		return binary.LittleEndian.AppendUint64(bytes, 0)
	}
	if a.present() && a.block == nil {
		return append([]byte(v.in.textOf(d, atConstValue).read()), 0)
	}
	return a.block
}

// IndexedAddress returns the address that DW_OP_addrx means in the variable's expressions.
func (v *Variable) IndexedAddress(index uint64) (uint64, bool) {
	r := v.in.reader(v.entry.reference)
	return v.entry.unit.indexedAddress(&r.cursor, index), r.err == nil
}

// BaseType returns the type that an operation of the variable's expressions names by its offset.
func (v *Variable) BaseType(offset uint64) *Type {
	u := v.entry.unit
	if offset >= u.end-u.start {
		return nil
	}
	return v.in.typeAt(reference{u, u.start + offset})
}

// LocationAt returns nil where the variable has no location.
func (v *Variable) LocationAt(address uint64) []byte {
	for _, l := range v.Locations() {
		if l.Start <= address && address < l.End {
			return l.Expression
		}
	}
	return nil
}

// Locations returns all of them. A variable that stays in one place has one, for every address.
func (v *Variable) Locations() []Location {
	if v.locations != nil {
		return v.locations
	}
	v.locations = []Location{}
	if !v.entry.get(v.attribute).present() && v.entry.tag == tagVariable {
		// The static local of an inlined function is placed by its abstract entry.
		if origin := v.in.origin(v.entry); origin.get(atLocation).block != nil {
			v.entry = origin
		}
	}
	switch a, u := v.entry.get(v.attribute), v.entry.unit; {
	case !a.present():
	case a.block != nil:
		v.locations = append(v.locations, Location{0, ^uint64(0), a.block})
	case u.version < 5 && u.file.isSplit:
		v.readSplitPairs(u, u.file.loc.at(a.n))
	case u.version < 5:
		v.readPairs(u, u.file.loc.at(a.n))
	case a.form == formLoclistx:
		_, base := u.splitBases() // its header is as long as that of range lists
		if !u.file.isSplit {
			base = v.in.dieAt(reference{u, u.firstEntry}).get(atLoclistsBase).n
		}
		c := u.file.loclists.at(0)
		c.seek(base + c.element(u.file.loclists, base, a.n, u.offsetSize))
		v.readList(u, c)
	default:
		v.readList(u, u.file.loclists.at(a.n))
	}
	v.locations = slices.Clip(v.locations)
	return v.locations
}

// add reads the expression of a list's entry.
func (v *Variable) add(c *cursor, start, end, size uint64) {
	if expression := c.block(size); c.err == nil && start <= end {
		v.locations = append(v.locations, Location{start, end, expression})
	}
}

// readPairs reads a list in .debug_loc (DWARF 4, 2.6.2).
func (v *Variable) readPairs(u *unit, c cursor) {
	base := u.owner().root.baseAddress
	for i := 0; i < maxLocations && c.err == nil; i++ {
		switch low, high := c.uint(u.addressSize), c.uint(u.addressSize); {
		case low == 0 && high == 0:
			return
		case low == u.maxAddress():
			base = high
		default:
			v.add(&c, base+low, base+high, c.uint(2))
		}
	}
}

// Kinds of entry in .debug_loclists (7.7.3). GNU's split DWARF 4 has the first four.
const (
	locationEnd = iota
	locationBaseIndex
	locationIndexIndex
	locationIndexLength
	locationOffsets
	locationDefault
	locationBase
	locationStartEnd
	locationStartLength
	locationGNUViews
)

// readSplitPairs reads a list in .debug_loc.dwo, whose lengths have fixed sizes.
func (v *Variable) readSplitPairs(u *unit, c cursor) {
	for i := 0; i < maxLocations && c.err == nil; i++ {
		switch c.byte() {
		case locationIndexIndex:
			v.add(&c, u.indexedAddress(&c, c.uleb()), u.indexedAddress(&c, c.uleb()), c.uint(2))
		case locationIndexLength:
			start := u.indexedAddress(&c, c.uleb())
			v.add(&c, start, start+c.uint(4), c.uint(2))
		default:
			return
		}
	}
}

// readList reads a list in .debug_loclists (2.6.2).
func (v *Variable) readList(u *unit, c cursor) {
	base := u.owner().root.baseAddress
	for i := 0; i < maxLocations && c.err == nil; i++ {
		switch c.byte() {
		case locationBaseIndex:
			base = u.indexedAddress(&c, c.uleb())
		case locationBase:
			base = c.uint(u.addressSize)
		case locationIndexIndex:
			v.add(&c, u.indexedAddress(&c, c.uleb()), u.indexedAddress(&c, c.uleb()), c.uleb())
		case locationIndexLength:
			start := u.indexedAddress(&c, c.uleb())
			v.add(&c, start, start+c.uleb(), c.uleb())
		case locationOffsets:
			v.add(&c, base+c.uleb(), base+c.uleb(), c.uleb())
		case locationStartEnd:
			v.add(&c, c.uint(u.addressSize), c.uint(u.addressSize), c.uleb())
		case locationStartLength:
			start := c.uint(u.addressSize)
			v.add(&c, start, start+c.uleb(), c.uleb())
		case locationDefault: // no compiler writes one
			c.skip(c.uleb())
		case locationGNUViews:
			c.uleb()
			c.uleb()
		default:
			return
		}
	}
}
