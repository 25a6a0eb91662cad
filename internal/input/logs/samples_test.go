package logs

import (
	"cmp"
	"path/filepath"
	"strings"
	"testing"

	"epitaph/internal/crash"
	"epitaph/internal/fixture"
)

// A sample is testdata/NAME.txt, with the rows of NAME.frames.tsv: module, address and build id of each native frame.
type sample struct {
	name, text string
	rows       []string
}

func samples(t testing.TB) (all []sample) {
	t.Helper()
	for _, path := range glob(t, "testdata/*.frames.tsv") {
		stem := strings.TrimSuffix(path, ".frames.tsv")
		rows := strings.Split(strings.TrimSpace(string(fixture.Read(t, path))), "\n")
		all = append(all, sample{filepath.Base(stem), string(fixture.Read(t, stem+".txt")), rows})
	}
	return all
}

func glob(t testing.TB, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no file matches %s: %v", pattern, err)
	}
	return paths
}

func readAll(t testing.TB, text string) (crashes []*crash.Crash) {
	t.Helper()
	if err := Read(strings.NewReader(text), func(c *crash.Crash) bool { crashes = append(crashes, c); return true }); err != nil {
		t.Fatal(err)
	}
	return crashes
}

func rowsOf(crashes []*crash.Crash) (rows []string) {
	for _, c := range crashes {
		for f := range c.Frames {
			if f.Text == "" || f.Text == crash.SignalFrame {
				rows = append(rows, cmp.Or(f.Module, "-")+"\t"+cmp.Or(f.Address.String(), "-")+"\t"+cmp.Or(f.ID.Build, "-"))
			}
		}
	}
	return rows
}
