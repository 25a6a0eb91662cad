package logs

import "epitaph/internal/crash"

// Programs and libraries that call backtrace() and print its addresses in a way of their own.

var (
	otherTraceCues  = []string{"0: 0x", "0# 0x", " 0# ", ") in /", "0 0x0", "(+0x", ".so : ", ".so.0 : ", ")+0x"}
	otherTraceStart = expect(`\b\d+: 0xHEX .*\[[^\[\]]+\]$|\b\d+# .* (?:in /|at [^ ]+:\d+$)|\b\d+ 0x[0-9a-f]{16} [^ ]+\(\) [^ ]*:\d+$|(?:# ?|Frame )\d+: 0x[0-9a-f]{6,16}(?: |$)|` +
		`[^ ()]*(?:/|\.so)[^ ()]*(?:\([\w.]*\+0xHEX\)| : .+\+0xHEX)$`)
	otherTraceForms = []frameForm{
		// Node.js: 1: 0xb09c10 node::Abort() [node]
		form("", `(?:^| )(?P<number>\d+): 0x(?P<absolute>HEX) (?:(?P<symbol>.*) )?\[(?P<path>[^\[\]]+)\]$`),
		// The same in no module, and the usual handler around _Unwind_Backtrace and dladdr: # 1: 0x7f3a1671235a _ZN5quill4scanEi
		form("", `^(?:# ?)?(?P<number>\d+): 0x(?P<absolute>[0-9a-f]{6,16})(?: (?P<symbol>[\w~].*))?$`),
		// Flutter's engine: Frame 1: 0x7f3a1873e490 fml::LogMessage::~LogMessage()
		form("", `\bFrame (?P<number>\d+): 0x(?P<absolute>HEX) (?P<symbol>.*)`),
		// With the address left out, as many handlers do: libquill.so.2(+0x1c4d1), and libquill.so.2 : quill::scan(int)+0x1a
		form(crash.FileRelative, `^(?P<path>[^ ()]+)(?:\(| : )\+0x(?P<relative>HEX)\)?$`),
		form("", `^(?P<path>[^ ()]*(?:/|\.so)[^ ()]*)(?:\((?P<symbol>[\w.]+)\+(?P<offset>0xHEX)\)| : (?P<symbol>.+)\+(?P<offset>0xHEX))$`),
		// Boost.Stacktrace: 1# 0x00007F3705B2FE73 in /opt/quill/lib/libquill.so, with a name for the address if it has one
		form("", `(?:^| )(?P<number>\d+)# (?:0x(?P<absolute>HEX)|(?P<symbol>.*?))(?: in (?P<path>[^ ]+)| at (?P<place>[^ ]+:\d+))$`),
		form("", `^(?P<number>\d+)# (?:0x(?P<absolute>HEX)|(?P<symbol>[\w:~]+(?:[(<].*)?))$`),
		// UCX with libbfd, whose address is relative to a module that it does not name: 1 0x0000000000012ce0 quill_flush() /srv/flush.c:41
		form("", `(?:^| )(?P<number>\d+) 0x[0-9a-f]{16} (?P<symbol>.+)\(\) (?P<place>[^ ]*:\d+)$`),
	}
)
