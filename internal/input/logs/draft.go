package logs

import (
	"cmp"
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/platform"
)

// A draft is a crash that is still being read. Parsers set its fields, and add to
// its lists through its methods, which hold them to the limits.
type draft struct {
	*crash.Crash

	// For parsers to set.

	fatal       bool              // the log reports a crash, even if it names no signal
	noneCrashed bool              // nothing says which of its threads, if any, is at fault
	discard     bool              // it was no crash after all
	weak        bool              // it counts only if the text has nothing better
	quotingLog  bool              // the lines at hand are the process's own logcat, copied into the report
	buildIDs    map[string]string // by path or module, to be joined to the frames
	// missing is the note for a crash with no native frame, if not the usual one.
	missing message.Key
	// fallbackMessage is the Message if the process said nothing before its stack.
	fallbackMessage string
	// identity is set where a text may hold the same report twice, and two that look alike are not the same.
	identity string
	debugIDs map[string]string // by module

	// For parsers to read.

	frames     int // in all stacks
	gap        int // lines skipped since the last one taken, not counting blank ones
	lastNumber int // that the latest frame was printed with

	dialect *dialect
	parser  parser
	origin  origin
	channel string
	prefix  shape
	recent  recentLines // up to its first
	sayings []*saying   // of a crash with no stack

	firstNumber   int // of the first frame
	firstFrameAt  int // its line
	lastLine      int
	sayingsBefore int
	foreign       int
	pauses        int  // since the last line taken
	ended, cutOff bool // the second, by a silence
	memoryBytes   int
	log, unproven []byte // the lines up to the last one taken, and those skipped since
}

func newDraft(dialect *dialect, first *line, at int) *draft {
	d := &draft{
		Crash:   &crash.Crash{Dialect: dialect.name, Unwinder: dialect.unwinder, Line: first.number},
		dialect: dialect, origin: first.origin, channel: first.channel, prefix: newShape(first.text[:at]),
	}
	if dialect.start != nil {
		d.parser = dialect.start(d)
	}
	return d
}

// take records that the line is part of the crash.
func (d *draft) take(l *line) {
	if len(d.log)+len(d.unproven)+len(l.raw) < maxLogText {
		d.log = append(append(append(d.log, d.unproven...), l.raw...), '\n')
	} else {
		d.noteLimit(message.LogTextCut, maxLogText>>20)
	}
	if l.cut {
		d.noteLimit(message.LogLineCut, maxLine>>10)
	}
	if d.frames > 0 && d.firstFrameAt == 0 {
		d.firstFrameAt = l.number
	}
	l.takenBy = d
	d.unproven, d.gap, d.foreign, d.pauses, d.lastLine = d.unproven[:0], 0, 0, 0, l.number
}

// skip records a line that is part of the crash's text only if a later one is taken.
func (d *draft) skip(l *line) {
	if len(d.unproven) < maxLogText {
		d.unproven = append(append(d.unproven, l.raw...), '\n')
	}
	if d.prefix.strip(l.text) != "" {
		d.gap++
	}
}

// quotes reports whether the line is from the copy of the process's log that a tombstone file holds.
func (d *draft) quotes(l *line) bool {
	if !d.quotingLog || d.ended || l.pid == 0 || l.pid != d.PID || l.channel == d.channel {
		return false
	}
	d.take(l)
	return true
}

func (d *draft) note(m message.Message) {
	if !slices.ContainsFunc(d.Notes, func(n message.Message) bool { return n.Key == m.Key }) {
		d.Notes = append(d.Notes, m)
	}
}

func (d *draft) noteLimit(key message.Key, limit int) { d.note(key.Counting(limit)) }

// begin starts a stack, to which frames and registers are then added.
func (d *draft) begin(stack crash.Stack) {
	if len(d.Stacks) >= maxStacks {
		d.noteLimit(message.LogStacksCut, maxStacks)
		d.frames = maxFrames // or the frames to come would join the last stack
		return
	}
	d.Stacks, d.lastNumber = append(d.Stacks, stack), unnumbered
}

// stack returns the latest stack, which it starts if there is none.
func (d *draft) stack() *crash.Stack {
	if len(d.Stacks) == 0 {
		d.begin(crash.Stack{})
	}
	return &d.Stacks[len(d.Stacks)-1]
}

// firstStack returns the first stack, which it starts if there is none.
func (d *draft) firstStack() *crash.Stack {
	d.stack()
	return &d.Stacks[0]
}

// depth is the number of frames in the latest stack.
func (d *draft) depth() int {
	if len(d.Stacks) == 0 {
		return 0
	}
	return len(d.stack().Frames)
}

// lastFrame returns the latest frame of the latest stack, or nil.
func (d *draft) lastFrame() *crash.Frame {
	if d.depth() == 0 || d.frames >= maxFrames {
		return nil
	}
	return &d.stack().Frames[d.depth()-1]
}

// add appends a frame to the latest stack.
func (d *draft) add(frame crash.Frame) {
	if d.frames >= maxFrames {
		d.noteLimit(message.LogFramesCut, maxFrames)
		return
	}
	d.frames++
	d.stack().Frames = append(d.stack().Frames, frame)
}

// unnumbered is the number of a frame that is printed with none.
const unnumbered = -1

// continues reports whether a frame with this number goes on with the latest stack.
func (d *draft) continues(number int) bool {
	if number == unnumbered {
		return d.depth() == 0 || d.gap <= 3
	}
	// Play Console has numbered every frame #00, and Rust and others repeat the number of an inlined one.
	return d.depth() == 0 || number > d.lastNumber || number == d.lastNumber && d.gap == 0
}

// addNumbered adds the frame if it goes on with the latest stack.
func (d *draft) addNumbered(number int, frame crash.Frame) response {
	// With no numbers, only its top frame shows that a stack is quoted again.
	if !d.continues(number) || number == unnumbered && d.gap > 0 && d.depth() > 1 && frame.Address.Valid && sameFrame(&frame, &d.stack().Frames[0]) {
		return skipped
	}
	if d.frames == 0 {
		d.firstNumber = number
	}
	d.add(frame)
	d.lastNumber = number
	return taken
}

// role returns Exact for the top frame of a thread, and otherwise the role that the dialect gives callers.
func (d *draft) role(number int, callers crash.FrameRole) crash.FrameRole {
	if d.depth() == 0 && number <= 0 && d.stack().Role == "" {
		return crash.Exact
	}
	return callers
}

// say appends a line to the crash's message.
func (d *draft) say(text string) {
	if d.Message != "" {
		text = "\n" + text
	}
	if len(d.Message)+len(text) > maxMessage {
		d.noteLimit(message.LogMessageCut, maxMessage>>10)
	}
	if room := maxMessage - len(d.Message); room > 0 {
		d.Message += truncate(text, room)
	}
}

func (d *draft) addCause(text string) { d.Causes = appendDetail(d.Causes, text) }

func appendDetail[T any](list []T, item T) []T {
	if len(list) >= maxDetails {
		return list
	}
	return append(list, item)
}

// noteBuildID records an id that is printed apart from the frames.
func (d *draft) noteBuildID(pathOrModule, id string) {
	if d.buildIDs == nil {
		d.buildIDs = map[string]string{}
	}
	if len(d.buildIDs) < maxMappings {
		d.buildIDs[pathOrModule] = strings.ToLower(id)
	}
}

func (d *draft) noteDebugID(module, id string) {
	if d.debugIDs == nil {
		d.debugIDs = map[string]string{}
	}
	if len(d.debugIDs) < maxMappings {
		d.debugIDs[module] = strings.ToUpper(id)
	}
}

func (d *draft) saysWhatHappened() bool { return d.Signal != "" || d.fatal && len(d.Causes) > 0 }

// isExcerptOf reports whether the draft is only some callers from c, as a comment on a bug report quotes them.
func (d *draft) isExcerptOf(c *crash.Crash) bool {
	if c == nil || d.firstNumber <= 0 || d.Kind != crash.Trace || d.frames > maxDetails {
		return false
	}
	for quoted := range d.Frames {
		if !slices.ContainsFunc(c.Stacks, func(s crash.Stack) bool {
			return slices.ContainsFunc(s.Frames, func(f crash.Frame) bool { return sameFrame(&f, quoted) })
		}) {
			return false
		}
	}
	return true
}

// complete does what every dialect needs after its parser has finished.
func (d *draft) complete() {
	d.Log, d.log, d.unproven = strings.TrimRight(string(d.log), " \t\n")+"\n", nil, nil
	d.Message = strings.TrimSpace(cmp.Or(d.Message, d.fallbackMessage))
	d.Time = normalTime(cmp.Or(d.Time, d.origin.time))
	if d.Kind == "" && !d.fatal && d.Signal == "" && d.Message == "" && len(d.Causes) == 0 {
		d.Kind = crash.Trace
	}
	d.addAbortFrames()
	d.completeStacks()
	d.completeWindows()
	d.joinBuildIDs()
	d.ABI = platform.ArchOf(d.Crash)
	d.Access = cmp.Or(d.Access, accessInRegisters(d.Crash))
	d.noteWhatIsMissing()
}

func (d *draft) completeStacks() {
	d.Stacks = slices.DeleteFunc(d.Stacks, func(s crash.Stack) bool { return len(s.Frames) == 0 && !s.Crashed && s.Thrown == nil })
	// A leak has only the stacks of its allocations.
	if first := d.firstStack(); first.Role != crash.Allocation && !slices.ContainsFunc(d.Stacks, func(s crash.Stack) bool { return s.Crashed }) {
		first.Crashed = true
	}
	for i := range d.Stacks {
		if d.Kind == crash.Hang || d.noneCrashed {
			d.Stacks[i].Crashed = false
		}
		platform.MarkInterrupted(d.Crash, &d.Stacks[i])
	}
	for frame := range d.Frames {
		if !frame.Address.Valid {
			frame.Basis = ""
		}
		if frame.Text != "" {
			frame.Role = ""
		}
	}
}

func (d *draft) noteWhatIsMissing() {
	named := false
	for frame := range d.Frames {
		if frame.Address.Valid || slices.ContainsFunc(frame.Printed, func(l crash.Location) bool { return l.Offset.Valid }) {
			return
		}
		named = named || len(frame.Printed) > 0 || frame.Text != ""
	}
	switch {
	case d.missing != "":
		d.note(d.missing.Say())
	case d.frames == 0:
		d.note(message.LogHasNoStack.Say())
	case d.isAllJava():
	case named:
		d.note(message.LogHasOnlyNames.Say())
	default:
		d.note(message.LogHasEmptyFrames.Say())
	}
}

// 2025-04-14T17:50:55.346375754+0800
var timeStamp = expect(`^((?:\d{4}[-/.])?\d\d[-/.]\d\d)[ T-](\d\d:\d\d:\d\d(?:\.\d{1,3})?)`)

// normalTime writes a time as the model wants it, or leaves it as it is.
func normalTime(text string) string {
	if m := timeStamp.match(text); m != nil {
		return strings.NewReplacer("/", "-", ".", "-").Replace(m[1]) + " " + m[2]
	}
	return text
}
