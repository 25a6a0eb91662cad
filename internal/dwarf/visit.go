package dwarf

import (
	"cmp"
	"slices"
)

// A visit has one unit's bytes in memory, and answers for the addresses in it.
type visit struct {
	inCode  func(uint64) bool
	unit    *unit        // in the main file
	entries *entryReader // of that unit, or of its split unit
	lines   *lineTable
	wanted  *text // the name of the split unit's file, if that is missing
	ranges  rangeReader
	end     func()

	readers  map[*unit]*entryReader // of the units that references led to
	names    map[reference]*name
	unscoped []*name // whose scopes are still to be found
	paths    map[uint64]*path
	texts    []*text // to be read
}

func (d *Data) startVisit(offset uint64, buffers *bufferPool) (*visit, error) {
	u, err := d.main.unitAt(offset)
	if err != nil {
		return nil, err
	}
	v := &visit{
		inCode: d.inCode, unit: u, ranges: rangeReader{inCode: d.inCode},
		names: map[reference]*name{}, paths: map[uint64]*path{},
	}
	described := u
	if u.root.isSkeleton {
		if split := d.splits.find(u); split != nil {
			described = split
		} else {
			v.wanted = v.keep(u.root.dwoName)
		}
	}

	// One buffer holds both, since a visit that waited for a second could wait for ever.
	entriesSize := described.end - described.start
	buffer := buffers.get(entriesSize + lineTableSize(u))
	v.end = func() { buffers.put(buffer) }
	if buffer == nil {
		v.entries, v.lines = described.entries(nil), openLines(u, nil)
	} else {
		v.entries, v.lines = described.entries(buffer[:entriesSize]), openLines(u, buffer[entriesSize:])
	}
	v.readers = map[*unit]*entryReader{described: v.entries}
	return v, nil
}

func (v *visit) err() error { return cmp.Or(v.entries.err, v.lines.err) }

// answer answers for sorted addresses.
func (v *visit) answer(sorted []uint64) ([]answer, error) {
	answers := make([]answer, len(sorted))
	sequences := holding(v.lines.sequences(), sorted, v.inCode)
	functions := v.functionsAt(sorted, sequences)
	chosen := make([]*sequence, len(sorted))
	for first, end := 0, 0; first < len(sorted) && v.err() == nil; first = end {
		for end = first + 1; end < len(sorted) && slices.Equal(functions[end], functions[first]); {
			end++
		}
		var declared uint32
		if len(functions[first]) > 0 {
			v.putKeptFirst(functions[first], sequences[first])
			declared = v.describe(functions[first], sorted[first:end], answers[first:end]).line
		}
		for i := first; i < end; i++ {
			chosen[i] = chooseSequence(sequences[i], declared)
		}
	}
	for i, row := range v.lines.rowsAt(sorted, chosen) {
		a := &answers[i]
		if a.wanted = v.wanted; chosen[i] == nil {
			continue
		}
		if len(a.frames) == 0 {
			a.frames = make([]frame, 1)
		}
		a.frames[0].file, a.frames[0].line, a.frames[0].column = v.path(row.file), row.line, row.column
		a.discriminator = row.discriminator
	}
	v.findScopes()
	return answers, v.err()
}

// describe fills in the functions of addresses that lie in the same ranges, and
// returns the function that is shown.
func (v *visit) describe(ranges []*functionRange, sorted []uint64, answers []answer) *name {
	var folded []*name
	for _, other := range ranges[1:] {
		folded = append(folded, v.function(other.entry))
	}
	for i, innermost := range v.callsAt(ranges[0].entry, sorted) {
		a := &answers[i]
		a.start, a.folded = ranges[0].low, slices.Clip(folded)
		var place frame // the innermost one comes from the line table
		for call := innermost; call != nil; call = call.caller {
			place.function = v.function(call.entry)
			a.frames = append(a.frames, place)
			place = frame{line: call.line, column: call.column}
			if call.file.present() {
				place.file = v.path(call.file.n)
			}
		}
	}
	return v.function(ranges[0].entry)
}
