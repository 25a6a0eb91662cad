package page

import (
	"testing"

	"epitaph/internal/crash"
)

func TestMatches(t *testing.T) {
	ring := crash.Location{Function: "tile::Cache::evict(int)", File: "/src/ring.h", Line: 7}
	c := &crash.Crash{Stacks: []crash.Stack{{Frames: []crash.Frame{{Module: "libtile.so", Printed: []crash.Location{ring}}}}}}
	for query, want := range map[string]bool{"": true, "CACHE::ev": true, "ring.h:7": true, "libtile ring": true, "ring.h:8": false, "libtile geo": false} {
		if got := matches(c, query); got != want {
			t.Errorf("%q: got %v", query, got)
		}
	}
}
