package logs

import (
	"strings"

	"epitaph/internal/crash"
)

// PyTorch's c10::get_backtrace, which rewrites the lines of backtrace_symbols that it can.

var c10Dialect = dialect{
	name:     "c10",
	unwinder: crash.Unwinder{Complete: true},
	cues:     []string{"Exception raised from", "frame #0: ", ".dll!", ".pyd!", ".exe!", ".DLL!"},
	opens:    []pattern{c10Heading, c10WindowsFrame, expect(`frame #\d+: .*(?:\(0xHEX in .*\)|\[0xHEX\])`)},
	start:    func(d *draft) parser { return &c10{d} },
}

var (
	c10Heading = expect(`(Exception raised from .*) \(most recent call first\):`)
	c10Forms   = []frameForm{
		// frame #1: <unknown function> + 0x21ba6 (0x7fd356f87ba6 in /srv/lib/libquill_cuda.so)
		form(crash.FileRelative, `frame #(?P<number>\d+): <unknown function> \+ 0x(?P<relative>HEX) \(0x(?P<absolute>HEX) in (?P<path>.*)\)`),
		// frame #3: quill::Node::~Node() + 0x9 (0x7fd356e5ee49 in /srv/lib/libquill_cpu.so)
		form("", `frame #(?P<number>\d+): (?P<symbol>.*) \+ (?P<offset>0xHEX|\d+) \(0x(?P<absolute>HEX) in (?P<path>.*)\)`),
	}
	// RuntimeError: CUDA error: an illegal memory access was encountered
	c10Error  = expect(`(?:\b\w+Error|\bexception|what\(\)): (.+)`)
	c10Number = expect(`frame #(\d+): (.*)`)
)

type c10 struct{ *draft }

func (c *c10) read(l *line) response {
	number, frame, ok := parseFrame(c10Forms, l.text)
	if m := c10Number.match(l.text); !ok && m != nil {
		number = decimal(m[1])
		frame, ok = parseGlibcFrame(m[2])
	}
	if !ok {
		number = unnumbered
		frame, ok = parseC10WindowsFrame(l.text)
	}
	if ok {
		frame.Role = crash.Return
		return c.addNumbered(number, frame)
	}
	if m := c10Heading.match(l.text); m != nil && c.frames == 0 {
		c.stack().Title = m[1]
		return taken
	}
	if c.gap == 0 && c.frames > 0 && strings.HasSuffix(l.text, "<omitting python frames>") {
		c.add(crash.Frame{Text: "<omitting python frames>"})
		return taken
	}
	return skipped
}

// finish takes the exception's text from above the heading, where some lines of advice may follow it.
func (c *c10) finish() {
	const adviceLines = 12
	var quoted []byte
	// Only the text's first line has the prefix of its rank, so linesAbove would take it for another process's.
	for i := c.recent.next - 1; i >= max(0, c.recent.next-adviceLines) && c.stack().Title != ""; i-- {
		l := c.recent.ring[i%len(c.recent.ring)]
		if l.splitPrefix(); c10Number.in(l.text) {
			return
		}
		quoted = append([]byte(l.raw+"\n"), quoted...)
		if m := c10Error.match(l.text); m != nil {
			c.fallbackMessage, c.Line, c.log = m[1], l.number, append(quoted, c.log...)
			return
		}
	}
}
