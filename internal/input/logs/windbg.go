package logs

import (
	"cmp"
	"slices"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/platform"
	"epitaph/internal/substring"
)

// A session of WinDbg or cdb: `k` and its variants, `!analyze -v`, `.exr`, `r` and `lm`.

var windbgDialect = dialect{
	name: "windbg",
	cues: []string{
		"0:000> ", "0:000:x86> ", "Child-SP", "ChildEBP", "RetAddr", "STACK_TEXT", "ExceptionAddress: ", " - code ", "ModLoad: ", " Suspend: ", "(Inline", "CONTEXT: ",
		"0ff0`", "0ffa`", "0ffb`", "0ffc`", "0ffd`", "0ffe`", "0fff`", " 0`0", "ntdll!", "kernel0!", "KERNEL0!", "KERNELBASE!",
	},
	opens: []pattern{
		expect(`\b\d+:\d{3}(?::x86)?> (?:!analyze|\.ecxr|\.exr|~|k\w{0,4}\b|lm|r$)|(?:# )?(?:Child-SP RetAddr|ChildEBP RetAddr|RetAddr : Args)|STACK_TEXT:|ExceptionAddress: |CONTEXT: \(\.ecxr`),
		windbgEvent, expect("ModLoad: [0-9a-f`]+ "),
		expect(`\b(?:[0-9a-f]{2,3} )?(?:` + windbgWide + ` )+(?::.* : )?[\w<][^ ]*[!+]`),
		expect(`\b(?:[0-9a-f]{2,3} )?(?:[0-9a-f]{8} ){2,5}\w+(?:![^ ].*)?\+0xHEX`),
	},
	start:    func(d *draft) parser { return &windbg{draft: d, names: map[string]string{}} },
	patience: sessionPatience,
}

const windbgWide = "[0-9a-f]{8}`[0-9a-f]{8}"

var (
	windbgPrompt = expect(`^\d+:(\d{3})(?::\w+)?>(?: (.*))?`)
	// (1a2c.3f4): Access violation - code c0000005 (first/second chance not available)
	windbgEvent = expect(`\((HEX)\.(HEX)\): .* - code ([0-9a-f]{8}) \(.*chance`)
	// . 0 Id: 1a2c.3f4 Suspend: 1 Teb: 0000008d`41a2c000 Unfrozen "Mixer"
	windbgThread = expect(`^([.#] ?)?(\d+) Id: (HEX)\.(HEX) Suspend: [^"]*(?:"(.*)")?`)
	// The frame's number and size, its addresses, perhaps four arguments between colons, and the call site.
	windbgRow = expect(`^(?:[0-9a-f]{2,4} )?(?:[0-9a-f]{1,6} )?(\(Inline(?: Function)?\) )?((?:[0-9a-f-]{8}(?:` + "`?" + `[0-9a-f-]{8})? )+)(?:: .*? : )?([\w<].*)$`)
	// sawmill!Blade::Spin(int turns = 0n3)+0x91 (FPO: [Non-Fpo]) [D:\src\blade.cpp @ 214]
	windbgSite = expect(`^(<Unloaded_[^>]+>|[^ !+]+)(?:!(.+?))?(?:\+(?:0x)?(HEX))?(?: \((?:FPO|CONV|TrapFrame)[^()]*\))*(?: \[(.*) @ (\d+)\])?$`)
	// What `kc` prints under "Call Site".
	windbgBareRow   = expect(`^(?:[0-9a-f]{2,3} )?(\w+(?:![^ ].*)?)$`)
	windbgArguments = expect(`\((?:void|[^()]* = .*)\)$`)
	windbgField     = expect(`^([A-Za-z][\w \[\]]*): (.+)`)
	windbgAttempt   = expect(`^Attempt to (read|write|execute)[a-z -]* address (HEX)`)
	windbgModule    = expect("^(ModLoad: )?([0-9a-f`]{8,17}) ([0-9a-f`]{8,17}) (.+)")
	// What follows the addresses in `lm`: sawmill C (private pdb symbols) c:\sym\sawmill.pdb\4212EA9D5B2A4EE31F68E12F659A91F3b\sawmill.pdb
	windbgListed = expect(`^([\w.]+)(?: [CTM#]+)?(?: \([a-z ]+\)(?: (.+))?| (` + imageName + `|[A-Za-z]:\\.*)(?: .*)?)$`)
	storePath    = expect(`(?i)([^\\/]+\.pdb)[\\/]([0-9a-f]{32})([0-9a-f]{1,8})[\\/]`)
	windbgStamp  = expect(`\b([0-9A-F]{8})\b`)
)

func windbgAddr(text string) crash.Addr { return hexAddr(strings.ReplaceAll(text, "`", "")) }

type windbg struct {
	*draft
	prompt    string // the number of the current thread
	switched  bool   // a command may have changed that
	commanded bool   // a command has been given since the last stack
	inContext bool   // .ecxr has set the registers to those at the exception
	inStack   bool
	isBare    bool // the rows have no addresses
	isHeaded  bool // the latest stack has a thread's heading and awaits its rows
	returnTo  crash.Addr
	// ranks say, for each stack, how sure it is to be the crashed one.
	ranks []int

	exception  crash.Frame
	registers  crash.Stack
	code       string
	parameters []uint64
	stamp      crash.Addr
	names      map[string]string // of files, by their stems
}

const (
	unnamedThread = iota + 1
	currentThread
	eventThread
	exceptionContext
)

func (w *windbg) read(l *line) response {
	text := l.text
	if m := windbgPrompt.match(text); m != nil {
		return w.readCommand(m[1], m[2])
	}
	if w.readModule(text) {
		return taken
	}
	if m := windbgRow.match(text); m != nil {
		if frame, ok := parseCallSite(m[3]); ok {
			return w.addRow(frame, m[1] != "", strings.Fields(m[2]))
		}
	}
	if m := windbgBareRow.match(text); m != nil && w.isBare && w.inStack && w.gap == 0 {
		frame, _ := parseCallSite(m[1])
		w.add(frame)
		return taken
	}
	if m := windbgThread.match(text); m != nil {
		w.PID = int(hexAddr(m[3]).Value)
		w.beginStack(crash.Stack{Title: cmp.Or(m[5], "Thread "+m[2]), TID: int(hexAddr(m[4]).Value)}, map[string]int{".": currentThread, "#": eventThread}[strings.TrimSpace(m[1])])
		w.isHeaded = true
		return taken
	}
	switch {
	case strings.HasPrefix(text, "STACK_TEXT:"):
		if slices.Contains(w.ranks, exceptionContext) && !w.commanded {
			return skipped
		}
		w.beginStack(crash.Stack{}, exceptionContext)
		w.isHeaded = true
		return taken
	case strings.Contains(text, "RetAddr") && substring.ContainsAny(text, "Child", "Args to") || strings.HasSuffix(text, "Call Site"):
		if w.isBare, w.inStack = !strings.Contains(text, "RetAddr"), w.isHeaded; !w.inStack {
			return w.beginUnnamed()
		}
		return taken
	case strings.HasPrefix(text, "CONTEXT: (.ecxr"):
		w.registers = crash.Stack{}
		return takenIf(w.frames == 0 || w.commanded)
	case strings.HasPrefix(text, "WARNING: ") && w.inStack: // that the frames below may be wrong
		w.Unwinder.Scans = true
		return taken
	case (w.frames == 0 || w.inContext) && strings.Contains(text, "=") && readRegisters(&w.registers, strings.Split(text, " iopl=")[0]):
		return taken
	}
	return takenIf(w.readException(text) || w.readField(text))
}

// readCommand ends the crash where the prompt shows another session.
func (w *windbg) readCommand(prompt, command string) response {
	if w.frames > 0 && w.prompt != "" && prompt != w.prompt && !w.switched {
		return skipped
	}
	if command == "q" {
		return takenLast
	}
	isContext := substring.ContainsAny(command, ".ecxr", ".excr", ".cxr")
	if isContext {
		w.registers = crash.Stack{}
	}
	w.prompt, w.switched = prompt, strings.Contains(command, "~") || isContext || command == "g"
	w.inContext = isContext || w.inContext && !w.switched
	w.commanded, w.inStack, w.isHeaded = true, false, false
	return taken
}

func (w *windbg) beginStack(stack crash.Stack, rank int) {
	if w.begin(stack); len(w.ranks) < len(w.Stacks) {
		w.ranks = append(w.ranks, rank)
	}
	w.inStack, w.commanded, w.returnTo = true, false, crash.Addr{}
}

// beginUnnamed starts the current thread's stack. A second one that no command asked for is another crash's.
func (w *windbg) beginUnnamed() response {
	switch {
	case w.frames > 0 && !w.commanded:
		return skipped
	case w.inContext:
		w.beginStack(crash.Stack{}, exceptionContext)
	default:
		w.beginStack(crash.Stack{}, unnamedThread)
	}
	return taken
}

func parseCallSite(text string) (frame crash.Frame, ok bool) {
	if address := windbgAddr(text); address.Valid && strings.HasPrefix(text, "0x") {
		return crash.Frame{Address: address, Basis: crash.Absolute}, true
	}
	m := windbgSite.match(text)
	if m == nil || m[2] == "" && m[3] == "" && isHex(strings.ReplaceAll(m[1], "`", "")) {
		return frame, false
	}
	frame = inModule(strings.TrimSuffix(strings.TrimPrefix(m[1], "<Unloaded_"), ">"))
	if m[2] == "" {
		frame.Address, frame.Basis = hexAddr(m[3]), crash.ImageRelative
		return frame, true
	}
	if frame.Printed = printed(windbgArguments.replace(m[2], ""), hexAddr(cmp.Or(m[3], "0")), ""); len(frame.Printed) > 0 {
		frame.Printed[0].File, frame.Printed[0].Line = m[4], decimal(m[5])
	}
	return frame, true
}

// addRow gives a row the address to which the row above returns. Its own RetAddr is the next row's.
func (w *windbg) addRow(frame crash.Frame, isInline bool, columns []string) response {
	if (!w.inStack || w.gap > 3) && w.beginUnnamed() == skipped {
		return skipped
	}
	switch {
	case !frame.Address.Valid:
		frame.Address, frame.Basis = w.returnTo, crash.Absolute
	case frame.Basis == crash.ImageRelative && (w.returnTo.Value-frame.Address.Value)%arch.PageSize == 0:
		frame.Absolute = w.returnTo
	}
	if frame.Role = crash.Return; !w.returnTo.Valid {
		frame.Role = crash.Exact
	}
	if isInline && len(frame.Printed) > 0 {
		frame.Printed[0].Offset = crash.Addr{} // it counts from the inlined code
	} else if !isInline {
		w.returnTo = windbgAddr(columns[min(1, len(columns)-1)])
	}
	w.add(frame)
	w.OS, w.isHeaded = platform.Windows, false
	if len(columns[0]) == len("0019fe3c") && !isInline {
		w.ABI = arch.X86
	}
	return taken
}

func (w *windbg) readException(text string) bool {
	if m := windbgEvent.match(text); m != nil && (w.frames == 0 || w.commanded && w.code == m[3]) {
		w.PID, w.registers, w.code, w.parameters = int(hexAddr(m[1]).Value), crash.Stack{TID: int(hexAddr(m[2]).Value)}, m[3], nil
		return true
	}
	if m := windbgAttempt.match(text); m != nil {
		w.setAccess(m[1], m[2])
		return true
	}
	m := windbgField.match(text)
	if m == nil {
		return false
	}
	switch first, rest, _ := strings.Cut(m[2], " "); {
	case m[1] == "ExceptionAddress":
		if w.frames > 0 && !w.commanded || w.exception.Absolute.Valid && w.exception.Absolute != windbgAddr(first) {
			return false
		}
		if len(rest) > 2 {
			w.exception, _ = parseCallSite(rest[1 : len(rest)-1])
		}
		w.exception.Absolute, w.parameters = windbgAddr(first), nil
	case m[1] == "ExceptionCode", m[1] == "EXCEPTION_CODE_STR" && w.code == "":
		w.code = first
	case strings.HasPrefix(m[1], "Parameter["):
		w.parameters = appendDetail(w.parameters, windbgAddr(first).Value)
	case m[1] == "Subcode" && len(w.parameters) == 0:
		w.parameters = []uint64{hexAddr(first).Value}
	default:
		return false
	}
	return true
}

func (w *windbg) readField(text string) bool {
	m := windbgField.match(text)
	if m == nil {
		return false
	}
	last := &crash.Mapping{}
	if len(w.Mappings) > 0 {
		last = &w.Mappings[len(w.Mappings)-1]
	}
	switch value := m[2]; m[1] {
	case "PROCESS_NAME":
		w.Process = value
		w.noteFile(value)
	case "IMAGE_NAME":
		w.noteFile(value)
	case "OS_VERSION":
		w.OSVersion = value
	case "OSPLATFORM_TYPE":
		w.ABI = cmp.Or(w.ABI, arch.Named(value))
	case "Image path", "Image name": // of the module that `lm v` has just listed
		if !platform.HasDrive(last.Path) {
			last.Path = value
		}
	case "Timestamp":
		if w.stamp = (crash.Addr{}); windbgStamp.in(value) {
			w.stamp = hexAddr(windbgStamp.match(value)[1])
		}
	case "ImageSize":
		if w.stamp.Valid {
			last.CodeID = crash.CodeID(uint32(w.stamp.Value), uint32(hexAddr(value).Value))
		}
	default:
		return false
	}
	return true
}

func (w *windbg) noteFile(name string) {
	if platform.ImageExtension(name) != "" && len(w.names) < maxDetails {
		w.names[platform.WindowsStem(name)] = name
	}
}

func (w *windbg) readModule(text string) bool {
	m := windbgModule.match(text)
	if m == nil {
		return false
	}
	mapping := crash.Mapping{Kind: crash.ImageMapping, Start: windbgAddr(m[2]), End: windbgAddr(m[3]), Path: m[4]}
	if m[1] == "" {
		listed := windbgListed.match(m[4])
		if listed == nil {
			return false
		}
		if mapping.Path = cmp.Or(listed[3], listed[2]); platform.ImageExtension(mapping.Path) == "" {
			mapping.Path = listed[1]
		}
		if store := storePath.match(listed[2]); store != nil {
			mapping.SetID(crash.ModuleID{Build: strings.ToLower(store[2]), Debug: strings.ToUpper(store[2] + store[3]), DebugFile: store[1]})
		}
	} else if w.frames > 0 && !w.commanded {
		return false
	}
	// A module may be listed again, and with more.
	if i := slices.IndexFunc(w.Mappings[max(0, len(w.Mappings)-maxRelisted):], func(other crash.Mapping) bool { return other.Start == mapping.Start }); i >= 0 {
		i += max(0, len(w.Mappings)-maxRelisted)
		earlier := w.Mappings[i]
		if mapping.SetID(cmp.Or(earlier.ID(), mapping.ID())); platform.ImageExtension(earlier.Path) != "" {
			mapping.Path = earlier.Path
		}
		w.Mappings = slices.Delete(w.Mappings, i, i+1)
	}
	w.addMapping(mapping)
	return true
}

// maxRelisted is more modules than a process has.
const maxRelisted = 1024

func (w *windbg) finish() {
	w.OS = platform.Windows
	if w.code != "" {
		w.setException(w.code, w.parameters...)
	}
	if w.frames == 0 && w.exception.Absolute.Valid {
		w.beginStack(crash.Stack{}, exceptionContext)
		if w.exception.Role = crash.Exact; !w.exception.Address.Valid {
			w.exception.Address, w.exception.Basis, w.exception.Absolute = w.exception.Absolute, crash.Absolute, crash.Addr{}
		}
		w.add(w.exception)
	}
	for i := range w.Mappings {
		if m := &w.Mappings[i]; platform.ImageExtension(m.Path) == "" {
			m.Path = cmp.Or(w.names[platform.WindowsStem(m.Path)], m.Path)
		}
	}
	for frame := range w.Frames {
		if name := w.names[platform.WindowsStem(frame.Module)]; name != "" {
			frame.Module, frame.Path = name, name
		}
	}
	if w.frames > 0 {
		w.chooseCrashed()
	}
}

// chooseCrashed also drops the stacks that only repeat the crashed one.
func (w *windbg) chooseCrashed() {
	best := slices.IndexFunc(w.Stacks, func(s crash.Stack) bool { return len(s.Frames) > 0 })
	for i, stack := range w.Stacks {
		if len(stack.Frames) > 0 && (w.ranks[i] > w.ranks[best] || len(stack.Frames) > len(w.Stacks[best].Frames) && isPrefixOf(w.Stacks[best].Frames, stack.Frames)) {
			best, w.ranks[i] = i, max(w.ranks[i], w.ranks[best])
		}
	}
	crashed := w.Stacks[best]
	w.Stacks = slices.DeleteFunc(slices.Delete(w.Stacks, best, best+1), func(s crash.Stack) bool {
		repeats := len(s.Frames) > 0 && isPrefixOf(s.Frames, crashed.Frames)
		if repeats {
			crashed.Title, crashed.TID = cmp.Or(crashed.Title, s.Title), cmp.Or(crashed.TID, s.TID)
		}
		return repeats
	})
	crashed.Crashed, crashed.TID = true, cmp.Or(crashed.TID, w.registers.TID)
	if w.ranks[best] == exceptionContext || len(w.Stacks) == 0 {
		crashed.Registers = w.registers.Registers
	}
	// The top row has no address, but the exception's record may be of the same place.
	for i := 0; i < len(crashed.Frames) && crashed.Frames[i].Role == crash.Exact; i++ {
		if top := &crashed.Frames[i]; top.Address == w.exception.Address && top.Logged().Symbol == w.exception.Logged().Symbol && top.Logged().Offset == w.exception.Logged().Offset {
			top.Absolute = w.exception.Absolute
		}
	}
	w.Stacks = slices.Insert(w.Stacks, 0, crashed)
}
