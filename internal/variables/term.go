package variables

import (
	"cmp"
	"strconv"
	"strings"

	"epitaph/internal/dwarf"
	"epitaph/internal/platform"
)

// A term is an expression of the source, with its type.
type term struct {
	text string
	typ  *dwarf.Type // nil if it is not known
	// through is p, if the term is *p. Its members are then written p->member.
	through string
	// wrapper is set once the term goes on inside a type whose members the user does not write. The text has stopped at that.
	wrapper *dwarf.Type
	// container is v, if the term is a reference that v gave, such as v[i]. Should that be null, v is to blame.
	container        string
	isSmartContainer bool
	// vtableOf is set if the term is an object's vtable pointer. The text is the object's.
	vtableOf *dwarf.Type
	// method is set if the term is an entry of a vtable.
	method dwarf.Routine

	// isOpaque marks a global of another module, which may be the pointer or a struct that starts with it.
	isOpaque bool

	isRust, isClosure, isParameter bool
}

// Library types, by their names up to any "<".
var (
	// smartPointers stand for the one pointer that they hold.
	smartPointers = platform.NewNames(`unique_ptr shared_ptr __shared_ptr auto_ptr atomic reference_wrapper __normal_iterator __wrap_iter
		sp sk_sp scoped_refptr raw_ptr RefPtr intrusive_ptr scoped_ptr QScopedPointer ComPtr
		NonNull Unique alloc::boxed::Box Rc Arc Pin Option Cell UnsafeCell AtomicPtr Atomic ManuallyDrop`)
	// sequences start with a pointer to their elements.
	sequences = platform.NewNames(`vector span &[* &mut·[*`)
)

func templateOf(t *dwarf.Type) string {
	name, _, _ := strings.Cut(t.Name(), "<")
	return name
}

func (t term) isSmartPointer() bool {
	return t.wrapper != nil && smartPointers.Has(templateOf(t.wrapper))
}

// hides reports whether the user does not write a member's name. libstdc++ has _M_start, libc++ __begin_, and Microsoft's _Myfirst.
func (t term) hides(m dwarf.Member) bool {
	if t.isRust {
		return t.isLibraryType()
	}
	return strings.HasPrefix(m.Name, "_M_") || strings.HasPrefix(m.Name, "_My") ||
		strings.HasPrefix(m.Name, "__") && strings.HasSuffix(m.Name, "_") || t.isSmartTemplate()
}

func (t term) isSmartTemplate() bool {
	return strings.Contains(t.typ.Name(), "<") && smartPointers.Has(templateOf(t.typ))
}

func (t term) isLibraryType() bool {
	root, _, _ := strings.Cut(t.typ.Scopes(), "::")
	if t.isRust {
		name := t.typ.Name()
		return root == "core" || root == "alloc" || root == "std" || strings.IndexAny(name, "&*") == 0 || strings.HasPrefix(name, "alloc::")
	}
	return root == "std" || root == "__gnu_cxx"
}

// operand returns the text in a form that a postfix operator can follow.
func (t term) operand() string {
	if strings.IndexAny(t.text, "*&") == 0 {
		return "(" + t.text + ")"
	}
	return t.text
}

// dot returns the text that selects a member.
func (t term) dot(name string) string {
	switch {
	case t.isClosure: // GCC calls a capture __name
		return strings.TrimPrefix(name, "__")
	case t.text == "":
		return name
	case t.through != "":
		return t.through + "->" + name
	case t.isRust: // a tuple has __0
		return t.operand() + "." + strings.TrimPrefix(name, "__")
	}
	return t.operand() + "." + name
}

func (t term) member(m dwarf.Member) (term, bool) {
	inner := t
	inner.typ, inner.isParameter = m.Type, false
	switch {
	case strings.HasPrefix(m.Name, "_vptr"):
		inner.vtableOf = t.typ
	case t.isClosure && !m.IsBase:
		return term{text: t.dot(m.Name), typ: m.Type}, m.Name != ""
	case m.IsBase && strings.Contains(t.typ.Name(), "<") && t.isLibraryType() && templateOf(t.typ) != "pair", !m.IsBase && t.hides(m):
		inner.wrapper = cmp.Or(t.wrapper, t.typ)
	case m.IsBase || m.Name == "":
	case t.wrapper == nil || t.isRust && t.isSmartPointer():
		return term{text: t.dot(m.Name), typ: m.Type, isRust: t.isRust}, true
	case templateOf(t.wrapper) == "optional":
		return term{text: t.operand() + "->" + m.Name, typ: m.Type}, true
	default:
		return inner, t.isLibraryType()
	}
	return inner, true
}

func (t term) element(index string) term {
	if t.wrapper != nil && templateOf(t.wrapper) != "array" && t.typ.Kind() == dwarf.Array {
		t.typ = t.typ.Target()
		return t
	}
	return term{text: t.operand() + "[" + index + "]", typ: t.typ.Target(), isRust: t.isRust}
}

// referent returns what a pointer points to. It fails for a pointer inside a library's type, unless that stands for the type.
func (t term) referent() (term, bool) {
	target := term{text: t.text, typ: t.typ.Target(), isRust: t.isRust, isClosure: t.isClosure}
	switch name := t.typ.Name(); {
	case !isPointer(t.typ) || t.vtableOf != nil || t.wrapper != nil && !t.isSmartPointer():
		return term{}, false
	case t.isClosure:
	case t.typ.Kind() == dwarf.Reference:
		target.through = t.through
	case t.isRust && (t.wrapper != nil || !strings.HasPrefix(name, "*")) && target.typ.Kind() >= dwarf.Struct:
	case t.isRust:
		target.text = "*" + t.text
	case t.wrapper != nil && strings.HasPrefix(target.typ.Name(), "_"): // a shared_ptr's counts
		return term{}, false
	default:
		target.text, target.through = "*"+t.text, t.operand()
	}
	return target, true
}

// An index is a part of an address that is not constant.
type index struct {
	stride uint64
	text   string
}

// A part is some bytes of an object.
type part struct {
	offset uint64
	// size may be anySize or libraryObject.
	size    int
	indexes []index
}

const (
	// anySize asks for the scalar that starts at the offset, and libraryObject for the object of a library's type that does.
	anySize       = 0
	libraryObject = -1
	unknownIndex  = "…"
	// maxNesting is how deep a member is looked for.
	maxNesting = 24
)

// selectPart returns the member or element that is exactly that part. It fails where several are, as in a union.
func (t term) selectPart(p part, depth int, budget *int) (term, bool) {
	isWhole := p.offset == 0 && len(p.indexes) == 0
	*budget--
	switch kind := t.typ.Kind(); {
	case depth > maxNesting || *budget < 0:
		return term{}, false
	case kind == dwarf.Array:
		return t.selectElement(p, t.typ.Count(), depth, budget)
	case kind != dwarf.Struct && kind != dwarf.Union:
		return t, isWhole && (p.size == anySize || uint64(p.size) == t.typ.Size())
	case p.size == libraryObject && isWhole && (t.isSmartTemplate() || t.isLibraryType() && templateOf(t.typ) != "pair"):
		return t, true
	}
	members := t.typ.Members()
	if t.isRust && len(members) == 0 && templateOf(t.typ) == "Option" {
		_, variants := t.typ.Variants()
		for _, variant := range variants {
			members = append(members, variant.Member)
		}
	}
	var found term
	count := 0
	for _, m := range members {
		size := m.Type.Size()
		if m.BitSize > 0 {
			size = (m.BitOffset + m.BitSize + 7) / 8
		}
		isOpen := size == 0 && m.Type.Kind() == dwarf.Array // a flexible array
		if p.offset < m.Offset || p.offset-m.Offset >= size && !isOpen {
			continue
		}
		inner, ok := t.member(m)
		if ok {
			inner, ok = inner.selectPart(part{p.offset - m.Offset, p.size, p.indexes}, depth+1, budget)
		}
		if m.BitSize > 0 {
			return term{}, false // the access may be for any of the fields in that word
		}
		if ok {
			found, count = inner, count+1
		}
	}
	return found, count == 1
}

// selectElement takes a count of 0 for any number of elements.
func (t term) selectElement(p part, count uint64, depth int, budget *int) (term, bool) {
	stride := t.typ.Target().Size()
	if stride == 0 {
		return term{}, false
	}
	position := p.offset / stride
	text, rest := strconv.FormatUint(position, 10), part{p.offset % stride, p.size, nil}
	for _, i := range p.indexes {
		switch {
		case i.stride%stride != 0:
			rest.indexes = append(rest.indexes, i)
		case position != 0 && t.typ.Kind() == dwarf.Array: // the constant may be an index's, and have led into the wrong array
			return term{}, false
		case i.stride == stride && text == "0":
			text = i.text
		default:
			text = unknownIndex
		}
	}
	if count > 0 && position >= count {
		return term{}, false
	}
	return t.element(text).selectPart(rest, depth+1, budget)
}

// reach returns the part that lies at an offset from where a pointer points.
func (t term) reach(p part, budget *int) (term, bool) {
	target, ok := t.referent()
	if ok && !(part{indexes: p.indexes}).stepsOver(target.typ) {
		if found, ok := target.selectPart(p, 0, budget); ok || p.offset < target.typ.Size() {
			return found, ok
		}
	}
	isSequence := t.wrapper != nil && sequences.Has(templateOf(t.wrapper))
	// Past the end of a struct may lie the next of an array, or the rest of a larger one that it was cast to.
	isArray := ok && t.typ.Kind() == dwarf.Pointer && (len(p.indexes) > 0 || target.typ.Kind() < dwarf.Struct)
	if !isSequence && !isArray {
		return term{}, false
	}
	t.wrapper = nil
	return t.selectElement(p, 0, 0, budget)
}

// stepsOver reports whether an index counts whole objects of a type.
func (p part) stepsOver(t *dwarf.Type) bool {
	for _, i := range p.indexes {
		if size := t.Size(); size > 0 && i.stride%size == 0 {
			return true
		}
	}
	return false
}
