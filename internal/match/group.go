package match

import (
	"epitaph/internal/crash"
	"epitaph/internal/message"
)

// group is the frames of one crash in one module, and what was decided for them.
// Evidence is not pooled further, since two crashes may come from two builds.
type group struct {
	*crash.Module
	process  *process
	observed []*observedFrame
	accepted *candidate // or else Status and Reason say why none was
	verdicts []fileVerdict
}

// isUnnamed reports whether the log gives no hint of the frames' file.
func (g *group) isUnnamed() bool { return g.Name == "" && g.ID.IsZero() }

// newGroup adds a module that only a library's code tells of.
func (p *process) newGroup(name string) *group {
	g := &group{Module: &crash.Module{Name: name}, process: p}
	g.Key = name
	p.groups, p.Modules = append(p.groups, g), append(p.Modules, g.Module)
	return g
}

func (g *group) add(o *observedFrame) {
	g.observed = append(g.observed, o)
	o.group = g
	if len(g.observed) == 1 && o.Module != g.Module {
		g.Path, g.Language = o.Module.Path, o.Module.Language
	}
}

func (g *group) accept(cand *candidate, match crash.Match) {
	g.accepted, g.Match = cand, match
	for _, pf := range cand.placed {
		pf.observed.placed = pf
	}
}

func (g *group) fail(status crash.Status, reason message.Message) {
	g.Status, g.Reason = status, reason
}
