package dwarf

import (
	"cmp"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"
)

// answer answers for sorted, distinct addresses.
func (d *Data) answer(sorted []uint64) []answer {
	answers := make([]answer, len(sorted))
	var texts textReader
	for source := range sourceCount {
		var open []question
		var addresses []uint64
		for i, address := range sorted {
			if answers[i].rank() == rankNothing {
				open, addresses = append(open, question{address: address, answer: &answers[i]}), append(addresses, address)
			}
		}
		if len(open) == 0 {
			break
		}
		for i, claims := range candidates(d.claims(source), addresses, d.inCode) {
			open[i].claims = claims
		}
		for len(open) > 0 {
			open = d.askNextUnits(open, &texts)
		}
	}
	texts.finish()
	for i := range answers {
		if answers[i].rank() == rankNothing {
			answers[i].err = d.cover.damage // it may lie in the unit that could not be read
		}
	}
	return answers
}

// A question is an address with the units that are still to be asked about it.
type question struct {
	address  uint64
	answer   *answer
	claims   []*claim
	searched uint64 // bytes of units read only to look for folded functions
}

// askNextUnits puts each question to its next unit, and returns those that were put.
func (d *Data) askNextUnits(questions []question, texts *textReader) (asked []question) {
	byUnit := map[uint64][]question{}
	for _, q := range questions {
		if len(q.claims) == 0 {
			continue
		}
		next := q.claims[0]
		if q.answer.rank() == rankFunction {
			if q.searched += next.size; q.searched > maxFoldedSearch {
				continue
			}
		}
		q.claims = q.claims[1:]
		byUnit[next.unit] = append(byUnit[next.unit], q)
		asked = append(asked, q)
	}

	// Units are taken in order, so that a compressed section is read forwards.
	buffers := newBufferPool()
	var group errgroup.Group
	group.SetLimit(concurrentReads)
	for _, offset := range slices.Sorted(maps.Keys(byUnit)) {
		group.Go(func() error {
			d.ask(offset, byUnit[offset], buffers, texts)
			return nil
		})
	}
	_ = group.Wait() // errors go to the answers
	return asked
}

func (d *Data) ask(offset uint64, questions []question, buffers *bufferPool, texts *textReader) {
	addresses := make([]uint64, len(questions))
	for i, q := range questions {
		addresses[i] = q.address
	}
	v, err := d.startVisit(offset, buffers)
	var answers []answer
	if err == nil {
		answers, err = v.answer(addresses)
		texts.add(v.texts)
		v.end()
	}
	for i, q := range questions {
		if err != nil {
			q.answer.merge(answer{err: err})
		} else {
			q.answer.merge(answers[i])
		}
	}
}

// An answer is a Result whose strings may not have been read yet.
type answer struct {
	frames        []frame
	start         uint64
	discriminator uint32
	folded        []*name
	wanted        *text
	err           error
}

type frame struct {
	function     *name // nil for a line with no function
	file         *path
	line, column uint32
}

const (
	rankNothing = iota
	rankLine
	rankDamaged
	rankFunction
)

func (a *answer) rank() int {
	switch {
	case a.err != nil:
		return rankDamaged
	case len(a.frames) > 0 && a.frames[0].function != nil:
		return rankFunction
	case len(a.frames) > 0 || a.wanted != nil:
		return rankLine
	}
	return rankNothing
}

// merge takes in what a later unit says of the same address.
func (a *answer) merge(later answer) {
	switch {
	case a.rank() == rankDamaged, a.rank() == rankLine && len(a.frames) > 0:
		// A later unit describes a copy that was not linked, so its lines may be wrong.
	case a.rank() == rankFunction && later.rank() == rankFunction:
		a.folded = append(append(a.folded, later.frames[len(later.frames)-1].function), later.folded...)
	case later.rank() > a.rank():
		*a = later
	}
}

func (a *answer) result() Result {
	var s spelling
	r := Result{Start: a.start, Discriminator: int(a.discriminator), Wanted: s.text(a.wanted)}
	for _, f := range a.frames {
		named := s.function(f.function)
		named.File, named.Line, named.Column = s.path(f.file), int(f.line), int(f.column)
		r.Frames = append(r.Frames, named)
	}
	if err := cmp.Or(a.err, s.err); err != nil {
		return Result{Err: err}
	}
	r.NeedsSupplement = s.needsSupplement
	for _, function := range a.folded {
		other, shown := s.function(function), r.Frames[len(r.Frames)-1]
		isShown := other.Linkage == shown.Linkage && other.Qualified == shown.Qualified
		if !isShown && other != (Frame{}) && !slices.Contains(r.Folded, other) {
			r.Folded = append(r.Folded, other)
		}
	}
	return r
}
