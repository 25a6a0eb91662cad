package variables

import (
	"strconv"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/dwarf"
	"epitaph/internal/insn/flow"
	"epitaph/internal/names"
	"epitaph/internal/platform"
)

const someArguments = "(…)"

// result names what a call returned.
func (n *namer) result(call *flow.Node) (term, bool) {
	c := n.calleeAt(call.At)
	if c.address == 0 && c.symbol == "" {
		return n.indirectResult(call)
	}
	t := term{isRust: n.function.IsRust()}
	if c.routine.IsKnown() {
		// GCC keeps a value in the result's register across a call that it knows to leave it alone.
		if c.symbol, t.typ = c.routine.Symbol(), c.routine.Result(); !isPointer(t.typ) && !isInteger(t.typ) {
			return term{}, false
		}
	}
	function := names.Demangle(c.symbol)
	t.text = lastName(function)
	if c.routine.IsKnown() {
		t.text = c.routine.Name()
	}
	if !strings.HasPrefix(t.text, "operator") {
		t.text, _, _ = strings.Cut(t.text, "<")
	}
	switch {
	case t.text == "__dynamic_cast":
		t.text = "dynamic_cast"
	case t.text == "operator->" || t.text == "operator*" || t.text == "operator[]" || isLibraryFunction(function):
		return n.accessorResult(call, t)
	case t.text == "" || strings.HasPrefix(t.text, "__") || strings.HasPrefix(t.text, "operator"):
		return term{}, false
	}
	t.text += someArguments
	return t, n.outer == nil
}

func lastName(function string) string {
	bare := names.Bare(function)
	return bare[strings.LastIndex(bare, ":")+1:]
}

// isLibraryFunction is false for C's, since the user writes getenv(…) and fopen(…).
func isLibraryFunction(function string) bool {
	return strings.Contains(function, "::") && !platform.IsHandWritten(crash.Location{Function: function})
}

func (n *namer) indirectResult(call *flow.Node) (term, bool) {
	for _, target := range n.values(call.Operand, call.At) {
		t := term{text: target.operand() + someArguments, typ: target.typ.Target().Target(), isRust: target.isRust}
		if target.method.IsKnown() {
			t.typ = target.method.Result()
		} else if target.typ.Target().Kind() != dwarf.Subroutine || target.wrapper != nil {
			continue
		}
		return t, target.offset == call.Operand.Offset && (isPointer(t.typ) || isInteger(t.typ))
	}
	return term{}, false
}

// argument returns the value of a call's argument, among those that are passed in general registers.
func (n *namer) argument(call uint64, position int) (flow.Value, bool) {
	var registers []string
	switch {
	case n.Arch() == arch.ARM64:
		registers = []string{"x0", "x1"}
	case n.Arch() == arch.X8664 && n.crash.OS == "Windows":
		registers = []string{"rcx", "rdx"}
	case n.Arch() == arch.X8664:
		registers = []string{"rdi", "rsi"}
	}
	if n.analysed == nil || position >= len(registers) || n.analysed.Before(call) == nil {
		return flow.Value{}, false
	}
	return n.analysed.Before(call).Register(n.Arch().Register(registers[position]))
}

// accessorResult names the result of a library's method that optimized code would have inlined. t has the method's name.
func (n *namer) accessorResult(call *flow.Node, t term) (term, bool) {
	this, ok := n.argument(call.At, 0)
	if !ok || t.isRust {
		return term{}, false
	}
	owners := n.objects(this, libraryObject, call.At)
	if len(owners) == 0 {
		return term{}, false
	}
	owner := owners[0]
	switch method := t.text; {
	case method == "operator->", owner.isSmartTemplate() && (method == "get" || method == "load" || strings.HasPrefix(method, "operator ")):
		t.text = owner.text
	case method == "operator*":
		t.text, t.through, t.container = "*"+owner.text, owner.operand(), owner.text
	case method == "operator[]" || method == "at":
		position, _ := n.argument(call.At, 1)
		t.text, t.container = owner.operand()+"["+n.positionText(position, call.At)+"]", owner.text
	case method == "front" || method == "back" || method == "data" || method == "value" || method == "c_str":
		t.text, t.container = owner.dot(method)+"()", owner.text
	default:
		return term{}, false
	}
	t.isSmartContainer = owner.isSmartTemplate()
	return t, true
}

func (n *namer) positionText(position flow.Value, use uint64) string {
	if position.Node == nil {
		return strconv.FormatInt(position.Offset, 10)
	}
	return n.indexText(position, use)
}
