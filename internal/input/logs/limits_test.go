package logs

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"epitaph/internal/crash"
	"epitaph/internal/message"
)

// counted repeats a format, in which %[1]d or %[1]x counts from 0.
func counted(times int, format string) string {
	var out strings.Builder
	for i := range times {
		fmt.Fprintf(&out, format, i)
	}
	return out.String()
}

// endless is a stream of one byte.
type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}

func hasNote(c *crash.Crash, want message.Key) bool {
	return slices.ContainsFunc(c.Notes, func(n message.Message) bool { return n.Key == want })
}

func TestLineOf50MBLosesNothingElse(t *testing.T) {
	log := io.MultiReader(strings.NewReader(topFrame), io.LimitReader(endless('x'), 50<<20), strings.NewReader("\n"+callerFrame))
	assertSame(t, "frames", twoRows, rowsOf(readWithError(t, log, message.LogLineSkipped)))
}

func TestLimitsOfOneCrash(t *testing.T) {
	const header = "pid: 4821, tid: 4860, name: TileWorker  >>> org.fernway.atlas <<<\n"
	for name, test := range map[string]struct {
		text  string
		size  func(*crash.Crash) int
		limit int
		note  message.Key
	}{
		"frames": {
			counted(maxFrames+1, "#%d pc 1000 a.so\n"),
			func(c *crash.Crash) int { return len(c.Stacks[0].Frames) }, maxFrames, message.LogFramesCut,
		},
		"stacks": {
			header + topFrame + counted(maxStacks, "allocated by thread %d:\n#00 pc 1000 a.so\n"),
			func(c *crash.Crash) int { return len(c.Stacks) }, maxStacks, message.LogStacksCut,
		},
		"mappings": {
			topFrame + counted(maxMappings+1, "%[1]x000-%[1]xfff r-xp 0 0:0 0\n"),
			func(c *crash.Crash) int { return len(c.Mappings) }, maxMappings, message.LogMappingsCut,
		},
		"message": {
			header + "Abort message: '" + strings.Repeat("x", maxMessage+1) + "'\n" + topFrame,
			func(c *crash.Crash) int { return len(c.Message) }, maxMessage, message.LogMessageCut,
		},
		"line": {
			"#00 pc 1000 a.so (" + strings.Repeat("x", maxLine) + "+4)\n",
			func(c *crash.Crash) int { return len(c.Log) - len("\n") }, maxLine, message.LogLineCut,
		},
		"text": {
			counted(maxLogText/1024+1, "#%04d pc 1000 a.so"+strings.Repeat(" ", 1005)+"\n"),
			func(c *crash.Crash) int { return strings.Count(c.Log, "\n") * 1024 }, maxLogText, message.LogTextCut,
		},
		"memory": {
			topFrame + "memory near x0:\n" + counted(maxMemory/16+1, "%015x0 0000000000000001 0000000000000002\n"),
			func(c *crash.Crash) int { return len(c.Excerpts[0].Bytes) }, maxMemory, "",
		},
		"causes": {
			header + counted(maxDetails+1, "Cause: number %d\n") + topFrame,
			func(c *crash.Crash) int { return len(c.Causes) }, maxDetails, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			crashes := readAll(t, test.text)
			if len(crashes) != 1 {
				t.Fatalf("%d crashes, want 1", len(crashes))
			}
			assertSame(t, "size", test.limit, test.size(crashes[0]))
			if test.note != "" && !hasNote(crashes[0], test.note) {
				t.Errorf("the notes are %v, want %v", crashes[0].Notes, test.note)
			}
		})
	}
}

func TestHowFarApartLinesMayStand(t *testing.T) {
	for name, test := range map[string]struct {
		between string
		limit   int
	}{
		"lines of others":          {logcatNoise, maxForeignLines - 1},
		"lines of the same source": {logcatPrefix + "still working\n", tombstoneDialect.patience},
	} {
		for extra, want := range []int{1, 2} {
			text := logcatPrefix + topFrame + strings.Repeat(test.between, test.limit+extra) + logcatPrefix + callerFrame
			assertSame(t, name, want, len(readAll(t, text)))
		}
	}
}

func TestInterleavedCrashes(t *testing.T) {
	interleaved := func(processes int) []*crash.Crash {
		const prefix = "05-19 14:22:08.417 1%[1]d 1%[1]d F DEBUG   : "
		return readAll(t, counted(processes, prefix+topFrame)+counted(processes, prefix+"#01 pc 1%[1]d000 a.so\n"))
	}
	assertSame(t, "at the limit", maxOpenCrashes, len(interleaved(maxOpenCrashes)))
	assertSame(t, "frames past it", 4*maxOpenCrashes, len(rowsOf(interleaved(2*maxOpenCrashes))))
}
