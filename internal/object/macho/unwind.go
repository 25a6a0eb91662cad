package macho

import (
	"errors"
	"fmt"
	"sort"
	"sync"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/dwarf/cfi"
	"epitaph/internal/object"
	"epitaph/internal/postfix"
)

// unwindTables are a file's tables. Any may be nil: a dSYM has no compact one.
type unwindTables struct {
	compact *compactTable
	ehFrame *cfi.Table
	frames  object.UnwindTables // that, and __debug_frame
	starts  func() []uint64
}

// hasBytes is false for the sections of which a dSYM keeps only the header.
func (m *image) hasBytes(s *sectionHeader) bool { return s.offset != 0 }

func (m *image) openUnwindTables() (t unwindTables) {
	t.compact, t.starts = m.openCompact(), sync.OnceValue(m.readStarts)
	// On 32-bit x86 Apple numbers esp and ebp the other way round there.
	if s := m.section("__eh_frame"); s != nil && m.hasBytes(s) && m.Arch() != arch.X86 {
		t.ehFrame = cfi.EHFrame(m.Arch(), cfi.Section{Reader: section(m.bytes(), s.extent), Address: s.address}, cfi.Section{})
		t.frames = append(t.frames, func() object.UnwindTable { return t.ehFrame })
	}
	if s := m.section("__debug_frame"); s != nil {
		t.frames = append(t.frames, sync.OnceValue(func() object.UnwindTable { return cfi.DebugFrame(m.Arch(), section(m.bytes(), s.extent)) }))
	}
	return t
}

// Step implements object.Unwinder.
func (m *image) Step(callee *object.Callee) (object.Caller, error) {
	t := m.unwindTables()
	if t.compact != nil {
		e := t.compact.at(callee.Address)
		if offset, ok := e.fde(m.Arch()); ok && offset != 0 && t.ehFrame != nil {
			if caller, err := t.ehFrame.StepBy(offset, callee); !errors.Is(err, object.ErrNoRule) {
				return caller, err
			}
		}
		if rule, ok := m.rule(e); ok {
			return m.ruleAtPC(rule, callee).apply(callee)
		}
	}
	return t.frames.Step(callee)
}

func (m *image) ruleAtPC(body frameRule, callee *object.Callee) frameRule {
	const reach = 4096 // of a prologue from its function's start
	if !callee.Exact {
		return body
	}
	starts := m.unwindTables().starts()
	next := sort.Search(len(starts), func(i int) bool { return starts[i] > callee.Address })
	if next == 0 {
		return body
	}
	start, size := starts[next-1], uint64(reach)
	if next < len(starts) {
		size = min(size, starts[next]-start)
	}
	if code := m.Code(start, int(size)); callee.Address-start < uint64(len(code)) {
		if rule, ok := prologueRule(m.Arch(), body, code[:callee.Address-start], code); ok {
			return rule
		}
	}
	return body
}

func (r frameRule) apply(callee *object.Callee) (object.Caller, error) {
	roles := callee.Registers.Arch.Roles()
	base, known := callee.Registers.Get(r.base)
	if !known {
		return object.Caller{}, object.ErrNoRegister
	}
	caller := object.Caller{Registers: callee.Registers.Preserved(), CFA: crash.At(base + r.offset), BodyOnly: true}
	caller.Registers.Set(roles.SP, caller.CFA.Value)
	failure := object.ErrNoRegister
	if lr, ok := callee.Registers.Get(roles.LR); ok {
		caller.Registers.Set(roles.PC, lr)
	}
	for _, s := range r.saved {
		if value, ok := callee.Word(caller.CFA.Value - s.below); ok {
			caller.Registers.Set(s.Register, value)
		} else {
			caller.Registers.Forget(s.Register)
			failure = object.ErrNoMemory
		}
	}
	if _, ok := caller.Registers.Get(roles.PC); !ok {
		return object.Caller{}, failure
	}
	return caller, nil
}

func (r frameRule) text(a arch.Arch) []object.Rule {
	rules := []object.Rule{
		{Name: postfix.CFA, Value: fmt.Sprintf("%s %d +", postfix.RegisterName(a, r.base), r.offset)},
		{Name: postfix.ReturnAddress, Value: postfix.RegisterName(a, a.Roles().LR)},
	}
	for _, s := range r.saved {
		value := fmt.Sprintf("%s -%d + ^", postfix.CFA, s.below)
		if s.Register == a.Roles().PC {
			rules[1].Value = value
		} else {
			rules = append(rules, object.Rule{Name: postfix.RegisterName(a, s.Register), Value: value})
		}
	}
	return rules
}

// UnwindRules implements object.RuleLister.
func (m *image) UnwindRules(yield func(object.FunctionRules) bool) {
	t := m.unwindTables()
	for i := 0; t.compact != nil && i < t.compact.pages(); i++ {
		for _, e := range t.compact.page(i) {
			rule, ok := m.rule(e)
			if ok && e.End > e.Start && !yield(object.FunctionRules{Rows: []object.RulesAt{{Address: e.Start, Rules: rule.text(m.Arch())}}, End: e.End}) {
				return
			}
		}
	}
	t.frames.UnwindRules(yield)
}
