package logs

import (
	"cmp"
	"slices"

	"epitaph/internal/crash"
	"epitaph/internal/substring"
)

// lastResort returns the crashes of a text in which no dialect found a sure one. Each kind of evidence gives way to those before it.
func (r *reader) lastResort(hasJava bool) []*crash.Crash {
	r.unknown.end()
	stacks := slices.DeleteFunc(slices.Clone(r.weak), func(c *crash.Crash) bool { return len(c.CrashedStack().Frames) == 0 })
	for _, d := range r.unknown.found {
		if hasJava && d.Dialect == namesDialect.name {
			continue
		}
		r.lastWords.explain(d)
		d.complete()
		stacks = append(stacks, d.Crash)
	}
	slices.SortStableFunc(stacks, func(a, b *crash.Crash) int { return cmp.Compare(a.Line, b.Line) })
	if len(stacks) > 0 {
		return stacks
	}
	if len(r.weak) > 0 {
		return r.weak
	}
	if signals := r.lastWords.signalsAlone(); len(signals) > 0 || hasJava {
		return signals
	}
	return r.stackless.crashes()
}

// readLastWords looks at a line that no crash took.
func (r *reader) readLastWords(l *line) {
	before := r.lastWords.count
	if r.lastWords.read(l); r.previous != nil || l.cues&lastWordsCue == 0 {
		return
	}
	var said *saying
	if r.lastWords.count > before {
		said = r.lastWords.recent[len(r.lastWords.recent)-1]
	}
	r.stackless.read(l, said)
}

// readJSON hands a line of JSON, as the file has it, to the dialects that read its structure.
func (r *reader) readJSON(l *line) {
	defer func() {
		if l.takenBy != nil && l.takenBy.dialect == &appleJSONDialect && l.takenBy.parser.(*appleJSON).isReport {
			r.appleJSONAt = l.number
		}
	}()
	for _, d := range slices.Backward(r.drafts) {
		if p, isStructured := d.parser.(interface{ readsSavedJSON() bool }); isStructured && !d.ended {
			if r.offer(d, l) || !p.readsSavedJSON() {
				return
			}
			r.end(d)
		}
	}
	l.cues = cueOf(slices.Index(dialects, &sentryEventDialect))
	if substring.ContainsAny(l.text, appleKeys...) {
		l.cues |= cueOf(slices.Index(dialects, &appleJSONDialect))
	}
	r.open(l, nil)
}

func (e *sentryEvent) readsSavedJSON() bool { return e.isSaved }
func (j *appleJSON) readsSavedJSON() bool   { return j.isSaved }

// queueJSON queues a line of JSON as it is, from the first that has a key of a crash service's event.
func (s *source) queueJSON(text string, number int) {
	if substring.ContainsAny(text, `\_`, `\[`) {
		text = markdownEscape.replace(text, "$1")
	}
	if s.hasEvent = s.hasEvent || substring.ContainsAny(text, eventKeys...) || substring.ContainsAny(text, appleKeys...); s.hasEvent {
		s.ahead = append(s.ahead, &line{text: singleSpaced(text), raw: truncate(text, maxLine), number: number, isJSON: true, split: true, runOn: true})
	}
}
