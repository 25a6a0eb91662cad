package crash

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"epitaph/internal/arch"
)

// UUID returns the ids of a Mach-O file with this UUID, in any case and with or without hyphens. Breakpad's
// id is the UUID as it is printed, and then an age of 0. A UUID of zeros, or anything else, says nothing.
func UUID(text string) ModuleID {
	digits := strings.ToLower(strings.ReplaceAll(text, "-", ""))
	if id, err := hex.DecodeString(digits); err != nil || len(id) != 16 || [16]byte(id) == [16]byte{} {
		return ModuleID{}
	}
	return ModuleID{Build: digits, Debug: strings.ToUpper(digits) + "0"}
}

// Exception is the role of the backtrace of an Objective-C exception that ended the process. It was taken
// where the exception was thrown, so findings and signatures go by it, and not by the thread that then aborted.
const Exception StackRole = "exception"

// WithoutGeneratedFile leaves a location no file and no line if its file is what Swift's compiler writes where there is no source.
func (l Location) WithoutGeneratedFile() Location {
	if strings.HasSuffix(l.File, "<compiler-generated>") {
		l.File, l.Line, l.Column = "", 0, 0
	}
	return l
}

// The Mach exceptions of mach/exception_types.h.
const (
	MachBadAccess      = 1
	MachBadInstruction = 2
	MachArithmetic     = 3
	MachSoftware       = 5
	MachBreakpoint     = 6
	MachCrash          = 10
	MachResource       = 11
	MachGuard          = 12
)

// machExceptions has the signal that the kernel makes of each, by xnu's ux_exception.c.
var machExceptions = []struct {
	number       uint32
	name, signal string
}{
	{MachBadAccess, "EXC_BAD_ACCESS", "SIGSEGV"},
	{MachBadInstruction, "EXC_BAD_INSTRUCTION", "SIGILL"},
	{MachArithmetic, "EXC_ARITHMETIC", "SIGFPE"},
	{4, "EXC_EMULATION", "SIGEMT"},
	{MachSoftware, "EXC_SOFTWARE", ""},
	{MachBreakpoint, "EXC_BREAKPOINT", "SIGTRAP"},
	{MachCrash, "EXC_CRASH", ""},
	{MachResource, "EXC_RESOURCE", ""},
	{MachGuard, "EXC_GUARD", "SIGKILL"},
}

// The values of Crash.SignalCode that other steps go by. A termination code stands there too, as "0x8badf00d".
const (
	MachInvalidAddress    = "KERN_INVALID_ADDRESS"
	MachProtectionFailure = "KERN_PROTECTION_FAILURE"
	MachMemoryError       = "KERN_MEMORY_ERROR"
	MachCodeSignError     = "KERN_CODESIGN_ERROR"
	MachGeneralProtection = "EXC_I386_GPFLT"
	MachMisaligned        = "EXC_ARM_DA_ALIGN"
	MachMisalignedStack   = "EXC_ARM_SP_ALIGN"
	MachBadSignature      = "EXC_ARM_PAC_FAIL"
	MachDivision          = "EXC_I386_DIV"
	// UncaughtNSException is ours, for the codes that crash handlers make up.
	UncaughtNSException = "NSException"
)

var machAccessCodes = []struct {
	code uint64
	name string
}{
	{1, MachInvalidAddress}, {2, MachProtectionFailure}, {10, MachMemoryError}, {13, MachGeneralProtection}, {50, MachCodeSignError},
	{0x101, MachMisaligned}, {0x103, MachMisalignedStack}, {0x105, MachBadSignature},
}

// MachException returns the number of the exception that has this name, or 0.
func MachException(name string) uint32 {
	for _, e := range machExceptions {
		if e.name == name {
			return e.number
		}
	}
	return 0
}

// MachAccessCode returns the code of EXC_BAD_ACCESS that has this name, or 0.
func MachAccessCode(name string) uint64 {
	for _, c := range machAccessCodes {
		if c.name == name {
			return c.code
		}
	}
	return 0
}

// darwinSignals are those of sys/signal.h, from 1 up. Past 6 they are not numbered as on Linux.
const darwinSignals = "HUP INT QUIT ILL TRAP ABRT EMT FPE KILL BUS SEGV SYS PIPE ALRM TERM URG STOP TSTP CONT CHLD TTIN TTOU IO XCPU XFSZ VTALRM PROF WINCH INFO USR1 USR2"

// DarwinSignal returns the name of a signal of Apple's systems, or "".
func DarwinSignal(number uint64) string {
	if names := strings.Fields(darwinSignals); number-1 < uint64(len(names)) {
		return "SIG" + names[number-1]
	}
	return ""
}

// SetMachException records a Mach exception, with as many of its code and subcode as are known. In a minidump these
// three are the exception record's code, flags and address. Signal is the signal that the exception turns into, or else
// its own name. SignalCode is the code's name if that tells more, and else the exception's.
func (c *Crash) SetMachException(exception uint32, codes ...uint64) {
	const crashpadSimulated, crashpadNSException = 0x43507378, 0x43506e78 // "CPsx" and "CPnx"
	known := len(codes)
	codes = append(slices.Clone(codes), 0, 0)
	c.Signal, c.SignalCode = "", ""
	for _, e := range machExceptions {
		if e.number == exception {
			c.Signal, c.SignalCode = e.signal, e.name
		}
	}
	switch code, subcode := codes[0], codes[1]; exception {
	case MachBadAccess:
		c.setBadAccess(code, Known(subcode, known > 1))
	case MachArithmetic:
		if code == 1 && c.ABI != arch.ARM64 {
			c.SignalCode = MachDivision
		}
	case MachSoftware:
		c.setSoftwareException(code, subcode)
	case MachCrash: // proc_prepareexit packs the signal, and the exception that led to it, into the code
		if inner := uint32(code >> 20 & 0xf); inner != 0 && inner != MachCrash {
			c.SetMachException(inner, code&0xfffff, subcode)
		}
		c.Signal = cmp.Or(DarwinSignal(code>>24&0xff), c.Signal)
	case crashpadNSException:
		c.Signal, c.SignalCode = "SIGABRT", UncaughtNSException
	case crashpadSimulated: // the process asked for a dump, and went on
		c.Kind = Trace
		return
	}
	if c.Signal == "" {
		c.Signal, c.SignalCode = cmp.Or(c.SignalCode, fmt.Sprintf("0x%08x", exception)), ""
	}
}

func (c *Crash) setBadAccess(code uint64, address Addr) {
	for _, known := range machAccessCodes {
		if known.code == code {
			c.SignalCode = known.name
		}
	}
	switch {
	case c.SignalCode == MachGeneralProtection: // the CPU gives no address
		return
	case code > 1:
		c.Signal = "SIGBUS"
	}
	c.FaultAddress = address
}

func (c *Crash) setSoftwareException(code, subcode uint64) {
	const badSystemCall, badPipe, abort, softSignal, breakpadNSException = 0x10000, 0x10001, 0x10002, 0x10003, 0xdeadc0de
	switch code {
	case badSystemCall:
		c.Signal = "SIGSYS"
	case badPipe:
		c.Signal = "SIGPIPE"
	case abort:
		c.Signal = "SIGABRT"
	case softSignal:
		c.Signal = DarwinSignal(subcode)
	case breakpadNSException:
		c.Signal, c.SignalCode = "SIGABRT", UncaughtNSException
	}
}
