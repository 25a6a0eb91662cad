package breakpad

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"sync"

	"epitaph/internal/object"
	"epitaph/internal/postfix"
)

// stackIndex has the place of each STACK record. It is made when first a dump is unwound.
type stackIndex struct {
	module *Module
	// cfi has each STACK CFI INIT with the records after it. The others are STACK WIN's types 4 and 0.
	cfi, frameData, fpo []block
	rules               sync.Map // an address -> []object.Rule
}

func readStackIndex(m *Module, size int64) *stackIndex {
	x := &stackIndex{module: m}
	if m.firstStack == 0 {
		return x
	}
	lines := bufio.NewScanner(io.NewSectionReader(m.reader, m.firstStack, size-m.firstStack))
	lines.Buffer(make([]byte, 0, min(maxLineLength, size)), maxLineLength)
	here := block{offset: m.firstStack}
	lines.Split(func(data []byte, _ bool) (advance int, line []byte, err error) {
		if advance = bytes.IndexByte(data, '\n') + 1; advance == 0 { // a last line with no end may be cut short
			return 0, nil, nil
		}
		return advance, data[:advance], nil
	})
	for ; lines.Scan(); here.offset += int64(here.length) {
		here.length = uint32(len(lines.Bytes()))
		x.add(newRecord(lines.Bytes()), here)
	}
	for _, blocks := range [][]block{x.cfi, x.frameData, x.fpo} {
		slices.SortStableFunc(blocks, func(a, b block) int { return cmp.Or(byStart(a.Range, b.Range), cmp.Compare(b.End, a.End)) })
	}
	return x
}

func (x *stackIndex) add(r record, here block) {
	var list *[]block
	switch last := len(x.cfi) - 1; {
	case r.skip("STACK CFI INIT"):
		list = &x.cfi
	case r.skip("STACK WIN 4"):
		list = &x.frameData
	case r.skip("STACK WIN 0"):
		list = &x.fpo
	case r.skip("STACK CFI") && last >= 0 && x.cfi[last].offset+int64(x.cfi[last].length) == here.offset && x.cfi[last].length < maxFunctionSize:
		x.cfi[last].length += here.length
		return
	default:
		return
	}
	if here.Range = r.span(); !r.bad {
		*list = append(*list, here)
	}
}

// textAt returns the innermost record that covers an address. Frame data has one for each step of a prologue.
func (x *stackIndex) textAt(blocks []block, address uint64) []byte {
	last := after(blocks, address) - 1
	for i := last; i >= 0 && i > last-maxOverlapping; i-- {
		if address < blocks[i].End {
			return x.module.text(blocks[i].offset, blocks[i].length)
		}
	}
	return nil
}

// rows yields the rules after each of a function's records.
//
//	STACK CFI INIT 1a40 5e .cfa: $rsp 8 + .ra: .cfa -8 + ^
//	STACK CFI 1a41 .cfa: $rsp 16 + $rbp: .cfa -16 + ^
func rows(text []byte) func(yield func(object.RulesAt) bool) {
	return func(yield func(object.RulesAt) bool) {
		var row object.RulesAt
		for line := range bytes.Lines(text) {
			r := newRecord(line)
			if r.skip("STACK CFI"); r.skip("INIT") {
				row.Address = r.span().Start
			} else {
				row.Address = r.hex()
			}
			if row.Rules = postfix.ParseRules(string(r.rest), slices.Clone(row.Rules)); r.bad || !yield(row) {
				return
			}
		}
	}
}

func (x *stackIndex) rulesAt(address uint64) (rules []object.Rule) {
	if known, ok := x.rules.Load(address); ok {
		return known.([]object.Rule)
	}
	for row := range rows(x.textAt(x.cfi, address)) {
		if row.Address > address {
			break
		}
		rules = row.Rules
	}
	x.rules.Store(address, rules)
	return rules
}

// frameDataAt reads "STACK WIN type address size prologue epilogue parameters saved locals stack has_program rest".
func (x *stackIndex) frameDataAt(address uint64) (data postfix.FrameData, ok bool) {
	text := x.textAt(x.frameData, address)
	if text == nil {
		text = x.textAt(x.fpo, address)
	}
	r := newRecord(text)
	if !r.skip("STACK WIN") {
		return data, false
	}
	var fields [10]uint64
	for i := range fields {
		fields[i] = r.hex()
	}
	data = postfix.FrameData{Parameters: fields[5], SavedRegisters: fields[6], Locals: fields[7]}
	if fields[9] != 0 {
		data.Program = string(r.rest)
	} else {
		data.UsesBasePointer = r.hex() != 0
	}
	return data, !r.bad
}

// Step implements object.Unwinder.
func (f *file) Step(callee *object.Callee) (object.Caller, error) {
	address := callee.Address - cmp.Or(f.module().base, callee.Start)
	if data, ok := f.stack().frameDataAt(address); ok && callee.Registers.Arch.PointerSize() == 4 {
		return data.Step(callee)
	}
	if rules := f.stack().rulesAt(address); rules != nil {
		return postfix.Step(rules, callee)
	}
	return object.Caller{}, object.ErrNoRule
}

// UnwindRules implements object.RuleLister.
func (f *file) UnwindRules(yield func(object.FunctionRules) bool) {
	x, base := f.stack(), f.module().base
	for _, b := range x.cfi {
		function := object.FunctionRules{End: b.End + base}
		for row := range rows(x.module.text(b.offset, b.length)) {
			function.Rows = append(function.Rows, object.RulesAt{Address: row.Address + base, Rules: row.Rules})
		}
		if len(function.Rows) > 0 && !yield(function) {
			return
		}
	}
}

// AddRules writes a function's STACK CFI records, each with what has changed. Call it after the last Add.
func (w *Writer) AddRules(function object.FunctionRules) {
	w.flush()
	w.function = nil
	var before []object.Rule
	for i, row := range function.Rows {
		var changes []byte
		for _, rule := range row.Rules {
			if !slices.Contains(before, rule) {
				changes = fmt.Appendf(changes, " %s: %s", rule.Name, rule.Value)
			}
		}
		for _, old := range before {
			if !slices.ContainsFunc(row.Rules, func(rule object.Rule) bool { return rule.Name == old.Name }) {
				changes = fmt.Appendf(changes, " %s: %s", old.Name, old.Name) // it has been restored
			}
		}
		if before = row.Rules; i == 0 {
			fmt.Fprintf(w.out, "STACK CFI INIT %x %x%s\n", row.Address-w.base, function.End-row.Address, changes)
		} else if changes != nil {
			fmt.Fprintf(w.out, "STACK CFI %x%s\n", row.Address-w.base, changes)
		}
	}
}
