package logs

import (
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/platform"
)

// Visual Studio's Call Stack window as it is copied, and the text of its exception dialog, in English and Chinese.

var visualStudioDialect = dialect{
	name: "visual-studio",
	cues: []string{"xception at 0x", "xception thrown at 0x", "处(位于", "处有未经处理", ".dll!", ".exe!", ".DLL!", ".pyd!"},
	opens: []pattern{
		visualStudioException,
		expect(`(?:\[[^\[\]]+\] )?\w[\w .+-]*\.(?i:dll|exe|pyd)!.*\)(?: const)?` + visualStudioTail),
	},
	start:    func(d *draft) parser { return &visualStudio{draft: d} },
	patience: 20,
}

const visualStudioTail = `(?: ?(?:Line|行) (\d+))?(?: \+ (0xHEX|\d+) (?:bytes|字节))?(?: (?:C\+\+|C|C#|Unknown|未知|Asm|Rust)(?: [A-Z][a-z -]*.*)?)?$`

var (
	// Unhandled exception at 0x00007FFD41A8CF19 (chart.dll) in Planetarium.exe: 0xC0000005: Access violation reading location 0x0000000000000008.
	visualStudioException = expect(`(?:(?:Unhandled e|E|First-chance e)xception (?:thrown )?at 0x(HEX)(?: \(.*?\))? in (.+?)|0x(HEX) (?:\(.*?\) ?)?处[^:：]*异常[^:：]*)[:：] ?(.*)`)
	visualStudioCode      = expect(`^0x([0-9A-Fa-f]{8})[:：]`)
	visualStudioAccess    = expect(`(reading|writing|executing|读取|写入|执行) ?(?:location|位置) 0x(HEX)`)
	visualStudioThrown    = expect(`Microsoft C\+\+ (?:exception|异常)[:：] ?(.*?)(?: at memory location|，位于内存位置)`)
	// [Inline Frame] Planetarium.exe!Dome::epoch() Line 118 C++
	visualStudioRow     = expect(`^(\[[^\[\]]+\] ?)?(?:(` + imageName + `)!)?(.+?)` + visualStudioTail)
	visualStudioAddress = expect(`^(?:0x)?([0-9a-f]{8}|[0-9a-f]{16})\(\)$`)
	visualStudioNote    = expect(`^\[(?:External Code|Frames below|Frames may|.* Transition|外部代码|下面的框架).*\]`)
	// With "Show Full Path", under a row: at D:\src\dome.cpp(118)
	visualStudioPlace = expect(`^(?:at|在) (.+)\((\d+)\)$`)
)

// visualStudioFastFails are what the dialog says for a fast fail's code.
var visualStudioFastFails = []struct {
	words string
	code  uint64
}{
	{"Stack cookie instrumentation", 2}, {"LIST_ENTRY has been corrupted", 3}, {"considers invalid parameters fatal", 5}, {"Fatal program exit requested", 7},
	{"请求了严重的程序退出", 7}, {"RangeChecks instrumentation", 8}, {"Indirect call guard check", 10},
}

type visualStudio struct {
	*draft
	pc        crash.Addr
	underTop  bool // a row that is no inlined call has been read
	hasHeader bool
}

func (v *visualStudio) read(l *line) response {
	l.text = strings.TrimLeft(l.text, "> ") // the mark of the current frame
	if m := visualStudioException.match(l.text); m != nil {
		if v.frames > 0 {
			return skipped
		}
		v.readException(m) // of a program's several, the last is the one that stopped it
		return taken
	}
	if visualStudioNote.in(l.text) {
		v.underTop = v.underTop || !strings.Contains(l.text, "Frames") && !strings.Contains(l.text, "框架")
		return taken
	}
	if m, last := visualStudioPlace.match(l.text), v.lastFrame(); m != nil && last != nil && len(last.Printed) > 0 {
		last.Printed[0].File, last.Printed[0].Line = m[1], decimal(m[2])
		return taken
	}
	if !strings.Contains(l.text, "!") && !strings.Contains(l.text, "()") || v.frames > 0 && v.gap > 0 {
		return skipped
	}
	m := visualStudioRow.match(l.text)
	if m == nil || strings.HasSuffix(m[3], "]") && strings.Contains(m[3], " [") {
		return skipped
	}
	frame := inModule(m[2])
	if address := visualStudioAddress.match(m[3]); address != nil {
		frame.Address, frame.Basis = hexAddr(address[1]), crash.Absolute
	} else if frame.Printed = printed(strings.TrimSuffix(m[3], "()"), crash.Addr{}, ""); m[2] == "" || frame.Printed == nil {
		return skipped
	} else if frame.Printed[0].Line = decimal(m[4]); m[4] == "" { // after a line, bytes count from that
		frame.Printed[0].Offset = offsetAddr(m[5])
	}
	if frame.Role = crash.Return; !v.underTop || frame.Address.Valid && frame.Address == v.pc && v.Signal != crash.CPlusPlusException {
		frame.Role = crash.Exact
	}
	v.OS, v.underTop = platform.Windows, v.underTop || m[1] == ""
	v.add(frame)
	return taken
}

func (v *visualStudio) readException(m []string) {
	text := m[4]
	v.hasHeader, v.fatal, v.OS, v.Process, v.pc = true, true, platform.Windows, m[2], hexAddr(m[1]+m[3])
	v.Signal, v.SignalCode, v.Message, v.Access, v.FaultAddress = "", "", "", "", crash.Addr{}
	if code := visualStudioCode.match(text); code != nil {
		v.setException(code[1])
	}
	if access := visualStudioAccess.match(text); access != nil {
		v.setAccess(access[1], access[2])
	}
	if thrown := visualStudioThrown.match(text); thrown != nil {
		v.setExceptionNamed(crash.CPlusPlusException)
		v.say(thrown[0][:strings.Index(thrown[0], thrown[1])+len(thrown[1])])
	}
	for _, known := range visualStudioFastFails {
		if strings.Contains(text, known.words) {
			v.setException("c0000409", known.code)
		}
	}
}

func (v *visualStudio) finish() { v.discard = !v.hasHeader && v.frames < 2 }
