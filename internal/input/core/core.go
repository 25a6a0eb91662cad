// Package core reads ELF core files, as Linux (fs/binfmt_elf.c), gdb and qemu-user write them.
package core

import (
	"debug/elf"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/input/dump"
	"epitaph/internal/message"
	"epitaph/internal/platform"
)

// reader holds what has been read of one core.
type reader struct {
	*crash.Crash
	file   dump.File
	word   int // the size of a pointer
	memory *dump.Memory
	needed uint64 // the size of the whole file

	loads []load
	notes []dump.Part
	files []crash.Mapping   // from NT_FILE
	auxv  map[uint64]uint64 // from NT_AUXV
	// signal is the first thread's, and info that signal's siginfo_t.
	signal int
	info   dump.Record
}

// load is a PT_LOAD. The file has its first Part.Size bytes.
type load struct {
	dump.Segment
	end   uint64
	perms string
}

var machines = map[elf.Machine]arch.Arch{
	elf.EM_X86_64: arch.X8664, elf.EM_386: arch.X86, elf.EM_AARCH64: arch.ARM64, elf.EM_ARM: arch.ARM, elf.EM_RISCV: arch.RISCV64,
}

// Read reads a core's headers and notes. Its memory stays in the file. The error is a message.Message.
func Read(file dump.File) (*crash.Crash, error) {
	r := &reader{Crash: &crash.Crash{Dialect: crash.CoreDialect, OS: platform.Linux, Dump: dump.New()}, file: file, word: 4}
	header := dump.Read(file, dump.Part{Size: 64})
	if elf.Class(header.Uint(elf.EI_CLASS, 1)) == elf.ELFCLASS64 {
		r.word = 8
	}
	machine := elf.Machine(header.Uint(18, 2))
	if r.ABI = machines[machine]; elf.Data(header.Uint(elf.EI_DATA, 1)) == elf.ELFDATA2MSB {
		r.ABI, machine = "", machine<<8|machine>>8
	}
	if r.ABI == "" || r.ABI.PointerSize() != r.word {
		return nil, message.DumpOtherCPU.With(message.Args{message.ABI: strings.ToLower(strings.TrimPrefix(machine.String(), "EM_"))})
	}
	r.readSegments(header)
	file.Keep(r.notes...)
	for _, part := range r.notes {
		r.readNotes(dump.Read(file, part))
	}
	r.keepNeeded()
	r.setSignal()
	r.findModules()
	if r.Signal == "SIGABRT" {
		r.Message = r.abortMessage()
	}
	for _, image := range r.Dump.Images {
		if strings.HasPrefix(image.Path, "/apex/") || strings.HasPrefix(image.Path, "/system/") {
			r.OS = platform.Android
		}
	}
	return dump.Finish(r.Crash, file, r.memory, r.needed, message.CoreCutShort)
}

// wordAt reads the pointer-sized field of a given number.
func (r *reader) wordAt(record dump.Record, number int) uint64 {
	return record.Uint(number*r.word, r.word)
}

func (r *reader) pointer(address uint64) uint64 {
	value, _ := crash.ReadUint(r.memory, address, r.word)
	return value
}

func (r *reader) readSegments(header dump.Record) {
	const manySegments = 0xffff // PN_XNUM: the first section's sh_info has the count
	const afterVersion, maxNoteSegments = 24, 16
	entrySize, infoAt, fieldsAt := uint64(32), 28, uint64(4)
	if r.word == 8 {
		entrySize, infoAt, fieldsAt = 56, 44, 8
	}
	offsets := header.From(afterVersion)
	table, count := r.wordAt(offsets, 1), offsets.Uint(3*r.word+8, 2)
	if count == manySegments {
		sections := dump.Part{Offset: r.wordAt(offsets, 2), Size: 64}
		count = max(count, dump.Read(r.file, sections).U32(infoAt))
	}
	if offsets.Uint(3*r.word+6, 2) != entrySize {
		dump.Damaged(r.Crash, "term.program-headers")
	}
	if count > dump.MaxMappings {
		count = dump.MaxMappings
		dump.Note(r.Crash, message.LogMappingsCut.Counting(dump.MaxMappings))
	}
	r.needed = max(64, table+count*entrySize)
	var segments []dump.Segment
	for entry := range dump.Read(r.file, dump.Part{Offset: table, Size: count * entrySize}).Each(entrySize) {
		fields, flags := entry.From(fieldsAt), elf.ProgFlag(entry.U32(24))
		if r.word == 8 {
			flags = elf.ProgFlag(entry.U32(4))
		}
		s := dump.Segment{Address: r.wordAt(fields, 1), Part: dump.Part{Offset: r.wordAt(fields, 0), Size: r.wordAt(fields, 3)}}
		switch kind, end := elf.ProgType(entry.U32(0)), s.Address+r.wordAt(fields, 4); {
		case kind == elf.PT_NOTE && len(r.notes) < maxNoteSegments:
			r.notes = append(r.notes, s.Part)
		case kind == elf.PT_LOAD && end > s.Address:
			s.Size = min(s.Size, end-s.Address)
			segments = append(segments, s)
			r.loads = append(r.loads, load{s, end, dump.Perms(flags&elf.PF_R != 0, flags&elf.PF_W != 0, flags&elf.PF_X != 0)})
		default:
			continue
		}
		if s.Size > 0 {
			r.needed = max(r.needed, s.Offset+s.Size)
		}
	}
	r.memory = dump.NewMemory(r.file, segments)
}

// keepNeeded names the stacks, and the small segments: modules' first pages, their data, the vdso.
func (r *reader) keepNeeded() {
	const small, total = 256 << 10, 64 << 20
	var parts []dump.Part
	for i := range r.Stacks {
		parts = append(parts, r.memory.Stack(r.Stacks[i].SP().Value))
	}
	var sum uint64
	for _, l := range r.loads {
		if l.Size <= small && (sum < total || l.Size <= arch.PageSize) {
			parts, sum = append(parts, l.Part), sum+l.Size
		}
	}
	r.file.Keep(parts...)
}
