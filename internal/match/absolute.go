package match

import (
	"cmp"
	"slices"

	"epitaph/internal/crash"
	"epitaph/internal/message"
)

// nearMiss is a library that seems to hold some frames, but could not be given them.
type nearMiss struct {
	guess
	observed []*observedFrame
	names    int // how many of their names it has
	status   crash.Status
	reason   message.Message
}

// claimAbsolute finds the libraries of frames that have an absolute address and no module.
func (m *matcher) claimAbsolute(g *group) {
	g.giveToLoaded()
	var misses []nearMiss
	m.distribute(g, func(g *group, u guess) *candidate {
		cand, missed := m.tryAbsolute(g, u)
		misses = append(misses, missed...)
		return cand
	})
	slices.SortStableFunc(misses, func(a, b nearMiss) int { return cmp.Compare(b.names, a.names) })
	for _, miss := range misses {
		g.splitOff(miss)
	}
	g.dropHopeless()
	status := crash.NoBase
	if !slices.ContainsFunc(g.observed, func(o *observedFrame) bool { return o.function() == "" }) {
		status = crash.Missing
	}
	reason := message.UnnamedNeedsFile.With(message.Args{message.Module: crash.Unnamed})
	if g.process.atLimit {
		reason = searchLimit
	} else if m.unguessed {
		reason = message.TooManyToGuess.Counting(maxGuessedFiles)
	}
	g.fail(status, reason)
}

// giveToLoaded hands frames to the libraries whose place in the process is known by now.
func (g *group) giveToLoaded() {
	for _, other := range g.process.groups {
		cand := other.accepted
		if cand == nil {
			continue
		}
		bias, from, ok := other.bias()
		for _, o := range g.observed {
			if ok && o.group == g && cand.holds(o, bias) {
				other.add(o)
				o.placed = cand.put(o, o.Address.Value-bias, from)
			}
		}
	}
	g.dropClaimed()
}

func (c *code) holds(o *observedFrame, bias uint64) bool {
	return o.IsAbsolute() && c.InCode(o.role.Instruction(c.Arch(), o.Address.Value-bias))
}

// tryAbsolute finds the absolute frames that lie in a library, if it can be told where that was loaded.
func (m *matcher) tryAbsolute(g *group, u guess) (*candidate, []nearMiss) {
	c := m.code(u.file)
	place := func(bias uint64, from crash.BaseSource) *candidate {
		cand := newCandidate(c, u.file, g.process)
		for _, o := range g.observed {
			if c.holds(o, bias) || c.claimsByName(o, bias) {
				cand.put(o, o.Address.Value-bias, from)
			}
		}
		return cand
	}
	var cand *candidate
	switch {
	case u.base.Valid:
		cand = place(c.biasOf(u.base), crash.BaseFromUser)
	case c.Layout().Fixed:
		cand = place(0, crash.BaseFromFile)
	default:
		return m.solveAny(g, u, func(bias uint64) *candidate { return place(bias, crash.BaseInferred) })
	}
	if cand.weigh(); !u.forced && !u.base.Valid && !cand.refused() && u.rivals > fewFiles && cand.points < chanceOf(u.rivals)+cand.excuses() {
		return nil, nil // any executable that is not position-independent has code at these addresses
	}
	if cand.refused() && !u.forced {
		miss := nearMiss{guess: u, status: crash.Mismatch, reason: cand.against}
		for _, pf := range cand.placed {
			miss.observed = append(miss.observed, pf.observed)
		}
		miss.names = c.countNames(miss.observed)
		return nil, []nearMiss{miss}
	}
	return cand, nil
}

// claimsByName reports whether a frame outside a library's code is nonetheless
// within its bounds and has one of its names, and so speaks against the bias.
func (c *code) claimsByName(o *observedFrame, bias uint64) bool {
	return o.IsAbsolute() && c.Layout().Maps(o.Address.Value-bias) && len(c.symbolsNamed(o.function())) > 0
}

// solveAny solves for the load address of a library that may hold any of the frames, or none.
func (m *matcher) solveAny(g *group, u guess, place func(bias uint64) *candidate) (*candidate, []nearMiss) {
	c := m.code(u.file)
	var found []*candidate
	var misses []nearMiss
	runs := c.neighbours(g.observed)
	for _, run := range runs {
		known := c.countNames(run)
		if known == 0 && slices.ContainsFunc(run, func(o *observedFrame) bool { return o.function() != "" }) && c.Contents() != crash.HasExports {
			continue // they are some other library's
		}
		solution := m.solve(g.process, c, run, u.rivals*len(runs), place)
		// Frames that have the library's names but lie outside it speak against the solution.
		if cand := solution.candidate; cand != nil && cand.points > 2*(known-min(known, len(cand.placed))) {
			found = append(found, cand)
		} else if known > 0 {
			reason := solution.failure.Or(message.NoBaseFits.Say()).With(message.Args{message.Module: u.module, message.File: u.file.Name})
			misses = append(misses, nearMiss{u, run, known, crash.NoBase, reason})
		}
	}
	slices.SortStableFunc(found, func(a, b *candidate) int { return cmp.Compare(b.points, a.points) })
	if len(found) == 0 || len(found) > 1 && found[0].points == found[1].points {
		return nil, misses
	}
	return found[0], nil
}

// countNames returns how many of the frames have a name that is the library's.
func (c *code) countNames(observed []*observedFrame) (count int) {
	for _, o := range observed {
		if len(c.symbolsNamed(o.function())) > 0 {
			count++
		}
	}
	return count
}

// neighbours splits absolute frames into runs, in stack order, that lie close enough to share this library's code.
func (c *code) neighbours(observed []*observedFrame) [][]*observedFrame {
	reach := uint64(maxSearchedCode)
	if segment, ok := c.codeSegment(); ok {
		reach = segment.Size
	}
	sorted := slices.SortedFunc(slices.Values(observed), func(a, b *observedFrame) int { return cmp.Compare(a.Address.Value, b.Address.Value) })
	runOf := make(map[*observedFrame]int, len(sorted))
	for i := 1; i < len(sorted); i++ {
		if runOf[sorted[i]] = runOf[sorted[i-1]]; sorted[i].Address.Value-sorted[i-1].Address.Value > reach {
			runOf[sorted[i]]++
		}
	}
	runs := make([][]*observedFrame, runOf[sorted[len(sorted)-1]]+1)
	for _, o := range observed {
		runs[runOf[o]] = append(runs[runOf[o]], o)
	}
	return runs
}

// splitOff lists the frames of a near miss under its library, where the user can give a load address for them.
func (g *group) splitOff(miss nearMiss) {
	part := g.process.newGroup(miss.module)
	for _, o := range miss.observed {
		if o.group == g && !o.frame.HasLoggedLine() {
			part.add(o)
		}
	}
	part.fail(miss.status, miss.reason)
	part.note(fileVerdict{file: miss.file, why: miss.reason})
}

// dropHopeless leaves in the group only the frames for which a file is worth asking.
func (g *group) dropHopeless() {
	// gdb names every library's frames, so a nameless frame among the libraries is garbage or JIT code.
	lowest := ^uint64(0)
	for _, o := range g.process.observed {
		if o.Name != "" && o.Absolute.Value >= 2*crash.MaxFixedAddress {
			lowest = min(lowest, o.Absolute.Value-crash.MaxFixedAddress)
		}
	}
	for _, o := range g.observed {
		isGarbage := o.function() == "" && o.Address.Value >= lowest
		if o.group == g && (isGarbage || o.frame.HasLoggedLine()) {
			o.group, o.Fileless = nil, isGarbage
		}
	}
	g.dropClaimed()
}
