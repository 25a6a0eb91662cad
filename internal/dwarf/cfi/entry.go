package cfi

import (
	"bytes"
	"math"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/dwarf/expr"
)

// The DW_EH_PE_ encodings of a pointer: a form, and what it counts from.
const (
	native       = 0x00
	unsignedLEB  = 0x01
	unsigned2    = 0x02
	unsigned8    = 0x04
	signedNative = 0x08
	signedLEB    = 0x09
	signed2      = 0x0a
	signed4      = 0x0b
	signed8      = 0x0c
	formMask     = 0x0f

	pcRelative   = 0x10
	dataRelative = 0x30
	baseMask     = 0x70

	omitted = 0xff
)

// pointerReader reads bytes that lie at a known address.
type pointerReader struct {
	expr.Reader
	arch          arch.Arch
	address, data uint64
}

// pointer sets Short for an encoding that it does not know.
func (r *pointerReader) pointer(encoding byte) (value uint64) {
	here := r.address + uint64(r.Offset)
	switch form := encoding & formMask; {
	case encoding == omitted:
		return 0
	case form == native || form == signedNative:
		value = r.Uint(r.arch.PointerSize())
	case form == unsignedLEB:
		value = r.ULEB()
	case form == signedLEB:
		value = uint64(r.SLEB())
	case form >= unsigned2 && form <= unsigned8:
		value = r.Uint(2 << (form - unsigned2))
	case form >= signed2 && form <= signed8:
		value = uint64(r.Int(2 << (form - signed2)))
	default:
		r.Short = true
	}
	switch encoding & baseMask {
	case 0:
	case pcRelative:
		value += here
	case dataRelative:
		value += r.data
	default:
		r.Short = true
	}
	return r.arch.Wrap(value)
}

// cie is what the entries of many functions share.
type cie struct {
	codeAlign     uint64
	dataAlign     int64
	returnAddress arch.Register
	encoding      byte
	hasData       bool // each FDE has augmentation data
	isSignalFrame bool
	initial       row
}

// fde is one function's entry.
type fde struct {
	*cie
	start, end uint64
	program    pointerReader
}

type entryKind int

const (
	isEnd entryKind = iota
	isCIE
	isFDE
	isOther // damaged, or padding
)

// readEntry returns a reader that stands after an entry's id, and for an FDE its CIE's offset.
func (t *Table) readEntry(offset uint64) (r pointerReader, cieOffset, next uint64, kind entryKind) {
	head := expr.Reader{Data: t.frames.read(offset, 12)}
	length, idSize := head.Uint(4), 4
	if length == math.MaxUint32 {
		if length = head.Uint(8); t.isDebug {
			idSize = 8
		}
	}
	start := offset + uint64(head.Offset)
	switch {
	case head.Short || length > maxEntrySize || length == 0 && !t.isDebug:
		return r, 0, 0, isEnd
	case length == 0:
		return r, 0, start, isOther
	}
	r = pointerReader{Reader: expr.Reader{Data: t.frames.read(start, length)}, arch: t.arch, address: t.frames.Address + start}
	switch id := r.Int(idSize); {
	case uint64(len(r.Data)) < length:
		return r, 0, 0, isEnd
	case t.isDebug && id == -1, !t.isDebug && id == 0:
		return r, 0, start + length, isCIE
	case t.isDebug:
		return r, uint64(id), start + length, isFDE
	default:
		return r, start - uint64(id), start + length, isFDE
	}
}

func (t *Table) readFDE(offset uint64) (f fde, next uint64, kind entryKind) {
	r, cieOffset, next, kind := t.readEntry(offset)
	if kind != isFDE {
		return f, next, kind
	}
	c, known := t.cies[cieOffset]
	if !known {
		c = t.readCIE(cieOffset)
		t.cies[cieOffset] = c
	}
	if c == nil {
		return f, next, isOther
	}
	f = fde{cie: c, start: t.arch.CodeAddress(r.pointer(c.encoding))}
	f.end = f.start + r.pointer(c.encoding&formMask)
	if c.hasData {
		r.Block()
	}
	if f.program = r; r.Short {
		return f, next, isOther
	}
	return f, next, isFDE
}

// readCIE returns nil for one that is damaged or not understood.
func (t *Table) readCIE(offset uint64) *cie {
	r, _, _, kind := t.readEntry(offset)
	version := r.Uint(1)
	name, _, _ := bytes.Cut(r.Data[r.Offset:], []byte{0})
	augmentation := string(name)
	r.Bytes(uint64(len(name)) + 1)
	if kind != isCIE || version == 0 || version > 5 {
		return nil
	}
	if version >= 4 {
		r.Bytes(2) // the sizes of an address and a segment selector
	}
	c := &cie{codeAlign: r.ULEB(), dataAlign: r.SLEB()}
	if version == 1 {
		c.returnAddress = arch.Register(r.Uint(1))
	} else {
		c.returnAddress = register(r.ULEB())
	}
	letters, hasData := strings.CutPrefix(augmentation, "z")
	data := pointerReader{arch: t.arch}
	if c.hasData = hasData; hasData {
		data.Data = r.Block()
	}
	if !c.augment(letters, &data) || r.Short {
		return nil
	}
	initial := row{cie: c}
	if !t.run(fde{cie: c, end: math.MaxUint64, program: r}, func(r *row, _, _ uint64) bool { initial = *r.clone(); return true }) {
		return nil
	}
	c.initial = initial
	return c
}

func (c *cie) augment(letters string, data *pointerReader) bool {
	for _, letter := range letters {
		switch letter {
		case 'R':
			c.encoding = byte(data.Uint(1))
		case 'P': // the personality routine
			data.pointer(byte(data.Uint(1)) & formMask)
		case 'L':
			data.Uint(1)
		case 'S':
			c.isSignalFrame = true
		case 'B', 'G': // arm64's second key, and its tagged stack
		default:
			return c.hasData
		}
	}
	return !data.Short
}

func register(number uint64) arch.Register { return arch.Register(min(number, math.MaxInt16)) }
