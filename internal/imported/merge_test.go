package imported_test

import (
	"fmt"
	"strings"
	"testing"

	"epitaph/internal/crash"
	"epitaph/internal/pipeline"
)

// crashAt returns a crash in libgeo.so. A report's frames have the line that is their address, plus shift.
func crashAt(source, buildID string, shift int, addresses ...uint64) *crash.Crash {
	stack := crash.Stack{Crashed: true}
	for _, address := range addresses {
		f := crash.Frame{Module: "libgeo.so", ID: crash.ModuleID{Build: buildID}, Address: crash.At(address), Basis: crash.FileRelative, Role: crash.Call}
		if source != "log" {
			f.Match, f.Locations = crash.ByBuildID, []crash.Location{{Function: "f", File: "geo.cc", Line: int(address) + shift, From: crash.FromReport}}
		}
		stack.Frames = append(stack.Frames, f)
	}
	return &crash.Crash{Source: source, Signal: "SIGSEGV", Stacks: []crash.Stack{stack}}
}

// linesOf returns "log: 1 2? -; ...": each crash's source and lines, with "?" for one that is unchecked.
func linesOf(r *crash.Report) string {
	var crashes []string
	for _, c := range r.Crashes {
		text := c.Source + ":"
		for f := range c.Frames {
			if f.Status != crash.Resolved {
				text += " -"
			} else if text += fmt.Sprint(" ", f.Locations[0].Line); f.Match == crash.ByName {
				text += "?"
			}
		}
		crashes = append(crashes, text)
	}
	return strings.Join(crashes, "; ")
}

func TestWhichFramesAReportAnswers(t *testing.T) {
	withPID := func(pid int, c *crash.Crash) *crash.Crash { c.PID = pid; return c }
	type crashes = []*crash.Crash
	for name, test := range map[string]struct {
		logged, reported crashes
		want             string
	}{
		"alone":            {nil, crashes{crashAt("a", "aa", 0, 1, 2)}, "a: 1 2"},
		"beside its log":   {crashes{crashAt("log", "aa", 0, 1, 2)}, crashes{crashAt("a", "aa", 0, 1, 2)}, "log: 1 2"},
		"with no ids":      {crashes{crashAt("log", "", 0, 1, 2)}, crashes{crashAt("a", "", 0, 1, 2)}, "log: 1 2"},
		"in two formats":   {nil, crashes{crashAt("a", "aa", 0, 1), crashAt("b", "aa", 0, 1)}, "a: 1"},
		"two that match":   {nil, crashes{crashAt("a", "aa", 0, 1), crashAt("a", "aa", 0, 1)}, "a: 1; a: 1"},
		"another process":  {crashes{withPID(1, crashAt("log", "aa", 0, 1))}, crashes{withPID(2, crashAt("a", "aa", 0, 1))}, "log: 1; a: 1"},
		"another crash":    {crashes{crashAt("log", "aa", 0, 2, 3)}, crashes{crashAt("a", "aa", 0, 1, 2)}, "log: 2 -; a: 1 2"},
		"another, by name": {crashes{crashAt("log", "", 0, 2, 3)}, crashes{crashAt("a", "", 0, 1, 2)}, "log: 2? -; a: 1 2"},
		"another build":    {crashes{crashAt("log", "bb", 0, 1, 2)}, crashes{crashAt("a", "aa", 0, 1, 2)}, "log: - -; a: 1 2"},
		"builds that disagree": {
			crashes{crashAt("log", "", 0, 2)}, crashes{crashAt("a", "aa", 0, 1, 2), crashAt("b", "bb", 10, 1, 2)}, "log: -; a: 1 2; b: 11 12",
		},
	} {
		if got := linesOf(pipeline.Run(test.logged, test.reported, pipeline.Inputs{})); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
