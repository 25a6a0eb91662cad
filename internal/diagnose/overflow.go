package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/blame"
	"epitaph/internal/crash"
	"epitaph/internal/insn"
	"epitaph/internal/message"
	"epitaph/internal/platform"
	"epitaph/internal/substring"
)

const (
	// probeReach is how far below the stack pointer a function or a stack probe may write.
	probeReach = 64 << 10
	// maxFrameSize is how far above the stack pointer a fault may be and still be in the newest frame.
	maxFrameSize = 16 << 20
	// A recursion is deep if the log gave up printing it after cutRecursion frames, or printed deepRecursion of them.
	cutRecursion, deepRecursion = 16, 1000
	// longRecursion frames are enough where the fault address shows that no null pointer was to blame.
	longRecursion = 100
	// namedInCycle is the most functions of a cycle that a sentence lists.
	namedInCycle = 6
)

func (s *scene) stackOverflow() *crash.Finding {
	evidence, certain := s.overflowEvidence()
	if len(evidence) == 0 && !s.isRunawayRecursion() {
		return nil
	}
	turn := blame.Recursion(s.stack)
	if turn.Period == 0 {
		return s.finding(crash.StackOverflowFinding, either(certain, message.StackOverflow, message.LikelyStackOverflow), nil, evidence...)
	}
	wording := either(certain, message.Recursion, message.LikelyRecursion)
	args := message.Args{message.OtherFunc: s.spellCycle(turn), message.Count: turn.Turns()}
	return s.finding(crash.StackOverflowFinding, wording, args, append(evidence, message.CycleRepeats.With(args))...)
}

// overflowEvidence gathers what shows that the stack ran out, apart from recursion.
func (s *scene) overflowEvidence() (evidence []message.Message, certain bool) {
	// HarmonyOS calls it a stack-buffer-overflow, next to the stack's low address.
	if said := s.cause("stack overflow", "stack-overflow", "stack low address", "stack size exceeded", "stack guard"); said != "" {
		evidence, certain = append(evidence, quoted(message.ToolSaid, said)), !substring.ContainsAny(said, "likely", "probably")
	}
	if s.crash.Signal == crash.StackOverflow {
		return []message.Message{message.ReachedGuardPage.Say()}, true
	}
	if strings.Contains(s.message(), "has overflowed its stack") { // Rust
		evidence, certain = append(evidence, quoted(message.ProcessSaid, s.message())), true
	}
	if !s.faulted(platform.BadAccess) || s.isProtectionFault() {
		return evidence, certain
	}
	sp := s.register("sp")
	if !sp.Valid || !s.fault.Valid {
		if !s.fault.Valid && s.touchesOnlyStack() {
			evidence = append(evidence, message.TouchesStack.With(s.withInstruction(nil)), s.codeEvidence())
		}
		return evidence, certain
	}
	top, fault := s.abi.Untag(sp.Value), s.fault.Value
	args := message.Args{message.Count: distance(top, fault), message.Term: message.Key("term.above")}
	switch {
	case top < crash.NullLimit: // The stack pointer itself is corrupt.
		return evidence, certain
	case fault == top:
		return append(evidence, message.AtStackPointer.Say()), true
	case fault < top && top-fault <= probeReach:
		args[message.Term], certain = message.Key("term.below"), certain || top-fault <= arch.PageSize
	case fault/arch.PageSize == top/arch.PageSize:
		certain = true
	// Farther up lies the stack's other end, which an overrun of a local array runs into.
	case fault < top || fault-top > maxFrameSize || len(evidence) == 0 && !s.touchesOnlyStack() && !s.recursesDeeply():
		return evidence, certain
	}
	return append(evidence, message.BesideStack.With(args)), certain
}

// touchesOnlyStack reports whether the instruction at the pc can have faulted nowhere but at the stack pointer.
func (s *scene) touchesOnlyStack() bool {
	if s.code == nil {
		return false
	}
	in := s.code.current
	if len(in.Memory) == 0 {
		return s.abi.IsX86() && (in.Call && in.Direct || in.Op == insn.Push)
	}
	return len(in.Memory) == 1 && slices.Contains(arch.SPNames, in.Memory[0].Base) && in.Memory[0].Index == ""
}

// isRunawayRecursion reports whether a deep recursion is the cause, where nothing else is known of the fault.
func (s *scene) isRunawayRecursion() bool {
	if !s.faulted(platform.BadAccess) && (!s.Is(platform.NoFault) || s.crash.Kind != "" || s.crash.Message != "") {
		return false
	}
	if s.isProtectionFault() || s.fault.Valid && (s.fault.Value < crash.NullLimit || s.register("sp").Valid) {
		return false
	}
	if a, known := s.faultingAccess(); known && !slices.Contains(arch.SPNames, a.Base) && !slices.Contains(framePointers, a.Base) {
		return false
	}
	turn := blame.Recursion(s.stack)
	return s.recursesDeeply() || s.fault.Valid && turn.End-turn.Start >= longRecursion
}

var framePointers = []string{"rbp", "ebp", "x29", "r7", "r11", "s0"}

func (s *scene) recursesDeeply() bool {
	c := blame.Recursion(s.stack)
	frames := c.End - c.Start
	return frames >= deepRecursion || frames >= cutRecursion && c.End == len(s.stack.Frames)
}

// spellCycle is "parse → expand → parse", in the order of the calls.
func (s *scene) spellCycle(c blame.Cycle) string {
	var functions []string
	for i := c.Start + c.Period - 1; i >= c.Start; i-- {
		if frame := &s.stack.Frames[i]; frame.Kind.IsNative() {
			functions = append(functions, cmp.Or(frame.Function(), blame.ModuleAndOffset(frame)))
		}
	}
	if len(functions) == 0 {
		return ""
	}
	if len(functions) > namedInCycle {
		functions = append(functions[:namedInCycle], "…")
	}
	return strings.Join(append(functions, functions[0]), " → ")
}
