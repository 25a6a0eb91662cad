package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/platform"
)

// Causes that Valgrind, the kernel, a chip or a language's runtime state in words of their own.

const (
	kindUninitialized = "uninitialized"
	kindKernel        = "kernel"
)

// A statedCause is known by lowercase phrases, all of which are in the tool's diagnosis or the process's message.
type statedCause struct {
	kind    string
	wording message.Finding
	phrases []string
}

// toolCauses are sought in Crash.Causes. The more particular come first.
var toolCauses = []statedCause{
	// Valgrind
	{kindInvalidFree, message.InvalidFree, []string{"mismatched "}},
	{kindDoubleFree, message.DoubleFree, []string{"invalid free()", " is 0 bytes inside a block", " free'd"}},
	{kindInvalidFree, message.InvalidFree, []string{"invalid free()"}},
	{kindUseAfterFree, message.UseAfterFree, []string{" inside a block of size", " free'd"}},
	{kindBufferOverflow, message.BufferOverflow, []string{" bytes after a block of size"}},
	{kindBufferOverflow, message.BufferOverflow, []string{" bytes before a block of size"}},
	{kindUninitialized, message.Uninitialized, []string{"uninitialised"}},
	{kindSanitizer, message.Leak, []string{" in loss record"}},
	{kindBadJump, message.WildJump, []string{"jump to the invalid address"}},
	// The kernel
	{kindUseAfterFree, message.UseAfterFree, []string{"bug: k", "use-after-free"}},
	{kindDoubleFree, message.DoubleFree, []string{"bug: k", "double-free"}},
	{kindBufferOverflow, message.BufferOverflow, []string{"bug: k", "out-of-bounds"}},
	{kindBufferOverflow, message.BufferOverflow, []string{"ubsan: array-index-out-of-bounds"}},
	{kindNullDereference, message.NullDereference, []string{"kasan: null-ptr-deref"}},
	{crash.StackOverflowFinding, message.StackOverflow, []string{"bug: ", "stack guard page was hit"}},
	{kindDivisionByZero, message.DivisionByZero, []string{"divide error: "}},
	{crash.AbortFinding, message.KernelBug, []string{"kernel bug at "}},
	{kindKernel, message.KernelWarning, []string{"warning: cpu: "}},
	{kindWatchdog, message.KernelStall, []string{"soft lockup"}},
	{kindWatchdog, message.KernelStall, []string{" blocked for more than "}},
	{kindKernel, message.KernelSleep, []string{"bug: scheduling while atomic"}},
	{kindKernel, message.KernelSleep, []string{"bug: sleeping function called"}},
	{kindKernel, message.KernelPanic, []string{"kernel panic - not syncing"}},
	// ESP-IDF
	{crash.StackOverflowFinding, message.StackOverflow, []string{"stack canary watchpoint"}},
	{crash.StackOverflowFinding, message.StackOverflow, []string{"(stack protection fault)"}},
	{kindDivisionByZero, message.DivisionByZero, []string{"(integerdividebyzero)"}},
	{kindMisaligned, message.Misaligned, []string{"panic'ed", "align"}},
	{kindWatchdog, message.FirmwareWatchdog, []string{"(interrupt wdt timeout"}},
	{kindBadJump, message.FirmwareCacheOff, []string{"panic'ed (cache "}},
	{kindBadJump, message.WildJump, []string{"panic'ed (instrfetch"}},
	{kindBadJump, message.WildJump, []string{"panic'ed (instruction access"}},
	{kindIllegalInstruction, message.FirmwareIllegal, []string{"panic'ed (illegal"}},
}

// saidCauses are sought in Crash.Message.
var saidCauses = []statedCause{
	// Go
	{kindNullDereference, message.NilDereference, []string{"panic: runtime error: invalid memory address or nil pointer"}},
	{kindDivisionByZero, message.DivisionByZero, []string{"panic: runtime error: integer divide by zero"}},
	{kindDataRace, message.DataRace, []string{"fatal error: concurrent map "}},
	{crash.DeadlockFinding, message.GoDeadlock, []string{"all goroutines are asleep"}},
	{crash.StackOverflowFinding, message.StackOverflow, []string{"fatal error: stack overflow"}},
	// Rust, .NET, FreeRTOS
	{crash.StackOverflowFinding, message.StackOverflow, []string{"has overflowed its stack"}},
	{crash.StackOverflowFinding, message.StackOverflow, []string{"a stack overflow in task"}},
	{kindHeapCorruption, message.HeapCorruption, []string{"corrupt heap: "}},
	{kindWatchdog, message.FirmwareWatchdog, []string{"task watchdog got triggered"}},
	{crash.AbortFinding, message.Abort, []string{"abort() was called at pc"}},
	{crash.AbortFinding, message.Assertion, []string{"esp_error_check failed"}},
	{crash.SignalFinding, message.ManagedAccess, []string{"system.accessviolationexception"}},
	// Swift
	{kindTrap, message.SwiftFailure, []string{".swift:", ": fatal error"}},
	{kindTrap, message.SwiftFailure, []string{".swift:", ": precondition failed"}},
	{kindTrap, message.SwiftFailure, []string{"swift runtime failure: "}},
}

// wasmTraps are in the words of V8, SpiderMonkey, JavaScriptCore and Wasmtime.
var wasmTraps = []statedCause{
	{kindTrap, message.WasmIndirectCall, []string{"signature"}},
	{kindTrap, message.WasmIndirectCall, []string{"indirect"}},
	{kindTrap, message.WasmIndirectCall, []string{"table"}},
	{kindTrap, message.WasmIndirectCall, []string{"null function"}},
	{kindBufferOverflow, message.WasmOutOfBounds, []string{"out of bounds"}},
	{kindTrap, message.WasmUnreachable, []string{"unreachable"}},
	{kindDivisionByZero, message.DivisionByZero, []string{" by zero"}},
	{crash.StackOverflowFinding, message.StackOverflow, []string{"call stack"}},
	{crash.StackOverflowFinding, message.StackOverflow, []string{"too much recursion"}},
	{crash.AbortFinding, message.Abort, []string{"abort"}},
}

func firstStated(causes []statedCause, text string) (statedCause, bool) {
	text = strings.ToLower(text)
	for _, cause := range causes {
		if !slices.ContainsFunc(cause.phrases, func(phrase string) bool { return !strings.Contains(text, phrase) }) {
			return cause, true
		}
	}
	return statedCause{}, false
}

// statedByTool lists the logs whose Causes are in the words of toolCauses.
var statedByTool = []string{"valgrind", platform.KernelDialect, platform.ESPDialect}

func (s *scene) statedCause() *crash.Finding {
	isTool := slices.Contains(statedByTool, s.crash.Dialect)
	if cause, ok := firstStated(toolCauses, strings.Join(s.causes(), "\n")); ok && isTool {
		return s.memoryFinding(memoryReport{kind: cause.kind, wording: cause.wording}, s.causes())
	}
	cause, ok := firstStated(saidCauses, s.message())
	switch said := s.message(); {
	case s.abi == arch.Wasm:
		cause, ok = firstStated(wasmTraps, strings.ReplaceAll(said, "RuntimeError", ""))
	case said == "Stack overflow.":
		cause, ok = statedCause{kind: crash.StackOverflowFinding, wording: message.StackOverflow}, true
	case !ok && s.crash.Dialect == "go" && strings.HasPrefix(said, "panic: "):
		cause, ok = statedCause{kind: crash.AbortFinding, wording: message.GoPanic}, true
	}
	if ok {
		return s.finding(cause.kind, cause.wording, quoting(s.message()), quoted(message.ProcessSaid, s.message()))
	}
	if isTool && s.Is(platform.NoFault) {
		return s.accessWithNoSignal()
	}
	return nil
}

// accessWithNoSignal explains a bad access that no signal reports, since it was in no process or Valgrind caught it first.
func (s *scene) accessWithNoSignal() *crash.Finding {
	said := s.cause("invalid read", "invalid write", "null pointer", "unable to handle", "general protection", "prohibited)", "access fault)", "(loadstoreerror)")
	if said == "" {
		return nil
	}
	address, args := s.crash.FaultAddress, message.Args{message.OtherTerm: accessNouns[s.crash.Access]}
	evidence := []message.Message{quoted(message.ToolSaid, said)}
	if !address.Valid || address.Value >= arch.PageSize {
		return s.faultFinding(crash.SignalFinding, message.InvalidAccess, args, append(evidence, s.pointerEvidence()...)...)
	}
	sentence := message.FieldOfNull
	if address.Value == 0 {
		sentence = message.NearZero
	}
	return s.faultFinding(kindNullDereference, message.NullDereference, args, append(evidence, sentence.With(message.Args{message.Offset: address}))...)
}

// withStackStep makes it the next step to get a native stack, where the log has none and the finding's own step needs one.
func (s *scene) withStackStep(f crash.Finding) crash.Finding {
	hasNote := func(key message.Key) bool {
		return slices.ContainsFunc(s.crash.Notes, func(n message.Message) bool { return n.Key == key })
	}
	isBlank := !slices.ContainsFunc(s.stack.Frames, func(f crash.Frame) bool { return f.Address.Valid || f.LoggedName() != "" })
	switch {
	case hasNote(message.LogHasOnlyPython):
		f.Next = message.NextPythonStack.Say()
	case s.crash.Dialect == "rust" && isBlank:
		f.Next = message.NextRustSymbols.Say()
	case hasNote(message.LogPrintsNoStack) && f.Kind != kindOutOfMemory:
		f.Next = cmp.Or(stackSteps[f.Message.Key], message.NextGetStack).Say()
	}
	return f
}

var stackSteps = map[message.Key]message.Key{
	message.UncaughtException.Text(): message.NextCatchThrow,
	message.RustPanic.Text():         message.NextRustBacktrace,
	message.StackOverflow.Text():     message.NextOverflowStack,
	message.DoubleFree.Text():        message.NextHeapStack,
	message.LikelyDoubleFree.Text():  message.NextHeapStack,
	message.InvalidFree.Text():       message.NextHeapStack,
	message.HeapCorruption.Text():    message.NextHeapStack,
	message.StackProtector.Text():    message.NextHeapStack,
	message.Fortify.Text():           message.NextHeapStack,
}
