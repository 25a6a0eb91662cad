package logs

import (
	"strings"

	"epitaph/internal/crash"
)

// A crash of the Dart VM itself, or of native code that it called.

var dartVMDialect = dialect{
	name:  "dart-vm",
	cues:  []string{"===== CRASH", " fp 0x", "si_signo="},
	opens: []pattern{expect(`===== CRASH =====|\bpc 0xHEX fp 0xHEX `), dartSignal},
	start: func(d *draft) parser { return &dartVM{d} },
}

var (
	// si_signo=Segmentation fault(11), si_code=SEGV_MAPERR(1), si_addr=0x20
	dartSignal  = expect(`si_signo=[^(]*\((\d+)\), si_code=(?:\w*\()?(-?\d+)\)?, si_addr=(0xHEX|\(nil\))`)
	dartVMForms = []frameForm{
		// pc 0xd3bd3910 fp 0xd4b62418 /data/app/x/lib/x86/libflutter.so+0x1162910
		form(crash.ImageRelative, `\bpc 0x(?P<absolute>HEX) fp 0xHEX (?:sp 0xHEX )?(?P<path>(?:/|\./).*|[^ ]+\.so)\+0x(?P<relative>HEX)$`),
		// pc 0x000055d0c66c1ca8 fp 0x00007f10abe7c110 dart::Profiler::DumpStackTrace(void*)+0x7c
		form("", `\bpc 0x(?P<absolute>HEX) fp 0xHEX (?:sp 0xHEX )?(?P<symbol>.*?)(?:\+(?P<offset>0xHEX))?$`),
	}
)

type dartVM struct{ *draft }

func (d *dartVM) read(l *line) response {
	if number, frame, ok := parseFrame(dartVMForms, l.text); ok {
		frame.Role = d.role(number, crash.Return)
		return d.addNumbered(number, frame)
	}
	if strings.HasSuffix(l.text, "-- End of DumpStackTrace") {
		return takenLast
	}
	if d.frames > 0 {
		return skipped
	}
	if m := dartSignal.match(l.text); m != nil {
		d.Signal = signalNumbered(m[1])
		d.SignalCode = signalCode(d.Signal, m[2])
		setFaultAddress(d.Crash, m[3])
		return taken
	}
	return takenIf(strings.HasSuffix(l.text, "===== CRASH ====="))
}

func (d *dartVM) finish() { d.PID = d.origin.pid }
