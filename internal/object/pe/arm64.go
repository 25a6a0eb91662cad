package pe

import (
	"slices"

	"epitaph/internal/arch"
	"epitaph/internal/object/coff"
)

// The unwind codes of Microsoft's "ARM64 exception handling". Each stands for one instruction, in an epilogue as in the prologue.

const (
	firstSaved arch.Register = 19
	fp         arch.Register = 29
	lr         arch.Register = 30
)

// arm64Code says how to undo an instruction: load registers from an offset above the sp, and then move that up.
type arm64Code struct {
	registers   []arch.Register // none for floating-point ones
	offset, pop int64
	kind        arm64Kind
}

type arm64Kind int

const (
	plainCode    arm64Kind = iota
	fromFrame              // the sp is first taken from the frame pointer
	saveNext               // the pair after that of the next code
	endOfOwn               // the codes after it are of the function that this one is a part of
	machineFrame           // the system pushed an sp and a pc
	contextFrame           // or a whole CONTEXT
	noInstruction
)

func pair(first arch.Register) []arch.Register { return []arch.Register{first, first + 1} }

// readARM64Code gives a size of 0 for a code that is not known.
func readARM64Code(b coff.Record) (code arm64Code, size uint32) {
	first, word := int64(b[0]), int64(b[0])<<8|int64(b.U16(0)>>8)
	numbered, z := firstSaved+arch.Register(word>>6&15), word&0x3f
	switch {
	case first < 0x20:
		return arm64Code{pop: 16 * first}, 1
	case first < 0x40:
		return arm64Code{registers: pair(firstSaved), pop: 8 * (first & 0x1f)}, 1
	case first < 0x80:
		return arm64Code{registers: pair(fp), offset: 8 * (first & 0x3f)}, 1
	case first < 0xc0:
		return arm64Code{registers: pair(fp), pop: 8 * (first&0x3f + 1)}, 1
	case first < 0xc8:
		return arm64Code{pop: 16 * (word & 0x7ff)}, 2
	case first < 0xcc:
		return arm64Code{registers: pair(numbered), offset: 8 * z}, 2
	case first < 0xd0:
		return arm64Code{registers: pair(numbered), pop: 8 * (z + 1)}, 2
	case first < 0xd4:
		return arm64Code{registers: []arch.Register{numbered}, offset: 8 * z}, 2
	case first < 0xd6:
		return arm64Code{registers: []arch.Register{firstSaved + arch.Register(word>>5&15)}, pop: 8 * (word&0x1f + 1)}, 2
	case first < 0xd8:
		return arm64Code{registers: []arch.Register{firstSaved + 2*arch.Register(word>>6&7), lr}, offset: 8 * z}, 2
	case first == 0xda || first == 0xdb:
		return arm64Code{pop: 8 * (z + 1)}, 2
	case first < 0xde:
		return code, 2
	case first == 0xde:
		return arm64Code{pop: 8 * (word&0x1f + 1)}, 2
	case first == 0xe0 && len(b) >= 4:
		return arm64Code{pop: 16 * (int64(b[1])<<16 | int64(b[2])<<8 | int64(b[3]))}, 4
	case first == 0xe1:
		return arm64Code{kind: fromFrame}, 1
	case first == 0xe2:
		return arm64Code{kind: fromFrame, pop: -8 * (word & 0xff)}, 2
	case first == 0xe7 && len(b) >= 3:
		return anyRegisterCode(b[1], b[2]), 3
	}
	// 0xe3 is any other instruction, and 0xfc signs the return address.
	kind, known := map[int64]arm64Kind{0xe3: plainCode, 0xfc: plainCode, 0xe5: endOfOwn, 0xe6: saveNext, 0xe9: machineFrame, 0xea: contextFrame, 0xec: noInstruction}[first]
	if !known {
		return code, 0
	}
	return arm64Code{kind: kind}, 1
}

// anyRegisterCode reads the bits 0pxrrrrr and ffoooooo: a pair, with a move of the sp, of which registers, and where.
func anyRegisterCode(which, where byte) (code arm64Code) {
	isPair, moves, offset := which&0x40 != 0, which&0x20 != 0, int64(where&0x3f)
	switch {
	case moves:
		code.pop = 16 * (offset + 1)
	case isPair:
		code.offset = 16 * offset
	default:
		code.offset = 8 * offset
	}
	if where>>6 == 0 {
		if code.registers = pair(arch.Register(which & 0x1f)); !isPair {
			code.registers = code.registers[:1]
		}
	}
	return code
}

// readARM64Codes reads up to an "end".
func readARM64Codes(bytes coff.Record) (codes []arm64Code, ok bool) {
	const end = 0xe4
	for len(bytes) > 0 && bytes[0] != end {
		code, size := readARM64Code(bytes)
		if size == 0 {
			return nil, false
		}
		codes, bytes = append(codes, code), bytes.From(size)
	}
	for i := len(codes) - 2; i >= 0; i-- {
		if before := codes[i+1]; codes[i].kind == saveNext {
			if codes[i] = (arm64Code{offset: before.offset + 16}); len(before.registers) == 2 && before.registers[1]+2 < fp {
				codes[i].registers = pair(before.registers[0] + 2)
			}
		}
	}
	return codes, true
}

// instructions counts those that an entry's own codes stand for.
func instructions(codes []arm64Code) (count uint32) {
	for _, code := range codes {
		if code.kind == endOfOwn {
			break
		}
		if code.kind < endOfOwn {
			count++
		}
	}
	return count
}

// unpack spells out the canonical prologue and epilogue that a packed entry stands for.
func unpack(packed uint32) (prologue, epilogue []arm64Code) {
	const withLR, signed, maxPairOffset, maxSub = 1, 2, 512, 4080
	floats, integers, homes, chain := int64(packed>>13&7), int64(packed>>16&15), int64(packed>>20&1), packed>>21&3
	var saved []arch.Register
	for i := range arch.Register(integers) {
		saved = append(saved, firstSaved+i)
	}
	if chain == withLR {
		saved = append(saved, lr)
	}
	if floats > 0 {
		floats++
	}
	area := (8*(int64(len(saved))+floats) + 64*homes + 15) &^ 15
	locals := 16*int64(packed>>23) - area
	add := func(code arm64Code, inEpilogue bool) {
		if prologue = slices.Insert(prologue, 0, code); inEpilogue {
			epilogue = slices.Insert(epilogue, 0, code)
		}
	}
	store := func(code arm64Code, inEpilogue bool) { // the first makes room for all
		code.pop, area = area, 0
		add(code, inEpilogue || code.pop > 0)
	}
	if chain == signed {
		add(arm64Code{}, true)
	}
	if integers == 1 && chain == withLR { // no code stores these two and moves the sp
		store(arm64Code{}, true)
	}
	for i := 0; i < len(saved); i += 2 {
		store(arm64Code{registers: saved[i:min(i+2, len(saved))], offset: 8 * int64(i)}, true)
	}
	for range (floats + 1) / 2 {
		store(arm64Code{}, true)
	}
	for range 4 * homes {
		store(arm64Code{}, false)
	}
	record := arm64Code{registers: pair(fp)}
	if chain >= signed && locals <= maxPairOffset {
		record.pop, locals = locals, 0
	}
	for _, size := range []int64{min(locals, maxSub), locals - maxSub} {
		if size > 0 {
			add(arm64Code{pop: size}, true)
		}
	}
	if chain >= signed {
		add(record, true)
		add(arm64Code{kind: fromFrame}, false)
	}
	return prologue, epilogue
}

// arm64Codes returns an entry's codes, with how many instructions its prologue has. If it
// is asked for epilogues too, and an offset is in one, it returns what is left of that instead.
func (m *image) arm64Codes(f function, offset uint32, withEpilogues bool) (codes []arm64Code, prologue uint32, ok bool) {
	// An epilogue ends in a return, which has no code. start is in bytes.
	rest := func(epilogue []arm64Code, start uint32) ([]arm64Code, bool) {
		done := (offset - start) / 4
		return epilogue[min(done, uint32(len(epilogue))):], withEpilogues && offset >= start && done <= instructions(epilogue)
	}
	atEnd := func(epilogue []arm64Code) ([]arm64Code, bool) {
		return rest(epilogue, f.end-f.start-4*(instructions(epilogue)+1))
	}
	if flag := f.unwind & 3; flag != 0 {
		codes, epilogue := unpack(f.unwind)
		if left, inside := atEnd(epilogue); inside && flag == packedFunction {
			return left, 0, true
		}
		return codes, map[uint32]uint32{packedFunction: instructions(codes)}[flag], flag <= packedFragment
	}
	header := m.at(f.unwind, 8)
	at, isSingle, scopes, words := f.unwind+4, header.U32(0)>>21&1 != 0, header.U32(0)>>22&0x1f, header.U32(0)>>27
	if scopes == 0 && words == 0 {
		at, scopes, words = at+4, header.U16(4), header.U16(6)&0xff
	}
	var list coff.Record
	if !isSingle {
		list = m.at(at, 4*scopes)
	}
	bytes := m.at(at+list.Len(), 4*words)
	if isSingle { // the count of scopes is then the index of its codes
		epilogue, ok := readARM64Codes(bytes.From(scopes))
		if left, inside := atEnd(epilogue); inside {
			return left, 0, ok
		}
	}
	for scope := range slices.Chunk(list, 4) {
		if start := 4 * (scope.U32(0) & 0x3ffff); withEpilogues && offset-start <= 4*bytes.Len() {
			epilogue, ok := readARM64Codes(bytes.From(scope.U32(0) >> 22))
			if left, inside := rest(epilogue, start); inside {
				return left, 0, ok
			}
		}
	}
	codes, ok = readARM64Codes(bytes)
	return codes, instructions(codes), ok && len(header) >= 4
}

func (m *image) arm64Steps(f function) (steps []uint32) {
	_, prologue, _ := m.arm64Codes(f, 0, false)
	for i := range prologue + 1 {
		steps = append(steps, 4*i)
	}
	return steps
}

func (m *image) arm64Rule(f function, rva uint32, interrupted bool) *rule {
	codes, prologue, ok := m.arm64Codes(f, rva-f.start, interrupted)
	if !ok {
		return nil
	}
	r, roles := m.newRule(), m.arch.Roles()
	for _, code := range codes[prologue-min(prologue, (rva-f.start)/4):] {
		switch code.kind {
		case fromFrame:
			r.sp = place{base: fp}
		case machineFrame:
			r.saved[roles.SP], r.saved[roles.PC], r.interrupted = r.sp, r.sp.plus(8), true
			return r
		case contextFrame: // after its flags, x0 to x30, the sp and the pc, which is also DWARF's order
			for number := range roles.PC + 1 {
				r.saved[number] = r.sp.plus(8 + 8*int64(number))
			}
			r.interrupted = true
			return r
		}
		for i, number := range code.registers {
			if number <= lr {
				r.saved[number] = r.sp.plus(code.offset + 8*int64(i))
			}
		}
		r.sp = r.sp.plus(code.pop)
	}
	return r
}
