package pdb

import (
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/names"
	"epitaph/internal/object"
)

// lines is a PDB placed at its image's base.
type lines struct {
	*file
	d      *dbi
	base   uint64
	loaded object.Object // the image, if it is at hand

	mu      sync.Mutex
	modules map[uint32]func() *module
	held    uint64
	named   map[place]func() *named
}

// Lines counts from the image's base, which a PDB does not record.
func (f *file) Lines(loaded object.Object, layout object.Layout) object.Lines {
	return &lines{file: f, d: f.dbi(), base: layout.Start(), loaded: loaded}
}

func (l *lines) MayFold() bool { return true }

func (l *lines) address(p place) uint64 { return l.base + uint64(l.d.rva(p)) }

func (l *lines) module(index uint32) *module {
	l.mu.Lock()
	read := l.modules[index]
	if read == nil {
		info := l.d.modules[index]
		if l.modules == nil || l.held > maxHeldModules {
			l.modules, l.named, l.held = map[uint32]func() *module{}, nil, 0
		}
		read = sync.OnceValue(func() *module { return l.readModule(info, true) })
		l.modules[index], l.held = read, l.held+uint64(info.symbolsSize)+uint64(info.linesSize)
	}
	l.mu.Unlock()
	return read()
}

// hit is what is known of an address before its lines are read.
type hit struct {
	place    place
	module   *module   // may be nil
	function *function // may be nil
	*named             // may be nil
}

// named is the names of a function.
type named struct {
	object.Cover
	function string
	folded   []string
	// sure is where a public name stops being more than the nearest one.
	sure uint64
}

// each finds the addresses a module at a time, so that none is read twice.
func (l *lines) each(addresses []uint64, use func(i int, h hit)) {
	const none = ^uint32(0)
	places, parts := make([]place, len(addresses)), make([]contribution, len(addresses))
	byModule := map[uint32][]int{}
	for i, address := range addresses {
		if address-l.base >= crash.MaxModuleSize {
			continue
		}
		if places[i] = l.d.find(uint32(address - l.base)); places[i] == 0 {
			continue
		}
		var ok bool
		if i > 0 && parts[i-1].holds(places[i]) {
			parts[i] = parts[i-1]
		} else if parts[i], ok = l.d.contributionAt(places[i]); !ok {
			parts[i] = contribution{module: none}
		}
		byModule[parts[i].module] = append(byModule[parts[i].module], i)
	}
	var group errgroup.Group
	group.SetLimit(readers)
	for index, batch := range byModule {
		group.Go(func() error {
			var m *module
			if index != none {
				m = l.module(index)
			}
			for _, i := range batch {
				use(i, l.find(m, places[i], parts[i].span))
			}
			return nil
		})
	}
	_ = group.Wait()
}

func (l *lines) find(m *module, p place, part span) hit {
	h := hit{place: p, module: m}
	if m != nil {
		if functions := m.functionsAt(p); len(functions) > 0 {
			h.function = &functions[0]
			h.named = l.once(h.function.start, func() *named { return l.nameFunction(m, functions) })
			return h
		}
	}
	next := l.d.publics.after(p)
	if next == 0 {
		return h
	}
	// A name is never that of another object file's code.
	if start := l.d.publics.place(next - 1); part.holds(start) || l.d.contributionCount == 0 && start>>32 == p>>32 {
		if m != nil && len(m.functionsAt(start)) > 0 {
			return h // past the end of the function that it names
		}
		if n := l.once(start, func() *named { return l.namePublic(next, part) }); n != nil && uint64(p-start) < n.Size {
			h.named = n
		}
	}
	return h
}

func (l *lines) once(start place, name func() *named) *named {
	l.mu.Lock()
	if l.named == nil {
		l.named = map[place]func() *named{}
	}
	if l.named[start] == nil {
		l.named[start] = sync.OnceValue(name)
	}
	name = l.named[start]
	l.mu.Unlock()
	return name()
}

// nameFunction joins a procedure, whose name has no parameters, to its mangled name. The
// linker may have folded other functions into it, and then each has a public name here.
func (l *lines) nameFunction(m *module, functions []function) *named {
	f := functions[0]
	plain := m.symbols.Text(f.name)
	n := &named{Cover: object.Cover{Symbol: object.Symbol{Name: plain, Address: l.address(f.start), Size: uint64(f.size)}}, function: plain}
	if f.part > 0 {
		n.Aliases = []string{plain}
		return n
	}
	publics := l.d.publics.namesBefore(l.d.publics.after(f.start), f.start)
	own := slices.IndexFunc(publics, func(public string) bool { return names.Demangle(public) == plain || withoutParameters(public) == plain })
	if own < 0 {
		own = slices.IndexFunc(publics, func(public string) bool { return names.Same(public, plain) })
	}
	// The two spell lambdas and the compiler's own functions differently.
	if own < 0 && len(publics) == 1 && len(functions) == 1 && (plain == "" || !isOrdinary(plain) && !isOrdinary(names.Bare(names.Demangle(publics[0])))) {
		own = 0
	}
	if own >= 0 {
		if n.Name = publics[own]; names.Demangle(n.Name) != n.Name || plain == "" {
			n.function = names.Demangle(n.Name)
		}
		publics = slices.Delete(publics, own, own+1)
	}
	n.Aliases = slices.Concat([]string{n.Name}, publics)
	for _, other := range functions[1:min(len(functions), object.MaxFolded)] {
		if name := m.symbols.Text(other.name); !slices.ContainsFunc(n.Aliases, func(alias string) bool { return names.Same(alias, name) }) {
			n.Aliases = append(n.Aliases, name)
		}
	}
	n.listFolded()
	return n
}

func withoutParameters(symbol string) string { return names.WithoutParameters(names.Demangle(symbol)) }

func isOrdinary(name string) bool {
	return !slices.ContainsFunc([]byte(name), func(c byte) bool { return c == '`' || c == '<' || c == '{' || c == '$' || c == '(' || c == ' ' })
}

// listFolded leaves out a constructor's variants, and the vector deleting destructor that stands for the scalar one.
func (n *named) listFolded() {
	seen := map[string]bool{names.Demangle(n.Name): true}
	for _, alias := range n.Aliases[1:] {
		if function := names.Demangle(alias); !seen[function] && !names.IsVectorDestructor(alias) {
			seen[function], n.folded = true, append(n.folded, alias)
		}
	}
}

// namePublic bounds a public name, which has no size. Static functions have no such name, so the
// next may lie far off: the image's unwind table or its code tells where this function ends.
func (l *lines) namePublic(next int, part span) *named {
	start := l.d.publics.place(next - 1)
	aliases, section := l.d.publics.namesBefore(next, start), l.d.section(start)
	if len(aliases) == 0 || section == nil {
		return nil
	}
	slices.SortStableFunc(aliases, func(a, b string) int { return btoi(names.IsVectorDestructor(a)) - btoi(names.IsVectorDestructor(b)) })
	end := start - place(uint32(start)) + place(section.Size)
	if part.size > 0 {
		end = min(end, part.end())
	}
	if next < l.d.publics.count {
		end = min(end, max(start+1, l.d.publics.place(next)))
	}
	n := &named{Cover: object.Cover{Symbol: object.Symbol{Name: aliases[0], Address: l.address(start), Size: uint64(end - start)}, Aliases: aliases, Unsized: true}}
	n.function, n.sure = names.Demangle(n.Name), n.Address+1
	if image, ok := l.loaded.(object.Bounded); ok && l.d.toImage.count() == 0 {
		var isEnd bool
		if n.sure, isEnd = image.FunctionEnd(n.Address, n.Address+n.Size); isEnd {
			n.Size, n.Unsized = n.sure-n.Address, false
		}
	}
	n.listFolded()
	return n
}

func btoi(b bool) int {
	if b {
		return 1
	}
	return 0
}

func (l *lines) At(addresses []uint64) []*object.Cover {
	covers := make([]*object.Cover, len(addresses))
	l.each(addresses, func(i int, h hit) {
		if h.named != nil {
			covers[i] = &h.Cover
		}
	})
	return covers
}

func (l *lines) Lookup(addresses []uint64) []object.Result {
	results := make([]object.Result, len(addresses))
	l.each(addresses, func(i int, h hit) { results[i] = l.answer(addresses[i], h) })
	return results
}

func (l *lines) answer(address uint64, h hit) (result object.Result) {
	var outermost crash.Location
	if m := h.module; m != nil {
		if r, found := m.lineAt(h.place); found {
			outermost = l.location(m, r)
		}
		if h.function != nil {
			for _, call := range slices.Backward(m.inlinedAt(h.function, uint32(h.place-h.function.start))) {
				at := l.location(m, call.row)
				at.Function = l.d.functionName(call.id)
				at.Symbol = at.Function
				result.Locations = append(result.Locations, at)
			}
		}
		result.Described = h.function != nil && len(m.tables) > 0
		result.Damaged = m.damaged && outermost.Line == 0
	}
	if h.named != nil {
		outermost.Function, outermost.Symbol, result.Folded = h.named.function, h.Name, h.folded
		outermost.Offset = crash.Known(address-h.Address, address >= h.Address)
	}
	if outermost != (crash.Location{}) {
		result.Locations = append(result.Locations, outermost)
	}
	switch {
	case h.function != nil && h.function.isThunk:
		result.Doubt = message.InPLTStub.Say()
	case h.named != nil && h.Unsized && address >= h.sure && outermost.Line == 0:
		result.Doubt = message.PDBNearestPublic.Say()
	case l.d.hasLines && !result.Described && outermost.Line == 0 && h.place != 0:
		result.Doubt = message.PDBNoLinesHere.Say()
	}
	return result
}

// Debuggers step over or into code that has one of these for its line, which is in no source.
const (
	stepOverLine = 0xfeefee
	stepIntoLine = 0xf00f00
)

func (l *lines) location(m *module, r row) crash.Location {
	if r.file >= m.files.Len() {
		return crash.Location{}
	}
	if r.line == stepOverLine || r.line == stepIntoLine || r.line > 1<<24 {
		r.line, r.column = 0, 0
	}
	return crash.Location{File: l.name(m.files.U32(r.file)), Line: int(r.line), Column: int(r.column)}
}
