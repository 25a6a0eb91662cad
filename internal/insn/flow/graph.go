package flow

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"epitaph/internal/insn"
)

type instruction struct {
	insn.Instruction
	address uint64
	effects []insn.Effect
	stops   bool     // it is a call that never returns
	table   []uint64 // where a switch's jump leads
	block   *block   // nil in padding
}

func (in *instruction) end() uint64 { return in.address + uint64(in.Size) }

func (in *instruction) goesOn() bool {
	return !in.Return && !in.Trap && !in.stops && (!in.Jump || in.Conditional)
}

func (in *instruction) targets() []uint64 {
	if in.Jump && in.Direct {
		return []uint64{in.Target}
	}
	return in.table
}

// isPadding knows the nops and traps that align the code after a jump.
func (in *instruction) isPadding() bool {
	return in.Trap || len(in.effects) == 0 && !in.Call && !in.Jump && !in.Return && strings.Contains(in.Text, "nop") || in.Op == insn.Zeros
}

// A block is the instructions from first up to end, which are entered only at the first.
type block struct {
	first, end int
	from, to   []*block
	isOrdered  bool

	in, out *State
	// joined has a bit for each register whose value depends on the path, and joinedSlots the offsets of such slots.
	joined, toJoin uint64
	joinedSlots    []int64
}

func (f *Function) decode(code Code) bool {
	var callees []uint64
	for _, part := range code.Parts {
		for at := 0; at < len(part.Bytes); {
			address := part.Address + uint64(at)
			in, ok := insn.Decode(f.arch, part.Bytes[at:], address, false)
			if !ok {
				return false
			}
			f.instructions = append(f.instructions, instruction{Instruction: in, address: address, effects: insn.Effects(f.arch, part.Bytes[at:at+in.Size], address)})
			at += in.Size
			if in.Call && in.Direct {
				callees = append(callees, in.Target)
			}
		}
	}
	if len(f.instructions) == 0 {
		return false
	}
	f.entry = f.instructions[0].address
	slices.SortFunc(f.instructions, func(a, b instruction) int { return cmp.Compare(a.address, b.address) })
	slices.Sort(callees)
	callees = slices.Compact(callees)
	neverReturn := code.NeverReturn(callees)
	for i := range f.instructions {
		in := &f.instructions[i]
		if callee, found := slices.BinarySearch(callees, in.Target); found && in.Call && in.Direct {
			in.stops = neverReturn[callee]
		}
		if in.Jump && in.Direct && f.holding(in.Target) >= 0 && !f.startsAt(in.Target) {
			return false // then the bytes are not all instructions
		}
		if i > 0 && f.instructions[i-1].end() > in.address {
			return false // the parts overlap
		}
	}
	return true
}

func (f *Function) startsAt(address uint64) bool {
	i := f.holding(address)
	return i >= 0 && f.instructions[i].address == address
}

// link cuts the instructions into blocks, and orders those that the entry leads to. The others may come after them.
func (f *Function) link(withOrphans bool) {
	leads := map[uint64]bool{f.entry: true}
	for i := range f.instructions {
		for _, target := range f.instructions[i].targets() {
			leads[target] = true
		}
	}
	var blocks []*block
	var last *instruction
	for i := range f.instructions {
		in := &f.instructions[i]
		isReached := last != nil && last.goesOn() && last.end() == in.address
		in.block = nil
		if !isReached && !leads[in.address] && in.isPadding() {
			last = nil
			continue
		}
		if !isReached || leads[in.address] || last.Jump {
			blocks = append(blocks, &block{first: i})
		}
		in.block, last = blocks[len(blocks)-1], in
		in.block.end = i + 1
	}
	for _, b := range blocks {
		in := &f.instructions[b.end-1]
		targets := in.targets()
		if in.goesOn() {
			targets = append(slices.Clip(targets), in.end())
		}
		for _, target := range targets {
			if i := f.holding(target); i >= 0 && !slices.Contains(b.to, f.instructions[i].block) {
				to := f.instructions[i].block
				b.to, to.from = append(b.to, to), append(to.from, b)
			}
		}
	}
	f.order = reversePostorder(f.instructions[f.holding(f.entry)].block)
	for _, b := range blocks {
		if withOrphans && len(b.from) == 0 {
			f.order = append(f.order, reversePostorder(b)...)
		}
	}
}

// reversePostorder lists the blocks that root leads to and that are in no list yet, each before those that it leads to, loops aside.
func reversePostorder(root *block) (order []*block) {
	type visit struct {
		*block
		next int
	}
	if root.isOrdered {
		return nil
	}
	root.isOrdered = true
	for path := []visit{{root, 0}}; len(path) > 0; {
		top := &path[len(path)-1]
		if top.next == len(top.to) {
			order, path = append(order, top.block), path[:len(path)-1]
			continue
		}
		to := top.to[top.next]
		top.next++
		if !to.isOrdered {
			to.isOrdered, path = true, append(path, visit{to, 0})
		}
	}
	slices.Reverse(order)
	return order
}

// unknownJumps returns the jumps through a register or memory that are reached, and have no table yet.
func (f *Function) unknownJumps() (jumps []*instruction) {
	for _, b := range f.order {
		if in := &f.instructions[b.end-1]; in.Jump && !in.Direct && in.table == nil {
			jumps = append(jumps, in)
		}
	}
	return jumps
}

// hasLostJump reports whether such a jump may stay in the function. A tail call leaves the stack as it was at the entry.
func (f *Function) hasLostJump() bool {
	return slices.ContainsFunc(f.unknownJumps(), func(in *instruction) bool {
		target, _ := f.Operand(in.address)
		isPointer := target.Is(Entry) || target.Is(Result) || target.Is(Load) && !target.Node.Operand.Is(Sum)
		return !isPointer || !in.block.out.registers[f.roles.SP].Equal(f.EntrySP())
	})
}

// maxCases is the most entries that are read from a jump table.
const maxCases = 2048

// readTables reports whether it found any.
func (f *Function) readTables(code Code) (found bool) {
	for _, in := range f.unknownJumps() {
		target, _ := f.Operand(in.address)
		in.table = f.readTable(code, target, f.casesBefore(in.block))
		found = found || in.table != nil
	}
	return found
}

// readTable knows a target of base + table[index]*scale, which covers tables of offsets and of addresses.
func (f *Function) readTable(code Code, target Value, cases int) (targets []uint64) {
	entry, ok := soleVariable(target)
	if !ok || !entry.Is(Load) {
		return nil
	}
	table, size := entry.Node.Operand, entry.Node.Size
	if index, ok := soleVariable(table); !ok || index.Scale != int64(size) || size > f.word {
		return nil
	}
	// On arm64, GCC's offsets of one or two bytes are signed and Clang's are not.
	isSigned := size == 4 || slices.ContainsFunc(f.instructions[f.holding(target.Node.At)].effects, func(e insn.Effect) bool { return e.Signed })
	for bytes := range slices.Chunk(code.Read(uint64(table.Offset), cases*size), size) {
		var word [8]byte
		copy(word[:], bytes)
		offset := int64(binary.LittleEndian.Uint64(word[:]))
		if isSigned {
			offset = offset << (64 - 8*size) >> (64 - 8*size)
		}
		address := uint64(target.Offset + offset*entry.Scale)
		if !f.startsAt(address) {
			if cases == maxCases { // the table's end
				break
			}
			continue // a case that cannot happen
		}
		targets = append(targets, address)
	}
	return targets
}

// soleVariable returns the one term of a value that is not the load bias.
func soleVariable(v Value) (Term, bool) {
	terms := slices.DeleteFunc(v.Terms(), func(t Term) bool { return t.Is(Module) })
	if len(terms) != 1 {
		return Term{}, false
	}
	return terms[0], true
}

// casesBefore reads a table's length from the comparison that guards its jump, or gives maxCases.
// A table that is read too far only adds edges, which may lose a name and cannot give a wrong one.
func (f *Function) casesBefore(b *block) int {
	if len(b.from) != 1 {
		return maxCases
	}
	guard := f.instructions[b.from[0].first:b.from[0].end]
	if jump, _, _ := strings.Cut(guard[len(guard)-1].Text, " "); !slices.Contains([]string{"jnbe", "jbe", "b.hi", "b.ls"}, jump) {
		return maxCases
	}
	for _, in := range slices.Backward(guard[:len(guard)-1]) {
		switch mnemonic, _, _ := strings.Cut(in.Text, " "); mnemonic {
		case "cmp", "sub", "subs":
			if last, err := strconv.ParseUint(in.Text[strings.LastIndexAny(in.Text, " #")+1:], 0, 64); err == nil && last < maxCases {
				return int(last) + 1
			}
			return maxCases
		case "mov", "movzx", "lea", "ldr", "str", "stur":
		default:
			return maxCases
		}
	}
	return maxCases
}
