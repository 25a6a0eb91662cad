package main

import (
	"debug/macho"
	"strings"
)

// readMachOLayout reads a thin file, or the first slice of a universal one. Its symbols have no sizes.
func readMachOLayout(path string) (*layout, bool) {
	f, err := macho.Open(path)
	if err == nil {
		defer f.Close()
	} else if fat, err := macho.OpenFat(path); err == nil {
		defer fat.Close()
		f = fat.Arches[0].File
	} else {
		return nil, false
	}
	const instructions, debugging, kind, inSection = 0x80000400, 0xe0, 0x0e, 0x0e
	l := &layout{alignment: max(map[macho.Cpu]uint64{macho.CpuArm64: 4, macho.CpuArm: 2}[f.Cpu], 1), named: map[string][]extent{}}
	for _, s := range f.Sections {
		if s.Flags&instructions != 0 && s.Size > 0 {
			l.code = append(l.code, extent{s.Addr, s.Size})
		}
	}
	if f.Symtab == nil {
		return l, true
	}
	for _, s := range f.Symtab.Syms {
		if s.Type&debugging == 0 && s.Type&kind == inSection {
			// debug/macho takes the underscore off a name with a dot in it, which it takes for Go's.
			for _, name := range []string{s.Name, strings.TrimPrefix(s.Name, "_")} {
				l.named[name] = append(l.named[name], extent{address: s.Value})
			}
			l.functions = append(l.functions, extent{address: s.Value})
		}
	}
	return l, true
}
