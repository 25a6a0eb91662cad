package match

import (
	"unique"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
)

// Builds is what a located crash names, in eight bytes for each module: most are the same from crash to crash.
type Builds []unique.Handle[peer]

type peer struct {
	name, path    string
	id            crash.ModuleID
	archiveOffset crash.Addr
	owner         crash.Owner
	arch          arch.Arch
	hasFrames     bool
}

// BuildsOf keeps nothing else of the crash.
func BuildsOf(c *crash.Crash) Builds {
	hasFrames := map[*crash.Module]bool{}
	for f := range c.AllFrames {
		hasFrames[f.Place.Module] = true
	}
	builds := make(Builds, len(c.Modules))
	for i, m := range c.Modules {
		builds[i] = unique.Make(peer{m.Name, m.Path, m.ID, m.ArchiveOffset, m.Owner, c.Arch, hasFrames[m]})
	}
	return builds
}

// Peers are the builds that all the crashes of a report name. With them, its crashes get the same keys a few at a time as all at once.
type Peers struct {
	named, frameless []*group
	seen             map[unique.Handle[peer]]bool
}

// Add takes in one crash's builds, and returns the modules that are new.
func (p *Peers) Add(builds Builds) (fresh []*crash.Module) {
	if p.seen == nil {
		p.seen = map[unique.Handle[peer]]bool{}
	}
	for _, handle := range builds {
		if p.seen[handle] {
			continue
		}
		b := handle.Value()
		module := &crash.Module{Name: b.name, Path: b.path, ID: b.id, ArchiveOffset: b.archiveOffset, Owner: b.owner}
		g := &group{Module: module, process: &process{Crash: &crash.Crash{Arch: b.arch}}}
		p.seen[handle], fresh = true, append(fresh, module)
		if b.hasFrames {
			p.named = append(p.named, g)
		} else {
			p.frameless = append(p.frameless, g)
		}
	}
	return fresh
}
