package logs

import (
	"encoding/hex"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/message"
)

// Mono's crash handler (mono/mini/mini-posix.c), which also runs in Unity, Xamarin and .NET on Android.
// It takes its stack with backtrace(). Up to version 5 it names the signal last, after a session of gdb.

var monoDialect = dialect{
	name:       "mono",
	unwinder:   crash.Unwinder{Complete: true, InHandler: true},
	cues:       []string{"Native Crash Reporting", "Native stacktrace:", "while executing native code", "* Assertion", "Managed Stacktrace:", " - /"},
	opens:      []pattern{expect(`Native Crash Reporting$|Native stacktrace:$|Managed Stacktrace:$|\b0xHEX - /[^ ]+ :(?: |$)`), monoSignal, monoAssertion},
	start:      func(d *draft) parser { return &mono{draft: d} },
	patience:   sessionPatience,
	persistent: true,
}

var (
	monoSignal    = expect(`Got a (\w+) while executing native code`)
	monoAssertion = expect(`\* (Assertion(?: at [^ ]+:\d+, condition |: should not be reached at ).*)`)
	// 0x7f2e7c21d4f3 - /opt/quill/libquill.so : quill_require
	monoFrame = form("", `^0x(?P<absolute>HEX) - (?:Unknown|(?P<path>.+?) :(?: (?P<symbol>.*))?)$`)
	// at Quill.Store:Open <0x000a2>
	monoManagedFrame = expect(`^at (.*?)(?: \[0xHEX\] in .*| <(?:IL )?0x[^<>]*>)$`)
	monoPC           = expect(`Memory around native instruction pointer \(0x(HEX)\):(.*)`)
	monoMemory       = expect(`^0x(HEX) ((?:[0-9a-f]{2} ){16})`)
)

type mono struct {
	*draft
	pc        crash.Addr
	isManaged bool // the stack at hand is
	hasNative bool
}

func (m *mono) read(l *line) response {
	text := l.text
	if found := monoSignal.match(text); found != nil {
		if m.fatal {
			return skipped
		}
		m.Signal, m.fatal = "SIG"+strings.ToUpper(strings.TrimPrefix(strings.Replace(found[1], "abort", "ABRT", 1), "SIG")), true
		if m.hasNative {
			return takenLast
		}
		return taken
	}
	if m.gap > 8 {
		return skipped
	}
	if found := monoAssertion.match(text); found != nil && m.frames == 0 {
		m.say(found[1])
		return taken
	}
	if found := monoManagedFrame.match(text); found != nil && (m.isManaged || !m.hasNative) {
		if !m.isManaged {
			m.beginManaged()
		}
		m.add(crash.Frame{Text: found[1]})
		return taken
	}
	if found := monoPC.match(text); found != nil {
		m.pc, text = hexAddr(found[1]), strings.TrimSpace(found[2])
	}
	if found := monoMemory.match(text); found != nil && m.pc.Valid {
		code, _ := hex.DecodeString(strings.ReplaceAll(found[2], " ", "")) // the pattern admits only whole bytes
		m.addMemory(hexAddr(found[1]).Value, code)
		return taken
	}
	return takenIf(m.readNative(text) || m.readHeading(text))
}

func (m *mono) beginManaged() {
	m.begin(crash.Stack{Title: "Managed", Role: crash.Related})
	m.isManaged = true
}

func (m *mono) readHeading(text string) bool {
	switch {
	case strings.HasSuffix(text, "Managed Stacktrace:"):
		m.beginManaged()
		return true
	case strings.HasSuffix(text, "Native Crash Reporting"):
		return m.frames == 0 && !m.fatal
	}
	return strings.HasSuffix(text, "Native stacktrace:") && !m.hasNative
}

func (m *mono) readNative(text string) bool {
	_, frame, ok := monoFrame.parse(text)
	if !ok {
		frame, ok = parseGlibcFrame(text)
	}
	if !ok || m.hasNative && (m.isManaged || m.gap > 0) {
		return false
	}
	if !m.hasNative {
		m.begin(crash.Stack{Crashed: true})
	}
	frame.Role, m.hasNative, m.isManaged = crash.Return, true, false
	m.add(frame)
	return true
}

func (m *mono) finish() {
	if m.discard = m.frames == 0 && !m.fatal && m.Message == ""; m.hasNative {
		setRegister(m.CrashedStack(), "pc", m.pc)
	} else if m.weak, m.fatal = true, true; m.frames > 0 {
		m.Stacks[0].Role, m.missing = "", message.LogHasOnlyManaged
	}
}

// .NET's own runtime prints managed frames alone. A program that was compiled ahead of time, with
// no names kept for its stack traces, prints offsets: at quilld!<BaseAddress>+0x1c4d1.

var dotnetDialect = dialect{
	name:     "dotnet",
	unwinder: crash.Unwinder{Complete: true},
	cues:     []string{"Fatal error. ", "Unhandled exception. ", "Unhandled Exception: ", "Process terminated. ", "Stack overflow.", "<BaseAddress>"},
	opens:    []pattern{dotnetHeading, expect(`\bat [^ ]+!<BaseAddress>\+0x`)},
	start:    func(d *draft) parser { return &dotnet{d} },
	patience: 6,
}

var (
	dotnetHeading = expect(`(?:Fatal error\. (?:System\.|Internal CLR)|Unhandled [eE]xception[.:] [\w.]+Exception\b|Process terminated\. |Stack overflow\.$).*`)
	dotnetNative  = form(crash.ImageRelative, `^at (?P<path>[^ ]+)!<BaseAddress>\+0x(?P<relative>HEX)$`)
	dotnetManaged = expect(`^at ([^ (]+\(.*)`)
)

type dotnet struct{ *draft }

func (d *dotnet) read(l *line) response {
	if m := dotnetHeading.match(l.text); m != nil && !d.fatal && d.frames == 0 {
		d.fatal, d.weak, d.missing = true, true, message.LogHasOnlyManaged
		d.say(m[0])
		return taken
	}
	if _, frame, ok := dotnetNative.parse(l.text); ok {
		frame.Role, d.weak, d.missing = crash.Return, false, ""
		return d.addNumbered(unnumbered, frame)
	}
	if m := dotnetManaged.match(l.text); m != nil {
		return d.addNumbered(unnumbered, crash.Frame{Text: m[1]})
	}
	return skipped
}

func (d *dotnet) finish() { d.discard = d.frames == 0 }
