package diagnose

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"strings"

	"epitaph/internal/blame"
	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/names/msvc"
	"epitaph/internal/platform"
)

const kindFastFail = "fast-fail"

// fastFails are the checks that an ordinary program can fail, by their names in winnt.h. Any other is reported by its name.
var fastFails = []struct {
	names   string
	kind    string
	wording message.Finding
}{
	{"STACK_COOKIE_CHECK_FAILURE LEGACY_GS_VIOLATION", crash.AbortFinding, message.StackProtector},
	{"CORRUPT_LIST_ENTRY INVALID_BALANCED_TREE", kindHeapCorruption, message.CorruptList},
	{"HEAP_METADATA_CORRUPTION UNEXPECTED_HEAP_EXCEPTION", kindHeapCorruption, message.WindowsHeapCorruption},
	{"INVALID_ARG", crash.AbortFinding, message.InvalidParameter},
	{"RANGE_CHECK_FAILURE INVALID_BUFFER_ACCESS", kindBufferOverflow, message.RangeCheck},
	{"GUARD_ICALL_CHECK_FAILURE GUARD_ICALL_CHECK_FAILURE_XFG GUARD_EXPORT_SUPPRESSION_FAILURE GUARD_JUMPTABLE VTGUARD_CHECK_FAILURE", kindBadJump, message.GuardedCall},
	{"CONTROL_INVALID_RETURN_ADDRESS POINTER_AUTH_INVALID_RETURN_ADDRESS INVALID_CONTROL_STACK", kindBadJump, message.GuardedReturn},
	{"INCORRECT_STACK INVALID_SET_OF_CONTEXT INVALID_JUMP_BUFFER INVALID_LONGJUMP_TARGET INVALID_FIBER_SWITCH INVALID_EXCEPTION_CHAIN", kindFastFail, message.GuardedContext},
	{"INVALID_REFERENCE_COUNT", kindFastFail, message.BadReferenceCount},
	{"CAST_GUARD", kindFastFail, message.GuardedCast},
}

// windowsException explains the exceptions whose code alone is the cause.
func (s *scene) windowsException() *crash.Finding {
	switch s.crash.Signal {
	case crash.HeapCorruption:
		return s.finding(kindHeapCorruption, message.WindowsHeapCorruption, nil)
	case crash.FastFail:
		return s.fastFail()
	case crash.CPlusPlusException, crash.GCCException:
		return s.uncaughtThrow()
	case crash.DotNetException:
		return s.finding(crash.AbortFinding, message.DotNetThrow, nil)
	case "STATUS_INVALID_CRUNTIME_PARAMETER":
		return s.finding(crash.AbortFinding, message.InvalidParameter, nil)
	case crash.InPageError:
		return s.faultFinding(kindTruncatedFile, message.InPageError, nil)
	case crash.IntegerOverflow:
		return s.faultFinding(kindDivisionOverflow, message.DivisionOverflow, nil)
	case crash.DivideByZero: // Windows has another code for a quotient that overflows
		if f := s.divisionByZero(); f.Message.Key != message.LikelyDivisionByZero.Text() {
			return f
		}
		return s.faultFinding(kindDivisionByZero, message.DivisionByZero, nil)
	}
	if s.cause("_unloaded") != "" && s.site != nil {
		return s.finding(kindBadJump, message.InUnloadedDLL, message.Args{message.Module: s.site.Module})
	}
	return nil
}

func (s *scene) fastFail() *crash.Finding {
	name := strings.TrimPrefix(s.crash.SignalCode, crash.FastFailPrefix)
	for _, known := range fastFails {
		if slices.Contains(strings.Fields(known.names), name) {
			return s.finding(known.kind, known.wording, nil, message.AnyFastFail.Say())
		}
	}
	isAbort := name == "FATAL_APP_EXIT" || name == "" && platform.Ending.FirstIn(s.stack.Frames[:s.stack.Origin]) != ""
	switch {
	case isAbort:
		f := cmp.Or(s.abort(), s.finding(crash.AbortFinding, message.Abort, nil))
		f.Evidence = append(f.Evidence, message.FastFailIsAbort.Say())
		return f
	case name == "":
		return s.finding(crash.SignalFinding, message.UnknownFastFail, nil, message.AnyFastFail.Say())
	}
	return s.finding(kindFastFail, message.OtherFastFail, message.Args{message.Signal: s.crash.SignalCode}, message.AnyFastFail.Say())
}

// uncaughtThrow names the thrower, which is under RaiseException and _CxxThrowException.
func (s *scene) uncaughtThrow() *crash.Finding {
	// With no names, the frame under Windows' own may be a _CxxThrowException that was linked into the user's module.
	if i := slices.IndexFunc(s.stack.Frames, func(f crash.Frame) bool { return !f.Kind.IsPlumbing() }); i >= 0 && s.stack.Frames[i].Function() == "" &&
		(i == 0 || platform.WindowsStem(s.stack.Frames[i-1].Module) == "kernelbase") {
		s.blamed = nil
	}
	var evidence []message.Message
	if through := platform.Throwing.FirstIn(s.machinery); through != "" {
		evidence = append(evidence, stoppedThrough(through))
	}
	if caller := blame.SpotOf(s.blamed); caller.Function != "" {
		evidence = append(evidence, message.ThrownFrom.With(caller.Args()))
	}
	_, thrown, _ := strings.Cut(s.message(), ": ") // Visual Studio's "Microsoft C++ exception: chart::BadEpoch"
	if !strings.HasPrefix(s.message(), "Microsoft C++") {
		thrown, evidence = s.thrownType(), append(evidence, quoted(message.ProcessSaid, s.message()))
	}
	return s.finding(crash.AbortFinding, message.WindowsThrow, message.Args{message.OtherFunc: thrown}, evidence...)
}

// thrownType follows a ThrowInfo to its list of catchable types, to the first of those, and to that one's
// type_info. All are constants of the thrower's module, and on 64 bits each leads to the next by an RVA.
func (s *scene) thrownType() string {
	const longest = 1024
	at := s.crash.ThrowInfo
	i := slices.IndexFunc(s.crash.Modules, func(m *crash.Module) bool {
		return m.Start.Valid && at.Value-m.Start.Value < m.End.Value-m.Start.Value
	})
	if !at.Valid || i < 0 || !s.crash.Modules[i].End.Valid {
		return ""
	}
	module := s.crash.Modules[i]
	read := func(address uint64, size int) []byte {
		data := make([]byte, size)
		if n, _ := s.crash.Memory().ReadAt(data, address); n == size {
			return data
		}
		if lib := s.accepted[module]; lib != nil && module.Match.IsChecked() {
			return lib.Code(address-module.Start.Value+lib.Layout().Start(), size)
		}
		return nil
	}
	address := at.Value
	for _, field := range []uint64{12, 4, 4} {
		word := read(address+field, 4)
		if len(word) < 4 {
			return ""
		}
		address = uint64(binary.LittleEndian.Uint32(word))
		switch lib := s.accepted[module]; {
		case s.abi.PointerSize() == 8:
			address += module.Start.Value
		case lib != nil && address-module.Start.Value >= module.End.Value-module.Start.Value: // the file's pointers are not relocated
			address += module.Start.Value - lib.Layout().Start()
		}
	}
	name, _, _ := bytes.Cut(read(address+2*uint64(s.abi.PointerSize()), longest), []byte{0})
	return msvc.TypeName(string(name))
}

// accessViolation gives the direction of one that no more particular cause explains.
func (s *scene) accessViolation() *crash.Finding {
	if s.crash.Signal != crash.AccessViolation || s.crash.Access == "" || s.isProtectionFault() {
		return nil
	}
	return s.faultFinding(crash.SignalFinding, message.AccessViolation, message.Args{message.OtherTerm: accessNouns[s.crash.Access]}, s.pointerEvidence()...)
}
