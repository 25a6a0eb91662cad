package logs

import (
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
)

// The machine-readable output of `minidump_stackwalk -m`.

var breakpadTableDialect = dialect{
	name:     "breakpad",
	unwinder: crash.Unwinder{Scans: true, StepUnsure: true},
	cues:     []string{"OS|Linux|", "OS|Android|", "OS|Windows", "Crash|SIG", "0|0|"},
	opens:    []pattern{expect(`\bOS\|(?:Linux|Android|Windows NT)\||\bCrash\|SIG`), breakpadRow},
	start:    func(d *draft) parser { return &breakpadTable{breakpad: breakpad{draft: d}} },
	patience: 10,
}

// Thread, frame, module, function, file, line, and the offset from the last of these that is given: 0|1|libquill.so||||0x1c4d1
var breakpadRow = expect(`\b(\d+)\|(\d+)\|([^|]*)\|([^|]*)\|([^|]*)\|(\d*)\|0x(HEX)$`)

type breakpadTable struct {
	breakpad
	thread, crashedThread string
}

func (b *breakpadTable) read(l *line) response {
	if m := breakpadRow.match(l.text); m != nil {
		return b.readRow(m)
	}
	switch cells := strings.Split(l.text, "|"); {
	case len(cells) < 3 || b.frames > 0:
		return skipped
	case cells[0] == "OS":
		b.OS = cells[1]
	case cells[0] == "CPU":
		b.ABI = arch.Named(cells[1])
	case cells[0] == "Crash":
		b.readField("Crash reason: " + cells[1])
		b.readField("Crash address: " + cells[2])
		b.crashedThread = cells[len(cells)-1]
	case cells[0] == "Module" && len(cells) == 8: // name, version, debug name, debug id, first byte, last byte, is main
		b.addMapping(crash.Mapping{Kind: crash.ImageMapping, Start: hexAddr(cells[5]), End: crash.At(hexAddr(cells[6]).Value + 1), Path: cells[1]})
		b.noteDebugID(cells[1], cells[4])
	default:
		return skipped
	}
	return taken
}

func (b *breakpadTable) readRow(m []string) response {
	if m[1] != b.thread {
		b.thread = m[1]
		b.begin(crash.Stack{Title: "Thread " + m[1], Crashed: m[1] == b.crashedThread})
	}
	frame, offset := inModule(m[3]), hexAddr(m[7])
	switch {
	case m[5] != "":
		frame.Printed = printed(m[4], crash.Addr{}, m[5]+":"+m[6])
	case m[4] != "":
		frame.Printed = printed(m[4], offset, "")
	case m[3] != "":
		frame.Address, frame.Basis = offset, crash.ImageRelative
	default:
		frame.Address, frame.Basis = offset, crash.Absolute
	}
	frame.Role = b.role(decimal(m[2]), crash.Return)
	return b.addNumbered(decimal(m[2]), frame)
}
