package logs

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"epitaph/internal/crash"
	"epitaph/internal/fixture"
	"epitaph/internal/message"
)

const (
	logcatPrefix = "05-19 14:22:08.417  5102  5102 F DEBUG   : "
	logcatNoise  = "05-19 14:22:07.001   801  1190 I Window  : focus moved to window #1\n"
	topFrame     = "#00 pc 000000000008db98  /data/app/x/lib/arm64/libtile.so\n"
	callerFrame  = "#01 pc 000000000008dc10  /data/app/x/lib/arm64/libtile.so\n"
)

var twoRows = []string{"libtile.so\t0x8db98\t-", "libtile.so\t0x8dc10\t-"}

// readWithError reads all that can be read, and requires the error to be the one given.
func readWithError(t *testing.T, r io.Reader, want message.Key) (crashes []*crash.Crash) {
	t.Helper()
	assertSays(t, want, Read(r, func(c *crash.Crash) bool { crashes = append(crashes, c); return true }))
	return crashes
}

func assertSays(t *testing.T, want message.Key, err error) {
	t.Helper()
	if got := (message.Message{}); !errors.As(err, &got) || got.Key != want {
		t.Errorf("the error is %v, want %v", err, want)
	}
}

func TestCrashDeepInLogcat(t *testing.T) {
	crashes := readAll(t, strings.Repeat(logcatNoise, 200_000)+logcatPrefix+topFrame+logcatNoise+logcatPrefix+callerFrame+strings.Repeat(logcatNoise, 10_000))
	assertSame(t, "frames", twoRows, rowsOf(crashes))
	assertSame(t, "line", 200_001, crashes[0].Line)
}

func TestNoCrashInOtherText(t *testing.T) {
	for name, text := range map[string]string{
		"nothing":            "",
		"prose":              prose + "See #3 at the top, frame #2: it is 0x10 wide.\nThread 1 of the forum has the signal (a red light).\nMy pc 2024 model is fine.\n",
		"a Java thread dump": "\"main\" prio=5 tid=1 Runnable\n  at org.fernway.Tiles.load(Tiles.java:12)\n",
		"Dart with names":    "#0      Tiles.load (package:atlas/tiles.dart:101:5)\n#1      main (package:atlas/main.dart:7:3)\n",
		"Python":             "Traceback (most recent call last):\n  File \"tiles.py\", line 3, in load\nKeyError: 0x10\n",
		"a Go profile":       "3 @ 0x48288d 0x47cd28 0x458931\n",
		"the kernel's stack": "[  412.591020] Call Trace:\n[  412.591020]  [<ffffffff81012345>] do_thing+0x12/0x40 [quill]\n",
		"C++":                "int first = table[0x10000];\nvoid Cache::evict(bool all) {\n  std::sort(a, b);\n  return rows[0x20000]\n}\n",
		"a signal's name":    "SIGSEGV\nCaught signal 11\n",
	} {
		if crashes := readAll(t, text); len(crashes) > 0 {
			t.Errorf("in %s:\n%s", name, describe(crashes))
		}
	}
}

// Whole copies are merged later, with those from other files. A quote of some callers cannot be.
func TestQuotedCallersAreNoCrash(t *testing.T) {
	crashes := readAll(t, topFrame+callerFrame+prose+"> "+callerFrame)
	assertSame(t, "frames", twoRows, rowsOf(crashes))
}

func TestReadStopsWhenTold(t *testing.T) {
	calls := 0
	err := Read(strings.NewReader(strings.Repeat(topFrame+callerFrame, 5)), func(*crash.Crash) bool { calls++; return false })
	if calls != 1 || err != nil {
		t.Errorf("%d calls and the error %v, want one call and none", calls, err)
	}
}

func TestReadKeepsCrashesBeforeAnError(t *testing.T) {
	broken := io.MultiReader(strings.NewReader(topFrame+callerFrame), iotest.ErrReader(errors.New("the cable was pulled")))
	assertSame(t, "frames", twoRows, rowsOf(readWithError(t, broken, message.LogUnreadable)))
}

func TestFollowReadsAsReadDoes(t *testing.T) {
	for _, s := range samples(t) {
		var crashes []*crash.Crash
		if err := Follow(strings.NewReader(s.text), time.Hour, func(c *crash.Crash) bool { crashes = append(crashes, c); return true }, nil); err != nil {
			t.Fatal(err)
		}
		assertSame(t, s.name, s.rows, rowsOf(crashes))
	}
}

// The stream stays open, so only the silence can end the crash. Were it not to, the test would hang.
func TestFollowEndsACrashAtASilence(t *testing.T) {
	open, writer := io.Pipe()
	defer func() { _ = writer.Close() }()
	stream := io.MultiReader(strings.NewReader(logcatPrefix+topFrame+logcatPrefix+callerFrame), open)
	var rows []string
	err := Follow(stream, 100*time.Millisecond, func(c *crash.Crash) bool {
		rows = append(rows, rowsOf([]*crash.Crash{c})...)
		return len(rows) < len(twoRows)
	}, nil)
	if err != nil {
		t.Fatal(err)
	}
	assertSame(t, "frames", twoRows, rows)
}

// assertSound checks what later steps count on in any crash.
func assertSound(t *testing.T, c *crash.Crash) {
	t.Helper()
	if c.Dialect == "" || len(c.Stacks) == 0 || len(c.Stacks) > 2*maxStacks {
		t.Fatalf("a crash of dialect %q has %d stacks", c.Dialect, len(c.Stacks))
	}
	for f := range c.Frames {
		if f.Address.Valid != (f.Basis != "") || f.Text != "" && f.Address.Valid {
			t.Fatalf("a frame is %+v", f)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, path := range slices.Concat(glob(f, "testdata/*.txt"), glob(f, "testdata/shapes/*.txt")) {
		f.Add(string(fixture.Read(f, path)))
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, c := range readAll(t, text) {
			assertSound(t, c)
		}
	})
}

func TestHeadersThatAnEditorTouched(t *testing.T) {
	for name, change := range map[string]func(string) string{
		"esp32-backtrace": replacing("'", "’"), "swift-backtrace": replacing(" ***\n", " *** (again)\n"),
	} {
		text := string(fixture.Read(t, "testdata/"+name+".txt"))
		clean, got := readAll(t, text)[0], readAll(t, change(text))[0]
		assertSame(t, name, []any{clean.Signal, clean.FaultAddress, clean.Causes}, []any{got.Signal, got.FaultAddress, got.Causes})
	}
}

func TestSanitizerPathWithASpace(t *testing.T) {
	for _, want := range [][2]string{
		{"parse", "my app/a.c"}, {"tile::at(int) const", "my new app/src/a.cc"}, {"tile::at(int)", "/home/my app/a.cc"},
		{"tile::at(int) const", "src/a.cc"}, {"tile::at(int) const &", "src/a.cc"}, {"operator new", "src/a.cc"}, {"void tile::at<int>(int)", "src/a.cc"},
	} {
		log := "==1==ERROR: AddressSanitizer: SEGV on unknown address 0x000000000000\n    #0 0x55d0c66c1ca8 in " + want[0] + " " + want[1] + ":3:5\n"
		at := readAll(t, log)[0].Stacks[0].Frames[0].Printed[0]
		assertSame(t, log, want, [2]string{at.Function, at.File})
	}
}
