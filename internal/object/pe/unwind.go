package pe

import (
	"fmt"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/object"
	"epitaph/internal/postfix"
)

// Unwind codes undo a prologue step by step. Running them here moves no real value, and only
// says where each lies. So one run serves both a dump and the rules of a symbol bundle.

// place is an address as one of the callee's registers and an offset.
type place struct {
	base   arch.Register
	offset int64
}

func (p place) plus(offset int64) place { return place{p.base, p.offset + offset} }

// rule says where the caller's registers are.
type rule struct {
	sp    place
	saved map[arch.Register]place
	// interrupted is set if the system pushed the frame. Then saved has the sp too.
	interrupted bool
}

func (m *image) newRule() *rule {
	return &rule{sp: place{base: m.arch.Roles().SP}, saved: map[arch.Register]place{}}
}

func (r *rule) pop(number arch.Register) { r.saved[number], r.sp = r.sp, r.sp.plus(8) }

// ruleAt returns nil for damaged codes. An interrupted function may be in an epilogue.
func (m *image) ruleAt(f function, rva uint32, interrupted bool) *rule {
	if m.arch == arch.ARM64 {
		return m.arm64Rule(f, rva, interrupted)
	}
	if interrupted {
		if r := m.x64Epilogue(f, rva); r != nil {
			return r
		}
	}
	return m.x64Rule(f, rva)
}

// Step implements object.Unwinder.
func (m *image) Step(callee *object.Callee) (object.Caller, error) {
	if frames := m.ehFrame(); frames != nil {
		return frames.Step(callee)
	}
	table := m.functions()
	rva, _ := m.rva(callee.Address)
	f := table.entry(table.after(rva) - 1)
	switch {
	case table.count == 0 || !m.HasCode() || m.codeSection(rva) == nil || callee.Registers.Arch != m.arch:
		return object.Caller{}, object.ErrNoRule
	case f.holds(rva):
		// Codes are placed by where their instructions end, as a return address is.
		if !callee.Exact {
			rva += map[arch.Arch]uint32{arch.X8664: 1, arch.ARM64: 4}[m.arch]
		}
		if r := m.ruleAt(f, rva, callee.Exact); r != nil {
			return r.apply(callee)
		}
		return object.Caller{}, object.ErrBadRule
	case !callee.Exact: // a function that calls has an entry
		return object.Caller{}, object.ErrNoRule
	}
	leaf := m.newRule()
	if m.arch == arch.X8664 {
		leaf.pop(m.arch.Roles().PC)
	}
	caller, err := leaf.apply(callee)
	caller.BodyOnly = true // assembly such as MinGW's ___chkstk_ms pushes without saying so
	return caller, err
}

func (r *rule) apply(callee *object.Callee) (object.Caller, error) {
	const rsi, rdi = 4, 5
	from, roles := &callee.Registers, callee.Registers.Arch.Roles()
	caller := object.Caller{Registers: from.Preserved(), Interrupted: r.interrupted}
	alsoKept := []arch.Register{rsi, rdi}
	if from.Arch == arch.ARM64 {
		alsoKept = []arch.Register{roles.LR}
	}
	for _, number := range alsoKept {
		if value, ok := from.Get(number); ok {
			caller.Registers.Set(number, value)
		}
	}
	base, ok := from.Get(r.sp.base)
	if !ok {
		return object.Caller{}, object.ErrNoRegister
	}
	caller.CFA = crash.At(base + uint64(r.sp.offset))
	caller.Registers.Set(roles.SP, caller.CFA.Value)
	for number, at := range r.saved {
		caller.Registers.Forget(number)
		base, hasBase := from.Get(at.base)
		switch value, ok := callee.Word(base + uint64(at.offset)); {
		case ok && hasBase:
			caller.Registers.Set(number, value)
		case number != roles.PC && number != roles.LR && number != roles.SP:
		case hasBase:
			return object.Caller{}, object.ErrNoMemory
		default:
			return object.Caller{}, object.ErrNoRegister
		}
	}
	if _, hasPC := r.saved[roles.PC]; !hasPC {
		lr, ok := caller.Registers.Get(roles.LR)
		if !ok {
			return object.Caller{}, object.ErrNoRegister
		}
		caller.Registers.Set(roles.PC, lr)
		caller.Registers.Forget(roles.LR)
	}
	return caller, nil
}

// UnwindRules implements object.RuleLister. Like dump_syms, it describes prologues and bodies, and no epilogue.
func (m *image) UnwindRules(yield func(object.FunctionRules) bool) {
	if frames := m.ehFrame(); frames != nil {
		frames.UnwindRules(yield)
	}
	table := m.functions()
	for i := 0; i < table.count && m.HasCode(); i++ {
		f := table.entry(i)
		if f.end <= f.start {
			return
		}
		rules := object.FunctionRules{End: m.base + uint64(f.end)}
		for _, offset := range m.prologueSteps(f) {
			if r := m.ruleAt(f, f.start+offset, false); r != nil && offset < f.end-f.start {
				rules.Rows = append(rules.Rows, object.RulesAt{Address: m.base + uint64(f.start+offset), Rules: r.spell(m.arch)})
			}
		}
		if len(rules.Rows) > 0 && !yield(rules) {
			return
		}
	}
}

// prologueSteps returns, in order, the offsets at which a function's rule changes.
func (m *image) prologueSteps(f function) []uint32 {
	if m.arch == arch.ARM64 {
		return m.arm64Steps(f)
	}
	return m.x64Steps(f)
}

func (r *rule) spell(a arch.Arch) []object.Rule {
	roles := a.Roles()
	address := func(p place) string { return fmt.Sprintf("%s %d +", postfix.RegisterName(a, p.base), p.offset) }
	rules := []object.Rule{{Name: postfix.CFA, Value: address(r.sp)}, {Name: postfix.ReturnAddress, Value: postfix.RegisterName(a, roles.LR)}}
	for number := range arch.Register(arch.MaxRegisters) {
		switch at, saved := r.saved[number]; {
		case !saved:
		case number == roles.SP:
			rules[0].Value = address(at) + " ^"
		case number == roles.PC || number == roles.LR && !r.interrupted:
			rules[1].Value = address(at) + " ^"
		default:
			rules = append(rules, object.Rule{Name: postfix.RegisterName(a, number), Value: address(at) + " ^"})
		}
	}
	if r.interrupted {
		rules = append(rules, object.Rule{Name: postfix.Interrupted, Value: "1"})
	}
	return rules
}
