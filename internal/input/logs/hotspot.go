package logs

import (
	"cmp"
	"slices"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
)

// The JVM's hs_err_pid file, and the banner from it that goes to the console.

var hotspotDialect = dialect{
	name: "hs_err",
	cues: []string{"error has been detected by", ") at pc=0x", "Problematic frame", "Native frames: ", "C [lib", "C [+0x", "V [libjvm", ".dll+0x", ".DLL+0x"},
	opens: []pattern{
		expect(`(?:A fatal|An unexpected) error has been detected by|Problematic frame:|Native frames: |\b[CV] \[(?:lib[^ ]+|[^\]]+\.(?i:dll|exe))\+0xHEX\]`), hotspotSignal, hotspotException,
	},
	start:    func(d *draft) parser { return &hotspot{draft: d} },
	patience: 20_000, // thread lists and event logs stand between the stack and the maps
}

var (
	// SIGSEGV (0xb) at pc=0x00007f21834437a4, pid=3301, tid=3312
	hotspotSignal = expect(`\b(SIG[A-Z]+) \(0xHEX\) at pc=0x(HEX)(?: \(sent by kill\))?, pid=(\d+), tid=(\w+)`)
	// siginfo: si_signo: 11 (SIGSEGV), si_code: 1 (SEGV_MAPERR), si_addr: 0x0000000000000000
	hotspotSiginfo = expect(`siginfo:.*?(SIG[A-Z]+).*si_code[:=] ?-?\d+ \((\w+)\)(?:, si_addr[:=] ?0x(HEX))?`)
	hotspotThread  = expect(`Current thread \(0xHEX\): \w+ "(.*)"`)
	hotspotVM      = expect(`Java VM: .*\b(linux|windows)-(\w+)`)
	hotspotFailure = expect(`^((?:assert|guarantee)\(.*|fatal error: .*|Internal Error \(.*?\))`)
	hotspotForms   = []frameForm{
		// C [libquill_jni.so+0x466e] quill_parse+0x23e (parse.c:41)
		form(crash.ImageRelative, `(?:^| )[CV] \[(?P<path>[^\]]*)\+0x(?P<relative>HEX)\](?: (?P<symbol>.*?)(?:\+(?P<offset>0xHEX))?(?: \((?P<place>[^ ()]+:\d+)\))?)?$`),
		form("", `^C 0x(?P<absolute>HEX)$`),
	}
	// j org.fernway.Quill.parse(Ljava/lang/String;)V+0, J 1234 c2 java.lang..., v ~StubRoutines::call_stub
	hotspotJavaFrame = expect(`^(?:[jJA](?: \d+ ?%?)?(?: \w+)? ([^ ]+\(.*)|v (~.*|blob .*))`)
)

type hotspot struct {
	*draft
	section     string
	problematic bool // the only frame so far is the banner's, which the full stack repeats
	javaFrames  []crash.Frame
}

func (h *hotspot) read(l *line) response {
	text := strings.TrimLeft(l.text, "/# ")
	if h.section != "Java frames" && h.readFrame(text) {
		return taken
	}
	if m := hotspotSignal.match(text); m != nil && h.Signal == "" && h.frames == 0 {
		h.Signal, h.PID, h.stack().TID = m[1], decimal(m[3]), decimal(m[4])
		setRegister(h.stack(), "pc", hexAddr(m[2]))
		return taken
	}
	if h.readWindowsLine(text) {
		return taken
	}
	switch heading, _, _ := strings.Cut(text, ":"); {
	case text == "END.":
		return takenLast
	case strings.Contains(text, "error has been detected by"), heading == "Problematic frame":
		h.problematic = h.problematic || h.frames == 0 && heading == "Problematic frame"
		return takenIf(h.frames == 0)
	case heading == "Native frames":
		if h.frames > 0 && !h.problematic {
			return skipped
		}
		h.section = heading
		return taken
	case heading == "Java frames", heading == "Registers", heading == "Instructions", heading == "Dynamic libraries":
		h.section = heading
		return taken
	}
	return takenIf(h.readSectionLine(text) || h.readField(text))
}

func (h *hotspot) readFrame(text string) bool {
	_, frame, ok := parseFrame(hotspotForms, text)
	if m := hotspotJavaFrame.match(text); m != nil {
		frame, ok = crash.Frame{Text: m[1] + m[2]}, true
	}
	if !ok || h.frames > 0 && h.gap > 1 && !h.problematic {
		return false
	}
	if h.problematic && (h.frames > 0 || h.section == "Native frames") {
		if banner := h.lastFrame(); banner != nil && banner.Address != frame.Address {
			return false
		}
		h.stack().Frames, h.frames, h.problematic = nil, 0, false
	}
	frame.Role = h.role(unnumbered, crash.Return)
	h.add(frame)
	return true
}

func (h *hotspot) readSectionLine(text string) bool {
	switch h.section {
	case "Java frames":
		if m := hotspotJavaFrame.match(text); h.gap == 0 && (m != nil || text == "") {
			if m != nil {
				h.javaFrames = appendDetail(h.javaFrames, crash.Frame{Text: m[1] + m[2]})
			}
			return true
		}
		h.section = ""
	case "Registers":
		return h.gap == 0 && readRegisters(h.stack(), text)
	case "Instructions":
		return h.gap == 0 && h.readMemoryRow(strings.TrimPrefix(text, "=>"), 16) // since JDK 21, an arrow marks the pc's row
	case "Dynamic libraries":
		return h.readProcMaps(text)
	}
	return false
}

func (h *hotspot) readField(text string) bool {
	if m := hotspotSiginfo.match(text); m != nil {
		h.Signal, h.SignalCode = cmp.Or(h.Signal, m[1]), m[2]
		setFaultAddress(h.Crash, m[3])
	} else if m := hotspotThread.match(text); m != nil {
		h.stack().Title = m[1]
	} else if m := hotspotVM.match(text); m != nil {
		h.OS, h.ABI = strings.ToUpper(m[1][:1])+m[1][1:], arch.Named(m[2])
	} else if m := hotspotFailure.match(text); m != nil && h.frames == 0 {
		h.say(m[1])
	} else if value, found := strings.CutPrefix(text, "Command Line: "); found {
		h.CommandLine = value
	} else {
		return false
	}
	return true
}

func (h *hotspot) finish() {
	h.fatal = true
	defer h.addJavaFrames()
	thread := h.stack()
	if thread.Register("rip", "eip").Valid {
		thread.Registers = slices.DeleteFunc(thread.Registers, func(r crash.Register) bool { return r.Name == "pc" })
	}
	// HotSpot calls arm64's registers R0 to R30.
	for i, register := range thread.Registers {
		if number, found := strings.CutPrefix(register.Name, "r"); found && h.ABI == arch.ARM64 {
			thread.Registers[i].Name = "x" + number
		}
	}
}

// addJavaFrames keeps the list of Java frames where the native one stopped short of them.
func (h *hotspot) addJavaFrames() {
	if len(h.javaFrames) > 0 && h.frames > 0 && !slices.ContainsFunc(h.stack().Frames[1:], func(f crash.Frame) bool { return f.Text != "" }) {
		h.addJavaStack("Java frames", h.javaFrames)
	}
}
