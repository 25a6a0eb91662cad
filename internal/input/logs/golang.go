package logs

import (
	"strings"

	"epitaph/internal/crash"
)

// Go's runtime: a panic, a fatal error, and a signal in C code (runtime/traceback.go and signal_unix.go).
// A frame takes two lines, its function and then its place.

var goDialect = dialect{
	name:     "go",
	unwinder: crash.Unwinder{Complete: true},
	cues:     []string{"panic: ", "fatal error: ", "PC=0x", "goroutine 0 ", "unexpected fault address", ": segmentation violation", "SIGABRT: abort", "SIGILL: illegal", "SIGBUS: bus", "SIGFPE: floating", "SIGTRAP: trace", "SIGQUIT: quit"},
	opens: []pattern{
		goSignal, goroutineHeading,
		expect(`\b(?:panic|fatal error): |unexpected fault address 0x|\bPC=0xHEX m=\d`),
	},
	start:      func(d *draft) parser { return &golang{draft: d} },
	patience:   16,
	persistent: true, // "fatal error: " also starts a compiler's message, which must end no other crash
}

var (
	goSignal = expect(`\b(SIG[A-Z]+): (?:segmentation violation|abort|illegal instruction|bus error|floating-point exception|trace trap|quit)$`)
	// PC=0x7f4d2e61b3a7 m=4 sigcode=1 addr=0x18
	goPC = expect(`\bPC=0x(HEX) m=\d+(?: sigcode=(\d+))?(?: addr=0x(HEX))?`)
	// [signal SIGSEGV: segmentation violation code=0x1 addr=0x18 pc=0x4a1b2c]
	goPanicSignal    = expect(`\[signal (SIG\w+)[^\]]* code=0x(HEX) addr=0x(HEX) pc=0x(HEX)\]`)
	goroutineHeading = expect(`\b(goroutine \d+) (?:gp=0xHEX m=\w+ (?:mp=0xHEX )?)?\[(.*)\]:$`)
	goMessage        = expect(`(?:^| )((?:panic|fatal error): .*)`)
	// example.com/quill.(*Store).Open(0xc0000a2040, {0x71c3e2, 0x9}), whose arguments hold no round brackets
	goFunction = expect(`^([^ ]+)\([^()]*\)$`)
	// /src/quill/store.go:58 +0x9c fp=0xc00006fdb0 sp=0xc00006fd40 pc=0x6a14fc
	goPlace    = expect(`^(?:(.+:\d+)(?: \+(0xHEX))?(?: fp=0xHEX sp=0xHEX)?(?: pc=0x(HEX))?|pc=0x(HEX))$`)
	goRegister = expect(`^(\w{2,6}) (0xHEX)$`)
)

type golang struct {
	*draft
	function  string // of the frame whose place comes next
	isCreator bool
	pc        crash.Addr
	inC       bool
	dying     bool // a heading said that the process ends
}

func (g *golang) read(l *line) response {
	text := l.text
	if m := goroutineHeading.match(text); m != nil || text == "runtime stack:" {
		return g.beginStack(m)
	}
	if len(g.Stacks) == 0 {
		return takenIf(g.readHeader(text))
	}
	if m := goPlace.match(text); m != nil && g.function != "" && (g.gap == 0 || m[3]+m[4] != "" && g.gap == 1) {
		g.addFrame(m)
		return taken
	}
	if m := goFunction.match(text); m != nil && g.gap == 0 {
		g.function = m[1]
		return taken
	}
	if m := goRegister.match(text); m != nil && isRegisterName(m[1]) && g.pc.Valid {
		setRegister(g.firstStack(), m[1], hexAddr(m[2]))
		return taken
	}
	switch {
	case g.gap > 0 || text == "":
		return skipped
	case strings.HasPrefix(text, "created by "):
		g.function, g.isCreator = text, true
	case text == "non-Go function", plainName.in(text) && g.inC: // from a cgo traceback function
		g.function = text
	default:
		return takenIf(strings.Contains(text, " frames elided..."))
	}
	return taken
}

func (g *golang) beginStack(heading []string) response {
	stack := crash.Stack{Title: "runtime stack"}
	if heading != nil {
		stack.Title, stack.State = heading[1], heading[2]
	}
	switch {
	case g.frames > 0 && (g.gap > 2 || g.Stacks[0].Title == stack.Title):
		return skipped
	case len(g.Stacks) == 1 && g.frames == 0: // goroutine 0, with no frames of Go's
		g.Stacks[0].Title, g.Stacks[0].State = stack.Title, stack.State
	default:
		g.begin(stack)
	}
	g.function = ""
	return taken
}

func (g *golang) readHeader(text string) bool {
	if m := goSignal.match(text); m != nil && g.Signal == "" {
		g.Signal, g.dying = m[1], true
		return true
	}
	if m := goPC.match(text); m != nil {
		g.pc, g.SignalCode, g.dying = hexAddr(m[1]), signalCode(g.Signal, strings.Replace(m[2], "18446744073709551610", "-6", 1)), true
		g.inC = true
		setFaultAddress(g.Crash, m[3])
		return true
	}
	if m := goPanicSignal.match(text); m != nil {
		g.Signal, g.pc, g.SignalCode = m[1], hexAddr(m[4]), signalCode(m[1], strings.Replace(m[2], "80", "128", 1))
		setFaultAddress(g.Crash, m[3])
		return true
	}
	if m := goMessage.match(text); m != nil && g.gap == 0 && !g.inC {
		g.say(m[1])
		g.dying = true
		return true
	}
	if strings.Contains(text, "signal arrived during ") {
		g.inC = true
		g.addCause(text)
		return true
	}
	return strings.Contains(text, "unexpected fault address 0x")
}

func (g *golang) addFrame(m []string) {
	function, isCreator := g.function, g.isCreator
	if g.function, g.isCreator = "", false; isCreator {
		return
	}
	frame := crash.Frame{Address: hexAddr(m[3] + m[4]), Basis: crash.Absolute, Role: crash.Return}
	frame.Printed = printed(strings.TrimPrefix(function, "non-Go function"), hexAddr(m[2]), m[1])
	g.add(frame)
}

func (g *golang) finish() {
	g.discard, g.weak, g.fatal = g.frames == 0 && !g.pc.Valid, !g.dying, g.dying
	if g.discard {
		return
	}
	// The runtime's own stack tells only how it gave up.
	if len(g.Stacks) > 1 && g.Stacks[0].Title == "runtime stack" {
		g.Stacks[0], g.Stacks[1] = g.Stacks[1], g.Stacks[0]
	}
	stack := g.firstStack()
	if g.inC && g.pc.Valid && (len(stack.Frames) == 0 || stack.Frames[0].Address != g.pc) {
		stack.Frames = append([]crash.Frame{{Address: g.pc, Basis: crash.Absolute, Role: crash.Exact}}, stack.Frames...)
		g.frames++
	}
	if !stack.PC().Valid {
		setRegister(stack, "pc", g.pc)
	}
	if g.Signal == "SIGQUIT" {
		g.Kind = crash.Hang
	}
}
