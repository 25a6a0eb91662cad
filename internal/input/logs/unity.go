package logs

import (
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/platform"
)

// Unity reports a native crash as a Java Error, whose frames name libraries without ".so".

var unityDialect = dialect{
	name:     "unity",
	unwinder: crash.Unwinder{StepUnsure: true},
	cues:     []string{"at lib", "at Unknown.", "FATAL EXCEPTION [", "(Native Method)"},
	opens:    []pattern{expect(`\bat (?:lib[\w+-]+\.|Unknown\.|[\w+-]+\.0x)`), expect(`FATAL EXCEPTION \[.*\]$`)},
	start:    func(d *draft) parser { return &unity{d} },
}

var (
	// at libil2cpp.0x14a7f78(Native Method), and in older versions at libunity.0048f7a8(Native Method)
	unityAddressFrame = expect(`\bat ([\w+@.\[\]-]+?)\.(0xHEX|[0-9a-f]{8}|[0-9a-f]{16})(?: \((.*) at ([^ ]*)\))?(?: ?\((?:Native Method|Unknown Source)?\)|$)`)
	// at libil2cpp.il2cpp_init(il2cpp_init:36), where the number is an offset
	unityNamedFrame = expect(`\bat ([\w+-]+|\[\w+\])\.(.+?) ?\((?:Native Method|[^()]*(?:\(.*\))?[^()]*:(\d+))\)$`)
	unityThread     = expect(`FATAL EXCEPTION \[(.*)\]$`)
	unityDevice     = expect(`^Device (model|fingerprint) ?: (.+)`)
)

func parseUnityFrame(text string) (frame crash.Frame, ok bool) {
	if m := unityAddressFrame.match(text); m != nil && isNumeric(m[2]) {
		frame = inModule(m[1])
		frame.Address, frame.Basis, frame.Printed = hexAddr(m[2]), crash.AndroidPC, printed(m[3], crash.Addr{}, m[4])
		return frame, true
	}
	// A Java method has a class between its package and its name: libcore.io.Linux.read.
	m := unityNamedFrame.match(text)
	if m == nil || strings.Contains(m[2], ".") || strings.Contains(text, ".java:") || strings.Contains(text, ".kt:") ||
		!strings.HasPrefix(m[1], "lib") && !strings.Contains(text, "("+m[2]+":") {
		return frame, false
	}
	frame = inModule(m[1])
	frame.Printed = printed(m[2], offsetAddr(m[3]), "")
	return frame, true
}

type unity struct{ *draft }

func (u *unity) read(l *line) response {
	if frame, ok := parseUnityFrame(l.text); ok {
		u.OS, frame.Role = platform.Android, u.role(unnumbered, crash.Call)
		return u.addNumbered(unnumbered, frame)
	}
	if u.frames > 0 {
		return takenIf(u.readJavaCaller(l.text))
	}
	if m := unityThread.match(l.text); m != nil {
		u.stack().Title, u.fatal = m[1], true
		return taken
	}
	if m := unityDevice.match(l.text); m != nil {
		if m[1] == "model" {
			u.Device = m[2]
		} else {
			setFingerprint(u.Crash, m[2])
		}
		return taken
	}
	return skipped
}

func (u *unity) finish() {}

// readUnityFrame reads the Java form of the stack, which follows a tombstone's header or repeats its backtrace.
func (t *tombstone) readUnityFrame(text string) bool {
	frame, ok := parseUnityFrame(text)
	if !ok || t.gap > 3 {
		return !ok && t.inUnityStack && t.readJavaCaller(text)
	}
	if !t.inUnityStack && t.depth() > 0 {
		t.begin(crash.Stack{Title: "java.lang.Error", Role: crash.Related})
	}
	frame.Role = t.role(unnumbered, crash.Call)
	t.inUnityStack = true
	t.add(frame)
	return true
}
