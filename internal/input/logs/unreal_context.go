package logs

import (
	"cmp"
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/platform"
)

// Unreal's CrashContext.runtime-xml, and its portable call stack alone.

var unrealContextDialect = dialect{
	name:     "unreal",
	cues:     []string{"<FGenericCrashContext>", "<CrashGUID>", "<ErrorMessage>", "<PCallStack>", "0 + 0", "0 + a", "0 + b", "0 + c", "0 + d", "0 + e", "0 + f"},
	opens:    []pattern{expect(`<(?:FGenericCrashContext|CrashGUID|ErrorMessage|PCallStack)>|^[A-Za-z][\w.-]* 0x[0-9a-f]{12}0000 \+ [0-9a-f]{1,8}$`)},
	start:    func(d *draft) parser { return &unrealContext{draft: d} },
	patience: 500,
}

var (
	// petalfx 0x00007ffd21a90000 + 41720, where the offset is hex
	unrealPortableFrame = expect(`([^ <>]+) 0x([0-9a-f]{16}) \+ ([0-9a-f]{1,16})\b`)
	unrealElement       = expect(`<(/?\w+)>([^<]*)`)
	// Unhandled Exception: EXCEPTION_ACCESS_VIOLATION writing address 0x0000000000000010, or Unhandled Exception: 0xe06d7363
	unrealWindowsException = expect(`Unhandled Exception: (?:(EXCEPTION_\w+)|0x([0-9a-f]{8})\b)(?: (reading|writing) address)?(?: 0x(HEX))?`)
)

// readUnrealException reads the line in which the engine names an exception of Windows.
func (d *draft) readUnrealException(text string) bool {
	m := unrealWindowsException.match(text)
	if m == nil {
		return false
	}
	if d.fatal = true; m[2] != "" {
		d.setException(m[2])
	} else {
		d.setExceptionNamed(m[1])
	}
	d.setAccess(m[3], m[4])
	return true
}

type unrealContext struct {
	*draft
	element string // the one that is open
	isXML   bool
	thread  bool // inside a <Thread>
}

func (u *unrealContext) read(l *line) response {
	before, _, _ := strings.Cut(l.text, "<")
	elements := unrealElement.regexp().FindAllStringSubmatch(l.text, -1)
	if len(elements) == 0 && u.element == "" {
		return takenIf(!u.isXML && u.gap <= 1 && u.addFrames(l.text))
	}
	if !u.isXML && u.frames > 0 {
		return skipped
	}
	u.readText(before)
	for _, m := range elements {
		switch u.isXML, u.element = true, m[1]; {
		case m[1] == "/FGenericCrashContext":
			return takenLast
		case u.frames > 0 && (m[1] == "FGenericCrashContext" || m[1] == "CrashGUID" || m[1] == "PCallStack"):
			return skipped
		case m[1] == "Thread":
			u.thread = true
			u.begin(crash.Stack{})
		case m[1][0] == '/':
			u.element = ""
		default:
			u.readText(m[2])
		}
	}
	if !slices.Contains([]string{"PCallStack", "CallStack", "ErrorMessage"}, u.element) { // the others hold one line
		u.element = ""
	}
	return taken
}

func (u *unrealContext) readText(text string) {
	if text = strings.TrimSpace(text); text == "" {
		return
	}
	switch u.element {
	case "PCallStack":
		u.addFrames(text)
	case "CallStack":
		if u.thread {
			u.addFrames(text)
		}
	case "ErrorMessage":
		if !u.readUnrealException(text) {
			u.say(text)
		}
	case "ThreadName":
		u.stack().Title = text
	case "ThreadID":
		u.stack().TID = decimal(text)
	case "IsCrashed":
		u.stack().Crashed = text == "true"
	case "CrashGUID", "PlatformName":
		if strings.Contains(text, "Windows") {
			u.OS = platform.Windows
		}
	case "ExecutableName":
		u.Process = text
	case "BuildVersion":
		u.AppVersion = text
	}
}

func (u *unrealContext) addFrames(text string) bool {
	rows := unrealPortableFrame.regexp().FindAllStringSubmatch(text, -1)
	for _, m := range rows {
		frame := inModule(m[1])
		frame.Address, frame.Basis, frame.Absolute = hexAddr(m[3]), crash.ImageRelative, crash.At(hexAddr(m[2]).Value+hexAddr(m[3]).Value)
		if base := hexAddr(m[2]).Value; base>>36 == 0x7ff && base%(64<<10) == 0 { // where Windows loads its modules
			u.OS = platform.Windows
		}
		if frame.Module == "" {
			frame.Address, frame.Basis, frame.Absolute = frame.Absolute, crash.Absolute, crash.Addr{}
		}
		// The stack of a failed check starts at a caller.
		if frame.Role = u.role(unnumbered, crash.Return); u.Message != "" && !u.thread {
			frame.Role = crash.Return
		}
		u.add(frame)
	}
	return len(rows) > 0
}

// finish lets the list of threads name the crashed one, whose stack it repeats under the handler's frames.
func (u *unrealContext) finish() {
	if i := slices.IndexFunc(u.Stacks, func(s crash.Stack) bool { return s.Crashed }); i > 0 && u.Stacks[0].Title == "" && len(u.Stacks[0].Frames) > 0 {
		first := &u.Stacks[0]
		first.Title, first.TID = u.Stacks[i].Title, cmp.Or(first.TID, u.Stacks[i].TID)
		u.Stacks = slices.Delete(u.Stacks, i, i+1)
	}
}
