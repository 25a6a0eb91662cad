package logs

import (
	"cmp"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/platform"
)

// The report of winedbg, which Wine runs when a program crashes.

var wineDialect = dialect{
	name:     "wine",
	cues:     []string{"Unhandled exception: ", "=>0 0x"},
	opens:    []pattern{wineException, expect(`=>0 0xHEX `)},
	start:    func(d *draft) parser { return &wine{draft: d} },
	patience: 60,
}

var (
	// Unhandled exception: page fault on read access to 0x0000000000000018 in 64-bit code (0x006ffffa20f1d2).
	wineException = expect(`Unhandled exception: (.*?),? in (?:wow64 )?\d+-bit code \(`)
	wineAccess    = expect(`^page fault on (\w+) access to (?:0x)?(HEX)`)
	wineCode      = expect(`^(?:unknown exception )?0x([0-9a-f]{8})`)
	// 1 0x006ffffa20c87b in tailwind64 (+0x4c87b) (0000000000000000), where the last is the frame pointer
	// 5 0x006fffffaa8d49 BaseThreadInitThunk+0x9(entry=...) [Z:\dlls\kernel32\thread.c:61] in kernel32 (0000000000000000)
	wineFrame = expect(`^(?:=>)?(\d+) 0x(HEX)(?: (.*?))??(?: \[([^\[\]]+:\d+)\])?(?: in (.+?))??(?: \(\+0x(HEX)\))? \((?:0x)?HEX\)$`)
	wineName  = expect(`^(.+?)(?:\+0x(HEX))?\((?:\w+=.*)?\)$`)
	// PE 140000000- 1406c4000 Export paper kite
	wineImage = expect(`^PE(?:-Wine)? (HEX)- ?(HEX) (?:\\ |Dwarf[-\d]* |[A-Z]\w+ |-+none-+ )(.+)`)
)

var wineExceptions = map[string]string{
	"stack overflow": crash.StackOverflow, "divide by zero": crash.DivideByZero, "overflow": crash.IntegerOverflow, "illegal instruction": "ILLEGAL_INSTRUCTION",
	"privileged instruction": "PRIV_INSTRUCTION", "assertion failed": "ASSERTION_FAILURE", "C++ exception": crash.CPlusPlusException, "page fault": crash.AccessViolation,
}

type wine struct {
	*draft
	inModules bool
}

func (w *wine) read(l *line) response {
	text := l.text
	if m := wineFrame.match(text); m != nil && !w.inModules {
		return w.addFrame(m)
	}
	if m := wineImage.match(text); m != nil {
		w.addImage(m[3], hexAddr(m[1]), hexAddr(m[2]))
		return taken
	}
	if m := wineException.match(text); m != nil && w.frames == 0 {
		w.readException(m[1])
		return taken
	}
	switch {
	case text == "Modules:":
		w.inModules = true
	case text == "Threads:":
		return takenLast
	case w.frames == 0:
		registers, _, _ := strings.Cut(text, "(")
		return takenIf(readRegisters(w.stack(), registers) || text == "Backtrace:")
	default:
		return takenIf(w.inModules && strings.HasPrefix(text, "ELF "))
	}
	return taken
}

func (w *wine) readException(what string) {
	w.fatal = true
	kind, _, _ := strings.Cut(what, "(")
	kind, _, _ = strings.Cut(kind, " on ")
	if m := wineCode.match(what); m != nil {
		w.setException(m[1])
	} else if name := wineExceptions[kind]; name != "" {
		w.setExceptionNamed(name)
	} else {
		w.say(what) // "unimplemented function KERNEL32.dll.Foo called"
	}
	if m := wineAccess.match(what); m != nil {
		w.setAccess(m[1], m[2])
	}
}

func (w *wine) addFrame(m []string) response {
	frame := inModule(m[5])
	frame.Address, frame.Basis = hexAddr(m[2]), crash.Absolute
	if relative := hexAddr(m[6]); relative.Valid {
		frame.Address, frame.Basis, frame.Absolute = relative, crash.ImageRelative, frame.Address
	}
	if name := wineName.match(m[3]); name != nil {
		// An inlined call has a row too, and its offset counts from its own code.
		frame.Printed = printed(name[1], hexAddr(cmp.Or(name[2], "0")), m[4])
	}
	w.OS, frame.Role = platform.Windows, w.role(decimal(m[1]), crash.Return)
	if above := w.lastFrame(); above != nil && above.Address == frame.Address && len(above.Printed) > 0 && above.LoggedName() != frame.LoggedName() {
		above.Printed[0].Offset = crash.Addr{}
	}
	return w.addNumbered(decimal(m[1]), frame)
}

func (w *wine) finish() {}
