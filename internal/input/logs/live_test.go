package logs

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
)

// readLive reads a stream that falls silent for so many pauses after its first part.
func readLive(first string, pauses int, rest string) (crashes []*crash.Crash) {
	var lines []savedLine
	for i, text := range strings.Split(first+rest, "\n") {
		if i == strings.Count(first, "\n") {
			lines = append(lines, slices.Repeat([]savedLine{{pause: true}}, pauses)...)
		}
		lines = append(lines, savedLine{text: text, number: i + 1})
	}
	lines = append(lines, savedLine{end: true})
	next := func() (l savedLine) {
		l, lines = lines[0], lines[1:]
		return l
	}
	readLines(next, func(c *crash.Crash) bool { crashes = append(crashes, c); return true }, nil)
	return crashes
}

func TestAPauseInsideAStackMakesNoSecondCrash(t *testing.T) {
	const twoSeconds = 4
	top, caller := logcatPrefix+topFrame, logcatPrefix+callerFrame
	crashes := readLive(top, twoSeconds, caller)
	assertSame(t, "crashes", 1, len(crashes))
	assertSame(t, "frames", twoRows, rowsOf(crashes))

	// After a long silence the start has been shown, and then the whole is.
	crashes = readLive(top, 3*twoSeconds, caller)
	assertSame(t, "frames", slices.Concat(twoRows[:1], twoRows), rowsOf(crashes))
	assertSame(t, "notes", 1, len(crashes[1].Notes))
}

func TestProtobufGuestThreadAndSyndrome(t *testing.T) {
	thread := func(path string, registers ...any) []byte {
		return encoded(1, 7, 2, encoded(append([]any{1, 7, 4, encoded(1, 0x100, 6, path)}, registers...)...))
	}
	header := []any{5, 7, 6, 7, 10, encoded(1, 11, 2, "SIGSEGV", 3, 1, 4, "SEGV_MAPERR", 8, 1, 9, 0x10)}
	read := func(fields ...any) *crash.Crash {
		c, err := ReadProtobuf(bytes.NewReader(encoded(slices.Concat(header, fields)...)))
		if err != nil {
			t.Fatal(err)
		}
		return c
	}
	c := read(1, 3, 16, thread("/memfd:exec"), 24, 1, 25, thread("/data/libtile.so"))
	assertSame(t, "guest", []any{arch.ARM64, "libtile.so", crash.Exact}, []any{c.ABI, c.CrashedStack().Frames[0].Module, c.CrashedStack().Frames[0].Role})

	for esr, want := range map[int]crash.Access{0x92000006: crash.Read, 0x92000046: crash.Write, 0x82000006: crash.Execute, 0x56000000: ""} {
		assertSame(t, "access", want, read(1, 1, 16, thread("/data/libtile.so", 3, encoded(1, "esr", 2, esr))).Access)
	}
}
