package logs

import (
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/substring"
)

// The last reader, for a text in which no dialect finds a stack. It looks for a run of similar lines that each
// hold an address, a module with an offset, or a function, and for a sign in or around the run that it is a stack.

var unknownDialect = dialect{name: "unknown", unwinder: crash.Unwinder{InHandler: true, StepUnsure: true}}

const (
	// maxRunGap is how many other lines may stand between two frames: a source place, a line of source.
	maxRunGap = 2
	// A heading or a signal counts within so many lines above a run, and a signal within so many below.
	headingLines, signalLines, linesBelow = 3, 16, 4
	// maxOwnWords is how many plain words a frame may have beside its pieces. More is a sentence.
	maxOwnWords = 3
	// maxLooseLines is how many lines of one text are taken apart in vain.
	maxLooseLines = 4_000
)

type unknownStacks struct {
	above               recentLines
	run                 []*looseLine
	between             []*line // since the run's last line
	scanned, alertUntil int     // counts of lines, for isAlert
	gap                 int
	last                *line // of the latest run
	parsed              int   // lines taken apart that were in no stack
	found               []*draft
}

func (u *unknownStacks) read(l *line, recent *recentLines) {
	if len(u.found) >= maxOpenCrashes || u.parsed > maxLooseLines {
		return
	}
	mayBeFrame := mayBeLooseFrame(l.text)
	if !mayBeFrame && u.run == nil {
		return
	}
	l.splitPrefix()
	if u.run != nil && (u.extend(l, mayBeFrame) || !mayBeFrame) {
		return
	}
	// A run starts at two lines of one process that follow each other, or nearly.
	for back, seen := 1, 0; back <= min(recent.next, len(recent.ring)/4) && seen <= maxRunGap; back++ {
		first := recent.ring[(recent.next-back)%len(recent.ring)]
		if first == u.last {
			return
		}
		if first.splitPrefix(); first.text == "" || first.channel != l.channel {
			continue
		}
		if seen++; mayBeLooseFrame(first.text) && sharesStart(first.text, l.text) && (isPromising(first) && isPromising(l) || u.isAlert(recent)) && u.start(first, l, recent.before(back)) {
			return
		}
		if strings.HasSuffix(first.text, ":") {
			return
		}
	}
}

// isPromising reports whether a line looks enough like a frame to be taken apart with no heading above it.
func isPromising(l *line) bool {
	return substring.ContainsAny(l.text, "+0x", "+ 0x") || substring.ContainsAny(l.text, "0x", " 00") && substring.ContainsAny(l.text, ".so", "::", "_Z")
}

// isAlert is a cheap test of the latest few lines for the words of a heading or a crash. It looks at no line twice.
func (u *unknownStacks) isAlert(recent *recentLines) bool {
	const reach = 4 * headingLines
	for u.scanned = max(u.scanned, recent.next-reach); u.scanned < recent.next; u.scanned++ {
		text := recent.ring[u.scanned%len(recent.ring)].text
		if substring.ContainsAny(text, "race", "RACE", "tack", "TACK", "rames", "SIG", "ignal", "ault", "atal", "ATAL", "anic", "bort", "ssert", "rash", "ception", "栈") {
			u.alertUntil = u.scanned + reach
		}
	}
	return recent.next < u.alertUntil || u.run != nil || len(u.found) > 0
}

func (u *unknownStacks) start(first, second *line, above recentLines) bool {
	u.parsed += 2
	a, b := parseLooseLine(first), parseLooseLine(second)
	if a == nil || b == nil || !areAlike(a, b) {
		return false
	}
	u.end()
	u.run, u.above, u.between, u.gap, u.last = []*looseLine{a, b}, above, nil, 0, second
	return true
}

// sharesStart is a first, cheap test of similarity.
func sharesStart(a, b string) bool {
	return a != "" && b != "" && (a[0] == b[0] || isWordByte(a[0]) && isWordByte(b[0]) || strings.ContainsAny(a[:1]+b[:1], "/<(_") || looseNameAt.in(b))
}

// extend reports whether it has dealt with the line: it is a frame of the run, or blank, or another process's.
func (u *unknownStacks) extend(l *line, mayBeFrame bool) bool {
	last := u.run[len(u.run)-1]
	if l.text == "" || l.channel != last.channel && l.number-last.number < len(u.above.ring) {
		return true
	}
	var loose *looseLine
	if name := l.text[strings.LastIndexByte(l.text, ' ')+1:]; mayBeFrame && u.gap <= maxRunGap {
		u.parsed++
		loose = parseLooseLine(l)
	} else if u.gap == 0 && isUnknown(name) {
		loose = &looseLine{line: l, head: strings.TrimSuffix(l.text, name)}
	}
	if loose != nil && len(u.run) < maxFrames && areAlike(last, loose) {
		u.run, u.between, u.gap, u.last = append(u.run, loose), nil, 0, l
		return true
	}
	if u.gap++; strings.HasSuffix(l.text, ":") { // the heading of another
		u.gap = max(u.gap, maxRunGap+1)
	}
	if u.between = append(u.between, l); len(u.between) > linesBelow {
		u.end()
	}
	return false
}

func areAlike(last, next *looseLine) bool {
	if next.channel != last.channel || crashWords.in(next.head) != crashWords.in(last.head) {
		return false
	}
	a, b := newShape(last.head), newShape(next.head)
	shared := sharedTokens(a, b)
	isFew := func(own shape) bool { return len(plainWords(strings.Join(own, " "))) <= 2 && len(own) <= 12 }
	if before, after := last.index(), next.index(); before > 0 && after == 0 {
		return false
	}
	return isFew(a[shared:]) && isFew(b[shared:]) && (shared > 0 || last.index() == unnumbered && next.index() == unnumbered && !hasMarks(a) && !hasMarks(b))
}

func hasMarks(s shape) bool {
	return len(s) > 0 && !isWordByte(s[0][0]) && s[0] != "(" && s[0] != "[" && s[0] != "_"
}

func sharedTokens(a, b shape) (n int) {
	for n < min(len(a), len(b)) && (a[n] == b[n] || isDigit(a[n][0]) && isDigit(b[n][0])) {
		n++
	}
	return n
}

// The frame's number is the last in its head: "#3 ", "[ 3] ", "3: ", "frame 3 - ".
var looseNumber = expect(`(?:^|[^\w.:-])(\d{1,4})\b[^\d]*$`)

func (l *looseLine) index() int {
	if m := looseNumber.match(l.head); m != nil {
		return decimal(m[1])
	}
	return unnumbered
}

var (
	stackHeading = expect(`(?i)(?:back ?|stack[ _-]?|call ?)trace|call[ _-]?stack|stack ?(?:dump|frames|unwind)|trace ?back|\bstack\W*$|\bframes(?:\W*$|: )|\bbt$|堆栈|调用栈`)
	crashWords   = expect(`\bSIG(?:SEGV|ABRT|BUS|ILL|FPE|TRAP)\b|(?i:\b(?:segmentation (?:fault|violation)|segfault|fatal|panic(?:ked)?|abort(?:ed|ing)|` +
		`assert(?:ion)?(?: \S+)* fail\w*|crash(?:ed)?|signal:? #?\d+|access violation|bus error|illegal instruction|(?:unhandled|uncaught) exception|hard ?fault|\w+sanitizer)\b)`)
	looseSignal = expect(`\b(SIG(?:SEGV|ABRT|BUS|ILL|FPE|TRAP|SYS))\b|(?i:(segmentation fault|segmentation violation|bus error|illegal instruction|floating.point exception)|\bsig(?:nal|no)?[ :=#(]+(\d\d?)\b)`)
	looseFault  = expect(`(?i:(?:fault(?:ing)? ?|si_|at |accessing )addr(?:ess)?|\baddr|\baddress)[ :=]+(0xHEX|\(nil\))`)
	// The outermost frames of a program or a thread.
	stackBottom = []string{"main", "_start", "__libc_start_main", "start_thread", "clone", "clone3", "__pthread_start"}
)

func (u *unknownStacks) end() {
	run := u.run
	if u.run = nil; len(run) < 2 {
		return
	}
	d := newDraft(&unknownDialect, run[0].line, 0)
	if !addLooseFrames(d, run) {
		return
	}
	d.recent = u.above
	above := d.linesAbove(signalLines)
	says := func(p pattern, lines []line) bool {
		return slices.ContainsFunc(lines, func(l line) bool { return p.in(l.text) })
	}
	var below []line
	for _, l := range u.between {
		below = append(below, *l)
	}
	hasHeading := says(stackHeading, above[max(0, len(above)-headingLines):]) || stackHeading.in(run[0].head)
	isNearCrash := says(crashWords, above[max(0, len(above)-2*headingLines):]) || says(crashWords, below)
	// "And sometimes this one:" leads to another list like the one before.
	hasHeading = hasHeading || len(u.found) > 0 && sharesFrame(u.found[len(u.found)-1], d)
	if !isStack(run, d.stack().Frames, hasHeading, isNearCrash) {
		return
	}
	readAround(d, above, below)
	if slices.ContainsFunc(run, func(l *looseLine) bool { return l.addresses != nil || l.offset.Valid || l.into.Valid }) {
		d.note(message.LogFormatUnknown.Say())
	} else {
		d.Dialect = namesDialect.name
	}
	if d.Dialect == namesDialect.name && d.Signal == "" {
		d.fallbackMessage = "" // it is prose
	}
	u.found, u.parsed = append(u.found, d), u.parsed-len(run)
}

func sharesFrame(a, b *draft) bool {
	return slices.ContainsFunc(a.stack().Frames, func(f crash.Frame) bool { return sameFrame(&f, &b.stack().Frames[0]) })
}

// addLooseFrames reports whether the run's lines are frames, and not sentences that hold an address.
func addLooseFrames(d *draft, run []*looseLine) bool {
	prefix := newShape(run[0].head)
	for _, l := range run {
		prefix = prefix[:sharedTokens(prefix, newShape(l.head))]
	}
	wordy := 0
	for _, l := range run {
		own := l.head
		for range prefix {
			_, own = nextToken(own)
		}
		if len(own) < len(l.head) && own != "" && own[0] == '_' { // the prefix ended inside a name
			own = l.head[strings.LastIndexByte(l.head[:len(l.head)-len(own)], ' ')+1:]
		}
		words := plainWords(own + " " + l.rest)
		if len(words) > maxOwnWords {
			wordy++
		}
		d.add(l.frame(words))
		d.take(l.line)
	}
	return 4*wordy <= len(run)
}

// isStack weighs the signs. Tables of symbols, disassembly and logs of pointers have lines like a stack's, so a run needs two.
func isStack(run []*looseLine, frames []crash.Frame, hasHeading, isNearCrash bool) bool {
	var located, named, counted, nearby int
	endsLikeStack := false
	for i, l := range run {
		f := &frames[i]
		if f.Address.Valid && (f.Module != "" || len(f.Printed) > 0 && (l.symbol != "" || l.place != "")) || l.into.Valid || l.offset.Valid || l.place != "" && looseNameAt.in(l.text) {
			located++
		}
		if l.symbol != "" {
			named++
		}
		if i > 0 && l.index() != unnumbered && max(l.index()-run[i-1].index(), run[i-1].index()-l.index()) == 1 {
			counted++
		}
		if i > 0 && f.Address.Valid && f.Address.Value-frames[i-1].Address.Value-1 < 16 {
			nearby++
		}
		endsLikeStack = endsLikeStack || i >= len(run)-3 && i > 0 && slices.Contains(stackBottom, f.Logged().Symbol)
	}
	most := func(count int) bool { return 2*count >= len(run) }
	if most(nearby) && len(run) > 2 {
		return false // instructions, or words of memory
	}
	// Frames count up from about 0, or down to it.
	isCounted := 2*counted >= len(run)-1 && counted > 0 && min(run[0].index(), run[len(run)-1].index()) <= 2 && (len(run) > 2 || run[0].index() == 0)
	signs := 0
	for _, sign := range []bool{hasHeading, isNearCrash, isCounted, endsLikeStack, most(located) && (len(run) > 2 || isCounted)} {
		if sign {
			signs++
		}
	}
	if !slices.ContainsFunc(frames, func(f crash.Frame) bool { return f.Address.Valid || f.Logged().Offset.Valid }) {
		// Names alone are in every source file and manual.
		return most(named) && (strings.Contains(run[0].text+run[1].text, "::") || run[0].place+run[0].path != "") && (hasHeading || isNearCrash) && (signs >= 2 || len(run) > 2 && hasHeading)
	}
	return signs >= 2 || hasHeading && len(run) > 2
}

// signalOf reads a match of looseSignal.
func signalOf(m []string) string { return m[1] + signalDescribed(m[2]) + signalNumbered(m[3]) }

// readAround takes the signal and the message from the lines nearest the stack.
func readAround(d *draft, above, below []line) {
	slices.Reverse(above)
	for _, l := range append(above, below...) {
		if m := looseSignal.match(l.text); m != nil && d.Signal == "" {
			d.Signal = signalOf(m)
		} else if crashWords.in(l.text) && d.fallbackMessage == "" && !stackHeading.in(l.text) && m == nil {
			d.fallbackMessage = truncate(l.text, maxMessage)
		} else if !looseFault.in(l.text) {
			continue
		}
		if l.number < d.Line {
			d.Line, d.log = l.number, append([]byte(l.raw+"\n"), d.log...)
		}
	}
	for _, l := range append(above, below...) {
		if m := looseFault.match(l.text); m != nil && !d.FaultAddress.Valid && (d.Signal == "SIGSEGV" || d.Signal == "SIGBUS") {
			setFaultAddress(d.Crash, m[1])
		}
	}
	frames := d.stack().Frames
	if len(above) > 0 && strings.Contains(above[0].text, "most recent call last") || slices.Contains(stackBottom, frames[0].Logged().Symbol) {
		slices.Reverse(frames)
	}
}
