package page

import (
	"testing"

	"epitaph/internal/crash"
)

func TestMatches(t *testing.T) {
	ring := crash.Location{Function: "tile::Cache::evict(int)", File: "/src/ring.h", Line: 7}
	c := &crash.Crash{Stacks: []crash.Stack{{Frames: []crash.Frame{{Module: "libtile.so", Printed: []crash.Location{ring}}}}}}
	for query, want := range map[string]bool{"": true, "CACHE::ev": true, "ring.h:7": true, "libtile ring": true, "ring.h:8": false, "7": false, "libtile geo": false} {
		if got := matcher(onPage, query)(c); got != want {
			t.Errorf("%q: got %v", query, got)
		}
	}
}

func TestSearchNarrowsAGroupWhoseCrashesStandByTime(t *testing.T) {
	on := func(device, day string) string {
		return "*** *** *** *** *** *** *** *** *** *** *** *** *** *** *** ***\nBuild fingerprint: 'acme/" + device + "/" + device + ":14/A/1:user/release-keys'\n" +
			"Timestamp: 2031-09-" + day + " 07:06:05+0000\n" + tombstone(7, "4a48 liba.so")
	}
	u := newUser(t)
	u.add("late", on("heron", "30"), "other", on("egret", "20"), "early", on("heron", "10"), "abort", "signal 6 (SIGABRT)\nbacktrace:\n  #00 pc 00001234  libb.so\n")
	for query, want := range map[string][]string{
		"":                 {"3×", "1×", "1 · early", "2 · other", "3 · late"},
		"heron":            {"2×", "!1×", "2 of 3", "1 · early", "2 · late", "!· other"},
		"null dereference": {"3×", "!1×"},
		"OTHER":            {"1×", "!3×", "egret · org.fernway.atlas"},
		"wren":             {"No crash matches"},
	} {
		u.Select(0)
		u.Search(onPage, query)
		u.sees(u.text(u.Results(nil)), want...)
	}
	u.remove("late", "other", "early", "abort")
	u.add("late", on("heron", "30"), "other", on("egret", "20"))
	u.sees(u.html(u.Results(nil)), "!wren", "2×")
}

func TestSearchSeesEveryThreadOfAPackedCrash(t *testing.T) {
	idle := crash.Stack{Frames: make([]crash.Frame, 600)}
	idle.Frames[599] = crash.Frame{Module: "libidle.so", Printed: []crash.Location{{Function: "doze", File: "idle.c", Line: 3}}}
	c := (&crash.Crash{Modules: []*crash.Module{}, Stacks: []crash.Stack{{Crashed: true}, idle}}).Pack()
	if c.Packed == nil || !matcher(onPage, "libidle doze idle.c:3")(c) || matcher(onPage, "wake")(c) {
		t.Errorf("packed: %v", c.Packed != nil)
	}
}
