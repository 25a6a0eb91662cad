// Package expr evaluates DWARF expressions (DWARF 5, 2.5) against a frame's registers and a process's memory.
package expr

import (
	"errors"
	"math"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
)

// Why an expression has no value.
var (
	ErrMalformed   = errors.New("malformed DWARF expression")
	ErrUnsupported = errors.New("unsupported DWARF operation")
	ErrNoRegister  = errors.New("the expression needs a register that is not known")
	ErrNoMemory    = errors.New("the expression needs memory that is not at hand")
)

// maxSteps ends an expression that loops.
const maxSteps = 10_000

// Machine is the stack machine. Its values have the generic type: they are as wide as an address.
type Machine struct {
	Registers *arch.Registers
	Memory    crash.Memory
	// Bias is added to the operand of DW_OP_addr.
	Bias           uint64
	CFA, FrameBase crash.Addr
	// Other, if set, is given each operation that is not a plain computation: those of location descriptions,
	// entry values, types and .debug_addr. It reads its operands from Code.
	Other func(m *Machine, op byte) error

	Code  Reader
	Stack []uint64
	err   error
}

// Value runs an expression on a stack that starts with the given values, and returns the top one.
func (m *Machine) Value(code []byte, initial ...uint64) (uint64, error) {
	m.Stack = append(m.Stack[:0], initial...)
	if err := m.Run(code); err != nil {
		return 0, err
	}
	top := m.Pop()
	return top, m.err
}

// Run runs an expression on the stack as it is.
func (m *Machine) Run(code []byte) error {
	m.Code, m.err = Reader{Data: code}, nil
	for steps := 0; m.Code.More() && m.err == nil; steps++ {
		m.step(byte(m.Code.Uint(1)))
		if m.Code.Short || steps == maxSteps {
			return ErrMalformed
		}
	}
	return m.err
}

func (m *Machine) fail(err error) {
	if m.err == nil {
		m.err = err
	}
}

// Push puts a value on the stack.
func (m *Machine) Push(value uint64) { m.Stack = append(m.Stack, m.Registers.Arch.Wrap(value)) }

// Pop takes the top value. On an empty stack it fails the expression.
func (m *Machine) Pop() uint64 {
	top := m.pick(0)
	m.Stack = m.Stack[:max(0, len(m.Stack)-1)]
	return top
}

func (m *Machine) pick(depth int) uint64 {
	if depth >= len(m.Stack) {
		m.fail(ErrMalformed)
		return 0
	}
	return m.Stack[len(m.Stack)-1-depth]
}

func (m *Machine) pushKnown(value uint64, ok bool, otherwise error) {
	if !ok {
		m.fail(otherwise)
	}
	m.Push(value)
}

func (m *Machine) pushRegister(number uint64) {
	value, ok := m.Registers.Get(arch.Register(min(number, math.MaxInt16)))
	m.pushKnown(value+uint64(m.Code.SLEB()), ok, ErrNoRegister)
}

func (m *Machine) deref(size int) {
	if size > 8 {
		m.fail(ErrMalformed)
		return
	}
	value, ok := crash.ReadUint(m.Memory, m.Pop(), size)
	m.pushKnown(value, ok, ErrNoMemory)
}

func (m *Machine) jump(taken bool) {
	target := int(m.Code.Int(2)) + m.Code.Offset
	switch {
	case target < 0 || target > len(m.Code.Data):
		m.fail(ErrMalformed)
	case taken:
		m.Code.Offset = target
	}
}

func (m *Machine) step(op byte) {
	switch {
	case op >= opLit0 && op <= opLit31:
		m.Push(uint64(op - opLit0))
	case op >= opBreg0 && op <= opBreg31:
		m.pushRegister(uint64(op - opBreg0))
	case op >= opConst1u && op <= opConst8s:
		m.Push(constant(&m.Code, op))
	case m.load(op) || m.shuffle(op) || m.compute(op):
	case m.Other != nil:
		m.fail(m.Other(m, op))
	default:
		m.fail(ErrUnsupported)
	}
}

// constant reads the operand of DW_OP_const1u and its kin, which are unsigned and signed in turn.
func constant(r *Reader, op byte) uint64 {
	size := 1 << ((op - opConst1u) / 2)
	if op%2 == 0 {
		return r.Uint(size)
	}
	return uint64(r.Int(size))
}

func (m *Machine) load(op byte) bool {
	switch op {
	case opAddr:
		m.Push(m.Code.Uint(m.Registers.Arch.PointerSize()) + m.Bias)
	case opConstu:
		m.Push(m.Code.ULEB())
	case opConsts:
		m.Push(uint64(m.Code.SLEB()))
	case opBregx:
		m.pushRegister(m.Code.ULEB())
	case opFbreg:
		m.pushKnown(m.FrameBase.Value+uint64(m.Code.SLEB()), m.FrameBase.Valid, ErrNoRegister)
	case opCallFrameCFA:
		m.pushKnown(m.CFA.Value, m.CFA.Valid, ErrNoRegister)
	case opDeref:
		m.deref(m.Registers.Arch.PointerSize())
	case opDerefSize:
		m.deref(int(m.Code.Uint(1)))
	default:
		return false
	}
	return true
}

func (m *Machine) shuffle(op byte) bool {
	switch op {
	case opNop:
	case opDup:
		m.Push(m.pick(0))
	case opDrop:
		m.Pop()
	case opOver:
		m.Push(m.pick(1))
	case opPick:
		m.Push(m.pick(int(m.Code.Uint(1))))
	case opSwap:
		first, second := m.Pop(), m.Pop()
		m.Stack = append(m.Stack, first, second)
	case opRot:
		first, second, third := m.Pop(), m.Pop(), m.Pop()
		m.Stack = append(m.Stack, first, third, second)
	case opSkip:
		m.jump(true)
	case opBra:
		m.jump(m.Pop() != 0)
	default:
		return false
	}
	return true
}

func (m *Machine) signed(value uint64) int64 {
	shift := 64 - 8*m.Registers.Arch.PointerSize()
	return int64(value) << shift >> shift
}

func (m *Machine) compute(op byte) bool {
	switch {
	case op == opAbs:
		value := m.signed(m.Pop())
		m.Push(uint64(max(value, -value)))
	case op == opNeg:
		m.Push(-m.Pop())
	case op == opNot:
		m.Push(^m.Pop())
	case op == opPlusUconst:
		m.Push(m.Pop() + m.Code.ULEB())
	case op >= opAnd && op <= opXor:
		right := m.Pop()
		m.Push(m.binary(op, m.Pop(), right))
	case op >= opEq && op <= opNe:
		right := m.signed(m.Pop())
		left := m.signed(m.Pop())
		if holds := [...]bool{left == right, left >= right, left > right, left <= right, left < right, left != right}; holds[op-opEq] {
			m.Push(1)
		} else {
			m.Push(0)
		}
	default:
		return false
	}
	return true
}

func (m *Machine) binary(op byte, left, right uint64) uint64 {
	if right == 0 && (op == opDiv || op == opMod) {
		m.fail(ErrMalformed)
		return 0
	}
	switch op {
	case opAnd:
		return left & right
	case opDiv:
		return uint64(m.signed(left) / m.signed(right))
	case opMinus:
		return left - right
	case opMod:
		return left % right
	case opMul:
		return left * right
	case opOr:
		return left | right
	case opPlus:
		return left + right
	case opShl:
		return left << right
	case opShr:
		return left >> right
	case opShra:
		return uint64(m.signed(left) >> right)
	}
	return left ^ right
}
