package postfix

import (
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/object"
)

// ParseRules reads ".cfa: $rsp 16 + .ra: .cfa -8 + ^" on top of the rules that held before it.
func ParseRules(text string, rules []object.Rule) []object.Rule {
	current := -1
	for word := range strings.FieldsSeq(text) {
		name, isName := strings.CutSuffix(word, ":")
		switch {
		case isName && len(rules) < maxRules:
			for current = 0; current < len(rules) && rules[current].Name != name; {
				current++
			}
			if current == len(rules) {
				rules = append(rules, object.Rule{})
			}
			rules[current] = object.Rule{Name: name}
		case isName:
			return rules
		case current < 0 || len(rules[current].Value) > maxRuleLength:
		case rules[current].Value == "":
			rules[current].Value = word
		default:
			rules[current].Value += " " + word
		}
	}
	return rules
}

const (
	maxRules      = 128
	maxRuleLength = 1024
)

// Step applies the rules of STACK CFI records.
func Step(rules []object.Rule, callee *object.Callee) (object.Caller, error) {
	ruleOf := func(name string) string {
		for _, rule := range rules {
			if rule.Name == name {
				return rule.Value
			}
		}
		return ""
	}
	m := machine{callee: callee, variables: map[string]value{}}
	cfa := m.evaluate(ruleOf(CFA))
	caller := object.Caller{Registers: callee.Registers.Preserved(), CFA: crash.Known(cfa.number, cfa.err == nil), Interrupted: ruleOf(Interrupted) != ""}
	if caller.Outermost = ruleOf(ReturnAddress) == Undefined; caller.Outermost {
		return caller, nil
	}
	if cfa.err != nil {
		return object.Caller{}, cfa.err
	}
	a := callee.Registers.Arch
	m.set(CFA, cfa.number)
	caller.Registers.Set(a.Roles().SP, cfa.number)
	for _, rule := range rules {
		number := a.Register(strings.TrimPrefix(rule.Name, "$"))
		if number < 0 || rule.Value == rule.Name || number == a.Roles().LR && !caller.Interrupted {
			continue
		}
		if recovered := m.evaluate(rule.Value); recovered.err == nil {
			caller.Registers.Set(number, recovered.number)
		} else if number != a.Roles().SP {
			caller.Registers.Forget(number)
		}
	}
	pc := m.evaluate(ruleOf(ReturnAddress))
	caller.Registers.Set(a.Roles().PC, pc.number)
	return caller, pc.err
}
