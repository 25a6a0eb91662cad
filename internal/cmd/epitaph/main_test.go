package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"epitaph/internal/fixture"
)

const (
	exampleLog     = "../../../static/example/tombstone.txt"
	exampleLibrary = "../../../static/example/libatlas.so"
)

type outcome struct {
	status         int
	stdout, stderr string
}

func epitaph(stdin string, args ...string) outcome {
	var stdout, stderr bytes.Buffer
	status := runAs("epitaph", args, strings.NewReader(stdin), &stdout, &stderr)
	return outcome{status, stdout.String(), stderr.String()}
}

// publicFrame spells out the released JSON fields, so that renaming one in the model fails here.
type publicFrame struct {
	Module, Address, BuildID, Status, Match, Reason string
	Locations                                       []struct {
		Function, Symbol, File string
		Line, Column           int
	}
}

func framesOf(t *testing.T, o outcome) []publicFrame {
	t.Helper()
	var report struct {
		Schema  int
		Crashes []struct {
			Source, Dialect, Signal string
			Stacks                  []struct{ Frames []publicFrame }
		}
	}
	if err := json.Unmarshal([]byte(o.stdout), &report); err != nil || report.Schema != 1 || len(report.Crashes) != 1 || o.status != 0 {
		t.Fatalf("%v: %+v", err, o)
	}
	return report.Crashes[0].Stacks[0].Frames
}

func TestJSONAndTextAgreeWithLLVM(t *testing.T) {
	text := epitaph("", exampleLog, exampleLibrary).stdout
	for _, frame := range framesOf(t, epitaph("", exampleLibrary, "--format", "json", exampleLog))[:3] {
		address, err := strconv.ParseUint(frame.Address, 0, 64)
		if err != nil || frame.Status != "resolved" || frame.Match != "build-id" || frame.BuildID != fixture.BuildID(t, exampleLibrary) {
			t.Fatalf("%v: %+v", err, frame)
		}
		var got []fixture.Place
		for _, l := range frame.Locations {
			got = append(got, fixture.Place{Symbol: l.Symbol, File: l.File, Line: l.Line, Column: l.Column})
			if place := fmt.Sprintf("%s:%d", l.File, l.Line); !strings.Contains(text, place) || !strings.Contains(text, l.Function) {
				t.Errorf("the text lacks %s at %s:\n%s", l.Function, place, text)
			}
		}
		if diff := cmp.Diff(fixture.Symbolize(t, exampleLibrary, []uint64{address})[0], got); diff != "" {
			t.Errorf("%s (-llvm +ours):\n%s", frame.Address, diff)
		}
	}
	if strings.Contains(text, "\x1b") {
		t.Error("colour was written to something that is no terminal")
	}
}

func TestWaysToNameTheInputs(t *testing.T) {
	log := string(fixture.Read(t, exampleLog))
	folder := filepath.Dir(exampleLibrary)
	for _, args := range [][]string{
		{folder},
		{"-", exampleLibrary},
		{exampleLog, exampleLog, folder},
		{"-sym", folder},
		{"-sym", folder, "-dump", exampleLog},
		{"--sym=" + folder, "-i", exampleLog},
		{"--", exampleLog, exampleLibrary},
	} {
		if frame := framesOf(t, epitaph(log, append([]string{"--format=json"}, args...)...))[0]; frame.Status != "resolved" {
			t.Errorf("%q: %+v", args, frame)
		}
	}
}

func TestExitStatusAndMessages(t *testing.T) {
	dir := t.TempDir()
	empty, prose := fixture.Write(t, dir, "empty.txt", ""), fixture.Write(t, dir, "notes.txt", "It crashed again.\n")
	picture := fixture.Write(t, dir, "shot\x1b[31m.png", "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR")
	cut := fixture.Write(t, dir, "libcut.so", fixture.Read(t, exampleLibrary)[:3000])
	for _, c := range []struct {
		args   []string
		status int
		stderr string
	}{
		{[]string{"--help"}, 0, ""},
		{[]string{"--version"}, 0, ""},
		{[]string{exampleLog}, 0, ""},
		{[]string{exampleLog, empty}, 0, "empty.txt"},
		{[]string{exampleLog, picture}, 0, ".png"},
		{[]string{exampleLog, cut}, 0, "libcut.so"},
		{[]string{exampleLog, "absent.so"}, 0, "absent.so"},
		{[]string{exampleLog, t.TempDir()}, 0, "holds no files"},
		{[]string{exampleLog, "--base", "libother.so=0x1000"}, 0, "libother.so"},
		{[]string{prose}, 1, "notes.txt holds no native crash"},
		{[]string{exampleLibrary}, 1, "no crash was found"},
		{[]string{"-sym", exampleLibrary}, 1, "standard input holds no native crash"},
		{nil, 2, "--help"},
		{[]string{exampleLog, "--format", "yaml"}, 2, "yaml"},
		{[]string{exampleLog, "--colour"}, 2, "colour"},
		{[]string{exampleLog, "--base", "libatlas.so"}, 2, "MODULE=ADDRESS"},
		{[]string{exampleLog, "--base", "libatlas.so=zz"}, 2, "hexadecimal"},
		{[]string{exampleLog, "-o", filepath.Join(dir, "absent", "out.txt")}, 2, "cannot write"},
	} {
		o := epitaph("", c.args...)
		if o.status != c.status || !strings.Contains(o.stderr, c.stderr) || (c.stderr == "") != (o.stderr == "") || strings.Contains(o.stderr, "\x1b") {
			t.Errorf("%q: got status %d and %q, want %d and %q", c.args, o.status, o.stderr, c.status, c.stderr)
		}
	}
}

func TestUseInsistsOnAFile(t *testing.T) {
	log := strings.ReplaceAll(string(fixture.Read(t, exampleLog)), fixture.BuildID(t, exampleLibrary), strings.Repeat("ab", 20))
	if frame := framesOf(t, epitaph(log, "--format=json", "-", exampleLibrary))[0]; frame.Status != "mismatch" || len(frame.Locations) > 0 {
		t.Errorf("another build was used: %+v", frame)
	}
	if frame := framesOf(t, epitaph(log, "--format=json", "-", "--use", "libatlas.so="+exampleLibrary))[0]; frame.Status != "resolved" || frame.Match != "forced" {
		t.Errorf("the chosen file was not used: %+v", frame)
	}
}

func TestEntryChoosesAmongAKernelsEntries(t *testing.T) {
	const log = "The error from device(chipId:0, dieId:0), serial number is 1, there is an exception of aicore error, " +
		"core id is 9, error code = 0, dump info: pc start: 0x124600003000, current: 0x124600003040, vec error info: 0\n"
	symbols := []fixture.KernelSymbol{{Name: "fold_1", Size: 0x100}, {Name: "fold_2", Address: 0x1000, Size: 0x100}}
	kernel := fixture.Write(t, t.TempDir(), "fold.o", fixture.Kernel{Symbols: symbols}.Bytes())
	if frame := framesOf(t, epitaph(log, "--format=json", "-", kernel))[0]; frame.Status != "ambiguous" || !strings.Contains(frame.Reason, "--entry kernel=") {
		t.Errorf("an entry was guessed: %+v", frame)
	}
	if frame := framesOf(t, epitaph(log, "--format=json", "-", kernel, "--entry", "kernel=fold_2"))[0]; frame.Match != "forced" || frame.Locations[0].Symbol != "fold_2" {
		t.Errorf("the chosen entry was not used: %+v", frame)
	}
}

func TestOutputFileIsWholeOrUntouched(t *testing.T) {
	dir := t.TempDir()
	path := fixture.Write(t, dir, "out.txt", "earlier")
	err := writeOutput(path, nil, func(w io.Writer) error {
		fmt.Fprint(w, "half")
		return io.ErrUnexpectedEOF
	})
	if got := string(fixture.Read(t, path)); err == nil || got != "earlier" {
		t.Errorf("after %v the file holds %q", err, got)
	}
	if o := epitaph("", exampleLog, "-o", path); o.stdout != "" || string(fixture.Read(t, path)) != epitaph("", exampleLog).stdout {
		t.Errorf("the file does not hold the report: %+v", o)
	}
	if left, _ := os.ReadDir(dir); len(left) != 1 {
		t.Errorf("the folder holds %v", left)
	}
}

func TestFollowingPrintsACrashBeforeTheInputEnds(t *testing.T) {
	input, feed := io.Pipe()
	printed, output := io.Pipe()
	go func() {
		runAs("epitaph", []string{"-sym", exampleLibrary}, input, output, io.Discard)
		output.Close()
	}()
	defer feed.Close()
	go func() {
		for line := range strings.Lines(string(fixture.Read(t, exampleLog))) {
			fmt.Fprint(feed, "05-19 14:22:08.417  5102  5102 F DEBUG   : ", line)
		}
		fmt.Fprint(feed, "05-19 14:22:08.502   640   640 E tombstoned: Tombstone written to: tombstone_03\n")
	}()
	// The input stays open, so this hangs until the test's deadline if the crash is held back.
	for lines := bufio.NewScanner(printed); lines.Scan(); {
		if strings.Contains(lines.Text(), "ring.h:11") {
			printed.Close()
			return
		}
	}
	t.Error("the crash was not printed")
}
