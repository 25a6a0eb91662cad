// Package postfix evaluates the language of Breakpad's STACK records, which is also that of a PDB's frame data.
package postfix

import (
	"strconv"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/object"
)

// The names that are no register's. Interrupted is Epitaph's own: it marks a signal frame.
const (
	CFA           = ".cfa"
	ReturnAddress = ".ra"
	Undefined     = ".undef"
	Interrupted   = ".interrupted"
)

// RegisterName spells a register as dump_syms does, or gives "".
func RegisterName(a arch.Arch, number arch.Register) string {
	name := a.RegisterName(number)
	if name != "" && a.IsX86() {
		return "$" + name
	}
	return name
}

// value is a number, or why there is none. It has a name while it may still be assigned to.
type value struct {
	name   string
	number uint64
	err    error
}

// machine runs programs in one frame. A name that is not a variable is one of the callee's registers.
type machine struct {
	callee    *object.Callee
	variables map[string]value
	// assigned, if set, is told of each variable that the program sets.
	assigned func(name string)
}

func (m *machine) set(name string, number uint64) { m.variables[name] = value{number: number} }

func (m *machine) resolve(v value) value {
	if v.name == "" {
		return v
	}
	if known, ok := m.variables[v.name]; ok {
		return known
	}
	if number, ok := m.callee.Registers.Get(m.callee.Registers.Arch.Register(strings.TrimPrefix(v.name, "$"))); ok {
		return value{number: number}
	}
	return value{err: object.ErrNoRegister}
}

// run returns what a program leaves on the stack. A value that cannot be had spoils only what is made of it.
func (m *machine) run(program string) (stack []value, ok bool) {
	// MSVC 2010 may write "=$eip" with no space.
	for token := range strings.FieldsSeq(strings.ReplaceAll(program, "=", " = ")) {
		top := len(stack) - 1
		switch {
		case len(token) > 1 || !strings.ContainsAny(token, "^=+-*/%@"):
			stack = append(stack, m.operand(token))
		case token == "^" && top >= 0:
			stack[top] = m.load(m.resolve(stack[top]))
		case top < 1 || token == "=" && stack[top-1].name == "":
			return nil, false
		case token == "=":
			m.variables[stack[top-1].name] = m.resolve(stack[top])
			if m.assigned != nil {
				m.assigned(stack[top-1].name)
			}
			stack = stack[:top-1]
		default:
			stack = append(stack[:top-1], m.compute(token[0], m.resolve(stack[top-1]), m.resolve(stack[top])))
		}
	}
	return stack, true
}

func (m *machine) evaluate(expression string) value {
	if stack, ok := m.run(expression); ok && len(stack) == 1 {
		return m.resolve(stack[0])
	}
	return value{err: object.ErrBadRule}
}

func (m *machine) operand(token string) value {
	digits, negative := strings.CutPrefix(token, "-")
	if digits == "" || digits[0] < '0' || digits[0] > '9' {
		return value{name: token}
	}
	number, err := strconv.ParseUint(digits, 10, 64)
	if err != nil {
		return value{err: object.ErrBadRule}
	}
	if negative {
		number = -number
	}
	return value{number: m.callee.Registers.Arch.Wrap(number)}
}

func (m *machine) load(address value) value {
	if address.err != nil {
		return address
	}
	if word, ok := m.callee.Word(address.number); ok {
		return value{number: word}
	}
	return value{err: object.ErrNoMemory}
}

func (m *machine) compute(operator byte, left, right value) value {
	a, b := left.number, right.number
	switch {
	case left.err != nil:
		return left
	case right.err != nil:
		return right
	case operator == '+':
		a += b
	case operator == '-':
		a -= b
	case operator == '*':
		a *= b
	case b == 0:
		return value{err: object.ErrBadRule}
	case operator == '/':
		a /= b
	case operator == '%':
		a %= b
	default: // "@" aligns down
		a &= -b
	}
	return value{number: m.callee.Registers.Arch.Wrap(a)}
}
