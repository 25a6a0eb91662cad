package logs

import (
	"slices"
	"strings"

	"epitaph/internal/crash"
)

// glibc's backtrace_symbols, as glibc's own aborts and countless signal handlers print it.

var glibcDialect = dialect{
	name:     "glibc",
	unwinder: crash.Unwinder{Complete: true, InHandler: true},
	cues: append([]string{
		".so(", ".so.0(", ")[0x", ") [0x", "[0x0", "[0xa", "[0xb", "[0xf", "= Backtrace: =", "Caught signal", "Process received signal", "got signal 0", "by signal: 0", "Error: signal 0",
	}, otherTraceCues...),
	opens: []pattern{
		expect(`[^ ()\[\]]*(?: ?\(.*\))? ?\[0x[0-9a-f]{5,16}\]`), expect(`=+ Backtrace: =+|\*\*\* Process received signal \*\*\*`), handlerSignal, otherTraceStart,
	},
	start: func(d *draft) parser { return &glibc{draft: d} },
}

var (
	glibcAddress = expect(`\[0x([0-9a-f]{1,16})\](?: .*)?$`)
	// What handlers print above their stack: UCX, MySQL, Redis, and the usual example.
	handlerSignal = expect(`(?:Caught signal|got signal|crashed by signal:|Error: signal) (\d+)\b(.*)`)
	// Open MPI: Signal: Segmentation fault (11), and Signal code: Address not mapped (1)
	mpiSignal = expect(`^Signal( code)?: .*\((-?\d+)\)$`)
	// Many handlers number their frames: "[bt] (0) ", "[ 0] ", "#0 ", "0: "
	numberedZero = expect(`(?:^|[ (\[#])0+[)\]:.]?\s+$`)
	// A server that rewrites its argv[0]: "redis-server *:6379 [cluster]", "nginx: worker process", "postgres: app db [local] SELECT"
	processTitle = expect(`(?:^| )([\w./-]+)(?: [\d.*]+:\d+(?: \[\w+\])?|: (?:worker|master) process)$|(?:^| )(postgres): `)
	// Ceph and Godot number a frame that they have a name for like the others: "2: gsignal()", "[3] Node::run() (node.cpp:12)"
	namedAmongFrames = form("", `(?:^| )\[?\d+[:\]] (?P<symbol>[\w:~]+(?:<.*>[\w:~]*)?\(.*?\)(?: const)?)(?: \((?P<place>[^ ]+:[\d?]+)\))?$`)
	handlerFault     = expect(`(?:at address|Accessing address):? (0xHEX|\(nil\))`)
)

// parseGlibcFrame reads a frame from its end, since anything may stand before it:
//
//	/opt/quill/lib/libquill.so.2(+0x1c4d1)[0x7fa1c9d2c4d1]
//	quilld(main+0x4e) [0x43d5aa]
//	quilld[0x4b32e3]
func parseGlibcFrame(text string) (frame crash.Frame, ok bool) {
	rest, address := glibcAddress.cut(text)
	if address == nil {
		return frame, false
	}
	rest, inside, bracketed := cutLastGroup(rest)
	symbol, offset := cutOffset(inside)
	if minus := strings.LastIndex(inside, "-0x"); minus > 0 {
		symbol, offset = "", crash.Addr{} // dladdr's symbol lies above the address
	}
	path := rest[strings.LastIndexAny(rest, " ])")+1:]
	if m := processTitle.match(rest); m != nil {
		path = m[1] + m[2]
	}
	if bracketed && inside != "" && !offset.Valid && !strings.Contains(inside, "-0x") {
		return parseRewrittenFrame(path, inside, hexAddr(address[1]))
	}
	if strings.HasSuffix(path, ":") { // Ceph and others print a number and no path
		path = ""
	}
	frame = inModule(path)
	frame.Address, frame.Basis, frame.Role = hexAddr(address[1]), crash.Absolute, crash.Return
	switch {
	case !offset.Valid, symbol == "()", frame.Module == "" && symbol == "":
	case symbol == "":
		frame.Address, frame.Basis, frame.Absolute = offset, crash.FileRelative, frame.Address
	case strings.HasPrefix(symbol, "0x"): // Xorg: (0x400000+0x1a2b)
		frame.Address, frame.Basis, frame.Absolute = offset, crash.ImageRelative, frame.Address
	default:
		frame.Printed = printed(symbol, offset, "")
	}
	return frame, true
}

// parseRewrittenFrame reads a frame whose brackets hold no offset:
//
//	/srv/quill/main.c:12(main)[0x400567]                        catchsegv
//	/usr/lib/libruby.so.3.0(0x7f3a18712c20) [0x7f3a18712c20]    Ruby
func parseRewrittenFrame(path, inside string, address crash.Addr) (frame crash.Frame, ok bool) {
	switch {
	case barePlace.in(path):
		frame.Printed = printed(inside, crash.Addr{}, path)
	case strings.HasPrefix(path, "/") && hexAddr(inside) == address:
		frame = inModule(path)
	case strings.HasPrefix(path, "/") && plainName.in(inside):
		frame = inModule(path)
		frame.Printed = printed(inside, crash.Addr{}, "")
	default:
		return frame, false
	}
	frame.Address, frame.Basis, frame.Role = address, crash.Absolute, crash.Return
	return frame, true
}

// cutLastGroup cuts off the brackets that text ends with, which may nest.
func cutLastGroup(text string) (before, inside string, found bool) {
	depth := 0
	for i := len(text) - 1; i >= 0 && strings.HasSuffix(text, ")"); i-- {
		switch text[i] {
		case ')':
			depth++
		case '(':
			if depth--; depth == 0 {
				return strings.TrimSuffix(text[:i], " "), text[i+1 : len(text)-1], true
			}
		}
	}
	return text, "", false
}

type glibc struct {
	*draft
	certain bool // a line has been seen that is no array index or the like
	pcFirst bool // Redis prints the frame that faulted ahead of its stack
}

func (g *glibc) read(l *line) response {
	text := l.text
	if frame, ok := parseGlibcFrame(text); ok {
		if g.startsAgain(l, &frame) || frame.Path == "" && g.frames == 0 && len(frame.Printed) == 0 && !g.certain {
			return skipped
		}
		g.certain = g.certain || strings.Contains(text, "+0x") || strings.Contains(frame.Path, "/") && strings.HasSuffix(text, "]") && g.frames > 0
		return g.addNumbered(unnumbered, frame)
	}
	if number, frame, ok := parseFrame(otherTraceForms, text); ok {
		if g.frames > 0 && (g.lastNumber == unnumbered) != (number == unnumbered) {
			return skipped
		}
		frame.Role, g.certain = crash.Return, true
		return g.addNumbered(number, frame)
	}
	if _, frame, ok := namedAmongFrames.parse(singleSpaced(l.whole)); ok && g.frames > 0 && g.gap == 0 {
		return g.addNumbered(unnumbered, frame)
	}
	if text == "Backtrace:" && g.frames == 1 && g.pcFirst {
		setRegister(g.stack(), "pc", g.lastFrame().AbsoluteAddress())
		g.stack().Frames, g.frames, g.pcFirst = nil, 0, false
		return taken
	}
	if g.frames > 0 {
		return takenIf(strings.Contains(text, "= Memory map: ="))
	}
	return takenIf(g.readHeader(text))
}

// startsAgain reports whether a frame begins another trace, for want of numbers to tell by.
func (g *glibc) startsAgain(l *line, frame *crash.Frame) bool {
	if g.frames == 0 {
		return false
	}
	if before, _, _ := strings.Cut(l.whole, frame.Path); numberedZero.in(before) {
		return true
	}
	frames := g.stack().Frames
	isOneOf := func(fromEnd int, symbols ...string) bool {
		return len(frames) >= fromEnd && slices.Contains(symbols, frames[len(frames)-fromEnd].Logged().Symbol)
	}
	return len(g.Mappings) > 0 || isOneOf(1, "_start", "clone", "__clone") || isOneOf(2, "__libc_start_main") ||
		g.gap > 0 && sameFrame(&frames[0], frame)
}

func (g *glibc) readHeader(text string) (known bool) {
	if m := handlerSignal.match(text); m != nil && g.Signal == "" {
		g.Signal, known = signalNumbered(m[1]), true
	} else if m := mpiSignal.match(text); m != nil && m[1] == "" {
		g.Signal, known = signalNumbered(m[2]), true
	} else if m != nil {
		g.SignalCode, known = signalCode(g.Signal, m[2]), true
	}
	if text == "EIP:" {
		g.pcFirst, known = true, true
	}
	if m := handlerFault.match(text); m != nil {
		setFaultAddress(g.Crash, m[1])
		known = true
	}
	if strings.Contains(text, "= Backtrace: =") || strings.Contains(text, "*** Process received signal") {
		g.certain, known = true, true
	}
	return known
}

func (g *glibc) finish() { g.discard = !g.certain && (g.frames < 3 || g.Signal == "") || g.frames == 0 }
