package workspace

import (
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"epitaph/internal/release"
)

// testdata/exports has a folder for each release, with what it wrote. They are never written again.
func TestSavedExportsStillOpen(t *testing.T) {
	saved, _ := filepath.Glob("testdata/exports/*/*")
	for _, version := range []string{"0.1.0", release.Version} {
		if kept, _ := filepath.Glob("testdata/exports/" + version + "/*"); len(kept) < len(formats) {
			t.Fatalf("of release %s, only %q are kept", version, kept)
		}
	}
	// What llvm-symbolizer-19 gave for the frames of testdata/exports/tombstone.txt.
	want := []string{
		"geo::peek(int*) source.cc:4; geo::fit(int*) source.cc:5; ", "geo::fit(long, int*) source.cc:6; ",
		"geo::tile(int*) source.cc:7; ", "geo::draw(int*) source.cc:8; ",
	}
	for _, path := range saved {
		t.Run(path, func(t *testing.T) {
			drops := []Drop{FromPath(path), FromPath("testdata/exports/tombstone.txt")}
			if filepath.Base(path) != "symbol-bundle.html" {
				if diff := cmp.Diff(want, chainsOf(t, reportOn(drops[0]))); diff != "" {
					t.Errorf("alone (-want +got)\n%s", diff)
				}
			}
			if diff := cmp.Diff(want, chainsOf(t, reportOn(drops...))); diff != "" {
				t.Errorf("beside the log (-want +got)\n%s", diff)
			}
		})
	}
}
