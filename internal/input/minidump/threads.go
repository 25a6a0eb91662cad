package minidump

import (
	"cmp"
	"slices"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/input/dump"
	"epitaph/internal/platform"
)

// contexts say where each CONTEXT has its integer registers, and which sizes it comes in.
var contexts = map[arch.Arch]struct {
	offset uint64
	names  string
	sizes  []uint64
}{
	arch.X86:     {156, "edi esi ebx edx ecx eax ebp eip - eflags esp", []uint64{716}},
	arch.X8664:   {120, "rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15 rip", []uint64{1232}},
	arch.ARM:     {4, dump.ARMRegisters, []uint64{368}},
	arch.ARM64:   {8, dump.ARM64Registers, []uint64{912, 796}},
	arch.RISCV64: {8, dump.RISCVRegisters, []uint64{524}},
}

// registers reads the CONTEXT of a thread.
func (r *reader) registers(thread uint64, part dump.Part) []crash.Register {
	const longest, arm64Vectors, fxsave = 784, 272, 256
	for a, context := range contexts {
		if r.ABI == "" && slices.Contains(context.sizes, part.Size) { // the system's stream is lost
			r.ABI = a
		}
	}
	context, data := contexts[r.ABI], r.readUpTo(part, longest)
	vectors := data.From(fxsave + dump.XMMOffset)
	if r.ABI == arch.ARM64 && part.Size == context.sizes[0] { // Breakpad's first layout has them elsewhere
		vectors = data.From(arm64Vectors)
	} else if r.ABI == arch.ARM64 {
		vectors = nil
	}
	r.Dump.Vectors[int(thread)] = vectors.Vectors(r.ABI)
	return data.From(context.offset).Registers(context.names, r.ABI.PointerSize())
}

// readThreads puts the crashed one first. Its registers are the exception's: those in the list are its handler's.
func (r *reader) readThreads() {
	const threadSize, exceptionSize, hasDumper = 48, 168, 1
	names := map[uint64]string{}
	for entry := range r.list(r.stream(threadNames), 12, "term.dump-threads") {
		names[entry.U32(0)] = wideText(r.bytesAt(entry.U64(4)))
	}
	exception, faulted := r.stream(exceptionStream), crash.Addr{}
	if len(exception) >= exceptionSize {
		faulted = crash.At(exception.U32(0))
		if registers := r.registers(faulted.Value, location(exception, 160)); registers != nil {
			r.Stacks = []crash.Stack{{Crashed: true, TID: int(faulted.Value), Title: names[faulted.Value], Registers: registers}}
		}
	} else if r.streams[exceptionStream].Size > 0 {
		dump.Damaged(r.Crash, "term.dump-exception")
	}
	hasContext := len(r.Stacks) > 0
	breakpad := r.stream(breakpadInfo)
	dumper := crash.Known(breakpad.U32(4), breakpad.U32(0)&hasDumper != 0)
	for entry := range r.list(r.stream(threadList), threadSize, "term.dump-threads") {
		r.addMemory(entry.U64(24), location(entry, 32))
		// The thread that wrote the dump has no registers of use.
		if id := crash.At(entry.U32(0)); id == faulted && !hasContext || id != faulted && id != dumper && entry.U32(40) != 0 {
			dump.AddThread(r.Crash, crash.Stack{Crashed: id == faulted, TID: int(id.Value), Title: names[id.Value], Registers: r.registers(id.Value, location(entry, 40))})
		}
	}
	if faulted.Valid {
		r.setException(exception)
	} else {
		r.Kind = crash.Hang
	}
}

// dropPCAsFault forgets a fault address that cannot be one. lldb writes the pc there and no signal code, which would read as a wild jump.
func (r *reader) dropPCAsFault() {
	if !r.isLinux() || r.SignalCode != "" || len(r.Stacks) == 0 || r.FaultAddress != r.Stacks[0].PC() {
		return
	}
	if slices.ContainsFunc(r.Mappings, func(m crash.Mapping) bool { return m.Holds(r.FaultAddress.Value) && m.IsExecutable() }) {
		r.FaultAddress = crash.Addr{}
	}
}

// setException reads a MINIDUMP_EXCEPTION, whose fields each system fills in its own way.
func (r *reader) setException(stream dump.Record) {
	// The codes of a dump that a program asked for: Breakpad's on Linux, and Crashpad's on Windows.
	const requested, simulated, maxParameters = 0xffffffff, 0x517a7ed, 15
	code, flags, address := uint32(stream.U32(8)), stream.U32(12), r.ABI.Wrap(stream.U64(24))
	switch {
	case code == requested || code == simulated || code == 0:
		r.Kind = crash.Trace
	case r.isApple():
		r.SetMachException(code, flags, address)
	case r.isLinux():
		// Until 2018 Breakpad left the signal's code at 0, which would mean kill(2).
		r.SetLinuxSignal(crash.LinuxSignal{Number: int(code), Code: int(int32(flags)), HasCode: flags != 0, Address: crash.At(address)})
		if r.Signal == "" {
			r.Kind = crash.Trace
		}
	case cmp.Or(r.OS, platform.Windows) == platform.Windows:
		var parameters []uint64
		for i := range int(min(stream.U32(32), maxParameters)) {
			parameters = append(parameters, r.ABI.Wrap(stream.U64(40+8*i)))
		}
		r.SetException(code, parameters...)
	}
}
