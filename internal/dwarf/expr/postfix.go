package expr

import (
	"fmt"
	"strconv"
)

// Postfix says an expression in Breakpad's language, which has registers, constants, sums,
// products, alignment and loads. stack is what it starts with. It gives "" for any other expression.
func Postfix(code []byte, registerName func(number uint64) string, stack []string) string {
	r := Reader{Data: code}
	for r.More() {
		op, top := byte(r.Uint(1)), len(stack)-1
		switch operand := operandText(&r, op, registerName); {
		case operand != "":
			stack = append(stack, operand)
		case top >= 0 && op == opDeref:
			stack[top] += " ^"
		case top >= 0 && op == opPlusUconst:
			stack[top] += fmt.Sprintf(" %d +", r.ULEB())
		case top >= 0 && op == opDrop:
			stack = stack[:top]
		case top >= 1 && operatorText(op, stack[top]) != "":
			stack = append(stack[:top-1], stack[top-1]+" "+operatorText(op, stack[top]))
		default:
			return ""
		}
	}
	if r.Short || len(stack) == 0 {
		return ""
	}
	return stack[len(stack)-1]
}

func operandText(r *Reader, op byte, registerName func(number uint64) string) string {
	switch {
	case op >= opLit0 && op <= opLit31:
		return strconv.Itoa(int(op - opLit0))
	case op >= opConst1u && op <= opConst8s:
		return strconv.FormatInt(int64(constant(r, op)), 10)
	case op == opConstu:
		return strconv.FormatUint(r.ULEB(), 10)
	case op == opConsts:
		return strconv.FormatInt(r.SLEB(), 10)
	case op >= opBreg0 && op <= opBreg31 && registerName(uint64(op-opBreg0)) != "":
		return fmt.Sprintf("%s %d +", registerName(uint64(op-opBreg0)), r.SLEB())
	}
	return ""
}

// operatorText includes the right operand.
func operatorText(op byte, right string) string {
	switch op {
	case opPlus:
		return right + " +"
	case opMinus:
		return right + " -"
	case opMul:
		return right + " *"
	case opAnd:
		if mask, err := strconv.ParseInt(right, 10, 64); err == nil && mask < 0 && -mask&(-mask-1) == 0 {
			return fmt.Sprintf("%d @", -mask)
		}
	}
	return ""
}
