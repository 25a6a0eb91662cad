package elf

import (
	"fmt"
	"io"
	"slices"
	"sort"
	"sync"

	"epitaph/internal/arch"
	"epitaph/internal/dwarf/cfi"
	"epitaph/internal/dwarf/expr"
	"epitaph/internal/object"
	"epitaph/internal/postfix"
)

// exceptionIndex is .ARM.exidx (Exception Handling ABI for the Arm Architecture, 6 and 10.3). Each entry is a
// function's start, and instructions that undo its prologue: in the entry, or at an address in .ARM.extab.
type exceptionIndex struct {
	cfi.Section
	image *image
	code  object.Ranges
	rules sync.Map // an entry's number -> []object.Rule
}

const (
	exidxEntrySize = 8
	cannotUnwind   = 1
	isCompact      = 1 << 31
)

func (m *image) exidx() object.UnwindTable {
	if part := m.loadedPart(".ARM.exidx", m.armIndex); part.Reader != nil && m.Arch() == arch.ARM {
		return &exceptionIndex{Section: part, image: m, code: m.codeRanges()}
	}
	return nil
}

func wordAt(r io.ReaderAt, offset int) uint32 {
	word := expr.Reader{Data: make([]byte, 4)}
	_, _ = r.ReadAt(word.Data, int64(offset)) // what is missing reads as zeros, which say nothing
	return uint32(word.Uint(4))
}

// target follows a 31-bit offset that counts from its own place.
func (x *exceptionIndex) target(offset int) uint64 {
	return arch.ARM.Wrap(x.Address + uint64(offset) + uint64(int32(wordAt(x.Reader, offset)<<1)>>1))
}

func (x *exceptionIndex) count() int { return int(x.Reader.Size() / exidxEntrySize) }

func (x *exceptionIndex) start(i int) uint64 {
	return arch.ARM.CodeAddress(x.target(i * exidxEntrySize))
}

// end is the next entry's start, unless the section ends first: a PLT may follow it.
func (x *exceptionIndex) end(i int) uint64 {
	section, _ := x.code.At(x.start(i))
	if i+1 < x.count() {
		return min(section.End, x.start(i+1))
	}
	return section.End
}

func (x *exceptionIndex) Step(callee *object.Callee) (object.Caller, error) {
	i := sort.Search(x.count(), func(i int) bool { return x.start(i) > callee.Address }) - 1
	if i < 0 || callee.Address >= x.end(i) {
		return object.Caller{}, object.ErrNoRule
	}
	rules, known := x.rules.Load(i)
	if !known {
		rules, _ = x.rules.LoadOrStore(i, exidxRules(x.instructions(i)))
	}
	if rules.([]object.Rule) == nil {
		return object.Caller{}, object.ErrNoRule
	}
	caller, err := postfix.Step(rules.([]object.Rule), callee)
	caller.BodyOnly = true
	return caller, err
}

func (x *exceptionIndex) UnwindRules(yield func(object.FunctionRules) bool) {
	for i := range x.count() {
		rules := exidxRules(x.instructions(i))
		if rules != nil && x.end(i) > x.start(i) && !yield(object.FunctionRules{Rows: []object.RulesAt{{Address: x.start(i), Rules: rules}}, End: x.end(i)}) {
			return
		}
	}
}

// instructions returns an entry's, which lie in words with the high byte first. It gives nil if there are none.
func (x *exceptionIndex) instructions(i int) (code []byte) {
	const longest = 4 * (2 + 255)
	table, offset := x.Reader, i*exidxEntrySize+4
	word := wordAt(table, offset)
	if word == cannotUnwind || word == 0 {
		return nil
	}
	if word&isCompact == 0 {
		table, offset = x.image.loaded(x.target(offset), longest), 0
		word = wordAt(table, 0)
	}
	var more uint32
	switch personality := word >> 24; {
	case table.Size() == 0:
		return nil
	case word&isCompact == 0: // a routine's address: GCC's and LLVM's take the same instructions
		offset += 4
		word = wordAt(table, offset)
		more, code = word>>24, []byte{byte(word >> 16), byte(word >> 8), byte(word)}
	case personality == 0x80:
		code = []byte{byte(word >> 16), byte(word >> 8), byte(word)}
	case personality <= 0x82:
		more, code = word>>16&0xff, []byte{byte(word >> 8), byte(word)}
	}
	for range more {
		offset += 4
		word = wordAt(table, offset)
		code = append(code, byte(word>>24), byte(word>>16), byte(word>>8), byte(word))
	}
	return code
}

// virtualSP runs the instructions on expressions in place of values.
type virtualSP struct {
	base   string
	offset int64
	popped [16]string
}

const armSP, armLR, armPC = 13, 14, 15

func (v *virtualSP) String() string { return fmt.Sprintf("%s %d +", v.base, v.offset) }

func (v *virtualSP) pop(mask uint64) {
	for number := range v.popped {
		if mask&(1<<number) != 0 {
			v.popped[number] = v.String() + " ^"
			v.offset += 4
		}
	}
	if mask&(1<<armSP) != 0 {
		v.base, v.offset = v.popped[armSP], 0
	}
}

func (v *virtualSP) register(number int) string {
	if v.popped[number] != "" {
		return v.popped[number]
	}
	return arch.ARM.RegisterName(arch.Register(number))
}

// run reports whether the instructions are sound, and do not refuse to unwind.
func (v *virtualSP) run(r *expr.Reader) bool {
	const finish = 0xb0
	for r.More() {
		switch op := r.Uint(1); {
		case op < 0x40:
			v.offset += int64(op)*4 + 4
		case op < 0x80:
			v.offset -= int64(op&0x3f)*4 + 4
		case op < 0x90:
			mask := op&0xf<<8 | r.Uint(1)
			if v.pop(mask << 4); mask == 0 {
				return false
			}
		case op < 0xa0:
			v.base, v.offset = v.register(int(op&0xf)), 0
		case op < finish: // r4 and up, and perhaps lr
			v.pop((1<<(op&7+1)-1)<<4 | op>>3&1<<armLR)
		case op == finish:
			return true
		case op == 0xb1:
			v.pop(r.Uint(1) & 0xf)
		case op == 0xb2:
			v.offset += 0x204 + int64(r.ULEB())*4
		case !v.skipOthers(op, r):
			return false
		}
	}
	return !r.Short
}

// skipOthers steps over floating-point and coprocessor registers, and a return address's signature.
func (v *virtualSP) skipOthers(op uint64, r *expr.Reader) bool {
	switch {
	case op == 0xb3:
		v.offset += int64(r.Uint(1)&0xf+1)*8 + 4
	case op == 0xb4:
		v.offset += 4
	case op == 0xb5:
	case op&^7 == 0xb8:
		v.offset += int64(op&7+1)*8 + 4
	case op == 0xc6 || op == 0xc8 || op == 0xc9:
		v.offset += int64(r.Uint(1)&0xf+1) * 8
	case op == 0xc7:
		for mask := r.Uint(1); mask != 0; mask &= mask - 1 {
			v.offset += 4
		}
	case op&^7 == 0xc0 || op&^7 == 0xd0:
		v.offset += int64(op&7+1) * 8
	default:
		return false
	}
	return true
}

// exidxRules gives nil for instructions that do not unwind.
func exidxRules(code []byte) []object.Rule {
	v := virtualSP{base: "sp"}
	if code == nil || !v.run(&expr.Reader{Data: code}) {
		return nil
	}
	rules := []object.Rule{{Name: postfix.CFA, Value: v.String()}, {Name: postfix.ReturnAddress, Value: v.register(armLR)}}
	for number, value := range v.popped[:armPC] {
		if value != "" && number != armSP {
			rules = append(rules, object.Rule{Name: arch.ARM.RegisterName(arch.Register(number)), Value: value})
		}
	}
	if v.popped[armPC] != "" {
		rules[1].Value = v.popped[armPC]
	}
	if !slices.Contains(v.popped[:armSP], "") && v.popped[armPC] != "" { // only a signal saves every register
		rules = append(rules, object.Rule{Name: postfix.Interrupted, Value: "1"})
	}
	return rules
}
