package pdb

import (
	"sort"
	"strings"
	"sync"

	"epitaph/internal/names"
	"epitaph/internal/object/coff"
)

// The kinds of type and id record that name an inlined function.
const (
	leafClass      = 0x1504
	leafStructure  = 0x1505
	leafUnion      = 0x1506
	leafInterface  = 0x1519
	leafFunction   = 0x1601
	leafMethod     = 0x1602
	leafSubstrings = 0x1604
	leafString     = 0x1605
	leafClass2     = 0x1608
	leafStructure2 = 0x1609
	leafUnion2     = 0x160a
	leafInterface2 = 0x160b
)

// types is the TPI or the IPI stream: records that are known by their numbers.
type types struct {
	*stream
	header func() coff.Record
	// index has a record's number and offset for every 8 KiB or so.
	index func() coff.Record
	named sync.Map
}

func newTypes(c *container, number uint32) *types {
	t := &types{stream: c.stream(number)}
	t.header = sync.OnceValue(func() coff.Record { return t.peek(0, 56) })
	t.index = sync.OnceValue(func() coff.Record { return c.stream(t.header().U16(20)).read(t.header().U32(40), t.header().U32(44)) })
	return t
}

func (t *types) numbered(number uint32) (kind uint32, body coff.Record) {
	header := t.header()
	at, offset := header.U32(8), uint32(0)
	if number < at || number >= header.U32(12) {
		return 0, nil
	}
	index := t.index()
	if i := uint32(sort.Search(len(index)/8, func(i int) bool { return index.U32(8*uint32(i)) > number })); i > 0 {
		at, offset = index.U32(8*i-8), index.U32(8*i-4)
	}
	for offset += header.U32(4); at < number; at++ {
		size := t.peek(offset, 2).U16(0)
		if size == 0 {
			return 0, nil
		}
		offset += 2 + size
	}
	return t.record(offset)
}

// functionName returns the qualified name of an inlined function, or "".
func (d *dbi) functionName(id uint32) string {
	if name, known := d.ids.named.Load(id); known {
		return name.(string)
	}
	var scope, name string
	switch kind, body := d.ids.numbered(id); kind {
	case leafFunction:
		scope, name = d.scopeName(body.U32(0)), body.Text(8)
	case leafMethod:
		scope, name = d.className(body.U32(0)), body.Text(8)
		if tilde, isSpecial := map[string]string{"{ctor}": "", "{dtor}": "~"}[name]; isSpecial { // MSVC's
			name = tilde + names.Unqualified(scope)
		}
	}
	if scope != "" {
		name = scope + "::" + name
	}
	name = withAnonymousNamespaces(name)
	d.ids.named.Store(id, name)
	return name
}

// withAnonymousNamespaces spells MSVC's "?A0xc3a0617d" as its procedures have it. The digits are a hash of the source's path.
func withAnonymousNamespaces(name string) string {
	scopes := strings.Split(name, "::")
	for i, scope := range scopes {
		if strings.HasPrefix(scope, "?A0x") {
			scopes[i] = "`anonymous namespace'"
		}
	}
	return strings.Join(scopes, "::")
}

// scopeName reads a string, which has its start in a list of others if it is long.
func (d *dbi) scopeName(id uint32) (name string) {
	const longest = 64 << 10
	kind, body := d.ids.numbered(id)
	if kind != leafString {
		return ""
	}
	if kind, list := d.ids.numbered(body.U32(0)); kind == leafSubstrings {
		for list = list.Part(4, 4*list.U32(0)); len(list) > 0 && len(name) < longest; list = list.From(4) {
			_, part := d.ids.numbered(list.U32(0))
			name += part.Text(4)
		}
	}
	return name + body.Text(4)
}

func (d *dbi) className(number uint32) string {
	switch kind, body := d.types.numbered(number); kind {
	case leafClass, leafStructure, leafInterface:
		return afterNumber(body.From(16)).Text(0)
	case leafUnion:
		return afterNumber(body.From(8)).Text(0)
	case leafClass2, leafStructure2, leafInterface2:
		return afterNumber(afterNumber(body.From(16))).Text(0)
	case leafUnion2:
		return afterNumber(afterNumber(body.From(8))).Text(0)
	}
	return ""
}

// afterNumber steps over a numeric leaf: a value below 0x8000, or a code for the size of the one that follows.
func afterNumber(r coff.Record) coff.Record {
	switch r.U16(0) {
	case 0x8000:
		return r.From(3)
	case 0x8001, 0x8002:
		return r.From(4)
	case 0x8003, 0x8004:
		return r.From(6)
	case 0x8009, 0x800a:
		return r.From(10)
	}
	return r.From(2)
}
