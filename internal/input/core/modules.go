package core

import (
	"io"
	"slices"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/input/dump"
	"epitaph/internal/message"
	"epitaph/internal/object"
	"epitaph/internal/object/elf"
	"epitaph/internal/platform"
)

// The entries of linux/auxvec.h.
const (
	auxProgramHeaders = 3
	auxLoaderBase     = 7
	auxEntry          = 9
	auxProgramPath    = 31
	auxVDSO           = 33
)

// maxHole is the widest gap between two segments of one module. Old linkers for x86-64 align them to 2 MiB.
const maxHole = 4 << 20

// header is what a module's first page says of it.
type header struct {
	id     crash.ModuleID
	layout object.Layout
}

// headerAt returns nil if the core has no ELF header at an address.
func (r *reader) headerAt(address uint64) *header {
	head := r.memory.Read(address, object.HeadSize)
	if !elf.Is(head) {
		return nil
	}
	part := r.memory.From(address)
	objects, err := elf.Open(object.Source{Reader: io.NewSectionReader(r.file, int64(part.Offset), int64(min(part.Size, dump.MaxPartSize))), Head: head})
	if err != nil || len(objects[0].Layout().Segments) == 0 {
		return nil
	}
	return &header{objects[0].ID(), objects[0].Layout()}
}

// size is how far the module reaches from its first byte.
func (h *header) size() uint64 {
	last := h.layout.Segments[len(h.layout.Segments)-1]
	return min(last.Address+last.Size-h.layout.Start(), crash.MaxModuleSize)
}

// segmentAt returns the last segment that starts in or before the page at an offset from the module's first byte.
func (h *header) segmentAt(offset uint64) (found object.Segment) {
	for _, s := range h.layout.Segments {
		if arch.PageStart(s.Address)-h.layout.Start() <= offset {
			found = s
		}
	}
	return found
}

// findModules makes the memory map, and the images in it.
func (r *reader) findModules() {
	r.mapMemory()
	if len(r.files) == 0 {
		r.readLoaderList()
	} else {
		for rest := r.Mappings; len(rest) > 0; {
			rest = rest[r.addImage(rest):]
		}
	}
	if start := r.auxv[auxVDSO]; start != 0 {
		if i := r.mappingAt(start); i >= 0 {
			r.Mappings[i].Path = "[vdso]"
			r.Dump.Images = append(r.Dump.Images, crash.Mapping{Kind: crash.ImageMapping, Start: crash.At(start), End: r.Mappings[i].End, Path: "[vdso]"})
		}
	}
	if i := r.mappingAt(r.auxv[auxProgramPath]); i >= 0 && r.Mappings[i].Path == "" {
		r.Mappings[i].Path = "[stack]"
	}
	for _, image := range r.Dump.Images { // the kernel keeps 15 characters of the name
		if name := crash.ModuleOf(image.Path); image.Holds(r.auxv[auxEntry]) && strings.HasPrefix(name, r.Process) {
			r.Process = name
		}
	}
	if !slices.ContainsFunc(r.Dump.Images, func(image crash.Mapping) bool { return crash.ModuleOf(image.Path) != "" }) && len(r.Stacks) > 0 {
		dump.Note(r.Crash, message.DumpHasNoModules.Say())
	}
}

// mapMemory joins the segments, which have the permissions, with the files. gdb writes no segment for what it leaves out.
func (r *reader) mapMemory() {
	r.Mappings = slices.Clone(r.files)
	crash.SortMappings(r.Mappings)
	var anonymous []crash.Mapping
	for _, l := range r.loads {
		if i := r.mappingAt(l.Address); i >= 0 {
			r.Mappings[i].Perms = l.perms
		} else {
			anonymous = append(anonymous, crash.Mapping{Start: crash.At(l.Address), End: crash.At(l.end), Perms: l.perms})
		}
	}
	r.Mappings = append(r.Mappings, anonymous...)
	crash.SortMappings(r.Mappings)
}

func (r *reader) mappingAt(address uint64) int { return crash.MappingAt(r.Mappings, address) }

// addImage takes the mappings at the start of a list that are one load of one file, and says how many they are.
func (r *reader) addImage(mappings []crash.Mapping) (count int) {
	first := mappings[0]
	if first.Path == "" {
		return 1
	}
	var h *header
	if first.Offset.Value == 0 || platform.IsArchive(first.Path) {
		h = r.headerAt(first.Start.Value)
	}
	own := []*crash.Mapping{&mappings[0]}
	for count = 1; count < len(mappings) && mappings[count].Start.Value-own[len(own)-1].End.Value < maxHole; count++ {
		if next := &mappings[count]; next.Path != "" {
			if !continues(own, h, next) {
				break
			}
			own = append(own, next)
		}
	}
	image := crash.Mapping{Kind: crash.ImageMapping, Start: first.Start, End: own[len(own)-1].End, Offset: first.Offset, Path: first.Path}
	if h != nil {
		image.BuildID = h.id.Build
		for _, m := range own {
			if m.BuildID = image.BuildID; m.Perms == "" {
				m.Perms = dump.Perms(true, false, h.segmentAt(m.Start.Value-first.Start.Value).Executable)
			}
		}
	}
	if first.Offset.Value != 0 && h == nil && !platform.IsArchive(first.Path) {
		image.Kind = "" // where the module starts is known only from its file
	}
	if slices.ContainsFunc(own, func(m *crash.Mapping) bool { return m.Perms == "" || m.IsExecutable() }) && !platform.IsJIT(crash.ModuleOf(first.Path)) {
		r.Dump.Images = append(r.Dump.Images, image)
	}
	return count
}

// continues reports whether a mapping belongs with those before it. lld maps a small library's first
// page once for each segment, and a process may also map a library to read it, or several from one APK.
func continues(own []*crash.Mapping, h *header, next *crash.Mapping) bool {
	first, last := own[0], own[len(own)-1]
	offset := next.Start.Value - first.Start.Value
	switch {
	case next.Path != first.Path:
		return false
	case h != nil && next.Offset == first.Offset:
		s := h.segmentAt(offset)
		return s.FileOffset < maxPageSize && arch.PageStart(s.Address)-h.layout.Start()-offset < maxPageSize
	case h != nil:
		return offset < h.size()
	case platform.IsArchive(first.Path):
		return next.Start == last.End && next.Offset.Value-last.Offset.Value <= last.End.Value-last.Start.Value
	}
	return next.Offset.Value >= last.Offset.Value
}

// maxPageSize is arm64's largest.
const maxPageSize = 64 << 10
