package logs

import (
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/platform"
)

// Firebase Crashlytics: its .txt export and text copied from its console.

var crashlyticsDialect = dialect{
	name:     "crashlytics",
	unwinder: crash.Unwinder{StepUnsure: true},
	cues:     []string{"# Crashlytics", "Crashed: ", " systid=0", "at (Missing)", "SIGSEGV 0x", "SIGABRT 0x", "SIGBUS 0x", "SIGILL 0x", "SIGFPE 0x", "SIGTRAP 0x"},
	opens:    []pattern{expect(`# Crashlytics [-–—] |\bat \(Missing\)`), crashlyticsCrashed, crashlyticsANRThread, expect(`\bSIG[A-Z]+ 0x[0-9a-f]{16}$`)},
	start:    func(d *draft) parser { return &crashlytics{draft: d} },
}

var (
	// Crashed: Thread: SIGSEGV 0x0000000000000000
	crashlyticsCrashed = expect(`\bCrashed: (?:(.*?):? ?(SIG[A-Z]+) 0x(HEX)|(Thread.*|.* #\d+$))`)
	// The console has the signal on a line of its own, and a library above its (Missing BuildId d1a9).
	crashlyticsSignal = expect(`^(SIG[A-Z]+) 0x(HEX)$`)
	// main (native):tid=1 systid=4821
	crashlyticsANRThread = expect(`([^ ]+(?: [^ ]+)??) \(([\w ]+)\): ?tid=\d+ systid=(\d+)`)
	crashlyticsField     = expect(`^# (\w[\w ]*?)(?:: | [-–—] )(.*)`)
	crashlyticsForms     = []frameForm{
		// 2 libtilecore.so 0x1158b8 tile::Cache::evict(bool) + 214 (cache.cc:214), whose "+ 214" is the line again
		form(crash.AndroidPC, `^(?P<number>\d+) (?P<path>[^ ]+) 0x(?P<relative>HEX)(?: \(Missing.*| (?P<symbol>.*?)(?: \+ \d+)?(?: \((?P<place>[^ ()]+:\d+)\))?)?$`),
		form("", `\bat 0x(?P<absolute>HEX) ?\(\)$`),
		// at tile::Cache::evict(bool)(cache.cc:214), and at (Missing)()
		form("", `\bat (?P<symbol>\(Missing\)|[^.(]+(?:\(.*\).*)?) ?\((?P<place>[^ ()]*)\)$`),
	}
	crashlyticsMissingID = expect(`\(Missing BuildId ([0-9a-f]+)\)`)
	// The console has a line for each cell of a frame: "2", "libtilecore.so", "cache.cc - Line 214", "tile::Cache::evict(bool) + 214".
	crashlyticsCells = form("", `^(?:(?P<number>\d+)\n)?(?P<path>[^ \n]+\.(?:so|apk|odex|oat)|\(Missing\))\n(?:(?P<place>[^ \n]+\.\w+(?::\d+)?)\n)?(?P<symbol>[^\n]+?)(?: \+ \d+)?$`)
	lineCell         = expect(` [-–—] [lL]ine `)
	sourceFileCell   = expect(`^[^ ()]+\.(?:c|cc|cpp|cxx|h|hpp|S|rs|cs)(?::\d+)?$`)
)

type crashlytics struct {
	*draft
	heading string   // the latest line that was not understood, which names a thread if a top frame follows
	cells   []string // the latest few of those lines
}

func (c *crashlytics) read(l *line) response {
	text := l.text
	if c.Kind == "" && c.gap <= 2 && len(c.Stacks) <= 1 && showsApple.in(text) {
		return c.becomeApple().read(l)
	}
	if number, frame, ok := c.parseFrame(text); ok {
		if c.gap > 0 && c.gap <= 2 && number <= 0 && c.depth() > 0 && frame.Text == "" {
			c.begin(crash.Stack{Title: strings.TrimSuffix(c.heading, ":")})
		}
		frame.Role = c.role(number, crash.Call)
		return c.addNumbered(number, frame)
	}
	if c.Signal != "" && c.readCell(text) {
		return taken
	}
	if m := crashlyticsCrashed.match(text); m != nil && c.frames == 0 {
		c.begin(crash.Stack{Title: m[1] + m[4], Crashed: true})
		c.Signal, c.fatal = m[2], true
		setFaultAddress(c.Crash, m[3])
		return taken
	}
	if m := crashlyticsANRThread.match(text); m != nil && (m[1] != "main" || c.frames == 0) {
		c.begin(crash.Stack{Title: m[1], State: m[2], TID: decimal(m[3])})
		c.Kind = crash.Hang
		return taken
	}
	if m := crashlyticsSignal.match(text); m != nil && c.frames == 0 {
		c.Signal = m[1]
		setFaultAddress(c.Crash, m[2])
		return taken
	}
	if text != "" {
		c.heading = text
	}
	return takenIf(len(c.Stacks) == 0 && c.readField(text))
}

func (c *crashlytics) parseFrame(text string) (number int, frame crash.Frame, ok bool) {
	if number, frame, ok = parsePCFrame(text); ok {
		return number, frame, true
	}
	if m := javaFrame.match(text); m != nil {
		return unnumbered, crash.Frame{Text: m[1]}, (c.Kind == crash.Hang || c.frames > 0) && c.gap == 0
	}
	if len(c.Stacks) == 0 && !strings.Contains(text, "(Missing)") {
		return 0, frame, false
	}
	number, frame, ok = parseFrame(crashlyticsForms, text)
	if m := crashlyticsMissingID.match(text); m != nil {
		frame.ID.Build = m[1]
	}
	if frame.Module == "" || frame.Address.Value>>32 != 0 {
		frame.Basis = crash.Absolute
	}
	return number, frame, ok
}

// readCell reads a frame that was copied from the console, when its last cell comes.
func (c *crashlytics) readCell(text string) bool {
	if text == "" {
		return false
	}
	text = lineCell.replace(text, ":")
	c.cells = append(c.cells[max(0, len(c.cells)-3):], text)
	for from := range c.cells {
		number, frame, ok := crashlyticsCells.parse(strings.Join(c.cells[from:], "\n"))
		if !ok || sourceFileCell.in(text) {
			continue
		}
		if m := crashlyticsMissingID.match(text); m != nil {
			frame.Printed, frame.ID.Build = nil, m[1]
		} else if number == unnumbered {
			continue
		}
		if number == 0 && c.depth() > 0 {
			c.begin(crash.Stack{})
		}
		c.cells = nil
		c.add(frame)
		return true
	}
	return false
}

func (c *crashlytics) readField(text string) bool {
	m := crashlyticsField.match(text)
	if m == nil {
		return false
	}
	switch m[1] {
	case "Application":
		c.Process = m[2]
	case "Version":
		c.AppVersion = m[2]
	case "Date":
		c.Time = m[2]
	case "OS Version":
		c.OSVersion = m[2]
	case "Device":
		c.Device = m[2]
	}
	return true
}

func (c *crashlytics) finish() {
	c.OS = platform.Android
	c.dropFalseNames(true)
}
