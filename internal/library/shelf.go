package library

import (
	"slices"
	"sync"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/dwarf"
	"epitaph/internal/object"
)

// Shelf holds all opened files, and keeps Libraries with their indexes as files
// come and go. The zero Shelf is ready. Set must not run beside a lookup.
type Shelf struct {
	mu         sync.Mutex
	files      []*File
	found      []*File
	companions []*File
	byID       map[identity][]*File
	byLayout   map[layout][]*File
	linked     map[*File][]*File // by .gnu_debuglink, filled in a layout at a time

	current  map[*File]*Library
	previous map[*File]*Library // from before Set, to be used again if their files are the same
}

// identity takes the debug id, since Breakpad text may have no more of the build id.
type identity struct {
	abi     arch.Arch
	debugID string
}

// layout is the same in a stripped file and its debug file.
type layout struct {
	abi  arch.Arch
	code object.Range
}

func (f *File) layout() (layout, bool) {
	if linked, ok := As[object.DebugLinked](f); ok {
		code, ok := linked.CodeSegment()
		return layout{f.Arch(), code}, ok
	}
	return layout{}, false
}

// Set replaces the shelf's files.
func (s *Shelf) Set(files []*File) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.companions
	s.files, s.found, s.companions = nil, nil, nil
	s.byID, s.byLayout, s.linked = map[identity][]*File{}, map[layout][]*File{}, map[*File][]*File{}
	for _, f := range files {
		if f.FoundIn == "" {
			s.files = append(s.files, f)
		} else {
			s.found = append(s.found, f)
		}
		if f.IsCompanion() {
			s.companions = append(s.companions, f)
			continue
		}
		if id := (identity{f.Arch(), f.ID().Debug}); id.debugID != "" {
			s.byID[id] = append(s.byID[id], f)
		}
		if key, ok := f.layout(); ok {
			s.byLayout[key] = append(s.byLayout[key], f)
		}
	}
	s.retire(!slices.Equal(before, s.companions))
}

// retire keeps, for Library to check, those libraries whose every file is still here.
func (s *Shelf) retire(companionsChanged bool) {
	present := make(map[*File]bool, len(s.files))
	for _, f := range slices.Concat(s.files, s.found) {
		present[f] = true
	}
	kept, usable := map[*File]*Library{}, map[*Library]bool{}
	for _, libraries := range []map[*File]*Library{s.previous, s.current} {
		for f, l := range libraries {
			if _, checked := usable[l]; !checked {
				stale := companionsChanged && l.usesCompanions.Load()
				usable[l] = !stale && !slices.ContainsFunc(l.sameBuild, func(other *File) bool { return !present[other.host()] })
			}
			if usable[l] {
				kept[f] = l
			}
		}
	}
	s.previous, s.current = kept, map[*File]*Library{}
}

// Found returns the files that were found on this machine.
func (s *Shelf) Found() []*File { return s.found }

// Files returns the files that the user gave.
func (s *Shelf) Files() []*File { return s.files }

// Library returns the library that f makes with the other files of its build and their companions. Each
// gives the same one. f may also be one from File.Embedded.
func (s *Shelf) Library(f *File) *Library {
	s.mu.Lock()
	defer s.mu.Unlock()
	if l := s.current[f]; l != nil {
		return l
	}
	sameBuild := s.sameBuild(f)
	l := s.previous[f]
	if l == nil || !slices.Equal(l.sameBuild, sameBuild) {
		l = newLibrary(s, sameBuild)
	}
	if s.current == nil {
		s.current = map[*File]*Library{}
	}
	for _, other := range sameBuild {
		s.current[other] = l
	}
	return l
}

// sameBuild returns the files of f's build, in an order that does not depend on which of them f is.
func (s *Shelf) sameBuild(f *File) []*File {
	found := map[*File]bool{f: true}
	sameBuild := []*File{f}
	add := func(files []*File) {
		for _, file := range files {
			if !found[file] {
				found[file], sameBuild = true, append(sameBuild, file)
			}
		}
	}
	add(s.sameID(f))
	for _, other := range sameBuild {
		add(s.linkedWith(other))
	}
	if i := slices.IndexFunc(sameBuild, func(other *File) bool { return other.ID().Build != "" }); i > 0 {
		add(s.sameID(sameBuild[i]))
	}
	slices.SortFunc(sameBuild, byPromise)
	return sameBuild
}

func (s *Shelf) sameID(f *File) []*File {
	group := s.byID[identity{f.Arch(), f.ID().Debug}]
	want := f.ID().Build
	for i := 0; want == "" && i < len(group); i++ {
		want = group[i].ID().Build
	}
	return slices.DeleteFunc(slices.Clone(group), func(other *File) bool { return other.ID().Build != "" && other.ID().Build != want })
}

// linkedWith returns the files that .gnu_debuglink ties to f. The CRC decides, so the debug
// file may have any name. As it costs a whole read, it is used only where an id is lacking.
func (s *Shelf) linkedWith(f *File) []*File {
	key, _ := f.layout()
	if group := s.byLayout[key]; len(group) > 1 && slices.ContainsFunc(group, func(f *File) bool { return f.ID().Build == "" }) {
		s.link(group)
	}
	delete(s.byLayout, key)
	return s.linked[f]
}

func (s *Shelf) link(group []*File) {
	wanting := map[uint32][]*File{}
	for _, f := range group {
		if crc, ok := f.Object.(object.DebugLinked).DebugLink(); ok {
			wanting[crc] = append(wanting[crc], f)
		}
	}
	if len(wanting) == 0 {
		return
	}
	families := map[uint32][]*File{}
	for _, debug := range group {
		if debug.Contents() == crash.HasExports {
			continue
		}
		if crc := debug.Object.(object.DebugLinked).Checksum(); wanting[crc] != nil {
			families[crc] = append(families[crc], debug)
		}
	}
	for crc, debugFiles := range families {
		family := slices.Concat(wanting[crc], debugFiles)
		for _, f := range family {
			s.linked[f] = family
		}
	}
}

// splits returns the debug sections of every .dwo and .dwp file.
func (s *Shelf) splits() (objects []*dwarf.Object) {
	for _, f := range s.companions {
		if f.Object.(object.Companion).IsSplit() {
			objects = append(objects, f.Object.(object.DWARFSource).DWARF())
		}
	}
	return objects
}

// supplement returns the dwz file with that id, or nil.
func (s *Shelf) supplement(id string) *File {
	for _, f := range s.companions {
		if f.Object.(object.Companion).Supplements(id) {
			return f
		}
	}
	return nil
}
