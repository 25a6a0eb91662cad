// Package unwind finds the frames of a dump's threads.
//
// Each step out of a frame tries a signal's saved registers (signal.go), then unwind tables (tables.go), then
// the link register and frame pointers (links.go), and last a scan of the stack (scan.go).
package unwind

import (
	"cmp"
	"slices"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/library"
	"epitaph/internal/message"
	"epitaph/internal/platform"
)

// frame is one frame while its thread is unwound.
type frame struct {
	registers arch.Registers
	foundBy   crash.FoundBy
	// exact is set if it was interrupted, and guessed if it or a frame that it called was found by a scan.
	exact, guessed bool
	// floor is the sp or, where that is not known, the least that it can be.
	floor uint64
	// pushed is object.Callee's Pushed.
	pushed uint64
	// While the frame pointer is not known, it is lastFP, or lies in the stack between lostAt and floor.
	lastFP, lostAt uint64
	// signal is the one that interrupted the frame, if that is known.
	signal crash.LinuxSignal

	// The step out of the frame fills these in.

	cfa          crash.Addr
	isTrampoline bool
}

func (f *frame) pc() uint64 { return f.registers.Arch.CodeAddress(f.registers.PC()) }

// instruction returns an address in the instruction that the frame stands at.
func (f *frame) instruction() uint64 {
	if f.exact {
		return f.pc()
	}
	return f.registers.Arch.StepBack(f.pc())
}

// unwinder holds what is known of one process.
type unwinder struct {
	*process
	steps  int
	stack  *crash.Stack // the one that is being unwound
	unsure []*module    // whose callers were found without tables; nil stands for code in no file
	// trailing are such modules of the system's, under which this stack has had no other frame yet. Where that holds to its end, they are outer.
	trailing, outer []*module
	lackingStack    int
}

// Crash gives a dump's stacks their frames. Its Modules are those of locate.Dump, once matched.
func Crash(c *crash.Crash, accepted library.Accepted, calls library.CallChecker) {
	u := &unwinder{process: newProcess(c, accepted, calls)}
	kept := min(maxFrames, max(leastFrames, maxFramesInAll/len(c.Stacks)))
	for i := range c.Stacks {
		u.stack = &c.Stacks[i]
		u.walk(kept)
	}
	u.noteDoubts()
}

// walk unwinds one thread to its end, and keeps up to limit frames.
func (u *unwinder) walk(limit int) {
	f := frame{registers: u.stack.Context(u.arch), foundBy: crash.ByContext, exact: true}
	f.floor = f.registers.SP()
	f.registers.Set(u.roles.PC, u.unsigned(f.registers.PC())) // a return whose authentication failed leaves a mark in the pc
	var frames []frame
	skipped, switches, leftSystem := 0, 0, false
	for more := true; more; {
		if !isSystem(u.moduleAt(f.instruction())) {
			u.unsure, u.trailing, leftSystem = withEach(u.unsure, u.trailing...), nil, true
		}
		var caller frame
		caller, more = u.step(&f)
		if frames = append(frames, f); len(frames) > limit {
			before := len(frames)
			frames = shorten(frames, limit, more)
			skipped += before - len(frames)
		}
		if caller.floor < f.floor || caller.exact {
			switches++
		}
		f, more = caller, more && switches <= maxStackSwitches && u.steps < maxSteps
	}
	if u.stack.Crashed && !leftSystem { // the user's frames may be the ones that were lost
		u.unsure = withEach(u.unsure, u.trailing...)
	}
	u.outer, u.trailing = withEach(u.outer, u.trailing...), nil
	if skipped > 0 {
		before := len(frames)
		frames = shorten(frames, limit, false)
		inner, _ := ends(limit)
		u.note(message.UnwindLeftOut.With(message.Args{message.Thread: u.stack.TID, message.Count: skipped + before - len(frames), message.OtherCount: inner - 1}))
	}
	u.stack.Frames = make([]crash.Frame, len(frames))
	for i := range frames {
		u.stack.Frames[i] = u.describe(&frames[i])
	}
	u.stack.Frames[0].State.Vectors = u.crash.Dump.Vectors[u.stack.TID]
}

// ends returns how many frames are kept at each end of a stack that is too deep.
func ends(limit int) (inner, outer int) { return min(innerFrames, limit/2), min(outerFrames, limit/4) }

// shorten takes out the middle of a stack. At last it cuts at a whole turn of the recursion, so that each call still leads to the frame before it.
func shorten(frames []frame, limit int, more bool) []frame {
	inner, outer := ends(limit)
	resume := max(inner, len(frames)-outer*3/2)
	for i := len(frames) - outer; !more && i > resume; i-- {
		if frames[i-1].pc() == frames[inner-1].pc() {
			resume = i
		}
	}
	return slices.Delete(frames, inner, resume)
}

// step finds a frame's caller, by the most certain means that applies.
func (u *unwinder) step(f *frame) (caller frame, found bool) {
	u.steps++
	if caller, found = u.leaveSignalHandler(f); found {
		return caller, true
	}
	caller, outcome := u.byTables(f)
	switch {
	case outcome == outermost:
		return caller, false
	case outcome == noMemory:
		u.lackingStack++
		return caller, false
	case outcome == stepped && u.trusts(f, &caller):
		return caller, true
	}
	if caller, found = u.afterBadCall(f); found {
		return caller, true
	}
	caller, found = u.withoutTables(f)
	_, hasStack := u.word(u.stackStart(f.floor))
	if !found && !hasStack && f.exact {
		u.lackingStack++
	} else if found || f.exact {
		u.doubt(f)
	}
	return caller, found
}

// doubt records that a frame was left without tables. Apple's own libraries all keep frame pointers, and cannot be had as files.
func (u *unwinder) doubt(f *frame) {
	m := u.moduleAt(f.instruction())
	switch {
	case isSystem(m) && platform.IsApple(u.crash), !u.isCode(f.instruction()):
	case isSystem(m):
		u.trailing = withEach(u.trailing, m)
	default:
		u.unsure = withEach(u.unsure, m)
	}
}

func isSystem(m *module) bool { return m != nil && m.Owner == crash.System }

// withEach appends the modules that the list lacks.
func withEach(list []*module, modules ...*module) []*module {
	for _, m := range modules {
		if !slices.Contains(list, m) {
			list = append(list, m)
		}
	}
	return list
}

// trusts says whether to take a caller that tables gave. Sound tables that lead to no code show an overwritten stack.
func (u *unwinder) trusts(f, caller *frame) bool {
	m := u.moduleAt(f.instruction())
	switch {
	case caller.exact:
		return true
	case u.isCode(caller.instruction()) || u.isTrampoline(caller.pc()):
		return m.isChecked() && !f.guessed || u.check(caller, f) > library.NoCall || u.isSignalFrame(*caller)
	case !m.isChecked() || f.guessed:
		return false
	case u.hasMap && u.unloadedAt(caller.pc()) == nil:
		u.note(message.UnwindOverwritten.With(message.Args{message.Thread: u.stack.TID}))
	}
	return true
}

// isSignalFrame also knows a trampoline by its tables, or by what lies above it.
func (u *unwinder) isSignalFrame(f frame) bool {
	_, marked := u.signalFrameAt(f.floor, false)
	caller, _, result := u.applyRule(&f, f.registers)
	return marked || result == stepped && caller.exact
}

func (u *unwinder) withoutTables(f *frame) (caller frame, found bool) {
	if caller, found = u.byLinkRegister(f); found {
		return caller, true
	}
	linked, hasLink := u.byFramePointer(f)
	switch {
	case hasLink && u.arch == arch.ARM64: // where every function that calls keeps one
		return linked, true
	case hasLink:
		// A function that keeps no frame pointer leaves its caller's in place, and following that would skip the caller.
		if caller, found = u.scan(f, linked.floor-uint64(u.wordSize), false); found && caller.pc() != linked.pc() {
			return caller, true
		}
		if caller, found = u.fromLeaf(f); found && caller.pc() != linked.pc() {
			return caller, true
		}
		return linked, true
	case u.endsChain(f) && u.arch != arch.X8664 && !f.exact:
		return caller, false
	}
	return u.scan(f, u.stackStart(f.floor)+checkedReach, !u.endsChain(f))
}

func (u *unwinder) note(note message.Message) {
	if !slices.ContainsFunc(u.crash.Notes, note.Equal) {
		u.crash.Notes = append(u.crash.Notes, note)
	}
}

// noteDoubts names the files that would make the stacks certain, those of the crashed thread first.
func (u *unwinder) noteDoubts() {
	var others []string
	for i, m := range u.unsure {
		switch {
		case m == nil || m.Name == "":
			u.note(message.UnwindOutsideFiles.Say())
		case i >= maxNotedModules:
			others = append(others, m.Name)
		default:
			u.note(m.whyNoTables().With(message.Args{message.Module: m.Name, message.BuildID: m.ID.String(), message.Path: m.Path}))
		}
	}
	if len(others) > 0 {
		u.note(message.UnwindNeedsOthers.With(message.Args{message.Module: message.Clip(strings.Join(others, ", "), maxListLength)}))
	}
	var outer []string
	for _, m := range u.outer {
		if !slices.Contains(u.unsure, m) {
			outer = append(outer, m.Name)
		}
	}
	if len(outer) > 0 {
		u.note(message.UnwindOuterSystem.With(message.Args{message.Module: message.Clip(strings.Join(outer, ", "), maxListLength)}))
	}
	if u.lackingStack > 0 {
		u.note(message.UnwindNoStack.Counting(u.lackingStack))
	}
	if u.steps >= maxSteps {
		u.note(message.UnwindStopped.Counting(maxSteps))
	}
}

func (m *module) whyNoTables() message.Key {
	switch {
	case m.matched == nil:
		return message.UnwindNeedsFile
	case !m.matched.HasCode():
		return message.UnwindNeedsBinary
	}
	return message.UnwindHasNoTables
}

// describe says of a frame what a log would print.
func (u *unwinder) describe(f *frame) crash.Frame {
	described := crash.Frame{Address: crash.At(f.pc()), Basis: crash.Absolute, Role: crash.Return, FoundBy: f.foundBy}
	described.State = &crash.FrameState{Registers: f.registers, CFA: f.cfa, Signal: f.signal}
	if f.exact || f.isTrampoline {
		described.Role = crash.Exact
	}
	at := described.Role.Instruction(u.arch, f.pc())
	if m := u.moduleAt(at); m != nil {
		m.place(&described, at)
	} else if image := u.unloadedAt(at); image != nil {
		gone := module{Module: &crash.Module{}, image: *image}
		gone.place(&described, at)
		u.note(message.UnwindInUnloaded.With(message.Args{message.Module: described.Module}))
	} else if i := crash.MappingAt(u.crash.Mappings, at); i >= 0 {
		described.Path = cmp.Or(u.crash.Mappings[i].Path, "<anonymous>")
	} else if u.hasMap {
		described.Path = "<unknown>"
	}
	return described
}
