package variables

import (
	"errors"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/dwarf"
	"epitaph/internal/dwarf/expr"
)

// The operations that describe a location, or need the debug data (DWARF 5, 7.7.1).
const (
	opReg0             = 0x50
	opReg31            = 0x6f
	opRegx             = 0x90
	opPiece            = 0x93
	opBitPiece         = 0x9d
	opImplicitValue    = 0x9e
	opStackValue       = 0x9f
	opImplicitPointer  = 0xa0
	opAddrx            = 0xa1
	opEntryValue       = 0xa3
	opConstType        = 0xa4
	opRegvalType       = 0xa5
	opDerefType        = 0xa6
	opConvert          = 0xa8
	opGNUUninit        = 0xf0
	opGNUImplicit      = 0xf2
	opGNUEntryValue    = 0xf3
	opGNUConstType     = 0xf4
	opGNURegvalType    = 0xf5
	opGNUDerefType     = 0xf6
	opGNUConvert       = 0xf7
	opGNUParameterRef  = 0xfa
	opGNUAddrIndex     = 0xfb
	sizeOfDIEReference = 4
)

var errOptimizedOut = errors.New("optimized out")

// A piece says where some bytes of a variable are.
type piece struct {
	kind pieceKind
	size uint64 // 0 for the whole variable
	// number is the address, the register or the value.
	number uint64
	bytes  []byte
	err    error // why it is nowhere
}

type pieceKind uint8

const (
	inMemory pieceKind = iota
	inRegister
	computed
	literal
)

// A locator runs location descriptions at one instruction.
type locator struct {
	function  *dwarf.Function
	address   uint64
	registers *arch.Registers
	memory    crash.Memory
	bias      uint64
	cfa       crash.Addr
	// atEntry returns what a register held when the function was entered.
	atEntry func(register uint64) (uint64, error)
}

// A description is one that is being run.
type description struct {
	*locator
	variable *dwarf.Variable // may be nil
	pieces   []piece
	next     piece
}

// locate gives at least one piece. One that fails does not take the others with it.
func (l *locator) locate(v *dwarf.Variable, expression []byte) []piece {
	return l.run(v, expression, l.frameBase())
}

func (l *locator) frameBase() crash.Addr {
	switch base := l.run(nil, l.function.FrameBase(l.address), crash.Addr{})[0]; {
	case base.err != nil:
		return crash.Addr{}
	case base.kind == inRegister:
		return crash.Known(l.register(base.number))
	default:
		return crash.At(base.number)
	}
}

func (l *locator) register(number uint64) (uint64, bool) {
	return l.registers.Get(arch.Register(min(number, arch.MaxRegisters)))
}

func (l *locator) run(v *dwarf.Variable, code []byte, frameBase crash.Addr) []piece {
	d := &description{locator: l, variable: v}
	m := &expr.Machine{Registers: l.registers, Memory: l.memory, Bias: l.bias, CFA: l.cfa, FrameBase: frameBase, Other: d.step}
	for len(code) > 0 {
		err := m.Run(code)
		if errors.Is(err, expr.ErrMalformed) || errors.Is(err, expr.ErrUnsupported) {
			return append(d.pieces, piece{err: err})
		}
		if d.next.err == nil {
			d.next.err = err
		}
		code = code[m.Code.Offset:] // a value that is not known has left a stand-in on the stack
	}
	if len(d.pieces) == 0 {
		d.finish(m, 0)
	}
	return d.pieces
}

func (d *description) finish(m *expr.Machine, size uint64) {
	p := d.next
	p.size = size
	switch {
	case p.kind == inRegister || p.kind == literal || p.err != nil:
	case len(m.Stack) == 0:
		p.err = errOptimizedOut
	default:
		p.number = m.Pop()
	}
	d.pieces, d.next, m.Stack = append(d.pieces, p), piece{}, m.Stack[:0]
}

func (d *description) step(m *expr.Machine, op byte) error {
	switch op {
	case opRegx:
		d.next.kind, d.next.number = inRegister, m.Code.ULEB()
	case opStackValue:
		d.next.kind = computed
	case opImplicitValue:
		d.next.kind, d.next.bytes = literal, m.Code.Block()
	case opPiece:
		d.finish(m, m.Code.ULEB())
	case opBitPiece:
		bits, offset := m.Code.ULEB(), m.Code.ULEB()
		if bits%8 != 0 || offset != 0 {
			return expr.ErrUnsupported
		}
		d.finish(m, bits/8)
	case opImplicitPointer, opGNUImplicit: // to something that is not in memory
		m.Code.Uint(sizeOfDIEReference)
		m.Code.SLEB()
		return errOptimizedOut
	case opGNUParameterRef:
		m.Push(m.Code.Uint(sizeOfDIEReference))
		return errOptimizedOut
	case opGNUUninit:
	case opEntryValue, opGNUEntryValue:
		value, err := d.entryValue(m.Code.Block())
		m.Push(value)
		return err
	default:
		if op < opReg0 || op > opReg31 {
			return d.stepInUnit(m, op)
		}
		d.next.kind, d.next.number = inRegister, uint64(op-opReg0)
	}
	return nil
}

// registerOf reads a location description that is one register.
func registerOf(expression []byte) (uint64, bool) {
	switch code := (expr.Reader{Data: expression}); {
	case len(expression) == 1 && expression[0] >= opReg0 && expression[0] <= opReg31:
		return uint64(expression[0] - opReg0), true
	case code.Uint(1) == opRegx:
		return code.ULEB(), !code.More() && !code.Short
	}
	return 0, false
}

func (d *description) entryValue(expression []byte) (uint64, error) {
	if register, ok := registerOf(expression); ok && d.atEntry != nil {
		return d.atEntry(register)
	}
	return 0, errOptimizedOut
}

// stepInUnit runs the operations that refer to the variable's unit. A typed integer is kept extended to the stack's width.
func (d *description) stepInUnit(m *expr.Machine, op byte) (err error) {
	if d.variable == nil {
		return expr.ErrUnsupported
	}
	var value, typeOffset uint64
	known := true
	switch op {
	case opAddrx, opGNUAddrIndex:
		if value, known = d.variable.IndexedAddress(m.Code.ULEB()); !known {
			return expr.ErrMalformed
		}
		m.Push(value + m.Bias)
		return nil
	case opConvert, opGNUConvert:
		if value, typeOffset = m.Pop(), m.Code.ULEB(); typeOffset == 0 {
			m.Push(value)
			return nil
		}
	case opConstType, opGNUConstType:
		typeOffset = m.Code.ULEB()
		value = m.Code.Uint(int(m.Code.Uint(1)))
	case opRegvalType, opGNURegvalType:
		value, known = d.register(m.Code.ULEB())
		typeOffset, err = m.Code.ULEB(), expr.ErrNoRegister
	case opDerefType, opGNUDerefType:
		value, known = crash.ReadUint(d.memory, m.Pop(), int(min(m.Code.Uint(1), 8)))
		typeOffset, err = m.Code.ULEB(), expr.ErrNoMemory
	default:
		return expr.ErrUnsupported
	}
	t := d.variable.BaseType(typeOffset)
	m.Push(extend(value, 8*t.Size(), t.Kind() == dwarf.Signed))
	if !known {
		return err
	}
	if !isInteger(t) || t.Size() > uint64(d.registers.Arch.PointerSize()) {
		return expr.ErrUnsupported
	}
	return nil
}

// extend widens the low bits of a number.
func extend(value, bits uint64, isSigned bool) uint64 {
	unused := 64 - min(bits, 64)
	if isSigned {
		return uint64(int64(value) << unused >> unused)
	}
	return value << unused >> unused
}

func isInteger(t *dwarf.Type) bool {
	kind := t.Kind()
	return kind == dwarf.Signed || kind == dwarf.Unsigned || kind == dwarf.Boolean || kind == dwarf.Enum
}

func isPointer(t *dwarf.Type) bool { return t.Kind() == dwarf.Pointer || t.Kind() == dwarf.Reference }
