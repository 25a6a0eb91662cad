package diagnose

import (
	"cmp"
	"slices"

	"epitaph/internal/blame"
	"epitaph/internal/crash"
	"epitaph/internal/message"
)

// needNoLine are the findings whose next step is the same with symbols.
var needNoLine = []message.Key{
	message.MissingExtension.Text(), message.MissingAMX.Text(), message.MissingSME.Text(), message.LikelyMissingExtension.Text(),
	message.UnreadInstruction.Text(), message.SentSignal.Text(), message.LikelySentSignal.Text(), message.OtherSignal.Text(),
	message.Idle.Text(), message.NoMainThread.Text(), message.LateTagMismatch.Text(),
	message.Overheated.Text(), message.DiskCleanup.Text(), message.VoIPMisuse.Text(), message.PrivacyViolation.Text(),
	message.BadCodeSignature.Text(), message.LoaderFailure.Text(), message.Jetsam.Text(), message.ObjCExceptionUnplaced.Text(),
	message.Lookup.Text(),
}

var symbolSteps = []message.Key{message.NextAddSymbols, message.NextAddBuild, message.NextAddLines}

// withNext makes it a finding's next step to add symbols, as long as the user's first frame has no line for want of them.
func (s *scene) withNext(f crash.Finding) crash.Finding {
	if slices.Contains(symbolSteps, f.Next.Key) { // from an export whose maker had none
		f.Next = (f.Message.Key + ".next").With(f.Message.Args)
	}
	if step := s.symbolStep(); !step.IsZero() && !slices.Contains(needNoLine, f.Message.Key) {
		f.Next = step
	}
	return f
}

func (s *scene) symbolStep() message.Message {
	frames := s.stack.Frames[s.stack.Origin:]
	// An address that names no module is likely the executable's.
	i := slices.IndexFunc(frames, func(f crash.Frame) bool {
		return f.Kind == crash.OwnCode || f.Kind == crash.UnknownCode && f.Status == crash.NoBase
	})
	if i < 0 || frames[i].Kind == crash.UnknownCode && (i > blame.MaxCallDistance || slices.ContainsFunc(frames[:i], isTelling)) {
		return message.Message{}
	}
	f := &frames[i]
	args := message.Args{message.Module: cmp.Or(f.Module, f.Place.Name)}
	switch reason := f.Reason.Key; {
	case f.Status == crash.Mismatch:
		return message.NextAddBuild.With(args)
	case reason.IsAdvice() && f.Status != crash.Missing:
		return message.NextAddLines.With(args)
	case reason.IsAdvice(), reason == message.UnnamedNeedsFile, reason == message.NeedsArchive, reason == message.OnlyArchive, reason == message.BareNeedsFile:
		return message.NextAddSymbols.With(args)
	}
	return message.Message{}
}

func isTelling(f crash.Frame) bool { return f.Kind.IsTelling() }
