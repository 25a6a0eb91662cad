package logs

import (
	"cmp"
	"strconv"
	"strings"

	"epitaph/internal/crash"
)

func signalNumbered(digits string) string { return crash.LinuxSignalName(decimal(digits)) }

// signalCode names a signal's si_code, or gives "".
func signalCode(name, digits string) string {
	code, err := strconv.Atoi(digits)
	if err != nil {
		return ""
	}
	return crash.LinuxSignalCode(name, code)
}

func setFaultAddress(c *crash.Crash, digits string) {
	c.SetSignalAddress(hexAddr(strings.Replace(digits, "(nil)", "0", 1)))
}

var (
	// signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x18
	// Fatal signal 11 (SIGSEGV) at 0x00000024 (code=1), thread 4860 (TileWorker)
	// signal: 11 (SIGSEGV), code: 1 (SEGV_MAPERR) fault addr: 0x4
	// signal 11 (Address not mapped to object) at address 0x8
	androidSignal       = expect(`\b[sS]ignal:? (\d+) ?\(([^()]*)\)(.*)`)
	androidSignalCode   = expect(`\b[cC]ode(?::? |=)(-?\d+)(?: ?\(([A-Z]+_[A-Z_]+))?`)
	androidFaultAddress = expect(`(?:fault addr|faultAddr|^ at(?: address)?):? (?:0x)?(HEX)\b(?: \((read|write)\))?`)
)

// readAndroidSignal reads the signal as bionic and debuggerd print it.
func readAndroidSignal(c *crash.Crash, text string) bool {
	m := androidSignal.match(text)
	if m == nil {
		return false
	}
	if c.Signal = m[2]; !strings.HasPrefix(c.Signal, "SIG") {
		c.Signal = signalNumbered(m[1])
	}
	if code := androidSignalCode.match(m[3]); code != nil {
		if c.SignalCode = code[2]; code[2] == "" {
			c.SignalCode = signalCode(c.Signal, code[1])
		}
	}
	if fault := androidFaultAddress.match(m[3]); fault != nil {
		setFaultAddress(c, fault[1])
		c.Access = crash.Access(fault[2])
	}
	return true
}

// What signal handlers print above a stack:
//
//	*** Caught signal (Segmentation fault) **
//	handle_crash: Program crashed with signal 11
//	Caught fatal signal - signo:11 code:1 errno:0 addr:0x8
//	Application: quill (quill), signal: Segmentation fault
var (
	announcedSignal = expect(`\*\*\* (Segmentation fault)$|(Segmentation fault)(?:: 11| at address)|` +
		`(?:[cC]aught|[rR]eceived|[gG]ot|crashed with|[fF]atal|\),) signal:? (?:- signo:)?\(?` +
		`(Segmentation fault|Aborted|Bus error|Illegal instruction|SIG(?:SEGV|ABRT|BUS|ILL|FPE|TRAP)|[4-8]|11)\b`)
	announcedAddress = expect(`(?: addr:|at address )(0xHEX|\(nil\))`)
)

func readAnnouncedSignal(c *crash.Crash, text string) {
	m := announcedSignal.match(text)
	c.Signal = cmp.Or(signalDescribed(m[1]+m[2]+m[3]), signalNumbered(m[3]), m[3])
	if address := announcedAddress.match(text); address != nil {
		setFaultAddress(c, address[1])
	}
}
