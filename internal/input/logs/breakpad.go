package logs

import (
	"cmp"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
)

// The output of minidump_stackwalk, and of its Rust counterpart.

var breakpadDialect = dialect{
	name:     "breakpad",
	unwinder: crash.Unwinder{Scans: true, StepUnsure: true},
	cues:     []string{"Operating system: ", "Crash reason: ", "Thread 0", " + 0x", ".so!"},
	opens:    []pattern{expect(`Operating system: |Crash reason: |\b(?:\d+ [^ ]+\.so[.\d]*|0 [a-zA-Z][\w.-]+)(?: \+ 0x[0-9a-f]{3,16}$|![^ ].*(?: \+ 0xHEX\]?)$)`), breakpadThread},
	start:    func(d *draft) parser { return &breakpad{draft: d} },
	patience: 500, // -s prints each frame's stack contents
}

var (
	// Thread 0 (crashed), and Thread 3 TileWorker (crashed) - tid: 4860
	breakpadThread = expect(`\bThread \d+(?:(?: ([^ ]+))?( \(crashed\))(?: - tid: (\d+))?|(?: ([^ ]+))? - tid: (\d+))?$`)
	breakpadForms  = []frameForm{
		// 0 libtilecore.so + 0x2e22c
		form(crash.ImageRelative, `(?:^| )(?P<number>\d+) (?P<path>[^ !]+)(?: \(deleted\))? \+ 0x(?P<relative>HEX)$`),
		// 1 libtilecore.so!tile::Cache::evict(bool) [cache.cc : 214 + 0x4], where 0x4 counts from the line
		form("", `(?:^| )(?P<number>\d+) (?P<path>[^ !]+)!(?P<symbol>.*) \[(?P<place>[^\[\]]+ : \d+)(?: \+ 0xHEX)?\]$`),
		// 2 quilld!operator new(unsigned long) + 0x1d
		form("", `(?:^| )(?P<number>\d+) (?P<path>[^ !]+)!(?P<symbol>.*?)(?: \+ (?P<offset>0xHEX))?$`),
		form("", `^(?P<number>\d+) 0x(?P<absolute>HEX)$`),
		// 3 dalvik-main space (region space) (deleted) + 0x1a2b3c
		form(crash.ImageRelative, `^(?P<number>\d+) (?P<path>[^!]+) \+ 0x(?P<relative>HEX)$`),
	}
	// Crash reason: SIGSEGV /SEGV_MAPERR
	breakpadReason = expect(`^(SIG\w+)(?: ?/ ?([A-Z]+_\w+))?`)
	// 0x7866400000 - 0x786649ffff libtilecore.so ??? (WARNING: No symbols, libtilecore.so, 952B124E6C7342CE2A84E25622FDBA650)
	breakpadModule = expect(`^0x(HEX) - 0x(HEX) ([^ ]+)(?:.*, ([0-9A-F]{33})\))?`)
)

type breakpad struct {
	*draft
	steppedBack bool // as rust-minidump does on every CPU, and Breakpad only on ARM
}

func (b *breakpad) read(l *line) response {
	text := l.text
	if number, frame, ok := parseFrame(breakpadForms, text); ok {
		frame.Role = b.role(number, crash.Return)
		return b.addNumbered(number, frame)
	}
	if m := breakpadThread.match(text); m != nil {
		title := cmp.Or(m[1], m[4], strings.Join(strings.Fields(m[0])[:2], " "))
		if b.frames > 0 && (m[2] != "" && b.CrashedStack().Crashed || title == b.Stacks[0].Title && m[1]+m[4] == "") {
			return skipped
		}
		b.begin(crash.Stack{Title: title, Crashed: m[2] != "", TID: decimal(m[3] + m[5])})
		return taken
	}
	if m := breakpadModule.match(text); m != nil {
		b.addMapping(crash.Mapping{Kind: crash.ImageMapping, Start: hexAddr(m[1]), End: crash.At(hexAddr(m[2]).Value + 1), Path: m[3]})
		b.noteDebugID(m[3], m[4])
		return taken
	}
	return takenIf(b.readFrameRegisters(text) || strings.HasPrefix(text, "Found by: ") || b.frames == 0 && b.readField(text))
}

// readFrameRegisters reads the registers under a frame. Those of the top frame are the thread's.
func (b *breakpad) readFrameRegisters(text string) bool {
	frame, own := b.lastFrame(), &crash.Stack{}
	if frame == nil || !readRegisters(own, text) {
		return false
	}
	if b.depth() == 1 {
		readRegisters(b.stack(), text)
	}
	if own.Register("lr", "pc").Valid && b.ABI == "" {
		b.ABI = arch.ARM
		if len(text)-strings.LastIndexByte(text, ' ') > len(" 0x12345678") {
			b.ABI = arch.ARM64
		}
	}
	b.steppedBack = b.steppedBack || b.depth() > 1 && frame.IsAt(own.PC(), 1) && !frame.IsAt(own.PC(), 0)
	// On ARM a caller's offset has been stepped back and its pc has not, so they name two addresses.
	if pc := own.Register("rip", "eip", "pc"); pc.Valid && !frame.Address.Valid && (frame.Role == crash.Exact || !b.isARM()) {
		frame.Absolute = pc
	}
	return true
}

func (b *breakpad) isARM() bool { return b.ABI == arch.ARM || b.ABI == arch.ARM64 }

func (b *breakpad) readField(text string) bool {
	switch key, value, _ := strings.Cut(text, ": "); key {
	case "Operating system":
		b.OS = value
	case "CPU":
		b.ABI = arch.Named(value)
	case "Crash reason":
		if m := breakpadReason.match(value); m != nil {
			b.Signal, b.SignalCode = m[1], m[2]
		}
		b.readBreakpadException(value)
	case "Crash address":
		address, _, _ := strings.Cut(value, " ")
		if setFaultAddress(b.Crash, address); b.Signal == crash.AccessViolation {
			b.FaultAddress = hexAddr(address)
		}
	default:
		return false
	}
	return true
}

func (b *breakpad) finish() {
	for frame := range b.Frames {
		if frame.Role == crash.Return && (b.isARM() || b.steppedBack) {
			frame.Role = crash.Call
		}
	}
}
