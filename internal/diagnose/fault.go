package diagnose

import (
	"cmp"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/blame"
	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/platform"
)

// maxFieldOffset tells a field's offset from an address, to which a register of 0 is an index.
const maxFieldOffset = 2 << 20

var accessNouns = map[crash.Access]message.Key{crash.Read: "term.a-read", crash.Write: "term.a-write", crash.Execute: "term.an-execute"}

func (s *scene) nullDereference() *crash.Finding {
	said := s.cause("null pointer dereference", "points to the zero page")
	if !s.faulted(platform.BadAccess) && (!s.Is(platform.NoFault) || said == "") || s.isProtectionFault() {
		return nil
	}
	a, known := s.faultingAccess()
	address, base := cmp.Or(s.fault, a.address), s.baseOf(a)
	low := address.Valid && address.Value < crash.NullLimit
	nullBase := base == crash.At(0) && a.Offset < maxFieldOffset
	if !low && !nullBase && (said == "" || address.Valid) {
		return nil
	}
	// A small integer that is used as a pointer faults near 0 too, and a log with no code may be hiding the address.
	certain := low && address.Value < arch.PageSize && (said != "" || s.Detail != platform.NoDetail) || nullBase && a.base.Valid

	var evidence []message.Message
	wording, args := either(certain, message.NullDereference, message.LikelyNullDereference), message.Args{message.OtherTerm: accessNouns[cmp.Or(a.Access, s.crash.Access)]}
	switch {
	case base.Valid && base.Value < crash.NullLimit:
		wording, args = either(certain, message.NullAccess, message.LikelyNullAccess), s.accessArgs(a)
		args[message.Offset], evidence = base, []message.Message{s.codeEvidence()}
		if base.Value == 0 {
			args[message.Offset] = "0"
		}
	case known:
		evidence = s.accessEvidence(a)
	}
	if low {
		sentence := message.FieldOfNull
		if address.Value == 0 {
			sentence = message.NearZero
		}
		evidence = append(evidence, sentence.With(message.Args{message.Offset: address}))
	}
	return s.faultFinding(kindNullDereference, wording, args, append(evidence, quoted(message.ToolSaid, said))...)
}

func either(certain bool, plain, likely message.Finding) message.Finding {
	if certain {
		return plain
	}
	return likely
}

func (s *scene) badJump() *crash.Finding {
	wording, evidence := message.WildJump, s.jumpEvidence()
	if evidence.IsZero() {
		return s.impossibleBranch()
	}
	if evidence.Key == message.PCIsNull {
		wording = message.NullCall
	}
	caller, how := s.jumpCaller()
	return s.finding(kindBadJump, wording, caller.Args(), evidence, how)
}

// jumpEvidence says how the pc is known to be in no code, or nothing.
func (s *scene) jumpEvidence() message.Message {
	if !s.faulted(platform.BadAccess, platform.BusError) {
		return message.Message{}
	}
	pc := s.pc
	// A tombstone's "pc 00000000 <unknown>", or a pc that counts from the start of an anonymous mapping.
	if !pc.Valid && s.exact && s.site.Module == "" && (s.site.Address == s.fault || s.site.Status == crash.NoModule && s.fault.Value >= crash.NullLimit && s.site.IsAt(s.fault, 0)) {
		pc = s.fault
	}
	atFault := pc.Valid && s.fault.Valid && s.abi.Untag(pc.Value) == s.fault.Value
	trusted := !s.crash.Unwinder.ZeroPC
	switch {
	case pc.Valid && pc.Value < arch.PageSize && trusted && (atFault || !s.fault.Valid):
		return message.PCIsNull.With(message.Args{message.Offset: pc})
	case s.isInFileCode(pc) || !trusted && pc.Value == 0:
	case atFault || s.crash.Access == crash.Execute || s.cause("pc points to a non-executable", "pc is at a non-executable") != "":
		return message.FaultIsPC.With(message.Args{message.Value: pc})
	case pc.Valid && !s.fault.Valid && s.isOutsideCode(pc.Value):
		return message.PCNotExecutable.With(message.Args{message.Value: pc})
	}
	return message.Message{}
}

// isInFileCode recognises a library that was truncated under a thread that ran in it.
func (s *scene) isInFileCode(pc crash.Addr) bool {
	return pc.Valid && s.Detail == platform.PastEndOfFile && s.site != nil && s.site.Module != ""
}

// isOutsideCode trusts only a list of mappings that has permissions and reaches the stack, and so is whole.
func (s *scene) isOutsideCode(address uint64) bool {
	if m := s.space().mappingAt(address); m != nil {
		return m.Perms != "" && !m.IsExecutable()
	}
	for _, m := range s.space().mappings {
		if m.Path == "[stack]" {
			return s.site == nil || s.site.Module == ""
		}
	}
	return false
}

// jumpCaller finds who jumped. An unwinder that starts from a bad pc may skip that frame, so the link register comes first.
func (s *scene) jumpCaller() (blame.Spot, message.Message) {
	lr := s.register("lr")
	if lr.Valid {
		if caller, ok := s.callerIn(s.stack); ok {
			return caller, message.CallerFromLink.With(caller.Args())
		}
		return blame.Spot{}, message.CallerUnknown.With(message.Args{message.Value: lr})
	}
	if s.top+1 < len(s.stack.Frames) {
		if caller := blame.SpotOf(&s.stack.Frames[s.top+1]); caller.Function != "" {
			return caller, message.CallerFromStack.With(caller.Args())
		}
	}
	return blame.Spot{}, message.Message{}
}

// impossibleBranch covers x86-64, where a branch to an address that is not canonical faults before it is taken.
func (s *scene) impossibleBranch() *crash.Finding {
	if !s.faulted(platform.BadAccess) || s.abi != arch.X8664 || s.code == nil || s.fault.Value != 0 {
		return nil
	}
	target := s.register(s.code.current.Via)
	if !s.code.current.Return && isCanonical(target.Value) {
		return nil
	}
	return s.finding(kindBadJump, message.WildJump, blame.SpotOf(s.site).Args(),
		message.BranchesTo.With(s.withInstruction(message.Args{message.Value: target})), s.codeEvidence())
}

func isCanonical(address uint64) bool { return int64(address)<<16>>16 == int64(address) }

func (s *scene) misaligned() *crash.Finding {
	if !s.faulted(platform.BusError, platform.BadAccess) {
		return nil
	}
	a, known := s.faultingAccess()
	var evidence []message.Message
	if known {
		evidence = s.accessEvidence(a)
	}
	if s.Detail == platform.Misaligned {
		return s.faultFinding(kindMisaligned, message.Misaligned, nil, evidence...)
	}
	// x86 reports a misaligned vector access as a protection fault, just as it does a wild pointer.
	wording := message.LikelyMisaligned
	switch {
	case !known || a.Align == 0 || s.fault.Value != 0:
		return nil
	case a.address.Valid && a.address.Value%uint64(a.Align) != 0 && isCanonical(a.address.Value):
		wording = message.Misaligned
	case a.address.Valid || !s.isProtectionFault():
		return nil
	}
	return s.faultFinding(kindMisaligned, wording, nil, append(evidence, message.NeedsAlignment.With(s.withInstruction(message.Args{message.Count: a.Align})))...)
}

func (s *scene) truncatedFile() *crash.Finding {
	if !s.faulted(platform.BusError) || s.Detail != platform.PastEndOfFile {
		return nil
	}
	var mapping message.Message
	if m := s.space().mappingAt(s.fault.Value); m != nil && strings.HasPrefix(m.Path, "/") {
		mapping = message.InMapping.With(message.Args{message.Path: m.Path})
	} else if m != nil {
		return nil
	}
	return s.faultFinding(kindTruncatedFile, message.TruncatedFile, nil, mapping)
}
