package match

import (
	"cmp"
	"slices"

	"epitaph/internal/crash"
	"epitaph/internal/library"
	"epitaph/internal/message"
	"epitaph/internal/platform"
)

// fileVerdict is why a file was used for a group, or why not.
type fileVerdict struct {
	file *library.File
	used bool
	// otherBuild is set if an id or the code refutes the file.
	otherBuild bool
	why        message.Message
	// contents is empty for a file that was read no further than its header.
	contents crash.Contents
}

var (
	usedBy = map[crash.Match]message.Key{
		crash.ByBuildID: message.UsedByID, crash.ByEvidence: message.UsedByEvidence, crash.ByName: message.UsedByName, crash.Forced: message.UsedByChoice,
		crash.AsGiven: message.UsedAsGiven,
	}
	caveats = map[crash.Match]message.Key{crash.ByName: message.Unchecked, crash.Forced: message.Forced}
)

// use accepts a candidate, and records why each of its files is used.
func (g *group) use(cand *candidate, match crash.Match) {
	g.accept(cand, match)
	if platform.IsArchive(g.Name) { // now it is known which library in it is meant
		g.Name = moduleName(cand.file)
		g.Owner = cmp.Or(g.Owner, platform.OwnerOf(g.Name, "/data/app/"))
	}
	why := usedBy[match].With(message.Args{message.Count: cand.points})
	if match == crash.ByEvidence && cand.sameBytes {
		why = message.UsedByDumpedBytes.Say()
	}
	if !slices.ContainsFunc(cand.placed, (*placedFrame).isPlaced) && cand.unsolved() {
		why = cand.placed[0].reason
	}
	for i, f := range cand.Files() {
		v := fileVerdict{file: f, used: true, why: why, contents: f.Contents()}
		if i > 0 {
			v.why = message.UsedAlongside.With(message.Args{message.OtherFile: cand.Files()[0].Name})
		}
		g.note(v)
	}
}

// note records the first verdict on a file.
func (g *group) note(v fileVerdict) {
	if (v.used || len(g.verdicts) < maxListedFiles) && !g.hasVerdict(v.file) {
		g.verdicts = append(g.verdicts, v)
	}
}

func (g *group) hasVerdict(f *library.File) bool {
	return slices.ContainsFunc(g.verdicts, func(v fileVerdict) bool { return v.file == f })
}

// listOthers gives a verdict to the files that were passed over with no candidate of their own.
func (m *matcher) listOthers(g *group, files []*library.File) {
	for _, f := range files[:min(len(files), maxListedFiles)] {
		if g.hasVerdict(f) {
			continue
		}
		same := slices.IndexFunc(g.verdicts, func(v fileVerdict) bool { return f.ID().Build != "" && v.file.ID().Build == f.ID().Build })
		why := message.PassedOver.Say()
		switch {
		case same >= 0:
			why = message.SameBuildAs.With(message.Args{message.OtherFile: g.verdicts[same].file.Name})
		case g.hasOtherABI(f):
			why = g.otherABI(f)
		case g.accepted != nil && isOtherPDB(f, g.accepted.imageID()):
			why = notItsPDB(f, g.accepted.image())
		case g.hasOtherID(f) && !slices.Contains(m.files.withID(g.ID), f):
			why = message.OtherBuild.With(g.idArgs(f))
		}
		g.note(fileVerdict{file: f, why: why, otherBuild: why.Key == message.OtherBuild || why.Key == message.NotItsPDB})
	}
}
