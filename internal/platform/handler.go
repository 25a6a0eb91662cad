package platform

import (
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/names"
)

// This file is all that is known of signal handlers, short of reading their code.

var (
	trampolines = NewNames(`__restore_rt __restore __kernel_rt_sigreturn __kernel_sigreturn __vdso_rt_sigreturn
		__default_rt_sa_restorer __default_sa_restorer _sigtramp` + windowsTrampolines)
	// The C library does not export its trampoline, which so has no name, or that of the export before it.
	beforeTrampoline  = NewNames("killpg sigaction __sigaction")
	trampolineModules = NewNames("libc libpthread ld-musl-* linker linker64 vdso linux-vdso linux-gate libsigchain")
	glibcModules      = NewNames("libc.so.* libc-2.* libpthread*")
)

// IsTrampoline reports whether a frame is named as the code that a signal handler returns to.
func IsTrampoline(f *crash.Frame) bool {
	isNamed := func(l crash.Location) bool {
		name, _, _ := strings.Cut(strings.TrimPrefix(l.Function, "__dl_"), "@")
		return trampolines.Has(name)
	}
	return f.Text == crash.SignalFrame || beforeTrampoline.Has(f.LoggedName()) && isAlignedAsTrampoline(f) || isNamed(f.Logged()) || len(f.Locations) > 0 && isNamed(f.Locations[0])
}

// isAlignedAsTrampoline tells glibc's trampoline, which starts at a multiple of 16, from nearly all return addresses.
func isAlignedAsTrampoline(f *crash.Frame) bool {
	return f.Address.Valid && f.Address.Value%16 == 0 && f.Basis != crash.AndroidPC && f.Logged().Offset != crash.At(0)
}

// MayBeTrampoline reports whether a frame in this module may be one that the log could not name.
func MayBeTrampoline(f *crash.Frame, module string) bool {
	name := f.LoggedName()
	return (name == "" || beforeTrampoline.Has(name)) && (module == "" || trampolineModules.Has(ParseName(module).Stem))
}

// MarkInterrupted marks as exact the frames that no call left: a signal trampoline, the
// frame under it, the one at the thread's pc, and the inlined callers that share their address.
// A log that steps back from calls does so under a trampoline too, so match must step forward there.
func MarkInterrupted(c *crash.Crash, stack *crash.Stack) {
	pc := stack.PC()
	for i := range stack.Frames {
		frame := &stack.Frames[i]
		exact := IsTrampoline(frame)
		if pc.Valid && frame.AbsoluteAddress() == pc {
			exact, pc = true, crash.Addr{}
		}
		if i > 0 {
			above := &stack.Frames[i-1]
			exact = exact || IsTrampoline(above) && frame.Role != crash.Call ||
				above.Role == crash.Exact && frame.Address.Valid && above.Address == frame.Address && above.Path == frame.Path
		}
		if exact {
			frame.Role = crash.Exact
		}
	}
	markUnderHandler(stack.Frames, c.Signal != "")
}

// markUnderHandler finds the interrupted frame in a stack that a signal handler printed of itself:
//
//	./quilld(on_fatal+0x2b)[0x5588528591cb]
//	/lib/x86_64-linux-gnu/libc.so.6(+0x3c050)[0x7fe433dfd050]
//	./libquill.so(fold+0xa)[0x7fe433fae4ea]
func markUnderHandler(frames []crash.Frame, hasSignal bool) {
	const maxHandlerFrames = 16
	inLibc := func(f crash.Frame) bool { return glibcModules.Has(f.Module) }
	i := slices.IndexFunc(frames, inLibc)
	// Some handlers leave out their own frames, so that the trampoline is the first.
	isUnderHandler := i > 0 && !strings.HasPrefix(frames[i-1].Module, "ld-") || i == 0 && hasSignal && isAlignedAsTrampoline(&frames[0])
	if !isUnderHandler || i > maxHandlerFrames || !MayBeTrampoline(&frames[i], frames[i].Module) ||
		slices.ContainsFunc(frames, func(f crash.Frame) bool { return f.Role == crash.Exact || f.Role == crash.Call }) {
		return
	}
	end := i + 1
	for end < len(frames) && inLibc(frames[end]) {
		end++
	}
	has := func(names ...string) bool {
		return slices.ContainsFunc(frames[i+1:end], func(f crash.Frame) bool { return slices.Contains(names, f.LoggedName()) })
	}
	// The C library also calls into a program to start it or a thread, and to run its callbacks.
	if has("gsignal", "raise", "abort") || hasSignal && end < len(frames) && !has("__libc_start_main", "clone", "exit", "qsort", "qsort_r") {
		frames[i+1].Role = crash.Exact
	}
}

// handlerEnd returns the index of the frame that the signal interrupted. It is not 0
// where the stack was taken inside a crash handler.
func handlerEnd(stack *crash.Stack) int {
	frames := stack.Frames[:min(len(stack.Frames), MaxTopFrames)]
	for i := 0; i+1 < len(frames); i++ {
		// A trampoline with no name is told by the exact frame after it, and may be exact itself.
		nameless := !frames[0].IsExact() && frames[i+1].IsExact() && (i+2 == len(frames) || !frames[i+2].IsExact())
		if !nameless && frames[i].Kind != crash.Trampoline {
			continue
		}
		// A debugger or a tombstone shows where the last signal struck, and that may be in a handler.
		hasRegisters := len(stack.Registers) > 0
		outside := frames[0].Role == crash.Exact && (hasRegisters || frames[i].Text != "")
		if outside && (frames[0].Kind.IsOwn() || hasRegisters && stopping.FirstIn(frames[:i]) == "") {
			return 0
		}
		return i + 1
	}
	return 0
}

// namedHandlerEnd is handlerEnd for a stack that shows no trampoline. It goes by the handler's name: SignalHandle, on_crash_handler.
func namedHandlerEnd(stack *crash.Stack) (end int) {
	for i := range stack.Frames[:min(len(stack.Frames), MaxTopFrames)] {
		if stack.Frames[i].IsExact() {
			return 0
		}
		name := strings.ToLower(strings.ReplaceAll(names.Unqualified(stack.Frames[i].Function()), "_", ""))
		verb, isHandler := "", false
		for _, suffix := range []string{"signalhandler", "signalhandle", "sighandler", "crashhandler", "segvhandler"} {
			if before, found := strings.CutSuffix(name, suffix); found {
				verb, isHandler = before, true
			}
		}
		if isHandler && !hasPart(verb, "install", "register", "set", "init", "add", "remove", "enable", "disable", "test") {
			end = i + 1
		}
	}
	return end
}
