package logs

import (
	"strings"

	"epitaph/internal/crash"
)

var (
	gdbFrame      = expect(`#(\d+) (.*)|^(\d+) (0xHEX in .*|[\w:~]+ \(.*\) (?:at [^ ]+:\d+|from /[^ ]+))$`) // Markdown takes "#" for a heading's mark
	gdbFrameStart = expect(`^#\d+ `)
	gdbAddress    = expect(`^0x(HEX) (?:\[PAC\] )?in\b ?`)
	// The arguments' bracket, unlike those in "std::function<void (int)>", holds "name=" or nothing.
	gdbArguments     = expect(`(?:^| )\( ?(?:\)(?: |$)|[\w@$#.<>]+=|\.\.\.\)|$)`)
	gdbSource        = expect(`\) (?:at|from) ([^"=]+)$`)
	gdbWrappedSource = expect(`^(?:at|from)(?: [^ ]+)?$|^(?:at|from) /`)
	// gfortran's frames are gdb's with no arguments.
	placeAfterName = expect(`^(.*) at ([^ ]+:\d+)$`)
	gdbLine        = expect(`^(.*?:\d+)(?: |$)`) // and then, perhaps, someone's remark
	// The reason for an abort, as the argument of the function in glibc that prints it.
	gdbAbortArgument = expect(`(?:malloc_printerr|__fortify_fail\w*|__assert_fail) \( ?(?:str|msg|assertion)=[^ ]+ "((?:[^"\\]|\\.)*)"`)
)

// parseGDBFrame reads what follows a frame's number:
//
//	0x00007ffff7e2b90a in quill_open () from /opt/quill/lib/libquill.so.2
//	quill::scan (doc=0x0, len=<optimized out>) at ../src/scan.c:25
func parseGDBFrame(text string) (frame crash.Frame, ok bool) {
	if strings.HasPrefix(text, crash.SignalFrame) {
		return crash.Frame{Text: crash.SignalFrame}, true
	}
	if text == "<function called from gdb>" {
		return crash.Frame{Text: text}, true
	}
	text, address := gdbAddress.cut(text)
	name, place := text, ""
	if at := gdbArguments.index(text); at >= 0 {
		name = text[:at]
	} else if m := placeAfterName.match(text); m != nil && address != nil {
		name, place = m[1], m[2]
	} else if address == nil && (strings.HasPrefix(text, "0x") || !strings.Contains(text, "::") || strings.Contains(text, "+0x")) {
		return frame, false // only a long name has its arguments on the next line
	}
	if m := gdbSource.match(text[len(name):]); m != nil && gdbLine.in(m[1]) {
		place = gdbLine.match(m[1])[1]
	} else if m != nil {
		frame = inModule(strings.TrimPrefix(m[1], "target:"))
	}
	if address != nil {
		frame.Address, frame.Basis = hexAddr(address[1]), crash.Absolute
	}
	frame.Printed = printed(name, crash.Addr{}, place)
	return frame, true
}
