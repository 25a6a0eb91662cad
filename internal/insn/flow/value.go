package flow

import (
	"slices"

	"epitaph/internal/arch"
)

// Value is a node's value plus an offset. With no node it is a constant.
type Value struct {
	Node   *Node
	Offset int64
	// Reload is the load from the stack that last brought the node's value into a register, or nil.
	Reload *Node
}

// Equal reports whether two values are known to be the same number.
func (v Value) Equal(other Value) bool { return v.Node == other.Node && v.Offset == other.Offset }

// Plus adds a constant.
func (v Value) Plus(offset int64) Value {
	v.Offset += offset
	return v
}

// Is reports whether the value has a node of that kind.
func (v Value) Is(kind Kind) bool { return v.Node != nil && v.Node.Kind == kind }

// InStack reports whether the value is an address at a fixed place in the function's frame.
func (v Value) InStack() bool { return v.Node != nil && v.Node.isStack }

// A Node is a number that the function comes by at one place. In a loop it is that of the latest round.
type Node struct {
	Kind Kind
	At   uint64 // the instruction that made it
	// Size is how many of its bytes count. A narrow value is one node, however it is extended.
	Size int

	Register arch.Register // of an Entry
	Operand  Value         // the address of a Load, the target of a Result's call, what is Narrowed
	Inputs   []Value       // of a Join
	Terms    []Term        // of a Sum
	// Stored is what the function had put where a Load from its frame reads, if IsStored.
	Stored   Value
	IsStored bool

	isStack bool
}

// Term is a part of a Sum. Its Value has no offset.
type Term struct {
	Value
	Scale int64
}

// Kind says where a node comes from.
type Kind uint8

// The kinds.
const (
	Opaque   Kind = iota // an instruction that is not followed
	Entry                // a register as the caller left it
	Module               // the load bias, so that the offset is one of the file's addresses
	Load                 // memory
	Result               // a call's
	Sum                  // of nodes times constants
	Narrowed             // the low bytes of a value
	Join                 // one of several, by the path that was taken
)

// maxTerms allows for an array of arrays.
const maxTerms = 3

// linear is a sum that is being put together.
type linear struct {
	terms  []Term
	offset int64
}

func (l *linear) add(v Value, scale int64) {
	l.offset += v.Offset * scale
	parts := []Term{{Value{Node: v.Node, Reload: v.Reload}, 1}}
	if v.Node == nil {
		return
	} else if v.Is(Sum) {
		parts = v.Node.Terms
	}
	for _, part := range parts {
		part.Scale *= scale
		if i := slices.IndexFunc(l.terms, func(t Term) bool { return t.Node == part.Node }); i >= 0 {
			l.terms[i].Scale += part.Scale
		} else {
			l.terms = append(l.terms, part)
		}
	}
	l.terms = slices.DeleteFunc(l.terms, func(t Term) bool { return t.Scale == 0 })
}

// Terms returns a value's nodes with their scales.
func (v Value) Terms() []Term {
	var l linear
	l.add(v, 1)
	return l.terms
}
