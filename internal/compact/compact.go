// Package compact keeps a large value in little memory, and gives back an equal copy. A frame
// is some 900 bytes of mostly empty fields, and much like the frame before it.
//
// It goes by reflection, so that it cannot fall behind the model. The bytes never leave the process.
package compact

import (
	"encoding/binary"
	"reflect"
	"slices"
	"sync"
	"unique"
	"unsafe"
)

// Packed holds a T. The zero Packed holds nothing.
type Packed[T any] struct {
	data    []byte
	strings []unique.Handle[string]
	shared  []any
}

// Owned marks a struct type to which no two pointers lead, so that it can be packed with what
// points to it. Other pointers, maps, interfaces and slices of bytes are kept as they are.
type Owned interface{ IsOwned() }

// Pack returns value packed. Its slices may be changed afterwards, but not what is kept as it is.
func Pack[T any](value *T) Packed[T] {
	p := packer{numbers: map[string]int{}, pointers: map[any]int{}}
	var zero T
	p.changes(layoutOf(reflect.TypeFor[T]()), unsafe.Pointer(&zero), unsafe.Pointer(value))
	return Packed[T]{slices.Clone(p.data), slices.Clone(p.strings), slices.Clone(p.shared)}
}

// Size is about how many bytes it takes, without the strings that it shares with others.
func (p Packed[T]) Size() int { return len(p.data) + 8*len(p.strings) + 16*len(p.shared) }

// Unpack returns a new copy of the value.
func (p Packed[T]) Unpack() *T {
	value := new(T)
	u := unpacker{data: p.data, strings: p.strings, shared: p.shared}
	u.changes(layoutOf(reflect.TypeFor[T]()), unsafe.Pointer(value))
	return value
}

type kind int

const (
	scalar kind = iota
	text
	list
	owned
	reference
)

// A field is a part of a type that is no struct or array itself.
type field struct {
	kind         kind
	offset, size uintptr
	of           reflect.Type
	element      func() *layout // of a list or an owned pointer
}

type layout struct {
	of     reflect.Type
	zero   unsafe.Pointer
	fields []field
}

var layouts sync.Map

func layoutOf(t reflect.Type) *layout {
	if known, ok := layouts.Load(t); ok {
		return known.(*layout)
	}
	l := &layout{of: t, zero: reflect.New(t).UnsafePointer(), fields: appendFields(nil, t, 0)}
	layouts.Store(t, l)
	return l
}

func appendFields(fields []field, t reflect.Type, offset uintptr) []field {
	f := field{kind: reference, offset: offset, size: t.Size(), of: t}
	switch k := t.Kind(); {
	case k == reflect.Struct:
		for member := range t.Fields() {
			fields = appendFields(fields, member.Type, offset+member.Offset)
		}
		return fields
	case k == reflect.Array:
		for i := range uintptr(t.Len()) {
			fields = appendFields(fields, t.Elem(), offset+i*t.Elem().Size())
		}
		return fields
	case k <= reflect.Float64:
		f.kind = scalar
	case k == reflect.String:
		f.kind = text
	case k == reflect.Slice && t.Elem().Size() > 1:
		f.kind = list
	case k == reflect.Pointer && t.Implements(reflect.TypeFor[Owned]()):
		f.kind = owned
	}
	f.element = sync.OnceValue(func() *layout { return layoutOf(t.Elem()) })
	return append(fields, f)
}

// load returns the bytes of a scalar as a number, and store puts them back.
func (f *field) load(in unsafe.Pointer) (n uint64) {
	if f.size == 8 {
		return *(*uint64)(unsafe.Add(in, f.offset))
	}
	for i := range f.size {
		n |= uint64(*(*byte)(unsafe.Add(in, f.offset+i))) << (8 * i)
	}
	return n
}

func (f *field) store(in unsafe.Pointer, n uint64) {
	if f.size == 8 {
		*(*uint64)(unsafe.Add(in, f.offset)) = n
		return
	}
	for i := range f.size {
		*(*byte)(unsafe.Add(in, f.offset+i)) = byte(n >> (8 * i))
	}
}

func (f *field) value(in unsafe.Pointer) reflect.Value {
	return reflect.NewAt(f.of, unsafe.Add(in, f.offset)).Elem()
}

// isSame compares bytes: two pointers are the same if they lead to one place. It calls nothing, as a call is dear in WebAssembly.
func (f *field) isSame(a, b unsafe.Pointer) bool {
	at, end := f.offset, f.offset+f.size
	for ; at+8 <= end; at += 8 {
		if *(*uint64)(unsafe.Add(a, at)) != *(*uint64)(unsafe.Add(b, at)) {
			return false
		}
	}
	for ; at < end; at++ {
		if *(*byte)(unsafe.Add(a, at)) != *(*byte)(unsafe.Add(b, at)) {
			return false
		}
	}
	return true
}

type packer struct {
	data     []byte
	strings  []unique.Handle[string]
	shared   []any
	numbers  map[string]int
	pointers map[any]int
}

func (p *packer) number(n uint64) {
	for ; n >= 0x80; n >>= 7 { // binary.AppendUvarint would store the slice anew each time, through a write barrier
		p.data = append(p.data, byte(n)|0x80)
	}
	p.data = append(p.data, byte(n))
}

// changes writes the number and the value of each field in which a value differs from the one before, and then a 0.
func (p *packer) changes(l *layout, before, value unsafe.Pointer) {
	for i := range l.fields {
		f := &l.fields[i]
		// Two elements must not come back with one slice between them, so these are written unless both are nil.
		if isCopied := f.kind == list || f.kind == owned; f.isSame(before, value) && (!isCopied || f.isSame(l.zero, value)) {
			continue
		}
		if f.kind == text && *(*string)(unsafe.Add(before, f.offset)) == *(*string)(unsafe.Add(value, f.offset)) {
			continue
		}
		p.number(uint64(i + 1))
		p.field(f, before, value)
	}
	p.number(0)
}

func (p *packer) field(f *field, before, in unsafe.Pointer) {
	switch f.kind {
	case scalar:
		p.number(f.load(in) ^ f.load(before)) // neighbouring addresses differ in their low bits alone
	case text:
		s := *(*string)(unsafe.Add(in, f.offset))
		number, known := p.numbers[s]
		if !known {
			number = len(p.strings)
			p.strings, p.numbers[s] = append(p.strings, unique.Make(s)), number
		}
		p.number(uint64(number))
	case list, owned:
		v, count := f.value(in), 1
		if v.IsNil() {
			p.number(0)
			return
		}
		if f.kind == list {
			count = v.Len()
		}
		p.number(uint64(count + 1))
		element := f.element()
		for i, before := 0, element.zero; i < count; i++ {
			at := unsafe.Add(v.UnsafePointer(), uintptr(i)*element.of.Size())
			p.changes(element, before, at)
			before = at
		}
	default:
		v := f.value(in)
		key := any(len(p.shared))
		if k := v.Kind(); k == reflect.Pointer || k == reflect.Map {
			key = [2]any{f.of, v.UnsafePointer()}
		}
		if p.pointers[key] == 0 {
			p.shared = append(p.shared, v.Interface())
			p.pointers[key] = len(p.shared)
		}
		p.number(uint64(p.pointers[key] - 1))
	}
}

type unpacker struct {
	data    []byte
	at      int
	strings []unique.Handle[string]
	shared  []any
}

func (u *unpacker) number() uint64 {
	n, size := binary.Uvarint(u.data[u.at:])
	u.at += size
	return n
}

func (u *unpacker) changes(l *layout, value unsafe.Pointer) {
	for i := u.number(); i != 0; i = u.number() {
		f, n := &l.fields[i-1], u.number()
		switch {
		case f.kind == scalar:
			f.store(value, n^f.load(value))
		case f.kind == text:
			*(*string)(unsafe.Add(value, f.offset)) = u.strings[n].Value()
		case f.kind == reference && u.shared[n] != nil:
			f.value(value).Set(reflect.ValueOf(u.shared[n]))
		case f.kind == reference || n == 0:
			f.value(value).SetZero()
		case f.kind == owned:
			v := reflect.New(f.of.Elem())
			u.changes(f.element(), v.UnsafePointer())
			f.value(value).Set(v)
		default:
			u.list(f.element(), f.value(value), int(n-1))
		}
	}
}

func (u *unpacker) list(element *layout, v reflect.Value, count int) {
	v.SetZero()
	if v.Grow(count); count == 0 {
		v.Set(reflect.MakeSlice(v.Type(), 0, 0))
	}
	v.SetLen(count)
	v.SetCap(count)
	for i := range count {
		if i > 0 {
			v.Index(i).Set(v.Index(i - 1))
		}
		u.changes(element, unsafe.Add(v.UnsafePointer(), uintptr(i)*element.of.Size()))
	}
}
