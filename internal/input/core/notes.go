package core

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/input/dump"
	"epitaph/internal/message"
)

// The notes of linux/elf.h.
const (
	noteStatus  = 1
	noteFloats  = 2
	noteProcess = 3
	noteAuxv    = 6
	noteSiginfo = 0x53494749
	noteFiles   = 0x46494c45
)

// registerNames are in the order of each elf_gregset_t.
var registerNames = map[arch.Arch]string{
	arch.X8664:   "r15 r14 r13 r12 rbp rbx r11 r10 r9 r8 rax rcx rdx rsi rdi - rip - eflags rsp",
	arch.X86:     "ebx ecx edx esi edi ebp eax - - - - - eip - eflags esp",
	arch.ARM:     dump.ARMRegisters,
	arch.ARM64:   dump.ARM64Registers + " pst",
	arch.RISCV64: dump.RISCVRegisters,
}

func (r *reader) readNotes(notes dump.Record) {
	const headerSize = 12
	padded := func(size uint64) uint64 { return (size + 3) &^ 3 }
	for len(notes) >= headerSize {
		start, size := headerSize+padded(notes.U32(0)), notes.U32(4)
		owner, value := notes.From(headerSize).First(notes.U32(0)).Text(), notes.From(start).First(size)
		if uint64(len(value)) < size {
			dump.Damaged(r.Crash, "term.dump-notes")
		}
		switch kind := notes.U32(8); {
		case owner == "FreeBSD" || owner == "OpenBSD" || strings.HasPrefix(owner, "NetBSD"):
			dump.Note(r.Crash, message.DumpOtherSystem.Say())
		case owner != "CORE":
		case kind == noteStatus:
			r.readStatus(value)
		case kind == noteFloats && len(r.Stacks) > 0: // of the thread before it
			if r.ABI == arch.X8664 {
				value = value.From(dump.XMMOffset)
			}
			r.Dump.Vectors[r.Stacks[len(r.Stacks)-1].TID] = value.Vectors(r.ABI)
		case kind == noteProcess:
			r.readProcess(value)
		case kind == noteSiginfo && len(r.Stacks) <= 1: // gdb writes one for each thread
			r.info = value
		case kind == noteAuxv:
			r.auxv = map[uint64]uint64{}
			for entry := range value.First(arch.PageSize).Each(uint64(2 * r.word)) {
				r.auxv[r.wordAt(entry, 0)] = r.wordAt(entry, 1)
			}
		case kind == noteFiles:
			r.readFiles(value)
		}
		notes = notes.From(start + padded(size))
	}
}

// readStatus reads an elf_prstatus. The first is that of the thread which took the signal.
func (r *reader) readStatus(status dump.Record) {
	const signalAt, masksAt, idsSize, timesWords = 12, 16, 16, 8
	idsAt := masksAt + 2*r.word
	if len(r.Stacks) == 0 {
		r.signal = int(status.Uint(signalAt, 2))
	}
	registers := status.From(uint64(idsAt + idsSize + timesWords*r.word))
	dump.AddThread(r.Crash, crash.Stack{TID: int(int32(status.U32(idsAt))), Registers: registers.Registers(registerNames[r.ABI], r.word)})
}

// readProcess reads an elf_prpsinfo, from its end: the fields before the pid vary in width.
func (r *reader) readProcess(info dump.Record) {
	const nameSize, argumentsSize, idsSize, withShortUID = 16, 80, 16, 124
	nameAt := len(info) - nameSize - argumentsSize
	if nameAt < idsSize {
		dump.Damaged(r.Crash, "term.dump-notes")
		return
	}
	uid := info.U32(2 * r.word)
	if len(info) == withShortUID {
		uid = info.Uint(2*r.word, 2)
	}
	r.PID, r.UID = int(int32(info.U32(nameAt-idsSize))), strconv.FormatUint(uid, 10)
	r.Process, r.CommandLine = info[nameAt:].First(nameSize).Text(), strings.TrimSpace(info[nameAt+nameSize:].Text())
}

// readFiles reads a count and a page size, each mapping's start, end and page in its file, and then each one's path.
func (r *reader) readFiles(note dump.Record) {
	count, pageSize, entrySize := min(r.wordAt(note, 0), dump.MaxPartSize), r.wordAt(note, 1), uint64(3*r.word)
	entries := note.From(uint64(2 * r.word))
	paths := entries.From(count * entrySize)
	r.files = nil
	for entry := range entries.First(min(count, dump.MaxMappings) * entrySize).Each(entrySize) {
		path, rest, ended := bytes.Cut(paths, []byte{0})
		start, end := r.wordAt(entry, 0), r.wordAt(entry, 1)
		if paths = rest; !ended || end <= start {
			dump.Damaged(r.Crash, "term.dump-maps")
			continue
		}
		r.files = append(r.files, crash.Mapping{Start: crash.At(start), End: crash.At(end), Offset: crash.At(r.wordAt(entry, 2) * pageSize), Path: dump.Record(path).Text()})
	}
}

// setSignal takes a core with no fatal signal for one that a debugger made of a live process.
func (r *reader) setSignal() {
	signal := crash.LinuxSignal{Number: cmp.Or(r.signal, int(r.info.U32(0)))}
	if int(r.info.U32(0)) == signal.Number {
		signal = crash.ReadSiginfo(r.info, r.word)
	}
	if r.SetLinuxSignal(signal); r.Signal == "" {
		r.Kind = crash.Hang
	} else if len(r.Stacks) > 0 {
		r.Stacks[0].Crashed = true
	}
}
