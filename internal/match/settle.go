package match

import (
	"slices"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/library"
	"epitaph/internal/message"
	"epitaph/internal/platform"
)

// bias returns what is added to an address of the accepted file to give the process's, if that is known.
func (g *group) bias() (bias uint64, from crash.BaseSource, ok bool) {
	cand := g.accepted
	for _, pf := range cand.placed {
		switch absolute := pf.observed.Absolute; {
		case !pf.isPlaced() || !absolute.Valid:
		case pf.from == "": // the relative address may have been stepped back
			return arch.PageStart(absolute.Value - pf.address + 1), crash.BaseFromLog, true
		default:
			return absolute.Value - pf.address, pf.from, true
		}
	}
	switch layout := cand.Layout(); {
	case layout.Fixed:
		return 0, crash.BaseFromFile, true
	case g.Start.Valid:
		return g.Start.Value - layout.Start(), crash.BaseFromLog, true
	}
	segment, known := cand.codeSegment()
	for _, m := range g.process.Mappings {
		if known && m.Kind == "" && m.Path == g.Path && m.IsExecutable() && !platform.IsArchive(m.Path) && segment.FileOffset-m.Offset.Value < m.End.Value-m.Start.Value {
			return m.Start.Value + segment.FileOffset - m.Offset.Value - segment.Address, crash.BaseFromLog, true
		}
	}
	return 0, "", false
}

// adopt takes a library among the system's for the user's own, if they have its lines from their own build, or its sources.
func (m *matcher) adopt(g *group) {
	cand := g.accepted
	if cand == nil || !platform.MayBeInstalled(g.process.Crash, g.Module) || cand.Contents() != crash.HasLines {
		return
	}
	hasSource := func(pf *placedFrame) bool {
		return pf.isPlaced() && slices.ContainsFunc(cand.Lookup([]uint64{cand.lookupAddress(pf)})[0].Locations, func(l crash.Location) bool { return m.HasSource(l.File) })
	}
	if !platform.IsFromDistribution(cand.Files()[0].Name) || m.HasSource != nil && slices.ContainsFunc(cand.placed, hasSource) {
		g.Owner = ""
	}
}

// settle writes what was decided into the module.
func (g *group) settle(accepted library.Accepted) {
	for _, used := range []bool{true, false} {
		for _, v := range g.verdicts {
			if v.used == used {
				g.Files = append(g.Files, v.file.Candidate(used, v.contents, v.why))
			}
		}
	}
	if g.accepted == nil {
		return
	}
	g.FileID = g.accepted.file.ID()
	bias, _, ok := g.bias()
	g.Bias, g.Caveat, accepted[g.Module] = crash.Known(bias, ok), caveats[g.Match].Say(), g.accepted.Library
	for _, v := range g.verdicts[:min(len(g.verdicts), fewFiles)] {
		if g.Richer == "" && g.accepted.Contents() != crash.HasLines && v.otherBuild && v.file.Arch() == g.accepted.Arch() && v.file.Contents() == crash.HasLines {
			g.Richer = v.file.Name
		}
	}
}

// fit returns what was decided for a frame.
func (m *matcher) fit(o *observedFrame) *crash.Fit {
	g, pf := o.group, o.placed
	switch {
	case g == nil && o.Fileless && o.Module != nil:
		return &crash.Fit{Status: crash.NoModule, Reason: message.InNoFile.Say()}
	case g == nil:
		return nil
	case pf == nil:
		fit := &crash.Fit{Module: g.Module, Status: g.Status, Reason: g.Reason}
		if base, _ := chosen(m.Choices.Bases, g); o.Name != "" && o.countsFrom(base) {
			fit.Base, fit.BaseFrom = base, crash.BaseFromUser
		}
		if g.isUnnamed() && o.function() != "" {
			fit.Status = crash.Missing
		}
		return fit
	case !pf.isPlaced():
		return &crash.Fit{Module: g.Module, Status: pf.status, Reason: pf.reason}
	}
	base := crash.Known(o.frame.Address.Value-pf.address+g.accepted.Layout().Start(), pf.from != "")
	fit := &crash.Fit{Module: g.Module, Address: crash.At(pf.address), ImageBase: g.accepted.Layout().ImageBase(), Role: pf.role, Base: base, BaseFrom: pf.from, Reason: pf.doubt}
	if pf.role == beforeExact {
		fit.Address, fit.Role = crash.At(g.accepted.lookupAddress(pf)), crash.Exact
	}
	return fit
}
