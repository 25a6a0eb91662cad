package logs

import (
	"cmp"
	"slices"
	"strings"

	"epitaph/internal/crash"
)

// lastWords keeps what processes said lately that may explain a stack yet to come:
// an assertion, a panic, an allocator's complaint, bionic's "Fatal signal".
type lastWords struct {
	recent []*saying
	count  int // of all sayings so far
	more   int // how many more lines the latest saying may have
}

type saying struct {
	origin
	line, index int
	text, raw   string
	isSignal    bool  // bionic's line
	announced   bool  // another handler's name for its signal
	prefix      shape // what stood before the text
}

const (
	maxSayings = 64
	// A saying belongs to a crash that starts within so many lines: few, unless their process ids agree.
	nearLines, samePIDLines = 40, 20_000
	announcedLines          = 24 // room for a dump of the registers
	maxPanicLines           = 8
)

var lastWordsCues = []string{
	"Fatal signal", "terminate called", "terminating ", "ssertion", "panicked at", "overflowed its stack", "fatal runtime error",
	"memory allocation of", "detected ***", "*** Error in", "free(): ", "alloc(): ", "chunk(): ", "consolidate(): ", "double free or",
	"corrupted ", "FORTIFY", "JNI DETECTED", "JNI ERROR", "Scudo ERROR", "stack corruption", "fdsan: ", "virtual method called",
	"virtual function called", "Check failed", "CHECK failed", "[FATAL:", ":FATAL:", "Fatal glibc error", "FATAL ERROR: ", "Scudo OOM", "Fatal error: ", "Precondition failed",
	"ignal 0", "ignal: ", "ignal SIG", "ignal (", "signo:0", "Segmentation fault",
}

var (
	// Fatal signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x18 in tid 4860 (TileWorker), pid 4821 (g.fernway.atlas)
	fatalSignal        = expect(`Fatal signal \d+ \(SIG\w+\)(?:, code| at 0x).*`)
	fatalSignalThread  = expect(`(?:in tid|thread) (\d+) \((.*?)\)(?:, pid (\d+) \((.*)\))?$`)
	dyingWords         = expect(`(?:terminate called (?:after|without|recursively)|terminating (?:with|due to) |[^ ]+:\d+: ?(?:.*: )?[aA]ssertion .* failed|FATAL ERROR: .*(?:out of memory|Allocation failed)|Scudo OOM: |Assertion failed|Assertion .* failed|thread '.*' (?:\(\d+\) )?(?:panicked at|has overflowed its stack)|^panicked at [^ ]+:\d+|fatal runtime error: |memory allocation of \d+ bytes failed|\*\*\* [\w ]+ detected \*\*\*|\*\*\* Error in |\b(?:free|malloc|realloc|munmap_chunk|malloc_consolidate)\(\): |double free or corruption|corrupted (?:double-linked list|size vs)|FORTIFY(?:_SOURCE)?: |JNI DETECTED ERROR|JNI ERROR|Scudo ERROR: |stack corruption detected|fdsan: |[pP]ure virtual (?:method|function) called|(?:Check|D?CHECK) failed|Fatal glibc error: |[^ ]+\.swift:\d+: (?:Fatal error|Precondition failed|Assertion failed)).*`)
	chromiumFatalWords = expect(`FATAL:[^\]]*\] (.+)`)
	exceptionText      = expect(`what\(\):.*`)
)

func (w *lastWords) expectsMore() bool { return w.more > 0 }

func (w *lastWords) read(l *line) {
	if w.more > 0 && w.extend(l) || l.cues&lastWordsCue == 0 {
		return
	}
	s := &saying{origin: l.origin, line: l.number, index: w.count, raw: l.raw + "\n"}
	if m := fatalSignal.match(l.text); m != nil {
		s.text, s.isSignal = m[0], true
		if thread := fatalSignalThread.match(s.text); thread != nil {
			s.pid = cmp.Or(decimal(thread[3]), s.pid)
		}
	} else if m := dyingWords.match(l.text); m != nil {
		s.text = m[0]
	} else if m := chromiumFatalWords.match(l.text); m != nil {
		s.text = m[1]
	} else if announcedSignal.in(l.text) {
		s.text, s.announced = l.text, true
	} else {
		return
	}
	switch {
	case strings.HasPrefix(s.text, "terminate called after"):
		w.more = 1
	case strings.Contains(s.text, "panicked at") && strings.HasSuffix(s.text, ":"):
		w.more = maxPanicLines
		s.prefix = newShape(strings.TrimSuffix(l.text, s.text))
	}
	if len(w.recent) == maxSayings {
		w.recent = slices.Delete(w.recent, 0, 1)
	}
	w.recent, w.count = append(w.recent, s), w.count+1
}

// extend adds an exception's what() or a panic's text to the line that announced it.
func (w *lastWords) extend(l *line) bool {
	s, text := w.recent[len(w.recent)-1], l.text
	if w.more--; l.channel != s.channel && l.channel != "" {
		return false
	}
	if strings.HasPrefix(s.text, "terminate") {
		text = ""
		if m := exceptionText.match(l.text); m != nil {
			text = m[0]
		}
	} else {
		text = s.prefix.strip(text)
	}
	if text == "" || strings.HasPrefix(text, "note: ") {
		w.more = 0
		return false
	}
	s.text, s.raw = s.text+"\n"+text, s.raw+l.raw+"\n"
	return true
}

// explain moves to a crash the sayings that belong to it.
func (w *lastWords) explain(d *draft) {
	if d.discard || d.frames == 0 && !d.fatal && d.Signal == "" {
		return // they wait for a real one
	}
	for _, s := range w.claim(d, true) {
		s.fillSignal(d)
	}
	w.explainSignal(d)
	// A process that went on to fault did not die of what it said.
	if !slices.Contains([]string{"", "SIGABRT", "SIGTRAP", "SIGILL"}, d.Signal) {
		return
	}
	hadMessage := d.Message != ""
	for _, s := range w.claim(d, false) {
		if !hadMessage && !strings.Contains(d.Message, s.text) {
			d.say(s.text)
		}
	}
}

// explainSignal gives a stack with no signal the one that a handler announced just above it.
func (w *lastWords) explainSignal(d *draft) {
	for i, s := range slices.Backward(w.recent) {
		if s.announced && d.Signal == "" && d.frames > 0 && d.Line-s.line <= announcedLines && s.index < d.sayingsBefore && s.belongsTo(d) {
			readAnnouncedSignal(d.Crash, s.text)
			d.Line, d.log = s.line, append([]byte(s.raw), d.log...)
			w.recent, w.more = slices.Delete(w.recent, i, i+1), 0
			return
		}
	}
}

// claim returns a crash's own sayings of one kind, and puts their lines at the start of its text.
func (w *lastWords) claim(d *draft, signals bool) (own []*saying) {
	w.recent = slices.DeleteFunc(w.recent, func(s *saying) bool {
		if s.isSignal == signals && !s.announced && s.belongsTo(d) {
			own = append(own, s)
		}
		return slices.Contains(own, s)
	})
	for _, s := range slices.Backward(own) {
		if w.more = 0; s.line < d.Line {
			d.Line, d.log = s.line, append([]byte(s.raw), d.log...)
		}
	}
	return own
}

func (s *saying) belongsTo(d *draft) bool {
	if s.line > cmp.Or(d.firstFrameAt, d.lastLine) || d.Kind == crash.Hang || s.isSignal && d.dialect != &tombstoneDialect {
		return false
	}
	if s.pid != 0 && (d.PID != 0 || s.pid == d.origin.pid) {
		return (s.pid == d.PID || s.pid == d.origin.pid) && d.Line-s.line <= samePIDLines
	}
	return d.Line-s.line <= nearLines && (s.isSignal || s.channel == d.channel || s.channel == "" || d.channel == "")
}

// fillSignal takes from a "Fatal signal" line what the dump itself lacks.
func (s *saying) fillSignal(d *draft) {
	if d.Signal == "" {
		readAndroidSignal(d.Crash, s.text)
	}
	d.PID = cmp.Or(d.PID, s.pid)
	if m := fatalSignalThread.match(s.text); m != nil {
		d.Process = cmp.Or(d.Process, m[4])
		if thread := d.firstStack(); thread.Role == "" {
			thread.TID, thread.Title, thread.Crashed = cmp.Or(thread.TID, decimal(m[1])), cmp.Or(thread.Title, m[2]), true
		}
	}
}

// signalsAlone returns a crash for each "Fatal signal" line that no dump followed.
func (w *lastWords) signalsAlone() (crashes []*crash.Crash) {
	for _, s := range slices.Clone(w.recent) {
		if s.isSignal && slices.Contains(w.recent, s) {
			first := &line{number: s.line, origin: s.origin, raw: strings.TrimSuffix(s.raw, "\n")}
			d := newDraft(&tombstoneDialect, first, 0)
			d.PID, d.fatal = s.pid, true
			d.take(first)
			w.explain(d)
			d.complete()
			crashes = append(crashes, d.Crash)
		}
	}
	return crashes
}
