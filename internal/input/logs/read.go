// Package logs turns crash logs, as people save and paste them, into crashes.
//
// A source undoes what wraps the lines. The reader hands each line to the crash
// that its process is printing, or to the dialect that can start one there.
// docs/logs.md lists the dialects, and docs/development.md says how to add one.
package logs

import (
	"cmp"
	"io"
	"math"
	"slices"
	"strings"

	"epitaph/internal/crash"
)

// Read yields the crashes in a text in the order they start, each as soon as it
// has ended. What is only weak evidence of a crash (a signal with no stack, a bare
// list of names or addresses) is yielded last, and only if there was nothing better.
//
// The error is a message.Message. The crashes yielded before it are sound.
func Read(r io.Reader, yield func(*crash.Crash) bool) error {
	saved := newSavedLines(r)
	readLines(saved.next, yield, nil)
	return saved.problem()
}

type reader struct {
	source  *source
	yield   func(*crash.Crash) bool
	stopped bool // by yield

	drafts      []*draft // in the order they started; those that ended wait for the ones before
	lastChannel string   // of the latest line that had one
	lastWords   lastWords
	cut         *draft // the latest that a silence ended
	java        javaWatcher
	hasJava     bool // an exception was yielded

	previous    *crash.Crash   // the latest one yielded
	weak        []*crash.Crash // kept until there is something better
	bare        bareLists
	unknown     unknownStacks
	stackless   stackless
	recent      recentLines
	appleJSONAt int             // the latest line of the file that was part of one of Apple's reports in JSON
	seen        map[string]bool // the identities of the drafts that have one
}

// readLines gives pass, which may be nil, the lines that are part of no crash.
func readLines(next func() savedLine, yield func(*crash.Crash) bool, pass func(line string)) {
	var others *passer
	if pass != nil {
		others = &passer{pass: pass, held: map[*draft][]*heldLine{}}
		next, yield = others.watch(next, yield)
	}
	r := reader{source: &source{nextSaved: next}, yield: yield, seen: map[string]bool{}}
	for !r.stopped {
		l := r.source.next()
		if l == nil {
			r.finish()
			others.settle(&r, math.MaxInt)
			return
		}
		r.read(l)
		r.recent.add(l)
		r.java.read(l)
		others.settle(&r, l.number)
		r.flush()
		r.source.inExport = slices.ContainsFunc(r.drafts, (*draft).isOpenExport)
	}
}

func (r *reader) read(l *line) {
	if l.pause {
		r.endQuietDrafts()
		return
	}
	if l.isJSON {
		r.readJSON(l)
		return
	}
	if l.inJSON && l.number == r.appleJSONAt { // its strings hold frames too
		return
	}
	if r.previous == nil {
		r.bare.read(l)
	}
	// The last reader is slow, and has no say in a stack that a dialect reads.
	if r.previous == nil && !slices.ContainsFunc(r.drafts, (*draft).isAmidStack) {
		r.unknown.read(l, &r.recent)
	}
	if l.cues == 0 && len(r.drafts) == 0 && !r.lastWords.expectsMore() {
		return
	}
	l.splitPrefix()
	r.lastChannel = cmp.Or(l.channel, r.lastChannel)
	r.countForeign(l)
	if slices.ContainsFunc(r.drafts, func(d *draft) bool { return d.quotes(l) }) {
		return
	}
	listeners := r.listeners(l)
	for _, d := range listeners {
		if r.offer(d, l) {
			return
		}
	}
	if r.adopt(l) || r.open(l, listeners) {
		return
	}
	r.readLastWords(l)
	for _, d := range listeners {
		if d.skip(l); d.gap > cmp.Or(d.dialect.patience, defaultPatience) {
			r.end(d)
		}
		d.foreign = 0
	}
}

// listeners returns the open crashes that the line may belong to, the latest first.
// A line with no prefix may go on from the line before: Android Studio prints
// the prefix once for a message of many lines, and so does journalctl.
func (r *reader) listeners(l *line) (found []*draft) {
	for _, d := range slices.Backward(r.drafts) {
		if !d.ended && strings.HasPrefix(d.channel, l.channel) && (l.channel != "" || d.channel == "" || d.channel == r.lastChannel) {
			found = append(found, d)
		}
	}
	return found
}

func (r *reader) offer(d *draft, l *line) bool {
	own := *l
	own.text = d.prefix.strip(l.text)
	answer := d.parser.read(&own)
	if answer == skipped && own.text == l.text && d.frames == 0 {
		if own.text = d.prefix.stripStart(l.text); own.text != l.text {
			if answer = d.parser.read(&own); answer != skipped {
				d.prefix = newShape(strings.TrimSuffix(l.text, own.text))
			}
		}
	}
	// Whatever printed the stack, people add /proc/PID/maps below it.
	if answer == skipped && (d.frames == 0 || !d.readProcMaps(own.text)) {
		return false
	}
	d.take(l)
	if answer == takenLast {
		r.end(d)
	}
	return true
}

// adopt goes on with a crash whose first lines lost their prefix, as when a selection starts in mid-line.
func (r *reader) adopt(l *line) bool {
	if l.channel == "" || len(r.drafts) == 0 {
		return false
	}
	d := r.drafts[len(r.drafts)-1]
	if d.ended || d.channel != "" || d.frames > 1 || d.lastLine != l.number-1 || !r.offer(d, l) {
		return false
	}
	d.channel = l.channel
	return true
}

// open starts a crash at the line if a dialect can, and ends those that it interrupts.
func (r *reader) open(l *line, interrupted []*draft) bool {
	masked := maskStringArguments(l.text)
	for i, dialect := range dialects {
		if l.cues&cueOf(i) == 0 || dialect.vague && len(interrupted) > 0 {
			continue
		}
		at := dialect.opening(masked)
		if at < 0 {
			continue
		}
		d := newDraft(dialect, l, at)
		d.recent = r.recent
		first := *l
		first.text = l.text[at:]
		answer := d.parser.read(&first)
		if answer == skipped {
			continue
		}
		for _, old := range interrupted {
			if old.dialect == dialect || !old.dialect.persistent && !dialect.persistent {
				r.end(old)
			}
		}
		d.take(l)
		d.sayingsBefore = r.lastWords.count
		r.drafts = append(r.drafts, d)
		if answer == takenLast {
			r.end(d)
		}
		return true
	}
	return false
}

// countForeign ends the crashes whose process has fallen silent.
func (r *reader) countForeign(l *line) {
	// Android's tombstoned says so once the dump is over, but not whose dump it was.
	if len(r.drafts) == 1 && r.drafts[0].frames > 0 && l.channel != "" && strings.HasPrefix(l.text, "Tombstone written to") {
		r.end(r.drafts[0])
	}
	for i, d := range r.drafts {
		if d.foreign++; d.foreign > maxForeignLines || len(r.drafts)-i > maxOpenCrashes {
			r.end(d)
		}
	}
}

func (r *reader) end(d *draft) {
	if d.ended {
		return
	}
	d.ended = true
	d.parser.finish()
	if !d.FromReport {
		r.lastWords.explain(d)
		d.complete()
	}
}

// isAmidStack reports whether the draft took the last line, and has too much to be discarded as a chance match.
func (d *draft) isAmidStack() bool {
	return d.gap == 0 && !d.ended && !d.weak && (d.frames > 2 || d.frames > 0 && d.fatal)
}

// flush yields the crashes that have ended and wait for no earlier one.
func (r *reader) flush() {
	for len(r.drafts) > 0 && r.drafts[0].ended && !r.stopped {
		d := r.drafts[0]
		r.drafts = slices.Delete(r.drafts, 0, 1)
		if several, ok := d.parser.(*appleJSON); ok {
			r.drafts = slices.Insert(r.drafts, 0, several.more...)
		}
		r.emitJava(r.java.fatalBefore(d.Line, d.frames > 0))
		switch {
		case d.discard || d.isExcerptOf(r.previous) || d.isFullReportOf(r.previous) || r.seen[d.identity]:
		case d.identity != "":
			r.seen[d.identity] = true
			r.emit(d.Crash)
		case d.frames > 0 && !d.weak:
			r.emit(r.resumed(d))
		case r.previous == nil && (d.frames > 0 || d.saysWhatHappened()) && len(r.weak) < maxOpenCrashes:
			r.weak = append(r.weak, d.Crash)
		}
	}
	if len(r.drafts) == 0 && len(r.java.ended) > 0 {
		r.emitJava(r.java.fatalBefore(math.MaxInt, false))
	}
}

func (r *reader) emit(c *crash.Crash) {
	r.previous = c.Clone() // the caller may fill c in while we read on
	r.stopped = r.stopped || !r.yield(c)
}

// emitJava leaves previous as it is, so that an exception takes no weaker native crash's place.
func (r *reader) emitJava(crashes []*crash.Crash) {
	for _, c := range crashes {
		r.hasJava, r.stopped = true, r.stopped || !r.yield(c)
	}
}

func (r *reader) finish() {
	r.java.endIf(func(*javaTrace) bool { return true })
	for _, d := range r.drafts {
		r.end(d)
	}
	if r.flush(); r.previous != nil {
		return
	}
	plain := r.java.plainTraces()
	if d := r.bare.draft(); d != nil && !r.hasJava && len(plain) == 0 {
		r.emit(d.Crash)
		return
	}
	r.weak = r.lastResort(r.hasJava || len(plain) > 0)
	for _, c := range r.weak {
		r.emit(c)
	}
	if len(r.weak) == 0 && !r.hasJava {
		r.emitJava(plain)
	}
}
