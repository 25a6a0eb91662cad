package diagnose

import (
	"slices"

	"epitaph/internal/crash"
	"epitaph/internal/message"
)

// withFirstSignal returns the crash as it was before its handler ran. The dump is of the signal
// that the handler raised, but the kernel left the first one on the stack.
func withFirstSignal(c *crash.Crash) *crash.Crash {
	stack := c.CrashedStack()
	if stack == nil || stack.Top == 0 || stack.Top >= len(stack.Frames) {
		return c
	}
	state := stack.Frames[stack.Top].State
	if state == nil || state.Signal.Number == 0 {
		return c
	}
	before := *c
	before.SetLinuxSignal(state.Signal)
	return &before
}

// takeUnwoundRegisters gives the scene the registers that a signal saved.
func (s *scene) takeUnwoundRegisters() {
	if s.top > 0 && s.site != nil && s.site.State != nil && s.site.Role == crash.Exact {
		s.registers, s.pc = s.site.State.Registers, crash.At(s.site.State.Registers.PC())
	}
}

// withDoubts says what a dump's finding rests on: another signal than the dump's, or a frame that was guessed or found through a guess.
func (s *scene) withDoubts(c *crash.Crash, finding crash.Finding) crash.Finding {
	if s.crash != c {
		finding.Evidence = append(slices.Clip(finding.Evidence), message.UnwindFirstSignal.With(message.Args{message.Signal: c.Signal}))
	}
	guessed := false
	for i := range s.stack.Frames {
		f := &s.stack.Frames[i]
		// The registers that a signal saved are certain, however its frame was found.
		guessed = guessed && f.Role != crash.Exact || f.FoundBy == crash.ByScan
		if f == s.blamed && guessed && !finding.Message.IsQuotation() {
			finding.Message = message.UnwindBlamesGuess.With(message.Args{message.Term: finding.Message})
			finding.Title = message.UnwindGuessTitle.With(message.Args{message.Term: finding.Title})
		}
	}
	return finding
}

// withoutDoubts returns an export's finding as it was before withDoubts, since more files may be at hand now.
func withoutDoubts(reported *crash.ReportedFinding) *crash.ReportedFinding {
	if reported == nil || reported.Message.Key != message.UnwindBlamesGuess {
		return reported
	}
	plain := *reported
	plain.Message, _ = reported.Message.Args[message.Term].(message.Message)
	plain.Title, _ = reported.Title.Args[message.Term].(message.Message)
	return &plain
}
