// Package minidump reads the dumps of Windows (minidumpapiset.h), and those that Breakpad and Crashpad write on any system.
package minidump

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf16"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/input/dump"
	"epitaph/internal/message"
	"epitaph/internal/platform"
)

// The streams that are read. The environment's is not among them.
const (
	threadList      = 3
	moduleList      = 4
	memoryList      = 5
	exceptionStream = 6
	systemInfo      = 7
	memory64List    = 9
	unloadedModules = 14
	miscInfo        = 15
	memoryInfoList  = 16
	threadNames     = 24

	breakpadInfo  = 0x47670001
	assertionInfo = 0x47670002
	linuxStatus   = 0x47670004
	linuxCommand  = 0x47670006
	linuxMaps     = 0x47670009
	crashpadInfo  = 0x43500001
)

const (
	maxStreams = 4096
	// maxTextInAll bounds the names and annotations of one dump, any number of which may point at one long string.
	maxTextInAll = 16 << 20
)

// reader holds what has been read of one dump.
type reader struct {
	*crash.Crash
	file     dump.File
	streams  map[uint64]dump.Part
	needed   uint64 // the size of the whole file, as far as is known
	segments []dump.Segment
	textLeft uint64
}

// Read reads a minidump's streams. Its memory stays in the file. The error is a message.Message.
func Read(file dump.File) (*crash.Crash, error) {
	const headerSize, entrySize = 32, 12
	r := &reader{Crash: &crash.Crash{Dialect: crash.MinidumpDialect, Dump: dump.New()}, file: file, streams: map[uint64]dump.Part{}, textLeft: maxTextInAll}
	header := r.read(dump.Part{Size: headerSize})
	for entry := range r.read(dump.Part{Offset: header.U32(12), Size: min(header.U32(8), maxStreams) * entrySize}).Each(entrySize) {
		if _, seen := r.streams[entry.U32(0)]; !seen {
			r.streams[entry.U32(0)] = location(entry, 4)
		}
	}
	if seconds := header.U32(20); seconds != 0 {
		r.Time = time.Unix(int64(seconds), 0).UTC().Format(time.DateTime)
	}
	if err := r.readSystem(); err != nil {
		return nil, err
	}
	r.readThreads()
	r.readModules()
	r.readMaps()
	r.dropPCAsFault()
	r.readProcess()
	r.readAnnotations()
	r.readMemory()
	memory := dump.NewMemory(file, r.segments)
	var stacks []dump.Part
	for i := range r.Stacks {
		stacks = append(stacks, memory.Stack(r.Stacks[i].SP().Value))
	}
	file.Keep(stacks...)
	return dump.Finish(r.Crash, file, memory, r.needed, message.MinidumpCutShort)
}

// location reads a MINIDUMP_LOCATION_DESCRIPTOR.
func location(record dump.Record, offset int) dump.Part {
	return dump.Part{Size: record.U32(offset), Offset: record.U32(offset + 4)}
}

func (r *reader) need(part dump.Part) {
	if part.Size > 0 {
		r.needed = max(r.needed, part.Offset+part.Size)
	}
}

func (r *reader) read(part dump.Part) dump.Record {
	r.need(part)
	return dump.Read(r.file, part)
}

// readUpTo reads the start of a structure, whatever size it claims.
func (r *reader) readUpTo(part dump.Part, size uint64) dump.Record {
	return r.read(dump.Part{Offset: part.Offset, Size: min(part.Size, size)})
}

func (r *reader) stream(kind uint64) dump.Record { return r.read(r.streams[kind]) }

// list yields the entries that follow a count. Some writers put four bytes of padding between.
func (r *reader) list(data dump.Record, entrySize uint64, part message.Key) func(func(dump.Record) bool) {
	count, entries := data.U32(0), data.From(4)
	switch size := uint64(len(entries)); {
	case size == count*entrySize+4:
		entries = entries.From(4)
	case size < count*entrySize:
		dump.Damaged(r.Crash, part)
	}
	return entries.First(min(count, dump.MaxMappings) * entrySize).Each(entrySize)
}

// sizedList yields the entries of a stream whose header has its own size and theirs.
func sizedList(data dump.Record, leastSize uint64) func(func(dump.Record) bool) {
	size := max(data.U32(4), leastSize)
	return data.From(data.U32(0)).First(min(data.U32(8), dump.MaxMappings) * size).Each(size)
}

// bytesAt reads a length and that many bytes.
func (r *reader) bytesAt(offset uint64) dump.Record {
	if offset == 0 {
		return nil
	}
	size := min(r.read(dump.Part{Offset: offset, Size: 4}).U32(0), dump.MaxText, r.textLeft)
	r.textLeft -= size
	return r.read(dump.Part{Offset: offset + 4, Size: size})
}

// wideText reads UTF-16 up to the first NUL.
func wideText(data dump.Record) string {
	var units []uint16
	for unit := range data.Each(2) {
		if unit.Uint(0, 2) == 0 {
			break
		}
		units = append(units, uint16(unit.Uint(0, 2)))
	}
	return string(utf16.Decode(units))
}

var (
	processors = map[uint64]arch.Arch{0: arch.X86, 5: arch.ARM, 9: arch.X8664, 10: arch.X86, 12: arch.ARM64, 0x8003: arch.ARM64, 0x8006: arch.RISCV64}
	systems    = map[uint64]string{1: platform.Windows, 2: platform.Windows, 0x8101: platform.MacOS, 0x8102: "iOS", 0x8201: platform.Linux, 0x8203: platform.Android, 0x8206: "Fuchsia"}
)

func (r *reader) isApple() bool { return platform.AppleSystem(r.OS) != "" }
func (r *reader) isLinux() bool { return platform.IsLinux(r.OS) }

func (r *reader) readSystem() error {
	const leastSize, maxMajor = 28, 1000
	info := r.stream(systemInfo)
	if len(info) < leastSize {
		dump.Damaged(r.Crash, "term.dump-system")
		return nil
	}
	if r.ABI, r.OS = processors[info.Uint(0, 2)], systems[info.U32(20)]; r.ABI == "" {
		return message.DumpOtherCPU.Say()
	}
	// Android's numbers are its kernel's, and lldb leaves them uninitialized.
	if major := info.U32(8); major != 0 && major < maxMajor && r.OS != platform.Android {
		r.OSVersion = fmt.Sprintf("%d.%d.%d", major, info.U32(12), info.U32(16))
	}
	// Crashpad starts this text with the fingerprint: "google/oriole/oriole:14/UP1A.231005.007/10754064:user/release-keys".
	for word := range strings.FieldsSeq(wideText(r.bytesAt(info.U32(24)))) {
		if _, rest, found := strings.Cut(word, ":"); found && r.OS == platform.Android && strings.Count(word, "/") == 5 {
			r.Fingerprint = word
			r.OSVersion, _, _ = strings.Cut(rest, "/")
		}
	}
	return nil
}

func (r *reader) readMemory() {
	for entry := range r.list(r.stream(memoryList), 16, "term.dump-memory") {
		r.addMemory(entry.U64(0), location(entry, 8))
	}
	// A full dump lists only the sizes, of ranges that follow one another in the file.
	full := r.stream(memory64List)
	offset := full.U64(8)
	for entry := range full.From(16).First(min(full.U64(0), dump.MaxMappings) * 16).Each(16) {
		r.addMemory(entry.U64(0), dump.Part{Offset: offset, Size: entry.U64(8)})
		offset += entry.U64(8)
	}
}

func (r *reader) addMemory(address uint64, part dump.Part) {
	if part.Offset != 0 {
		r.need(part)
		r.segments = append(r.segments, dump.Segment{Address: address, Part: part})
	}
}
