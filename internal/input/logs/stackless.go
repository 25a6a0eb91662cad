package logs

import (
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/message"
)

// A process that prints no stack still says how it died, or its shell does. These lines make
// a crash where the text has no other. Prose and source code quote them, so they must start their line.

var noStackDialect = dialect{name: "no-stack"}

var (
	// ./run.sh: line 3: 4821 Segmentation fault (core dumped) ./quilld, and [1] 4821 segmentation fault ./quilld
	shellReport = expect(`^(?:(?:[^ ]+: )?(?:line \d+: )?\d+ |\[\d+\]\+? (?:\d+ )?|zsh: |fish: .*terminated by signal \w+ \()?` +
		`(?i:(segmentation fault|aborted|abort|bus error|illegal (?:hardware )?instruction|floating point exception|trace/breakpoint trap))` +
		`(?: ?\(core dumped\)|: \d+$|$| \.?/|\)$)`)
	// Signal 11 as cargo, systemd, Python's subprocess and make report it.
	runnerReport = expect(`\(signal: \d+, (SIG[A-Z]+)|code=(?:dumped|killed), status=\d+/(SEGV|ABRT|BUS|ILL|FPE|TRAP)\b|died with <Signals\.(SIG[A-Z]+)|` +
		`(?:terminated|killed|exited) (?:by|on|with|due to) signal:? (\d+)\b|` +
		`^make(?:\[\d+\])?: \*\*\* .*\] (Segmentation fault|Aborted|Illegal instruction|Bus error)`)
	finalWords = expect(`^(?:terminate called|(?:libc\+\+abi(?:\.dylib)?: )?terminating |thread '.*' (?:\(\d+\) )?(?:panicked at|has overflowed)|fatal runtime error: |` +
		`memory allocation of \d|\*\*\* |(?:free|malloc|realloc|munmap_chunk|malloc_consolidate)\(\): |double free or corruption|corrupted (?:double|size)|` +
		`Scudo ERROR: |Fatal glibc error: |[pP]ure virtual|[^ ]+: [^ ]+:\d+: .*: Assertion .* failed|Assertion failed: .*\d\)?\.?$|[^ ]+\.swift:\d+: )`)
	stacklessCues = []string{
		"core dumped", "egmentation fault", "Aborted", " abort ", "us error", "llegal instruction", "llegal hardware", "oint exception", "code=dumped",
		"code=killed", "(signal: 0", "<Signals.",
	}
)

// A stackless collects such lines into crashes.
type stackless struct {
	found []*draft
}

// read is given each line that lastWords has looked at, with what it kept of it, or nil.
func (s *stackless) read(l *line, said *saying) {
	signal := reportedSignal(l.text)
	isFinal := said != nil && !said.isSignal && !said.announced && finalWords.in(l.text)
	if signal == "" && !isFinal {
		return
	}
	var d *draft
	if n := len(s.found); n > 0 && l.number-s.found[n-1].lastLine <= maxPanicLines && (s.found[n-1].Signal == "" || signal != "" && !shellReport.in(l.text)) {
		d = s.found[n-1]
	} else if n < maxOpenCrashes {
		d = newDraft(&noStackDialect, l, 0)
		d.missing = message.LogPrintsNoStack
		s.found = append(s.found, d)
	} else {
		return
	}
	if !isFinal {
		d.Signal = signal
		d.take(l)
		return
	}
	d.fatal, d.lastLine = true, l.number
	d.sayings = appendDetail(d.sayings, said) // which may go on in the lines to come
}

func reportedSignal(text string) string {
	if m := runnerReport.match(text); m != nil {
		if m[2] != "" {
			return "SIG" + m[2]
		}
		return m[1] + m[3] + signalNumbered(m[4]) + signalDescribed(m[5])
	}
	// Many programs print "Aborted" or "Abort" as they give up, with no signal.
	if m := shellReport.match(text); m != nil && (m[0] != m[1] || !strings.HasPrefix(strings.ToLower(m[1]), "abort")) {
		return signalDescribed(m[1])
	}
	return ""
}

// crashes returns what was found, less what is said again.
func (s *stackless) crashes() (crashes []*crash.Crash) {
	for _, d := range s.found {
		var log []byte
		for _, said := range d.sayings {
			d.say(said.text)
			log = append(log, said.raw...)
		}
		d.log = append(log, d.log...)
		d.complete()
		if n := len(crashes); n == 0 || crashes[n-1].Signal != d.Signal || crashes[n-1].Message != d.Message {
			crashes = append(crashes, d.Crash)
		}
	}
	return crashes
}

// signalDescribed returns the signal that strsignal, a shell or a runtime describes so, or "".
func signalDescribed(words string) string {
	switch words = strings.ToLower(words); {
	case hasAnyPrefix(words, "segmentation", "bad pointer dereference"):
		return "SIGSEGV"
	case hasAnyPrefix(words, "abort"):
		return "SIGABRT"
	case hasAnyPrefix(words, "bus error"):
		return "SIGBUS"
	case hasAnyPrefix(words, "illegal"):
		return "SIGILL"
	case hasAnyPrefix(words, "floating"):
		return "SIGFPE"
	case hasAnyPrefix(words, "trace/breakpoint", "system trap"):
		return "SIGTRAP"
	}
	return ""
}
