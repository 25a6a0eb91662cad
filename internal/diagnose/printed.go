package diagnose

import (
	"strings"

	"epitaph/internal/blame"
	"epitaph/internal/crash"
	"epitaph/internal/insn"
	"epitaph/internal/message"
)

// printedInstruction names the extension that an illegal instruction needs by what a debugger printed, where its bytes are not at hand.
func (s *scene) printedInstruction() *crash.Finding {
	if s.site == nil {
		return nil
	}
	text, _ := strings.CutPrefix(s.cause(strings.ToLower(crash.InstructionCause)), crash.InstructionCause)
	needs, evidence := insn.ExtensionOfText(text), quoted(message.DebuggerShows, text)
	if chain := s.site.Chain(); text == "" && len(chain) > 0 {
		needs, evidence = insn.ExtensionOfHeader(crash.BaseName(chain[0].File)), message.InIntrinsic.With(blame.SpotAmong(chain[:1], "").Args())
	}
	args := blame.SpotOf(s.ownSite()).Args()
	args[message.Term], args[message.OtherTerm], args[message.Module], args[message.Quote] = needs, flagsOf(needs), s.site.Module, text
	switch {
	case insn.IsTrapText(text):
		return s.finding(kindTrap, message.Trap, args, evidence)
	case needs == "":
		return nil
	case text == "":
		return s.finding(kindIllegalInstruction, message.LikelyMissingExtension, args, evidence)
	}
	return s.finding(kindIllegalInstruction, message.MissingExtension, args, evidence)
}

// ownSite is the site, or the function that it was inlined into where the log prints an intrinsic as a frame of its own.
func (s *scene) ownSite() *crash.Frame {
	i := s.top
	for i+1 < len(s.stack.Frames) && s.stack.Frames[i].Kind == crash.TemplateCode && s.stack.Frames[i].IsInlinedInto(&s.stack.Frames[i+1]) {
		i++
	}
	if i == s.top {
		return s.site
	}
	return &s.stack.Frames[i]
}
