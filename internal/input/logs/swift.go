package logs

import (
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
)

// Swift's backtracer, from 5.9 on (docs/Backtracing.rst in its repository).

var swiftDialect = dialect{
	name:     "swift",
	cues:     []string{"Backtracing from", "Program crashed: ", " crashed:", "[ra] "},
	opens:    []pattern{swiftSignal, swiftCrashed, expect(`\bThread \d+ (?:".*" )?crashed:$|\b\d+ (?:\[\w+\] )*\[ra\] (?:\[\w+\] )*0x`)},
	start:    func(d *draft) parser { return &swift{d} },
	patience: 40, // it may quote the source under each frame
}

var (
	swiftSignal  = expect(`\*\*\* Signal (\d+): Backtracing from 0x(HEX)`)
	swiftCrashed = expect(`(?:\*\*\* )?Program crashed: (.*?)(?: at 0x(HEX))?(?: \*\*\*.*)?$`)
	swiftThread  = expect(`^Thread (\d+)(?: "(.*)")?( crashed)?:$`)
	// 2 [ra] 0x00005612b3c0a94d Store.flush(force:) + 316 in quilld at /src/Store.swift:88:7
	swiftFrame = form("", `^(?P<number>\d+) (?:\[\w+\] )*(?:0x(?P<absolute>HEX)(?: (?P<symbol>.*?)(?: \+ (?P<offset>\d+))? in (?P<path>[^ ]+))?|`+
		`(?P<symbol>.+?)(?: \+ (?P<offset>\d+))? in (?P<path>[^ ]+))(?: at (?P<place>.+))?$`)
	swiftRegister = expect(`^(\w{2,6}) (0xHEX)(?: |$)`)
	// 0x00007f15c8290000–0x00007f15c82b1a40 9c41e07b2d58a6f3 libquill.so /usr/lib/libquill.so
	swiftImage    = expect(`^0x(HEX)[-–−‐]0x(HEX) (?:([0-9a-f]+)|<no build ID>) ([^ ]+)(?: (.+))?$`)
	swiftPlatform = expect(`^Platform: (\w+) (\w+)`)
)

type swift struct{ *draft }

func (s *swift) read(l *line) response {
	text := l.text
	if number, frame, ok := swiftFrame.parse(text); ok && !strings.Contains(text, "│") {
		return s.addFrame(number, frame, text)
	}
	if m := swiftThread.match(text); m != nil {
		if m[3] != "" && s.frames > 0 && s.CrashedStack().Crashed {
			return skipped
		}
		title := m[2]
		if title == "" {
			title = "Thread " + m[1]
		}
		s.begin(crash.Stack{Title: title, Crashed: m[3] != ""})
		return taken
	}
	if m := swiftImage.match(text); m != nil {
		path := m[5]
		if moduleOf(path) == "" {
			path = m[4]
		}
		s.addMapping(crash.Mapping{Kind: crash.ImageMapping, Start: hexAddr(m[1]), End: hexAddr(m[2]), Path: path, BuildID: m[3]})
		if m[3] != "" {
			s.noteBuildID(m[4], m[3])
		}
		return taken
	}
	if m := swiftRegister.match(text); m != nil && isRegisterName(m[1]) && len(s.Stacks) > 0 {
		thread := s.stack() // above its frames, or else under the last thread's
		if s.depth() > 0 {
			thread = s.CrashedStack()
		}
		setRegister(thread, m[1], hexAddr(m[2]))
		return taken
	}
	if strings.HasPrefix(text, "Backtrace took ") {
		return takenLast
	}
	return takenIf(len(s.Stacks) == 0 && s.readHeader(text))
}

func (s *swift) addFrame(number int, frame crash.Frame, text string) response {
	switch frame.Role = s.role(number, crash.Return); {
	case strings.Contains(text, "[ra] "):
		frame.Role = crash.Return
		if len(frame.Printed) > 0 && frame.Printed[0].Offset.Valid {
			frame.Printed[0].Offset.Value++ // it is measured to the byte before the address
		}
	case strings.Contains(text, "[async] "): // where the task goes on
		frame.Role = crash.Exact
	}
	if len(frame.Printed) > 0 && strings.HasSuffix(frame.Printed[0].File, "<compiler-generated>") {
		frame.Printed[0].File, frame.Printed[0].Line = "", 0
	}
	if trap, found := strings.CutPrefix(frame.Logged().Symbol, "Swift runtime failure: "); found && s.Message == "" {
		s.fallbackMessage = "Swift runtime failure: " + trap
	}
	return s.addNumbered(number, frame)
}

func (s *swift) readHeader(text string) bool {
	if m := swiftSignal.match(text); m != nil && s.Signal == "" {
		s.Signal = signalNumbered(m[1])
	} else if m := swiftCrashed.match(text); m != nil && !s.fatal {
		if s.fatal = true; s.Signal == "" {
			s.Signal = signalDescribed(m[1])
		}
		if s.Signal == "SIGSEGV" || s.Signal == "SIGBUS" {
			setFaultAddress(s.Crash, m[2])
		}
	} else if m := swiftPlatform.match(text); m != nil {
		s.ABI, s.OS = arch.Named(m[1]), m[2]
	} else {
		return false
	}
	return true
}

func (s *swift) finish() { s.discard = s.frames == 0 && s.Signal == "" }
