package minidump

import (
	"encoding/hex"
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/input/dump"
	"epitaph/internal/message"
)

func (r *reader) readModules() {
	const moduleSize, unloadedSize, longestRecord = 108, 24, 1024
	for entry := range r.list(r.stream(moduleList), moduleSize, "term.dump-modules") {
		if image, ok := r.image(entry, r.readUpTo(location(entry, 76), longestRecord)); ok {
			r.Dump.Images = append(r.Dump.Images, image)
		}
	}
	if len(r.Dump.Images) > 0 { // the program comes first
		r.Process = crash.BaseName(r.Dump.Images[0].Path)
	} else {
		dump.Note(r.Crash, message.DumpHasNoModules.Say())
	}
	crash.SortMappings(r.Dump.Images)
	for entry := range sizedList(r.stream(unloadedModules), unloadedSize) {
		if image, ok := r.image(entry, nil); ok {
			r.Dump.Unloaded = append(r.Dump.Unloaded, image)
		}
	}
}

// image reads the fields that a loaded and an unloaded module both start with.
func (r *reader) image(entry, codeView dump.Record) (image crash.Mapping, ok bool) {
	start, size := r.ABI.Wrap(entry.U64(0)), entry.U32(8)
	image = crash.Mapping{Kind: crash.ImageMapping, Start: crash.At(start), End: crash.At(start + size), Path: wideText(r.bytesAt(entry.U32(20)))}
	id := r.identify(codeView)
	if !r.isApple() && !r.isLinux() {
		id.Code = crash.CodeID(uint32(entry.U32(16)), uint32(size))
	}
	if image.SetID(id); image.Path == "linux-gate.so" { // Breakpad's name for it
		image.Path = "[vdso]"
	}
	return image, start+size > start && image.Path != ""
}

// identify reads a CodeView record: "RSDS" with a GUID, an age and a path, or Breakpad's with an ELF build id.
func (r *reader) identify(record dump.Record) crash.ModuleID {
	const guidEnd, pathAt = 20, 24
	switch signature := string(record.First(4)); {
	case signature == "LEpB" && slices.ContainsFunc(record[4:], func(b byte) bool { return b != 0 }):
		return crash.ModuleID{Build: hex.EncodeToString(record[4:])}
	case signature != "RSDS" || len(record) < pathAt:
		return crash.ModuleID{}
	}
	switch id := crash.PDBID([16]byte(record[4:guidEnd]), uint32(record.U32(guidEnd)), record.From(pathAt).Text()); {
	case r.isApple():
		return crash.UUID(id.Build)
	case r.isLinux(): // until 2016, with the first 16 bytes of the build id
		return crash.ModuleID{Debug: id.Debug}
	default:
		return id
	}
}

// readMaps takes /proc/PID/maps where the dump has it, and else the modules with the regions between them.
func (r *reader) readMaps() {
	for line := range strings.Lines(string(r.stream(linuxMaps))) {
		if m, ok := parseMapsLine(line); ok && len(r.Mappings) < dump.MaxMappings {
			r.Mappings = append(r.Mappings, m)
		}
	}
	if len(r.Mappings) > 0 {
		r.joinMaps()
		return
	}
	r.Mappings = slices.Clone(r.Dump.Images)
	// A MINIDUMP_MEMORY_INFO's protection is one of winnt.h's PAGE_ bits.
	const infoSize, committed, readable, writable, executable, guard = 48, 0x1000, 0xee, 0xcc, 0xf0, 0x100
	for entry := range sizedList(r.stream(memoryInfoList), infoSize) {
		start, size, protection := r.ABI.Wrap(entry.U64(0)), entry.U64(24), entry.U32(36)
		if protection&guard != 0 {
			protection = 0
		}
		if entry.U32(32) == committed && start+size > start && crash.MappingAt(r.Dump.Images, start) < 0 {
			perms := dump.Perms(protection&readable != 0, protection&writable != 0, protection&executable != 0)
			r.Mappings = append(r.Mappings, crash.Mapping{Start: crash.At(start), End: crash.At(start + size), Perms: perms})
		}
	}
}

// joinMaps gives each line its module's id, and each module all its lines: lldb records only the first segment's size.
func (r *reader) joinMaps() {
	images := r.Dump.Images
	crash.SortMappings(r.Mappings)
	for i := range images {
		first := crash.MappingAt(r.Mappings, images[i].Start.Value)
		for line := first; first >= 0 && line < len(r.Mappings); line++ {
			m := &r.Mappings[line]
			isNext := i+1 < len(images) && m.Start.Value >= images[i+1].Start.Value
			if isNext || m.Start.Value > images[i].End.Value && m.Path != r.Mappings[first].Path || m.Start.Value-images[i].Start.Value > crash.MaxModuleSize {
				break
			}
			if m.Path == r.Mappings[first].Path && m.Path != "" {
				m.SetID(images[i].ID())
				images[i].End.Value = max(images[i].End.Value, m.End.Value)
			}
		}
	}
}

// parseMapsLine reads "7f51400a5000-7f5140265000 r-xp 00000000 08:01 1835023    /lib/libc-2.23.so".
func parseMapsLine(line string) (m crash.Mapping, ok bool) {
	var fields [5]string
	for i := range fields {
		fields[i], line, _ = strings.Cut(strings.TrimSpace(line), " ")
	}
	start, end, _ := strings.Cut(fields[0], "-")
	m.Start, _ = crash.ParseAddr(start)
	m.End, _ = crash.ParseAddr(end)
	m.Offset, _ = crash.ParseAddr(fields[2])
	m.Perms = dump.Perms(strings.Contains(fields[1], "r"), strings.Contains(fields[1], "w"), strings.Contains(fields[1], "x"))
	m.Path = dump.Record(strings.TrimSpace(line)).Text()
	return m, m.Start.Valid && m.End.Value > m.Start.Value && !m.End.Negative && !m.Offset.Negative
}
