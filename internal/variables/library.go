package variables

import (
	"fmt"
	"strings"

	"epitaph/internal/dwarf"
)

// maxLength tells a string or a vector from bytes that are not one yet.
const maxLength = 1 << 40

// known prints the library types whose fields say little. It fails for others, and for an object that makes no sense.
func (p *printer) known(t *dwarf.Type, from source, depth int) (string, bool) {
	if _, ok := p.heldPointer(t); ok {
		address, err := from.number(0, p.word())
		return fmt.Sprintf("%#x", address), err == nil
	}
	switch name := templateOf(t); {
	case name == "basic_string" && strings.HasPrefix(t.Name(), "basic_string<char,"):
		return p.stdString(t, from)
	case name == "basic_string_view" && strings.HasPrefix(t.Name(), "basic_string_view<char,"):
		return p.counted(t, from, []string{"_M_str", "__data_", "__data"}, []string{"_M_len", "__size_", "__size"})
	case p.isRust && (name == "&str" || name == "&mut str" || name == "String" && strings.HasPrefix(t.Scopes(), "alloc")):
		return p.counted(t, from, []string{"data_ptr", "pointer"}, []string{"length", "len"})
	case name == "vector" && strings.HasPrefix(t.Scopes(), "std"):
		return p.vector(t, from, depth)
	}
	return "", false
}

// heldPointer returns the type of the pointer that a C++ smart pointer starts with.
func (p *printer) heldPointer(t *dwarf.Type) (*dwarf.Type, bool) {
	whole := term{typ: t}
	if p.isRust || t.Kind() != dwarf.Struct || !whole.isSmartTemplate() {
		return nil, false
	}
	budget := maxPrinted
	held, ok := whole.selectPart(part{size: int(p.word())}, 0, &budget)
	return held.typ, ok && held.typ.Kind() == dwarf.Pointer && held.typ.Target().Kind() != dwarf.Subroutine
}

// scalarNamed finds a member at any depth, and returns it with its offset in the whole.
func scalarNamed(t *dwarf.Type, depth int, names ...string) (dwarf.Member, bool) {
	for _, m := range t.Members() {
		isScalar := m.Type.Kind() != dwarf.Struct && m.Type.Kind() != dwarf.Union
		for _, name := range names {
			if isScalar && m.Name == name {
				return m, true
			}
		}
		if isScalar || depth == maxLibraryNesting {
			continue
		}
		if inner, ok := scalarNamed(m.Type, depth+1, names...); ok {
			inner.Offset += m.Offset
			return inner, true
		}
	}
	return dwarf.Member{}, false
}

const maxLibraryNesting = 7

func (p *printer) wordNamed(t *dwarf.Type, from source, names []string) (uint64, bool) {
	m, ok := scalarNamed(t, 0, names...)
	value, err := from.number(m.Offset, p.word())
	return value, ok && err == nil
}

// counted prints a string that is a pointer and a length.
func (p *printer) counted(t *dwarf.Type, from source, pointerNames, lengthNames []string) (string, bool) {
	address, hasAddress := p.wordNamed(t, from, pointerNames)
	length, hasLength := p.wordNamed(t, from, lengthNames)
	if !hasAddress || !hasLength {
		return "", false
	}
	return p.text(p.at(address), length)
}

func (p *printer) text(from source, length uint64) (string, bool) {
	if length >= maxLength {
		return "", false
	}
	bytes, err := from(0, min(length, maxString))
	text, err := quote(bytes, length, err)
	return text, err == nil
}

// stdString goes by each library's ABI, since Clang leaves std::string's members to the library's own debug data.
func (p *printer) stdString(t *dwarf.Type, from source) (string, bool) {
	word := p.word()
	var words [3]uint64
	for i := range words {
		var err error
		if words[i], err = from.number(uint64(i)*word, word); err != nil {
			return "", false
		}
	}
	// libc++ keeps a short string in the object. Apple's arm64 has its other layout, with the pointer first.
	isPointerFirst := p.crash.OS == "iOS" || p.crash.OS == "macOS" && !p.Arch().IsX86() || strings.HasSuffix(t.Scopes(), "Cr")
	switch scopes, last := t.Scopes(), words[2]>>(8*word-8); {
	case scopes == "std::__cxx11":
		return p.text(p.at(words[0]), words[1])
	case !strings.HasPrefix(scopes, "std::__"):
		return "", false
	case isPointerFirst && last&0x80 == 0:
		return p.shortText(from, last)
	case isPointerFirst:
		return p.text(p.at(words[0]), words[1])
	case words[0]&1 == 0:
		return p.shortText(from.from(1), words[0]&0xff>>1)
	}
	return p.text(p.at(words[2]), words[1])
}

func (p *printer) shortText(from source, length uint64) (string, bool) {
	if length >= 3*p.word()-1 {
		return "", false
	}
	return p.text(from, length)
}

func (p *printer) vector(t *dwarf.Type, from source, depth int) (string, bool) {
	first, ok := scalarNamed(t, 0, "_M_start", "__begin_")
	size := first.Type.Target().Size()
	start, startErr := from.number(0, p.word())
	end, endErr := from.number(p.word(), p.word())
	if !ok || strings.HasPrefix(t.Name(), "vector<bool") || size == 0 || startErr != nil || endErr != nil || end-start >= maxLength || (end-start)%size != 0 {
		return "", false
	}
	if start == end {
		return "{}", true
	}
	text, err := p.elements(first.Type.Target(), (end-start)/size, p.at(start), depth)
	return text, err == nil
}
