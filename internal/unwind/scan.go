package unwind

import (
	"encoding/binary"
	"iter"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/library"
)

// words yields each word of the stack between two addresses, with its address, as far as the dump has them.
func (u *unwinder) words(start, end uint64) iter.Seq2[uint64, uint64] {
	return func(yield func(slot, word uint64) bool) {
		size := uint64(u.wordSize)
		var page [arch.PageSize + 8]byte
		for at := start &^ (size - 1); at < end && start != 0 && u.steps < maxSteps; at += arch.PageSize {
			n, _ := u.crash.Memory().ReadAt(page[:min(arch.PageSize, end-at)], at)
			u.steps += n / 128
			for i := uint64(0); i+size <= uint64(n); i += size {
				if !yield(at+i, u.arch.Wrap(binary.LittleEndian.Uint64(page[i:]))) {
					return
				}
			}
			if n < arch.PageSize {
				return
			}
		}
	}
}

// scan searches the stack, up to end, for the frame's return address. Old ones lie there too, from calls that have
// returned, so an address is taken only if it follows a call that leads to the frame, and its own callers fit.
//
// Nothing can be checked in a module that is not at hand. Where unchecked is set its addresses are taken too, but
// those in the system's libraries only if no better one follows: they would be mostly false, and have no names.
func (u *unwinder) scan(f *frame, end uint64, unchecked bool) (caller frame, found bool) {
	start := u.stackStart(f.floor)
	var lastResort frame
	for slot, word := range u.words(start, min(end, u.stackEnd(start), start+checkedReach)) {
		m := u.moduleAt(u.unsigned(word))
		if m == nil && !u.isTrampoline(word) {
			continue
		}
		u.steps++
		caller = u.scanned(f, slot, word)
		verdict := u.check(&caller, f)
		if _, isSignal := u.leaveSignalHandler(new(caller)); isSignal && u.isCode(word) {
			return caller, true
		}
		if verdict == library.NoCall || u.isTrampoline(word) {
			continue
		}
		fits, hasTables := u.callersFit(caller)
		switch isNear := slot-start < uncheckedReach; {
		case !fits:
		case verdict > library.UnreadCall, verdict == library.UnreadCall && hasTables:
			return caller, true
		case !unchecked || !isNear:
		case verdict == library.UnreadCall && u.arch == arch.X8664 && word%16 == 0: // far likelier the start of a function
		case verdict == library.UnreadCall && m.Owner != crash.System && m.Name != "":
			return caller, true
		case lastResort.foundBy == "":
			lastResort = caller
		}
	}
	return lastResort, lastResort.foundBy != ""
}

// scanned makes the caller whose return address lies in a slot. Only on x86 is that the top of the callee's frame.
func (u *unwinder) scanned(f *frame, slot, word uint64) frame {
	caller := u.returningTo(f, word, slot+uint64(u.wordSize))
	caller.foundBy, caller.guessed = crash.ByScan, true
	if u.arch.IsX86() {
		caller.registers.Set(u.roles.SP, caller.floor)
	}
	// Without tables nothing will find the frame pointer again, so it is taken from where a prologue pushes it, or else kept.
	if lib, _ := u.libraryAt(caller.instruction()); lib == nil || u.arch == arch.ARM64 {
		saved, _ := u.word(slot - uint64(u.wordSize))
		for _, fp := range []uint64{caller.lastFP, saved} {
			if fp >= caller.floor && fp < u.stackEnd(slot) {
				caller.registers.Set(u.roles.FP, fp)
			}
		}
	}
	return caller
}

// callersFit unwinds a few frames on from a guess. Each must return to a call of the one before.
func (u *unwinder) callersFit(f frame) (fit, hasTables bool) {
	proven := false
	for depth := range checkedCallers {
		if u.isTrampoline(f.pc()) {
			break
		}
		caller, result := u.byTables(&f)
		switch result {
		case noRule, noMemory:
			return true, depth > 0
		case outermost: // an old frame's return address may have been overwritten with 0
			return proven || u.isOutermost(&f), true
		case badRule, noRegister:
			return false, true
		}
		verdict := u.check(&caller, &f)
		if verdict <= library.OtherCallee {
			return false, true
		}
		f, proven = caller, proven || verdict == library.ProvenCall
	}
	return true, true
}

// isOutermost reports whether the tables end the stack at a frame, whatever its registers are.
func (u *unwinder) isOutermost(f *frame) bool {
	_, _, result := u.applyRule(f, arch.Registers{Arch: u.arch})
	return result == outermost
}
