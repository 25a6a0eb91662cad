package variables

import (
	"cmp"
	"slices"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/dwarf"
	"epitaph/internal/insn"
	"epitaph/internal/insn/flow"
	"epitaph/internal/names"
	"epitaph/internal/platform"
)

// Culprit is a bad pointer or divisor, in the words of the source. The zero value names nothing.
type Culprit struct {
	Expression string
	Role       Role
	// Scope is the function in whose words it is.
	Scope crash.Location
	Value crash.Addr // absent if the registers do not tell

	// Field is the one that was accessed through it, or "".
	Field string
	// IsIndexed is set if an index was added to it, and ReadsVtable if the access was for the vtable pointer.
	IsIndexed, ReadsVtable bool

	// Caller is set if it is a parameter. That has the call's line as its Scope, and may have no Expression.
	Caller *Culprit
}

// Role says how the bad value is related to the expression.
type Role uint8

// The roles.
const (
	Itself Role = iota
	Inside      // a pointer in a library's type, such as a vector's storage
	Vtable      // the object's vtable pointer
)

// Site is the frame that an instruction faulted in.
type Site struct {
	Crash *crash.Crash
	Stack *crash.Stack
	Frame int
}

// maxLibraryFrames is how many of the standard library's frames are passed on the way to the user's words.
const maxLibraryFrames = 4

// A question asks a namer for a culprit. The namer is that of the faulting frame, and answers in the words that are visible.
type question func(*namer) (c Culprit, isParameter bool)

// ask tries each function that the user wrote, from the innermost outwards, and in each function each question.
func (f *frame) ask(questions ...question) Culprit {
	budget := maxSteps
	first := newNamer(f, &budget)
	if first == nil {
		return Culprit{}
	}
	for _, q := range questions {
		var found *Culprit
		for scope := range first.scopes {
			c, isParameter := q(first)
			c.Scope = scope
			if found != nil {
				found.Caller = &c
				return *found
			}
			if c.Expression == "" && first.last().body.Parent == nil {
				break // a caller's words are only for what it passed
			}
			if c.Expression != "" && !isParameter {
				return c
			}
			if c.Expression != "" {
				found = &c
			}
		}
		if found != nil {
			return *found
		}
	}
	return Culprit{}
}

func (n *namer) last() *namer {
	for n.outer != nil {
		n = n.outer
	}
	return n
}

// scopes makes each function that the user wrote the visible one in turn, through this frame and its callers.
func (n *namer) scopes(yield func(crash.Location) bool) {
	n.outer = nil
	for at, passed := n, 0; passed <= maxLibraryFrames; at, passed = at.outer, passed+1 {
		for level, location := range at.locations {
			if platform.IsHandWritten(location) && !platform.IsToolchainFile(location.File) {
				at.see(level)
				if !yield(location) {
					return
				}
			}
		}
		caller := at.caller()
		if caller == nil {
			return
		}
		caller.registers = arch.Registers{Arch: caller.Arch()} // they are not those from before the call
		at.visible, at.outer = nil, newNamer(caller, n.budget)
		if at.outer == nil {
			return
		}
	}
}

func culpritOf(t term) Culprit {
	c := Culprit{Expression: t.text}
	switch {
	case t.isClosure:
		return Culprit{}
	case t.vtableOf != nil:
		c.Expression, c.Role = cmp.Or(t.through, t.text), Vtable
	case t.container != "":
		if c.Expression = t.container; !t.isSmartContainer {
			c.Role = Inside
		}
	case t.isOpaque || t.wrapper != nil && !t.isSmartPointer():
		c.Role = Inside
	}
	c.Expression = names.Clip(c.Expression)
	return c
}

// Pointer names what the instruction accessed memory through. address is that of the access, if it is known.
func (r *Reader) Pointer(site Site, operand insn.Operand, address crash.Addr) Culprit {
	if operand.Base == "" && operand.Index == "" {
		return Culprit{}
	}
	inspecting.Lock()
	defer inspecting.Unlock()
	f := r.frame(site.Crash, site.Stack, site.Frame)
	if f == nil {
		return Culprit{}
	}
	isNull := address.Valid && address.Value < crash.NullLimit
	pointer := func(accept func(Culprit) bool) question {
		return func(n *namer) (Culprit, bool) {
			accessed, size := n.accessed(operand)
			return n.pointerIn(accessed, size, address, accept)
		}
	}
	if !isNull {
		return f.ask(pointer(func(Culprit) bool { return true }))
	}
	// A member's this may be 0x10, because the pointer to its owner is null.
	return f.ask(pointer(func(c Culprit) bool { return c.Value.Value == 0 }), pointer(func(c Culprit) bool { return c.Value.Value < crash.NullLimit }))
}

// accessed returns the address and size of an operand of the instruction.
func (n *namer) accessed(operand insn.Operand) (flow.Value, int) {
	base := registerNamed(n.Arch(), cmp.Or(operand.Base, operand.Index))
	if n.analysed != nil {
		for _, a := range n.analysed.Accesses(n.address) {
			if base != arch.NoRegister && (a.Sum.Base == base || a.Sum.Index == base) {
				return a.Address, a.Size
			}
		}
		return flow.Value{}, 0
	}
	v, _ := n.state.Register(base)
	if operand.Index == "" {
		return v.Plus(operand.Offset), 0
	}
	i, _ := n.state.Register(registerNamed(n.Arch(), operand.Index))
	return flow.Value{Node: &flow.Node{Kind: flow.Sum, Terms: []flow.Term{{Value: v, Scale: 1}, {Value: i, Scale: operand.Scale}}}, Offset: operand.Offset}, 0
}

// registerNamed also takes the name of a register's low half.
func registerNamed(a arch.Arch, name string) arch.Register {
	switch {
	case a == arch.X8664 && strings.HasPrefix(name, "e"):
		name = "r" + name[1:]
	case a == arch.X8664 && len(name) > 2 && name[1] <= '9':
		name = strings.TrimSuffix(name, "d")
	case a == arch.ARM64 && strings.HasPrefix(name, "w"):
		name = "x" + name[1:]
	}
	return a.Register(name)
}

func (n *namer) pointerIn(accessed flow.Value, size int, address crash.Addr, accept func(Culprit) bool) (Culprit, bool) {
	for _, way := range reckonings(accessed) {
		number := crash.Known(n.number(way.base.Node))
		if !number.Valid && address.Valid && (len(way.indexes) == 0 || address.Value == uint64(way.base.Offset)) {
			number = crash.At(address.Value - uint64(way.base.Offset))
		}
		candidates := n.values(way.base, n.address)
		// A pointer that steps through an array, and is still null, is where it started.
		if start, ok := startOf(way.base.Node); ok && number.Valid && number.Value == uint64(start.Offset) {
			candidates = append(candidates, shifted(n.values(start, way.base.Node.At), -start.Offset)...)
		}
		var found []Culprit
		var isParameter []bool
		for _, pointer := range candidates {
			offset := way.base.Offset - pointer.offset
			if !isPointer(pointer.typ) && (pointer.typ != nil || len(way.indexes) > 0 || pointer.method.IsKnown()) {
				continue
			}
			c := culpritOf(pointer.term)
			c.Value, c.IsIndexed = crash.Known(n.Arch().Wrap(number.Value+uint64(pointer.offset)), number.Valid), len(way.indexes) > 0
			if c.Expression == "" || !accept(c) || !number.Valid && pointer.offset != 0 {
				continue
			}
			n.nameField(&c, pointer.term, part{uint64(offset), anySize, n.indexes(way.indexes, n.address)}, size)
			found, isParameter = append(found, c), append(isParameter, pointer.isParameter)
		}
		if len(found) == 0 {
			continue
		}
		// Of a void pointer and its typed copy, the access was through the one that has the field.
		best := 0
		if way.base.Reload == nil {
			best = max(0, slices.IndexFunc(found, func(c Culprit) bool { return c.Field != "" || c.ReadsVtable }))
		}
		return found[best], isParameter[best]
	}
	return Culprit{}, false
}

// startOf returns the value with which a loop starts, if each round only adds to it.
func startOf(join *flow.Node) (start flow.Value, ok bool) {
	for _, input := range join.Inputs {
		switch {
		case input.Node == join && input.Offset >= 0:
		case ok && !input.Equal(start):
			return start, false
		default:
			start, ok = input, true
		}
	}
	return start, ok
}

func (n *namer) nameField(c *Culprit, pointer term, p part, size int) {
	target, ok := pointer.referent()
	if kind := target.typ.Kind(); !ok || c.Role != Itself || int64(p.offset) < 0 {
		return
	} else if kind != dwarf.Struct && kind != dwarf.Union {
		c.IsIndexed = c.IsIndexed || p.offset > 0 && kind != dwarf.Other && p.offset >= target.typ.Size()
		return
	}
	if p.stepsOver(target.typ) {
		return
	}
	target.text, target.through = "", ""
	field, ok := target.selectPart(p, 0, n.budget)
	switch {
	case !ok || size > 0 && uint64(size) < field.typ.Size() && isPointer(field.typ):
	case field.vtableOf != nil && field.text == "":
		c.ReadsVtable = true
	default:
		c.Field, c.IsIndexed = names.Clip(field.text), false
	}
}

// Divisor names what the instruction divided by, which was 0. register is "" for an operand in memory.
func (r *Reader) Divisor(site Site, register string) Culprit {
	inspecting.Lock()
	defer inspecting.Unlock()
	f := r.frame(site.Crash, site.Stack, site.Frame)
	if f == nil {
		return Culprit{}
	}
	return f.ask(func(n *namer) (Culprit, bool) {
		divisor, _ := n.state.Register(registerNamed(n.Arch(), register))
		if register == "" && n.analysed != nil {
			divisor, _ = n.analysed.Operand(n.address)
		}
		whole, _ := n.registers.Get(registerNamed(n.Arch(), register))
		for _, found := range n.values(divisor, n.address) {
			if found.offset == divisor.Offset && isInteger(found.typ) && found.wrapper == nil && (whole == 0 || found.typ.Size() <= 4) {
				return culpritOf(found.term), found.isParameter
			}
		}
		return Culprit{}, false
	})
}
