package logs

import (
	"slices"

	"epitaph/internal/crash"
)

// The traces of backward-cpp, whose outermost frame comes first.

var backwardDialect = dialect{
	name:  "backward",
	cues:  []string{"#0 Object \"", "#0 Source \""},
	opens: []pattern{expect(`#\d+ (?:Object|Source) "`)},
	start: func(d *draft) parser { return &backward{draft: d} },
}

var (
	// #2 Object "/opt/quill/lib/libquill.so.2", at 0x7f3a1671235a, in quill::scan(int)
	backwardObject = form("", `#(?P<number>\d+) Object "(?P<path>.*)", at (?:0x(?P<absolute>HEX)|0|\(nil\)), in ?(?P<symbol>.*)`)
	// #1 Source "/srv/quill/main.cc", line 12, in main [0x55d0c66c1da8]
	// With inlined calls, the number is on the first line and the address on the last.
	backwardSource = expect(`^(?:#(\d+) )?(?:\| )?Source "(.*)", line (\d+), in (.*?)(?: \[0x(HEX)\])?$`)
)

type backward struct {
	*draft
	number int // of the latest frame
}

func (b *backward) read(l *line) response {
	number, frame, ok := backwardObject.parse(l.text)
	if m := backwardSource.match(l.text); m != nil {
		number, ok = numberOf(m[1]), true
		frame = crash.Frame{Address: hexAddr(m[5]), Basis: crash.Absolute, Printed: printed(m[4], crash.Addr{}, m[2]+":"+m[3])}
	}
	last := b.lastFrame()
	switch {
	case !ok, number == unnumbered && last == nil, last != nil && number >= b.number:
		return skipped
	case number == unnumbered:
		last.Address = frame.Address
		if len(last.Printed) < maxDetails {
			last.Printed = append(frame.Printed, last.Printed...)
		}
	default:
		frame.Role, b.number = crash.Call, number // it steps back itself, except from the frame that faulted
		b.add(frame)
	}
	return taken
}

func (b *backward) finish() { slices.Reverse(b.stack().Frames) }
