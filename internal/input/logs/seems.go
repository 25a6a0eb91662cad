package logs

import (
	"io"
	"strings"

	"epitaph/internal/message"
)

// maxSniffed is how much of a text with no crash is read to say what it is.
const maxSniffed = 256 << 10

// lookalikes are the texts that people take for a native crash, or add in its place. The first that has enough lines speaks.
var lookalikes = []struct {
	seems   message.Key
	lines   int
	pattern pattern
}{
	{message.SeemsKilled, 1, expect(`Out of memory: Kill|oom-kill|OOMKilled|lowmemorykiller: Kill|\b(?:exit (?:code|status):? 137|SIGKILL)\b|^(?:.*\d+ )?Killed$`)},
	{message.SeemsLoaderError, 1, expect(`error while loading shared libraries|symbol lookup error|dlopen failed: |cannot open shared object file|version .GLIBC\w*_[\d.]+' not found`)},
	{message.SeemsBuildOutput, 1, expect(`^[^ ]+:\d+:\d+: (?:fatal )?error: |undefined reference to |^(?:[^ ]*/)?ld(?:\.\w+)?: error: |^error\[E\d+\]: |^CMake Error|^FAILURE: Build failed`)},
	{message.SeemsPython, 1, expect(`Traceback \(most recent call last\):`)},
	{message.SeemsScript, 2, expect(`^at .*\.[mc]?[jt]sx?:\d+:\d+\)?$|^#\d+ .* \((?:package|dart):.*\)$|^[^ ]+\.(?:rb|lua|php):\d+:`)},
	{message.SeemsJava, 2, expect(`^at [\w$.<>]+\(.*\)$`)},
	{message.SeemsMemoryMap, 3, procMapsLine},
	{message.SeemsSource, 3, expect(`^(?:#include [<"]|#define |import |package |using |def |fn |func |class |return\b.*;$|\}$)`)},
	{message.SeemsOneFrame, 1, expect(`\.so[.\d]* ?\(?\+ ?0xHEX|^#\d+ .*0xHEX`)},
	{message.SeemsReportOfCrash, 1, crashWords},
}

// Seems says what a text with no crash in it appears to be, or nothing.
func Seems(r io.Reader) message.Message {
	source := &source{nextSaved: newSavedLines(io.LimitReader(r, maxSniffed)).next}
	counts := make([]int, len(lookalikes))
	var lines, logged int
	var first string
	for l := source.next(); l != nil; l = source.next() {
		if l.splitPrefix(); l.text == "" || l.isJSON {
			continue
		}
		if lines++; lines == 1 {
			first = strings.ToLower(l.raw)
		}
		if l.time != "" || l.prefixed {
			logged++
		}
		for i, kind := range lookalikes {
			if counts[i] < kind.lines && kind.pattern.in(truncate(l.text, maxLooseLine)) {
				counts[i]++
			}
		}
	}
	if hasAnyPrefix(first, "<!doctype html", "<html") {
		return message.SeemsWebPage.Say()
	}
	for i, kind := range lookalikes {
		if counts[i] == kind.lines && (2*logged <= lines || kind.seems != message.SeemsSource) {
			return kind.seems.Say()
		}
	}
	if 2*logged > lines {
		return message.SeemsQuietLog.Say()
	}
	return message.Message{}
}
