package locate

import (
	"epitaph/internal/crash"
	"epitaph/internal/platform"
)

// build is what tells one module of a process from another.
type build struct {
	name string
	id   crash.ModuleID
	// offset picks the library where the module is an APK.
	offset crash.Addr
	// owner tells an app's library from the system's of the same name.
	owner crash.Owner
}

func (f *located) build() build {
	b := build{name: f.Place.Name, id: f.id, owner: f.owner}
	if b.name == "" {
		b.owner = "" // it was found for a library that may not be at hand now
	}
	if f.isDart() {
		b.name = platform.DartModule
	}
	if platform.IsArchive(b.name) {
		b.offset = f.Place.MapOffset
	}
	return b
}

// listModules puts each frame that could be in a file in a module, and adds those that only the maps have.
func listModules(frames []*located, maps *memoryMap) []*crash.Module {
	modules, byBuild, ids := []*crash.Module{}, map[build]*crash.Module{}, soleIDs(frames)
	for _, f := range frames {
		if f.Place.Fileless || f.Place.Name == "" && !f.Place.Address.Valid {
			continue
		}
		b := f.build()
		if b.id.IsZero() {
			b.id = ids[b]
		}
		if byBuild[b] == nil {
			byBuild[b] = &crash.Module{Name: b.name, Path: f.path, ID: b.id, ArchiveOffset: b.offset, Owner: b.owner, Language: f.language}
			modules = append(modules, byBuild[b])
		}
		f.Place.Module = byBuild[b]
	}
	return maps.addModules(modules)
}

// soleIDs returns the id of each module that has one on some frames and none on others.
func soleIDs(frames []*located) map[build]crash.ModuleID {
	ids := map[build]crash.ModuleID{}
	for _, f := range frames {
		b := f.build()
		if f.id.IsZero() || b.name == "" || platform.IsArchive(b.name) && !b.offset.Valid {
			continue
		}
		b.id = crash.ModuleID{}
		if id, seen := ids[b]; !seen {
			ids[b] = f.id
		} else if id != f.id {
			ids[b] = crash.ModuleID{}
		}
	}
	return ids
}

// addModules gives the modules their bounds, and appends one for each other file whose code is mapped.
func (m *memoryMap) addModules(modules []*crash.Module) []*crash.Module {
	byPath := map[string]*crash.Module{}
	for _, module := range modules {
		byPath[module.Path] = module
	}
	for _, r := range m.regions {
		if r.Perms != "" && !r.IsExecutable() {
			continue
		}
		name := crash.ModuleOf(r.Path)
		if name == "" || platform.IsArchive(name) || platform.IsJIT(name) {
			continue
		}
		module := byPath[r.Path]
		if module == nil {
			module = &crash.Module{Name: name, Path: r.Path, ID: m.ids[r.Path], Owner: platform.OwnerOf(name, r.Path)}
			modules, byPath[r.Path] = append(modules, module), module
		}
		if r.basis == crash.ImageRelative && (!module.Start.Valid || module.Start.Value == r.origin) {
			module.Start, module.End = crash.At(r.origin), r.End
		}
	}
	return modules
}
