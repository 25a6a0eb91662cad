package page

import (
	"cmp"
	"maps"
	"slices"

	"epitaph/internal/crash"
	"epitaph/internal/group"
	"epitaph/internal/render"
)

// Choice is one thing that the user decided. It belongs to one build of one module, and goes with that build's last crash or with its file.
type Choice struct {
	Kind  render.ChoiceKind
	Value string
	// Build, if the log has it, extends a choice of file to every crash of that build. A load address holds for one process.
	Build crash.ModuleID
	// Modules has the module's name in each crash that the choice holds for, by the crash's identity.
	Modules map[string]string
	// IsKernel marks a choice for an Ascend kernel, which is matched once for all its faults.
	IsKernel bool
}

// Choose decides something for a library of the crash on screen, or with an empty value undoes that. Resolve gives the outcome.
func (s *Screen) Choose(kind render.ChoiceKind, key, value string) {
	if len(s.identities) == 0 {
		return
	}
	c, identity := s.crash(), s.identities[s.selected]
	s.Choices = slices.DeleteFunc(s.Choices, func(old Choice) bool {
		module, holds := old.Modules[identity]
		return holds && old.Kind == kind && render.Choice{Module: module}.IsFor(key)
	})
	if value == "" {
		return
	}
	choice := Choice{Kind: kind, Value: value, Modules: map[string]string{identity: nameIn(c, key)}, IsKernel: c.IsKernelFault()}
	if i := slices.IndexFunc(c.Modules, func(m *crash.Module) bool { return m.Key == key }); i >= 0 && kind == render.FileChoice {
		choice.Build = c.Modules[i].ID
	}
	// With no id, only the very same addresses show that another crash is of this build.
	for i, other := range s.Report.Crashes {
		if choice.Build.IsZero() && hasLibrary(other, key) && (choice.IsKernel || other.CrashedStack().Outline() == c.CrashedStack().Outline()) {
			choice.Modules[s.identities[i]] = nameIn(other, key)
		}
	}
	choice.extend(s.Report.Crashes, s.identities)
	s.Choices = append(s.Choices, choice)
}

func hasLibrary(c *crash.Crash, key string) bool {
	return slices.ContainsFunc(c.Modules, func(m *crash.Module) bool { return m.Key == key })
}

// nameIn returns a name for a crash's library that stays the same as other crashes, and so other builds of it, come and go.
func nameIn(c *crash.Crash, key string) string {
	name := crash.ModuleOfKey(key)
	if c.IsKernelFault() || slices.ContainsFunc(c.Modules, func(m *crash.Module) bool { return m.Key != key && crash.ModuleOfKey(m.Key) == name }) {
		return key
	}
	return cmp.Or(name, key)
}

// extend makes the choice hold for each crash of its build, and reports whether any was new to it.
func (choice Choice) extend(crashes []*crash.Crash, identities []string) (grew bool) {
	for i, c := range crashes {
		at := slices.IndexFunc(c.Modules, func(m *crash.Module) bool { return m.ID == choice.Build })
		if at >= 0 && !choice.Build.IsZero() && choice.Modules[identities[i]] == "" {
			choice.Modules[identities[i]], grew = nameIn(c, c.Modules[at].Key), true
		}
	}
	return grew
}

// Resolve reports on the workspace's files, under the choices that still hold. Show must follow:
// the last report is let go first, since a large batch's is half of the engine's memory.
func (s *Screen) Resolve() *crash.Report {
	s.Report, s.parts = nil, nil
	r := s.Workspace.Report(s.decided())
	if len(s.Choices) > 0 && s.reviseChoices(r) {
		r = s.Workspace.Report(s.decided())
	}
	return r
}

// reviseChoices fits the choices to the crashes and files of a report, and says whether that changes the report.
func (s *Screen) reviseChoices(r *crash.Report) (changed bool) {
	identities, files := identitiesOf(r), symbolFiles(r)
	present := setOf(identities)
	s.Choices = slices.DeleteFunc(s.Choices, func(choice Choice) bool {
		maps.DeleteFunc(choice.Modules, func(identity, _ string) bool { return !present[identity] })
		grew := choice.extend(r.Crashes, identities)
		isGone := len(choice.Modules) == 0 || choice.Kind == render.FileChoice && !slices.Contains(files, choice.Value)
		changed = changed || grew || isGone
		return isGone
	})
	return changed
}

func identitiesOf(r *crash.Report) []string {
	identities := make([]string, len(r.Crashes))
	for i, c := range r.Crashes {
		identities[i] = group.Identity(c)
	}
	return identities
}

func setOf(values []string) map[string]bool {
	set := make(map[string]bool, len(values))
	for _, value := range values {
		set[value] = true
	}
	return set
}

// decided returns the choices as the pipeline takes them.
func (s *Screen) decided() crash.Choices {
	all := noChoices()
	all.ByCrash = map[string]crash.Choices{}
	for _, choice := range s.Choices {
		for identity, module := range choice.Modules {
			own, has := all.ByCrash[identity]
			if choice.IsKernel {
				own = all
			} else if !has {
				own = noChoices()
				all.ByCrash[identity] = own
			}
			switch choice.Kind {
			case render.FileChoice:
				own.Files[module] = choice.Value
			case render.EntryChoice:
				own.Entries[module] = choice.Value
			case render.BaseChoice:
				own.Bases[module], _ = crash.ParseAddr(choice.Value) // the form lets only an address through
			}
		}
	}
	return all
}

func noChoices() crash.Choices {
	return crash.Choices{Files: map[string]string{}, Entries: map[string]string{}, Bases: map[string]crash.Addr{}}
}

// choicesOnScreen returns those that hold for the crash on screen.
func (s *Screen) choicesOnScreen() (choices []render.Choice) {
	for _, choice := range s.Choices {
		if module, holds := choice.Modules[s.identities[s.selected]]; holds {
			choices = append(choices, render.Choice{Kind: choice.Kind, Module: module, Value: choice.Value})
		}
	}
	return choices
}
