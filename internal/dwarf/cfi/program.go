package cfi

import (
	"slices"

	"epitaph/internal/arch"
)

// The DW_CFA_ instructions (DWARF 5, 7.24). The last three have an operand in their low six bits.
const (
	opNop = iota
	opSetLoc
	opAdvanceLoc1
	opAdvanceLoc2
	opAdvanceLoc4
	opOffsetExtended
	opRestoreExtended
	opUndefined
	opSameValue
	opRegister
	opRememberState
	opRestoreState
	opDefCFA
	opDefCFARegister
	opDefCFAOffset
	opDefCFAExpression
	opExpression
	opOffsetExtendedSF
	opDefCFASF
	opDefCFAOffsetSF
	opValOffset
	opValOffsetSF
	opValExpression

	opNegateRAStateWithPC    = 0x2c
	opNegateRAState          = 0x2d
	opArgsSize               = 0x2e
	opNegativeOffsetExtended = 0x2f

	opAdvanceLoc = 0x40
	opOffset     = 0x80
	opRestore    = 0xc0
	operandMask  = 0x3f
)

// machine runs one entry's instructions.
type machine struct {
	fde
	row   *row
	saved []*row
}

// run yields each row with the addresses that it holds for. The row is changed afterwards. It reports whether the instructions were sound.
func (t *Table) run(f fde, yield func(r *row, start, end uint64) bool) bool {
	m := machine{fde: f, row: f.initial.clone()}
	m.row.cie = f.cie
	at := f.start
	for m.program.More() && at < f.end {
		next := m.step(at)
		if m.program.Short || next < at {
			return false
		}
		if next > at && !yield(m.row, at, min(next, f.end)) {
			return true
		}
		at = next
	}
	if at < f.end {
		yield(m.row, at, f.end)
	}
	return true
}

// step runs one instruction, and returns the address after it.
func (m *machine) step(at uint64) uint64 {
	r := &m.program
	op := byte(r.Uint(1))
	switch operand := op & operandMask; {
	case op >= opRestore:
		m.restore(arch.Register(operand))
	case op >= opOffset:
		m.row.set(rule{register: arch.Register(operand), kind: atOffset, offset: int64(r.ULEB()) * m.dataAlign})
	case op >= opAdvanceLoc:
		return at + uint64(operand)*m.codeAlign
	case op == opSetLoc:
		return r.pointer(m.encoding)
	case op >= opAdvanceLoc1 && op <= opAdvanceLoc4:
		return at + r.Uint(1<<(op-opAdvanceLoc1))*m.codeAlign
	case op == opNop, op == opNegateRAState, op == opNegateRAStateWithPC: // a signature is stripped whether or not there is one
	case op == opArgsSize:
		r.ULEB()
	case op == opRememberState && len(m.saved) < maxSavedRows:
		m.saved = append(m.saved, m.row.clone())
	case op == opRestoreState && len(m.saved) > 0:
		m.row, m.saved = m.saved[len(m.saved)-1], m.saved[:len(m.saved)-1]
	case !m.defineCFA(op):
		m.defineRegister(op)
	}
	return at
}

func (m *machine) restore(number arch.Register) {
	m.row.rules = slices.DeleteFunc(m.row.rules, func(r rule) bool { return r.register == number })
	if initial, ok := m.initial.ruleOf(number); ok {
		m.row.set(initial)
	}
}

func (m *machine) defineCFA(op byte) bool {
	r, cfa := &m.program, &m.row.cfa
	switch op {
	case opDefCFA:
		*cfa = rule{kind: inRegister, from: register(r.ULEB()), offset: int64(r.ULEB())}
	case opDefCFASF:
		*cfa = rule{kind: inRegister, from: register(r.ULEB()), offset: r.SLEB() * m.dataAlign}
	case opDefCFARegister:
		*cfa = rule{kind: inRegister, from: register(r.ULEB()), offset: cfa.offset}
	case opDefCFAOffset:
		cfa.offset = int64(r.ULEB())
	case opDefCFAOffsetSF:
		cfa.offset = r.SLEB() * m.dataAlign
	case opDefCFAExpression:
		cfa.kind, cfa.code = isExpression, r.Block()
	default:
		return false
	}
	return true
}

func (m *machine) defineRegister(op byte) {
	r := &m.program
	defined := rule{register: register(r.ULEB())}
	switch op {
	case opRestoreExtended:
		m.restore(defined.register)
		return
	case opUndefined:
		defined.kind = undefined
	case opSameValue:
		defined.kind, defined.from = inRegister, defined.register
	case opRegister:
		defined.kind, defined.from = inRegister, register(r.ULEB())
	case opOffsetExtended:
		defined.kind, defined.offset = atOffset, int64(r.ULEB())*m.dataAlign
	case opOffsetExtendedSF:
		defined.kind, defined.offset = atOffset, r.SLEB()*m.dataAlign
	case opNegativeOffsetExtended:
		defined.kind, defined.offset = atOffset, -int64(r.ULEB())*m.dataAlign
	case opValOffset:
		defined.kind, defined.offset = isOffset, int64(r.ULEB())*m.dataAlign
	case opValOffsetSF:
		defined.kind, defined.offset = isOffset, r.SLEB()*m.dataAlign
	case opExpression:
		defined.kind, defined.code = atExpression, r.Block()
	case opValExpression:
		defined.kind, defined.code = isExpression, r.Block()
	default:
		r.Short = true
	}
	m.row.set(defined)
}
