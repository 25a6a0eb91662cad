package diagnose

import (
	"cmp"
	"strings"

	"epitaph/internal/blame"
	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/platform"
	"epitaph/internal/substring"
)

// abortReasons are told by lowercase phrases of the message, or else by the functions that carry out the abort.
// The more particular come first: an exception's text may say "assertion", and a JNI error goes through a failed check.
var abortReasons = []struct {
	wording   message.Finding
	phrases   []string
	functions platform.Names
}{
	{message.JNIError, []string{"jni detected error", "jni error", "no pending exception expected", "fatal error in native method"}, platform.CheckingJNI},
	{message.RustPanic, []string{"panicked at"}, platform.Panicking},
	{message.StackProtector, []string{"stack smashing detected", "stack corruption detected"}, platform.StackProtector},
	{message.Fortify, []string{"fortify:", "fortify_source:", "buffer overflow detected"}, platform.Fortifying},
	{message.DescriptorMisuse, []string{"fdsan:"}, platform.NewNames("fdsan_error")},
	{message.PureVirtual, []string{"pure virtual method called", "pure virtual function called"}, platform.PureVirtual},
	{message.UncaughtException, []string{"terminate called after throwing", "uncaught exception"}, platform.Throwing},
	{message.Terminate, []string{"terminate called"}, platform.Terminating},
	{message.LibraryAssertion, []string{"fatal glibc error", "->__data.__"}, platform.NewNames("")},
	{message.Assertion, []string{"assertion", "assert failed", "_assert(", "check failed"}, platform.Asserting},
}

func (s *scene) abort() *crash.Finding {
	machinery := s.machinery
	wording, through, known := abortReason(s.message(), machinery)
	abort := platform.Ending.FirstIn(machinery)
	through, callsAbort := cmp.Or(through, abort), abort != ""
	switch s.Kind {
	case platform.Abort:
		if handler := platform.Ending.FirstIn(s.stack.Frames[:s.top]); handler != "" && len(machinery) == 0 {
			return s.finding(crash.AbortFinding, message.HandlerAbort, quoting(s.message()), stoppedThrough(handler))
		}
		// With no sign of a call to abort, it may be a watchdog's signal.
		if !known && !callsAbort && s.crash.Message == "" && (s.Detail == platform.Killed || s.isWaiting()) {
			return nil
		}
	case platform.NoFault:
		// A stack that a library printed as it threw or logged proves no abort.
		if !callsAbort && (!known || s.crash.Message == "" && wording != message.RustPanic) {
			return nil
		}
	case platform.Breakpoint, platform.IllegalInstruction: // Chromium, libc++ and Rust end a failed check with a trap.
		if !callsAbort && (!known || s.code != nil && s.code.current.Needs != "") {
			return nil
		}
	default: // musl and old Android end abort with a fault.
		if !callsAbort {
			return nil
		}
	}
	var evidence []message.Message
	if through != "" {
		evidence = append(evidence, stoppedThrough(through))
	}
	if s.cannotTellCaller(wording) {
		s.blamed = nil
	}
	if caller := blame.SpotOf(s.blamed); caller.Function != "" {
		evidence = append(evidence, message.CalledFrom.With(caller.Args()))
	}
	if pending := s.pendingException(); !pending.IsZero() {
		evidence = append(evidence, pending)
	}
	if len(evidence) == 0 {
		evidence = append(evidence, quoted(message.ProcessSaid, s.message()))
	}
	args := quoting(s.message())
	if aborter := s.aborter(); wording == message.Abort && aborter != nil {
		wording, args[message.OtherFunc] = message.AbortInside, blame.SpotOf(aborter).Function
		if aborter.Module == "libart.so" {
			wording = message.JavaRuntimeAbort
		}
	}
	return s.finding(crash.AbortFinding, wording, args, evidence...)
}

// aborter returns the frame of somebody else's code that aborted, where the blamed frame only called into that.
func (s *scene) aborter() *crash.Frame {
	for i := s.stack.Origin; s.blamed != nil && &s.stack.Frames[i] != s.blamed; i++ {
		if f := &s.stack.Frames[i]; f.Kind.IsTelling() && !f.Kind.IsOwn() {
			return f
		}
	}
	return nil
}

// cannotTellCaller reports whether the blamed frame may be a logger or an unwinder that was linked
// into the user's module. Without names, that cannot be told from their own code.
func (s *scene) cannotTellCaller(wording message.Finding) bool {
	if s.blamed == nil || s.blamed.Function() != "" {
		return false
	}
	if wording == message.UncaughtException || wording == message.Terminate || wording == message.RustPanic {
		return len(s.machinery) == 0 || !unwinding.Has(s.machinery[len(s.machinery)-1].Function())
	}
	return s.blamed == s.site && !s.faulted(platform.Breakpoint, platform.IllegalInstruction)
}

var unwinding = platform.Throwing.Or(platform.Terminating, platform.Panicking)

func stoppedThrough(function string) message.Message {
	return message.StoppedThrough.With(message.Args{message.OtherFunc: function})
}

// isWaiting reports whether the thread was blocked in a system call, and so did not send the signal.
func (s *scene) isWaiting() bool {
	const libraryDepth = 5 // with its debug file, a wait in the C library is several inlined functions
	frames := s.stack.Frames[s.top:]
	end := 0
	for end < min(len(frames), libraryDepth) && (end < 2 || frames[end].Kind.IsPlumbing()) {
		end++
	}
	wait, _ := platform.WaitIn(frames[:end])
	return wait != ""
}

// abortReason returns why a process aborted, and the function that shows it if one does.
func abortReason(said string, machinery []crash.Frame) (wording message.Finding, through string, known bool) {
	said = strings.ToLower(said)
	for _, reason := range abortReasons {
		if substring.ContainsAny(said, reason.phrases...) {
			return reason.wording, reason.functions.FirstIn(machinery), true
		}
	}
	for _, reason := range abortReasons {
		if through := reason.functions.FirstIn(machinery); through != "" {
			return reason.wording, through, true
		}
	}
	return message.Abort, "", false
}
