package diagnose

import (
	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/platform"
)

var (
	kindWordings = map[platform.FaultKind]message.Finding{
		platform.BadAccess:          message.BadAccess,
		platform.BusError:           message.BusError,
		platform.IllegalInstruction: message.UnreadInstruction,
		platform.Breakpoint:         message.Breakpoint,
		platform.Arithmetic:         message.Arithmetic,
	}
	detailWordings = map[platform.Detail]message.Finding{
		platform.Unmapped:  message.UnmappedAccess,
		platform.Forbidden: message.ForbiddenAccess,
	}
)

// describeSignal says what the signal means and names no cause. It always has an answer.
func (s *scene) describeSignal() *crash.Finding {
	c := s.crash
	if c.IsLookup() {
		return s.finding(crash.TraceFinding, message.Lookup, nil)
	}
	evidence := []message.Message{quoted(message.ProcessSaid, s.message())}
	for _, line := range s.causes() {
		evidence = append(evidence, quoted(message.ToolSaid, line))
	}
	if s.Is(platform.NoFault) && c.Message != "" {
		return s.finding(kindError, message.ReportedError, quoting(s.message()), evidence...)
	}
	if s.Is(platform.NoFault) {
		return s.finding(crash.TraceFinding, message.NoSignal, nil, append(evidence, message.FrameCount.With(message.Args{message.Count: len(s.stack.Frames)}))...)
	}
	args := message.Args{message.Signal: c.Signal}
	if s.site != nil {
		args[message.Module] = s.site.Module
	}
	wording, isFault := kindWordings[s.Kind]
	switch byCode, ok := detailWordings[s.Detail]; {
	case s.Detail == platform.NoDetail && s.sender() != notSent:
		wording = either(s.sender() == surelySent, message.SentSignal, message.LikelySentSignal)
		return s.finding(crash.SignalFinding, wording, args, append(evidence, message.AddressIsSender.Say())...)
	case s.wasSent():
		return s.finding(crash.SignalFinding, message.SentSignal, args, evidence...)
	case !isFault:
		return s.finding(crash.SignalFinding, message.OtherSignal, args, evidence...)
	case s.Is(platform.BadAccess) && s.isProtectionFault():
		wording = message.ProtectionFault
	case ok:
		wording = byCode
	case s.Is(platform.IllegalInstruction) && s.site != nil && (!s.site.Address.Valid || s.hasCodeOf(s.site)):
		wording = message.UnknownInstruction
	case s.Is(platform.BadAccess) && !c.FaultAddress.Valid && len(s.stack.Registers) == 0:
		wording = message.UnlocatedAccess
	}
	if s.faulted(platform.BadAccess, platform.BusError) {
		evidence = append(evidence, s.pointerEvidence()...)
	}
	return s.faultFinding(crash.SignalFinding, wording, args, evidence...)
}

// pointerEvidence gives the access that faulted, and what its pointer looks like.
func (s *scene) pointerEvidence() (evidence []message.Message) {
	pointer := s.crash.FaultAddress
	if a, known := s.faultingAccess(); known {
		if evidence = s.accessEvidence(a); a.base.Valid {
			pointer = a.base
		}
	}
	looks := poison(pointer.Value)
	if looks == "" && asText(pointer.Value) != "" {
		looks = "term.text-pointer"
	}
	if looks != "" {
		evidence = append(evidence, message.AddressLooksLike.With(message.Args{message.Term: looks}))
	}
	return evidence
}
