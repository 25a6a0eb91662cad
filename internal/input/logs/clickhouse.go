package logs

import (
	"cmp"
	"slices"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
)

// ClickHouse's signal handler, and the stacks of the exceptions that it logs (src/Common/StackTrace.cpp).
// The handler prints the process's addresses in one line. The numbered lines then have them
// as the module counts them, or in the oldest and the newest versions as they are.

var clickhouseDialect = dialect{
	name:     "clickhouse",
	unwinder: crash.Unwinder{Complete: true},
	cues:     []string{"<Fatal> ", "(from thread 0)", "Stack trace: 0x", " @ 0x", "always include the lines below", ". inlined from "},
	opens: []pattern{
		expect(`(?:\(version .*)?\(from thread \d+\) .*Received signal|Stack trace: 0xHEX 0x|(?:Code: \d+.*)?Stack trace \(when copying this message`),
		expect(`(?:^|\b)\d+\. [^ ].* @ 0x[0-9a-f]{5,16}(?: in [^ ]+)?$|\b\d+\.\d+\. inlined from `),
	},
	start:    func(d *draft) parser { return &clickhouse{draft: d} },
	patience: 12,
}

var (
	clickhousePrefix = expect(`^.*?<(?:Fatal|Error)> (?:\w+: )?`)
	// (version 24.3.1.7, build id: 7C19E4A0B35D62F8) (from thread 8790) (no query) Received signal Segmentation fault (11)
	clickhouseSignal  = expect(`\(from thread (\d+)\) .*Received signal (?:.*\()?(-?\d+)\)?`)
	clickhouseBuild   = expect(`\(version ([\d.]+)(?:.*?build id: ([0-9A-Fa-f]{16,}))?(?:.*architecture: (\w+))?`)
	clickhouseAddress = expect(`^Address: (NULL pointer|0xHEX)\.?(?: Access: (read|write))?`)
	clickhouseInlined = expect(`^\d+\.\d+\. inlined from ([^ ]*?): (.*)`)
	clickhouseForms   = []frameForm{
		// 3. ./src/Merge.cpp:88: quill::Merge::step() @ 0xb0d2a31 in /usr/bin/quilldb
		form("", `^(?P<number>\d+)\. (?:(?P<place>[^ ]*:\d+): )?(?P<symbol>.*) @ 0x(?P<absolute>HEX)(?: in (?P<path>.+))?$`),
		// Up to 20.3: 3. 0xb0d2a31 quill::Merge::step() /usr/bin/quilldb
		form("", `^(?P<number>\d+)\. 0x(?P<absolute>HEX) (?P<symbol>.*?)(?: (?:(?P<place>[^ ]+:\d+)|in (?P<path>/[^ ]+)|(?P<path>/[^ ]+)))?$`),
	}
	clickhouseCodes = map[string]string{
		"Address not mapped to object.": "SEGV_MAPERR", "has violated the permissions assigned to the memory area.": "SEGV_ACCERR",
		"Invalid address alignment.": "BUS_ADRALN", "Non-existent physical address.": "BUS_ADRERR", "Illegal operand.": "ILL_ILLOPN",
		"Integer divide by zero.": "FPE_INTDIV",
	}
)

type clickhouse struct {
	*draft
	buildID   string
	addresses []crash.Addr // of the "Stack trace:" line
	inlined   []crash.Location
	thread    int
}

func (c *clickhouse) read(l *line) response {
	text := clickhousePrefix.replace(l.text, "")
	if m := clickhouseInlined.match(text); m != nil {
		c.inlined = append(c.inlined[:min(len(c.inlined), maxDetails)], printed(m[2], crash.Addr{}, m[1])...)
		return taken
	}
	if number, frame, ok := parseFrame(clickhouseForms, text); ok {
		if c.depth() > 0 && number <= c.lastNumber {
			return skipped
		}
		if len(frame.Printed) > 0 {
			frame.Printed = append(c.inlined, frame.Printed...)
		}
		// The handler leaves out its own frames once it has found the one that was interrupted.
		if frame.Role, c.inlined = crash.Return, nil; c.frames == 0 && c.Signal != "" && number > 0 {
			frame.Role = crash.Exact
		}
		return c.addNumbered(number, frame)
	}
	if strings.HasPrefix(text, "Job's origin stack trace:") && c.frames > 0 {
		c.begin(crash.Stack{Title: "Job's origin", Role: crash.Related})
		return taken
	}
	return takenIf(c.frames == 0 && c.readHeader(text))
}

func (c *clickhouse) readHeader(text string) (known bool) {
	if m := clickhouseSignal.match(text); m != nil {
		if c.thread != 0 && c.thread != decimal(m[1]) {
			return false
		}
		c.thread, c.Signal, c.fatal = decimal(m[1]), signalNumbered(m[2]), true
		if build := clickhouseBuild.match(text); build != nil {
			c.AppVersion, c.buildID, c.ABI = build[1], strings.ToLower(build[2]), cmp.Or(arch.Named(build[3]), c.ABI)
		}
		return true
	}
	for words, code := range clickhouseCodes {
		if strings.HasSuffix(text, words) {
			c.SignalCode, known = code, true
		}
	}
	if m := clickhouseAddress.match(text); m != nil {
		setFaultAddress(c.Crash, strings.Replace(m[1], "NULL pointer", "0", 1))
		c.Access, known = crash.Access(m[2]), true
	}
	if list, found := strings.CutPrefix(text, "Stack trace: "); found {
		c.addresses, known = nil, true
		for word := range strings.FieldsSeq(list) {
			if address := hexAddr(word); address.Valid {
				c.addresses = appendDetail(c.addresses, address)
			}
		}
	}
	if strings.Contains(text, "Stack trace (when copying") {
		thrown, _, _ := strings.Cut(text, ", Stack trace (when")
		c.fallbackMessage, c.weak, known = truncate(thrown, maxMessage), true, true // the server goes on
	}
	return known
}

func (c *clickhouse) finish() {
	if c.frames == 0 { // it died before it could name them
		for _, address := range c.addresses {
			c.add(crash.Frame{Address: address, Basis: crash.Absolute, Role: crash.Return})
		}
	}
	c.discard = c.frames == 0 && c.Signal == ""
	c.firstStack().TID = c.thread
	frames := c.firstStack().Frames
	for i := range frames[:min(len(frames), len(c.addresses))] {
		if (c.addresses[i].Value-frames[i].Address.Value)%arch.PageSize == 0 {
			frames[i].Absolute = c.addresses[i]
		}
	}
	// Newer versions name no module. The program lies below its libraries.
	lowest := slices.MinFunc(append(c.addresses, crash.At(1<<63)), func(a, b crash.Addr) int { return cmp.Compare(a.Value, b.Value) })
	for frame := range c.Frames {
		inProgram := frame.Module != "" && !strings.Contains(frame.Module, ".so") || frame.Module == "" && frame.Absolute.Valid && frame.Absolute.Value-lowest.Value < crash.MaxModuleSize
		if inProgram {
			frame.ID.Build = c.buildID
		}
		if frame.Address.Value < crash.MaxModuleSize && (frame.Module != "" || frame.ID.Build != "") {
			frame.Basis = crash.FileRelative
		} else {
			frame.Address, frame.Absolute = cmp.Or(frame.Absolute, frame.Address), crash.Addr{}
		}
	}
}
