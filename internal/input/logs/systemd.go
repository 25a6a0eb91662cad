package logs

import (
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/platform"
)

// systemd-coredump's entry in the journal, and `coredumpctl info`.

var systemdDialect = dialect{
	name:     "systemd",
	unwinder: crash.Unwinder{Complete: true},
	cues:     []string{"dumped core", "Stack trace of thread", " + 0x", " n/a (", "PID: 0 (", "Module lib", "build-id", "systemd-coredump["},
	opens: []pattern{
		systemdProcess, systemdThread, expect(`\bPID: \d+ \([^ ]+\)$`),
		expect(`#\d+ 0x[0-9a-f]{8,16} (?:.* \([^ ]+ \+ 0xHEX\)|n/a \([^ ]+\))$`),
	},
	start:    func(d *draft) parser { return &systemd{draft: d} },
	patience: 200,
}

var (
	systemdProcess = expect(`Process (\d+) \((.*)\) of user (\d+) (?:dumped core|terminated abnormally with signal (\d+))`)
	systemdThread  = expect(`Stack trace of thread (\d+):`)
	systemdModule  = expect(`(?:Module|Found module) (.+?) (?:with build-id:? ([0-9a-f]+)|without build-id|from (?:rpm|deb) )`)
	// #1 0x00007fc57a4b9c02 _ZN4Pane4execEv (libquillui.so.5 + 0xb9c02), with no offset before systemd 245
	systemdFrame = form(crash.ImageRelative, `#(?P<number>\d+) 0x(?P<absolute>HEX) (?P<symbol>.*) \((?:n/a(?: \+ 0x0)?|(?P<path>[^()]+?)(?: \(deleted\))?(?: \+ 0x(?P<relative>HEX))?)\)$`)
	// The same, cut off by a pager.
	systemdCutFrame = form("", `#(?P<number>\d+) 0x(?P<absolute>[0-9a-f]{16}) (?:(?P<symbol>[^ ]+) \((?:(?P<path>[^ ]+) )?)?[^ ]*(?: [^ ]*)?[>…]$`)
	// Signal: 11 (SEGV), and PID: 3301 (quilld)
	systemdField = expect(`^(PID|Signal): (\d+) \((.*)\)$`)
)

type systemd struct {
	*draft
}

func (s *systemd) read(l *line) response {
	text := l.text
	if number, frame, ok := parseFrame([]frameForm{systemdFrame, systemdCutFrame}, text); ok {
		frame.Role = s.role(number, crash.Return)
		return s.addNumbered(number, frame)
	}
	if m := systemdThread.match(text); m != nil {
		if len(s.Stacks) > 0 && s.Stacks[0].TID == decimal(m[1]) {
			return skipped
		}
		s.begin(crash.Stack{TID: decimal(m[1]), Crashed: len(s.Stacks) == 0}) // the kernel puts the crashed thread first
		return taken
	}
	if _, architecture, found := strings.Cut(text, "ELF object binary architecture: "); found {
		s.ABI = arch.Named(architecture[strings.LastIndexByte(architecture, ' ')+1:])
		return takenLast
	}
	return takenIf(s.frames == 0 && s.readHeader(text))
}

func (s *systemd) readHeader(text string) bool {
	if m := systemdProcess.match(text); m != nil {
		if s.PID != 0 && s.PID != decimal(m[1]) {
			return false
		}
		s.PID, s.Process, s.UID = decimal(m[1]), m[2], m[3]
		if m[4] != "" {
			s.Signal = signalNumbered(m[4])
		}
	} else if m := systemdModule.match(text); m != nil {
		s.noteBuildID(moduleOf(m[1]), m[2])
	} else if m := systemdField.match(text); m != nil && m[1] == "PID" {
		s.PID, s.Process = decimal(m[2]), m[3]
	} else if m != nil {
		s.Signal = "SIG" + m[3]
	} else if value, found := strings.CutPrefix(text, "Command Line: "); found {
		s.CommandLine = value
	} else if value, found := strings.CutPrefix(text, "Timestamp: "); found {
		_, s.Time, _ = strings.Cut(value, " ") // after the weekday
	} else {
		return false
	}
	return true
}

func (s *systemd) finish() { s.OS, s.fatal = platform.Linux, true }
