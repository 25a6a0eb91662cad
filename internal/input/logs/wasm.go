package logs

import (
	"cmp"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/message"
)

// WebAssembly's frames, as browsers, Node and Wasmtime print them. The address is an offset in the .wasm file, and a
// caller's is that of its call instruction (WebAssembly Web API, "Developer-Facing Display Conventions").

var wasmDialect = dialect{
	name:     "wasm",
	unwinder: crash.Unwinder{Complete: true},
	cues:     []string{"wasm-function[", ".wasm:0x", ".wasm.", "wasm backtrace:", "RuntimeError: "},
	opens: []pattern{
		wasmTrap, expect(`(?:error while executing at )?wasm backtrace:$`),
		expect(`(?:\bat (?:.* \()?|[^ ]+ @ )?[^ ]*(?:wasm-function\[\d+\]|\.wasm:0xHEX)`),
	},
	start:      func(d *draft) parser { return &wasm{draft: d} },
	patience:   3,
	persistent: true, // Python has a RuntimeError too, and it must end no other crash
}

var (
	wasmTrap = expect(`\bRuntimeError: .*`)
	// at quill.wasm.quill_grow (wasm://wasm/quill.wasm-00c41e7a:wasm-function[612]:0x5b2e4), with only "quill.wasm:0x5b2e4" in Chrome's console
	// quill_grow@https://example.com/quill.wasm:wasm-function[612]:0x5b2e4
	wasmFrame = expect(`^(?:at (?:(.*) \()?|(.*?) ?@ ?)?([^ ]*?(?: line \d+ > [\w.]+)?):?(?:(wasm-function\[\d+\])(?::0x(HEX)|:\d+)?|:0x(HEX))\)?$`)
	// Safari prints no offset: <?>.wasm-function[quill_grow]@[wasm code]
	safariWasmFrame = expect(`^(?:.*\.)?(wasm-function\[(.*)\])@\[wasm code\]$`)
	// Wasmtime: 0: 0x5b2e4 - quill.wasm!quill_grow
	wasmtimeFrame = form(crash.FileOffset, `^(?P<number>\d+): 0x(?P<relative>HEX) - (?:(?P<path>[^ !]+)!)?(?P<symbol>.*)$`)
	scriptCaller  = expect(`^(?:at (.+:\d+:\d+\)?|.*\((?:<anonymous>|native)\))|([^ ]*@.*:\d+(?::\d+)?|.+ @ [^ ]+:\d+))$`)
	// V8 names a module that came from bytes by its own name, if it has one, and a hash of them.
	v8ModuleHash = expect(`(?:^|-)[0-9a-f]{8}$`)
)

type wasm struct {
	*draft
	isRepeated bool
}

func (w *wasm) read(l *line) response {
	text := l.text
	if m := wasmTrap.match(text); m != nil && w.lastLine == 0 {
		w.fatal = true
		w.say(m[0])
		return taken
	}
	if _, trap, found := strings.Cut(text, "wasm trap: "); found && w.Message == "" {
		w.say("wasm trap: " + trap)
		return taken
	}
	// Under an error's own stack, Chrome's console lists the same frames again, and those of the tasks that led to it.
	if strings.Contains(text, " @ ") && (w.isRepeated || w.gap == 0 && strings.Contains(string(w.log[max(0, len(w.log)-maxLooseLine):]), " at ")) {
		w.isRepeated = true
		return taken
	}
	if w.gap > 0 && w.frames > 0 {
		return skipped
	}
	if number, frame, ok := parseWasmFrame(text); ok {
		frame.Role, w.ABI = w.role(unnumbered, crash.Call), arch.Wasm
		return w.addNumbered(number, frame)
	}
	if m, last := rustPlace.match(text), w.lastFrame(); m != nil && w.lastNumber != unnumbered && last != nil && len(last.Printed) > 0 {
		setPlace(&last.Printed[len(last.Printed)-1], m[1])
		return taken
	}
	if m := scriptCaller.match(text); m != nil {
		w.add(crash.Frame{Text: m[1] + m[2]})
		return taken
	}
	return takenIf(w.frames == 0 && strings.HasSuffix(text, "wasm backtrace:"))
}

func parseWasmFrame(text string) (number int, frame crash.Frame, ok bool) {
	if number, frame, ok = wasmtimeFrame.parse(text); ok {
		if strings.HasPrefix(frame.Logged().Symbol, "<wasm function") {
			frame.Printed = nil
		}
		frame.Path = ""
		return number, frame, true
	}
	if m := safariWasmFrame.match(text); m != nil {
		if isDecimal(m[2]) {
			return unnumbered, crash.Frame{Printed: printed(m[1], crash.Addr{}, "")}, true
		}
		return unnumbered, crash.Frame{Printed: printed(m[2], crash.Addr{}, "")}, true
	}
	m := wasmFrame.match(text)
	if m == nil || m[4] == "" && !strings.Contains(m[3], ".wasm") && !v8ModuleHash.in(m[3]) {
		return 0, frame, false
	}
	url, _, _ := strings.Cut(m[3], "?")
	if name := v8ModuleHash.replace(crash.BaseName(url), ""); strings.HasSuffix(url, ".wasm") || strings.HasPrefix(url, "wasm://") && name != "" {
		frame.Path, frame.Module = url, name
	}
	frame.Address, frame.Basis = hexAddr(m[5]+m[6]), crash.FileOffset
	name := strings.TrimPrefix(m[1]+m[2], "$")
	if _, inner, found := strings.Cut(name, ".wasm."); found {
		name = inner
	} else if frame.Module != "" {
		name = strings.TrimPrefix(name, frame.Module+".")
	}
	if strings.HasPrefix(name, "func") && isDecimal(name[len("func"):]) || strings.Contains(name, "wasm-function[") {
		name = ""
	}
	if !frame.Address.Valid {
		name = cmp.Or(name, m[4])
	}
	frame.Printed = printed(name, crash.Addr{}, "")
	return unnumbered, frame, true
}

func (w *wasm) finish() {
	if w.discard = w.ABI == ""; w.discard {
		return
	}
	// Emscripten's aborts and Rust's panics come as a plain Error.
	for _, l := range w.linesAbove(6) {
		if m := scriptError.match(l.text); m != nil {
			w.fallbackMessage = m[0]
		}
	}
	w.missing = message.LogHasNoWasmOffsets
}

var scriptError = expect(`\b[A-Z]\w*Error: .+|\bAborted\(.*`)
