package logs

import (
	"cmp"
	"encoding/hex"
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/platform"
)

// Apple's crash reports as text, from Mac OS X 10.5 on, and all that has their columns: PLCrashReporter, KSCrash,
// Sentry, Crashlytics, an uncaught exception in the console, and backtrace_symbols.

var appleDialect = dialect{
	name: platform.AppleDialect,
	cues: []string{
		"Translated Report", "Incident Identifier:", "Hardware Model:", "Process: ", "Code Type:", "OS Version: ", "Exception Type: ", "Crashed Thread:",
		"Triggered by Thread", "Termination Reason:", "Exception Backtrace", "Specific Backtrace", "Thread 0", "uncaught exception '", "throw call stack",
		"at first throw", "Crashed: ", "atal Exception: ", "# Platform: ", ".dylib 0x", " 0x0", " 0xa", " 0xb", " 0xc", " 0xd", " 0xe", " 0xf", "(0x0",
	},
	opens: []pattern{
		expect(`Translated Report \(Full|Incident Identifier: [\w-]+$|Hardware Model: [A-Za-z]+\d+,\d+$|\bProcess: .+ \[\d+\]$|Code Type: (?:ARM|X86|PPC)|` +
			`OS Version: (?:iPhone OS|iOS|iPadOS|macOS|Mac OS X|(?:Apple )?(?:tv|TV)OS|[wW]atch ?OS|visionOS|xrOS) |Exception Type: (?:EXC_|SIG[A-Z]+$)|` +
			`(?:Crashed Thread|Triggered by Thread): \d|Termination Reason: (?:Namespace )?[A-Z_]+[ ,]`),
		expect(`\bThread \d+(?: Crashed::?|::| name:)|Last Exception Backtrace:|Application Specific Backtrace \d`),
		expect(`(?:\*\*\* )?(?:Terminating app due to uncaught exception '|First throw call stack:|Call stack at first throw:)`),
		expect(`\bCrashed: (?:\w+(?:\.[\w-]+)+|NSOperationQueue .*)$|\b(?:Non-f|F)atal Exception: (?:NS\w+|\w+Exception|std::[\w:]+)$|# Platform: (?:apple|ios|mac|tvos)`),
		expect(`(?:^|\B )?\b\d+ (?:[\w.+-]+\.dylib 0xHEX\b|[A-Za-z_.?][\w .+?-]* (?:0x[0-9a-f]{9,16} .* \+ \d+|0xHEX \(\S+ UUID [0-9a-f]{32}\)))`),
	},
	start:    func(d *draft) parser { return &apple{appleReport: appleReport{draft: d}} },
	patience: 200, // the summaries between the images and the end
}

var (
	// Thread 0 Crashed:: Dispatch queue: com.apple.main-thread, and before it Thread 0 name: kelp.fetch
	appleThread = expect(`^Thread (\d+)(?: name:|( Crashed| Highlighted| Attributed)?:+) ?(.*)`)
	appleState  = expect(`^(?:Thread (\d+)|Unknown thread) crashed with .*Thread State`)
	// esr: 0x92000046 (Data Abort) byte write Translation fault
	appleRegister = expect(`\b([a-z]\w{1,5}) ?: 0x(HEX)\b`)
	// 48 83 c4 08 5b 5d ff 25-bf 01 00 00 55 48 89 e5 H...[].%....UH.., with brackets round the byte at the pc
	appleCodeRow = expect(`^(?:[\[\] -]*[0-9a-f]{2}){16}`)
	// Crashlytics has it under the thread's name: EXC_BAD_ACCESS KERN_INVALID_ADDRESS 0x0000000000000010
	crashlyticsFault  = expect(`^(EXC_[A-Z_]+|SIG[A-Z]+) (?:(\w+) )?(0xHEX)$`)
	crashlyticsThrown = expect(`^(Non-f|F)atal Exception: (.+)`)
	showsApple        = expect(`^# Platform: (?:apple|ios|mac|tvos)|^EXC_[A-Z_]+ |^\d+ (?:[^ ]+\.dylib|CoreFoundation|UIKitCore) 0x| UUID [0-9a-f]{32}\)$|\.swift:\d+\)$`)
	appleImageStart   = expect(`^0xHEX ?- ?(?:0xHEX|\?\?\?) `)
	restOfImageRow    = expect(`^(?:/|\(?[\w. *-]*\) [</]|(?:arm\w* |x86_64h? )?<[0-9a-fA-F-]{32,36}>)`)
	addressList       = expect(`^\(?(?:0xHEX ?)+\)?$`)
)

// appleSection is what the lines with no mark of their own belong to.
type appleSection int

const (
	betweenSections appleSection = iota
	inAppleMessage
	inTermination
	inRegisters
	inCode
	inAppleImages
)

const maxImageRow = 4096

type apple struct {
	appleReport
	section     appleSection
	isSure      bool   // some line was Apple's alone
	hasThreads  bool   // a thread has had a heading with its number
	thread      int    // the latest of those
	crashed     string // the number of the thread that the header names
	heading     string // the latest line that was not understood. In Crashlytics it names the thread that follows.
	crashlytics bool
	partial     string // the latest line if it was a frame, whose end may have been wrapped off
	lastRaw     string
	imageRows   []string
	code        []byte
	pcAt        int
}

// becomeApple hands over a crash that another dialect began, at the first line that only Apple's systems have.
func (d *draft) becomeApple() *apple {
	a := &apple{appleReport: appleReport{draft: d}, isSure: true, crashlytics: true}
	d.dialect, d.Dialect, d.Unwinder, d.parser = &appleDialect, platform.AppleDialect, crash.Unwinder{}, a
	for f := range d.Frames {
		if f.Basis == crash.AndroidPC {
			f.Basis = crash.ImageRelative
		}
		if f.Role == crash.Call {
			f.Role = crash.Return
		}
	}
	return a
}

func (a *apple) read(l *line) response {
	text, partial := l.text, a.partial
	a.partial = ""
	defer func() { a.lastRaw = l.raw }()
	if number, frame, ok := parseAppleFrame(text); ok {
		if isForeignModule(frame.Module) {
			return a.readForeign(l)
		}
		return a.addFrame(number, frame, text)
	}
	if partial != "" && a.gap == 0 && a.rejoin(partial, text) {
		return taken
	}
	if a.readImage(l) || a.readHeading(text) || a.frames == 0 && !a.hasThreads && a.readField(text) || a.readSection(text) {
		return taken
	}
	if text != "" {
		a.heading = text
	}
	return skipped
}

func isForeignModule(module string) bool {
	return strings.Contains(module, ".so") && platform.ParseName(module).Stem != module || isArchive(module) || platform.IsManaged(module) ||
		hasAnySuffix(module, ".dll", ".exe")
}

// readForeign hands Sentry a report of another system's, which starts alike. Python's extensions end in .so on a Mac too.
func (a *apple) readForeign(l *line) response {
	switch number, frame, _ := parseAppleFrame(l.text); {
	case a.isSure && strings.Contains(l.text, " + ") && (a.gap == 0 || a.frames == 0):
		return a.addFrame(number, frame, l.text)
	case a.isSure || a.lastLine == 0 || a.crashlytics:
		return skipped
	}
	a.dialect, a.Dialect, a.parser = &sentryDialect, sentryDialect.name, &sentry{draft: a.draft}
	return a.parser.read(l)
}

func (a *apple) addFrame(number int, frame crash.Frame, text string) response {
	const farthest = 3 // lines between two frames
	switch {
	case a.section == inAppleImages, a.depth() > 0 && a.gap > farthest:
		return skipped
	case a.depth() > 0 && number <= a.lastNumber && (number < a.lastNumber || a.gap > 0):
		if !a.crashlytics || number > 0 || a.gap != 1 {
			return skipped
		}
		a.begin(crash.Stack{Title: a.heading})
	}
	a.isSure = a.isSure || frame.Basis == crash.ImageRelative || platform.IsAppleModule(frame.Module, "")
	// With no heading it may be what backtrace_symbols gives, whose top frame is a return address too.
	if frame.Role = crash.Return; len(a.Stacks) > 0 || platform.IsAppleModule(frame.Module, "") {
		frame.Role = a.role(number, crash.Return)
	}
	a.section, a.partial = betweenSections, text
	return a.addNumbered(number, frame)
}

// rejoin reads the latest frame again with the words that were wrapped off it.
func (a *apple) rejoin(start, rest string) bool {
	whole := start + " " + rest
	_, frame, ok := parseAppleFrame(whole)
	last := a.lastFrame()
	if !ok || last == nil || !endsAppleFrame.in(rest) || endsAppleFrame.in(start) && !strings.HasPrefix(rest, "(") {
		return false
	}
	frame.Role = last.Role
	*last, a.partial = frame, whole
	return true
}

// readImage keeps the rows as text until the end, since they are long, and so are often wrapped.
func (a *apple) readImage(l *line) bool {
	text, width := l.text, len(a.lastRaw)-strings.LastIndexByte(a.lastRaw, '\n')-1
	wasCut := slices.Contains(usualColumns, width) // by a terminal
	if appleImageStart.in(text) {
		if image, _ := parseAppleImage(text); !a.isSure && isForeignModule(image.name) || len(a.imageRows) >= maxMappings {
			return false
		}
		a.section, a.imageRows = inAppleImages, append(a.imageRows, text)
		return true
	}
	if a.section != inAppleImages || a.gap > 0 || text == "" || len(a.imageRows[len(a.imageRows)-1]) > maxImageRow {
		return false
	}
	switch row := &a.imageRows[len(a.imageRows)-1]; {
	case wasCut && !strings.HasPrefix(l.whole, " ") && !strings.HasSuffix(a.lastRaw, " "):
		*row += text
	case wasCut, !strings.Contains(*row, " /") && restOfImageRow.in(text), strings.Contains(text, ".app/") && !strings.Contains(text, ": "):
		*row += " " + text
	default:
		return false
	}
	return true
}

func (a *apple) readHeading(text string) bool {
	if a.section == inAppleImages {
		return text == "Full Report"
	}
	const farthest = 8 // lines between two threads
	isNear := a.frames == 0 || a.gap <= farthest
	switch state, thread := appleState.match(text), appleThread.match(text); {
	case state != nil:
		a.section = inRegisters
	case strings.HasSuffix(text, " instruction stream:"):
		a.section = inCode
	case thread != nil:
		return isNear && a.readThread(decimal(thread[1]), thread[2] != "" || thread[1] == a.crashed, thread[3])
	case hasAnyPrefix(text, "Last Exception Backtrace", "Application Specific Backtrace"),
		strings.Contains(text, "First throw call stack:"), strings.Contains(text, "Call stack at first throw:"):
		if a.frames > 0 && (a.gap > 0 || a.hasThreads || !strings.HasPrefix(text, "Application")) {
			return false
		}
		a.beginException()
		a.section, a.isSure = betweenSections, true
	case strings.HasPrefix(text, "Crashed: ") && isNear && !a.hasThreads && !slices.ContainsFunc(a.Stacks, func(s crash.Stack) bool { return s.Crashed }):
		a.begin(crash.Stack{Title: strings.TrimPrefix(text, "Crashed: "), Crashed: true})
		a.section, a.crashlytics, a.fatal = betweenSections, true, true
	default:
		return false
	}
	return true
}

func (a *apple) readThread(number int, crashed bool, title string) bool {
	switch {
	case a.hasThreads && number == a.thread && a.depth() == 0: // its second heading
	case a.hasThreads && (number == a.thread || a.gap > 0 && number < a.thread):
		return false
	case crashed && slices.ContainsFunc(a.Stacks, func(s crash.Stack) bool { return s.Crashed }):
		return false
	default:
		a.begin(crash.Stack{Title: threadTitle(number)})
	}
	stack := a.stack()
	stack.Title, stack.Crashed = cmp.Or(queueTitle(title), stack.Title), crashed || stack.Crashed
	a.hasThreads, a.thread, a.section, a.fatal = true, number, betweenSections, a.fatal || crashed
	return true
}

// queueTitle is a thread's own name if it has one, and else its queue's.
func queueTitle(text string) string {
	name, queue, _ := strings.Cut(text, "Dispatch queue: ")
	return cmp.Or(strings.TrimSpace(name), queue)
}

// readSection reads a line that only the heading above it explains.
func (a *apple) readSection(text string) bool {
	switch {
	case text == "":
		if a.section == inAppleMessage || a.section == inTermination {
			a.section = betweenSections
		}
		return false
	case a.section == inRegisters && a.gap <= 1:
		return a.readState(text)
	case a.section == inCode && a.gap == 0 && appleCodeRow.in(text):
		a.readCode(appleCodeRow.match(text)[0])
	case a.gap == 0 && a.depth() > 0 && strings.HasPrefix(text, "--------"): // the marks around a recursion
	case a.gap == 0 && a.inException() && a.section != inAppleImages && (text == "(" || text == ")" || addressList.in(text)):
		for address := range strings.FieldsSeq(strings.Trim(text, "()")) {
			a.add(crash.Frame{Address: hexAddr(address), Basis: crash.Absolute, Role: crash.Return})
		}
	case a.section == inAppleMessage:
		a.say(text)
	case a.section == inTermination:
		a.addTermination(text)
	default:
		m := crashlyticsFault.match(text)
		if m == nil || !a.crashlytics || a.depth() > 0 {
			return false
		}
		a.kind, a.detail = m[1], m[2]+" at "+m[3]
	}
	return true
}

func (a *apple) readState(text string) bool {
	switch key, value, _ := strings.Cut(text, ": "); key {
	case "Logical CPU":
	case "Error Code":
		a.errorCode = hexAddr(firstWord(value))
	case "Trap Number":
		a.trap = decimal(value)
	default:
		registers := appleRegister.regexp().FindAllStringSubmatch(text, maxDetails)
		for _, m := range registers {
			a.setRegister(a.crashedThread(), m[1], hexAddr(m[2]))
		}
		if strings.Contains(text, "pointer authentication") {
			a.addCause(text[max(0, strings.Index(text, "esr: ")):])
		}
		return len(registers) > 0
	}
	return true
}

func firstWord(text string) string {
	word, _, _ := strings.Cut(text, " ")
	return word
}

func (a *apple) readCode(row string) {
	digits := strings.NewReplacer(" ", "", "-", "", "]", "").Replace(row)
	if at := strings.IndexByte(digits, '['); at >= 0 {
		a.pcAt = 1 + len(a.code) + at/2
	}
	if bytes, err := hex.DecodeString(strings.ReplaceAll(digits, "[", "")); err == nil && len(a.code) < maxMemory {
		a.code = append(a.code, bytes...)
	}
}

func (a *apple) finish() {
	for _, row := range a.imageRows {
		if image, ok := parseAppleImage(row); ok {
			a.addImage(image)
		}
	}
	if a.pcAt > 0 {
		a.addCode(a.crashedThread(), a.code, a.pcAt-1)
	}
	// A lone line with an address may be anything.
	a.discard = a.frames == 1 && len(a.Stacks) == 1 && a.stack().Title == "" && !a.isSure
	a.finishReport()
}
