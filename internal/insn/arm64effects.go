package insn

import "epitaph/internal/arch"

// The groups and their fields are those of the Arm ARM, C4.1.

// orSP and orZero read a register's field, in which 31 is the stack pointer or the zero register.
func orSP(word uint32, low int) arch.Register { return arch.Register(bits(word, low, 5)) }

func orZero(word uint32, low int) arch.Register {
	if bits(word, low, 5) == 31 {
		return none
	}
	return orSP(word, low)
}

func isSet(word uint32, bit int) bool { return bits(word, bit, 1) == 1 }

// width is that of the result of a data-processing instruction.
func width(word uint32) int { return 4 << bits(word, 31, 1) }

func arm64Effects(word uint32, address uint64) []Effect {
	switch group := bits(word, 25, 4); {
	case group>>1 == 0b100:
		return arm64Immediate(word, address)
	case group>>1 == 0b101:
		return arm64System(word)
	case group&0b0101 == 0b0100:
		return arm64Transfer(word, address)
	case group&0b0111 == 0b0101:
		return arm64Arithmetic(word)
	case group&0b0111 == 0b0111:
		return arm64Vector(word)
	case word&0xffa0f000 == 0x04205000: // addvl, addpl
		return clobber(orSP(word, 0))
	}
	return unknown()
}

// destination is that of an addition, where setting the flags makes 31 the zero register.
func destination(word uint32) arch.Register {
	if isSet(word, 29) {
		return orZero(word, 0)
	}
	return orSP(word, 0)
}

func sign(word uint32) int64 { return 1 - 2*int64(bits(word, 30, 1)) }

func arm64Immediate(word uint32, address uint64) []Effect {
	rd, size := orZero(word, 0), width(word)
	switch kind, opc := bits(word, 23, 3), bits(word, 29, 2); {
	case kind>>1 == 0: // adr, adrp
		offset := signed(bits(word, 5, 19)<<2|opc, 21)
		if isSet(word, 31) {
			address, offset = address&^0xfff, offset<<12
		}
		return []Effect{set(rd, inModule(address+uint64(offset)), 8)}
	case kind == 0b010: // add, sub
		return []Effect{set(destination(word), plus(orSP(word, 5), sign(word)*int64(bits(word, 10, 12))<<(12*bits(word, 22, 1))), size)}
	case kind == 0b011, kind == 0b100 && opc != 0b11: // addg, and, orr, eor
		return clobber(orSP(word, 0))
	case kind == 0b101 && opc == 0b10: // movz
		return []Effect{set(rd, plus(none, int64(bits(word, 5, 16))<<(16*bits(word, 21, 2))), size)}
	case kind == 0b110 && opc != 0b01: // sbfm, ubfm
		rotate, top := int(bits(word, 16, 6)), int(bits(word, 10, 6))
		if rotate == 0 && (top == 7 || top == 15 || top == 31) { // sxtb, uxth, sxtw
			return []Effect{{Kind: Set, Register: rd, Sum: plus(orZero(word, 5), 0), Size: (top + 1) / 8, Signed: opc == 0}}
		}
		if top < rotate && rotate < 8*size && (top+1 == rotate || top == 31) { // lsl, or sbfiz of a whole int
			return []Effect{set(rd, indexed(none, orZero(word, 5), 1<<(8*size-rotate)), size)}
		}
	}
	return clobber(rd)
}

func arm64System(word uint32) []Effect {
	const x16, x17, lr = 16, 17, 30
	switch {
	case word&0xffe0001f == 0xd4000001: // svc
		return unknown()
	case word == 0xd503201f, word&0xffffff3f == 0xd503241f: // nop, bti
	case word&0xffffff1f == 0xd503211f: // pacia1716 and its kin
		return clobber(x16, x17)
	case word&0xfffff01f == 0xd503201f: // the other hints, of which some sign the link register
		return clobber(lr)
	case word&0xffe00000 == 0xd5200000: // mrs, sysl
		return clobber(orZero(word, 0))
	}
	return nil
}

func arm64Arithmetic(word uint32) []Effect {
	rd, rn, rm, size := orZero(word, 0), orZero(word, 5), orZero(word, 16), width(word)
	switch {
	case word&0x7fe0ffe0 == 0x2a0003e0: // mov
		return []Effect{set(rd, plus(rm, 0), size)}
	case word&0x1fe00000 == 0x0b000000: // add and sub, with lsl
		return []Effect{set(rd, indexed(rn, rm, sign(word)<<bits(word, 10, 6)), size)}
	case word&0x1fe00000 == 0x0b200000: // the same, with an extended register
		sum := indexed(orSP(word, 5), rm, sign(word)<<bits(word, 10, 3))
		return []Effect{{Kind: Set, Register: destination(word), Sum: sum, Size: size, Signed: isSet(word, 15)}}
	case word&0x7f408000 == 0x1b000000 && rn != none && rm != none: // madd, smaddl, umaddl
		return []Effect{set(rd, Sum{Base: orZero(word, 10), Index: rn, Factor: rm, Scale: 1}, size)}
	case word&0x1fe00000 == 0x1a400000: // ccmp
		return nil
	}
	return clobber(rd)
}

// arm64Vector knows the few floating-point and vector instructions that write a general register.
func arm64Vector(word uint32) []Effect {
	opcode := bits(word, 16, 3)
	converts := word&0x5f200000 == 0x1e000000 || word&0x5f20fc00 == 0x1e200000
	if converts && opcode != 2 && opcode != 3 && opcode != 7 || word&0xbfe0ec00 == 0x0e002c00 { // smov, umov
		return clobber(orZero(word, 0))
	}
	return nil
}

func arm64Transfer(word uint32, address uint64) []Effect {
	rt, rn, isVector := orZero(word, 0), orSP(word, 5), isSet(word, 26)
	size := 1 << bits(word, 30, 2)
	switch {
	case bits(word, 27, 3) == 0b111:
		return arm64Single(word)
	case bits(word, 27, 3) == 0b101:
		return arm64Pair(word)
	case word&0x3b000000 == 0x18000000: // a literal
		if isVector || size == 8 {
			return nil
		}
		return []Effect{{Kind: Load, Register: rt, Sum: inModule(address + uint64(4*signed(bits(word, 5, 19), 19))), Size: 4 << bits(word, 30, 1)}}
	case word&0x3f600000 == 0x08400000: // ldar, ldxr
		return []Effect{{Kind: Load, Register: rt, Sum: plus(rn, 0), Size: size}}
	case word&0x3fe00000 == 0x08800000: // stlr
		return []Effect{arm64Store(word, 0, plus(rn, 0), size)}
	case word&0x3fe00000 == 0x08000000, word&0x3fa00000 == 0x08a00000: // stxr, cas
		return append(clobber(orZero(word, 16)), Effect{Kind: Store, Register: none, Sum: plus(rn, 0), Size: size})
	case word&0xbe000000 == 0x0c000000: // ld1, st4
		const most = 64
		effects := []Effect{{Kind: Store, Register: none, Sum: plus(rn, 0), Size: most}}
		if isSet(word, 22) {
			effects[0].Kind, effects[0].Size = Load, 0
		}
		if isSet(word, 23) {
			effects = append(effects, clobber(rn)...)
		}
		return effects
	}
	return unknown()
}

func arm64Store(word uint32, low int, address Sum, size int) Effect {
	if isSet(word, 26) {
		return Effect{Kind: Store, Register: none, Sum: address, Size: size}
	}
	return Effect{Kind: Store, Register: orZero(word, low), Sum: address, Size: size}
}

func arm64Load(word uint32, low int, address Sum, size int, isSigned bool) Effect {
	load := arm64Store(word, low, address, size)
	load.Kind, load.Signed = Load, isSigned
	return load
}

// arm64Indexing gives the address of an access with an immediate offset, and what is written back.
func arm64Indexing(rn arch.Register, offset int64, mode uint32) (Sum, []Effect) {
	const after, before = 1, 3
	switch back := []Effect{set(rn, plus(rn, offset), 8)}; mode {
	case after:
		return plus(rn, 0), back
	case before:
		return plus(rn, offset), back
	}
	return plus(rn, offset), nil
}

func arm64Single(word uint32) []Effect {
	rn, shift, opc, isVector := orSP(word, 5), bits(word, 30, 2), bits(word, 22, 2), isSet(word, 26)
	if isVector {
		shift, opc = shift|opc>>1<<2, opc&1
	}
	var address Sum
	var effects []Effect
	switch mode := bits(word, 10, 2); {
	case isSet(word, 24):
		address = plus(rn, int64(bits(word, 10, 12))<<shift)
	case !isSet(word, 21):
		address, effects = arm64Indexing(rn, signed(bits(word, 12, 9), 9), mode)
	case mode == 0b10:
		address = indexed(rn, orZero(word, 16), 1<<(shift*bits(word, 12, 1)))
	case word&0x3ffffc00 == 0x38bfc000: // ldapr
		address, opc = plus(rn, 0), 1
	case mode == 0 && bits(word, 12, 4) <= 8: // ldadd, swp
		return append(clobber(orZero(word, 0)), Effect{Kind: Store, Register: none, Sum: plus(rn, 0), Size: 1 << shift})
	default:
		return unknown()
	}
	switch {
	case opc == 0:
		return append(effects, arm64Store(word, 0, address, 1<<shift))
	case opc == 2 && shift == 3: // prfm
		return nil
	}
	return append(effects, arm64Load(word, 0, address, 1<<shift, opc > 1))
}

func arm64Pair(word uint32) []Effect {
	opc, isLoad := bits(word, 30, 2), isSet(word, 22)
	size := 4 << (opc >> 1)
	if isSet(word, 26) {
		size = 4 << opc
	} else if opc == 1 && !isLoad { // stgp
		return unknown()
	}
	address, effects := arm64Indexing(orSP(word, 5), signed(bits(word, 15, 7), 7)*int64(size), bits(word, 23, 2))
	for _, low := range []int{0, 10} {
		if isLoad {
			effects = append(effects, arm64Load(word, low, address, size, opc == 1))
		} else {
			effects = append(effects, arm64Store(word, low, address, size))
		}
		address.Offset += int64(size)
	}
	return effects
}
