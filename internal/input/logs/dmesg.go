package logs

import (
	"encoding/hex"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/platform"
)

// The line that an x86 kernel logs when a process faults. Each is a crash of one frame.

var dmesgDialect = dialect{
	name:     "dmesg",
	cues:     []string{"segfault at ", " ip:", " rip:", "traps: "},
	opens:    []pattern{dmesgSegfault, dmesgTrap},
	start:    func(d *draft) parser { return &dmesg{d} },
	patience: 3,
}

var (
	// quilld[3301]: segfault at 10 ip 00007fb5354cfb41 sp 00007ffbbc2139f0 error 6
	dmesgSegfault = expect(`(?:([^ \]]+)\[(\d+)\]: )?segfault at (HEX) [re]?ip (HEX|\(null\)) [re]?sp (HEX) error (HEX)`)
	// traps: quilld[3402] general protection fault ip:7f527a2e8967 sp:7ffd4d6324b0 error:0
	dmesgTrap = expect(`([^ \]]+)\[(\d+)\] (general protection|trap [\w -]+?)(?: fault)? r?ip:(HEX) r?sp:(HEX) error:HEX`)
	// in libquill.so.2[1c4d1,71dbe8162000+41000], where older kernels print no file offset
	dmesgMapping = expect(`(?:^| )in (.+?)\[(?:(HEX),)?(HEX)\+(HEX)\]`)
	// Code: 4c 8b 61 18 <49> 89 74 24 10, where the pc is at the marked byte
	dmesgCode = expect(`Code: ((?:[0-9a-f]{2} )*)<([0-9a-f]{2})>((?: [0-9a-f]{2}\b)*)`)
)

// dmesgTraps gives the signal and si_code that arch/x86/kernel/traps.c sends for each trap.
var dmesgTraps = map[string][2]string{
	"general protection":       {"SIGSEGV", "SI_KERNEL"},
	"trap invalid opcode":      {"SIGILL", "ILL_ILLOPN"},
	"trap divide error":        {"SIGFPE", "FPE_INTDIV"},
	"trap int3":                {"SIGTRAP", ""},
	"trap stack segment":       {"SIGBUS", ""},
	"trap segment not present": {"SIGBUS", ""},
	"trap alignment check":     {"SIGBUS", "BUS_ADRALN"},
}

// The bits of a page fault's error code.
const (
	pageWasPresent   = 1 << 0
	pageWrite        = 1 << 1
	userMode         = 1 << 2
	instructionFetch = 1 << 4
)

type dmesg struct{ *draft }

func (d *dmesg) read(l *line) response {
	if d.frames == 0 {
		return takenIf(d.readFault(l.text))
	}
	if m := dmesgCode.match(l.text); m != nil {
		code, _ := hex.DecodeString(strings.ReplaceAll(m[1]+m[2]+m[3], " ", "")) // the pattern admits only whole bytes
		d.addMemory(d.stack().Register("pc").Value-uint64(len(m[1])/3), code)
		return takenLast
	}
	// The kernel prints the mapping apart, and it can end up on the next line.
	if d.gap == 0 && len(d.Mappings) == 0 && !strings.Contains(l.text, " error") && d.readMapping(l.text) {
		return taken
	}
	return skipped
}

func (d *dmesg) readFault(text string) bool {
	m := dmesgSegfault.match(text)
	if m != nil {
		m[4] = strings.Replace(m[4], "(null)", "0", 1)
		d.readPageFault(m[3], hexAddr(m[6]).Value)
	} else if m = dmesgTrap.match(text); m != nil {
		d.Signal, d.SignalCode = dmesgTraps[m[3]][0], dmesgTraps[m[3]][1]
		d.addCause(m[3])
	} else {
		return false
	}
	d.Process, d.stack().Title, d.stack().TID = m[1], m[1], decimal(m[2])
	d.PID = decimal(m[2]) // a thread's id, but all that tells two such crashes apart
	setRegister(d.stack(), "pc", hexAddr(m[4]))
	setRegister(d.stack(), "sp", hexAddr(m[5]))
	frame := crash.Frame{Address: hexAddr(m[4]), Basis: crash.Absolute, Role: crash.Exact}
	if m[3] == "trap int3" {
		frame.Role = crash.Return // the pc is past the instruction
	}
	d.add(frame)
	if hexAddr(m[5]).Value>>32 != 0 {
		d.ABI = arch.X8664
	}
	d.readMapping(text[strings.Index(text, m[0])+len(m[0]):])
	return true
}

func (d *dmesg) readPageFault(address string, code uint64) {
	d.Signal, d.SignalCode, d.FaultAddress, d.Access = "SIGSEGV", "SEGV_MAPERR", hexAddr(address), crash.Read
	if code&pageWasPresent != 0 {
		d.SignalCode = "" // a protected page, or any address of the kernel's
	}
	if code&instructionFetch != 0 {
		d.Access = crash.Execute
	} else if code&pageWrite != 0 {
		d.Access = crash.Write
	}
}

func (d *dmesg) readMapping(text string) bool {
	m := dmesgMapping.match(text)
	if m == nil {
		return false
	}
	frame, start := d.lastFrame(), hexAddr(m[3])
	frame.Path, frame.Module = m[1], moduleOf(m[1])
	if m[2] != "" {
		frame.Address, frame.Basis, frame.Absolute = hexAddr(m[2]), crash.FileOffset, frame.Address
	}
	d.addMapping(crash.Mapping{Kind: crash.CodeMapping, Start: start, End: crash.At(start.Value + hexAddr(m[4]).Value), Path: m[1]})
	return true
}

func (d *dmesg) finish() { d.OS, d.fatal = platform.Linux, true }
