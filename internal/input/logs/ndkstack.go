package logs

import (
	"strings"

	"epitaph/internal/crash"
)

// What ndk-stack makes of a tombstone. Its older versions keep the header and "#00 pc".

var ndkStackDialect = dialect{
	name:  "ndk-stack",
	cues:  []string{"Crash dump:", "#00 0x"},
	opens: []pattern{expect(`\*+ Crash dump: \*+`), expect(`#\d\d+ 0x[0-9a-f]{8,16} (?:/[^ +]*|[^ +(]+\.(?:so|apk))(?: \(.*\))?$`)},
	start: func(d *draft) parser { return &ndkStack{tombstone: newTombstone(d)} },
}

var (
	// #00 0x002f1674 /data/app/x/libtilecore.so (offset 0x1cf000), which looks absolute and is not
	ndkStackFrame = expect(`(#\d+) (0xHEX\b.*)`)
	// Under a frame come pairs of lines: a function, then /srv/atlas/src/tile/key.h:88:23
	ndkStackPlace = expect(`^[^ ].*:\d+:\d+$`)
)

type ndkStack struct {
	*tombstone
	function string // the line before, if it may be one
	answered bool   // the latest frame has had a pair of lines
}

func (n *ndkStack) read(l *line) response {
	text := l.text
	if m := ndkStackFrame.match(text); m != nil {
		answer, _ := n.readPCFrame(m[1] + " pc " + m[2])
		n.function, n.answered = "", false
		return answer
	}
	if frame := n.lastFrame(); frame != nil && n.gap <= 1 && ndkStackPlace.in(text) {
		n.addAnswer(frame, printed(n.function, crash.Addr{}, text))
		return taken
	}
	if text != "" {
		n.function = text
	}
	if strings.Contains(text, "* Crash dump: *") {
		n.fatal = true
		return takenIf(n.frames == 0)
	}
	return n.tombstone.read(l)
}

// addAnswer puts ndk-stack's inline chain in place of the name that the tombstone had.
func (n *ndkStack) addAnswer(frame *crash.Frame, answer []crash.Location) {
	if len(answer) == 0 {
		return
	}
	if !n.answered {
		frame.Printed = nil
	}
	frame.Printed, n.answered = appendDetail(frame.Printed, answer[0]), true
}
