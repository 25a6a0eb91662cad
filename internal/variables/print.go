package variables

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/dwarf"
	"epitaph/internal/dwarf/expr"
	"epitaph/internal/names"
	"epitaph/internal/platform"
)

// Limits on the text of one value.
const (
	maxDepth    = 2 // of structs and arrays
	maxElements = 16
	maxString   = 200
	maxPrinted  = 160 // fields and elements in all
)

// What stands for the parts of a value that are not known, or are left out.
const unknownValue, leftOut = "?", "…"

var errUnknownType = errors.New("unknown type")

// A source reads the bytes of an object.
type source func(offset, size uint64) ([]byte, error)

func memoryAt(memory crash.Memory, address uint64) source {
	return func(offset, size uint64) ([]byte, error) {
		bytes := make([]byte, size)
		if n, _ := memory.ReadAt(bytes, address+offset); n < len(bytes) {
			return bytes[:n], expr.ErrNoMemory
		}
		return bytes, nil
	}
}

func (s source) from(start uint64) source {
	return func(offset, size uint64) ([]byte, error) { return s(start+offset, size) }
}

func (s source) number(offset, size uint64) (uint64, error) {
	if size == 0 || size > 8 {
		return 0, errUnknownType
	}
	var word [8]byte
	bytes, err := s(offset, size)
	copy(word[:], bytes)
	return binary.LittleEndian.Uint64(word[:]), err
}

// A printer writes one variable's value, as gdb does.
type printer struct {
	*frame
	memory crash.Memory
	bias   uint64
	isRust bool
	budget int
}

func (p *printer) word() uint64 { return uint64(p.Arch().PointerSize()) }

// at also reads the module's constants, which a dump leaves out.
func (p *printer) at(address uint64) source {
	return func(offset, size uint64) ([]byte, error) {
		bytes, err := memoryAt(p.memory, address)(offset, size)
		if inFile := address + offset - p.bias; len(bytes) == 0 && p.Layout().IsConstant(inFile) {
			if bytes = p.Code(inFile, int(size)); uint64(len(bytes)) == size {
				return bytes, nil
			}
		}
		return bytes, err
	}
}

func (p *printer) print(t *dwarf.Type, from source, depth int) (string, error) {
	p.budget--
	if p.budget < -maxPrinted {
		return leftOut, nil
	}
	switch t.Kind() {
	case dwarf.Signed, dwarf.Unsigned, dwarf.Boolean, dwarf.Enum:
		if t.Size() == 16 {
			return wideInteger(from, t.Kind() == dwarf.Signed)
		}
		value, err := from.number(0, t.Size())
		return p.integer(t, value, 8*t.Size()), err
	case dwarf.Float:
		return p.float(t, from)
	case dwarf.Pointer, dwarf.Reference:
		address, err := from.number(0, p.word())
		if err != nil {
			return "", err
		}
		return p.pointer(t, address, depth), nil
	case dwarf.Array:
		if p.isCharacter(t.Target()) && t.Count() > 0 {
			return quoteUpTo(from, t.Count())
		}
		return p.elements(t.Target(), t.Count(), from, depth)
	case dwarf.Struct, dwarf.Union:
		if text, ok := p.known(t, from, depth); ok {
			return text, nil
		}
		return p.fields(t, from, depth)
	}
	return "", errUnknownType
}

func (p *printer) isCharacter(t *dwarf.Type) bool {
	return t.Size() == 1 && strings.Contains(t.Name(), "char")
}

func (p *printer) integer(t *dwarf.Type, value, bits uint64) string {
	enumerators := t.Enumerators()
	isSigned := t.Kind() == dwarf.Signed || t.Kind() == dwarf.Enum && t.Target().Kind() == dwarf.Signed
	for _, e := range enumerators {
		if extend(e.Value^value, bits, false) == 0 {
			return e.Name
		}
	}
	text := strconv.FormatUint(extend(value, bits, false), 10)
	if isSigned {
		text = strconv.FormatInt(int64(extend(value, bits, true)), 10)
	}
	switch {
	case t.Kind() == dwarf.Boolean && value <= 1:
		return strconv.FormatBool(value == 1)
	case (p.isCharacter(t) || p.isRust && t.Name() == "char") && value >= ' ' && value <= '~':
		return text + " " + strconv.QuoteRune(rune(value))
	}
	return text
}

func wideInteger(from source, isSigned bool) (string, error) {
	bytes, err := from(0, 16)
	if err != nil {
		return "", err
	}
	bytes = slices.Clone(bytes)
	slices.Reverse(bytes)
	value := new(big.Int).SetBytes(bytes)
	if isSigned && bytes[0] >= 0x80 {
		value.Sub(value, new(big.Int).Lsh(big.NewInt(1), 128))
	}
	return value.String(), nil
}

// float gives the shortest text that reads back as the same number. A long double is rounded to a double.
func (p *printer) float(t *dwarf.Type, from source) (string, error) {
	low, err := from.number(0, min(t.Size(), 8))
	switch {
	case err != nil:
		return "", err
	case t.Size() == 4:
		return strconv.FormatFloat(float64(math.Float32frombits(uint32(low))), 'g', -1, 32), nil
	case t.Size() == 8:
		return strconv.FormatFloat(math.Float64frombits(low), 'g', -1, 64), nil
	case t.Size() < 8:
		return "", errUnknownType
	}
	const bias, infinite = 16383, 0x7fff
	significand := low
	top, err := from.number(8, 2)
	if !p.Arch().IsX86() || t.Name() != "long double" || p.crash.OS == platform.Android && p.Arch() == arch.X8664 { // IEEE's quadruple, and not the x87's
		var high uint64
		high, err = from.number(8, 8)
		top, significand = high>>48, min(high>>48&infinite, 1)<<63|high<<16>>1|low>>49
	}
	value := math.Ldexp(float64(significand), int(top&infinite)-bias-63)
	if top&infinite == infinite && significand<<1 != 0 {
		value = math.NaN()
	}
	return strconv.FormatFloat(math.Copysign(value, float64(int16(top))), 'g', -1, 64), err
}

func (p *printer) pointer(t *dwarf.Type, address uint64, depth int) string {
	text, target := fmt.Sprintf("%#x", address), t.Target()
	switch {
	case t.Kind() == dwarf.Reference:
		if value, err := p.print(target, p.at(address), depth); err == nil {
			return "@" + text + ": " + value
		}
		return "@" + text
	case p.isCharacter(target):
		if quoted, err := quoteUpTo(p.at(address), math.MaxUint64); err == nil {
			return text + " " + quoted
		}
	case target.Kind() == dwarf.Subroutine && p.InCode(address-p.bias):
		if symbol := p.SymbolsAt([]uint64{address - p.bias})[0]; symbol.Address == p.Arch().CodeAddress(address-p.bias) {
			return text + " <" + names.Clip(names.Bare(names.Demangle(symbol.Name))) + ">"
		}
	}
	return text
}

// pointee returns "" unless the variable points to a struct that is at hand.
func (p *printer) pointee(t *dwarf.Type, from source) string {
	if pointer, ok := p.heldPointer(t); ok {
		t = pointer
	}
	address, err := from.number(0, p.word())
	if kind := t.Target().Kind(); err != nil || t.Kind() != dwarf.Pointer || kind != dwarf.Struct && !p.isRust {
		return ""
	}
	text, _ := p.print(t.Target(), p.at(address), 0)
	return text
}

// quoteUpTo reads a string that ends at a NUL, or after so many bytes.
func quoteUpTo(from source, most uint64) (string, error) {
	bytes, err := from(0, min(most, maxString))
	if end := slices.Index(bytes, 0); end >= 0 {
		return strconv.Quote(string(bytes[:end])), nil
	}
	return quote(bytes, most, err)
}

// quote marks a string of which only the start was read.
func quote(bytes []byte, length uint64, err error) (string, error) {
	switch {
	case uint64(len(bytes)) == length:
		return strconv.Quote(string(bytes)), nil
	case len(bytes) == 0:
		return "", err
	}
	return strconv.Quote(string(bytes)) + leftOut, nil
}

// A list is the parts of a struct or an array. It has no value if none of them has.
type list struct {
	parts  []string
	err    error
	hasAny bool
}

func (l *list) add(label, value string, err error) {
	if err != nil {
		value, l.err = unknownValue, err
	}
	l.parts, l.hasAny = append(l.parts, label+value), l.hasAny || err == nil
}

func (l *list) text() (string, error) {
	if !l.hasAny && l.err != nil {
		return "", l.err
	}
	return "{" + strings.Join(l.parts, ", ") + "}", nil
}

// tooDeep stands for a struct or an array of which something is known.
func tooDeep(from source) (string, error) {
	_, err := from(0, 1)
	return "{" + leftOut + "}", err
}

func (p *printer) elements(t *dwarf.Type, count uint64, from source, depth int) (string, error) {
	if depth >= maxDepth || count == 0 || t.Size() == 0 {
		return tooDeep(from)
	}
	var l list
	for i := range count {
		if i == maxElements || p.budget < 0 {
			l.parts = append(l.parts, leftOut)
			break
		}
		value, err := p.print(t, from.from(i*t.Size()), depth+1)
		l.add("", value, err)
	}
	return l.text()
}

func (p *printer) fields(t *dwarf.Type, from source, depth int) (string, error) {
	if discriminant, variants := t.Variants(); len(variants) > 0 {
		return p.variant(discriminant, variants, from, depth)
	}
	if t.Size() == 0 && len(t.Members()) == 0 && !p.isRust {
		return "", errUnknownType
	}
	if depth >= maxDepth {
		return tooDeep(from)
	}
	var l list
	p.addFields(&l, t, from, depth)
	return l.text()
}

// addFields lists a base class's fields with the class's own.
func (p *printer) addFields(l *list, t *dwarf.Type, from source, depth int) {
	for _, m := range t.Members() {
		label, inner := strings.TrimPrefix(m.Name, "__")+" = ", from.from(m.Offset)
		if !p.isRust {
			label = m.Name + " = "
		}
		p.budget--
		switch {
		case p.budget < 0:
			if !slices.Contains(l.parts, leftOut) {
				l.parts = append(l.parts, leftOut)
			}
			return
		case m.IsBase || m.Name == "":
			p.addFields(l, m.Type, inner, depth)
		case strings.HasPrefix(m.Name, "_vptr"):
		case m.BitSize > 0:
			value, err := inner.number(0, (m.BitOffset+m.BitSize+7)/8)
			l.add(label, p.integer(m.Type, extend(value>>m.BitOffset, m.BitSize, false), m.BitSize), err)
		default:
			value, err := p.print(m.Type, inner, depth+1)
			l.add(label, value, err)
		}
	}
}

// variant prints a Rust enum that carries data.
func (p *printer) variant(discriminant dwarf.Member, variants []dwarf.Variant, from source, depth int) (string, error) {
	chosen := slices.IndexFunc(variants, func(v dwarf.Variant) bool { return !v.HasValue || len(variants) == 1 })
	if size := discriminant.Type.Size(); size > 0 {
		value, err := from.number(discriminant.Offset, size)
		if err != nil {
			return "", err
		}
		if i := slices.IndexFunc(variants, func(v dwarf.Variant) bool { return v.HasValue && extend(v.Value, 8*size, false) == value }); i >= 0 {
			chosen = i
		}
	}
	if chosen < 0 {
		return "", errUnknownType
	}
	v := variants[chosen]
	if len(v.Type.Members()) == 0 {
		return v.Name, nil
	}
	fields, err := p.print(v.Type, from.from(v.Offset), depth)
	return v.Name + " " + fields, err
}
