package main

import (
	"debug/pe"
	"regexp"
	"strings"
)

// readPELayout reads a Windows image's code and its COFF symbols, which have no sizes.
func readPELayout(path string) (*layout, bool) {
	f, err := pe.Open(path)
	if err != nil || f.OptionalHeader == nil {
		return nil, false
	}
	defer f.Close()
	l := &layout{alignment: max(map[uint16]uint64{pe.IMAGE_FILE_MACHINE_ARM64: 4}[f.Machine], 1), named: map[string][]extent{}, isX86PE: f.Machine == pe.IMAGE_FILE_MACHINE_I386}
	var base uint64
	switch header := f.OptionalHeader.(type) {
	case *pe.OptionalHeader32:
		base = uint64(header.ImageBase)
	case *pe.OptionalHeader64:
		base = header.ImageBase
	}
	for _, s := range f.Sections {
		if l.sections = append(l.sections, base+uint64(s.VirtualAddress)); s.Characteristics&pe.IMAGE_SCN_CNT_CODE != 0 {
			l.code = append(l.code, extent{base + uint64(s.VirtualAddress), uint64(s.VirtualSize)})
		}
	}
	for _, s := range f.Symbols {
		if !strings.HasPrefix(s.Name, ".") {
			l.addPlaced(s.Name, int(s.SectionNumber), uint64(s.Value), 0)
		}
	}
	return l, true
}

var decoration = regexp.MustCompile(`^[_@]([^@]*)(?:@\d+)?$`)

func (l *layout) addPlaced(name string, section int, offset, size uint64) {
	if section < 1 || section > len(l.sections) {
		return
	}
	e := extent{l.sections[section-1] + offset, size}
	l.functions, l.named[name] = append(l.functions, e), append(l.named[name], e)
	if m := decoration.FindStringSubmatch(name); m != nil && l.isX86PE {
		l.named[m[1]] = append(l.named[m[1]], e)
	}
}
