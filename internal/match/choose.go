package match

import (
	"cmp"
	"slices"

	"epitaph/internal/crash"
	"epitaph/internal/library"
	"epitaph/internal/message"
	"epitaph/internal/narrow"
	"epitaph/internal/platform"
)

// matchModules finds the file of each module that a crash names.
func (m *matcher) matchModules(p *process) {
	// A file with the right id tells the ABI, where the log does not.
	for _, g := range p.groups {
		if files := m.files.withID(g.ID); p.Arch == "" && len(files) > 0 {
			p.Arch = files[0].Arch()
		}
	}
	for _, g := range p.groups {
		if !g.needsGuess(m.Choices) {
			m.match(g)
		}
	}
}

func (m *matcher) match(g *group) {
	if name, ok := chosen(m.Choices.Files, g); ok {
		m.force(g, name)
	} else if !m.matchByID(g) {
		files := m.namesakes(g)
		if len(files) == 0 {
			files = slices.Concat(m.anyNamed(g), m.sameAsDumped(g), m.bundleFiles(g))
		}
		if len(files) == 0 && platform.IsArchive(g.Name) && g.ID.IsZero() {
			files = m.fittingWell(g)
		}
		m.matchByName(g, files)
	}
}

// fittingWell returns the libraries whose code alone shows that they may be the one at an offset in an APK.
func (m *matcher) fittingWell(g *group) (files []*library.File) {
	for _, u := range m.listGuesses() {
		if !g.hasOtherABI(u.file) && m.try(g, u.file, false).fitsWell() {
			files = append(files, u.file)
		}
	}
	return files
}

// force uses the file that the user named, whatever the checks say.
func (m *matcher) force(g *group, name string) {
	files := m.files.chosenAs(name)
	if len(files) > 1 { // an archive or a folder, or a name that each ABI has
		namesakes := slices.Concat(m.files.withID(g.ID), m.namesakes(g))
		files = narrow.To(files, func(f *library.File) bool { return slices.Contains(namesakes, f) })
		files = narrow.To(files, func(f *library.File) bool { return !g.hasOtherABI(f) })
	}
	files = m.libraries(files)
	args := message.Args{message.File: name, message.Module: g.Key, message.Count: len(files)}
	switch len(files) {
	case 0:
		g.fail(crash.Missing, message.ChosenFileAbsent.With(args))
	case 1:
		g.use(m.try(g, files[0], true), crash.Forced)
	default:
		g.fail(crash.Ambiguous, message.ChosenFileUnclear.With(args))
	}
	m.listOthers(g, m.files.byStem[platform.ParseName(g.Name).Stem])
}

func (m *matcher) matchByID(g *group) bool {
	sameBuild := narrow.To(m.files.withID(g.ID), func(f *library.File) bool { return f.Arch() == g.process.Arch })
	if len(sameBuild) == 0 {
		sameBuild = m.withCodeID(g)
	}
	files := m.libraries(sameBuild)
	if len(files) == 0 {
		return false
	}
	richest := slices.MaxFunc(files, func(a, b *library.File) int {
		return cmp.Compare(m.code(a).Contents().Rank(), m.code(b).Contents().Rank())
	})
	g.use(m.try(g, richest, true), crash.ByBuildID)
	m.listOthers(g, sameBuild)
	m.listOthers(g, m.files.windowsNamed(g.Name))
	m.listOthers(g, m.files.byStem[platform.ParseName(g.Name).Stem])
	return true
}

// namesakes returns the files that have a group's name, or lie at its offset in an APK.
func (m *matcher) namesakes(g *group) []*library.File {
	if g.process.OS == platform.Windows {
		if files := m.files.windowsNamed(g.Name); len(files) > 0 {
			return files
		}
	}
	if !platform.IsArchive(g.Name) {
		return m.files.withName(g.Name, g.Owner == "" && g.ID.IsZero())
	}
	if !g.ArchiveOffset.Valid {
		return nil
	}
	entries := entriesAt(m.Containers, g.Name, g.ArchiveOffset.Value)
	files := slices.Clone(entries)
	for _, entry := range entries {
		if entry.ID().Build == "" { // then only its name leads to the unstripped copy
			files = append(files, m.files.withName(crash.BaseName(entry.Name), false)...)
		}
	}
	return files
}

// matchByName chooses among files where the log or the file has no id to go by.
func (m *matcher) matchByName(g *group, files []*library.File) {
	var open []*library.File
	var refusal message.Message
	var refusalRank int
	refuse := func(f *library.File, why message.Message, rank int) {
		g.note(fileVerdict{file: f, why: why, otherBuild: true})
		if rank > refusalRank {
			refusal, refusalRank = why, rank
		}
	}
	// The refusal that is shown is that of the file which came closest.
	const otherABI, otherID, otherCode, sameCode = 1, 2, 3, 4
	compared := 0
	for _, f := range files {
		switch {
		case g.hasOtherABI(f):
			refuse(f, g.otherABI(f), otherABI)
		case !g.hasOtherID(f):
			open = append(open, f)
		case compared < fewFiles && m.codeFits(g, f):
			refuse(f, message.OtherIDSameCode.With(g.idArgs(f)), sameCode)
		case compared < maxListedFiles:
			compared++
			refuse(f, message.OtherBuild.With(g.idArgs(f)), otherID)
		}
	}
	var tried, candidates []*candidate
	for _, f := range m.libraries(open) {
		tried = append(tried, m.try(g, f, false))
	}
	for _, cand := range tried {
		cand.judgeByImages(tried)
		if cand.judgeByBinaries(g, tried); cand.refused() {
			refuse(cand.file, cand.against, otherCode)
		} else {
			candidates = append(candidates, cand)
		}
	}
	switch {
	case len(candidates) > 0:
		g.choose(candidates)
	case refusalRank > 0:
		g.fail(crash.Mismatch, refusal)
	default:
		g.Status = crash.Missing
	}
	m.listOthers(g, open)
}

// judgeByBinaries refuses a debug file, which has no code to check, by the binaries that were tried with it.
// With no ids, only the end of the code tells which of them it was split from.
func (cand *candidate) judgeByBinaries(g *group, tried []*candidate) {
	end := cand.codeEnd()
	if cand.HasCode() || cand.refused() || end == 0 || cand.Layout().IsPE {
		return
	}
	var witness *candidate
	for _, binary := range tried {
		switch endsAlike := binary.codeEnd() == end; {
		case !binary.HasCode() || binary.Arch() != cand.Arch():
		case endsAlike && !binary.refused():
			return
		case endsAlike || binary.fits():
			witness = binary
		}
	}
	if witness != nil {
		sentence := message.NotItsDebugFile
		if witness.refused() {
			sentence = message.DebugFileOfRefused
		}
		cand.against = sentence.With(message.Args{message.File: cand.file.Name, message.OtherFile: witness.file.Name, message.Module: g.Key})
	}
}

func (c *code) codeEnd() uint64 {
	segment, _ := c.codeSegment()
	return segment.Address + segment.Size
}

func (m *matcher) codeFits(g *group, f *library.File) bool {
	return len(g.observed) > 1 && m.try(g, f, false).fits()
}

func (g *group) hasOtherABI(f *library.File) bool {
	return g.process.Arch != "" && f.Arch() != "" && f.Arch() != g.process.Arch
}

func (g *group) otherABI(f *library.File) message.Message {
	return message.WrongABI.With(message.Args{message.File: f.Name, message.ABI: g.process.Arch, message.OtherABI: f.Arch(), message.Term: platform.ABIFolder(g.process.Arch)})
}

// hasOtherID is asked only of files that do not have the group's id.
func (g *group) hasOtherID(f *library.File) bool {
	if g.ID.IsWindows() && f.ID().IsWindows() {
		return compareWindowsIDs(g.ID, f.ID()) == no
	}
	return !g.ID.IsZero() && (f.ID().Build != "" || f.ID().Debug != "")
}

func (g *group) idArgs(f *library.File) message.Args {
	if g.ID.IsWindows() && f.ID().IsWindows() {
		wanted, id := windowsIDs(g.ID, f.ID())
		return message.Args{message.File: f.Name, message.Module: g.Key, message.BuildID: wanted, message.OtherBuildID: id}
	}
	id := cmp.Or(f.ID().Build, f.ID().Debug)
	if g.ID.Build == "" {
		id = cmp.Or(f.ID().Debug, id)
	}
	return message.Args{message.File: f.Name, message.Module: g.Key, message.BuildID: g.ID.String(), message.OtherBuildID: id}
}

// libraries returns one file of each library among the files.
func (m *matcher) libraries(files []*library.File) []*library.File {
	var distinct []*library.File
	seen := map[*code]bool{}
	for _, f := range files {
		if c := m.code(f); !seen[c] {
			seen[c] = true
			distinct = append(distinct, c.Files()[0])
		}
	}
	return distinct
}

// choose accepts the best of the candidates that were not refused, unless several are as good and disagree.
func (g *group) choose(all []*candidate) {
	candidates := narrow.To(all, func(cand *candidate) bool { return !cand.unsolved() })
	candidates = narrow.To(candidates, func(cand *candidate) bool {
		return !slices.ContainsFunc(candidates, func(other *candidate) bool { return other.outranks(cand) })
	})
	richest := slices.MaxFunc(candidates, func(a, b *candidate) int { return cmp.Compare(a.Contents().Rank(), b.Contents().Rank()) }).Contents().Rank()
	candidates = narrow.To(candidates, func(cand *candidate) bool { return cand.Contents().Rank() == richest })
	if len(candidates) > 1 && !slices.ContainsFunc(candidates, func(cand *candidate) bool { return !cand.HasCode() }) {
		candidates = narrow.To(candidates, func(cand *candidate) bool { return cand.explainsSignal() != no })
		candidates = narrow.To(candidates, func(cand *candidate) bool { return cand.explainsSignal() == yes })
	}
	best := slices.MaxFunc(candidates, func(a, b *candidate) int { return cmp.Compare(a.points, b.points) })

	switch {
	case slices.ContainsFunc(candidates, best.disagrees):
		args := message.Args{message.Module: g.Key, message.Count: len(candidates), message.File: candidates[0].file.Name, message.OtherFile: candidates[1].file.Name}
		g.fail(crash.Ambiguous, message.SeveralFit.With(args))
		for _, cand := range candidates {
			g.note(fileVerdict{file: cand.file, why: message.OneOfSeveral.Say(), contents: cand.Contents()})
		}
	case best.fits():
		g.use(best, crash.ByEvidence)
	default:
		g.use(best, crash.ByName)
	}
	best.doubtFault()
	for _, cand := range all {
		why := message.FitsLessWell
		switch {
		case slices.Contains(candidates, cand):
			why = message.SameAnswers
		case cand.Contents().Rank() < richest:
			why = message.Poorer
		}
		g.note(fileVerdict{file: cand.file, why: why.Say(), contents: cand.Contents()})
	}
}

// outranks reports whether a candidate fits clearly better than another. A stripped
// file scores less than its own debug file, and that has no code to check, so
// points count only against a file that is no richer or is known to be another build.
func (cand *candidate) outranks(other *candidate) bool {
	if cand.points < other.points+enoughPoints {
		return false
	}
	isOtherBuild := cand.BuildID() != "" && other.BuildID() != ""
	return cand.Contents().Rank() >= other.Contents().Rank() || isOtherBuild && cand.fits() && !other.fits()
}

// disagrees reports whether two libraries give a frame different functions or lines.
func (cand *candidate) disagrees(other *candidate) bool {
	if cand == other {
		return false
	}
	var ours, theirs []uint64
	for _, pf := range cand.placed {
		if match := other.placeOf[pf.observed]; match != nil && pf.isPlaced() && match.isPlaced() {
			ours, theirs = append(ours, cand.lookupAddress(pf)), append(theirs, other.lookupAddress(match))
		}
	}
	return !slices.EqualFunc(cand.Lookup(ours), other.Lookup(theirs), func(a, b library.Answer) bool {
		return slices.EqualFunc(a.Locations, b.Locations, func(a, b crash.Location) bool {
			return a.Symbol == b.Symbol && a.Line == b.Line && crash.BaseName(a.File) == crash.BaseName(b.File)
		})
	})
}
