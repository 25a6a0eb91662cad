package logs

import (
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/platform"
)

// Bugsnag on Android prints a frame's offset where a line number would stand, in decimal.
// Since version 5 that is libunwindstack's rel_pc (stack_unwinder.cpp). Before, it was a return address.

const bugsnagName = "bugsnag"

var bugsnagDialect = dialect{
	name:     bugsnagName,
	unwinder: crash.Unwinder{StepUnsure: true},
	cues:     []string{".so:0", ".apk:0", ".odex:0", ".oat:0", "** in **", "Segmentation violation (", "Abort program", "Bus error (bad", " · "},
	opens:    []pattern{bugsnagHeading, expect(`(?:\bat .*\()?[^ (]*\.(?:so|apk|odex|oat):\d{3,10}(?:\)?$| )`)},
	start:    func(d *draft) parser { return &bugsnag{d} },
	patience: 12,
}

var (
	// SIGSEGV · Segmentation violation (invalid memory reference), and from its bots **SIGSEGV** in **MapActivity**
	bugsnagHeading = expect(`\b(SIG[A-Z]+)(?:\*\* in \*\*| · |:? (?:Segmentation violation \(|Abort program|Bus error \(bad))`)
	bugsnagForms   = []pattern{
		// /data/app/x/lib/arm/libtile.so:312023 tile::Index::find(char const*), where " - 0x74e10c92b4" stands for a missing name
		expect(`^(?:#?\d+ |at )?(?P<path>[^ ]+):(?P<number>\d{1,10})(?::0)?(?: -)?(?: (?P<symbol>.*))?$`),
		// at tile::Index::find(char const*)(/data/app/x/lib/arm/libtile.so:312023)
		expect(`^at (?P<symbol>.*?) ?\((?P<path>[^ ()]+):(?P<number>\d{1,10})\)$`),
	}
)

type bugsnag struct{ *draft }

func (b *bugsnag) read(l *line) response {
	if m := bugsnagHeading.match(l.text); m != nil && b.frames == 0 {
		b.Signal = m[1]
		return taken
	}
	for _, p := range bugsnagForms {
		if m := p.match(l.text); m != nil && (b.frames == 0 || b.gap == 0) {
			return takenIf(b.addFrame(p.group(m, "path"), p.group(m, "number"), p.group(m, "symbol")))
		}
	}
	return skipped
}

func (b *bugsnag) addFrame(path, number, symbol string) bool {
	var frame crash.Frame
	switch {
	case hasAnySuffix(path, ".java", ".kt") && b.frames > 0:
		frame.Text = symbol + "(" + path + ":" + number + ")"
	case sourceFileCell.in(path): // Bugsnag had the symbols
		frame.Printed = printed(symbol, crash.Addr{}, path+":"+number)
	case hasAnySuffix(path, ".so", ".apk", ".odex", ".oat"), b.frames > 0 && (isUnknown(path) || hasAnyPrefix(path, "/", "[")):
		frame = bugsnagFrame(path, offsetAddr(number), symbol)
	default:
		return false
	}
	frame.Role = b.role(unnumbered, crash.Call)
	b.add(frame)
	return true
}

func bugsnagFrame(path string, offset crash.Addr, symbol string) crash.Frame {
	frame := inModule(path)
	frame.Address, frame.Basis = offset, crash.AndroidPC
	if !strings.HasPrefix(symbol, "0x") {
		frame.Printed = printed(symbol, crash.Addr{}, "")
	}
	return frame
}

// bugsnagEventFrame reads a frame of an event's JSON.
func bugsnagEventFrame(v *jsonValue, role crash.FrameRole) crash.Frame {
	if sourceFileCell.in(v.at("file")) {
		return crash.Frame{Printed: printed(v.at("method"), crash.Addr{}, v.at("file")+":"+v.at("linenumber"))}
	}
	frame := bugsnagFrame(v.at("file"), offsetAddr(v.at("linenumber")), v.at("method"))
	frame.Role, frame.ID.Build = role, strings.ToLower(v.at("codeidentifier"))
	return frame
}

// With no heading, "libtile.so:1234" may be from grep or a linker.
func (b *bugsnag) finish() {
	b.OS = platform.Android
	b.discard = b.frames == 0 || b.Signal == "" && b.frames == 1 && !hasAnyPrefix(b.stack().Frames[0].Path, "/data/app", "/system/", "/apex/")
}
