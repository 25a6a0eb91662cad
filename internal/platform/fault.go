package platform

import (
	"slices"
	"strings"

	"epitaph/internal/crash"
)

// Fault is what a signal and its code mean, whichever system raised it.
type Fault struct {
	Kind   FaultKind
	Detail Detail
	// HidesAddress is set where the fault address that comes with it means nothing.
	HidesAddress bool
}

// FaultKind is what the thread did.
type FaultKind int

// The kinds.
const (
	NoFault FaultKind = iota // the log names no signal
	BadAccess
	BusError
	IllegalInstruction
	Breakpoint
	Arithmetic
	Abort
	OtherSignal
)

// Detail narrows a kind down.
type Detail int

// The details.
const (
	NoDetail    Detail = iota // the log gives no code
	OtherDetail               // one that changes no finding
	Unmapped
	Forbidden
	Protection // x86's general protection fault
	TagMismatch
	LateTagMismatch
	Misaligned
	PastEndOfFile
	IllegalOperand
	BreakInstruction
	IntegerDivision
	Seccomp
	Killed // sent by kill
	Raised // sent to one thread, or with a value
)

var faultKinds = map[string]FaultKind{
	"": NoFault, "SIGSEGV": BadAccess, "SIGBUS": BusError, "SIGILL": IllegalInstruction, "SIGTRAP": Breakpoint, "SIGFPE": Arithmetic, "SIGABRT": Abort,
}

var details = map[string]Detail{
	"": NoDetail, "SEGV_MAPERR": Unmapped, "SEGV_ACCERR": Forbidden, "SI_KERNEL": Protection, "SEGV_MTESERR": TagMismatch, "SEGV_MTEAERR": LateTagMismatch,
	"BUS_ADRALN": Misaligned, "BUS_ADRERR": PastEndOfFile, "ILL_ILLOPN": IllegalOperand, "TRAP_BRKPT": BreakInstruction, "FPE_INTDIV": IntegerDivision,
	"SYS_SECCOMP": Seccomp, "SI_USER": Killed, "SI_TKILL": Raised, "SI_QUEUE": Raised,
}

// FaultOf returns what a crash's signal means.
func FaultOf(c *crash.Crash) (f Fault) {
	f, known := windowsFault(c)
	if known {
		return f
	}
	if f.Kind, known = faultKinds[c.Signal]; !known {
		f.Kind = OtherSignal
	}
	if f.Detail, known = details[c.SignalCode]; !known {
		f.Detail = OtherDetail
	}
	f.adjustForApple(c)
	f.HidesAddress = f.Detail == LateTagMismatch || strings.HasPrefix(c.SignalCode, "SI_")
	return f
}

// Is reports whether the fault is of one of the kinds.
func (f Fault) Is(kinds ...FaultKind) bool { return slices.Contains(kinds, f.Kind) }
