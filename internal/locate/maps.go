package locate

import (
	"cmp"
	"slices"
	"sort"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/platform"
)

// memoryMap is what a log says of where modules lay.
type memoryMap struct {
	regions []region // by start
	// ids holds each path's id, or a zero one where a path has several, as an APK does.
	ids map[string]crash.ModuleID
	// modules holds what frames call each path: they have the SONAME where the maps have the file.
	modules map[string]string
}

// region is a mapping, and what an address in it is best counted from.
type region struct {
	*crash.Mapping
	basis  crash.Basis
	origin uint64
}

func newMemoryMap(c *crash.Crash) *memoryMap {
	m := &memoryMap{ids: map[string]crash.ModuleID{}, modules: map[string]string{}, regions: make([]region, 0, len(c.Mappings))}
	hasData := map[string]bool{}
	for i := range c.Mappings {
		mapping := &c.Mappings[i]
		if mapping.Start.Valid {
			m.regions = append(m.regions, region{Mapping: mapping})
		}
		if mapping.Perms != "" && !mapping.IsExecutable() {
			hasData[mapping.Path] = true
		}
		if id := mapping.ID(); !id.IsZero() {
			if known, seen := m.ids[mapping.Path]; seen && known != id {
				id = crash.ModuleID{}
			}
			m.ids[mapping.Path] = id
		}
	}
	slices.SortStableFunc(m.regions, func(a, b region) int { return cmp.Compare(a.Start.Value, b.Start.Value) })
	headers := map[string]crash.Addr{} // the latest mapping of each file's first page
	for i := range m.regions {
		r := &m.regions[i]
		r.chooseOrigin(headers[r.Path], hasData[r.Path])
		if r.Offset.Value == 0 {
			headers[r.Path] = r.Start
		}
	}
	for f := range c.Frames {
		if f.Place.IsAbsolute() && f.Module != "" {
			if r := m.holding(f, false); r != nil && crash.ModuleOf(r.Path) != "" && !platform.IsArchive(r.Path) {
				m.modules[r.Path] = f.Module
			}
		}
	}
	return m
}

// chooseOrigin counts from the module's first byte where the maps show it, since
// debug files and Breakpad text do not record file offsets. An offset of 0 alone
// does not show it: lld maps a small library's first page once for each segment.
func (r *region) chooseOrigin(header crash.Addr, mapsAreWhole bool) {
	r.basis, r.origin = crash.ImageRelative, r.Start.Value
	switch {
	case r.Kind == crash.ImageMapping:
	case r.Kind == crash.TextMapping:
		if (r.Start.Value|r.End.Value)%arch.PageSize != 0 {
			r.basis = crash.TextRelative
		}
	case r.Kind == crash.CodeMapping || platform.IsArchive(r.Path):
		r.basis = crash.CodeRelative
	case header.Valid && r.Start.Value-header.Value < crash.MaxModuleSize:
		r.origin = header.Value
	case r.Offset.Value != 0 || !mapsAreWhole:
		r.basis, r.origin = crash.FileOffset, r.Start.Value-r.Offset.Value
	}
}

// place adds to a frame what the maps say of it.
func (m *memoryMap) place(f *located) {
	p := &f.Place
	if f.id.IsZero() && p.Name != "" && !platform.IsArchive(p.Name) {
		f.id = m.ids[f.path]
	}
	if p.IsRelative() || !p.Absolute.Valid {
		return
	}
	r := m.holding(f.Frame, f.isDart())
	if r == nil {
		return
	}
	if p.Name == "" && !f.isDart() && f.id.IsZero() && r.BuildID == "" && crash.ModuleOf(r.Path) == "" {
		p.Fileless = true
		return
	}
	p.Basis, p.Address = r.basis, crash.At(p.Absolute.Value-r.origin)
	p.Name, f.path = cmp.Or(p.Name, m.modules[r.Path], crash.ModuleOf(r.Path)), cmp.Or(f.path, r.Path)
	if f.id.IsZero() {
		f.id = r.ID()
	}
	if platform.IsArchive(r.Path) {
		p.MapOffset = r.Offset
	}
}

// holding returns the region of a frame's absolute address, or nil. A region
// whose end is not given holds only frames of its own module, unless anyModule is set.
func (m *memoryMap) holding(f *crash.Frame, anyModule bool) *region {
	address := f.Place.Absolute.Value
	if f.Role == crash.Return {
		address-- // a call may be a mapping's last instruction
	}
	i := sort.Search(len(m.regions), func(i int) bool { return m.regions[i].Start.Value > address }) - 1
	if i < 0 {
		return nil
	}
	r := &m.regions[i]
	if r.End.Valid && address < r.End.Value {
		return r
	}
	if !r.End.Valid && address-r.Start.Value < crash.MaxModuleSize && (crash.ModuleOf(r.Path) == f.Place.Name || anyModule) {
		return r
	}
	return nil
}
