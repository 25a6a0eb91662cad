package logs

import (
	"cmp"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
)

var lldbDialect = dialect{
	name:     "lldb",
	unwinder: crash.Unwinder{Complete: true},
	cues:     []string{"thread #0", "frame #0: ", "Core file '"},
	opens:    []pattern{lldbThread, expect(`frame #\d+: 0xHEX\b`), lldbSourceFrame, lldbCore},
	start:    func(d *draft) parser { return &lldb{session: session{draft: d}} },
	patience: sessionPatience,
}

var (
	lldbCore = expect(`Core file '.*' \((\w+)\) was loaded`)
	// * thread #1, name = 'quilld', stop reason = signal SIGSEGV: invalid address (fault address: 0x0)
	lldbThread     = expect(`\bthread #(\d+)(?:[,:] (?:name|tid|stop reason|queue) = .*|$)`)
	lldbThreadName = expect(`(?:name|queue) = '([^']*)'`)
	lldbThreadID   = expect(`tid = (\d+)\b`)
	lldbSignal     = expect(`stop reason = (?:signal )?(SIG[A-Z]+)(?:.*fault address[:=] ?0x(HEX))?`)
	// frame #2: 0x7670cf2a libquill.so`QuillAbort(code=6) + 46 at abort.c:89:3 [opt]
	// A custom frame-format may put the stack pointer before the pc.
	lldbFrame = expect("frame #(\\d+): (?:0xHEX )?0x(HEX)\\b(?: ([^`]+)(?:`(.*))?)?")
	// Some versions print no address for a frame that has a line.
	lldbSourceFrame = expect("frame #(\\d+): ()([^` ]+)`(.*)")
	// Markdown has taken the backticks of two frames for a span of code.
	lldbNoBacktick = expect(`^(?:([^ :]+?\.so(?:\.\d+)*)([^.\d].*)|(.* (?:\+ \d+|at [^ ]+:\d+)))$`)
	lldbPlace      = expect(` at ([^ ]+:\d+)(?: \[\w+\])*$`)
	lldbArgs       = expect(`\((?:\w+=|\(null\)=).*`)
	lldbRegister   = expect(`^(\w+) = 0x(HEX)\b`)
	// [ 1] 541B2E38-4B03-CD18-7EC2-BCBB87FFA1E2-D15C4954 0x00007ffff7e10000 /opt/quill/lib/libquill.so.2
	lldbImage = expect(`^\[ ?\d+\] ([0-9A-F-]{8,}) 0x(HEX) (/.*?\.(?:app|framework)/[^(]*[^( ]|[^ ]+)`)
)

type lldb struct {
	session
	afterInlined bool // the latest frame was inlined into the next
}

func (d *lldb) read(l *line) response {
	text := l.text
	if m := lldbFrame.match(text); m != nil {
		return d.readFrame(m)
	}
	if m := lldbSourceFrame.match(text); m != nil {
		return d.readFrame(m)
	}
	if m := lldbThread.match(text); m != nil {
		return d.readThread(m[1], text)
	}
	if m := lldbCore.match(text); m != nil && d.frames == 0 {
		d.ABI = arch.Named(m[1])
	} else if m := lldbRegister.match(text); m != nil && isRegisterName(m[1]) {
		setRegister(&d.stopped, m[1], hexAddr(m[2]))
	} else if m := lldbImage.match(text); m != nil {
		d.addImage(m)
	} else {
		return skipped
	}
	return taken
}

// readFrame marks the frames that lldb infers from debug data. For a function that another was inlined into
// it prints where the inlined code starts, and for a tail call the jump or what follows it.
func (d *lldb) readFrame(m []string) response {
	before := d.frames
	answer := d.addFrame(decimal(m[1]), parseLLDBFrame(m))
	if frame := d.lastFrame(); frame != nil && d.frames > before && d.depth() > 1 && (d.afterInlined || strings.Contains(m[0], " [artificial]")) {
		frame.Role = crash.Inferred
	}
	d.afterInlined = strings.Contains(m[0], " [inlined]")
	return answer
}

func (d *lldb) addImage(m []string) {
	image := crash.Mapping{Kind: crash.ImageMapping, Start: hexAddr(m[2]), Path: m[3]}
	// A file with no build id is listed with a checksum of 8 digits.
	if id := strings.ToLower(strings.ReplaceAll(m[1], "-", "")); len(id) > 8 {
		d.noteBuildID(moduleOf(m[3]), id)
	}
	if image.Start.Value != 0 {
		d.addMapping(image)
	}
}

func parseLLDBFrame(m []string) crash.Frame {
	if eaten := lldbNoBacktick.match(m[3]); eaten != nil && m[4] == "" {
		m[3], m[4] = eaten[1], eaten[2]+eaten[3]
	}
	frame := inModule(m[3])
	frame.Address, frame.Basis = hexAddr(m[2]), crash.Absolute
	text, place := lldbPlace.cut(m[4])
	if place == nil {
		place = make([]string, 2)
	}
	// "outer [inlined] inner" is the frame of inner, and an offset there is outer's.
	outer, inner, inlined := strings.Cut(text, " [inlined] ")
	symbol, offset := cutOffset(outer)
	if inlined {
		symbol, _ = cutOffset(inner)
		offset = crash.Addr{}
	}
	symbol, _ = lldbArgs.cut(symbol)
	frame.Printed = printed(strings.TrimPrefix(symbol, "::"), offset, place[1])
	for i := range frame.Printed {
		frame.Printed[i] = frame.Printed[i].WithoutGeneratedFile()
	}
	return frame
}

func (d *lldb) readThread(number, text string) response {
	thread := crash.Stack{Title: "thread #" + number}
	if m := lldbThreadName.match(text); m != nil {
		thread.Title = m[1]
	}
	if m := lldbThreadID.match(text); m != nil {
		thread.TID = decimal(m[1])
	}
	if d.readHeading(number, strings.TrimLeft(text, "*+ "), thread) == skipped {
		return skipped
	}
	// Every thread of a process that was attached to has stopped with SIGSTOP.
	if m := lldbSignal.match(text); m != nil && m[1] != "SIGSTOP" && m[1] != "SIGINT" && d.Signal == "" {
		d.Signal, d.crashedThread, d.Kind = m[1], number, ""
		setFaultAddress(d.Crash, m[2])
	}
	if hasAnySuffix(text, "SIGSTOP", "SIGINT") && d.Signal == "" {
		d.Kind = crash.Hang
	}
	if d.Signal == "" && d.readAppleStop(text) {
		d.crashedThread = number
	}
	if hasAnyPrefix(text, "* ", "+ ") {
		d.crashedThread = cmp.Or(d.crashedThread, number)
	}
	return taken
}
