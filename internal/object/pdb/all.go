package pdb

import (
	"sync"

	"golang.org/x/sync/errgroup"

	"epitaph/internal/object"
)

// This file reads every module: for a search by name, and to write a symbol bundle.

// eachModule calls use for one module at a time, in no order.
func (l *lines) eachModule(withLines bool, use func(*module)) {
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(readers)
	for _, info := range l.d.modules {
		group.Go(func() error {
			m := l.readModule(info, withLines)
			mu.Lock()
			defer mu.Unlock()
			use(m)
			return nil
		})
	}
	_ = group.Wait()
}

// Functions has a procedure by its plain name and by its mangled one. It has the image's
// exports too, since a log that was written with no PDB counts from those.
func (l *lines) Functions() (symbols []object.Symbol) {
	sizes := map[place]uint32{}
	l.eachModule(false, func(m *module) {
		for _, f := range m.functions {
			if l.d.rva(f.start) != 0 {
				sizes[f.start] = f.size
				symbols = append(symbols, object.Symbol{Name: m.symbols.Text(f.name), Address: l.address(f.start), Size: uint64(f.size)})
			}
		}
	})
	publics := &l.d.publics
	for next := publics.count; next > 0; {
		start := publics.place(next - 1)
		size, known := sizes[start]
		if !known && l.d.rva(start) != 0 {
			part, _ := l.d.contributionAt(start)
			if n := l.namePublic(next, part.span); n != nil {
				size = uint32(n.Size)
			}
		}
		for ; next > 0 && publics.place(next-1) == start; next-- {
			if size > 0 {
				symbols = append(symbols, object.Symbol{Name: publics.name(next - 1), Address: l.address(start), Size: uint64(size)})
			}
		}
	}
	if image, ok := l.loaded.(object.SymbolTable); ok && !image.HasAllSymbols() {
		symbols = append(symbols, image.Symbols(l.loaded, object.Layout{}).Functions()...)
	}
	return symbols
}

func (l *lines) Boundaries(yield func(start, end uint64) bool) {
	more := true
	add := func(start place, offset, size uint32) {
		if rva := l.d.rva(start + place(offset)); rva != 0 && more {
			more = yield(l.base+uint64(rva), l.base+uint64(rva)+uint64(size))
		}
	}
	l.eachModule(true, func(m *module) {
		for _, table := range m.tables {
			add(table.start, 0, table.size)
			for r := range table.rows {
				add(table.start, r.offset, 0)
			}
		}
		for _, f := range m.functions {
			m.sites(&f, func(s site) bool {
				s.rows(&f, func(r row) { add(f.start, r.offset, r.size) })
				return true
			})
		}
	})
	for i := 0; i < l.d.toLinked.count() && more; i++ {
		rva, _ := l.d.toLinked.pair(i)
		more = yield(l.base+uint64(rva), l.base+uint64(rva))
	}
}
