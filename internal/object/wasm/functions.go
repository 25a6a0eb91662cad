package wasm

import (
	"bufio"
	"encoding/binary"
	"io"
	"slices"
	"sort"

	"epitaph/internal/object"
)

// The entries of the name section.
const (
	moduleNameEntry    = 0
	functionNamesEntry = 1
)

// The kinds of import and export.
const (
	functionKind = iota
	tableKind
	memoryKind
	globalKind
	tagKind
)

// functions are a module's own, in the order of their indexes, which is that of their addresses. Imports take the first indexes.
type functions struct {
	imported uint64
	bodies   []object.Symbol
}

func (m *module) readFunctions() *functions {
	f := &functions{}
	c := newCursor(m.contents(m.code))
	for count := min(c.number(), maxFunctions); count > 0 && !c.failed; count-- {
		size := c.number()
		start := c.offset
		if c.skip(size); !c.failed {
			f.bodies = append(f.bodies, object.Symbol{Address: start, Size: size})
		}
	}
	sound := !c.failed
	read := func(r *io.SectionReader, parse func(*cursor)) {
		if r != nil && sound { // after damage, a name could land on another function
			c := newCursor(r)
			parse(c)
			sound = !c.failed
		}
	}
	read(m.section(importSection, ""), f.countImports)
	read(m.section(exportSection, ""), f.readExports)
	read(m.custom("name"), f.readNames)
	if !sound {
		m.damaged()
	}
	return f
}

func (f *functions) countImports(c *cursor) {
	for count := c.number(); count > 0 && !c.failed; count-- {
		c.skip(c.number()) // the module
		c.skip(c.number()) // the name
		switch c.byte() {
		case functionKind:
			c.number()
			f.imported++
		case tableKind:
			c.skipType()
			c.skipLimits()
		case memoryKind:
			c.skipLimits()
		case globalKind:
			c.skipType()
			c.byte()
		case tagKind:
			c.byte()
			c.number()
		default:
			c.failed = true
		}
	}
}

func (f *functions) setName(index uint64, name string) {
	if index-f.imported < uint64(len(f.bodies)) {
		f.bodies[index-f.imported].Name = name
	}
}

func (f *functions) readExports(c *cursor) {
	for count := c.number(); count > 0 && !c.failed; count-- {
		if name, kind, index := c.name(), c.byte(), c.number(); kind == functionKind && !c.failed {
			f.setName(index, name)
		}
	}
}

func (f *functions) readNames(c *cursor) {
	for c.offset < c.size && !c.failed {
		if entry, size := c.byte(), c.number(); entry != functionNamesEntry {
			c.skip(size)
			continue
		}
		for count := c.number(); count > 0 && !c.failed; count-- {
			if index, name := c.number(), c.name(); !c.failed {
				f.setName(index, name)
			}
		}
		return
	}
}

func (f *functions) At(addresses []uint64) []*object.Cover {
	covers := make([]*object.Cover, len(addresses))
	for i, address := range addresses {
		at := sort.Search(len(f.bodies), func(i int) bool { return f.bodies[i].Address > address }) - 1
		if at >= 0 && f.bodies[at].Name != "" && f.bodies[at].Covers(address) {
			covers[i] = &object.Cover{Symbol: f.bodies[at], Aliases: []string{f.bodies[at].Name}}
		}
	}
	return covers
}

func (f *functions) Functions() []object.Symbol {
	return slices.DeleteFunc(slices.Clone(f.bodies), func(s object.Symbol) bool { return s.Name == "" })
}

func (f *functions) MayFold() bool { return false }

// A cursor reads a section from its start. After a failure every read gives zero.
type cursor struct {
	reader       *bufio.Reader
	offset, size uint64
	failed       bool
}

func newCursor(r *io.SectionReader) *cursor {
	const maxBuffer = 1 << 20
	return &cursor{reader: bufio.NewReaderSize(r, int(min(r.Size(), maxBuffer))), size: uint64(r.Size())}
}

// ReadByte lets encoding/binary read from the cursor.
func (c *cursor) ReadByte() (byte, error) {
	b, err := c.reader.ReadByte()
	c.offset, c.failed = c.offset+1, c.failed || err != nil
	return b, err
}

func (c *cursor) byte() byte {
	b, _ := c.ReadByte() // which records its failure
	return b
}

func (c *cursor) number() uint64 {
	n, err := binary.ReadUvarint(c)
	if c.failed = c.failed || err != nil; c.failed {
		return 0
	}
	return n
}

func (c *cursor) skip(size uint64) {
	if c.failed = c.failed || size > c.size-c.offset; !c.failed {
		_, err := c.reader.Discard(int(size))
		c.offset, c.failed = c.offset+size, err != nil
	}
}

func (c *cursor) name() string {
	size := c.number()
	name := make([]byte, min(size, maxName))
	n, err := io.ReadFull(c.reader, name)
	c.offset, c.failed = c.offset+uint64(n), c.failed || err != nil
	c.skip(size - uint64(n))
	return string(name[:n])
}

func (c *cursor) skipType() {
	const nullableReference, reference = 0x63, 0x64 // which name a type of their own
	if kind := c.byte(); kind == nullableReference || kind == reference {
		c.number()
	}
}

func (c *cursor) skipLimits() {
	const hasMaximum, hasPageSize = 1, 8
	flags := c.byte()
	c.number()
	for _, flag := range []byte{hasMaximum, hasPageSize} {
		if flags&flag != 0 {
			c.number()
		}
	}
}
