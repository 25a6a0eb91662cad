package logs

import (
	"slices"
	"strings"
)

// Text taken from a web page can have a whole report on one line. Such a line is
// known by holding several frames, and is cut wherever a line is known to start or end.

const (
	// addressedFrame is the mark of a frame that prose does not have.
	addressedFrame = `# ?\d+:? (?:pc |0x|abs )|native: pc |(?:PC: )?@ 0x|\d+: 0x\w+ - |pc 0x\w+ fp 0x|[CV] \[[^ \]]*\+0x|` +
		`at [\w+-]+\.0x|at \(Missing|frame #\d+: |\d+ [^ ]+\.so[.\d]*(?: \+ 0x| 0x)|#\d+ [^ ]+ <null> \(`
	frameStart = `(?:native: |Stack frame |\* )?(?:` + addressedFrame + `|#\d+ [\w<:~])|\d+ [\w.+-]+![\w:]|\d+ <unknown> 0x|at [\w$]+(?:\.[\w$<>-]+)+ ?\(|Caused by: |\.\.\. \d+ more|Process: [^ ]+, PID`

	prefixStart = `(?:\d{4}[-/])?\d\d[-/]\d\d \d\d:\d\d:\d\d\.\d{3}:? (?:\d|[A-Z]+/)|[VDIWEFA]/[\w.-]+ ?(?:\( ?\d+\))?: |[VDIWEF]\( ?\d+\) |` +
		`[A-Z][a-z]{2} \d\d? \d\d:\d\d:\d\d [a-z]|[IWEF]\d{4} \d\d:|\[ ?\d+\.\d{6}\] |\(pid=\d|\[(?:rank\d+|[a-z]\w*-\d+)\]`
	androidHeading = `(?:\*\*\* ){15}\*\*\*|(?:--- ){15}---|Build fingerprint: |Revision: |ABI: |Timestamp: |Process uptime: |Cmdline: |` +
		`pid: \d+, tid|uid: |signal:? \d+ \(|Abort message: |Cause: |(?:x0|r0|eax|rax) [0-9a-f]{8}|\d+ total frames|(?:stack )?backtrace:|stack:|` +
		`memory near |code around |memory map|build id:|[^ ]+ \(BuildId: \w+\. |threadName: |"[^"]+" (?:daemon )?(?:prio|tid|sysTid)=|` +
		`Crashed: |Thread:|Exception Type: |/*# (?:SIG|Problematic|The crash|/*#)|Tid:\d|Reason:Signal|Registers:|os: \w+ arch|build_id: |isolate_\w+: `
	linuxHeading = `(?:freed|previously allocated|deallocated|allocated) (?:by|here)|(?:READ|WRITE|Read|Write|Previous \w+) of size|==\d+==|SUMMARY: |` +
		`\[0x\w+,0x\w+\) is |0x\w+ is located|Thread \d+ (?:\(|Crashed)|Stack trace of thread|Module [^ ]+ with|ELF object |\(gdb\)|\(lldb\)|` +
		`Program (?:received|terminated)|Crash (?:reason|address): |CPU: |(?:[re]ip|[re]ax|r[bs][xp]|r\d+|x\d+|lr|fp|sp|pc) = 0x|Found by: |` +
		`Loaded modules:|0x\w+ - 0x|Java frames:|\[end of stack|= Memory map|=+ backtrace`
)

var (
	runOnFrame = expect(`(?:^| )(?:` + addressedFrame + `)|\) ?\[0x\w+\]|[ (]pc HEX\)|\]: segfault at | at [\w$]+(?:\.[\w$<>-]+)+ ?\([^()]*(?::\d+|Source)\)`)
	runOnStart = expect(` (?:` + frameStart + `|` + prefixStart + `|` + androidHeading + `|` + linuxHeading + `)`)
	// The ends of frames that nothing follows on their line.
	runOnEnd = expect(`(?:\[0x\w+\]|[ (]pc HEX\)|\(BuildId: \w+\)|\[(?:arm|x86)[\w:-]*\]|\([0-9a-f]{32,40}\)|backtrace:|\(Native Method\)|, PID: \d+|(?:\.java|\.kt|SourceFile|Source):\d+\)) `)
	// After a Java frame, Logback names its jar in brackets.
	javaFrameEnd = expect(`Native Method|\.java:|\.kt:|Source`)
	// What may stand in one line before something that also starts lines.
	leadsOn = expect(`^(?:[\d:./ -]+(?:/[^ ]*)?|.* [VDIWEFA] [^:]*:|.*\] *|.*\]:|.*(?:Fatal|Caught|with|received)|pid: \d+,|Thread \d+|frame #\d+:)$`)
)

// splitRunOn returns the lines of a report that stands on one line, or nil for any other line.
func splitRunOn(text string) (lines []string) {
	if lines = splitFamilyRunOn(text); lines != nil {
		return lines
	}
	if !mayHoldTwoFrames(text) {
		return nil
	}
	text = singleSpaced(text)
	masked := maskStringArguments(text)
	if len(runOnFrame.regexp().FindAllStringIndex(masked, 2)) < 2 && !strings.Contains(text, "<<< backtrace: ") && !strings.Contains(text, " backtrace: #") {
		return nil
	}
	start := 0
	for _, cut := range runOnCuts(masked) {
		if cut.at > start && (cut.certain || cut.at-start > 100 || !leadsOn.in(text[start:cut.at])) {
			lines = append(lines, text[start:cut.at])
			start = cut.at + 1
		}
	}
	return append(lines, text[start:])
}

// why=0x55555555a004 "frame #1 0x12 in x"
var quotedArgument = expect(`= ?0xHEX (?:<[^"]*> )?"(?:[^"\\]|\\.)*"`)

// maskStringArguments blots out the strings that a debugger prints, which may quote anything.
func maskStringArguments(text string) string {
	if !strings.Contains(text, `"`) {
		return text
	}
	return quotedArgument.regexp().ReplaceAllStringFunc(text, func(s string) string { return strings.Repeat("_", len(s)) })
}

type runOnCut struct {
	at      int // a space
	certain bool
}

func runOnCuts(text string) (cuts []runOnCut) {
	for _, span := range runOnEnd.regexp().FindAllStringIndex(text, -1) {
		mayNameJar := javaFrameEnd.in(text[span[0]:span[1]])
		if rest := text[span[1]:]; !hasAnyPrefix(rest, "(DEBUG)", "in ") && (!mayNameJar || !hasAnyPrefix(rest, "~[", "[")) {
			cuts = append(cuts, runOnCut{span[1] - 1, true})
		}
	}
	for _, span := range runOnStart.regexp().FindAllStringIndex(text, -1) {
		cuts = append(cuts, runOnCut{span[0], false})
	}
	slices.SortStableFunc(cuts, func(a, b runOnCut) int { return a.at - b.at })
	return cuts
}

// mayHoldTwoFrames spares nearly every line the patterns.
func mayHoldTwoFrames(text string) bool {
	for _, mark := range []string{"pc ", "#", "@ ", "[0x", " - ", ".0x", "+0x", "+ 0x", "(Missing", "segfault", "<unknown>", " at "} {
		if strings.Count(text, mark) > 1 {
			return true
		}
	}
	return strings.Contains(text, "backtrace: ")
}

// singleSpaced trims text and makes each run of blanks one space.
func singleSpaced(text string) string {
	out := make([]byte, 0, len(text))
	for i := range len(text) {
		if c := text[i]; c != ' ' && c != '\t' {
			out = append(out, c)
		} else if len(out) > 0 && out[len(out)-1] != ' ' {
			out = append(out, ' ')
		}
	}
	return strings.TrimSuffix(string(out), " ")
}
