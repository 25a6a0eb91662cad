package logs

import (
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/platform"
)

// Unity's Player.log, Editor.log and error.log on Windows.

var unityWindowsDialect = dialect{
	name: "unity",
	cues: []string{"Crash!!!", "OUTPUTTING STACK", "OUTPUTING STACK", "), size: 0", ".dll:", ".exe:", ".DLL:", " caused a", "(function-name not", "(UnityPlayer) ", "(Unity) ", "(Mono JIT Code)", "(GameAssembly) ", "SymGetSymFromAddr"},
	opens: []pattern{
		expect(`Crash!!!|=+ OUTPUTT?ING STACK TRACE`), unityImage, unityException,
		expect(`\b0x(?:[0-9A-F]{8}){1,2} \((?:UnityPlayer|Unity|GameAssembly|Mono JIT Code)\) |\b0x(?:[0-9A-F]{8}){1,2} \(.*\) \(function-name not available\)`),
	},
	start:    func(d *draft) parser { return &unityWindows{d} },
	patience: 200,
}

var (
	// D:\Games\Isle\UnityPlayer.dll:UnityPlayer.dll (00007FFA8C3D0000), size: 30744576 (result: 0), SymType: ...
	unityImage = expect(`([A-Za-z]:[\\/][^:]+):[^:]+ \((HEX)\), size: (\d+)`)
	// wickphys.dll caused an Access Violation (0xc0000005)
	unityException = expect(`[\w.-]+ caused an? [A-Z][\w ]+ \(0x([0-9a-f]{8})\)`)
	unityAccess    = expect(`^(Read|Write) (?:from|to) location (HEX) caused an access violation`)
	// 0x00007FFA87EB7E60 (GameAssembly) [D:\src\Wick.cpp:212] Wick_Step
	unityWindowsFrame = expect(`^0x((?:[0-9A-Fa-f]{8}){1,2}) \((\(<unknown>\)|[^()]+)\)(?: \[(.*?:\d+)\])?(?: (.*))?$`)
)

type unityWindows struct{ *draft }

func (u *unityWindows) read(l *line) response {
	text := l.text
	if m := unityWindowsFrame.match(text); m != nil && (u.frames == 0 || u.gap <= 1) {
		u.addFrame(m)
		return taken
	}
	switch {
	case strings.Contains(text, "= END OF STACKTRACE"):
		return takenLast
	case strings.Contains(text, "ERROR: SymGet"):
		return taken
	case u.frames > 0:
		return skipped
	case strings.Contains(text, "Crash!!!") || strings.Contains(text, "ING STACK TRACE"):
		u.fatal = true
	case unityImage.in(text):
		m := unityImage.match(text)
		u.addImage(m[1], hexAddr(m[2]), crash.At(hexAddr(m[2]).Value+offsetAddr(m[3]).Value))
	case unityException.in(text):
		u.setException(unityException.match(text)[1])
	case unityAccess.in(text):
		m := unityAccess.match(text)
		u.setAccess(m[1], m[2])
	default:
		return takenIf(u.Signal != "" && readRegisters(u.stack(), text))
	}
	return taken
}

func (u *unityWindows) addFrame(m []string) {
	frame := inModule(strings.Trim(m[2], "()"))
	frame.Address, frame.Basis, frame.Role = hexAddr(m[1]), crash.Absolute, u.role(unnumbered, crash.Return)
	switch {
	case m[2] == "Mono JIT Code":
		frame = crash.Frame{Text: strings.TrimSpace(m[4] + " " + m[3])}
		if frame.Text == "" {
			frame.Text = m[2]
		}
	case !strings.Contains(m[4], "function-name not available"):
		frame.Printed = printedWithOffset(m[4], m[3])
	}
	u.OS = platform.Windows
	u.add(frame)
}

func (u *unityWindows) finish() {}
