package logs

import (
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/java"
	"epitaph/internal/platform"
)

// A Java exception, as Throwable.printStackTrace prints it and as logcat, Play Console and Crashlytics frame it:
//
//	FATAL EXCEPTION: main
//	Process: org.fernway.atlas, PID: 4821
//	java.lang.IllegalStateException: no tiles
//		at a.b.c(SourceFile:12)
//	Caused by: a.d: closed
//		... 12 more

// javaDialect opens no crash by itself: javaWatcher does that.
var javaDialect = dialect{
	name: "java",
	cues: []string{"FATAL EXCEPTION", "xception in thread", "atal Exception", "(SourceFile", ".java:0)", ".kt:0)", "(Unknown Source", "(r8-map-id", "(:0)", "(PG:0"},
}

var (
	fatalException = expect(`FATAL EXCEPTION(?: IN SYSTEM PROCESS)?: ?(.*?)(?: \((?:Ask Gemini|Fix with AI)\))?$`) // Android Studio adds a link
	javaProcess    = expect(`^Process: ([^ ,]+), PID: (\d+)`)
	// The default handler's and Crashlytics' words stand before the exception, on its line.
	uncaughtException    = expect(`Exception in thread "(.*?)" ?(.*)`)
	crashlyticsException = expect(`(Fatal|Non-fatal) Exception: (.*)`)
	innerException       = expect(`^(Caused by|Suppressed):? (.*)`)
	// ... 12 more, and from Logback, ... 12 common frames omitted
	sharedFrames = expect(`^(?:\.\.\.|…) ?(\d+) (?:more|common frames omitted)`)
	// An exception at the end of a logger's line: "Could not draw: java.io.IOException: closed"
	trailingException = expect(`(?:^|[ "])((?:[a-z]\w*\.)+[A-Z][\w$]*(?:Exception|Error|Throwable)(?:$|:.*))`)
)

// cutJavaFrame finds "at a.b.c(SourceFile:12)" in a line, and returns it without its "at", and what stands before that.
func cutJavaFrame(text string) (before, frame string, ok bool) {
	for from := 0; ; {
		at := strings.Index(text[from:], "at ")
		if at < 0 {
			return "", "", false
		}
		before, from = text[:from+at], from+at+len("at ")
		if before != "" && isWordByte(before[len(before)-1]) {
			continue
		}
		frame = text[from:]
		if jar := strings.LastIndex(frame, ") "); jar >= 0 && hasAnyPrefix(frame[jar+2:], "~[", "[") { // Logback's
			frame = frame[:jar+1]
		}
		if _, ok = java.ParseFrame(frame); ok || from > maxJavaPrefix {
			return before, frame, ok
		}
	}
}

// maxJavaPrefix is how far into a line a frame is looked for.
const maxJavaPrefix = 400

// parseThrowable reads "a.b: closed". With isKnown, the text is known to start with a class, which may then be in no package.
func parseThrowable(text string, isKnown bool) (crash.Throwable, bool) {
	text = strings.TrimPrefix(text, "Exception ") // Play Console's
	class, said, _ := strings.Cut(text, ":")
	if name, _, hasSpace := strings.Cut(class, " "); hasSpace && isKnown { // Crashlytics' console has no colon
		class, said = name, text[len(name):]
	}
	isClass := java.IsClass(class) && !strings.HasPrefix(class, "-") && (said == "" || said[0] == ' ') && (isKnown || strings.Contains(class, ".") || java.IsShortClass(class))
	return crash.Throwable{Class: class, Message: strings.TrimSpace(said)}, isClass
}

// A javaTrace is the parser of one exception with its causes.
type javaTrace struct {
	*draft
	thread        string
	isCrashlytics bool // other threads follow the exception
	// unread are the lines since the last that was understood: a message, a thread's name, or noise.
	unread []*line
	// suppressedIndent is that of the open "Suppressed:", or 0.
	suppressedIndent int
}

const (
	maxMessageLines = 200
	// maxNoiseLines may stand between two frames: another thread's output, or a pasted "…".
	maxNoiseLines = 2
)

// readMarker reads a line that says that an exception ended the process.
func (t *javaTrace) readMarker(l *line) (prefix string, ok bool) {
	var rest string
	m := fatalException.match(l.text)
	if m != nil {
		t.thread, t.OS, t.PID, t.fatal = m[1], platform.Android, l.pid, true
	} else if m = uncaughtException.match(l.text); m != nil {
		t.thread, rest, t.fatal = m[1], m[2], true
	} else if m = crashlyticsException.match(l.text); m != nil {
		rest, t.OS, t.isCrashlytics, t.fatal = m[2], platform.Android, true, m[1] == "Fatal"
	} else {
		return "", false
	}
	if rest != "" && !t.beginException(l, rest, "") {
		return "", false
	}
	return strings.TrimSuffix(l.text, m[0]), true
}

func (t *javaTrace) beginException(l *line, text string, role crash.StackRole) bool {
	thrown, ok := parseThrowable(text, true)
	if !ok || role != "" && !strings.Contains(thrown.Class, ".") && !java.IsShortClass(thrown.Class) {
		return false
	}
	t.absorbMessage()
	stack := crash.Stack{Role: role, Thrown: &crash.Thrown{Throwable: thrown}}
	if role == "" {
		stack.Title, stack.Crashed = t.thread, true
	}
	t.begin(stack)
	t.take(l)
	return true
}

// read reports whether the trace goes on. The line is its own only once a later one has been taken.
func (t *javaTrace) read(l *line) (goesOn bool) {
	own := *l
	own.text = t.prefix.strip(l.text)
	l = &own
	if text, isFrame := t.frameIn(l); isFrame {
		return t.readFrame(l, text)
	}
	switch {
	case l.text == "":
		return true
	case len(t.Stacks) == 0:
		return t.readHeader(l)
	case t.readInner(l):
		return true
	}
	if m := sharedFrames.match(l.text); m != nil && t.stack().Thrown != nil {
		t.absorbMessage()
		t.stack().Thrown.Shared = decimal(m[1])
		t.take(l)
		return true
	}
	t.unread = append(t.unread, l)
	if t.awaitsFrames() {
		return len(t.unread) <= maxMessageLines
	}
	_, isException := parseThrowable(l.text, false)
	return len(t.unread) <= maxNoiseLines && (t.isCrashlytics || !isException && !trailingException.in(l.text))
}

func (t *javaTrace) awaitsFrames() bool {
	return len(t.Stacks) > 0 && t.depth() == 0 && t.stack().Thrown != nil && t.stack().Thrown.Shared == 0
}

// frameIn also joins a frame that was wrapped, and takes one with no "at" from Crashlytics' console.
func (t *javaTrace) frameIn(l *line) (string, bool) {
	if before, text, ok := cutJavaFrame(l.text); ok && (before == "" || t.depth() > 0 || len(t.Stacks) == 0) {
		return text, true
	}
	if n := len(t.unread); n > 0 && (t.unread[n-1].text == "at" || strings.HasPrefix(t.unread[n-1].text, "at ")) {
		for _, joint := range []string{" ", ""} {
			if _, text, ok := cutJavaFrame(t.unread[n-1].text + joint + l.text); ok {
				l.raw, t.unread = t.unread[n-1].raw+"\n"+l.raw, t.unread[:n-1]
				return text, true
			}
		}
	}
	call, ok := java.ParseFrame(l.text)
	return l.text, ok && call.Types == nil && len(t.Stacks) > 0
}

func (t *javaTrace) readFrame(l *line, text string) bool {
	switch {
	case t.awaitsFrames():
		t.absorbMessage()
	case len(t.unread) > 0 && t.isCrashlytics:
		t.begin(crash.Stack{Title: strings.TrimSuffix(t.unread[len(t.unread)-1].text, ":")})
	case len(t.Stacks) > 0 && t.stack().Thrown != nil && t.stack().Thrown.Shared > 0:
		return false
	}
	t.takeUnread()
	t.add(crash.Frame{Text: text})
	t.take(l)
	return true
}

// readHeader reads what stands between "FATAL EXCEPTION" and the first frame.
func (t *javaTrace) readHeader(l *line) bool {
	if m := javaProcess.match(l.text); m != nil {
		t.Process, t.PID = m[1], decimal(m[2])
		t.take(l)
		return true
	}
	if _, isException := parseThrowable(l.text, false); isException {
		return t.beginException(l, l.text, "")
	}
	t.skip(l)
	return t.gap <= maxNoiseLines
}

// readInner reads "Caused by" and "Suppressed". Only its indent tells a suppressed exception's cause from the next in the chain.
func (t *javaTrace) readInner(l *line) bool {
	m := innerException.match(l.text)
	if m == nil {
		return false
	}
	role, indent := crash.Cause, indentOf(l.raw, m[1])
	switch {
	case m[1] == "Suppressed":
		if role = crash.Suppressed; t.suppressedIndent == 0 {
			t.suppressedIndent = indent
		}
	case t.suppressedIndent > 0 && indent >= t.suppressedIndent:
		role = crash.Suppressed
	default:
		t.suppressedIndent = 0
	}
	return t.beginException(l, m[2], role)
}

// indentOf returns the width of the blanks before a word. One space may be a prefix's last.
func indentOf(raw, word string) int {
	before, _, _ := strings.Cut(strings.ReplaceAll(raw, "\u00a0", " "), word)
	blanks := before[len(strings.TrimRight(before, " \t")):]
	if width := len(blanks) + 3*strings.Count(blanks, "\t"); width > 1 {
		return width
	}
	return 0
}

// absorbMessage adds the lines between an exception and its first frame to its message.
func (t *javaTrace) absorbMessage() {
	if t.awaitsFrames() {
		thrown := t.stack().Thrown
		for _, l := range t.unread {
			thrown.Message = strings.TrimSpace(truncate(thrown.Message+"\n"+l.text, maxMessage))
		}
	}
	t.takeUnread()
}

func (t *javaTrace) takeUnread() {
	for _, l := range t.unread {
		t.take(l)
	}
	t.unread = nil
}

func (t *javaTrace) finish() {
	if t.awaitsFrames() && t.channel != "" { // logcat has given all these lines the exception's tag
		t.absorbMessage()
	}
	if len(t.Stacks) > 0 && t.Stacks[0].Thrown != nil {
		t.say(t.Stacks[0].Thrown.String())
	}
	for f := range t.Frames {
		if hasAnyPrefix(f.Text, "android.", "androidx.", "com.android.", "dalvik.") {
			t.OS = platform.Android
		}
	}
}

// isAllJava reports whether the crash has no frame that would need an address.
func (d *draft) isAllJava() bool {
	for f := range d.Frames {
		if _, isJava := java.ParseFrame(f.Text); !isJava {
			return false
		}
	}
	return true
}

// addJavaStack adds the Java side of a thread whose native side has been read.
func (d *draft) addJavaStack(title string, frames []crash.Frame) {
	d.begin(crash.Stack{Title: title, Role: crash.Related})
	for _, frame := range frames {
		d.add(frame)
	}
}

// readJavaCaller reads a Java frame that goes on from the frame on the line before.
func (d *draft) readJavaCaller(text string) bool {
	_, frame, ok := cutJavaFrame(text)
	if ok = ok && d.gap == 0 && d.depth() > 0; ok {
		d.add(crash.Frame{Text: frame})
	}
	return ok
}

// addAbortFrames makes stacks of the Java frames in a JNI error's message:
//
//	JNI DETECTED ERROR IN APPLICATION: JNI FindClass called with pending exception a.d: closed
//	  at void a.b.c(int) (SourceFile:12)
//	    in call to FindClass
//	    from void a.b.e()
func (d *draft) addAbortFrames() {
	if !platform.IsJNIError(d.Message) {
		return
	}
	named := map[string]bool{}
	for f := range d.Frames {
		call, _ := platform.JavaCall(f)
		named[call.Name()] = true
	}
	next := &crash.Stack{Role: crash.Related}
	add := func(text string) {
		if next != nil {
			d.begin(*next)
		}
		next = nil
		d.add(crash.Frame{Text: text})
	}
	for text := range strings.SplitSeq(d.Message, "\n") {
		text = singleSpaced(text)
		from, isCaller := strings.CutPrefix(text, "from ")
		if _, frame, isFrame := cutJavaFrame(text); isFrame {
			add(frame)
			call, _ := java.ParseFrame(frame)
			named[call.Name()] = true
		} else if call, isMethod := java.ParseFrame(from); isCaller && isMethod && call.HasShortNames() && !named[call.Name()] {
			next = &crash.Stack{Role: crash.Related}
			add(from)
		} else if m := pendingException.match(text); m != nil {
			next = &crash.Stack{Role: crash.Related}
			if thrown, ok := parseThrowable(m[1], true); ok {
				next.Thrown = &crash.Thrown{Throwable: thrown}
			}
		} else if artThread.in(text) {
			next = &crash.Stack{Role: crash.Related}
		}
	}
}

var pendingException = expect(`(?:[pP]ending exception(?: expected:| is:?|:)?|^Caused by:) (.*)`)
