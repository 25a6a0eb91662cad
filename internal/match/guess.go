package match

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/library"
	"epitaph/internal/message"
	"epitaph/internal/narrow"
	"epitaph/internal/platform"
)

// guess is a library that frames may be in though the log does not name it.
type guess struct {
	file   *library.File
	module string
	forced bool
	base   crash.Addr // from the user
	// rivals is how many files, with this one, were given as directly or more so.
	rivals int
}

// needsGuess reports whether any library may hold the group's frames, or each frame another.
func (g *group) needsGuess(choices crash.Choices) bool {
	_, isChosen := chosen(choices.Files, g)
	return g.isUnnamed() || platform.IsArchive(g.Name) && g.ID.IsZero() && !g.ArchiveOffset.Valid && !isChosen
}

// claimUnnamed finds the libraries of the frames that name no module, or only an APK.
func (m *matcher) claimUnnamed(p *process) {
	for _, g := range slices.Clone(p.groups) {
		switch {
		case !g.needsGuess(m.Choices):
		case g.observed[0].Basis == crash.Bare:
			m.matchBare(g)
		case g.isUnnamed():
			m.claimAbsolute(g)
		default:
			g.Status = crash.Missing
			m.distribute(g, m.tryInArchive)
		}
	}
	p.groups = slices.DeleteFunc(p.groups, func(g *group) bool { return len(g.observed) == 0 })
}

// matchBare gives a bare list of addresses to the library that the user chose, or to the only one.
func (m *matcher) matchBare(g *group) {
	if name, ok := chosen(m.Choices.Files, g); ok {
		m.force(g, name)
		return
	}
	guesses := m.listGuesses()
	guesses = narrow.To(guesses, func(u guess) bool { return u.forced })
	guesses = narrow.To(guesses, func(u guess) bool { return u.base.Valid })
	switch {
	case len(m.files.linked) == 0:
		g.fail(crash.Missing, message.BareNeedsFile.Say())
	case len(guesses) != 1 || len(m.files.linked) > maxGuessedFiles && !guesses[0].forced:
		g.fail(crash.Ambiguous, message.BareNeedsChoice.With(message.Args{message.Module: crash.Unnamed}))
		for _, f := range m.files.linked[:min(len(m.files.linked), maxListedFiles)] {
			g.note(fileVerdict{file: f, why: message.OneOfSeveral.Say()})
		}
	default:
		if u := guesses[0]; u.forced || u.base.Valid {
			g.Key = u.module
		}
		match := crash.ByName
		if g.process.IsLookup() {
			match = crash.AsGiven
		}
		if g.use(m.try(g, guesses[0].file, true), match); guesses[0].forced {
			g.Match = crash.Forced
		}
	}
}

// listGuesses returns the libraries to try on frames that name none: those that
// the user chose or gave an address for, those given by name, and then those of each folder, the
// smallest first. Of a folder with too many it takes the executables.
func (m *matcher) listGuesses() []guess {
	if m.guesses != nil {
		return m.guesses
	}
	m.guesses = []guess{}
	taken, rivals := map[*code]bool{}, 1
	add := func(files []*library.File, module string, forced bool) {
		for _, f := range m.libraries(files) {
			u := guess{rivals: rivals, file: f, module: cmp.Or(module, moduleName(f)), forced: forced, base: m.Choices.Bases[module]}
			if _, replaced := m.Choices.Files[u.module]; !taken[m.code(f)] && (forced || !replaced) {
				taken[m.code(f)] = true
				m.guesses = append(m.guesses, u)
			}
		}
	}
	for _, module := range slices.Sorted(maps.Keys(m.Choices.Files)) {
		add(m.files.chosenAs(m.Choices.Files[module]), module, true)
	}
	for _, module := range slices.Sorted(maps.Keys(m.Choices.Bases)) {
		add(m.files.withName(module, true), module, false)
	}
	named, folders := m.drops()
	rivals = len(named)
	add(named, "", false)
	room := maxGuessedFiles
	for _, files := range folders {
		if len(files) > room {
			files = slices.DeleteFunc(files, func(f *library.File) bool { return strings.Contains(crash.BaseName(f.Name), ".so") })
			m.unguessed = true
		}
		if len(files) <= room {
			room, rivals = room-len(files), rivals+len(files)
			add(files, "", false)
		}
	}
	if base := m.Choices.Bases[crash.Unnamed]; base.Valid && len(m.guesses) == 1 {
		m.guesses[0].base = base
	}
	return m.guesses
}

// drops returns the modules' files that were given one by one, and those of each folder or archive, the smallest first.
func (m *matcher) drops() (named []*library.File, folders [][]*library.File) {
	if m.Drops == nil {
		return nil, [][]*library.File{slices.Clone(m.files.linked)}
	}
	for _, drop := range m.Drops {
		if files := slices.DeleteFunc(slices.Clone(drop), isNoModule); len(files) == 1 {
			named = append(named, files...)
		} else {
			folders = append(folders, files)
		}
	}
	slices.SortStableFunc(folders, func(a, b []*library.File) int { return len(a) - len(b) })
	return named, folders
}

func moduleName(f *library.File) string {
	return cmp.Or(f.ModuleName(), platform.TrimExtensions(crash.BaseName(f.Name)))
}

func (g *group) dropClaimed() {
	g.observed = slices.DeleteFunc(g.observed, func(o *observedFrame) bool { return o.group != g })
}

// distribute tries each guess on a group's frames, and makes a group of its own
// for each library that holds some. Builds that claim the same frames compete.
func (m *matcher) distribute(g *group, try func(*group, guess) *candidate) {
	if len(g.observed) == 0 {
		return
	}
	var candidates []*candidate
	guesses := map[*candidate]guess{}
	for _, u := range m.listGuesses() {
		if g.hasOtherABI(u.file) && !u.forced || g.process.hasSettled(u.module) {
			continue
		}
		if cand := try(g, u); cand != nil && len(cand.placed) > 0 {
			candidates, guesses[cand] = append(candidates, cand), u
		}
	}
	slices.SortStableFunc(candidates, func(a, b *candidate) int { return cmp.Compare(b.points, a.points) })
	for len(candidates) > 0 {
		first := narrow.To(candidates, func(cand *candidate) bool { return guesses[cand].forced })[0]
		rivals := narrow.To(candidates, first.overlaps)
		candidates = slices.DeleteFunc(candidates, first.overlaps)
		claim := g.process.newGroup(guesses[first].module)
		if guesses[first].forced {
			claim.use(first, crash.Forced)
		} else {
			claim.choose(rivals)
		}
		if claim.accepted != nil {
			claim.Name = guesses[claim.accepted].module
			claim.Key = claim.Name
		}
		claim.Owner = platform.OwnerOf(claim.Name, "")
		for _, pf := range cmp.Or(claim.accepted, first).placed {
			claim.add(pf.observed)
		}
	}
	g.dropClaimed()
}

func (cand *candidate) overlaps(other *candidate) bool {
	return slices.ContainsFunc(cand.placed, func(pf *placedFrame) bool { return other.placeOf[pf.observed] != nil })
}

// hasSettled reports whether the log names this module, and its file was refused or its place is known.
func (p *process) hasSettled(module string) bool {
	name := platform.ParseName(module)
	return slices.ContainsFunc(p.groups, func(g *group) bool {
		if g.Name == "" || !name.Agrees(platform.ParseName(g.Name)) {
			return false
		}
		if g.accepted == nil {
			return g.Status == crash.Mismatch
		}
		_, _, isPlaced := g.bias()
		return isPlaced
	})
}

// tryInArchive finds the frames of a bare APK that are in a library. One APK
// stands for several, so a frame needs proof of its own unless all of them fit.
func (m *matcher) tryInArchive(g *group, u guess) *candidate {
	all := m.try(g, u.file, false)
	allFit := all.fitsWell()
	proved := &group{Module: g.Module, process: g.process}
	for _, pf := range all.placed {
		if pf.proved || allFit && pf.isPlaced() && pf.role != crash.Exact {
			proved.observed = append(proved.observed, pf.observed)
		}
	}
	if cand := m.try(proved, u.file, false); !cand.refused() || u.forced {
		return cand
	}
	return nil
}
