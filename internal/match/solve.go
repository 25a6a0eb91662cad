package match

import (
	"math"
	"slices"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/message"
)

// solution is the one load address that fits, or why there is none.
type solution struct {
	candidate *candidate
	failure   message.Key
	// against is set if a printed "name+offset" fits no load address at all.
	against message.Message
}

// solve finds the load address of a library that holds absolute frames. Printed
// names suggest a few biases; with no names, every page is tried. place puts the frames at a bias.
func (m *matcher) solve(c *code, observed []*observedFrame, place func(bias uint64) *candidate) solution {
	if c.Layout().IsPE {
		return c.solveImage(observed, place)
	}
	biases, named := c.suggestBiases(observed)
	needed := 1
	if !named {
		var pages int
		biases, pages = m.searchBiases(c, observed)
		// Among more pages, more fit by chance, and likewise among more libraries.
		needed = enoughPoints + int(math.Ceil(math.Log10(float64(max(pages, 1)))))
		if observed[0].Name == "" {
			needed++
		}
	}
	var best []*candidate
	var against message.Message
	for _, bias := range biases {
		cand := place(bias)
		cand.weigh()
		switch {
		case cand.refused():
			against = cand.against
		case cand.points < needed+cand.doubts:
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
		return solution{failure: message.BaseUnknown}
	}
	return solution{failure: message.NoBaseFits, against: c.offsetMisfit(observed, against, place)}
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

// searchBiases tries each page of the code, and returns the biases under which
// the first few callers follow calls, and how many pages it tried.
func (m *matcher) searchBiases(c *code, observed []*observedFrame) (biases []uint64, pages int) {
	callers := sureCallers(observed)
	segment, ok := c.codeSegment()
	if !ok || len(callers) == 0 || !c.showsCalls() || segment.Size > maxSearchedCode || m.searchedPages > maxSearchedPages {
		return nil, 0
	}
	anchor := callers[0].Address.Value
	for offset := (anchor - segment.Address) % arch.PageSize; offset <= segment.Size; offset += arch.PageSize {
		pages++
		bias := anchor - segment.Address - offset
		misses := func(o *observedFrame) bool {
			address := o.Address.Value - bias
			return !c.InCode(o.frame.Role.Instruction(c.Arch(), address)) || c.lacksCall(address, o.frame.Role)
		}
		if !slices.ContainsFunc(callers, misses) {
			biases = append(biases, bias)
		}
	}
	m.searchedPages += pages
	return biases, pages
}

// sureCallers returns some frames that must be at calls.
func sureCallers(observed []*observedFrame) []*observedFrame {
	const enough = 4
	var callers []*observedFrame
	for i, o := range observed {
		if len(callers) < enough && o.frame.Role != crash.Exact && !o.last && !o.repeats() && (i > 0 && observed[i-1] == o.above || !o.mayFollowSignal(&candidate{})) {
			callers = append(callers, o)
		}
	}
	return callers
}
