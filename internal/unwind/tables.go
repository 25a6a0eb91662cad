package unwind

import (
	"errors"
	"slices"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/insn"
	"epitaph/internal/library"
	"epitaph/internal/object"
	"epitaph/internal/platform"
)

// outcome is how a step by tables went.
type outcome int

const (
	noRule outcome = iota
	badRule
	noRegister
	noMemory
	outermost // by the tables' word, or by a return address of 0
	stepped
)

// byTables steps out of a frame by its library's unwind tables, and gives the frame its CFA.
func (u *unwinder) byTables(f *frame) (caller frame, result outcome) {
	caller, cfa, result := u.applyRule(f, f.registers)
	if result == noRegister {
		caller, cfa, result = u.withMissingRegister(f)
	}
	if result == stepped || result == outermost {
		f.cfa = cfa
	}
	return caller, result
}

func (u *unwinder) applyRule(f *frame, registers arch.Registers) (caller frame, cfa crash.Addr, result outcome) {
	lib, address := u.libraryAt(f.instruction())
	if lib == nil || u.steps >= maxSteps {
		return caller, cfa, noRule
	}
	u.steps++
	found, err := lib.Step(&object.Callee{
		Address: address, Bias: f.instruction() - address, Exact: f.exact, Registers: registers, Memory: u.crash.Memory(), Pushed: f.pushed,
		IsReturnAddress: func(address uint64) bool {
			return u.check(new(u.returningTo(f, address, 0)), &frame{}) > library.OtherCallee
		},
	})
	switch {
	case errors.Is(err, object.ErrNoRegister):
		return caller, cfa, noRegister
	case errors.Is(err, object.ErrNoMemory):
		return caller, cfa, noMemory
	case errors.Is(err, object.ErrNoRule):
		return caller, cfa, noRule
	case err != nil:
		return caller, cfa, badRule
	case found.Outermost || found.Registers.PC() == 0 && !found.Interrupted:
		return caller, found.CFA, outermost
	}
	caller = frame{
		registers: found.Registers, foundBy: crash.ByCFI, exact: found.Interrupted, guessed: f.guessed || found.Scanned,
		floor: found.Registers.SP(), pushed: found.Parameters, lastFP: f.lastFP, lostAt: f.lostAt,
	}
	caller.registers.Arch, caller.registers.VectorSize = u.arch, registers.VectorSize
	caller.registers.Set(u.roles.PC, u.unsigned(found.Registers.PC()))
	if found.Scanned {
		caller.foundBy = crash.ByScan
	}
	if !u.advances(f, &caller) || found.BodyOnly && f.exact && u.check(&caller, f) <= library.OtherCallee {
		return caller, cfa, badRule
	}
	f.isTrampoline = f.isTrampoline || found.Interrupted && u.crash.OS != platform.Windows
	return caller, found.CFA, stepped
}

// advances reports whether a caller's frame lies above its callee's, or on another stack. Only an interrupted function may have no frame.
func (u *unwinder) advances(f, caller *frame) bool {
	switch {
	case caller.floor > f.floor || caller.exact:
		return true
	case caller.floor == f.floor:
		return f.exact
	}
	return f.floor >= u.stackEnd(caller.floor)
}

// withMissingRegister goes back to tables after frames that had none. Their rule needs the sp or the frame
// pointer, so each value that it can have is tried, until the caller that it gives has called this function.
func (u *unwinder) withMissingRegister(f *frame) (caller frame, cfa crash.Addr, result outcome) {
	try := func(registers arch.Registers, least library.CallVerdict) bool {
		caller, cfa, result = u.applyRule(f, registers)
		return result == stepped && u.check(&caller, f) >= least
	}
	with := func(number arch.Register, value uint64) arch.Registers {
		registers := f.registers
		registers.Set(number, value)
		return registers
	}
	if _, known := f.registers.Get(u.roles.SP); !known {
		if u.findSP(f, func(sp uint64, least library.CallVerdict) (*frame, bool) {
			return &caller, try(with(u.roles.SP, sp), least)
		}) {
			return caller, cfa, stepped
		}
	}
	for _, number := range u.framePointers() {
		if _, known := f.registers.Get(number); !known && u.findFP(f, func(fp uint64, least library.CallVerdict) bool { return try(with(number, fp), least) }) {
			return caller, cfa, stepped
		}
	}
	// No dump is sure to record how wide the CPU's scalable vectors are.
	const narrowest, widest = 16, 512
	for _, least := range []library.CallVerdict{library.ProvenCall, library.UnreadCall} {
		for size := uint16(narrowest); size <= widest && f.registers.VectorSize == 0 && (u.arch == arch.ARM64 || u.arch == arch.RISCV64); size *= 2 {
			registers := f.registers
			if registers.VectorSize = size; try(registers, least) {
				return caller, cfa, stepped
			}
		}
	}
	return frame{}, crash.Addr{}, noRegister
}

// findSP tries the values that the sp can have after a step by the link register or a frame pointer.
func (u *unwinder) findSP(f *frame, try func(sp uint64, least library.CallVerdict) (caller *frame, fits bool)) bool {
	const reach = 16 << 10
	align := uint64(2 * u.wordSize)
	// If the function keeps a frame record, the right value has the rule read that very record.
	if linked, ok := u.byFramePointer(f); ok {
		fp, _ := f.registers.Get(u.roles.FP)
		linkedFP, _ := linked.registers.Get(u.roles.FP)
		for sp := fp &^ (align - 1); sp >= f.floor&^(align-1) && fp-sp < reach; sp -= align {
			caller, fits := try(sp, library.UnreadCall)
			if callerFP, _ := caller.registers.Get(u.roles.FP); fits && caller.pc() == linked.pc() && callerFP == linkedFP {
				return true
			}
		}
	}
	for _, least := range []library.CallVerdict{library.ProvenCall, library.UnreadCall} {
		for sp := f.floor &^ (align - 1); sp < f.floor+uncheckedReach; sp += align {
			if caller, fits := try(sp, least); fits {
				caller.foundBy, caller.guessed = crash.ByScan, true
				return true
			}
		}
	}
	return false
}

// findFP tries the values that the frame pointer can have after a scan. The frames that were
// skipped either left it alone or saved it. The function's prologue tells how far it lies above the sp.
func (u *unwinder) findFP(f *frame, try func(fp uint64, least library.CallVerdict) bool) bool {
	const maxArguments = 256 // pushed for the call
	candidates := []uint64{f.lastFP}
	for _, word := range u.words(f.lostAt, min(f.floor, f.lostAt+checkedReach)) {
		candidates = append(candidates, word)
	}
	size, isSized := u.frameSize(f)
	candidates = slices.DeleteFunc(candidates, func(fp uint64) bool { return fp-f.floor-size >= maxFrameSize || fp%uint64(u.wordSize) != 0 })
	slices.Sort(candidates)
	return slices.ContainsFunc(slices.Compact(candidates), func(fp uint64) bool {
		if isSized && fp-f.floor-size > maxArguments { // alloca, or else another function's frame
			return try(fp, library.ProvenCall)
		}
		return try(fp, library.UnreadCall)
	})
}

// frameSize reads how far x86's usual prologue moves the sp after it has set the frame pointer.
func (u *unwinder) frameSize(f *frame) (size uint64, ok bool) {
	lib, address := u.libraryAt(f.instruction())
	if !u.arch.IsX86() || lib == nil {
		return 0, false
	}
	const longestPrologue = 48
	symbol := lib.SymbolsAt([]uint64{address})[0]
	if symbol.Name == "" {
		return 0, false
	}
	return insn.X86FrameSize(u.arch, lib.Code(symbol.Address, longestPrologue))
}
