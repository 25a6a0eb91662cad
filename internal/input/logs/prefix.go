package logs

import (
	"cmp"
	"strings"
)

// An origin is what a line's prefix says of who printed it.
type origin struct {
	// channel is the same for the lines of one process and tag, and empty if the prefix names neither.
	channel string
	pid     int
	time    string
}

const (
	// 05-19 14:22:08.417, with the year, zone or epoch that logcat's options add
	logcatTime = `(?P<time>(?:(?:\d{4}[-/])?\d\d[-/]\d\d )?\d\d:\d\d:\d\d[.:]\d+)(?: [+-]\d{4})?|\d+\.\d{3,9}`
	isoTime    = `(?P<time>\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?)(?:Z|[+-][\d:]+)?`
	logcatTag  = `(?:[VDIWEFA]|INFO|DEBUG|WARN|ERROR|ASSERT|VERBOSE)/(?P<tag>[^:(]*?) ?(?:\( ?(?:\w+: ?)?(?P<pid>\d+)\))?:`
)

// knownPrefixes are removed for as long as one matches. They are the ones that tell processes apart,
// carry a time, or vary too much for a shape. Any other prefix is learnt from a crash's first line.
var knownPrefixes = []struct {
	starts  string // the bytes that the prefix can start with; "0" is any digit and "a" any letter
	pattern pattern
}{
	// 05-19 14:22:08.417 5102 5102 F DEBUG :
	{"0", expect(`^(?:(?:` + logcatTime + `) (?:\w+:? )?)?(?P<pid>\d+) \d+ [VDIWEFA] (?P<tag>[^ ]*?)(?: ?:)?(?: |$)`)},
	// 2025-01-22 16:05:11.842 5102-5102 DEBUG crash_dump64 A
	{"0", expect(`^(?:(?:` + logcatTime + `) )?(?P<pid>\d+)-\d+ (?:[^ ]+ ){0,3}?[VDIWEFA](?: |$)`)},
	// 2022-03-07 10:41:52.391 5102-5102/? A/DEBUG:
	{"0", expect(`^(?:(?:` + logcatTime + `) )?(?P<pid>\d+)-\d+/[^ ]* [VDIWEFA]/(?P<tag>[^:]*?)(?::|﹕)(?: |$)`)},
	// 02-11 08:41:16.530 I/DEBUG ( 1307):
	{"0", expect(`^(?:` + logcatTime + `):? ` + logcatTag + `(?: |$)`)},
	// F/DEBUG ( 212):
	{"VDIWEFA", expect(`^` + logcatTag + `(?: |$)`)},
	// F( 5102) and F( 5102: 5102)
	{"VDIWEF", expect(`^[VDIWEF]\( ?(?P<pid>\d+)(?:: ?\w+)?\)(?: |$)`)},
	// 2022/04/03 10:15:22.904 4821 4860 Error AndroidRuntime
	{"0", expect(`^(?:` + logcatTime + `) (?P<pid>\d+) \d+ (?:Verbose|Debug|Info|Warn|Error|Fatal) (?P<tag>[^ ]+)(?: |$)`)},
	// Mar 04 18:20:11 desk systemd-coredump[3350]:
	{"0JFMASOND", expect(`^(?P<time>[A-Z][a-z]{2} \d\d? \d\d:\d\d:\d\d|\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)[^ ]* [\w.-]+ (?P<tag>[\w./@-]+\[\d+\]|kernel):(?: |$)`)},
	// 2025-01-22T16:05:11.8421337Z
	{"0", expect(`^` + isoTime + `:?(?: |$)`)},
	// [2025-01-22 16:05:11,842]
	{"[", expect(`^\[` + isoTime + `\]?:?(?: |$)`)},
	// [ 412.591020], and from `flutter run -v`, [ +12 ms] or [ ]
	{"[", expect(`^\[ ?(?:\d+\.\d{6}|\+\d+ ms)?\](?: |$)`)},
	// W0518 09:12:44.120871 3301 init.cc:217]
	{"IWEF", expect(`^[IWEF]\d{4,8} \d\d:\d\d:\d\d\.\d+ \d+ [\w.-]+:\d+\](?: |$)`)},
	// ClickHouse: 2024.05.02 07:31:09.114201 [ 8812 ] {query} <Fatal> BaseDaemon:
	{"0", expect(`^(?P<time>\d{4}\.\d\d\.\d\d \d\d:\d\d:\d\d\.\d+) \[ (?P<tag>\d+) \] (?:\{[^ ]*\} )?<\w+> (?:\w+:(?: |$))?`)},
	// runtime.cc:691]
	{"a", expect(`^[\w/]+\.cc:\d+\](?: |$)`)},
	// [rank0]: and [1,0]<stderr>: and [node07:3301] and [quilld-4]
	{"[", expect(`^\[(?P<tag>rank\d+|\d+,\d+|[a-zA-Z][\w.-]*:\d{3,}|[a-zA-Z][\w.]*-\d+)\](?:<std\w+>)?:? ?`)},
	// (Worker pid=3301, ip=192.0.2.14)
	{"(", expect(`^\((?P<tag>(?:[^ ()]+ )?pid=\d+)[^()]*\)(?: |$)`)},
	// crash.log:212: from grep
	{"a./", expect(`^[\w./-]+\.(?:log|txt)[:-]\d+[:-] ?`)},
	// web-1 |
	{"a", expect(`^(?P<tag>[\w.-]+[_-]\d+) \|(?: |$)`)},
}

// In `logcat -v process` the tag follows the message, where it looks like a symbol: F( 5102) backtrace: (DEBUG)
var (
	processPrefix    = expect(`\b[VDIWEF]\( ?\d+\) `)
	processTagSuffix = expect(` \([\w.-]+\)$`)
)

// splitPrefix takes quote marks and known prefixes off the text, and records what they say.
func (l *line) splitPrefix() {
	if l.split {
		return
	}
	l.split = true
	l.text = singleSpaced(l.text)
	if head := l.text[:min(len(l.text), 64)]; strings.HasSuffix(l.text, ")") && strings.Contains(head, "(") && processPrefix.in(head) {
		l.text = processTagSuffix.replace(l.text, "")
	}
	for range 8 {
		l.text = trimQuoteMarks(l.text)
		if l.text == "" || !l.cutThreadtime() && !l.cutKnownPrefix() && !l.cutUpToLogcat() {
			return
		}
		l.prefixed = true
	}
}

func trimQuoteMarks(text string) string {
	for {
		rest := strings.TrimLeft(text, ">")
		if rest == text || rest != "" && rest[0] != ' ' && rest[0] != '#' && !isDigit(rest[0]) || isProcessName(text) {
			return strings.TrimLeft(text, "`")
		}
		text = strings.TrimPrefix(rest, " ")
	}
}

// isProcessName reports whether text is ">>> org.fernway.atlas <<<", wrapped off its line.
func isProcessName(text string) bool {
	return strings.HasPrefix(text, ">>> ") && strings.HasSuffix(text, " <<<") && strings.Count(text, ">>>") == 1
}

// cutThreadtime is a fast path for logcat's default format, which the first known prefix also matches.
func (l *line) cutThreadtime() bool {
	const stamp = len("05-19 14:22:08.417")
	text := l.text
	if len(text) <= stamp || text[2] != '-' || text[8] != ':' || text[stamp] != ' ' {
		return false
	}
	pid, rest, _ := strings.Cut(text[stamp+1:], " ")
	tid, rest, _ := strings.Cut(rest, " ")
	level, rest, _ := strings.Cut(rest, " ")
	tag, message, found := strings.Cut(rest, ": ")
	tag = strings.TrimSuffix(tag, " ")
	if !found || len(level) != 1 || isDigit(level[0]) || strings.Contains(tag, " ") || decimal(pid) == 0 || decimal(tid) == 0 {
		return false
	}
	l.text = message
	l.noteOrigin(text[:stamp], pid, tag)
	return true
}

func (l *line) cutKnownPrefix() bool {
	first := l.text[0]
	switch {
	case isDigit(first):
		first = '0'
	case 'a' <= first && first <= 'z':
		first = 'a'
	}
	for _, known := range knownPrefixes {
		if strings.IndexByte(known.starts, first) < 0 {
			continue
		}
		if groups := known.pattern.match(l.text); groups != nil {
			l.text = l.text[len(groups[0]):]
			l.noteGroups(known.pattern, groups)
			return true
		}
	}
	return false
}

// The start of a logcat line that something else has put a prefix on: grep, a test runner, a row number.
var innerLogcat = expect(`(?:\d{4}-)?\d\d-\d\d \d\d:\d\d:\d\d\.\d{3}:? (?:\d+[ -]\d+[ /]|[A-Z]/)`)

func (l *line) cutUpToLogcat() bool {
	head := l.text[:min(len(l.text), 120)]
	if strings.Count(head, ":") < 2 || !strings.Contains(head, "-") {
		return false
	}
	at := innerLogcat.index(head)
	l.text = l.text[max(at, 0):]
	return at > 0
}

func (o *origin) noteGroups(p pattern, groups []string) {
	o.noteOrigin(p.group(groups, "time"), p.group(groups, "pid"), p.group(groups, "tag"))
}

func (o *origin) noteOrigin(time, pid, tag string) {
	o.time = cmp.Or(time, o.time)
	o.pid = cmp.Or(decimal(pid), o.pid)
	if pid != "" || tag != "" {
		o.channel += pid + "/" + tag + " "
	}
}

// [ 05-19 14:22:08.417 5102: 5102 F/DEBUG ]
var longHeaderLine = expect(`\[ (?:` + logcatTime + `) (?:\w+: ?)??(?P<pid>\d+): ?\w+ [VDIWEFA]/(?P<tag>.*?) ?\]$`)

// longHeader reads the line that starts an entry in `logcat -v long`.
func longHeader(text string) (header origin, ok bool) {
	if !strings.HasSuffix(text, " ]") || len(text) > 200 {
		return origin{}, false
	}
	groups := longHeaderLine.match(singleSpaced(text))
	if groups != nil {
		header.noteGroups(longHeaderLine, groups)
	}
	return header, groups != nil
}
