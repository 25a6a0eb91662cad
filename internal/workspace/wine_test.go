//go:build wine

package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"epitaph/internal/crash"
	"epitaph/internal/fixture"
)

// markedLines returns the places that the sources mark for a way to crash, innermost first.
func markedLines(t *testing.T, way string) (places []string) {
	for _, name := range []string{"tide.cc", "host.cc"} {
		for i, line := range strings.Split(string(fixture.Read(t, "testdata/windows/"+name)), "\n") {
			if regexp.MustCompile(`// at (` + way + ` \d|host)$`).MatchString(line) {
				places = append(places, fmt.Sprintf("%s:%d", name, i+1))
			}
		}
	}
	return places
}

func TestDumpsFromWineGiveTheirMarkedLines(t *testing.T) {
	prefix := t.TempDir()
	wine := []string{"-i", "PATH=" + os.Getenv("PATH"), "HOME=" + prefix, "WINEPREFIX=" + prefix + "/wine", "WINEDEBUG=-all", "WINEDLLOVERRIDES=mscoree,mshtml="}
	libgcc := filepath.Dir(strings.TrimSpace(string(fixture.Run(t, "", "x86_64-w64-mingw32-g++-win32", "-print-libgcc-file-name"))))
	// With DWARF in place of a PDB, Wine 8 hangs while it writes the dump.
	const debug = "-gcodeview -Wl,--pdb="
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/windows")); err != nil {
		t.Fatal(err)
	}
	compile := "clang++-19 --target=x86_64-w64-mingw32 -O2 -g -fuse-ld=lld -static -L" + libgcc + " " + debug
	fixture.Run(t, dir, "sh", "-c", compile+" -shared tide.cc -o tide.dll && "+compile+" host.cc tide.dll -ldbghelp -o host.exe")
	for way, kind := range map[string]string{
		"null": "null-dereference", "write": crash.SignalFinding, "divide": "division-by-zero", "illegal": "illegal-instruction", "throw": crash.AbortFinding, "overflow": crash.StackOverflowFinding,
	} {
		fixture.Run(t, dir, "env", append(wine, "wine", "host.exe", way)...)
		c := reportOn(FromPath(dir)).Crashes[0]
		var got []string
		for _, frame := range c.CrashedStack().Frames {
			for _, at := range frame.Locations {
				if place := at.ShortPlace(); strings.HasPrefix(place, "tide.cc") || strings.HasPrefix(place, "host.cc") {
					got = append(got, place)
				}
			}
		}
		if way == "overflow" { // whose recursion has no marks
			got = got[max(0, len(got)-1):]
		}
		if want := markedLines(t, way); !slices.Equal(got, want) || c.Findings[0].Kind != kind {
			t.Errorf("%s: got %s at %v, want %s at %v", way, c.Findings[0].Kind, got, kind, want)
		}
	}
	fixture.Run(t, "", "env", append(wine, "wineserver", "--wait")...)
}
