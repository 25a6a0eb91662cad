package unwind

import (
	"encoding/binary"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/platform"
)

// Linux runs a signal handler on top of a frame that holds every register, and has it return to
// a trampoline that restores them. The layouts are those of each arch/*/kernel/signal.c.

// signalFrame is one layout. Offsets count from the trampoline's sp.
type signalFrame struct {
	registersAt int
	// names is "" where the registers lie in the order of their numbers.
	names string
	// infoAt is where the siginfo_t is, or -1.
	infoAt int
	// marked tells this layout from any other memory. It is nil if only the trampoline's code can.
	marked func(frame fields, sp uint64) bool
}

// fields is the start of a signal frame.
type fields []byte

const signalFrameSize = 600

func (f fields) u32(offset int) uint64 { return uint64(binary.LittleEndian.Uint32(f[offset:])) }
func (f fields) u64(offset int) uint64 { return binary.LittleEndian.Uint64(f[offset:]) }

func signalFrames(a arch.Arch) []signalFrame {
	const x86Names = "edi esi ebp esp ebx edx ecx eax - - eip"
	// The sp is saved twice, and the code segment is a user's.
	x86Marked := func(at int) func(fields, uint64) bool {
		return func(f fields, _ uint64) bool {
			segment := f.u32(at+44) & 0xffff
			return (segment == 0x23 || segment == 0x73) && f.u32(at+12) == f.u32(at+52)
		}
	}
	switch a {
	case arch.X8664:
		return []signalFrame{{40, "r8 r9 r10 r11 r12 r13 r14 r15 rdi rsi rbp rbx rdx rax rcx rsp rip", 304, func(f fields, sp uint64) bool {
			const userCode, fpuStateAt, segmentsAt = 0x33, 224, 184
			return f.u64(0) < 8 && f.u64(8) == 0 && f.u32(segmentsAt)&0xffff == userCode && f.u64(fpuStateAt)-sp < 2*arch.PageSize
		}}}
	case arch.X86:
		return []signalFrame{{176, x86Names, 12, x86Marked(176)}, {20, x86Names, -1, x86Marked(20)}}
	case arch.ARM64:
		const fpsimdMagic, extrasAt = 0x46508001, 592
		return []signalFrame{{312, "", 0, func(f fields, _ uint64) bool { return f.u32(extrasAt) == fpsimdMagic }}}
	case arch.ARM:
		const oldFrameMagic = 0x5ac3c35a
		return []signalFrame{{32, "", -1, func(f fields, _ uint64) bool { return f.u32(0) == oldFrameMagic }}, {160, "", 0, nil}, {32, "", -1, nil}} // qemu-user omits the mark
	case arch.RISCV64:
		return []signalFrame{{304, "pc ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 t5 t6", 0, nil}}
	}
	return nil
}

func (p *process) isLinux() bool { return platform.IsLinux(p.crash.OS) }

// isTrampoline reports whether the code at an address is at hand, and returns from a signal.
func (p *process) isTrampoline(address uint64) bool {
	is, known := p.trampolines[address]
	if known || !p.isLinux() || !p.isCode(address) {
		return is
	}
	code := make([]byte, arch.SigreturnSize)
	if n, _ := p.crash.Memory().ReadAt(code, address); n < len(code) {
		code = code[:n]
		if lib, at := p.libraryAt(address); lib != nil {
			code = lib.Code(at, arch.SigreturnSize)
		}
	}
	is = p.arch.StartsSigreturn(code)
	p.trampolines[address] = is
	return is
}

// leaveSignalHandler steps out of a trampoline. The C library's is told by the frame above it where its code is not at hand.
func (u *unwinder) leaveSignalHandler(f *frame) (caller frame, found bool) {
	byCode := u.isTrampoline(f.pc())
	if lib, _ := u.libraryAt(f.pc()); !byCode && (f.exact || lib != nil && lib.HasCode()) {
		return caller, false
	}
	// After a step by the frame pointer, the sp is known only to lie below the next frame record.
	end := f.floor
	if _, known := f.registers.Get(u.roles.SP); !known && byCode {
		end += checkedReach
	}
	for sp := f.floor; !found && sp <= end; sp += uint64(u.wordSize) {
		caller, found = u.signalFrameAt(sp, byCode)
		u.steps++
	}
	if !found {
		return caller, false
	}
	if _, _, result := u.applyRule(f, f.registers); result == stepped && f.isTrampoline {
		caller.foundBy = crash.ByCFI // which says the same, or less
	}
	f.isTrampoline, caller.guessed = true, f.guessed
	return caller, true
}

// signalFrameAt reads the interrupted frame out of a signal frame. expected is set if the code says that there is one.
func (u *unwinder) signalFrameAt(sp uint64, expected bool) (interrupted frame, found bool) {
	data := make(fields, signalFrameSize)
	if n, _ := u.crash.Memory().ReadAt(data, sp); n < len(data) || !u.isLinux() {
		return interrupted, false
	}
	for _, layout := range signalFrames(u.arch) {
		lacksInfo := layout.infoAt >= 0 && data.u32(layout.infoAt) == 0
		if layout.marked == nil && expected && !lacksInfo || layout.marked != nil && layout.marked(data, sp) {
			registers := u.savedRegisters(layout, data)
			return frame{registers: registers, foundBy: crash.ByContext, exact: true, floor: registers.SP(), signal: u.savedSignal(layout, data, registers.PC())}, true
		}
	}
	return interrupted, false
}

func (u *unwinder) savedRegisters(layout signalFrame, data fields) arch.Registers {
	registers := arch.Registers{Arch: u.arch}
	word := func(i int) uint64 { return u.arch.Wrap(data.u64(layout.registersAt + i*u.wordSize)) }
	for i, name := range strings.Fields(layout.names) {
		registers.Set(u.arch.Register(name), word(i))
	}
	for number := arch.Register(0); layout.names == "" && u.arch.RegisterName(number) != ""; number++ {
		registers.Set(number, word(int(number)))
	}
	return registers
}

// savedSignal returns the fault that a signal frame records, or nothing. The kernel fills in the siginfo_t
// only for a handler that asks for it, so that counts only if it agrees with what the CPU reported.
func (u *unwinder) savedSignal(layout signalFrame, data fields, pc uint64) crash.LinuxSignal {
	const segv, pageFault, protection = 11, 14, 128
	var address crash.Addr
	switch at := layout.registersAt; {
	case u.arch == arch.X8664 && data.u64(at+160) == pageFault:
		address = crash.At(data.u64(at + 176))
	case u.arch == arch.X86 && data.u32(at+32) == pageFault:
		address = crash.At(data.u32(at + 68))
	case u.arch == arch.ARM && data.u32(at-12) == pageFault:
		address = crash.At(data.u32(at + 68))
	case u.arch == arch.ARM64 && data.u64(at-8) != 0:
		address = crash.At(data.u64(at - 8))
	}
	if layout.infoAt >= 0 {
		info := crash.ReadSiginfo(data[layout.infoAt:], u.wordSize)
		isFault := crash.LinuxSignalCode(crash.LinuxSignalName(info.Number), info.Code) != "" && info.Code > 0 && crash.LinuxSignalName(info.Number) != ""
		if isFault && (info.Address == address || info.Address.Value == pc || info.Code == protection || !address.Valid && !u.arch.IsX86()) {
			return info
		}
	}
	if address.Valid {
		return crash.LinuxSignal{Number: segv, Address: address}
	}
	return crash.LinuxSignal{}
}
