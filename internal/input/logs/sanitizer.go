package logs

import (
	"cmp"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/platform"
)

// AddressSanitizer and its relatives, and libFuzzer.

var sanitizerDialect = dialect{
	name: "sanitizer",
	cues: []string{"Sanitizer: ", "ERROR: Address", "libFuzzer: ", ": runtime error: ", "#0 0x", "<null>", " #0 ", " of size 0 at 0x"},
	opens: []pattern{
		sanitizerHeader, undefinedBehaviour,
		// Frames with no header. Those of gdb have " at " before their place.
		expect(`#\d+ 0xHEX (?:in .*(?:\+0xHEX\)|[^t] [^ ]+:\d+$|[^a]t [^ ]+:\d+$|[^ ]at [^ ]+:\d+$)|\(.*\+0xHEX\))`),
		expect(`#\d+ 0xHEX in [\w:~]+ [\w/.-]+\.(?:c|cc|cpp)$`),
		expect(`\b(?:READ|WRITE) of size \d+ at 0x`),
		expect(`#\d+ .* (?:<null>|[^ ]+:\d+) \([^ ]+\+0xHEX\)`),
	},
	start:    func(d *draft) parser { return &sanitizer{draft: d} },
	patience: 100, // the shadow bytes and their legend
}

var (
	// ==3301==ERROR: AddressSanitizer: heap-use-after-free on address 0x5020000001d0 at pc ...
	sanitizerHeader = expect(`(?:==(\d+)== ?)?(?:ERROR|WARNING): ((?:\w+Sanitizer|libFuzzer):? (.*))`)
	// span.cc:43:9: runtime error: signed integer overflow
	undefinedBehaviour = expect(`[^ ]+:\d+(?::\d+)?: runtime error: .*`)
	sanitizerSignal    = expect(`^(SEGV|BUS|FPE|ILL|ABRT|TRAP|stack-overflow) on (?:unknown )?address (?:0x(HEX) )?\(pc 0x(HEX)(?: bp 0x(HEX))?(?: sp 0x(HEX))?`)
	sanitizerAddress   = expect(` on (?:address )?0x(HEX)`)
	sanitizerPID       = expect(`\(pid=(\d+)\)`)
	sanitizerThread    = expect(`(?:thread | )(T\d+)\b`)
	// READ of size 4 at 0x5020000001d0 thread T0, and ==3301==The signal is caused by a READ memory access.
	sanitizerAccess = expect(`(?:^(?:Atomic )?|caused by a )(READ|WRITE|[rR]ead|[wW]rite) (?:of size|memory access)`)
	sanitizerCause  = expect(`^(?:==\d+==)?((?:Cause: |Hint: |Location is |Address 0x\w+ is |0x\w+ is located |\[0x\w+,0x\w+\) is a |.*<== Memory access).*)`)
	// The headings of the stacks after the first.
	sanitizerHeading = expect(`^(?:(freed by|Memory was deallocated)|((?:previously )?allocated (?:by|here)|(?:Direct|Indirect) leak of|Location is heap block|Uninitialized value was created by a heap)|` +
		`Thread T\d+ .*created by|Previous |Mutex M|Uninitialized value was|Address 0x\w+ is located in stack|As if synchronized|Location is file).*(?::|in frame)$`)
	// #1 0x55d0c66c1ca8 in Worker::spin() src/worker.cpp:93 (/opt/quill/lib/libquill.so+0x29fb7) (BuildId: 541b)
	sanitizerFrame  = expect(`#(\d+) (?:0x(HEX)\b ?)?(?:in )?(.*)`)
	sanitizerModule = expect(`\((?:([^()]*(?:\([^()]*\)[^()]+)?)\+0x(HEX)|<unknown module>)\)(?: \(BuildId: ([0-9a-f]+)\))?[^()]*$`)
	sanitizerPlace  = expect(`(?:^| )(<null>(?::0)?|[A-Za-z]:[\\/][^:]+(?::\d+)*|\.{0,2}/[^:]+(?::\d+)+|[^ ]+:\d+|[^ ()]*/[^ ()]*|[\w-]+\.(?:c|cc|cpp|h|o|S))$`)
)

// A C name or a C++ one with its parameters, and then words that can be no part of it.
var nameThenWords = expect(`^(\w+|.*\)(?: const| volatile| &&?)*) ([^:()<>&\[\]]+)$`)

// cutPathStart finds the start of a relative path with a space, "my app/a.c:3", which redaction would keep as part of the name.
func cutPathStart(name, place string) (function, start string) {
	m := nameThenWords.match(name)
	if m == nil || m[1] == "operator" || m[2] == "const" || m[2] == "volatile" || m[2] == "const volatile" || strings.IndexByte(place, '/') <= 0 || platform.HasDrive(place) {
		return name, ""
	}
	return m[1], m[2] + " "
}

type sanitizer struct {
	*draft
	hasHeader   bool
	inRegisters bool
	summarized  bool
}

// parseSanitizerFrame also reads the frames of Chromium and LLVM, which differ only in having no "in".
func parseSanitizerFrame(text string) (number int, frame crash.Frame, ok bool) {
	m := sanitizerFrame.match(text)
	if m == nil {
		return 0, frame, false
	}
	rest, module := sanitizerModule.cut(m[3])
	if m[2] == "" && module == nil || gdbArguments.in(m[3]) {
		return 0, frame, false
	}
	frame.Address, frame.Basis = hexAddr(m[2]), crash.Absolute
	if module != nil && module[2] != "" {
		file, _ := cutSlice(module[1])
		frame = inModule(file)
		frame.Address, frame.Basis, frame.Absolute, frame.ID.Build = hexAddr(module[2]), crash.FileRelative, hexAddr(m[2]), module[3]
	} else if module != nil {
		frame.Path = "<unknown module>"
	}
	if name, place := sanitizerPlace.cut(rest); place != nil {
		name, start := cutPathStart(name, place[1])
		frame.Printed = printed(name, crash.Addr{}, start+place[1])
	} else {
		frame.Printed = printedWithOffset(name, "")
	}
	frame.Role = crash.Call
	return decimal(m[1]), frame, true
}

func (s *sanitizer) read(l *line) response {
	text := l.text
	if number, frame, ok := parseSanitizerFrame(text); ok && !s.summarized {
		if !s.hasHeader && s.frames == 0 && isFromOtherPrinter(text, &frame) {
			return skipped
		}
		if module := sanitizerModule.match(text); module != nil && s.OS == "" {
			if _, slice := cutSlice(module[1]); slice != "" {
				s.OS, s.ABI = platform.MacOS, slice
			}
		}
		if !s.continues(number) && s.hasHeader && s.gap <= 2 {
			s.begin(crash.Stack{Role: crash.Related}) // under a heading that we do not know
		}
		return s.addNumbered(number, frame)
	}
	if s.inRegisters && readRegisters(s.firstStack(), text) {
		return taken
	}
	s.inRegisters = strings.HasSuffix(text, "Register values:") || strings.HasPrefix(text, "Registers where the failure")
	switch {
	case s.inRegisters:
		return taken
	case sanitizerHeader.in(text) || undefinedBehaviour.in(text) && !strings.Contains(text, "SUMMARY: "):
		if s.hasHeader || s.frames > 0 {
			return skipped
		}
		s.readHeader(text)
		return taken
	case strings.HasSuffix(text, "==ABORTING"):
		return takenLast
	case strings.Contains(text, "SUMMARY: "):
		s.readSummary(text)
		return taken
	case s.Signal != "" && sanitizerHeading.in(text): // after a signal, the thread's origin follows the summary
		s.summarized = false
	}
	return takenIf(!s.summarized && s.readDetail(text))
}

// isFromOtherPrinter tells the frames of Chromium and LLVM, which look like a sanitizer's.
func isFromOtherPrinter(text string, frame *crash.Frame) bool {
	return !strings.Contains(text, " in ") && !strings.Contains(text, "(BuildId") && (steppedBackAlone(frame) || strings.Contains(text, " 0x0000"))
}

// steppedBackAlone reports whether a frame's offset was stepped back and its address was not, so that they differ within a page.
func steppedBackAlone(frame *crash.Frame) bool {
	return frame.Absolute.Valid && (frame.Absolute.Value-frame.Address.Value)%4096 != 0
}

func (s *sanitizer) readHeader(text string) {
	s.hasHeader = true
	s.begin(crash.Stack{Crashed: true})
	m := sanitizerHeader.match(text)
	if m == nil {
		s.addCause(undefinedBehaviour.match(text)[0])
		return
	}
	s.fatal, s.PID = true, decimal(m[1])
	s.addCause(m[2])
	s.noteThread(m[3])
	if pid := sanitizerPID.match(m[3]); pid != nil {
		s.PID = decimal(pid[1])
	}
	if signal := sanitizerSignal.match(m[3]); signal != nil {
		s.Signal = "SIG" + strings.Replace(signal[1], "stack-overflow", "SEGV", 1)
		setFaultAddress(s.Crash, signal[2])
		for i, name := range []string{"pc", "bp", "sp"} {
			setRegister(s.stack(), name, hexAddr(signal[3+i]))
		}
	} else if address := sanitizerAddress.match(m[3]); address != nil {
		s.FaultAddress = hexAddr(address[1])
	}
}

func (s *sanitizer) noteThread(text string) {
	if m := sanitizerThread.match(text); m != nil {
		s.stack().Title = m[1]
	}
}

// readSummary keeps the summary only if the header, which says more, was not given.
func (s *sanitizer) readSummary(text string) {
	if _, summary, _ := strings.Cut(text, "SUMMARY: "); !s.hasHeader {
		s.addCause(summary)
	}
	s.summarized = true
}

func (s *sanitizer) readDetail(text string) (known bool) {
	if m := sanitizerAccess.match(text); m != nil && s.frames == 0 {
		s.Access, known = crash.Access(strings.ToLower(m[1])), true
		s.noteThread(text)
		if strings.Contains(text, " of size") {
			s.addCause(strings.TrimSuffix(text, ":"))
		}
	}
	if m := sanitizerCause.match(text); m != nil {
		s.addCause(strings.TrimPrefix(m[1], "Cause: "))
		known = true
		// For an address outside the canonical range, x86 reports 0.
		if strings.Contains(text, "dereference of a high value address") {
			s.FaultAddress = crash.Addr{}
		}
	}
	if m := sanitizerHeading.match(text); m != nil {
		role := crash.Related
		if m[1] != "" {
			role = crash.Deallocation
		} else if m[2] != "" {
			role = crash.Allocation
		}
		s.begin(crash.Stack{Title: strings.TrimSuffix(strings.TrimSuffix(text, ":"), " here"), Role: role})
		known = true
	}
	return known
}

func (s *sanitizer) finish() {
	// A leak has no stack but that of its allocation.
	if len(s.Stacks) > 1 && len(s.Stacks[0].Frames) == 0 && s.Signal == "" {
		s.Stacks = s.Stacks[1:]
	}
	s.PID = cmp.Or(s.PID, s.origin.pid)
}
