package cfi

import (
	"errors"
	"slices"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/dwarf/expr"
	"epitaph/internal/object"
)

type ruleKind uint8

const (
	undefined  ruleKind = iota
	inRegister          // plus the offset
	atOffset            // from the CFA
	isOffset
	atExpression
	isExpression
)

// rule says how to recover one of the caller's registers, or the CFA.
type rule struct {
	kind           ruleKind
	register, from arch.Register
	offset         int64
	code           []byte
}

// row is the rules that hold at one address.
type row struct {
	cie   *cie
	cfa   rule
	rules []rule
}

func (r *row) clone() *row { return &row{r.cie, r.cfa, slices.Clone(r.rules)} }

func (r *row) ruleOf(number arch.Register) (rule, bool) {
	if i := slices.IndexFunc(r.rules, func(other rule) bool { return other.register == number }); i >= 0 {
		return r.rules[i], true
	}
	return rule{}, false
}

// set drops the rules of vector registers and the like.
func (r *row) set(defined rule) {
	if i := slices.IndexFunc(r.rules, func(other rule) bool { return other.register == defined.register }); i >= 0 {
		r.rules[i] = defined
	} else if defined.register < arch.MaxRegisters || defined.register == r.cie.returnAddress {
		r.rules = append(r.rules, defined)
	}
}

// returnRule is that of the return address, which with none is still in its register.
func (r *row) returnRule() rule {
	if found, ok := r.ruleOf(r.cie.returnAddress); ok {
		return found
	}
	return rule{kind: inRegister, from: r.cie.returnAddress}
}

// recovers reports whether a rule gives a value that the register has in the caller. The call
// itself overwrote the link register, and "same value" is also said of scratch registers.
func (r *row) recovers(defined rule) bool {
	isSame := defined.kind == inRegister && defined.from == defined.register
	return !isSame && (defined.register != r.cie.returnAddress || r.cie.isSignalFrame)
}

func (r *row) apply(callee *object.Callee) (object.Caller, error) {
	if r.cfa.kind == undefined {
		return object.Caller{}, object.ErrBadRule
	}
	cfa, err := r.cfa.value(callee, crash.Addr{})
	caller := object.Caller{Registers: callee.Registers.Preserved(), CFA: crash.Known(cfa, err == nil), Interrupted: r.cie.isSignalFrame}
	if r.returnRule().kind == undefined {
		caller.Outermost = true
		return caller, nil
	}
	if err != nil {
		return object.Caller{}, err
	}
	roles := callee.Registers.Arch.Roles()
	caller.Registers.Set(roles.SP, cfa)
	// RISC-V's routines that save registers are called through t0, and leave ra alone.
	if lr, ok := callee.Registers.Get(roles.LR); ok && r.cie.returnAddress != roles.LR {
		caller.Registers.Set(roles.LR, lr)
	}
	for _, defined := range r.rules {
		if !r.recovers(defined) {
			continue
		}
		if value, err := defined.value(callee, caller.CFA); err == nil {
			caller.Registers.Set(defined.register, value)
		} else if defined.register != roles.SP {
			caller.Registers.Forget(defined.register)
		}
	}
	if _, hasPC := r.ruleOf(roles.PC); hasPC && r.cie.returnAddress != roles.PC && caller.Registers.PC() != 0 {
		return caller, nil // arm32's signal frames, and "push {pc}"
	}
	pc, err := r.returnRule().value(callee, caller.CFA)
	caller.Registers.Set(roles.PC, pc)
	return caller, err
}

func (r rule) value(callee *object.Callee, cfa crash.Addr) (value uint64, err error) {
	switch r.kind {
	case undefined:
		return 0, object.ErrNoRegister
	case inRegister:
		base, ok := callee.Registers.Get(r.from)
		if value = base + uint64(r.offset); !ok {
			return 0, object.ErrNoRegister
		}
	case atOffset, isOffset:
		value = cfa.Value + uint64(r.offset)
	case atExpression, isExpression:
		if value, err = evaluate(r.code, callee, cfa); err != nil {
			return 0, err
		}
	}
	if r.kind != atOffset && r.kind != atExpression {
		return callee.Registers.Arch.Wrap(value), nil
	}
	if value, ok := callee.Word(value); ok {
		return value, nil
	}
	return 0, object.ErrNoMemory
}

func evaluate(code []byte, callee *object.Callee, cfa crash.Addr) (uint64, error) {
	machine := expr.Machine{Registers: &callee.Registers, Memory: callee.Memory, Bias: callee.Bias, CFA: cfa}
	var initial []uint64
	if cfa.Valid {
		initial = append(initial, cfa.Value)
	}
	switch value, err := machine.Value(code, initial...); {
	case err == nil:
		return value, nil
	case errors.Is(err, expr.ErrNoRegister):
		return 0, object.ErrNoRegister
	case errors.Is(err, expr.ErrNoMemory):
		return 0, object.ErrNoMemory
	}
	return 0, object.ErrBadRule
}
