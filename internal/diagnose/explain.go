// Package diagnose says why a crash happened. docs/findings.md lists the causes.
package diagnose

import (
	"maps"
	"slices"
	"strings"

	"epitaph/internal/ascend"
	"epitaph/internal/blame"
	"epitaph/internal/crash"
	"epitaph/internal/library"
	"epitaph/internal/message"
	"epitaph/internal/platform"
	"epitaph/internal/variables"
)

// The kinds of finding.
const (
	kindNullDereference    = "null-dereference"
	kindIllegalInstruction = "illegal-instruction"
	kindTrap               = "trap"
	kindUseAfterFree       = "use-after-free"
	kindUseAfterScope      = "use-after-scope"
	kindDoubleFree         = "double-free"
	kindBufferOverflow     = "buffer-overflow"
	kindInvalidFree        = "invalid-free"
	kindHeapCorruption     = "heap-corruption"
	kindTagMismatch        = "tag-mismatch"
	kindDataRace           = "data-race"
	kindSanitizer          = "sanitizer"
	kindBadJump            = "bad-jump"
	kindMisaligned         = "misaligned-access"
	kindTruncatedFile      = "truncated-file"
	kindDivisionByZero     = "division-by-zero"
	kindDivisionOverflow   = "division-overflow"
	kindError              = "error"
	kindSeccomp            = "seccomp"
)

// diagnoses are tried in order, and the first that finds evidence for its cause speaks. A tool that watched
// the error happen comes before what is inferred, and a pc of 0 before a fault address of 0.
var diagnoses = []func(*scene) *crash.Finding{
	(*scene).javaException,
	(*scene).hang,
	(*scene).appleStop,
	(*scene).windowsException,
	(*scene).outOfMemory,
	(*scene).statedCause,
	(*scene).memoryError,
	(*scene).appleAccess,
	(*scene).badJump,
	(*scene).stackOverflow,
	(*scene).divisionByZero,
	(*scene).abort,
	(*scene).nullDereference,
	(*scene).misaligned,
	(*scene).truncatedFile,
	(*scene).trap,
	(*scene).illegalInstruction,
	(*scene).seccomp,
	(*scene).accessViolation,
	(*scene).describeSignal,
}

// Explain fills in a judged crash's findings, instructions and notes on registers.
func Explain(c *crash.Crash, accepted library.Accepted, reader *variables.Reader) {
	if c.IsKernelFault() {
		c.Findings = []crash.Finding{weighReported(c, ascend.Explain(c))}
		return
	}
	c.Reported = withoutDoubts(c.Reported)
	s := newScene(withFirstSignal(c), accepted)
	var own *crash.Finding
	for i := 0; own == nil; i++ {
		own = diagnoses[i](s)
	}
	s.nameCulprit(own, reader)
	c.Instructions = s.code.listing()
	c.Findings = []crash.Finding{s.withDoubts(c, s.withJava(s.withNext(s.withStackStep(weighReported(c, *own)))))}
	s.annotateRegisters()
}

// finding words a wording about the blamed frame. Evidence that is absent is dropped, and the signal is added.
func (s *scene) finding(kind string, wording message.Finding, args message.Args, evidence ...message.Message) *crash.Finding {
	all := blame.SpotOf(s.blamed).Args()
	maps.Copy(all, args)
	if s.top > 0 && s.site == nil {
		evidence = append(evidence, message.OnlyHandler.Say())
	}
	if s.crash.Signal != "" {
		evidence = append(evidence, s.signalEvidence())
	}
	return &crash.Finding{
		Kind:     kind,
		Message:  wording.Text().With(all),
		Title:    wording.Title().With(all),
		Next:     wording.Next().With(all),
		Evidence: slices.DeleteFunc(evidence, message.Message.IsZero),
	}
}

func (s *scene) signalEvidence() message.Message {
	args := message.Args{message.Signal: s.crash.Signal}
	if s.crash.SignalCode != "" {
		args[message.Signal] = s.crash.Signal + " (" + s.crash.SignalCode + ")"
	}
	if s.fault.Valid {
		args[message.Value] = s.crash.FaultAddress
	}
	if s.crash.OS == platform.Windows && !strings.HasPrefix(s.crash.Signal, "SIG") {
		return message.ExceptionWas.With(args)
	}
	return message.SignalWas.With(args)
}

// faultFinding is a finding that also names the code that faulted, where the blamed frame only called it.
func (s *scene) faultFinding(kind string, wording message.Finding, args message.Args, evidence ...message.Message) *crash.Finding {
	all := message.Args{}
	if s.site != s.blamed && blame.SpotOf(s.blamed).Function != "" {
		all[message.OtherFunc] = blame.SpotOf(s.site).Function
		if all[message.OtherFunc] == "" {
			all[message.OtherFunc] = message.Key("term.unknown-code")
		}
	}
	maps.Copy(all, args)
	return s.finding(kind, wording, all, evidence...)
}

// quoted says a sentence about some text of the log, or nothing if there is no such text.
func quoted(sentence message.Key, text string) message.Message {
	if text == "" {
		return message.Message{}
	}
	return sentence.With(quoting(text))
}

func quoting(text string) message.Args { return message.Args{message.Quote: message.Excerpt(text)} }
