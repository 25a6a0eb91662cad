package logs

import (
	"cmp"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/message"
)

// Python's faulthandler: each thread's Python frames, and from 3.14 on the C stack by backtrace() (Python/traceback.c).

var pythonDialect = dialect{
	name:       "python",
	unwinder:   crash.Unwinder{Complete: true, InHandler: true},
	cues:       []string{"Fatal Python error", "(most recent call first)", "Binary file"},
	opens:      []pattern{pythonFatal, pythonThread, expect(`Current thread's C stack trace|Binary file ".*", at `)},
	start:      func(d *draft) parser { return &python{draft: d} },
	patience:   8,
	persistent: true, // another handler often prints its stack among these lines
}

var (
	pythonFatal  = expect(`Fatal Python error: (.*)`)
	pythonThread = expect(`\b(Current thread 0xHEX|Thread 0xHEX|Stack)(?: \[(.*)\])? \(most recent call first\):$`)
	pythonFrame  = expect(`^File "(.*)", line ([\d?]+) in (.*)`)
	pythonForms  = []frameForm{
		form(crash.FileRelative, `Binary file "(?P<path>.*)", at \+0x(?P<relative>HEX) \[0x(?P<absolute>HEX)\]`),
		form("", `Binary file "(?P<path>.*)", at (?P<symbol>.+)\+(?P<offset>0xHEX) \[0x(?P<absolute>HEX)\]`),
		form("", `^Binary file ["'](?P<path>.*?)["'].* \[0x(?P<absolute>HEX)\]`),
	}
)

type python struct {
	*draft
	hasC bool
}

func (p *python) read(l *line) response {
	text := l.text
	if m := pythonFatal.match(text); m != nil {
		if p.fatal || len(p.Stacks) > 0 {
			return skipped
		}
		if p.fatal, p.Signal = true, signalDescribed(m[1]); p.Signal == "" {
			p.Signal, p.Message = "SIGABRT", m[0] // Py_FatalError
		}
		return taken
	}
	if m := pythonThread.match(text); m != nil && !p.hasC {
		p.begin(crash.Stack{Title: cmp.Or(m[2], strings.Replace(m[1], "Current t", "T", 1)), Crashed: m[1][0] != 'T'})
		return taken
	}
	if m := pythonFrame.match(text); m != nil && len(p.Stacks) > 0 && !p.hasC {
		return p.addNumbered(unnumbered, crash.Frame{Text: m[3] + " (" + m[1] + ":" + m[2] + ")"})
	}
	if strings.Contains(text, "C stack trace (most recent call first)") {
		return takenIf(!p.hasC)
	}
	if _, frame, ok := parseFrame(pythonForms, text); ok {
		if !p.hasC {
			p.beginC()
		}
		frame.Role = crash.Return
		return p.addNumbered(unnumbered, frame)
	}
	if strings.HasPrefix(text, "Extension modules: ") {
		return takenLast
	}
	return takenIf(p.gap == 0 && hasAnyPrefix(text, "<no Python frame>", "Garbage-collecting", "Python runtime state: "))
}

// beginC starts the crashed thread's native stack, beside which its Python frames become a second view.
func (p *python) beginC() {
	native := crash.Stack{Crashed: true}
	if stack := p.CrashedStack(); stack != nil && stack.Crashed {
		native.Title = stack.Title
		stack.Title, stack.Crashed, stack.Role = "Python", false, crash.Related
	}
	p.begin(native)
	p.hasC = true
}

func (p *python) finish() {
	if !p.hasC {
		p.weak, p.missing, p.discard = true, message.LogHasOnlyPython, p.frames == 0 && !p.fatal
	}
}
