package logs

import (
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/substring"
)

// Valgrind's tools. Each error is a crash, and the signal that follows one is part of it.
// A caller's address is one less than its return address (coregrind/m_stacktrace.c).

var valgrindDialect = dialect{
	name:     "valgrind",
	unwinder: crash.Unwinder{Complete: true},
	cues: []string{
		"Invalid read", "Invalid write", "Invalid free", "Mismatched ", "ninitialised", "Syscall param", "destination overlap", "in loss record",
		"Process terminating", "Jump to the invalid", "Possible data race", "Conflicting ", "has a fishy", "Unrecognised instruction", "at 0x", "by 0x",
	},
	opens:    []pattern{expect(valgrindMark + `(?:` + valgrindErrors + `)`), expect(valgrindMark + `(?:at|by) 0x[0-9A-F]+: [^ ]`)},
	start:    func(d *draft) parser { return &valgrind{draft: d} },
	patience: 12,
}

const (
	valgrindMark   = `(?:==(?:[\d:.]+ )?\d+== ?)?`
	valgrindErrors = `Invalid (?:read|write) of size \d+|Invalid free\(\)|Mismatched (?:free\(\)|new/delete)|Conditional jump or move depends|` +
		`Use of uninitialised value|Uninitialised byte\(s\) found|Syscall param [^ ]+ (?:points to|contains)|Source and destination overlap|` +
		`[\d,]+ (?:\(.*\) )?bytes in [\d,]+ blocks are [a-z ]+ in loss record|Process terminating with default action|Jump to the invalid address|` +
		`Possible data race during|Conflicting (?:load|store) by thread|Argument '\w+' of function \w+ has a fishy|valgrind: Unrecognised instruction`
)

var (
	valgrindPID   = expect(`^==(?:[\d:.]+ )?(\d+)== ?`)
	valgrindError = expect(`^(?:` + valgrindErrors + `)`)
	// at 0x4871B36: quill_key (in /usr/lib/libquill.so.2), and by 0x1093F1: main (serve.c:44)
	valgrindFrame = form("", `^(?:at|by) 0x(?P<absolute>[0-9A-F]{1,16}): (?P<symbol>.*?)(?: \((?:(?:with)?in (?P<path>.*)|(?P<place>[^()]+:\d+))\))?$`)
	valgrindDeath = expect(`default action of signal \d+ \((SIG\w+)\)`)
	valgrindFault = expect(`^(Access not within mapped region|Bad permissions for mapped region|General Protection Fault|Illegal opcode|` +
		`Integer divide by zero|Non-existent physical address|Invalid address alignment)(?: at address 0x(HEX))?`)
	valgrindCodes = map[string]string{
		"Acc": "SEGV_MAPERR", "Bad": "SEGV_ACCERR", "Gen": "SI_KERNEL", "Ill": "ILL_ILLOPC", "Int": "FPE_INTDIV", "Non": "BUS_ADRERR", "Inv": "BUS_ADRALN",
	}
	valgrindAddress = expect(`^Address 0x(HEX) is `)
	valgrindAccess  = expect(`^Invalid (read|write) `)
)

type valgrind struct {
	*draft
	next   crash.Stack // what the stack that comes next is
	killed bool        // the stack at hand is the signal's
}

func (v *valgrind) read(l *line) response {
	text, pid := valgrindPID.cut(l.text)
	if pid != nil && v.PID != 0 && decimal(pid[1]) != v.PID {
		return skipped
	}
	if pid != nil {
		v.PID = decimal(pid[1])
	}
	if _, frame, ok := valgrindFrame.parse(text); ok {
		return v.addFrame(frame, strings.HasPrefix(text, "at"))
	}
	if m := valgrindDeath.match(text); m != nil {
		if v.Signal != "" || v.frames > 0 && !v.mayHaveDiedHere() {
			return skipped
		}
		v.Signal, v.killed, v.next = m[1], true, crash.Stack{Crashed: true}
		return taken
	}
	if valgrindError.in(text) {
		if v.fatal || v.frames > 0 || v.killed {
			return skipped
		}
		v.fatal, v.next = true, crash.Stack{Crashed: true}
		if m := valgrindAccess.match(text); m != nil {
			v.Access = crash.Access(m[1])
		} else if strings.Contains(text, "in loss record") {
			v.next = crash.Stack{Title: text, Role: crash.Allocation}
		}
		v.addCause(text)
		return taken
	}
	return takenIf(v.readDetail(text))
}

// mayHaveDiedHere reports whether the error at hand is one that a signal follows at once.
func (v *valgrind) mayHaveDiedHere() bool {
	return v.gap <= 3 && len(v.Causes) > 0 && substring.ContainsAny(v.Causes[len(v.Causes)-1], "is not stack'd", "Unrecognised", " is on thread ", " mapped file ", "anonymous segment")
}

func (v *valgrind) addFrame(frame crash.Frame, isTop bool) response {
	switch {
	case v.next.Crashed || v.next.Role != "":
		v.begin(v.next)
		v.next = crash.Stack{}
	case v.frames > 0 && (isTop || v.gap > 0):
		return skipped
	}
	if frame.Role = crash.Call; isTop {
		frame.Role = crash.Exact
	}
	if frame.Logged().Symbol == "(below main)" {
		frame.Printed = printed("", crash.Addr{}, "")
	}
	v.add(frame)
	return taken
}

func (v *valgrind) readDetail(text string) bool {
	if m := valgrindFault.match(text); m != nil && v.killed {
		v.SignalCode = valgrindCodes[m[1][:3]]
		setFaultAddress(v.Crash, m[2])
		return true
	}
	if v.frames == 0 || v.gap > 1 || v.killed {
		return false
	}
	if m := valgrindAddress.match(text); m != nil {
		v.FaultAddress = hexAddr(m[1])
		v.addCause(text)
	}
	switch {
	case strings.HasSuffix(text, " free'd") && !strings.Contains(text, "is not stack'd"):
		v.next = crash.Stack{Title: "freed", Role: crash.Deallocation}
	case strings.HasSuffix(text, " alloc'd"), strings.HasPrefix(text, "Block was alloc'd"):
		v.next = crash.Stack{Title: "allocated", Role: crash.Allocation}
	case strings.HasPrefix(text, "Uninitialised value was created"):
		v.next = crash.Stack{Title: text, Role: crash.Allocation}
	case hasAnyPrefix(text, "This conflicts with a previous", "Other segment "):
		v.next = crash.Stack{Title: text, Role: crash.Related}
	default:
		return valgrindAddress.in(text)
	}
	return true
}

func (v *valgrind) finish() {
	v.discard = v.frames == 0 || !v.fatal && !v.killed && v.PID == 0 && v.frames < 2
	if last := v.stack(); v.killed && len(v.Stacks) > 1 && last.Crashed {
		last.Title, last.Crashed, last.Role = v.Signal, false, crash.Related
	}
}
