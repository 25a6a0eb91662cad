package logs

import (
	"strings"

	"epitaph/internal/crash"
)

// Chromium's base::debug::StackTrace, and LLVM's "Stack dump", which has the same frames.

var chromiumDialect = dialect{
	name:     "chromium",
	unwinder: crash.Unwinder{StepUnsure: true},
	cues:     []string{"#0 0x", "Received signal 0"},
	opens:    []pattern{chromiumSignal, expect(`#\d+ 0x[0-9a-f]{6,16} [^ ]`)},
	start:    func(d *draft) parser { return &chromium{d} },
}

var (
	// Received signal 11 SEGV_MAPERR 000000000018
	chromiumSignal = expect(`Received signal (\d+)(?: (?:([A-Z]+_[A-Z]+)|<unknown>) ?(HEX)?)?$`)
	chromiumForms  = []frameForm{
		// #00 0x6be1e7fd /data/app-lib/x/libwebview.so+0x0010a7fd, on Android, is a file offset, as some tombstones' pc is
		form(crash.AndroidPC, `#(?P<number>\d+) 0x(?P<absolute>HEX) (?P<path>/[^()]*)\+0x(?P<relative>HEX)$`),
		// #1 0x55862a3de914 base::debug::StackTrace::StackTrace() [../../base/debug/stack_trace.cc:221:12]
		form("", `#(?P<number>\d+) 0x(?P<absolute>HEX) (?P<symbol>.*) \[(?P<place>[^ ]+:\d+)\]$`),
	}
)

type chromium struct{ *draft }

func (c *chromium) read(l *line) response {
	number, frame, ok := parseFrame(chromiumForms, l.text)
	if !ok {
		number, frame, ok = parseSanitizerFrame(l.text)
	}
	if ok {
		frame.Role = crash.Return
		// Chromium has stepped back from the offsets that it prints, and on Android from the addresses too. LLVM has not.
		if frame.Basis == crash.AndroidPC || frame.Basis == crash.FileRelative && (steppedBackAlone(&frame) || !strings.Contains(l.text, " 0x0000") || !strings.HasSuffix(l.text, ")")) {
			frame.Role = crash.Call
		}
		return c.addNumbered(number, frame)
	}
	if m := chromiumSignal.match(l.text); m != nil && c.frames == 0 {
		c.Signal, c.SignalCode = signalNumbered(m[1]), m[2]
		setFaultAddress(c.Crash, m[3])
		return taken
	}
	if l.text == "Task trace:" && c.frames > 0 { // where the task at hand was posted
		c.begin(crash.Stack{Title: "Task trace", Role: crash.Related})
		return taken
	}
	if strings.HasSuffix(l.text, "[end of stack trace]") {
		return takenLast
	}
	return takenIf(c.frames > 0 && readRegisters(c.firstStack(), l.text))
}

func (c *chromium) finish() {
	// Its registers are rip and rsp without the "r".
	if stack := c.firstStack(); stack.Register("efl").Valid {
		setRegister(stack, "rip", stack.Register("ip"))
	}
	c.discard = c.frames == 0 // many programs log "Received signal 6"
}
