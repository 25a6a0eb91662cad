package logs

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"epitaph/internal/crash"
	"epitaph/internal/fixture"
)

// readWithout reads a text as if no one had described its dialect, nor any other that could stand in for it.
func readWithout(t *testing.T, text string) []*crash.Crash {
	t.Helper()
	for _, d := range dialects {
		opens := d.opens
		d.opens = nil
		defer func() { d.opens = opens }()
	}
	return readAll(t, text)
}

// The figures in docs/accuracy.md are this test's, run with -v.
func TestLastReaderWithEachDialectOff(t *testing.T) {
	var tried, whole, partly, wanted, found, invented int
	for _, s := range samples(t) {
		addresses, absolute := map[crash.Addr]bool{}, map[crash.Addr]crash.Addr{}
		for _, c := range readAll(t, s.text) {
			for f := range c.Frames {
				if f.Address.Valid {
					addresses[f.Address] = true
					absolute[f.Absolute] = f.Address
				}
			}
		}
		if len(addresses) < 2 {
			continue // a run is two lines
		}
		got, others := map[crash.Addr]bool{}, 0
		for _, c := range readWithout(t, s.text) {
			for f := range c.Frames {
				switch {
				case addresses[f.Address]:
					got[f.Address] = true
				case addresses[f.Absolute]:
					got[f.Absolute] = true
				case f.Address.Valid && absolute[f.Address].Valid:
					got[absolute[f.Address]] = true
				case f.Address.Valid:
					others++
				}
			}
		}
		tried, wanted, found, invented = tried+1, wanted+len(addresses), found+len(got), invented+others
		switch {
		case len(got) == len(addresses) && others == 0:
			whole++
			continue
		case len(got) > 0:
			partly++
		}
		t.Logf("%s: %d of %d, and %d others", s.name, len(got), len(addresses), others)
	}
	t.Logf("%d samples: %d whole, %d in part. %d of %d addresses, and %d that are no frame's", tried, whole, partly, found, wanted, invented)
	if 3*found < 2*wanted || 10*invented > found {
		t.Error("the last reader finds less than two thirds of the frames, or one address in ten that it gives is not a frame's")
	}
}

var ordinary = flag.String("ordinary", "", "more folders of texts with no crash for TestLastReaderFindsNothingInOrdinaryText, separated as in PATH")

// Go's own sources and the output of binutils are full of addresses, names and the word "stack".
func TestLastReaderFindsNothingInOrdinaryText(t *testing.T) {
	var files, lines int
	check := func(name, text string) {
		files, lines = files+1, lines+strings.Count(text, "\n")
		for _, c := range readAll(t, text) {
			t.Errorf("%s:%d is read as a crash of dialect %s: %.200q", name, c.Line, c.Dialect, c.Log)
		}
	}
	for _, command := range []string{"readelf -aW", "nm -DC", "objdump -d --stop-address=0x6000", "ldd"} {
		words := strings.Fields(command)
		check(command, string(fixture.Run(t, ".", words[0], append(words[1:], "/bin/ls")...)))
	}
	root := strings.TrimSpace(string(fixture.Run(t, ".", "go", "env", "GOROOT")))
	for _, folder := range append(filepath.SplitList(*ordinary), filepath.Join(root, "src", "runtime", "cgo"), filepath.Join(root, "src", "debug", "dwarf")) {
		err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			text, err := os.ReadFile(path)
			if utf8.Valid(text) && !slices.Contains(text, 0) {
				check(path, string(text))
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Logf("%d texts, %d lines", files, lines)
}
