package logs

import (
	"cmp"
	"strconv"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/platform"
)

// What the logs of Windows have in common.

// imageName is a module's file name. It may hold spaces.
const imageName = `[^ \\/:*?"<>|!()\[\]][^\\/:*?"<>|!\[\]]*\.(?i:dll|exe|pyd|node|ocx|sys|drv|asi|vst3)`

// addImage records a module of a list. Its end is absent if the list gives none.
func (d *draft) addImage(path string, start, end crash.Addr) {
	d.addMapping(crash.Mapping{Kind: crash.ImageMapping, Start: start, End: end, Path: path})
}

// setException reads a code's hex digits.
func (d *draft) setException(digits string, parameters ...uint64) {
	d.OS = platform.Windows
	d.SetException(uint32(hexAddr(strings.ToLower(digits)).Value), parameters...)
}

// setExceptionNamed takes a name of winnt.h or ntstatus.h.
func (d *draft) setExceptionNamed(name string) {
	if code, known := crash.ExceptionCode(name); known {
		d.setException(strconv.FormatUint(uint64(code), 16))
	}
}

// setAccess records an access violation's address, and its direction from a word such as "reading".
func (d *draft) setAccess(word, address string) {
	d.FaultAddress = hexAddr(address)
	switch word = strings.ToLower(word); {
	case hasAnyPrefix(word, "read", "读"):
		d.Access = crash.Read
	case hasAnyPrefix(word, "writ", "写"):
		d.Access = crash.Write
	case hasAnyPrefix(word, "exec", "data execution", "执行"):
		d.Access = crash.Execute
	}
}

// completeWindows knows a crash of Windows in a log that every system can print, and names
// each frame's module as the list of modules does. Tools change its case and drop its extension.
func (d *draft) completeWindows() {
	for frame := range d.Frames {
		if d.OS == "" && platform.IsWindowsFrame(frame) {
			d.OS = platform.Windows
		}
	}
	if !strings.HasPrefix(d.OS, platform.Windows) {
		return
	}
	d.OS = platform.Windows
	listed := map[string][]*crash.Mapping{}
	for i := range d.Mappings {
		stem := platform.WindowsStem(d.Mappings[i].Path)
		listed[stem] = appendDetail(listed[stem], &d.Mappings[i])
	}
	for frame := range d.Frames {
		var found []*crash.Mapping
		for _, m := range listed[platform.WindowsStem(frame.Module)] {
			at := frame.AbsoluteAddress()
			isOutside := at.Valid && m.End.Valid && at.Value-m.Start.Value > m.End.Value-m.Start.Value
			if frame.Module != "" && !isOutside && platform.MayBeOneImage(frame.Module, m.Path) && (len(found) == 0 || found[0].Start != m.Start) {
				found = append(found, m)
			}
		}
		if len(found) == 1 {
			frame.Path, frame.Module, frame.ID = found[0].Path, crash.BaseName(found[0].Path), cmp.Or(frame.ID, found[0].ID())
			d.noteDebugID(frame.Module, frame.ID.Debug)
		}
	}
	d.readSanitizerException()
}

// ==9164==ERROR: AddressSanitizer: access-violation on unknown address 0x000000000008 (pc 0x7ffc9a343a7d bp ...
var sanitizerException = expect(`Sanitizer: (access-violation|stack-overflow|int-divide-by-zero|illegal-instruction|in-page-error|breakpoint) on (?:unknown )?address (?:0x(HEX))?`)

func (d *draft) readSanitizerException() {
	if len(d.Causes) == 0 {
		return
	}
	if m := sanitizerException.match(d.Causes[0]); m != nil {
		d.setExceptionNamed(strings.ToUpper(strings.ReplaceAll(m[1], "-", "_")))
		d.FaultAddress = crash.Known(hexAddr(m[2]).Value, d.Signal == crash.AccessViolation && m[2] != "")
	}
}

var (
	// A path with its own backslashes, where JSON or Markdown would have doubled them.
	drivePath = expect(`\b[A-Za-z]:\\[^\\]`)
	// No path holds these.
	sureEscape = expect("\\\\[#*<>`\\[\\]]")
)

// hasOwnBackslashes reports whether a line has a path such as C:\new\_build, and no sign that Markdown has escaped it.
func hasOwnBackslashes(text string) bool {
	escaped := strings.Count(text, `\_`)
	return drivePath.in(text) && !sureEscape.in(text) && (escaped < 2 || escaped < strings.Count(text, "_"))
}

// hs_err, as it differs on Windows.
var (
	// EXCEPTION_ACCESS_VIOLATION (0xc0000005) at pc=0x00007ffd4b6fe6a9, pid=8812, tid=10236
	hotspotException = expect(`\b(?:EXCEPTION_\w+|Internal Error) \(0x([0-9a-f]{8})\)(?: at pc=0x(HEX))?, pid=(\d+), tid=(\w+)`)
	// siginfo: EXCEPTION_ACCESS_VIOLATION (0xc0000005), reading address 0x0000000000000020
	hotspotExceptionInfo = expect(`siginfo: .*0x([0-9a-f]{8})\)?, (?:(reading|writing|data execution)[a-z ]* address 0x(HEX)|ExceptionInformation=0x(HEX))`)
	hotspotImage         = expect(`^0x(HEX) - 0x(HEX) ([A-Za-z]:\\.*|\\\\.*)`)
)

func (h *hotspot) readWindowsLine(text string) bool {
	if m := hotspotException.match(text); m != nil && h.Signal == "" && h.frames == 0 {
		h.setException(m[1])
		h.PID, h.stack().TID = decimal(m[3]), int(offsetAddr(m[4]).Value)
		setRegister(h.stack(), "pc", hexAddr(m[2]))
	} else if m := hotspotExceptionInfo.match(text); m != nil && m[4] != "" {
		h.setException(m[1], hexAddr(m[4]).Value)
	} else if m != nil {
		h.setException(m[1])
		h.setAccess(m[2], m[3])
	} else if m := hotspotImage.match(text); m != nil {
		h.addImage(m[3], hexAddr(m[1]), hexAddr(m[2]))
	} else {
		return false
	}
	return true
}

// EXCEPTION_ACCESS_VIOLATION_WRITE, or EXCEPTION_STACK_BUFFER_OVERRUN / FAST_FAIL_FATAL_APP_EXIT
var breakpadException = expect(`^((?:EXCEPTION|STATUS)_\w+?)(?:_(READ|WRITE|EXEC))?(?: / (FAST_FAIL_\w+).*| .*)?$|^(Unhandled C\+\+ Exception)`)

func (d *draft) readBreakpadException(reason string) {
	switch m := breakpadException.match(reason); {
	case m == nil:
	case m[4] != "":
		d.setExceptionNamed(crash.CPlusPlusException)
	default:
		d.setExceptionNamed(m[1])
		d.setAccess(m[2], "")
		d.SignalCode = m[3]
	}
}

// c10 prints a frame's address, and straight after it that of the nearest symbol:
//
//	00007FFB93D8D3A900007FFB93D8D340 c10.dll!c10::Error::Error [<unknown file> @ <unknown line number>]
var c10WindowsFrame = expect(`\b([0-9A-F]{16})(?:([0-9A-F]{16})| <unknown symbol address>) ([^!]+)!(.*?) \[(.*) @ (\d+|<unknown line number>)\]`)

func parseC10WindowsFrame(text string) (frame crash.Frame, ok bool) {
	m := c10WindowsFrame.match(text)
	if m == nil {
		return frame, false
	}
	frame = inModule(m[3])
	frame.Address, frame.Basis = hexAddr(m[1]), crash.Absolute
	if start := hexAddr(m[2]); start.Valid && start.Value <= frame.Address.Value {
		frame.Printed = printed(m[4], crash.At(frame.Address.Value-start.Value), "")
	}
	if len(frame.Printed) > 0 && decimal(m[6]) > 0 {
		frame.Printed[0].File, frame.Printed[0].Line = m[5], decimal(m[6])
	}
	return frame, true
}

// A list of image offsets: "#2 Star Chart.dll+0x1c4d1", "0x00007ff6c2a6e871 C:\bin\app.exe + 0x2e871".
var imageOffset = expect(`^(?:at |[-*] |#?\d+[:.)]? |\[\d+\]:? )?(?:(?:0x)?([0-9a-fA-F]{8,16}):? (?:in )?)?[(\[]?"?((?:[A-Za-z]:[\\/](?:.*[\\/])?)?` + imageName + `)"? ?[+!] ?((?:0x)?HEX)[)\]]?,?$`)

func parseImageOffset(text string) (frame crash.Frame, ok bool) {
	m := imageOffset.match(text)
	if m == nil || hexAddr(m[3]).Value >= crash.MaxModuleSize {
		return frame, false
	}
	frame = inModule(m[2])
	frame.Address, frame.Basis, frame.Absolute, frame.Role = hexAddr(m[3]), crash.ImageRelative, hexAddr(m[1]), crash.Exact
	return frame, true
}
