package unwind

import (
	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/library"
	"epitaph/internal/platform"
)

// returningTo makes the caller of a function whose saved registers are not known. floor is the least that its sp can be.
func (u *unwinder) returningTo(f *frame, returnAddress, floor uint64) frame {
	caller := frame{registers: arch.Registers{Arch: u.arch, VectorSize: f.registers.VectorSize}, guessed: f.guessed, floor: floor, lastFP: f.lastFP, lostAt: f.lostAt}
	caller.registers.Set(u.roles.PC, u.unsigned(returnAddress))
	for _, number := range u.framePointers() {
		if fp, known := f.registers.Get(number); known && (fp >= floor || caller.lostAt != f.floor) {
			caller.lastFP, caller.lostAt = fp, f.floor
		}
	}
	return caller
}

// afterBadCall steps out of a call through a null or wild pointer. No instruction has run since, so every register is still the caller's.
func (u *unwinder) afterBadCall(f *frame) (caller frame, found bool) {
	if !f.exact || u.isCode(f.pc()) || !u.hasMap && f.pc() >= crash.NullLimit && u.crash.FaultAddress != crash.At(f.pc()) {
		return caller, false
	}
	returnAddress, ok := f.registers.Get(u.roles.LR)
	sp := f.floor
	if u.roles.LR == arch.NoRegister {
		returnAddress, ok = u.word(sp)
		sp += uint64(u.wordSize)
	}
	caller = frame{registers: f.registers.Preserved(), foundBy: crash.ByLinkRegister, guessed: f.guessed, floor: sp}
	caller.registers.Set(u.roles.PC, u.unsigned(returnAddress))
	caller.registers.Set(u.roles.SP, sp)
	return caller, ok && u.check(&caller, f) > library.OtherCallee
}

// byLinkRegister steps out of an interrupted function that has not yet made a call. After one, the register points into the function itself.
func (u *unwinder) byLinkRegister(f *frame) (caller frame, found bool) {
	lr, ok := f.registers.Get(u.roles.LR)
	if !ok || !f.exact {
		return caller, false
	}
	caller = u.returningTo(f, lr, f.floor)
	caller.foundBy = crash.ByLinkRegister
	if u.check(&caller, f) <= library.OtherCallee {
		return caller, false
	}
	// If it is in the frame record too, the function has pushed that, and the frame pointer is its own.
	if linked, ok := u.byFramePointer(f); ok && linked.pc() == caller.pc() {
		return linked, true
	}
	if u.inOneFunction(f.pc(), caller.instruction()) {
		return caller, false
	}
	for _, number := range u.framePointers() {
		if fp, known := f.registers.Get(number); known {
			caller.registers.Set(number, fp)
		}
	}
	return caller, true
}

// inOneFunction goes by distance where there is no symbol: a call shortly before the pc is likely the function's own.
func (u *unwinder) inOneFunction(pc, call uint64) bool {
	const near = 256
	if lib, address := u.libraryAt(pc); lib != nil {
		if own := lib.SymbolsAt([]uint64{address})[0]; own.Name != "" {
			return own.Covers(address + call - pc)
		}
	}
	return pc-call < near
}

// fromLeaf steps out of a system library's function that has pushed nothing, as those that make system calls on x86 have not.
func (u *unwinder) fromLeaf(f *frame) (caller frame, found bool) {
	if m := u.moduleAt(f.pc()); !f.exact || !u.arch.IsX86() || m == nil || m.Owner != crash.System {
		return caller, false
	}
	word, _ := u.word(f.floor)
	caller = u.scanned(f, f.floor, word)
	return caller, u.moduleAt(word) != nil && u.check(&caller, f) == library.UnreadCall
}

// endsChain reports whether the frame pointer marks a thread's first frame: it is 0, or its record is. On
// x86-64 that means something only if the register is known to be in that use.
func (u *unwinder) endsChain(f *frame) bool {
	fp, known := f.registers.Get(u.roles.FP)
	isKept := f.foundBy == crash.ByFramePointer || u.arch == arch.ARM64 || !f.exact && (u.arch == arch.X86 || platform.IsApple(u.crash))
	if !known || !isKept || fp == 0 {
		return known && isKept
	}
	returnAddress, ok := u.word(fp + uint64(u.wordSize))
	return ok && returnAddress == 0 && fp-f.floor < uncheckedReach && u.arch != arch.RISCV64
}

// record is where a function's frame record lies, in words from its frame pointer.
type record struct {
	register               arch.Register
	savedFP, returnAddress int64
	// above is where the caller's frame starts, if exact, and else the least that that can be.
	above int64
	exact bool
}

const thumbFP = 7

func (u *unwinder) records() []record {
	switch {
	case u.arch == arch.X8664 && u.crash.OS == platform.Windows: // its frame pointer may point anywhere into the frame
		return nil
	case u.arch.IsX86():
		return []record{{u.roles.FP, 0, 1, 2, true}}
	case u.arch == arch.RISCV64:
		return []record{{u.roles.FP, -2, -1, 0, true}}
	case u.arch == arch.ARM: // Clang's in ARM and Thumb code, and GCC's
		return []record{{u.roles.FP, 0, 1, 2, false}, {thumbFP, 0, 1, 2, false}, {u.roles.FP, -1, 0, 1, false}}
	}
	// Apple's compilers put the record at the top of the frame, but a function with variable arguments or GCC may not.
	return []record{{u.roles.FP, 0, 1, 2, false}}
}

func (u *unwinder) framePointers() []arch.Register {
	if u.arch == arch.ARM {
		return []arch.Register{u.roles.FP, thumbFP}
	}
	return []arch.Register{u.roles.FP}
}

func (u *unwinder) byFramePointer(f *frame) (caller frame, found bool) {
	for _, r := range u.records() {
		fp, ok := f.registers.Get(r.register)
		at := func(words int64) uint64 { return fp + uint64(words*int64(u.wordSize)) }
		if start := u.stackStart(f.floor); !ok || fp%uint64(u.wordSize) != 0 || at(r.savedFP) < start || at(r.above) > u.stackEnd(start) {
			continue
		}
		savedFP, _ := u.word(at(r.savedFP))
		returnAddress, ok := u.word(at(r.returnAddress))
		caller = u.returningTo(f, returnAddress, at(r.above))
		caller.foundBy = crash.ByFramePointer
		if caller.registers.Set(r.register, savedFP); r.exact {
			caller.registers.Set(u.roles.SP, caller.floor)
		}
		if verdict := u.check(&caller, f); ok && (verdict > library.UnreadCall || verdict > library.NoCall && u.continuesChain(f, fp, savedFP)) {
			return caller, true
		}
	}
	return frame{}, false
}

// continuesChain tells a frame record from any other pair of words, where the register may be in other use.
func (u *unwinder) continuesChain(f *frame, fp, savedFP uint64) bool {
	return u.arch == arch.ARM64 || f.foundBy == crash.ByFramePointer || savedFP < crash.NullLimit || savedFP > fp && savedFP < u.stackEnd(fp)
}
