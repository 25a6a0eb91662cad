package retrace

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/java"
	"epitaph/internal/message"
	"epitaph/internal/narrow"
	"epitaph/internal/object/r8"
)

// A shelf is the mappings that were given, with the programs' classes loaded.
type shelf struct {
	Inputs
	// copyOf has, for a mapping with the hash of an earlier one, that one. A build folder has three such copies.
	copyOf map[*r8.Mapping]*r8.Mapping
}

// A choice is what was decided for a program.
type choice struct {
	// used has several mappings if they all fit, and give different answers.
	used       []*r8.Mapping
	match      crash.Match
	candidates []crash.Candidate // one for each mapping of the shelf
}

// newShelf reads each mapping once, for all the programs that it may describe.
func newShelf(in Inputs, programs []*program) *shelf {
	s := &shelf{Inputs: in, copyOf: map[*r8.Mapping]*r8.Mapping{}}
	chosen := slices.AppendSeq(slices.Collect(maps.Values(in.Chosen)), maps.Values(in.ChosenFor))
	byHash, classes := map[string]*r8.Mapping{}, map[*program][]string{}
	for i, m := range in.Mappings {
		isChosen := slices.ContainsFunc(chosen, func(name string) bool { return slices.Contains(s.named(name), m) })
		if first := byHash[m.Hash]; first != nil && !isChosen {
			s.copyOf[m] = first
			continue
		}
		var wanted []string
		for _, p := range programs {
			if isChosen || !hasOtherID(m, p) {
				if classes[p] == nil {
					classes[p] = p.classes()
				}
				wanted = append(wanted, classes[p]...)
			}
		}
		if len(wanted) > 0 {
			in.Progress(m.Name, i, len(in.Mappings))
			m.Load(wanted)
		}
		if m.Hash != "" && m.Damage.IsZero() {
			byHash[m.Hash] = m
		}
	}
	return s
}

func hasOtherID(m *r8.Mapping, p *program) bool {
	return p.id != "" && m.ID+m.Hash != "" && !m.HasID(p.id)
}

func (s *shelf) choose(p *program) (c choice) {
	checks, fitting := map[*r8.Mapping]check{}, []*r8.Mapping(nil)
	for _, m := range s.Mappings {
		if s.copyOf[m] == nil {
			if checks[m] = checkFit(m, p); checks[m].refusal.IsZero() {
				fitting = append(fitting, m)
			}
		}
	}
	if len(fitting) > 0 {
		fitting = narrow.To(fitting, func(m *r8.Mapping) bool { return checks[m].hasID })
		fitting = narrow.To(fitting, func(m *r8.Mapping) bool { return m.Damage.IsZero() })
		most := checks[slices.MaxFunc(fitting, func(a, b *r8.Mapping) int { return checks[a].fits - checks[b].fits })].fits
		fitting = narrow.To(fitting, func(m *r8.Mapping) bool { return checks[m].fits == most })
		if c.match = crash.ByName; checks[fitting[0]].hasID {
			c.match = crash.ByBuildID
		}
	}
	same := map[*r8.Mapping]*r8.Mapping{}
	for _, m := range fitting {
		if i := slices.IndexFunc(c.used, func(other *r8.Mapping) bool { return p.readsAlike(m, other) }); i >= 0 {
			same[m] = c.used[i]
		} else {
			c.used = append(c.used, m)
		}
	}
	for _, m := range s.Mappings {
		first := cmp.Or(s.copyOf[m], m)
		candidate := crash.Candidate{File: m.Name, BuildID: hexOnly(m.ID), Contents: crash.HasLines, Verdict: checks[first].refusal}
		switch twin := cmp.Or(same[first], first); {
		case !candidate.Verdict.IsZero():
		case !slices.Contains(c.used, twin):
			candidate.Verdict = message.MappingFitsLess.Say()
		case twin != m:
			candidate.Verdict = message.MappingIsCopy.With(message.Args{message.OtherFile: twin.Name})
		case len(c.used) > 1:
			candidate.Verdict = message.MappingFitsToo.Say()
		case checks[m].hasID:
			candidate.Used, candidate.Verdict = true, message.MappingHasID.Say()
		default:
			candidate.Used, candidate.Verdict = true, message.MappingFits.Counting(checks[m].fits)
		}
		c.candidates = append(c.candidates, candidate)
	}
	return c
}

// readsAlike reports whether two mappings give a program the same answers.
func (p *program) readsAlike(a, b *r8.Mapping) bool {
	return slices.EqualFunc(p.lookUp(a), p.lookUp(b), func(x, y r8.Result) bool { return slices.EqualFunc(x.Readings, y.Readings, r8.SameChain) }) &&
		!slices.ContainsFunc(p.thrownClasses(), func(class string) bool {
			return originalName(a, class, java.AsClass) != originalName(b, class, java.AsClass)
		})
}

// A check is how a mapping compares with a program.
type check struct {
	hasID   bool
	fits    int // frames
	refusal message.Message
}

// checkFit refuses a mapping at the first frame that its build cannot have printed. A shrinker
// counts out the same short names in every build, so the frames that do fit prove little.
func checkFit(m *r8.Mapping, p *program) (c check) {
	if hasOtherID(m, p) {
		c.refusal = message.MappingHasOtherID.With(message.Args{message.BuildID: p.buildID(), message.OtherBuildID: hexOnly(m.ID)})
		return c
	}
	known, foreign := 0, 0
	var firstForeign message.Message
	checkClass := func(class string) {
		args := message.Args{message.JavaName: class}
		switch pkg, _ := java.SplitName(class); {
		case m.Class(class) != nil:
			known++
		case m.Renames(class):
			c.refusal = c.refusal.Or(message.MappingRenamesClass.With(args))
		case !java.IsShortClass(class): // R8 leaves out a class that it did not change
		case m.HasPackage(pkg):
			c.refusal = c.refusal.Or(message.MappingLacksClass.With(args))
		default: // it may be code that the app loads, or that a phone's maker added to the system
			foreign, firstForeign = foreign+1, firstForeign.Or(message.MappingLacksClass.With(args))
		}
	}
	for _, class := range p.thrownClasses() {
		checkClass(class)
	}
	for i, result := range p.lookUp(m) {
		f := p.frames[i]
		checkClass(f.Class)
		args := message.Args{message.JavaName: f.Name(), message.Count: f.Line}
		switch {
		case result.Fit == r8.LacksClass:
		case result.Fit == r8.LacksMethod && java.IsShortName(f.Method):
			c.refusal = c.refusal.Or(message.MappingLacksMethod.With(args))
		case result.Fit == r8.LacksPosition && (m.IsR8 || !f.HasDexPC()): // only R8 maps dex pcs
			c.refusal = c.refusal.Or(message.MappingLacksPosition.With(args))
		default:
			c.fits++
		}
	}
	switch c.hasID = p.id != "" && m.HasID(p.id); {
	case c.hasID:
		c.refusal = message.Message{}
	case known == 0:
		c.refusal = c.refusal.Or(message.MappingLacksAll.Say())
	case foreign >= known:
		c.refusal = c.refusal.Or(firstForeign)
	}
	return c
}

// named returns the mappings that a choice can mean: one by its whole name, or those whose paths end so.
func (s *shelf) named(name string) []*r8.Mapping {
	name = filepath.ToSlash(filepath.Clean(name))
	ending := slices.DeleteFunc(slices.Clone(s.Mappings), func(m *r8.Mapping) bool {
		return m.Name != name && !strings.HasSuffix(m.Name, "/"+name) && !strings.HasPrefix(m.Name, name+"!") && !strings.HasSuffix(m.Name, "!"+name)
	})
	return narrow.To(ending, func(m *r8.Mapping) bool { return m.Name == name })
}

// applyChosen puts the user's choice in place of ours.
func (s *shelf) applyChosen(p *program, name string) {
	chosen := s.named(name)
	if len(chosen) != 1 || slices.Equal(chosen, p.used) {
		return
	}
	if !slices.Contains(p.used, chosen[0]) {
		p.match = crash.Forced
	}
	p.used = chosen
	for i, m := range s.Mappings {
		switch c := &p.candidates[i]; {
		case m == chosen[0]:
			c.Used, c.Verdict = true, message.MappingForced.Say()
		case c.Used, c.Verdict.Key == message.MappingFitsToo, c.Verdict.Key == message.MappingIsCopy:
			c.Used, c.Verdict = false, message.MappingNotChosen.Say()
		}
	}
}

// strayChoices returns the choices that had no effect.
func (s *shelf) strayChoices(programs []*program) (problems []message.Message) {
	for _, key := range slices.Sorted(maps.Keys(s.Chosen)) {
		named := s.named(s.Chosen[key])
		args := message.Args{message.Module: key, message.File: s.Chosen[key], message.Count: len(named)}
		switch {
		case len(named) == 0:
			problems = append(problems, message.ChosenFileAbsent.With(args))
		case len(named) > 1:
			problems = append(problems, message.ChosenFileUnclear.With(args))
		case !slices.ContainsFunc(programs, func(p *program) bool { return key == p.key || key == crash.MappingModule }):
			problems = append(problems, message.ChosenModuleAbsent.With(args))
		}
	}
	return problems
}
