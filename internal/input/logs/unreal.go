package logs

import (
	"cmp"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/platform"
	"epitaph/internal/substring"
)

// Unreal Engine's log, and the text of its crash reporter. The frames look alike on every system.

var unrealDialect = dialect{
	name:     "unreal",
	unwinder: crash.Unwinder{StepUnsure: true},
	cues: []string{
		"[Callstack]", "][ 0]Log", "][0]Log", "=== Critical error", "xCrashHandler: ", "Unhandled Exception: ", "[File:", "Handled ensure", "!UnknownFunction", "![Unknown]",
		"-Shipping!", "-Test!", "-DebugGame!", "Editor!", "Server!", ".so!", ".dll!", ".exe!", "() [", ")!F", ")!U", ")!A", " 0x0000",
	},
	opens: []pattern{
		expect(`=== (?:Critical error|Handled ensure): ===|Common(?:Unix|Linux)CrashHandler: Signal=|Unhandled Exception: (?:SIG|EXCEPTION_|0x[0-9a-f]{8})`), unrealCheck,
		expect(`\[Callstack\] |\b0x[0-9a-fA-F]{16} [^ !]+![^ ].*(?: \[[^\[\]]*\]|\(\+?0xHEX\))$|[\w.+-]+![^ ].* \[(?:/|[A-Za-z]:\\)[^\[\]]+:\d+\]$|[\w.+-]+!UnknownFunction\b`),
	},
	start:    func(d *draft) parser { return &unreal{d} },
	patience: 20,
}

var (
	// The first line of a message has the engine's prefix, and the others may or may not.
	unrealPrefix = expect(`^(?:\[[\d.:-]+\]\[ ?\d+\])?(?:Log\w+: (?:Error: ?|Warning: ?|Fatal: ?)?)?(?:\[Callstack\] )?`)
	// Assertion failed: Depth > 0 [File:/build/Tide.cpp] [Line: 88]
	unrealCheck = expect(`(?:Assertion failed|Fatal error|LowLevelFatalError|Ensure condition failed):? .*\[File:.*\] \[Line: \d+\].*`)
	// Unhandled Exception: SIGSEGV: invalid attempt to read memory at address 0x0000000000000048
	unrealException = expect(`Unhandled Exception: (SIG[A-Z]+)(?:.*? (read|writ)\w*)?(?:.* (0xHEX))?`)
	unrealSignal    = expect(`Common(?:Unix|Linux)CrashHandler: Signal=(\d+)|^Signal (\d+) caught`)
	unrealForms     = []frameForm{
		// Android: 0x00000071C4A3B2D0 libUnreal.so(0x0000000009A3B2D0)!FKiteRig::Tension(float) []
		form(crash.FileRelative, `^0x(?P<absolute>HEX) (?P<path>[^ !]+)\(0x(?P<relative>HEX)\)!(?P<symbol>.*?)(?: \[(?P<place>[^\[\]]*)\])?$`),
		form(crash.FileRelative, `^0x(?P<absolute>HEX) \(0x(?P<relative>HEX)\) (?P<path>[^ !]+) ?! ?(?P<symbol>.*?)(?: \[(?P<place>[^\[\]]*)\])?$`),
		// Linux, with no name: 0x00007f5c3e094ac3 libc.so.6!UnknownFunction(0x94ac2)
		form(crash.ImageRelative, `^(?:0x(?P<absolute>HEX) )?(?P<path>[^ !]+)!UnknownFunction\(0x(?P<relative>HEX)\)(?: \[\])?$`),
		// With an exported one: 0x00007f5c3e029e40 libc.so.6!__libc_start_main(+0x7f)
		form("", `^(?:0x(?P<absolute>HEX) )?(?P<path>[^ !]+)!(?P<symbol>.+)\(\+0xHEX\)(?: \[\])?$`),
		// 0x0000000003c71a52 Harbour-Linux-Shipping!FTideTable::Sample(int) [/build/TideTable.h:212]
		form("", `^0x(?P<absolute>HEX) (?P<path>[^ !]+|`+imageName+`)!(?P<symbol>.*?)(?: \[(?P<place>[^\[\]]*)\])?$`),
		form("", `^(?P<path>[\w.+-]+)!(?P<symbol>[^ !].*?)(?: \[(?P<place>[^\[\]]*)\])?$`),
		form("", `^0x(?P<absolute>[0-9a-fA-F]{16}) (?:UnknownFunction|\[Unknown\]\(\))(?: \[\])?$`),
		// Up to 4.19: 06 0x00007fd7774bf768 FMallocBinned::Free(void*)
		form("", `^\d+ 0x(?P<absolute>[0-9a-f]{16}) (?P<symbol>.*?)(?: \[(?P<place>[^\[\]]*)\])?$`),
	}
)

type unreal struct{ *draft }

func (u *unreal) read(l *line) response {
	text := unrealPrefix.replace(l.text, "")
	if at := strings.Index(text, "[Callstack] "); at >= 0 {
		text = text[at+len("[Callstack] "):]
	}
	if _, frame, ok := parseFrame(unrealForms, text); ok {
		if named, ok := parseGlibcFrame(text); ok { // where it could not demangle a name
			frame = named
		}
		return u.addFrame(frame)
	}
	if u.frames > 0 {
		return skipped
	}
	if m := unrealException.match(text); m != nil {
		u.Signal, u.fatal, u.Access = m[1], true, map[string]crash.Access{"read": crash.Read, "writ": crash.Write}[m[2]]
		setFaultAddress(u.Crash, m[3])
		return taken
	}
	if u.readUnrealException(text) {
		return taken
	}
	if m := unrealSignal.match(text); m != nil {
		u.Signal = signalNumbered(m[1] + m[2])
		return taken
	}
	if m := unrealCheck.match(text); m != nil {
		u.weak = strings.HasPrefix(m[0], "Ensure") // the game goes on
		if !strings.Contains(u.Message, m[0]) {
			u.say(m[0])
		}
		return taken
	}
	if strings.Contains(text, "=== Critical error: ===") || strings.Contains(text, "=== Handled ensure: ===") {
		u.fatal = u.fatal || strings.Contains(text, "Critical")
		return taken
	}
	if text != "" && u.lastLine == l.number-1 && strings.HasSuffix(u.Message, "]") && text != "Stack:" && !strings.Contains(u.Message, "\n") {
		u.say(text) // the check's own message
		return taken
	}
	return skipped
}

func (u *unreal) addFrame(frame crash.Frame) response {
	if name := frame.Logged().Symbol; name == "UnknownFunction" || strings.HasPrefix(name, "[Unknown]") {
		frame.Printed = nil
	} else if strings.HasSuffix(name, "()") && !strings.Contains(name, "::") { // the engine adds them to a C name
		frame.Printed[0].Symbol, frame.Printed[0].Function = name[:len(name)-2], name[:len(name)-2]
	}
	switch frame.Role = crash.Return; {
	case steppedBackAlone(&frame):
		frame.Role = crash.Call
	case u.frames == 0 && (u.FaultAddress.Valid || u.OS == platform.Windows && u.Signal != "") && u.Message == "" && !substring.ContainsAny(frame.Logged().Symbol, "StackWalk", "Crash"):
		frame.Role = crash.Exact
	}
	if platform.HasDrive(frame.Logged().File) {
		u.OS = cmp.Or(u.OS, platform.Windows)
	}
	if frame.Basis == crash.FileRelative && !strings.Contains(frame.Path, "/") {
		u.OS = cmp.Or(u.OS, platform.Android)
	}
	return u.addNumbered(unnumbered, frame)
}

func (u *unreal) finish() {
	u.discard = u.frames == 0 && u.Signal == "" || u.frames == 1 && !u.fatal && !u.stack().Frames[0].Address.Valid
	// A failed check ends the process by writing to address 3, which is no null pointer of the game's.
	if u.Message != "" && u.FaultAddress == crash.At(3) {
		u.Signal, u.FaultAddress, u.Access = "", crash.Addr{}, ""
	}
}
