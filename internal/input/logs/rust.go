package logs

import (
	"strings"

	"epitaph/internal/crash"
)

// Rust's backtraces: short and full ones from a panic, and those of std::backtrace and the backtrace crate.

var rustDialect = dialect{
	name:     "rust",
	unwinder: crash.Unwinder{Complete: true},
	cues:     []string{"tack backtrace:", "0: 0x", "0: rust_begin", "0: __rustc", "0: std::", "0: core::", "0: backtrace::"},
	opens:    []pattern{expect(`[sS]tack backtrace:$|\b\d+: 0xHEX - |\b0: (?:rust_begin_unwind|(?:__rustc|std|core|backtrace)::[^ ]+)$`)},
	start:    func(d *draft) parser { return &rust{d} },
}

var (
	rustForms = []frameForm{
		// 0: 0x5641638623ec - quill::scan::next::h7d5d86f58c0b4590
		form("", `(?:^| )(?P<number>\d+): 0x(?P<absolute>HEX) - (?P<symbol>.*?)(?: at (?P<place>[^ ]+:\d+))?$`),
		// The backtrace crate's older form: 0: quill::scan::next (0x5641638623ec)
		form("", `^(?P<number>\d+): (?P<symbol>.*) \(0x(?P<absolute>HEX)\)$`),
		// 0: quill::scan::next
		form("", `^(?P<number>\d+): (?P<symbol>[^ ]+|.*::.*?)(?: at (?P<place>[^ ]+:\d+))?$`),
	}
	// at /srv/quill/src/scan.rs:48:20
	rustPlace = expect(`(?:^| )at (.+:\d+)$`)
	// The backtrace crate prints the function that another was inlined into with no number.
	rustInliner = expect(`^(?:- )?([\w<][^ ]*::[^ ]+|<.* as .*>::[^ ]+)$`)
)

type rust struct{ *draft }

func (r *rust) read(l *line) response {
	if number, frame, ok := parseFrame(rustForms, l.text); ok && (r.gap <= 3 || frame.Address.Valid) {
		frame.Role = crash.Return
		return r.addNumbered(number, frame)
	}
	frame := r.lastFrame()
	if frame == nil || r.gap > 0 {
		return takenIf(r.frames == 0 && strings.HasSuffix(l.text, "tack backtrace:"))
	}
	if m := rustPlace.match(l.text); m != nil {
		if len(frame.Printed) == 0 {
			frame.Printed = printed("", crash.Addr{}, m[1])
		} else {
			setPlace(&frame.Printed[len(frame.Printed)-1], m[1])
		}
		return taken
	}
	if m := rustInliner.match(l.text); m != nil {
		frame.Printed = appendDetail(frame.Printed, printed(m[1], crash.Addr{}, "")[0])
		return taken
	}
	return skipped
}

func (r *rust) finish() {}
