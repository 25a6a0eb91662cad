package logs

import (
	"cmp"
	"slices"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/platform"
)

// Android's tombstone, as a file or in logcat, and the reports that copy its
// form: Play Console, Bugly, xCrash, Unity, GrapheneOS, bare frames.

const tombstoneName = "tombstone"

var tombstoneDialect = dialect{
	name: tombstoneName,
	cues: append([]string{
		"*** *** ***", "Build fingerprint", "pid: 0, tid", "pid: 0, ppid", "signal 0 (", "signal: 0 (", "ignal 0(", "Abort message",
		"Tombstone maker", "osVersion: ", "backtrace:", ".so (", ", pc ", "/data/app/", "/bionic/", "(pc ", "Android version", "(SEGV_", "(BUS_", "(ILL_", "(FPE_", "(SI_", "SIGABRT", "SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE", "SIGTRAP",
	}, pcFrameCues...),
	opens: []pattern{
		tombstoneBanner, pcFrameStart, threadLine, grapheneFrame, buglySignal,
		expect(`Build fingerprint: |Tombstone maker: |Abort message: |osVersion: [^ ]+/|^backtrace:$|^Android version$`),
		expect(`(?:^|[^l] )[sS]ignal:? \d+ ?\((?:SIG\w+\), (?:[cC]ode|fault)|[^()]+\) at address)`),
	},
	start:    func(d *draft) parser { return newTombstone(d) },
	patience: 200,
}

var (
	tombstoneBanner = expect(`\*\*\* \*\*\* \*\*\* \*\*\*[ *]*$`)
	// pid: 4821, tid: 4860, name: TileWorker >>> org.fernway.atlas <<<
	threadLine = expect(`\bpid: (\d+), (?:ppid: \d+, )?tid: (\d+)(?:, name: ?(.*?))?(?: ?>>> (.*?)(?: <<<.*)?)?$`)
	// SIGSEGV(SEGV_MAPERR), or the name alone
	buglySignal = expect(`\b(SIG[A-Z]+)\(([A-Z]+_[A-Z]+)\)(?::?$| #)|^(?:# ?\d+ )?(SIG(?:ABRT|SEGV|BUS|ILL|FPE|TRAP))$`)
	// deallocated by thread 7310:
	heapHeading = expect(`\b((de)?allocated by thread (\d+)):`)
	// /apex/com.android.runtime/lib64/bionic/libc.so (pthread_mutex_lock+12, pc 8e7b4)
	grapheneFrame = expect(`([/\[<][^(]*?)(?: \(deleted\))? \((?:(.*), )?pc (HEX)\)$`)
)

// A tombstoneSection is the part of the report that the lines at hand are in.
type tombstoneSection int

const (
	inHeader tombstoneSection = iota
	inAbortMessage
	inBacktrace
	inMemoryDump
	inMemoryMap
	inJavaStack
	inOtherSection
)

type tombstone struct {
	*draft
	section      tombstoneSection
	needsFrames  bool // a signal's bare name is not enough to make a crash
	hasThread    bool
	nextThread   bool       // a line of dashes has announced another thread
	sanitizer    *sanitizer // for a report inside the abort message
	aosp         aospStack
	guestABI     arch.Arch
	inUnityStack bool // Unity's Java form of the stack has begun
}

func newTombstone(d *draft) *tombstone {
	d.OS = platform.Android
	return &tombstone{draft: d}
}

func (t *tombstone) read(l *line) response {
	if t.section == inJavaStack && t.gap > 0 && strings.Contains(l.text, "#00 pc ") {
		return skipped // the next crash's
	}
	text := l.text
	if t.section == inAbortMessage && t.readAbortMessage(text) {
		return taken
	}
	if t.readAOSPStack(text) {
		return taken
	}
	// Frames in no app's or C library's folder look the same on HarmonyOS, until one comes that does not.
	if t.frames > 0 && t.gap == 0 && !t.fatal && t.Signal == "" && harmonyDialect.opening(text) == 0 && (harmonyThread.in(text) || strings.HasPrefix(text, "#") && !strings.HasPrefix(text, "#00")) {
		t.dialect, t.Dialect, t.parser = &harmonyDialect, harmonyDialect.name, &harmony{draft: t.draft}
		return t.parser.read(l)
	}
	if answer, isFrame := t.readPCFrame(text); isFrame {
		if answer == taken {
			t.section = inBacktrace
			t.noteBugly(text)
		}
		return answer
	}
	if tombstoneBanner.in(text) {
		// Unity and Play Console print the signal above the banner, and a banner that was wrapped comes twice.
		first := t.Fingerprint == "" && !t.hasThread && t.frames == 0 && (t.Signal == "" || t.gap <= 2)
		t.fatal = t.fatal || first
		return takenIf(first)
	}
	if strings.HasPrefix(text, "Tombstone written to") && t.frames > 0 {
		return takenLast
	}
	return takenIf(t.readSectionLine(text) || t.readHeading(text) || t.readThread(text) || t.readOtherFrame(text) ||
		t.section == inHeader && (readRegisters(t.stack(), text) || t.frames == 0 && t.readHeader(text)))
}

func (t *tombstone) readBuglySignal(text string) bool {
	m := buglySignal.match(text)
	if m == nil || t.Signal != "" && t.Signal != m[1]+m[3] {
		return false
	}
	t.Signal, t.SignalCode, t.needsFrames = m[1]+m[3], m[2], true
	return true
}

func (t *tombstone) noteBugly(text string) {
	if t.frames == 1 {
		t.readBuglySignal(text)
	}
	if m := buglyID.match(text); m != nil {
		t.Dialect, t.ABI = "bugly", cmp.Or(t.ABI, arch.Named(m[1]))
	}
}

// readThread reads the line that names a thread. Without dashes before it, a second one starts another crash.
func (t *tombstone) readThread(text string) bool {
	m := threadLine.match(text)
	if m == nil {
		return false
	}
	if t.nextThread {
		t.begin(crash.Stack{})
	} else if t.hasThread || t.frames > 0 {
		return false
	}
	thread := t.stack()
	thread.TID, thread.Title = decimal(m[2]), m[3]
	if !t.nextThread {
		t.PID, t.Process, t.fatal, thread.Crashed = decimal(m[1]), m[4], true, true
		if m[1] == "0" {
			t.Dialect = "play-console"
		}
	}
	t.hasThread, t.nextThread, t.section = true, false, inHeader
	return true
}

func (t *tombstone) readHeading(text string) bool {
	if m := heapHeading.match(text); m != nil {
		role := crash.Allocation
		if m[2] != "" {
			role = crash.Deallocation
		}
		t.begin(crash.Stack{Title: m[1], Role: role, TID: decimal(m[3])})
		t.section = inBacktrace
		return true
	}
	if m := guestHeading.match(text); m != nil {
		t.begin(crash.Stack{TID: decimal(m[1]), Role: guestRole})
		t.nextThread, t.section = false, inHeader
		return true
	}
	switch {
	case strings.HasPrefix(text, "Note: multiple potential causes"):
	case text == "backtrace:":
		if t.depth() > 0 {
			return false
		}
		t.section = inBacktrace
	case strings.HasPrefix(text, "--- --- ---"):
		t.nextThread, t.quotingLog, t.section = true, false, inOtherSection
	case hasAnyPrefix(text, "memory near ", "code around ", "code:") && strings.HasSuffix(text, ":"):
		t.section = inMemoryDump
	case strings.HasPrefix(text, "memory map"):
		t.section = inMemoryMap
	case hasAnyPrefix(text, "--------- log ", "--------- tail end of log "):
		t.quotingLog, t.section = true, inOtherSection
	case t.frames > 0 && slices.Contains([]string{"java stacktrace:", "java stack:", "java:"}, text): // xCrash, Bugly
		t.begin(crash.Stack{Title: strings.TrimSuffix(text, ":"), Role: crash.Related})
		t.section = inJavaStack
	case slices.Contains([]string{"stack:", "open files:", "build id:", "logcat:", "java stacktrace:", "memory info:"}, text):
		t.section = inOtherSection
	case strings.HasPrefix(text, "Cause: ") && t.frames > 0 && t.gap == 0 && t.Signal != "":
		t.addCause(strings.TrimPrefix(text, "Cause: ")) // MTE lists several candidates, each with its stacks
	default:
		return false
	}
	return true
}

// readOtherFrame reads the frames that do not start with "#00 pc".
func (t *tombstone) readOtherFrame(text string) bool {
	if m := grapheneFrame.match(text); m != nil && t.continues(unnumbered) {
		frame := inModule(m[1])
		frame.Address, frame.Basis, frame.Role = hexAddr(m[3]), crash.AndroidPC, t.role(unnumbered, crash.Call)
		frame.Printed = printedWithOffset(m[2], "")
		t.Dialect = "grapheneos"
		t.add(frame)
		return true
	}
	if t.section == inJavaStack && t.gap == 0 {
		if _, frame, ok := cutJavaFrame("at " + strings.TrimPrefix(text, "at ")); ok { // Bugly has no "at"
			t.add(crash.Frame{Text: frame})
			return true
		}
	}
	if t.readUnityFrame(text) {
		return true
	}
	if t.section != inBacktrace || t.gap > 0 {
		return false
	}
	// An ANR's thread, copied without its heading, goes on in Java.
	if m := javaFrame.match(text); m != nil && !t.fatal && t.Signal == "" && t.frames > 0 {
		t.add(crash.Frame{Text: m[1]})
		return true
	}
	if m := scriptFrame.match(text); m != nil && t.frames > 0 {
		return t.addNumbered(decimal(m[1]), crash.Frame{Text: m[2]}) == taken
	}
	if text == "Unknown" {
		t.add(crash.Frame{})
	}
	return text == "Unknown"
}

// endsAbortMessage reports whether the line is the tombstone's own, though the message has had no closing quote.
func (t *tombstone) endsAbortMessage(text string) bool {
	_, _, _, isFrame := cutPC(text)
	return text == "backtrace:" || tombstoneBanner.in(text) || isFrame && !strings.Contains(text, "native: ") ||
		len(parseRegisters(text)) > 1 && (t.sanitizer == nil || !t.sanitizer.inRegisters)
}

func (t *tombstone) readAbortMessage(text string) bool {
	if t.endsAbortMessage(text) {
		t.section = inHeader
		return false
	}
	if t.sanitizer != nil {
		t.sanitizer.gap = t.gap
		return t.sanitizer.read(&line{text: strings.TrimSuffix(text, "'")}) != skipped
	}
	text, closed := strings.CutSuffix(text, "'")
	if closed || len(t.Message) >= maxMessage {
		t.section = inHeader
	}
	t.say(text)
	if at := sanitizerHeader.index(text); at >= 0 {
		t.section = inAbortMessage
		t.sanitizer = &sanitizer{draft: &draft{Crash: &crash.Crash{}}}
		t.sanitizer.read(&line{text: text[at:]})
	}
	return true
}

func (t *tombstone) finish() {
	t.discard = t.discard || t.needsFrames && t.frames == 0
	t.dropFalseNames(t.Dialect == "play-console")
	t.preferGuests(t.guestABI)
	if t.sanitizer == nil {
		return
	}
	report := t.sanitizer.draft
	t.Causes, t.Access = append(report.Causes, t.Causes...), report.Access
	t.PID = cmp.Or(t.PID, report.PID)
	if len(report.Stacks) > 0 {
		// The report's first stack is the bad access. The thread's own, if it was printed, ends in the abort.
		access, thread := &report.Stacks[0], t.stack()
		if t.frames > 0 {
			access.Crashed, access.Role = false, crash.Related
		} else {
			access.Title, access.TID, t.Stacks = cmp.Or(thread.Title, access.Title), thread.TID, nil
		}
	}
	t.Stacks, t.frames = append(report.Stacks, t.Stacks...), t.frames+report.frames
}
