package insn

import (
	"bytes"
	"strings"

	"golang.org/x/arch/x86/x86asm"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
)

// The general registers, in the order of their encodings.
const (
	ax = iota
	cx
	dx
	bx
	sp
	bp
	si
	di
)

// An x86Instruction is one whose effects are being worked out.
type x86Instruction struct {
	x86asm.Inst
	word        int
	next        uint64
	ripRelative bool
}

func x86Effects(abi arch.Arch, code []byte, address uint64) []Effect {
	in := x86Instruction{word: 8}
	if abi == arch.X86 {
		in.word = 4
	}
	if bytes.HasPrefix(code, []byte{0xf3, 0x0f, 0x1e}) { // endbr
		return nil
	}
	e, ok := scanX86(code[:min(len(code), MaxSize)], 8*in.word)
	var err error
	if in.Inst, err = x86asm.Decode(code, 8*in.word); !ok || err != nil || in.Op == 0 || e.opcodeMap > 3 || e.size > 0 && in.Len != e.size {
		return unknown()
	}
	in.next, in.ripRelative = address+uint64(in.Len), e.ripRelative
	if effects := in.moves(); effects != nil {
		return effects
	}
	if effects := in.arithmetic(); effects != nil {
		return effects
	}
	return in.others()
}

// numbered gives the DWARF number of a register's encoding.
func (in *x86Instruction) numbered(encoding int) arch.Register {
	if in.word == 8 && encoding <= di {
		return [...]arch.Register{ax: 0, cx: 2, dx: 1, bx: 3, sp: 7, bp: 6, si: 4, di: 5}[encoding]
	}
	return arch.Register(encoding)
}

// general returns the register that an argument is a part of, and that part's size. ah and its kin have none.
func (in *x86Instruction) general(arg x86asm.Arg) (r arch.Register, size int) {
	switch reg, _ := arg.(x86asm.Reg); {
	case reg >= x86asm.AL && reg <= x86asm.BL:
		return in.numbered(int(reg - x86asm.AL)), 1
	case reg >= x86asm.AH && reg <= x86asm.BH:
		return in.numbered(int(reg - x86asm.AH)), 0
	case reg >= x86asm.SPB && reg <= x86asm.R15B:
		return in.numbered(int(reg-x86asm.SPB) + sp), 1
	case reg >= x86asm.AX && reg <= x86asm.R15:
		n := int(reg - x86asm.AX)
		return in.numbered(n % 16), 2 << (n / 16)
	}
	return none, 0
}

func (in *x86Instruction) address(m x86asm.Mem) Sum {
	if in.ripRelative || m.Base == x86asm.RIP {
		return inModule(in.next + uint64(int32(m.Disp)))
	}
	base, _ := in.general(m.Base)
	index, _ := in.general(m.Index)
	sum := indexed(base, index, int64(m.Scale))
	if sum.Offset = m.Disp; base != none || index != none {
		sum.Offset = int64(int32(m.Disp))
	}
	sum.Opaque = m.Segment == x86asm.FS || m.Segment == x86asm.GS || m.Index != 0 && index == none
	return sum
}

// moves returns nil for any other instruction, and for a move into a part of a register.
func (in *x86Instruction) moves() []Effect {
	to, toSize := in.general(in.Args[0])
	from, fromSize := in.general(in.Args[1])
	stack, frame, word := in.numbered(sp), in.numbered(bp), int64(in.word)
	switch in.Op {
	case x86asm.MOV, x86asm.MOVZX, x86asm.MOVSX, x86asm.MOVSXD:
		isSigned := in.Op == x86asm.MOVSX || in.Op == x86asm.MOVSXD
		if m, ok := in.Args[0].(x86asm.Mem); ok && fromSize > 0 {
			return []Effect{{Kind: Store, Register: from, Sum: in.address(m), Size: fromSize}}
		}
		if toSize < 4 {
			return nil
		}
		switch source := in.Args[1].(type) {
		case x86asm.Mem:
			return []Effect{{Kind: Load, Register: to, Sum: in.address(source), Size: in.MemBytes, Signed: isSigned}}
		case x86asm.Imm:
			return []Effect{set(to, plus(none, int64(source)), toSize)}
		}
		if fromSize > 0 {
			return []Effect{{Kind: Set, Register: to, Sum: plus(from, 0), Size: fromSize, Signed: isSigned}}
		}
	case x86asm.CDQE:
		return []Effect{{Kind: Set, Register: in.numbered(ax), Sum: plus(in.numbered(ax), 0), Size: 4, Signed: true}}
	case x86asm.PUSH:
		return append(in.accesses(), Effect{Kind: Store, Register: to, Sum: plus(stack, -word), Size: in.word}, set(stack, plus(stack, -word), in.word))
	case x86asm.POP:
		return append(in.accesses(), set(stack, plus(stack, word), in.word), Effect{Kind: Load, Register: to, Sum: plus(stack, 0), Size: in.word})
	case x86asm.LEAVE:
		return []Effect{set(stack, plus(frame, word), in.word), {Kind: Load, Register: frame, Sum: plus(frame, 0), Size: in.word}}
	}
	return nil
}

// arithmetic returns nil unless the instruction's result is a Sum.
func (in *x86Instruction) arithmetic() []Effect {
	to, size := in.general(in.Args[0])
	from, _ := in.general(in.Args[1])
	number, isImmediate := in.Args[1].(x86asm.Imm)
	factor, hasFactor := in.Args[2].(x86asm.Imm)
	direction := int64(1)
	if in.Op == x86asm.SUB || in.Op == x86asm.DEC {
		direction = -1
	}
	var sum Sum
	switch adds := in.Op == x86asm.ADD || in.Op == x86asm.SUB; {
	case size < 4:
		return nil
	case in.Op == x86asm.LEA:
		memory, _ := in.Args[1].(x86asm.Mem)
		sum = in.address(memory)
	case adds && isImmediate:
		sum = plus(to, direction*int64(int32(number)))
	case adds && from != none:
		sum = indexed(to, from, direction)
	case adds:
		return append(in.accesses(), set(to, indexed(to, Loaded, direction), size))
	case in.Op == x86asm.INC || in.Op == x86asm.DEC:
		sum = plus(to, direction)
	case in.Op == x86asm.SHL && isImmediate:
		sum = indexed(none, to, 1<<(int(number)&(8*size-1)))
	case in.Op == x86asm.IMUL && hasFactor && from != none:
		sum = indexed(none, from, int64(int32(factor)))
	case in.Op == x86asm.XOR && to == from:
		sum = plus(none, 0)
	default:
		return nil
	}
	return []Effect{set(to, sum, size)}
}

// accesses describes the operands in memory, with no regard to the values.
func (in *x86Instruction) accesses() (effects []Effect) {
	for i, arg := range in.Args {
		m, ok := arg.(x86asm.Mem)
		if !ok {
			continue
		}
		for _, operand := range x86Operands(in.Inst, m, i) {
			effect := Effect{Kind: Load, Register: none, Sum: in.address(m), Size: in.MemBytes}
			if operand.Access == crash.Write {
				effect.Kind = Store
			}
			effects = append(effects, effect)
		}
	}
	return effects
}

// others takes an instruction to write its first argument, and knows those that write more.
func (in *x86Instruction) others() []Effect {
	effects, name := in.accesses(), in.Op.String()
	first, _ := in.general(in.Args[0])
	second, _ := in.general(in.Args[1])
	switch in.Op {
	case x86asm.NOP, x86asm.RET, x86asm.PAUSE, x86asm.MFENCE, x86asm.LFENCE, x86asm.SFENCE, x86asm.VZEROUPPER, x86asm.UD2:
		return nil
	case x86asm.MUL, x86asm.DIV, x86asm.IDIV, x86asm.CMPXCHG8B, x86asm.CMPXCHG16B, x86asm.RDTSC:
		return append(effects, clobber(in.numbered(ax), in.numbered(dx))...)
	case x86asm.IMUL:
		if in.Args[1] == nil {
			return append(effects, clobber(in.numbered(ax), in.numbered(dx))...)
		}
		return append(effects, clobber(first)...)
	case x86asm.CWD, x86asm.CDQ, x86asm.CQO:
		return clobber(in.numbered(dx))
	case x86asm.CBW, x86asm.CWDE:
		return clobber(in.numbered(ax))
	case x86asm.CMPXCHG:
		return append(effects, clobber(first, in.numbered(ax))...)
	case x86asm.XCHG, x86asm.XADD:
		return append(effects, clobber(first, second)...)
	case x86asm.MOVSB, x86asm.MOVSW, x86asm.MOVSD, x86asm.MOVSQ, x86asm.STOSB, x86asm.STOSW, x86asm.STOSD, x86asm.STOSQ:
		for i := range effects {
			effects[i].Size = 0 // it may repeat
		}
		return append(effects, clobber(in.numbered(cx), in.numbered(si), in.numbered(di))...)
	case x86asm.PUSHF, x86asm.PUSHFD, x86asm.PUSHFQ, x86asm.POPF, x86asm.POPFD, x86asm.POPFQ, x86asm.ENTER:
		return append(unknown(), clobber(in.numbered(sp), in.numbered(bp))...)
	}
	for _, implicit := range []string{"LODS", "SCAS", "CMPSB", "CMPSW", "CMPSQ", "LOOP", "INT", "XLAT", "XBEGIN", "MULX", "STRI"} {
		if strings.Contains(name, implicit) {
			return unknown()
		}
	}
	switch {
	case in.Op == x86asm.CMPSD, in.Args[0] == nil && name[0] != 'F':
		return unknown()
	case first != none && (!onlyReadsFirst(name) || name[0] == 'F'):
		return append(effects, clobber(first)...)
	}
	return effects
}
