package crash

import (
	"encoding/binary"
	"strings"
)

// linuxSignals are the signals that end a process with a dump, from signal(7),
// each with the names of its si_codes from 1 up.
var linuxSignals = map[int]struct{ name, codes string }{
	3:  {"SIGQUIT", ""},
	4:  {"SIGILL", "ILL_ILLOPC ILL_ILLOPN ILL_ILLADR ILL_ILLTRP ILL_PRVOPC ILL_PRVREG ILL_COPROC ILL_BADSTK"},
	5:  {"SIGTRAP", "TRAP_BRKPT TRAP_TRACE TRAP_BRANCH TRAP_HWBKPT"},
	6:  {"SIGABRT", ""},
	7:  {"SIGBUS", "BUS_ADRALN BUS_ADRERR BUS_OBJERR BUS_MCEERR_AR BUS_MCEERR_AO"},
	8:  {"SIGFPE", "FPE_INTDIV FPE_INTOVF FPE_FLTDIV FPE_FLTOVF FPE_FLTUND FPE_FLTRES FPE_FLTINV FPE_FLTSUB"},
	11: {"SIGSEGV", "SEGV_MAPERR SEGV_ACCERR SEGV_BNDERR SEGV_PKUERR SEGV_ACCADI SEGV_ADIDERR SEGV_ADIPERR SEGV_MTEAERR SEGV_MTESERR"},
	24: {"SIGXCPU", ""},
	25: {"SIGXFSZ", ""},
	31: {"SIGSYS", "SYS_SECCOMP"},
}

// LinuxSignalName gives "" for a signal that leaves no dump.
func LinuxSignalName(number int) string { return linuxSignals[number].name }

// LinuxSignalCode names a signal's si_code, or gives "".
func LinuxSignalCode(signal string, code int) string {
	switch code {
	case 0:
		return "SI_USER"
	case -1:
		return "SI_QUEUE"
	case -6:
		return "SI_TKILL"
	case 128:
		return "SI_KERNEL"
	}
	for _, known := range linuxSignals {
		if codes := strings.Fields(known.codes); known.name == signal && code >= 1 && code <= len(codes) {
			return codes[code-1]
		}
	}
	return ""
}

// SetSignalAddress records si_addr where it is an address. For a signal that a
// process sent, the sender's pid and uid lie in its place.
func (c *Crash) SetSignalAddress(address Addr) {
	switch c.Signal {
	case "SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE", "SIGTRAP":
		if !strings.HasPrefix(c.SignalCode, "SI_") || c.SignalCode == "SI_KERNEL" {
			c.FaultAddress = address
		}
	}
}

// LinuxSignal is what a dump has of a siginfo_t.
type LinuxSignal struct {
	Number, Code int
	HasCode      bool
	Address      Addr
}

// SiginfoSize is how much of a siginfo_t ReadSiginfo needs.
const SiginfoSize = 24

// ReadSiginfo reads the number, the errno, the code, and at the next multiple of a pointer's size the address.
func ReadSiginfo(info []byte, pointerSize int) LinuxSignal {
	if len(info) < SiginfoSize {
		return LinuxSignal{}
	}
	address := binary.LittleEndian.Uint64(info[16:])
	if pointerSize == 4 {
		address = uint64(binary.LittleEndian.Uint32(info[12:]))
	}
	return LinuxSignal{Number: int(binary.LittleEndian.Uint32(info)), Code: int(int32(binary.LittleEndian.Uint32(info[8:]))), HasCode: true, Address: At(address)}
}

// SetLinuxSignal records a signal, in place of any other.
func (c *Crash) SetLinuxSignal(signal LinuxSignal) {
	c.Signal, c.SignalCode, c.FaultAddress = LinuxSignalName(signal.Number), "", Addr{}
	if signal.HasCode && c.Signal != "" {
		c.SignalCode = LinuxSignalCode(c.Signal, signal.Code)
	}
	c.SetSignalAddress(signal.Address)
}
