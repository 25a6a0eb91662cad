package match

import (
	"math"
	"slices"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/object"
	"epitaph/internal/platform"
)

// solution is the one load address that fits, or why there is none.
type solution struct {
	candidate *candidate
	failure   message.Message
	// against is set if a printed "name+offset" fits no load address at all.
	against message.Message
}

// solve finds the load address of a library that holds absolute frames. Printed
// names suggest a few biases; with no names, every page is tried. place puts the frames at a bias.
// tries is how many files and runs of frames have as good a claim to be tried.
func (m *matcher) solve(p *process, c *code, observed []*observedFrame, tries int, place func(bias uint64) *candidate) solution {
	if c.Layout().IsPE {
		return c.solveImage(observed, place)
	}
	biases, named := c.suggestBiases(observed)
	needed, excuseCost := 1, 0
	switch isGuess := observed[0].Name == ""; {
	case !named:
		var pages int
		if biases, pages = m.searchBiases(p, c, observed); pages < 0 {
			p.atLimit = true
			return solution{failure: searchLimit}
		}
		// Any frame with no name may follow a signal, but few do: each that fits only so outweighs those that fit by chance.
		needed, excuseCost = enoughPoints+chanceOf(pages), enoughPoints
		if isGuess {
			needed += max(1, chanceOf(tries))
		}
	case isGuess && tries > fewFiles && !c.hasTellingName(observed):
		needed, excuseCost = 1+chanceOf(tries), enoughPoints
	}
	var best []*candidate
	var against message.Message
	for _, bias := range biases {
		cand := place(bias)
		cand.weigh()
		switch {
		case cand.refused():
			against = cand.against
		case cand.points < needed+cand.doubts+excuseCost*cand.interrupted:
		case len(best) == 0 || cand.excuses() < best[0].excuses():
			best = []*candidate{cand}
		case cand.excuses() == best[0].excuses():
			best = append(best, cand)
		}
	}
	switch {
	case len(best) == 1:
		return solution{candidate: best[0]}
	case len(best) > 1 || !named:
		return solution{failure: message.BaseUnknown.Say()}
	}
	return solution{failure: message.NoBaseFits.Say(), against: c.offsetMisfit(observed, against, place)}
}

var searchLimit = message.SearchLimit.Counting(maxSearchedCode >> 20)

// chanceOf returns how many checks the luckiest of so many wrong tries passes. Each passes one in ten.
func chanceOf(tries int) int { return int(math.Ceil(math.Log10(float64(max(tries, 1))))) }

// hasTellingName reports whether a frame has a name of the library's that not every program has.
func (c *code) hasTellingName(observed []*observedFrame) bool {
	return slices.ContainsFunc(observed, func(o *observedFrame) bool {
		return o.function() != "main" && !platform.IsLinkedIn(o.function()) && len(c.symbolsNamed(o.function())) > 0
	})
}

// offsetMisfit returns the evidence against a library in which no load address
// fits, if a printed "name+offset" leaves only one to try.
func (c *code) offsetMisfit(observed []*observedFrame, against message.Message, place func(bias uint64) *candidate) message.Message {
	for _, o := range observed {
		if symbols := c.symbolsNamed(o.function()); len(symbols) > 0 && o.frame.Logged().Offset.Valid {
			if !against.IsZero() {
				return against
			}
			cand := place(arch.PageStart(o.Address.Value - o.frame.Logged().Offset.Value - symbols[0].Address + arch.PageSize/2))
			cand.weigh()
			return cand.against
		}
	}
	return message.Message{}
}

// suggestBiases returns the page-aligned biases that put a named frame in a
// function of its name, and whether the library has any of the names.
func (c *code) suggestBiases(observed []*observedFrame) (biases []uint64, named bool) {
	seen := map[uint64]bool{}
	for _, o := range observed {
		if len(seen) == maxSuggestingFrames {
			break
		}
		if seen[o.Address.Value] {
			continue
		}
		for _, outer := range o.inlineRun() {
			symbols := c.symbolsNamed(outer.function())
			for _, symbol := range symbols[:min(len(symbols), maxNamesakes)] {
				seen[o.Address.Value] = true
				// A return address may lie just past its function's end.
				first, last := symbol.Address, symbol.Address+min(symbol.Size, maxSearchedCode)
				if offset := o.frame.Logged().Offset; offset.Valid {
					first, last = c.Arch().CodeAddress(symbol.Address+offset.Value), symbol.Address+offset.Value+1
				}
				for at := first + (o.Address.Value-first)%arch.PageSize; at >= first && at <= last; at += arch.PageSize {
					biases = append(biases, o.Address.Value-at)
				}
			}
		}
	}
	slices.Sort(biases)
	return slices.Compact(biases), len(seen) > 0
}

// sureCallersUsed is how many callers a search goes by.
const sureCallersUsed = 4

// A search is what decides where in a library some callers fit. The crashes of one bug share it, wherever the library was loaded.
type search struct {
	*code
	// The callers' addresses count from the first one's page.
	addresses [sureCallersUsed]uint64
	roles     [sureCallersUsed]crash.FrameRole
}

// searchBiases tries each page of the code, and returns the biases under which the first
// few callers follow calls, and how many pages it tried. That is -1 if they are past a limit.
func (m *matcher) searchBiases(p *process, c *code, observed []*observedFrame) (biases []uint64, pages int) {
	callers := sureCallers(observed)
	segment, ok := c.codeSegment()
	if !ok || len(callers) == 0 || !c.showsCalls() {
		return nil, 0
	}
	pages = int(min(segment.Size, maxSearchedCode)/arch.PageSize) + 1
	if segment.Size > maxSearchedCode || p.searchedPages+pages > maxSearchedPages {
		return nil, -1
	}
	p.searchedPages += pages
	key, origin := search{code: c}, arch.PageStart(callers[0].Address.Value)
	for i, o := range callers {
		key.addresses[i], key.roles[i] = o.Address.Value-origin, o.role
	}
	fitting, known := m.searches[key]
	if !known {
		fitting = key.fittingPages(segment, len(callers))
		m.searches[key] = fitting
	}
	for _, page := range fitting {
		biases = append(biases, origin-page)
	}
	return biases, pages
}

func (s search) fittingPages(segment object.Segment, callers int) (pages []uint64) {
	for page := arch.PageStart(segment.Address); page <= segment.Address+segment.Size && page >= arch.PageStart(segment.Address); page += arch.PageSize {
		fits := true
		for i := 0; fits && i < callers; i++ {
			address := page + s.addresses[i]
			fits = s.InCode(s.roles[i].Instruction(s.Arch(), address)) && !s.lacksCall(address, s.roles[i])
		}
		if fits {
			pages = append(pages, page)
		}
	}
	return pages
}

// sureCallers returns some frames that must be at calls.
func sureCallers(observed []*observedFrame) []*observedFrame {
	var callers []*observedFrame
	for i, o := range observed {
		isKnown := slices.ContainsFunc(callers, func(other *observedFrame) bool { return other.Address == o.Address })
		if len(callers) < sureCallersUsed && (o.role == crash.Return || o.role == crash.Call) && !o.last && !o.repeats() && !isKnown && (i > 0 && observed[i-1] == o.above || !o.mayFollowSignal(&candidate{})) {
			callers = append(callers, o)
		}
	}
	return callers
}
