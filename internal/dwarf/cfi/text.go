package cfi

import (
	"fmt"
	"slices"

	"epitaph/internal/arch"
	"epitaph/internal/dwarf/expr"
	"epitaph/internal/object"
	"epitaph/internal/postfix"
)

// UnwindRules implements object.RuleLister. It leaves out the addresses whose CFA or return address Breakpad's language cannot say.
func (t *Table) UnwindRules(yield func(object.FunctionRules) bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, listed := range t.list() {
		f, _, _ := t.readFDE(listed.offset)
		var function object.FunctionRules
		more := true
		flush := func() {
			more = more && (len(function.Rows) == 0 || yield(function))
			function = object.FunctionRules{}
		}
		t.run(f, func(r *row, start, end uint64) bool {
			if rules := r.text(t.arch); rules != nil {
				function.Rows, function.End = append(function.Rows, object.RulesAt{Address: start, Rules: rules}), end
			} else {
				flush()
			}
			return more
		})
		if flush(); !more {
			return
		}
	}
}

func (r *row) text(a arch.Arch) []object.Rule {
	cfa, returnAddress := r.cfa.text(a, ""), r.returnRule().text(a, postfix.CFA)
	if pc, ok := r.ruleOf(a.Roles().PC); ok {
		returnAddress = pc.text(a, postfix.CFA)
	}
	if cfa == "" || cfa == postfix.Undefined || returnAddress == "" {
		return nil
	}
	rules := []object.Rule{{Name: postfix.CFA, Value: cfa}, {Name: postfix.ReturnAddress, Value: returnAddress}}
	for _, defined := range r.rules {
		if name := postfix.RegisterName(a, defined.register); name != "" && r.recovers(defined) && defined.register != a.Roles().PC {
			value := defined.text(a, postfix.CFA)
			if value == "" {
				value = postfix.Undefined
			}
			rules = append(rules, object.Rule{Name: name, Value: value})
		}
	}
	if r.cie.isSignalFrame {
		rules = append(rules, object.Rule{Name: postfix.Interrupted, Value: "1"})
	}
	return rules
}

// text is "" for a rule that cannot be said.
func (r rule) text(a arch.Arch, cfa string) (text string) {
	switch r.kind {
	case undefined:
		return postfix.Undefined
	case inRegister:
		if text = postfix.RegisterName(a, r.from); text != "" && (r.offset != 0 || cfa == "") {
			text = fmt.Sprintf("%s %d +", text, r.offset)
		}
	case atOffset, isOffset:
		text = fmt.Sprintf("%s %d +", cfa, r.offset)
	case atExpression, isExpression:
		name := func(number uint64) string { return postfix.RegisterName(a, register(number)) }
		text = expr.Postfix(r.code, name, slices.DeleteFunc([]string{cfa}, func(s string) bool { return s == "" }))
	}
	if text != "" && (r.kind == atOffset || r.kind == atExpression) {
		text += " ^"
	}
	return text
}
