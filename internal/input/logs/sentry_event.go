package logs

import (
	"cmp"
	"slices"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/platform"
)

// Sentry's event as JSON, whole or in part: as an SDK sends it, as the event's page offers it, and as
// the web API spells it. See develop.sentry.dev/sdk/data-model/event-payloads. Bugsnag's is read here too.

var sentryEventDialect = dialect{
	name:       "sentry-event",
	unwinder:   crash.Unwinder{StepUnsure: true}, // Sentry steps back as it processes an event
	cues:       eventKeys,
	opens:      []pattern{eventStart},
	start:      func(d *draft) parser { return &sentryEvent{draft: d} },
	patience:   5,
	persistent: true, // a breadcrumb may quote any other log
}

var (
	eventKeys = []string{
		`"event_id"`, `"eventID"`, `"debug_meta"`, `"contexts"`, `"exception"`, `"exceptions"`, `"threads"`, `"stacktrace"`, `"frames"`,
		`"instruction_addr"`, `"instructionAddr"`,
	}
	eventStart = expect(`[\[{]*"(?:event(?:_id|ID)" ?: ?"[0-9a-f-]{32,36}"|instruction(?:_a|A)ddr" ?: ?"0x|` +
		`(?:debug_meta|contexts|exceptions?|threads|stacktrace|frames)" ?: ?[\[{])`)
	jsonPiece = expect(`^(?:["{}\[\]]|(?:-?[\d.]+|null|true|false),?$)`)
)

type sentryEvent struct {
	*draft
	json    jsonScanner
	isSaved bool // the event is the file's own JSON, and not text that was packed into some other
	images  map[crash.Addr]*jsonValue
}

func (e *sentryEvent) read(l *line) response {
	text := l.text
	switch {
	case e.lastLine == 0:
		e.isSaved, text = l.isJSON, cmp.Or(l.uncut, text)
	case l.isJSON && !e.isSaved, l.inJSON && e.isSaved, text == "":
		return skipped
	case !e.json.inString && !jsonPiece.in(text) && !strings.Contains(text, `":`):
		return skipped
	case !e.json.isInside() && e.json.wraps > 0 && strings.Contains(text, `"event_id"`), e.gap > 2 && !e.json.isInside():
		return skipped
	}
	e.json.feed(text)
	if e.json.wraps == 0 && !e.json.isInside() && strings.HasSuffix(text, "}") && e.json.root().children[0].key == "" {
		return takenLast
	}
	return taken
}

func (e *sentryEvent) finish() {
	e.json.endToken()
	root := e.json.root()
	e.images = map[crash.Addr]*jsonValue{}
	root.walk(e.readFacts)
	e.OS = cmp.Or(platform.AppleSystem(e.OS), e.OS)
	root.walk(e.readStacks)
	e.Stacks = slices.DeleteFunc(e.Stacks, func(s crash.Stack) bool { return len(s.Frames) == 0 })
	hasAddress := false
	for frame := range e.Frames {
		hasAddress = hasAddress || frame.Address.Valid
		if e.OS == "" && hasAnyPrefix(frame.Path, "/data/app/", "/apex/") {
			e.OS = platform.Android
		}
	}
	// sentry-native unwinds with libunwindstack on Android, which steps back from each caller.
	for frame := range e.Frames {
		if e.OS == platform.Android && frame.Role == crash.Return {
			frame.Role = crash.Call
		}
	}
	e.discard = !hasAddress
}

// readFacts reads what any object of the event may say of the process.
func (e *sentryEvent) readFacts(v *jsonValue) bool {
	switch {
	case v.key == "breadcrumbs", v.key == "frames":
		return false
	case v.key == "os":
		e.OS, e.OSVersion = cmp.Or(v.at("name"), e.OS), cmp.Or(v.at("version"), e.OSVersion)
	case v.key == "device":
		e.Device, e.OSVersion = cmp.Or(v.at("model"), e.Device), cmp.Or(e.OSVersion, v.at("osversion"))
		e.ABI = cmp.Or(e.ABI, arch.Named(v.at("arch")))
	case v.key == "app":
		e.Process, e.AppVersion = cmp.Or(v.at("appidentifier"), v.at("id")), cmp.Or(v.at("appversion"), v.at("version"))
	case v.at("imageaddr") != "" && v.get("instructionaddr") == nil:
		e.readImage(v)
	case v.at("eventid") != "":
		if when := cmp.Or(v.at("datetime"), v.at("datecreated"), v.at("timestamp")); timeStamp.in(when) {
			e.Time = when
		}
	}
	return true
}

func (e *sentryEvent) readImage(v *jsonValue) {
	start := hexAddr(v.at("imageaddr"))
	if !start.Valid || e.images[start] != nil {
		return
	}
	e.images[start] = v
	image := crash.Mapping{Kind: crash.ImageMapping, Start: start, Path: cmp.Or(v.at("codefile"), v.at("name"), v.at("debugfile"))}
	if size := offsetAddr(v.at("imagesize")); size.Value > 0 {
		image.End = crash.At(start.Value + size.Value)
	}
	// A debug id is a GUID, and for a PDB also its age: 3249d99d-0c40-4931-8610-f4e4fb0b6936-1.
	debugID := strings.ReplaceAll(cmp.Or(v.at("debugid"), v.at("uuid")), "-", "")
	const guidDigits = 32
	if len(debugID) >= guidDigits && isHex(debugID) {
		image.BuildID = strings.ToLower(debugID[:guidDigits])
		e.noteDebugID(moduleOf(image.Path), debugID[:guidDigits]+cmp.Or(debugID[guidDigits:], "0"))
	}
	if v.at("type") == "elf" { // whose debug id is made from the build id
		image.BuildID = strings.ToLower(v.at("codeid"))
	}
	e.ABI = cmp.Or(arch.Named(v.at("arch")), e.ABI)
	e.addMapping(image)
}

func isEventFrame(v *jsonValue) bool {
	return v.get("instructionaddr") != nil || v.get("frameaddress") != nil
}

// readStacks finds the exceptions, the threads and the loose lists of frames.
func (e *sentryEvent) readStacks(v *jsonValue) bool {
	trace := v.get("stacktrace")
	// The processed frames have names, but only the raw ones have the addresses as they were taken.
	if raw := v.get("rawstacktrace"); len(raw.items("frames")) > 0 && !slices.ContainsFunc(trace.items("frames"), func(f *jsonValue) bool { return f.at("lineno") != "" }) {
		trace = raw
	}
	switch {
	case v.key == "breadcrumbs":
	case trace != nil || v.get("mechanism") != nil:
		e.readStack(v, trace)
	case slices.ContainsFunc(v.items("frames"), isEventFrame), slices.ContainsFunc(v.children, isEventFrame):
		e.readStack(nil, v)
	default:
		return true
	}
	return false
}

func (e *sentryEvent) readStack(owner, trace *jsonValue) {
	isException := owner.get("mechanism") != nil || owner.get("value") != nil || owner.get("errorclass") != nil || strings.HasPrefix(owner.at("type"), "SIG")
	if isException {
		e.readException(owner)
		e.readMechanism(owner)
	}
	items := slices.Clone(cmp.Or(trace.get("frames"), trace).items())
	if slices.ContainsFunc(items, func(f *jsonValue) bool { return f.get("frameaddress") != nil }) {
		e.Dialect = bugsnagName
	} else {
		slices.Reverse(items) // Sentry lists the outermost first
	}
	stack := crash.Stack{
		Title: owner.at("name"), TID: decimal(cmp.Or(owner.at("threadid"), owner.at("id"))),
		Crashed: isException || owner.at("crashed") == "true",
	}
	if i := slices.IndexFunc(e.Stacks, func(s crash.Stack) bool { return s.Crashed && len(s.Frames) > 0 }); i >= 0 && stack.Crashed {
		if !isException { // the exception's own thread, listed again
			e.Stacks[i].Title = cmp.Or(stack.Title, e.Stacks[i].Title)
			return
		}
		e.Stacks[i].Crashed = false
	}
	if isException && e.SignalCode == crash.UncaughtNSException {
		stack.Role = crash.Exception
	}
	e.begin(stack)
	for _, register := range trace.items("registers") {
		setRegister(e.stack(), register.key, hexAddr(register.text))
	}
	for _, item := range items {
		if len(item.children) > 0 {
			e.add(e.frameOf(item))
		}
	}
}

func (e *sentryEvent) readException(v *jsonValue) {
	kind, signal := cmp.Or(v.at("type"), v.at("errorclass")), v.get("mechanism", "meta", "signal")
	e.fatal = true
	e.Signal = cmp.Or(signal.at("name"), signalNumbered(signal.at("number")))
	if name := sentrySignal.match(v.at("errorclass") + " " + kind); name != nil {
		e.Signal = cmp.Or(e.Signal, name[0])
	} else if strings.HasPrefix(kind, "EXC") { // a Mach or a Windows exception
		name, _, _ := strings.Cut(kind, " ")
		e.Signal = cmp.Or(e.Signal, name)
	}
	e.SignalCode = signal.at("codename")
	if code := eventSignalCode.match(kind); code != nil {
		e.SignalCode = cmp.Or(e.SignalCode, code[1])
		setFaultAddress(e.Crash, code[2])
	}
	if text := cmp.Or(v.at("value"), v.at("message")); e.Signal == "" {
		e.Message = strings.Trim(kind+": "+text, ": ")
	} else if !signalInWords.in(text) {
		e.Message = truncate(text, maxMessage)
	}
}

var (
	// From a minidump: SIGSEGV / SEGV_MAPERR / 0x18
	eventSignalCode = expect(` / ([A-Z]+_[A-Z_]+)(?: / (0xHEX))?`)
	// What the services write under a signal's name, which the process never said.
	signalInWords = expect(`^(?:Segfault|Abort(?: program)?|Trap|BusError|IllegalInstruction|FloatingPointException|Segmentation violation.*|` +
		`Illegal instruction|Bus error.*|Floating-point exception|Trace/breakpoint trap|Fatal Error: .*|Signal \d+, Code -?\d+)$`)
)

func (e *sentryEvent) frameOf(v *jsonValue) crash.Frame {
	if !isEventFrame(v) && v.at("package") == "" {
		name := strings.Trim(v.at("module")+"."+cmp.Or(v.at("function"), v.at("method")), ".")
		return crash.Frame{Text: name + "(" + strings.Trim(cmp.Or(v.at("filename"), v.at("file"))+":"+cmp.Or(v.at("lineno"), v.at("linenumber")), ":") + ")"}
	}
	if v.get("frameaddress") != nil {
		return bugsnagEventFrame(v, e.role(unnumbered, crash.Call))
	}
	frame := inModule(v.at("package"))
	frame.Address, frame.Basis, frame.Role = hexAddr(v.at("instructionaddr")), crash.Absolute, e.role(unnumbered, crash.Return)
	if strings.HasPrefix(v.at("addrmode"), "rel:") {
		frame.Basis = crash.ImageRelative
	}
	place := cmp.Or(v.at("abspath"), v.at("filename"))
	if v.at("lineno") != "" {
		place += ":" + v.at("lineno")
	}
	frame.Printed = printed(cmp.Or(v.at("function"), v.at("symbol")), crash.Addr{}, place)
	if start := hexAddr(v.at("imageaddr")); start.Value != 0 && e.images[start] == nil && frame.Path != "" {
		e.images[start] = v
		e.addMapping(crash.Mapping{Kind: crash.ImageMapping, Start: start, Path: frame.Path})
	}
	return frame
}
