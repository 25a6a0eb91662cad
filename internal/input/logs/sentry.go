package logs

import (
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/platform"
)

// Sentry's raw text, which has the columns of an Apple crash report.

var sentryDialect = dialect{
	name:     "sentry",
	unwinder: crash.Unwinder{StepUnsure: true},
	cues:     []string{"OS Version: ", "Exception Type: ", "Thread 0 Crashed", "Thread 0 name", " <unknown> + 0", ".so 0x", ".apk 0x", " +0x"},
	opens:    []pattern{expect(`OS Version: (?:Android|Linux)|Exception Type: |\bThread \d+ (?:Crashed:|name:)|\b\d+ [^ ]+\.(?:so[.\d]*|apk) 0x[0-9a-f]{8,16} `), expect(`[\w.+-]+ \+0x[0-9a-f]{6,8} [\w<]`)},
	start:    func(d *draft) parser { return &sentry{draft: d} },
}

var (
	sentryThread = expect(`\bThread (\d+)(?: name: ?(.*)|( Crashed)?:?)$`)
	// 2 libtilecore.so 0xa1c92cbb tile::Cache::evict (cache.cc:214), or ... <unknown> + 2714315963
	sentryFrame = form("", `(?:^| )(?P<number>\d+) (?P<path>[^ ]+)(?: \(deleted\))? 0x(?P<absolute>HEX)(?: (?:\[inlined\] )?(?P<symbol>.*?)(?: \+ (?P<offset>\d+))?(?: \((?P<place>[^ ()]+\.\w+(?::\d+)?)\))?)?$`)
	// The event's page has no numbers, and names with no ".so": libtilecore +0x092cbb tile::Cache::evict (cache.cc:214)
	sentryPageFrame = form(crash.ImageRelative, `^(?P<path>[\w.+-]+) \+0x(?P<relative>[0-9a-f]{6,8}) (?P<symbol>.*?)(?: \((?P<place>[^ ()]+\.\w+(?::\d+)?)\))?$`)
	// 0xa1c00000 - 0xa1cfffff libtilecore.so arm <e1c3cc8342650bc8fdabb537c7b5b95e> /data/app/x/libtilecore.so
	sentryImage  = expect(`^0x(HEX) - 0x(HEX) \+?([^ ]+) (?:(\w+) )?<([0-9a-f]*)> ?(.*)`)
	sentrySignal = expect(`\bSIG[A-Z]+`)
	sentrySystem = expect(`^(\w+) ([^ ]+)`)
)

type sentry struct {
	*draft
	thread string // the number in the latest heading, which a thread with a name has twice
}

func (s *sentry) read(l *line) response {
	text := l.text
	if number, frame, ok := parseFrame([]frameForm{sentryFrame, sentryPageFrame}, text); ok {
		// With no symbol, Sentry measures from 0 or prints the module's address for a name.
		if len(frame.Printed) > 0 && (frame.Printed[0].Offset == frame.Address || strings.HasPrefix(frame.Printed[0].Symbol, "0x")) {
			frame.Printed = nil
		}
		frame.Role = s.role(number, crash.Return)
		return s.addNumbered(number, frame)
	}
	if m := sentryThread.match(text); m != nil {
		if m[3] != "" && s.frames > 0 && s.CrashedStack().Crashed {
			return skipped
		}
		if m[1] != s.thread {
			s.begin(crash.Stack{Title: "Thread " + m[1]})
		}
		if s.thread, s.stack().Crashed = m[1], m[3] != ""; m[2] != "" {
			s.stack().Title = m[2]
		}
		return taken
	}
	if m := sentryImage.match(text); m != nil {
		s.readImage(m)
		return taken
	}
	return takenIf(s.frames > 0 && parseRegisters(text) != nil && readRegisters(s.CrashedStack(), text) || s.frames == 0 && s.readField(text))
}

func (s *sentry) readImage(m []string) {
	image := crash.Mapping{Kind: crash.ImageMapping, Start: hexAddr(m[1]), End: crash.At(hexAddr(m[2]).Value + 1), Path: m[3]}
	if moduleOf(m[6]) == m[3] {
		image.Path = m[6]
	}
	s.addMapping(image)
	if len(m[5]) == 32 {
		s.noteDebugID(m[3], m[5]+"0")
	}
	if abi := arch.Named(m[4]); abi != "" {
		s.ABI = abi
	}
}

func (s *sentry) readField(text string) bool {
	switch key, value, _ := strings.Cut(text, ": "); key {
	case "OS Version":
		if m := sentrySystem.match(value); m != nil && m[1] != "None" {
			s.OS, s.OSVersion = m[1], m[2]
		}
	case "Exception Type":
		if m := sentrySignal.match(value); m != nil {
			s.Signal = m[0]
		}
	default:
		return false
	}
	return true
}

func (s *sentry) finish() {
	s.discard = s.frames == 1 && s.firstNumber == unnumbered && s.Signal == "" // a lone "name +0x001234 word" may be anything
	// On Android, sentry-native unwinds with libunwindstack, which steps back from each return address.
	isAndroid := s.OS == platform.Android
	for frame := range s.Frames {
		isAndroid = isAndroid || s.OS == "" && (isArchive(frame.Module) || hasAnyPrefix(frame.Module, "libart", "libandroid") || platform.IsManaged(frame.Module))
	}
	for frame := range s.Frames {
		if isAndroid && frame.Role == crash.Return {
			frame.Role = crash.Call
		}
	}
}
