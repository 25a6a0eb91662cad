package logs

import (
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/platform"
	"epitaph/internal/substring"
)

// The columns that LLVM prints when it finds no llvm-symbolizer (llvm/lib/Support/Unix/Signals.inc), and
// that Swift's runtime copied (stdlib/public/runtime/Errors.cpp). Both take them from backtrace() and dladdr.

var llvmDialect = dialect{
	name:     "llvm",
	unwinder: crash.Unwinder{Complete: true, InHandler: true},
	cues:     []string{"Stack dump without symbol names", "Current stack trace:", "llvm::sys::PrintStackTrace", "LLVM_SYMBOLIZER_PATH"},
	opens:    []pattern{expect(`Stack dump without symbol names|Current stack trace:$|\b0 [^ ]+ 0x[0-9a-f]{8,16} llvm::sys::PrintStackTrace`)},
	start:    func(d *draft) parser { return &llvm{d} },
	patience: 4,
}

var llvmForms = []frameForm{
	// 5 libquill.so.2 0x00007f1a44a1a3fc quill::scan(int) + 92
	// Swift, with no name, counts from the module's first byte: 3 quilld 0x000055d0c66c1ca8 <unavailable> + 793768
	form("", `^(?P<number>\d+) (?P<path>[^ ]+) 0x(?P<absolute>[0-9a-f]{8,16})(?: (?P<symbol>.*?)(?: \+ (?P<offset>\d+))?)?$`),
	form("", `^(?P<number>\d+) \(error\)$`),
}

type llvm struct{ *draft }

func (v *llvm) read(l *line) response {
	number, frame, ok := parseFrame(llvmForms, l.text)
	if !ok {
		return takenIf(v.frames == 0 && substring.ContainsAny(l.text, "Stack dump without symbol names", "Current stack trace:"))
	}
	if name := frame.Logged(); name.Symbol == "<unavailable>" {
		if frame.Printed = nil; name.Offset.Valid && frame.Module != "" {
			frame.Address, frame.Basis, frame.Absolute = name.Offset, crash.ImageRelative, frame.Address
		}
	}
	frame.Role = crash.Return
	return v.addNumbered(number, frame)
}

func (v *llvm) finish() {
	if v.discard = v.frames == 0; v.discard {
		return
	}
	// Under LLVM's signal handler comes the C library's trampoline, and then the frame that was interrupted.
	frames := v.stack().Frames
	handler := slices.IndexFunc(frames, func(f crash.Frame) bool { return strings.Contains(f.LoggedName(), "RunSignalHandlers") })
	trampoline := slices.IndexFunc(frames, func(f crash.Frame) bool { return f.Module != "" && platform.MayBeTrampoline(&f, f.Module) })
	if handler >= 0 && trampoline > handler && trampoline+1 < len(frames) {
		frames[trampoline+1].Role = crash.Exact
	}
	// Above the frames, LLVM lists what it was doing: "1. c.c:1:2: current parser token 'pragma'".
	for _, l := range v.linesAbove(nearLines) {
		if strings.HasSuffix(l.text, "Stack dump:") {
			v.Causes, v.fatal = nil, true
		} else if m := llvmActivity.match(l.text); m != nil && v.fatal {
			if arguments, found := strings.CutPrefix(m[1], "Program arguments: "); found {
				v.CommandLine = arguments
			} else {
				v.addCause(m[1])
			}
		}
	}
}

var llvmActivity = expect(`^\d+\. (.+)`)
