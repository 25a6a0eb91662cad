package core

import (
	"cmp"
	"debug/elf"
	"slices"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
)

// A core with no NT_FILE, as qemu-user writes it, has the dynamic loader's own list (link.h).

const (
	maxLoaded = 4096
	maxPath   = 4096
	// maxDynamicSearch is how much of the program's data is searched for its dynamic segment.
	maxDynamicSearch = 32 << 20
)

// usualLoaders name the loader, whose entry points at a page that is not dumped.
var usualLoaders = map[arch.Arch]string{
	arch.X8664: "/lib64/ld-linux-x86-64.so.2", arch.X86: "/lib/ld-linux.so.2", arch.ARM64: "/lib/ld-linux-aarch64.so.1",
	arch.ARM: "/lib/ld-linux-armhf.so.3", arch.RISCV64: "/lib/ld-linux-riscv64-lp64d.so.1",
}

func (r *reader) readLoaderList() {
	program := r.mappingAt(r.auxv[auxProgramHeaders])
	if program < 0 {
		return
	}
	command, _, _ := strings.Cut(r.CommandLine, " ")
	paths := map[int]string{program: cmp.Or(r.memory.Read(r.auxv[auxProgramPath], maxPath).Text(), command, r.Process)}
	// A link_map has the bias, the path, the dynamic segment and the next entry.
	for entry, count := r.firstLoaded(program), 0; entry != 0 && count < maxLoaded; count++ {
		fields := r.memory.Read(entry, 4*r.word)
		bias, path := r.wordAt(fields, 0), r.memory.Read(r.wordAt(fields, 1), maxPath).Text()
		if path == "" && bias == r.auxv[auxLoaderBase] {
			path = usualLoaders[r.ABI]
		}
		if i := r.mappingAt(bias); count > 0 && i >= 0 && r.Mappings[i].Start.Value == bias && bias != r.auxv[auxVDSO] && path != "" {
			paths[i] = path
		}
		entry = r.wordAt(fields, 3)
	}
	for i := range r.Mappings {
		if paths[i] != "" {
			r.addLoaded(i, paths)
		}
	}
}

// extent returns the index past the last mapping of the module that starts with a given one. It ends with its writable data.
func (r *reader) extent(first int, isAnother func(int) bool) (end int) {
	size := uint64(crash.MaxModuleSize)
	if h := r.headerAt(r.Mappings[first].Start.Value); h != nil {
		size = h.size()
	}
	hasCode := r.Mappings[first].IsExecutable()
	for end = first + 1; end < len(r.Mappings) && !isAnother(end); end++ {
		last, next := r.Mappings[end-1], r.Mappings[end]
		if next.Start.Value-r.Mappings[first].Start.Value >= size || next.Start.Value-last.End.Value >= maxHole || hasCode && strings.Contains(last.Perms, "w") {
			break
		}
		hasCode = hasCode || next.IsExecutable()
	}
	return end
}

func (r *reader) addLoaded(first int, paths map[int]string) {
	own := r.Mappings[first:r.extent(first, func(i int) bool { return paths[i] != "" })]
	image := crash.Mapping{Kind: crash.ImageMapping, Start: own[0].Start, End: own[len(own)-1].End, Path: paths[first]}
	if h := r.headerAt(image.Start.Value); h != nil {
		image.BuildID = h.id.Build
	}
	for i := range own { // the offsets are not the file's, but count from its first byte as those do
		own[i].Path, own[i].BuildID, own[i].Offset = image.Path, image.BuildID, crash.At(own[i].Start.Value-image.Start.Value)
	}
	r.Dump.Images = append(r.Dump.Images, image)
}

// firstLoaded follows the program's DT_DEBUG to r_debug, and that to the list. qemu-user leaves out
// the program's headers where they share a page with code, so the entry is searched for in its data.
func (r *reader) firstLoaded(program int) uint64 {
	word, budget := uint64(r.word), uint64(maxDynamicSearch)
	for _, m := range slices.Clone(r.Mappings[program:r.extent(program, func(int) bool { return false })]) {
		if m.IsExecutable() {
			continue
		}
		size := min(r.memory.From(m.Start.Value).Size, budget)
		budget -= size
		for data := r.memory.Read(m.Start.Value, int(size)); len(data) > 0; data = data.From(word) {
			if elf.DynTag(r.wordAt(data, 0)) != elf.DT_DEBUG {
				continue
			}
			debug := r.memory.Read(r.wordAt(data, 1), 2*r.word)
			version, first := debug.U32(0), r.wordAt(debug, 1)
			// The first entry is the program's: its dynamic segment is here, and no entry comes before it.
			if (version == 1 || version == 2) && m.Holds(r.pointer(first+2*word)) && r.pointer(first+4*word) == 0 {
				return first
			}
		}
	}
	return 0
}
