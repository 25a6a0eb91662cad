package logs

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"epitaph/internal/crash"
)

// The failure handlers of glog, Abseil and Folly.

var glogDialect = dialect{
	name:     "glog",
	unwinder: crash.Unwinder{ZeroPC: true},
	cues:     []string{"*** Aborted at", "*** SIG", "*** Signal ", "*** Check failure", "@ 0x", "@ 0 "},
	opens:    []pattern{glogTime, glogSignal, expect(`\*\*\* Check failure stack trace|(?:PC: @ 0xHEX|(?:^|\B)@ 0x[0-9a-f]{6,16}) [^ ]`)},
	start:    func(d *draft) parser { return &glog{draft: d} },
}

var (
	glogTime = expect(`\*\*\* Aborted at (\d+) \([uU]nix time`)
	// *** SIGSEGV (@0x10) received by PID 3301 (TID 0x7f3a18b5df40) from PID 0; stack trace: ***
	// *** SIGSEGV received at time=1681199110 on cpu 3 ***
	// *** Signal 11 (SIGSEGV) (0x10) received by PID 3301 ...
	glogSignal = expect(`\*\*\* (?:Signal \d+ \()?(SIG[A-Z]+)\)?(?: \(@?0x(HEX)\))?,? received (?:by PID (\d+)|at time=(\d+))`)
	// @ 0x7fa12cc8fa5f 192 quill::Peers::Notify(), where Abseil adds the frame's size
	glogFrame = form("", `(?:^|PC: |\B)@ (?:0x(?P<absolute>HEX)|(?P<absolute>[0-9a-f]{16})|\(nil\))(?: (?:\d+|\(unknown\)))?(?: (?P<symbol>.*?)(?: (?:at )?(?P<place>[^ ]+\.\w+:\d+))?)?$`)
	// For want of a name, glog prints where the byte before the address lies: (/opt/quill/lib/libquill.so.2+0x1c4d0)
	glogModule = expect(`^\((.+)\+0x(HEX)\)$`)
)

type glog struct {
	*draft
	hasPC bool // the first frame is the "PC:" line
}

func (g *glog) read(l *line) response {
	text := l.text
	if _, frame, ok := glogFrame.parse(text); ok && !strings.HasPrefix(frame.Logged().Symbol, "0x") { // as in a profile
		module := glogModule.match(frame.Logged().Symbol)
		if module != nil {
			frame.Path, frame.Module, frame.Printed = module[1], moduleOf(module[1]), nil
		}
		if !strings.Contains(text, "PC: @") {
			if frame.Role = crash.Return; module != nil {
				frame.Address, frame.Basis, frame.Absolute, frame.Role = hexAddr(module[2]), crash.FileRelative, frame.Address, crash.Call
			}
			return g.addNumbered(unnumbered, frame)
		}
		if g.frames > 0 {
			return skipped
		}
		frame.Role, g.hasPC = crash.Exact, true
		if frame.Address.Value != 0 { // which glog prints where it cannot read the pc
			setRegister(g.stack(), "pc", frame.Address)
		}
		return g.addNumbered(unnumbered, frame)
	}
	if g.frames > 1 || g.frames == 1 && !g.hasPC {
		return takenIf(g.gap == 0 && g.readPlace(text))
	}
	if m := glogSignal.match(text); m != nil && g.Signal == "" {
		g.Signal, g.PID = m[1], decimal(m[3])
		setFaultAddress(g.Crash, m[2])
		g.setTime(m[4])
		return taken
	}
	if m := glogTime.match(text); m != nil && g.frames == 0 {
		g.setTime(m[1])
		return taken
	}
	g.fatal = g.fatal || strings.HasPrefix(text, "*** Check failure")
	return takenIf(strings.HasPrefix(text, "*** Check failure") || g.readPlace(text))
}

// readPlace reads the source line that Folly prints under a frame.
func (g *glog) readPlace(text string) bool {
	m, frame := barePlace.match(text), g.lastFrame()
	if m == nil || frame == nil || len(frame.Printed) == 0 {
		return false
	}
	setPlace(&frame.Printed[0], m[1])
	return true
}

func (g *glog) setTime(unixSeconds string) {
	if seconds, err := strconv.ParseInt(unixSeconds, 10, 64); err == nil {
		g.Time = time.Unix(seconds, 0).UTC().Format(time.DateTime)
	}
}

// finish folds the "PC:" line into the stack, if that has the same frame under the handler's own.
func (g *glog) finish() {
	pc, frames := g.stack().Register("pc"), g.stack().Frames
	if !pc.Valid {
		return
	}
	if at := slices.IndexFunc(frames[1:], func(f crash.Frame) bool { return f.AbsoluteAddress() == pc }); at >= 0 {
		if frames[1+at].Basis != crash.Absolute {
			frames[1+at] = frames[0] // its offset is one short of the pc
		}
		g.stack().Frames = frames[1:]
	}
}
