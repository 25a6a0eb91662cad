package logs

import (
	"slices"
	"strings"

	"epitaph/internal/crash"
)

// Stacks that hold only names, under a heading that vouches for them: Paddle's, TensorFlow's, PyTorch's and Sentry's.

var nameTraceDialect = dialect{
	name:     "names",
	cues:     []string{"C++ Traceback", "C++ CapturedTraceback", "Begin stack trace", "SIGSEGV: Segfault", "SIGABRT: Abort", "SIGTRAP: Trap", "SIGBUS: Bus", "SIGILL: Illegal"},
	opens:    []pattern{nameTraceHeading},
	start:    func(d *draft) parser { return &nameTrace{draft: d} },
	patience: 10,
}

var (
	nameTraceHeading = expect(`C\+\+ (?:Captured)?Traceback.*:$|\*\*\* Begin stack trace \*\*\*|SIG[A-Z]+: (?:Segfault|Abort|Trap|BusError|IllegalInstruction)$`)
	// As Sentry writes a native frame into an issue tracker.
	sentryName = expect(`^(?:\?|File "(.*)", line (\d+)|Module "(.*)"), in (.*)`)
	// 1 quill::Pool::work(), and #5 quill::Pool::work() from pool.cc:41
	numberedName = form("", `^#?(?P<number>\d+) (?P<symbol>.+?)(?: from (?P<place>[^ ]*:\d+))?$`)
)

type nameTrace struct {
	*draft
	heading string
}

func (n *nameTrace) read(l *line) response {
	text := l.text
	if n.heading == "" {
		n.heading = text
		return taken
	}
	if m := sentryName.match(text); m != nil && strings.HasPrefix(n.heading, "SIG") {
		n.Signal, _, _ = strings.Cut(n.heading, ":")
		frame := inModule(m[3])
		frame.Printed = printed(m[4], crash.Addr{}, m[1]+":"+m[2])
		return n.addNumbered(unnumbered, frame)
	}
	if m := glogSignal.match(text); m != nil && n.frames > 0 { // Paddle's summary
		n.Signal, n.PID = m[1], decimal(m[3])
		setFaultAddress(n.Crash, m[2])
		return takenLast
	}
	if strings.HasPrefix(n.heading, "SIG") {
		return skipped
	}
	if !strings.HasPrefix(n.heading, "***") {
		if number, frame, ok := numberedName.parse(text); ok && n.gap <= 1 {
			return n.addNumbered(number, frame)
		}
		return takenIf(n.frames > 0 && glogTime.in(text))
	}
	if strings.Contains(text, "End stack trace") {
		return takenLast
	}
	if n.gap > 0 || !plainName.in(text) && !strings.Contains(text, "::") {
		return skipped
	}
	return n.addNumbered(unnumbered, crash.Frame{Printed: printed(text, crash.Addr{}, "")})
}

func (n *nameTrace) finish() {
	if strings.Contains(n.heading, "most recent call last") {
		slices.Reverse(n.stack().Frames)
	}
}
