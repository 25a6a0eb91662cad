package logs

import (
	"slices"
	"strings"

	"epitaph/internal/crash"
)

// A javaWatcher finds Java exceptions. It sees each line after the dialects have, so it takes none from a native
// crash, which may quote an exception or be dressed as one. A plain trace has no mark before its first frame,
// so the watcher keeps the latest lines and looks back for the exception.
type javaWatcher struct {
	recent [lookBack]*line
	count  int // of all lines so far
	open   []*javaTrace
	// ended are the fatal ones, to be yielded in their turn, and plain the others.
	ended, plain []*draft
	// An exception among many lines of a log was merely logged.
	otherLines, loggedLines int
	lastChannel             string
}

const (
	lookBack = 32
	// A plain trace is a crash in a text with at most so many other lines, and so many of a logger's.
	maxProseLines, maxLoggedLines = 400, 10
	maxPlainTraces                = 10_000
)

func (w *javaWatcher) read(l *line) {
	if l.pause {
		w.endIf(func(t *javaTrace) bool {
			t.pauses++
			return t.pauses >= pausesAfterStack && t.frames > 0
		})
		return
	}
	mayStart := strings.Contains(l.text, "xception") || strings.Contains(l.text, "EXCEPTION") ||
		w.takesPlain() && strings.Contains(l.text, "at ") && strings.Contains(l.text, ")")
	if mayStart || len(w.open) > 0 || w.takesPlain() {
		own := *l // the last reader may want the line as it was
		l = &own
		l.splitPrefix()
		if !w.offer(l, mayStart) && l.text != "" {
			w.countOther(l, 1)
		}
	}
	w.recent[w.count%lookBack], w.count = l, w.count+1
}

// takesPlain reports whether the text may yet be one that was made to show a plain trace.
func (w *javaWatcher) takesPlain() bool {
	return w.isMostlyTraces(lookBack)
}

// isMostlyTraces leaves room for a heading to each trace, and for some lines that may yet prove to be one's.
func (w *javaWatcher) isMostlyTraces(spare int) bool {
	const heading = 8
	return w.otherLines <= maxProseLines+heading*len(w.plain)+spare && w.loggedLines <= maxLoggedLines+spare
}

func (w *javaWatcher) countOther(l *line, n int) {
	if w.otherLines += n; l.channel != "" || l.time != "" {
		w.loggedLines += n
	}
}

// offer reports whether a trace took the line.
func (w *javaWatcher) offer(l *line, mayStart bool) bool {
	if l.channel != "" {
		w.lastChannel = l.channel
	}
	hears := func(t *javaTrace) bool {
		return t.channel == l.channel || l.channel == "" && t.channel == w.lastChannel
	}
	w.endIf(func(t *javaTrace) bool {
		t.foreign++
		return t.foreign > maxForeignLines || len(w.open) > maxOpenCrashes
	})
	if d := l.takenBy; d != nil && (d.frames > 0 || d.Signal != "" || d.Message != "" || d.FromReport) {
		w.endIf(func(t *javaTrace) bool {
			// Unity reports a native crash as a java.lang.Error.
			t.discard = hears(t) && (t.frames == 0 || t.stack().Thrown != nil && t.stack().Thrown.Class == "java.lang.Error")
			return hears(t)
		})
		return false
	}
	if mayStart && w.startAtMarker(l, hears) {
		return true
	}
	if i := slices.IndexFunc(w.open, hears); i >= 0 {
		t := w.open[i]
		if t.read(l) {
			return true
		}
		w.endIf(func(other *javaTrace) bool { return other == t })
	}
	return mayStart && w.takesPlain() && w.startAtFrame(l)
}

func (w *javaWatcher) startAtMarker(l *line, hears func(*javaTrace) bool) bool {
	t := &javaTrace{draft: newDraft(&javaDialect, l, 0)}
	prefix, isMarker := t.readMarker(l)
	if !isMarker {
		return false
	}
	w.endIf(hears)
	if t.prefix = newShape(prefix); len(t.Stacks) == 0 {
		t.take(l)
	}
	if t.isCrashlytics {
		header := crashlytics{draft: t.draft}
		for _, earlier := range w.before(l) {
			header.readField(t.prefix.strip(earlier.text))
		}
	}
	w.open = append(w.open, t)
	return true
}

// before returns the latest lines of l's channel that no trace has read, the nearest first.
func (w *javaWatcher) before(l *line) (lines []*line) {
	for i := w.count - 1; i >= max(0, w.count-lookBack); i-- {
		earlier := w.recent[i%lookBack]
		if earlier.splitPrefix(); earlier.text == "" || earlier.channel != l.channel && l.channel != "" {
			continue
		}
		if _, _, isFrame := cutJavaFrame(earlier.text); isFrame {
			break
		}
		lines = append(lines, earlier)
	}
	return lines
}

// startAtFrame starts a trace at the exception above a frame, or with none.
func (w *javaWatcher) startAtFrame(l *line) bool {
	prefix, _, isFrame := cutJavaFrame(l.text)
	if !isFrame {
		return false
	}
	shape, above := newShape(prefix), w.before(l)
	at, header := findException(above, shape)
	first := l
	if at >= 0 {
		first = above[at]
	}
	t := &javaTrace{draft: newDraft(&javaDialect, first, 0)}
	t.prefix = shape
	if at >= 0 {
		t.beginException(first, header, "")
		w.countOther(first, -at-1)
		for _, between := range slices.Backward(above[:at]) {
			t.read(between)
		}
	}
	w.open = append(w.open, t)
	return t.read(l)
}

// findException returns the index of the line that names the exception, or -1. A message of several lines may
// hold a word like a shrunk name, so the nearest with a telling name wins, then the nearest in a package, and then any.
func findException(above []*line, prefix shape) (at int, header string) {
	at, isQualified := -1, false
	for i, l := range above {
		text := prefix.strip(l.text)
		if m := innerException.match(text); m != nil {
			text = m[2]
		}
		thrown, isException := parseThrowable(text, false)
		switch m := trailingException.match(text); {
		case isException && trailingException.in(thrown.Class):
			return i, text
		case isException && (at < 0 || !isQualified && strings.Contains(thrown.Class, ".")):
			at, header, isQualified = i, text, strings.Contains(thrown.Class, ".")
		case m != nil && i == 0 && !isException:
			return i, m[1]
		}
	}
	return at, header
}

// endIf ends the open traces that pass a test.
func (w *javaWatcher) endIf(test func(*javaTrace) bool) {
	w.open = slices.DeleteFunc(w.open, func(t *javaTrace) bool {
		if !test(t) {
			return false
		}
		t.finish()
		for _, l := range t.unread {
			w.countOther(l, 1)
		}
		t.ended = true
		switch {
		case t.discard || len(t.Stacks) == 0 || t.frames < 2 && t.Message == "":
		case t.frames == 0 && !strings.Contains(t.Stacks[0].Thrown.Class, "."): // Node's manual: "Uncaught Fatal Exception: There was an…"
		case t.fatal:
			t.complete()
			w.ended = append(w.ended, t.draft)
		case len(w.plain) < maxPlainTraces:
			t.complete()
			w.plain = append(w.plain, t.draft)
		}
		return true
	})
}

// fatalBefore returns the fatal exceptions that started before a line, and forgets them. It ends those that are
// silent since: a native crash that starts there is about to be yielded.
func (w *javaWatcher) fatalBefore(number int, isWhole bool) (crashes []*crash.Crash) {
	if isWhole {
		w.endIf(func(t *javaTrace) bool { return t.lastLine < number })
	}
	slices.SortStableFunc(w.ended, func(a, b *draft) int { return a.Line - b.Line })
	for len(w.ended) > 0 && w.ended[0].Line < number && !slices.ContainsFunc(w.open, func(t *javaTrace) bool { return t.fatal && t.Line < w.ended[0].Line }) {
		crashes, w.ended = append(crashes, w.ended[0].Crash), w.ended[1:]
	}
	return crashes
}

// plainTraces returns the exceptions that nothing marks as fatal, if the text is little but them.
func (w *javaWatcher) plainTraces() (crashes []*crash.Crash) {
	for _, d := range w.plain {
		if w.isMostlyTraces(0) {
			crashes = append(crashes, d.Crash)
		}
	}
	return crashes
}
