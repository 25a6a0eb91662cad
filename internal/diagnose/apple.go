package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/blame"
	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/platform"
	"epitaph/internal/substring"
)

const (
	kindWatchdog       = "watchdog"
	kindTerminated     = "terminated"
	kindMissingLibrary = "missing-library"
	kindAuthentication = "pointer-authentication"
)

// terminations are told by Crash.SignalCode. The codes are those of Apple's "Understanding the exception types in a crash report".
var terminations = []struct {
	codes   string
	kind    string
	wording message.Finding
}{
	{"0x8badf00d WATCHDOG", kindWatchdog, message.Watchdog},
	{"0xc51bad01 0xc51bad02 0xc51bad03 0x2182bad2 0x2182bad3 0x2182bad4", kindWatchdog, message.BackgroundTimeout},
	{"0xdead10cc", kindTerminated, message.LockWhileSuspended},
	{"0xc00010ff", kindTerminated, message.Overheated},
	{"0xdeadfa11", kindTerminated, message.ForceQuit},
	{"0xbaadca11 0xbad22222", kindTerminated, message.VoIPMisuse},
	{"0xbaddd15c", kindTerminated, message.DiskCleanup},
	{"TCC", kindTerminated, message.PrivacyViolation},
	{"CODESIGNING " + crash.MachCodeSignError, kindTerminated, message.BadCodeSignature},
	{"EXC_GUARD", kindTerminated, message.GuardedResource},
	{"DYLD", kindMissingLibrary, message.LoaderFailure},
	{"JETSAM", kindOutOfMemory, message.Jetsam},
}

// appleStop explains a process that one of Apple's systems or runtimes ended on purpose.
func (s *scene) appleStop() *crash.Finding {
	for _, diagnose := range []func() *crash.Finding{s.terminated, s.zombie, s.objectiveCException, s.swiftTrap} {
		if finding := diagnose(); finding != nil {
			return finding
		}
	}
	return nil
}

func (s *scene) terminated() *crash.Finding {
	evidence := []message.Message{quoted(message.ProcessSaid, s.message())}
	for _, line := range s.causes() {
		evidence = append(evidence, quoted(message.ToolSaid, line))
	}
	for _, t := range terminations {
		if !slices.Contains(strings.Fields(t.codes), s.crash.SignalCode) {
			continue
		}
		if wait, function := platform.WaitIn(s.stack.Frames); t.kind == kindWatchdog && wait != "" && wait != platform.MessageWait {
			evidence = append(evidence, message.WasWaiting.With(message.Args{message.Term: message.Key(wait), message.OtherFunc: function}))
		}
		wording := t.wording
		// A main thread with nothing of the app's but main was waiting for events, or was kept from running.
		if lead := blame.Lead(s.stack); wording == message.Watchdog && (lead < 0 || lead > 0 && isEntry(&s.stack.Frames[lead])) {
			wording = message.WatchdogElsewhere
		}
		return s.finding(t.kind, wording, nil, evidence...)
	}
	switch {
	case s.crash.Signal != "EXC_RESOURCE":
		return nil
	case s.cause("memory") != "":
		return s.finding(kindOutOfMemory, message.Jetsam, nil, evidence...)
	}
	return s.finding(kindTerminated, message.ResourceLimit, nil, evidence...)
}

func isEntry(f *crash.Frame) bool {
	return f.Function() == "main" || strings.HasSuffix(f.Function(), "$main")
}

// objectiveCException names the frame that threw only from the exception's own backtrace: the thread has mostly been unwound since.
func (s *scene) objectiveCException() *crash.Finding {
	through := platform.ThrowingObjC.FirstIn(s.machinery)
	said := substring.ContainsAny(s.message(), "due to uncaught exception '", "of type NSException")
	// C++'s exceptions end in Objective-C's terminate handler too.
	isThrown := through != "" && !strings.Contains(through, "erminate")
	if s.crash.SignalCode != crash.UncaughtNSException && (!said && !isThrown || s.faulted(platform.BadAccess)) {
		return nil
	}
	args := quoting(s.message())
	hasThrower := slices.ContainsFunc(s.machinery, func(f crash.Frame) bool { return f.Function() == "objc_exception_throw" })
	if !hasThrower && (s.stack.Role != crash.Exception || s.blamed == nil) {
		s.blamed = nil
		return s.finding(crash.AbortFinding, message.ObjCExceptionUnplaced, args)
	}
	if blame.Lead(s.stack) < 0 && (s.blamed == nil || s.blamed.Function() == "") { // its top is only the code that throws
		s.blamed = nil
		return s.finding(crash.AbortFinding, message.ObjCException, args)
	}
	return s.finding(crash.AbortFinding, message.ObjCException, args, message.ThrownIn.With(blame.SpotOf(s.blamed).Args()))
}

// swiftReasons are told by lowercase phrases, in the name that the compiler gives a trap or in the runtime's message.
var swiftReasons = []struct {
	wording message.Finding
	phrases []string
}{
	{message.SwiftNil, []string{"unexpectedly found nil", "force unwrapped a nil"}},
	{message.SwiftRange, []string{"index out of range", "index is out of bounds", "range requires lowerbound", "index out of bounds"}},
	{message.SwiftOverflow, []string{"arithmetic overflow", "not enough bits", "cannot be converted to int", "negative value is not representable"}},
	{message.SwiftCast, []string{"could not cast value", "failed cast", "swift_dynamiccastfailure"}},
	{message.SwiftTry, []string{"'try!' expression", "swift_unexpectederror"}},
}

func (s *scene) swiftTrap() *crash.Finding {
	if s.Is(platform.BadAccess, platform.BusError) || s.site == nil || s.crash.Kind != "" {
		return nil
	}
	var failure string // the compiler's own words
	if chain := s.site.Chain(); len(chain) > 0 && strings.HasPrefix(chain[0].Function, platform.SwiftFailure) {
		failure = strings.TrimPrefix(chain[0].Function, platform.SwiftFailure)
	}
	through := platform.FailingSwift.FirstIn(s.machinery)
	said := (strings.Contains(s.message(), ".swift") || s.site.Module == "libswiftCore.dylib") && substring.ContainsAny(s.message(), "Fatal error", "Precondition failed", "Assertion failed")
	wording := message.SwiftTrap
	if failure == "" && through == "" && !said {
		// Swift traps with brk on arm64, and with ud2 on x86-64.
		trapped := s.faulted(platform.Breakpoint) && !s.abi.IsX86() || s.faulted(platform.IllegalInstruction) && s.abi != arch.ARM64
		inSwift := s.site.Module == "libswiftCore.dylib" || slices.ContainsFunc(s.site.Chain(), platform.IsSwift)
		if wording = message.LikelySwiftTrap; !trapped || !inSwift || s.code != nil && !s.code.current.Trap {
			return nil
		}
	}
	clues := strings.ToLower(failure + "\n" + s.message() + "\n" + through)
	for _, reason := range swiftReasons {
		if substring.ContainsAny(clues, reason.phrases...) {
			wording = reason.wording
			break
		}
	}
	var evidence []message.Message
	if failure != "" {
		evidence = append(evidence, message.TrapIsNamed.With(message.Args{message.OtherFunc: platform.SwiftFailure + failure}))
	} else if through != "" {
		evidence = append(evidence, stoppedThrough(through))
	}
	return s.finding(kindTrap, wording, message.Args{message.Quote: message.Excerpt(s.message()), message.OtherFunc: failure}, evidence...)
}

// zombie repeats what Objective-C's runtime says when it is set to keep freed objects.
func (s *scene) zombie() *crash.Finding {
	if !strings.Contains(s.message(), "message sent to deallocated instance") {
		return nil
	}
	return s.finding(kindUseAfterFree, message.FreedObject, nil, quoted(message.ProcessSaid, s.message()))
}

// appleAccess explains the bad accesses that only Apple's systems have. It comes before a null
// dereference: what is left of a freed object is often zeros, so the fault is often near 0.
func (s *scene) appleAccess() *crash.Finding {
	const firstTrap, lastTrap = "brk #0xc470", "brk #0xc473" // with which clang checks each of the four keys
	if s.crash.SignalCode == crash.MachBadSignature || s.cause("pointer authentication trap") != "" ||
		s.code != nil && s.faulted(platform.Breakpoint) && len(s.code.current.Text) == len(firstTrap) && firstTrap <= s.code.current.Text && s.code.current.Text <= lastTrap {
		return s.faultFinding(kindAuthentication, message.BadPointerSignature, nil, quoted(message.ToolSaid, s.cause("pointer authentication", "pac_exception")))
	}
	if !s.faulted(platform.BadAccess, platform.BusError) || s.site == nil || s.stackOverflow() != nil {
		return nil
	}
	if function := s.site.Function(); platform.Messaging.Has(function) || function == "" && s.site.Module == "libobjc.A.dylib" {
		return s.finding(kindUseAfterFree, message.LikelyFreedObject, nil,
			message.FaultedInRuntime.With(message.Args{message.OtherFunc: cmp.Or(function, s.site.Module)}), quoted(message.ToolSaid, s.cause("selector")))
	}
	if said := s.cause("possible pointer authentication failure"); said != "" {
		return s.faultFinding(kindAuthentication, message.PossibleBadSignature, nil, append(s.pointerEvidence(), quoted(message.ToolSaid, said))...)
	}
	return nil
}
