package match

import "epitaph/internal/crash"

// Peers are the builds that all the crashes of a report name. With them, its crashes get the same keys a few at a time as all at once.
type Peers struct {
	named, frameless []*group
	seen             map[peer]bool
}

type peer struct {
	build
	hasFrames bool
}

// Add takes in a located crash, and keeps nothing of it.
func (p *Peers) Add(c *crash.Crash) {
	if p.seen == nil {
		p.seen = map[peer]bool{}
	}
	all := newProcess(c)
	standIn := &process{Crash: &crash.Crash{Arch: c.Arch}}
	add := func(list *[]*group, groups []*group, hasFrames bool) {
		for _, g := range groups {
			if b := (peer{build{g.Name, g.ID, g.ArchiveOffset, c.Arch, g.Owner}, hasFrames}); !p.seen[b] {
				module := *g.Module
				p.seen[b], *list = true, append(*list, &group{Module: &module, process: standIn})
			}
		}
	}
	add(&p.named, all.groups, true)
	add(&p.frameless, all.frameless, false)
}
