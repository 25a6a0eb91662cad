package dwarf

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"strings"
)

// Type is a type of the source. Its methods take nil for void, or for a type that could not be read.
type Type struct {
	in    *Inspector
	entry *die
	// dimension is which of an array's subranges this is: int[2][3] is an array of arrays with one entry.
	dimension int

	resolved *Type
	members  []Member
	spelled  string
	scopes   *string
}

// Kind says what values a type has, under its typedefs and qualifiers.
type Kind uint8

// The kinds.
const (
	Other Kind = iota // void, or one that is not understood
	Signed
	Unsigned
	Boolean
	Float
	Enum
	Pointer
	Reference
	Struct
	Union
	Array
	Subroutine
)

// Member is a field or a base class. Offset counts bytes from the start of the object.
type Member struct {
	Name   string
	Type   *Type
	Offset uint64
	IsBase bool
	// BitSize is 0 unless the member is a bit field, which starts BitOffset bits above Offset.
	BitOffset, BitSize uint64
}

// Enumerator is one named value of an enum.
type Enumerator struct {
	Name  string
	Value uint64
}

// typeOf returns the type that an entry, or its origin, has.
func (in *Inspector) typeOf(d *die) *Type { return in.typeAt(in.target(in.having(d, atType), atType)) }

func (in *Inspector) typeAt(at reference) *Type {
	t, known := in.types[at]
	if !known {
		d := in.dieAt(at)
		if d.get(atSignature).present() {
			d = cmp.Or(in.dieAt(in.target(d, atSignature)), d)
		}
		if d != nil {
			t = &Type{in: in, entry: d}
		}
		in.types[at] = t
	}
	return t
}

func (t *Type) inner() *Type { return t.in.typeOf(t.entry) }

// Resolved returns the type under the typedefs and qualifiers.
func (t *Type) Resolved() *Type {
	for range maxReferences {
		if t == nil {
			return nil
		}
		switch t.entry.tag {
		case tagTypedef, tagConst, tagVolatile, tagRestrict, tagAtomic:
			t = t.inner()
		default:
			return t
		}
	}
	return nil
}

// defined is Resolved, but looks in other units for a class that this one only declares.
func (t *Type) defined() *Type {
	if t = t.Resolved(); t == nil || !t.entry.flag(atDeclaration) {
		return t
	}
	if t.resolved == nil {
		t.resolved = cmp.Or(t.in.typeAt(t.in.definitionOf(t.entry)), t)
	}
	return t.resolved
}

// Kind looks under typedefs and qualifiers, as do the methods below.
func (t *Type) Kind() Kind {
	if t = t.Resolved(); t == nil {
		return Other
	}
	switch t.entry.tag {
	case tagBase:
		return kindOfEncoding(t.entry.get(atEncoding).n)
	case tagEnum:
		return Enum
	case tagPointer, tagUnspecified: // nullptr_t
		return Pointer
	case tagReference, tagRvalueReference:
		return Reference
	case tagStructure, tagClass:
		return Struct
	case tagUnion:
		return Union
	case tagArray:
		return Array
	case tagSubroutine:
		return Subroutine
	}
	return Other
}

// The encodings of base types (7.8).
const (
	encodingBoolean      = 0x02
	encodingFloat        = 0x04
	encodingSigned       = 0x05
	encodingSignedChar   = 0x06
	encodingUnsigned     = 0x07
	encodingUnsignedChar = 0x08
	encodingUTF          = 0x10
)

func kindOfEncoding(encoding uint64) Kind {
	switch encoding {
	case encodingBoolean:
		return Boolean
	case encodingFloat:
		return Float
	case encodingSigned, encodingSignedChar:
		return Signed
	case encodingUnsigned, encodingUnsignedChar, encodingUTF:
		return Unsigned
	}
	return Other
}

// Name returns the name of a class, an enum or a base type, with no scopes.
func (t *Type) Name() string {
	if t = t.Resolved(); t == nil {
		return ""
	}
	return t.in.nameOf(t.entry)
}

// Scopes returns the namespaces and classes around the type, as in "std::__cxx11". Its first call reads the whole unit.
func (t *Type) Scopes() string {
	if t = t.Resolved(); t == nil {
		return ""
	}
	if t.scopes == nil {
		t.scopes = new(t.in.scopesOf(t.entry))
	}
	return *t.scopes
}

// IsDeclaredOnly is true of a class whose size and members have to be searched for in other units.
func (t *Type) IsDeclaredOnly() bool {
	t = t.Resolved()
	return t != nil && t.entry.flag(atDeclaration)
}

// Size returns 0 if the size is not known.
func (t *Type) Size() uint64 {
	count := uint64(1)
	for range maxReferences {
		if t = t.defined(); t == nil {
			break
		}
		if size, ok := t.entry.get(atByteSize).number(); ok && t.dimension == 0 {
			return count * size
		}
		switch t.Kind() {
		case Pointer, Reference:
			return count * uint64(t.entry.unit.addressSize)
		case Array:
			count *= t.Count()
		case Enum:
		default:
			return 0
		}
		t = t.Target()
	}
	return 0
}

// Target returns what a pointer points to, an array's element, a function's result, or an enum's integer type.
func (t *Type) Target() *Type {
	if t = t.Resolved(); t == nil {
		return nil
	}
	if t.entry.tag == tagArray && t.dimension+1 < len(t.subranges()) {
		return &Type{in: t.in, entry: t.entry, dimension: t.dimension + 1}
	}
	return t.inner()
}

func (t *Type) subranges() []*die { return t.childrenTagged(tagSubrange) }

func (t *Type) childrenTagged(tag uint16) (tagged []*die) {
	if t != nil {
		for _, d := range t.in.children(t.entry) {
			if d.tag == tag {
				tagged = append(tagged, d)
			}
		}
	}
	return tagged
}

// Count returns an array's length, or 0 if that is not fixed.
func (t *Type) Count() uint64 {
	t = t.Resolved()
	subranges := t.subranges()
	if len(subranges) == 0 {
		return 0
	}
	if last, ok := subranges[t.dimension].get(atUpperBound).number(); ok {
		return last + 1
	}
	count, _ := subranges[t.dimension].get(atCount).number()
	return count
}

// Members returns the fields and base classes that lie at fixed offsets. That leaves out virtual bases.
func (t *Type) Members() []Member {
	if t = t.defined(); t == nil {
		return nil
	}
	if t.members == nil {
		t.members = t.in.membersOf(t.entry)
	}
	return t.members
}

func (in *Inspector) membersOf(parent *die) []Member {
	members := []Member{}
	for _, d := range in.children(parent) {
		if d.tag != tagMember && d.tag != tagInheritance || d.flag(atDeclaration) {
			continue
		}
		if m, ok := in.member(d); ok {
			members = append(members, m)
		}
	}
	return members
}

func (in *Inspector) member(d *die) (Member, bool) {
	const plusUconst = 0x23
	m := Member{Name: in.nameOf(d), Type: in.typeOf(d), IsBase: d.tag == tagInheritance, BitSize: d.get(atBitSize).n}
	location, isFixed := d.get(atMemberLocation), true
	if location.block != nil {
		m.Offset, isFixed = soleOperand(location.block, plusUconst)
	} else {
		m.Offset = location.n
	}
	bit := d.get(atDataBitOffset).n
	if fromTop := d.get(atBitOffset); fromTop.present() { // DWARF 2 counts from the highest bit
		bit = 8*cmp.Or(d.get(atByteSize).n, m.Type.Size()) - fromTop.n - m.BitSize
	}
	m.Offset, m.BitOffset = m.Offset+bit/8, bit%8
	return m, isFixed
}

// soleOperand reads an expression that is one operation with an unsigned operand.
func soleOperand(expression []byte, op byte) (uint64, bool) {
	if len(expression) < 2 || expression[0] != op {
		return 0, false
	}
	operand, size := binary.Uvarint(expression[1:])
	return operand, size == len(expression)-1
}

// Variant is one case of a Rust enum. The one with no Value stands for all others.
type Variant struct {
	Member
	Value    uint64
	HasValue bool
}

// Variants returns the cases of a Rust enum that carries data, and the field that tells them apart.
func (t *Type) Variants() (discriminant Member, variants []Variant) {
	for _, part := range t.defined().childrenTagged(tagVariantPart) {
		if d := t.in.dieAt(t.in.target(part, atDiscriminant)); d != nil {
			discriminant, _ = t.in.member(d)
		}
		for _, d := range t.in.children(part) {
			if members := t.in.membersOf(d); d.tag == tagVariant && len(members) == 1 {
				value, hasValue := d.get(atDiscrValue).number()
				variants = append(variants, Variant{members[0], value, hasValue})
			}
		}
	}
	return discriminant, variants
}

// Enumerators returns an enum's named values.
func (t *Type) Enumerators() (enumerators []Enumerator) {
	for _, d := range t.defined().childrenTagged(tagEnumerator) {
		enumerators = append(enumerators, Enumerator{t.in.nameOf(d), d.get(atConstValue).n})
	}
	return enumerators
}

// VirtualAt returns the method in a slot of a class's primary vtable, or a zero Routine.
func (t *Type) VirtualAt(slot uint64) Routine {
	const constu = 0x10
	for depth := 0; t != nil && depth < maxReferences; depth++ {
		for _, d := range t.defined().childrenTagged(tagSubprogram) {
			// Clang gives every destructor slot 0.
			if at, ok := soleOperand(d.get(atVtableSlot).block, constu); ok && at == slot && !strings.HasPrefix(t.in.nameOf(d), "~") {
				return Routine{t.in, d}
			}
		}
		members := t.Members()
		t = nil
		for _, m := range members {
			if m.IsBase && m.Offset == 0 && len(m.Type.Members()) > 0 {
				t = m.Type
			}
		}
	}
	return Routine{}
}

// String spells the type as C does, with its typedefs and with no scopes.
func (t *Type) String() string {
	if t == nil {
		return "void"
	}
	if t.spelled == "" {
		steps := maxSpelledTypes
		t.spelled = t.spell("", &steps)
	}
	return t.spelled
}

// maxSpelledTypes ends a type that refers to itself.
const maxSpelledTypes = 64

// spell writes a declaration around a declarator such as "*" or "[3]".
func (t *Type) spell(declarator string, steps *int) string {
	if *steps--; t == nil || *steps < 0 {
		return strings.TrimSpace("void " + declarator)
	}
	if name := t.in.nameOf(t.entry); name != "" {
		return strings.TrimSpace(name + " " + declarator)
	}
	if (t.entry.tag == tagArray || t.entry.tag == tagSubroutine) && strings.IndexAny(declarator, "*&") == 0 {
		declarator = "(" + declarator + ")"
	}
	switch inner := t.inner(); t.entry.tag {
	case tagPointer:
		return inner.spell("*"+declarator, steps)
	case tagMemberPointer:
		return inner.spell("::*"+declarator, steps)
	case tagReference:
		return inner.spell("&"+declarator, steps)
	case tagRvalueReference:
		return inner.spell("&&"+declarator, steps)
	case tagConst, tagVolatile:
		qualifier := map[uint16]string{tagConst: "const ", tagVolatile: "volatile "}[t.entry.tag]
		if inner != nil && inner.entry.tag == tagPointer {
			return inner.spell(strings.TrimSpace(qualifier+declarator), steps)
		}
		return qualifier + strings.TrimPrefix(inner.spell(declarator, steps), qualifier)
	case tagRestrict, tagAtomic:
		return inner.spell(declarator, steps)
	case tagArray:
		return t.Target().spell(strings.Replace(fmt.Sprintf("%s[%d]", declarator, t.Count()), "[0]", "[]", 1), steps)
	case tagSubroutine:
		var parameters []string
		for _, d := range t.childrenTagged(tagParameter) {
			parameters = append(parameters, t.in.typeOf(d).spell("", steps))
		}
		return inner.spell(declarator+"("+strings.Join(parameters, ", ")+")", steps)
	}
	keyword := map[uint16]string{tagUnion: "union", tagEnum: "enum"}[t.entry.tag]
	return strings.TrimSpace(cmp.Or(keyword, "struct") + " {…} " + declarator)
}
