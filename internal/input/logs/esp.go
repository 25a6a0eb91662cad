package logs

import (
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/platform"
	"epitaph/internal/substring"
)

// ESP-IDF's panic handler (components/esp_system). On Xtensa it prints pairs of pc and sp, and takes 3 from
// each pc, even the first. On RISC-V it prints the registers and the stack's bytes, and a backtrace only if configured to.

var espDialect = dialect{
	name:     platform.ESPDialect,
	unwinder: crash.Unwinder{Complete: true},
	cues:     []string{"Guru Meditation", "Backtrace: 0x", "Backtrace:0x", "was called at PC", "register dump:", "assert failed: ", "A stack overflow in task", "Task watchdog got", "ESP_ERROR_CHECK failed", "CORRUPT HEAP"},
	opens:    []pattern{espPanic, espBacktrace, espRegisterDump, espMessage},
	start:    func(d *draft) parser { return &esp{draft: d} },
	patience: 60, // the stack's bytes
}

var (
	// Guru Meditation Error: Core 1 panic'ed (StoreProhibited). Exception was unhandled.
	espPanic        = expect(`Guru Meditation Error: Core (\d) panic['’]ed \(([^()]*)\)`)
	espBacktrace    = expect(`Backtrace: ?0x[0-9a-fA-F]{8}:0x[0-9a-fA-F]{8}.*`)
	espPair         = expect(`0x([0-9a-fA-F]{8}):0x[0-9a-fA-F]{8}`)
	espRegisterDump = expect(`\bCore (\d) register dump:`)
	espRegister     = expect(`\b([A-Z][A-Z\d/]*) ?: (0x[0-9a-f]{8})\b`)
	espMessage      = expect(`(?:abort\(\) was called at PC 0x|assert failed: [^ ].* [^ ]+:\d+ \(|\*\*\*ERROR\*\*\* A stack overflow in task |Task watchdog got triggered|ESP_ERROR_CHECK failed: |CORRUPT HEAP: ).*`)
)

// Where the chip's own code lies, which is in no file of the user's.
const espROMStart, espROMSize = 0x4000_0000, 0x7_0000

type esp struct {
	*draft
	done bool // the backtrace of the core at hand has been read
}

func (e *esp) read(l *line) response {
	text := l.text
	if m := espBacktrace.match(text); m != nil {
		if e.done && !e.isOtherCore() {
			return skipped
		}
		if e.done {
			e.begin(crash.Stack{})
		}
		e.addPairs(m[0])
		return taken
	}
	if e.done && e.gap == 0 && espPair.index(text) == 0 { // a terminal wrapped it between two pairs
		e.addPairs(text)
		return taken
	}
	if m := espRegisterDump.match(text); m != nil {
		title := "Core " + m[1]
		switch {
		case len(e.Stacks) > 0 && e.Stacks[0].Title == title && (e.done || e.Stacks[0].Registers != nil):
			return skipped
		case len(e.Stacks) == 0 || e.stack().Title != title:
			e.begin(crash.Stack{Title: title})
		}
		e.done = false
		return taken
	}
	if e.readRegisters(text) || text == "Register dump:" {
		return taken
	}
	if text == "Rebooting..." || strings.HasPrefix(text, "ELF file SHA256:") {
		return takenLast
	}
	if e.done || len(e.Stacks) > 0 && e.stack().Registers != nil {
		return skipped
	}
	if m := espPanic.match(text); m != nil {
		e.fatal = true
		e.begin(crash.Stack{Title: "Core " + m[1], Crashed: true})
		e.addCause(strings.ReplaceAll(m[0], "’", "'"))
		return taken
	}
	if m := espMessage.match(text); m != nil {
		e.fatal = true
		e.say(m[0])
		return taken
	}
	if strings.HasPrefix(text, "Debug exception reason: ") {
		e.addCause(text)
		return taken
	}
	return skipped
}

// isOtherCore reports whether a second backtrace is part of this report: the task watchdog prints one for each core.
func (e *esp) isOtherCore() bool {
	return len(e.Stacks) == 1 && e.gap <= 2 && strings.Contains(e.Message, "watchdog")
}

func (e *esp) readRegisters(text string) bool {
	if e.done || len(e.Stacks) == 0 || espRegister.index(text) != 0 {
		return false
	}
	for _, m := range espRegister.regexp().FindAllStringSubmatch(text, -1) {
		name, _, _ := strings.Cut(strings.ToLower(m[1]), "/") // S0/FP
		setRegister(e.stack(), strings.Replace(name, "mepc", "pc", 1), hexAddr(m[2]))
	}
	return true
}

func (e *esp) addPairs(text string) {
	for _, m := range espPair.regexp().FindAllStringSubmatch(text, -1) {
		frame := crash.Frame{Address: hexAddr(m[1]), Basis: crash.Absolute, Role: crash.Call}
		if e.stack().Register("mcause").Valid {
			frame.Role = crash.Return
		}
		// The faulting instruction is at the register's address, and the line's first is in the one before it.
		if pc := e.stack().PC(); e.depth() == 0 && pc.Valid && (pc.Value-frame.Address.Value)&0x3fffffff <= 3 {
			frame.Address, frame.Role = pc, crash.Exact
		}
		if frame.Address.Value-espROMStart < espROMSize {
			frame.Path = "[ROM]"
		}
		e.add(frame)
	}
	if e.done = true; strings.Contains(text, "CORRUPTED") {
		e.note(message.LogStackCorrupt.Say())
	}
}

func (e *esp) finish() {
	stack := e.firstStack()
	if e.OS = crash.Firmware; stack.Register("mcause").Valid {
		e.ABI = arch.RISCV32
	} else if stack.Register("ps").Valid {
		e.ABI = arch.Xtensa
	}
	cause := strings.Join(e.Causes, " ")
	switch {
	case substring.ContainsAny(cause, "(Load"):
		e.Access = crash.Read
	case substring.ContainsAny(cause, "(Store"):
		e.Access = crash.Write
	case substring.ContainsAny(cause, "(InstrFetch", "(Instruction access"):
		e.Access = crash.Execute
	}
	if e.Access != "" {
		e.FaultAddress = stack.Register("excvaddr", "mtval")
	}
	if e.frames == 0 && stack.PC().Valid {
		stack.Frames, e.frames = []crash.Frame{{Address: stack.PC(), Basis: crash.Absolute, Role: crash.Exact}}, 1
		if ra := stack.Register("ra"); ra.Valid {
			stack.Frames = append(stack.Frames, crash.Frame{Address: ra, Basis: crash.Absolute, Role: crash.Return})
			e.note(message.LogOnlyRegisters.Say())
		}
	}
	e.discard = e.frames == 0 && len(e.Causes) == 0
}
