package dwarf

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

// Clang defines a class only in the unit that has its constructor or vtable, and a global
// only in the unit that holds it. No index says which that is, so units are searched.

// A unitIndex lists what a unit declares, in the order of its entries.
type unitIndex struct {
	named   []declared // namespaces and types
	globals []Global
	externs []*die
}

type declared struct {
	offset    uint64
	parent    int // in named, or -1
	name      text
	isDefined bool
}

// Global is a variable at a fixed address.
type Global struct {
	*Variable
	Address uint64
}

func (in *Inspector) index(u *unit) *unitIndex {
	if in.indexes[u] != nil {
		return in.indexes[u]
	}
	index := &unitIndex{}
	in.indexes[u] = index
	parents := []int{-1}
	for r := in.reader(reference{u, u.firstEntry}); r.more() && len(parents) > 0; {
		offset, parent := r.offset(), parents[len(parents)-1]
		a := r.next()
		if a == nil {
			parents = parents[:len(parents)-1]
			continue
		}
		switch a.tag {
		case tagNamespace, tagStructure, tagClass, tagUnion, tagEnum:
			d := r.dieOf(a, offset)
			index.named = append(index.named, declared{offset, parent, in.textOf(d, atName), !d.flag(atDeclaration) && a.tag != tagNamespace})
			parent = len(index.named) - 1
		case tagVariable:
			index.addVariable(in, r.dieOf(a, offset))
		default:
			r.skipAttributes(a)
		}
		if a.hasChildren {
			parents = append(parents, parent)
			r.checkDepth(len(parents))
		}
	}
	return index
}

func (index *unitIndex) addVariable(in *Inspector, d *die) {
	const addr, addrx, gnuAddrIndex, plusUconst = 0x03, 0xa1, 0xfb, 0x23
	location := d.get(atLocation).block
	if len(location) == 0 {
		if d.flag(atDeclaration) {
			index.externs = append(index.externs, d)
		}
		return
	}
	v, c := &Variable{in: in, entry: d, attribute: atLocation}, cursor{section: d.unit.file.info, window: location, end: uint64(len(location))}
	var address uint64
	switch c.byte() {
	case addr:
		address = c.uint(d.unit.addressSize)
	case addrx, gnuAddrIndex:
		address = d.unit.indexedAddress(&c, c.uleb())
	default:
		return
	}
	if c.more() && c.window[c.pos] == plusUconst { // Clang merges globals on Arm
		c.byte()
		address += c.uleb()
	}
	if !c.more() && c.err == nil && address > 1 {
		index.globals = append(index.globals, Global{v, address})
	}
}

// nearby yields a unit's index, and then those of the others as far as the limit allows. Nearer ones come first, as they are of the same library.
func (in *Inspector) nearby(home *unit) iter.Seq2[*unit, *unitIndex] {
	return func(yield func(*unit, *unitIndex) bool) {
		if !yield(home, in.index(home)) {
			return
		}
		var searched uint64
		for _, offset := range in.data.unitsAround(home.owner().start) {
			in.data.mu.Lock()
			u := in.data.described(offset)
			in.data.mu.Unlock()
			if u == nil || u == home {
				continue
			}
			if searched += max(u.end-u.start, rootSize); searched > maxSearchedBytes || !yield(u, in.index(u)) {
				return
			}
		}
	}
}

// unitsAround returns the offsets of the units that lookups have come to know, by their distance from one.
func (d *Data) unitsAround(start uint64) (offsets []uint64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.main.info.size() <= maxSearchedBytes {
		units, _ := d.main.units()
		for _, u := range units {
			offsets = append(offsets, u.start)
		}
	} else {
		for _, c := range slices.Concat(d.cover.claims[:]...) {
			offsets = append(offsets, c.unit)
		}
	}
	distance := func(offset uint64) uint64 { return max(offset, start) - min(offset, start) }
	slices.SortFunc(offsets, func(a, b uint64) int { return cmp.Compare(distance(a), distance(b)) })
	return offsets
}

func (index *unitIndex) scopes(i int) string {
	var names []string
	for i = index.named[i].parent; i >= 0; i = index.named[i].parent {
		names = append(names, cmp.Or(index.named[i].name.read(), anonymous(tagNamespace)))
	}
	slices.Reverse(names)
	return strings.Join(names, "::")
}

func (in *Inspector) scopesOf(d *die) string {
	d = cmp.Or(in.origin(d), d)
	index := in.index(d.unit)
	if i, found := slices.BinarySearchFunc(index.named, d.offset, func(n declared, offset uint64) int { return cmp.Compare(n.offset, offset) }); found {
		return index.scopes(i)
	}
	return ""
}

// definitionOf finds a class by its qualified name. In C, units may each have a different struct of one name, so there all must agree.
func (in *Inspector) definitionOf(declaration *die) (found reference) {
	name, scopes := in.textOf(declaration, atName), in.scopesOf(declaration)
	spelled := name.read()
	if spelled == "" {
		return found
	}
	for u, index := range in.nearby(declaration.unit) {
		for i, n := range index.named {
			// A linker keeps one copy of a string, so most names need not be read.
			if !n.isDefined || n.name.section == name.section && n.name != name || n.name.read() != spelled || index.scopes(i) != scopes {
				continue
			}
			at := reference{u, n.offset}
			if hasScopes(u.root.language) {
				return at
			}
			if found.unit != nil && in.dieAt(found).get(atDeclLine).n != in.dieAt(at).get(atDeclLine).n {
				return reference{}
			}
			found = at
		}
	}
	return found
}

// GlobalAt returns the variable that holds an address, or a zero Global. It searches other units only if asked to.
func (f *Function) GlobalAt(address uint64, anywhere bool) Global {
	for _, index := range f.in.nearby(f.entry.unit) {
		var nearest Global
		for _, g := range index.globals {
			if g.Address <= address && g.Address > nearest.Address {
				nearest = g
			}
		}
		if nearest.Variable != nil && address-nearest.Address < nearest.Type().Size() {
			return nearest
		}
		if !anywhere {
			break
		}
	}
	return Global{}
}

// Extern returns the declaration of a global in the function's unit, by its symbol, or nil. Only GCC writes them.
func (f *Function) Extern(symbol string) *Variable {
	for _, d := range f.in.index(f.entry.unit).externs {
		if f.in.symbolOf(d) == symbol {
			return &Variable{in: f.in, entry: d, attribute: atLocation}
		}
	}
	return nil
}
