package logs

import (
	"cmp"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/platform"
)

// What the logs that every system has say only on Apple's.

var (
	// EXC_BAD_ACCESS (code=1, address=0x10), and EXC_BAD_INSTRUCTION (code=EXC_I386_INVOP, subcode=0x0)
	lldbMachStop = expect(`stop reason = (EXC_[A-Z_]+)(?: \(code=(\w+)(?:, (?:address|subcode)=(0xHEX))?)?`)
	// Swift's runtime has the debugger stop before it traps.
	lldbSwiftStop = expect(`stop reason = ((?:Fatal error|Precondition failed|Assertion failed|Swift runtime failure)\b.*)`)
)

// readAppleStop reports whether lldb's heading for a thread says that it crashed.
func (d *draft) readAppleStop(heading string) bool {
	if m := lldbSwiftStop.match(heading); m != nil {
		d.fallbackMessage, d.fatal = m[1], true
		return true
	}
	m := lldbMachStop.match(heading)
	if m == nil || crash.MachException(m[1]) == 0 {
		return false
	}
	codes := []uint64{cmp.Or(offsetAddr(m[2]).Value, crash.MachAccessCode(m[2]))}
	if m[2] == crash.MachDivision {
		codes[0] = 1
	}
	if m[3] != "" {
		codes = append(codes, hexAddr(m[3]).Value)
	}
	d.SetMachException(crash.MachException(m[1]), codes...)
	return true
}

// cutSlice takes off what the sanitizers put after a Mach-O module's path: "libkelp.dylib:arm64".
func cutSlice(path string) (file string, slice arch.Arch) {
	if colon := strings.LastIndexByte(path, ':'); colon > 0 && arch.Named(path[colon+1:]) != "" {
		return path[:colon], arch.Named(path[colon+1:])
	}
	return path, ""
}

// What sentry-cocoa writes under an exception's name, which the process never said.
var sentryMachWords = expect(`^Exception \d+, Code \d+, Subcode \d+|(?:^|\n)Attempted to dereference `)

// readMechanism reads what sentry-cocoa says of an exception. Its signals are numbered as Darwin's.
func (e *sentryEvent) readMechanism(v *jsonValue) {
	mechanism := v.get("mechanism")
	mach, signal := mechanism.get("meta", "machexception"), mechanism.get("meta", "signal")
	if mach == nil && platform.AppleSystem(e.OS) == "" {
		return
	}
	said := strings.Trim(v.at("type")+": "+v.at("value"), ": ")
	switch strings.ToLower(mechanism.at("type")) {
	case "nsexception":
		e.Signal, e.SignalCode, e.Message = "SIGABRT", crash.UncaughtNSException, truncate(said, maxMessage)
		return
	case "apphang":
		e.Kind, e.Signal, e.Message = crash.Hang, "", truncate(said, maxMessage)
		return
	}
	exception := cmp.Or(uint32(decimal(mach.at("exception"))), crash.MachException(firstWord(v.at("type"))))
	codes := []uint64{offsetAddr(mach.at("code")).Value}
	// The subcode of a bad access is cut short in most versions, and the address is elsewhere.
	if address := hexAddr(mechanism.at("data", "relevantaddress")); address.Valid {
		codes = append(codes, address.Value)
	} else if strings.Contains(v.at("value"), "dereference null pointer") {
		codes = append(codes, 0)
	}
	if exception != 0 && exception != crash.MachCrash && e.SignalCode != crash.MachInvalidAddress {
		e.SetMachException(exception, codes...)
	}
	e.Signal = cmp.Or(signal.at("name"), crash.DarwinSignal(offsetAddr(signal.at("number")).Value), e.Signal)
	if sentryMachWords.in(e.Message) {
		e.addCause(e.Message)
		e.Message = ""
	}
}
