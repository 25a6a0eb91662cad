package match

import (
	"cmp"
	"fmt"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/platform"
)

// build is what tells apart the modules of one name in a report.
type build struct {
	name   string
	id     crash.ModuleID
	offset crash.Addr
	arch   arch.Arch
	owner  crash.Owner
}

// assignKeys names each build after its module, and adds what tells it from
// other builds of that name. Keys depend on the logs alone, so a choice keeps
// its meaning as files come and go.
func assignKeys(groups []*group) {
	// A log that does not tell its ABI is taken to mean the build that the others name.
	arches := map[string]arch.Arch{}
	for _, g := range groups {
		arches[g.Name] = cmp.Or(arches[g.Name], g.process.Arch)
	}
	buildOf := func(g *group) build {
		if !g.ID.IsZero() || g.Name == "" {
			return build{name: g.Name, id: g.ID}
		}
		return build{g.Name, g.ID, g.ArchiveOffset, cmp.Or(g.process.Arch, arches[g.Name]), g.Owner}
	}
	builds, keys := map[string][]build{}, map[build]string{}
	for _, g := range groups {
		if b := buildOf(g); keys[b] == "" {
			keys[b], builds[b.name] = cmp.Or(b.name, crash.Unnamed), append(builds[b.name], b)
		}
	}
	for _, namesakes := range builds {
		taken := map[string]int{}
		for _, b := range namesakes {
			if len(namesakes) == 1 || b == (build{}) {
				continue
			}
			id := b.id.String()
			keys[b] += crash.KeySeparator + cmp.Or(id[:min(8, len(id))], b.offset.String(), string(b.owner), string(b.arch), "no-id")
			taken[keys[b]]++
			if n := taken[keys[b]]; n > 1 {
				keys[b] += fmt.Sprintf("-%d", n)
			}
		}
	}
	for _, g := range groups {
		g.Key = keys[buildOf(g)]
	}
}

// joinArchived lists the frames that name only an APK with those that name the same library in it.
func joinArchived(groups []*group) {
	type use struct {
		*code
		id crash.ModuleID
	}
	keys := map[use]string{}
	for _, inArchive := range []bool{false, true} {
		for _, g := range groups {
			if g.accepted == nil || g.Match == crash.Forced || platform.IsArchive(crash.ModuleOfKey(g.Key)) != inArchive {
				continue
			}
			if u := (use{g.accepted.code, g.ID}); inArchive {
				g.Key = cmp.Or(keys[u], g.Key)
			} else {
				keys[u] = cmp.Or(keys[u], g.Key)
			}
		}
	}
}
