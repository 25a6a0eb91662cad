package logs

import (
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/platform"
)

// OBS Studio's crash report.

var obsDialect = dialect{
	name:     "obs",
	cues:     []string{"Unhandled exception: ", "(Crashed)", "Stack EIP", ".dll!", ".exe!", "Arg0", "0FF0", "0FFA", "0FFB", "0FFC", "0FFD", "0FFE", "0FFF"},
	opens:    []pattern{obsException, expect(`Thread [0-9A-F]+:.* \(Crashed\)$|Stack EIP Arg0`), obsRow},
	start:    func(d *draft) parser { return &obs{d} },
	patience: 20,
}

var (
	obsException = expect(`Unhandled exception: ([0-9a-f]{8})$`)
	obsThread    = expect(`^Thread ([0-9A-F]+):(?: (.*?))??( \(Crashed\))?$`)
	// The stack pointer, the frame's own address and four arguments, and then obs.dll!render_video+0x1b4.
	obsRow   = expect(`\b[0-9A-F]{8,16} ([0-9A-F]{8,16})(?: [0-9A-F]{8,16}){4} ([^!]+)!(.*)`)
	obsImage = expect(`^([0-9A-F]{8,16})-([0-9A-F]{8,16}) (.+)`)
)

type obs struct{ *draft }

func (o *obs) read(l *line) response {
	text := l.text
	if m := obsImage.match(text); m != nil {
		o.addImage(m[3], hexAddr(m[1]), hexAddr(m[2]))
	} else if len(o.Mappings) > 0 {
		return skipped
	} else if m := obsRow.match(text); m != nil && strings.HasPrefix(text, m[0]) {
		frame := inModule(m[2])
		frame.Address, frame.Basis, frame.Role = hexAddr(m[1]), crash.Absolute, o.role(unnumbered, crash.Return)
		if !strings.HasPrefix(m[3], "0x") {
			frame.Printed = printedWithOffset(m[3], "")
		}
		o.OS = platform.Windows
		o.add(frame)
	} else if m := obsThread.match(text); m != nil {
		o.begin(crash.Stack{Title: m[2], TID: int(hexAddr(m[1]).Value), Crashed: m[3] != ""})
	} else if m := obsException.match(text); m != nil && o.frames == 0 {
		o.setException(m[1])
	} else if time, found := strings.CutPrefix(text, "Date/Time: "); found && o.frames == 0 {
		o.Time = strings.Replace(time, ",", "", 1)
	} else {
		return takenIf(hasAnyPrefix(text, "Stack EIP", "Loaded modules:", "Base Address"))
	}
	return taken
}

func (o *obs) finish() {}
