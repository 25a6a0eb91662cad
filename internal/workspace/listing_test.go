package workspace

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"epitaph/internal/crash"
	"epitaph/internal/input/files"
	"epitaph/internal/message"
)

// buildFolderWith returns a folder of 600 files of no use, with others among them.
func buildFolderWith(named map[string]files.Source) (whole, listed Drop) {
	whole.Name, listed.Name = "build", "build"
	for i := range 600 {
		whole.Sources = append(whole.Sources, dropOf(fmt.Sprintf("build/m%03d.d", i), "a.o: a.c\n").Sources...)
	}
	for name, source := range named {
		whole.Sources = append(whole.Sources, files.Source{Name: "build/" + name, Size: source.Size, Reader: source.Reader})
	}
	slices.SortFunc(whole.Sources, func(a, b files.Source) int { return strings.Compare(a.Name, b.Name) })
	for _, source := range whole.Sources {
		listed.Listed = append(listed.Listed, source.Name)
	}
	return whole, listed
}

// takeTurn reads as the page does, and returns the report that it would then show.
func takeTurn(w *Workspace, r *crash.Report, folder Drop, isCut bool) (_ *crash.Report, read []string) {
	turn, _ := w.NextTurn(r)
	var sources []files.Source
	for _, i := range turn.Files {
		sources, read = append(sources, folder.Sources[i]), append(read, folder.Sources[i].Name)
	}
	if w.AddTurn(turn, sources, func() bool { return isCut }) {
		r = w.Report(crash.Choices{})
	}
	return r, read
}

func TestAListedFolderIsReadByLikelyNamesFirstAndEndsAsIfAddedAtOnce(t *testing.T) {
	g := buildGeo(t)
	library := g.drop().Sources[0]
	whole, listed := buildFolderWith(map[string]files.Source{
		"z/tombstone_00": dropOf("", g.tombstone()).Sources[0], "z/libgeo.so": library, "a/renamed.bin": library,
		"b/notes": dropOf("", strings.ReplaceAll(g.tombstone(), "4821", "77")).Sources[0], ".git/index": library,
	})
	later := dropOf("later.txt", strings.ReplaceAll(g.tombstone(), "4821", "78"))
	w := holding(listed)
	r := w.Report(crash.Choices{})
	for _, want := range []string{"build/z/tombstone_00", "build/z/libgeo.so"} {
		var read []string
		if r, read = takeTurn(w, r, whole, false); !slices.Equal(read, []string{want}) {
			t.Fatalf("it read %q, and not %s alone", read, want)
		}
	}
	if diff := cmp.Diff(g.expected(t), chainsOf(t, r)); diff != "" {
		t.Errorf("after two turns: %s", diff)
	}
	if note := r.Inputs[len(r.Inputs)-1].Note; note.Key != message.InputUnread || note.Arg(message.Count) != "602" {
		t.Errorf("the last input says %q", note)
	}
	w.Add(later)
	_, cut := takeTurn(w, r, whole, true)
	if _, again := takeTurn(w, r, whole, false); !slices.Equal(cut, again) || len(again) != turnSize {
		t.Errorf("a cancelled turn of %d files was followed by another of %d", len(cut), len(again))
	}
	for len(w.listings) > 0 {
		r, _ = takeTurn(w, r, whole, false)
	}
	options := ExportOptions{Format: JSON}
	if diff := cmp.Diff(string(exported(t, holding(whole, later), options)), string(exported(t, w, options))); diff != "" || len(r.Crashes) != 3 {
		t.Errorf("%d crashes (-at once +in turns)\n%.3000s", len(r.Crashes), diff)
	}
}

func TestATurnOfARemovedFolderIsDropped(t *testing.T) {
	whole, listed := buildFolderWith(nil)
	w := holding(listed)
	turn, _ := w.NextTurn(&crash.Report{})
	w.Remove("build")
	if w.AddTurn(turn, whole.Sources[:turnSize], func() bool { return false }) || len(w.Report(crash.Choices{}).Inputs) > 0 {
		t.Error("its files were added")
	}
}

func TestClues(t *testing.T) {
	r := &crash.Report{Libraries: []crash.Library{{Module: "libz.so.1", BuildID: "83ccc3e1"}, {Module: "Kite.exe"}, {Module: "Kite Maps"}, {Module: "base.apk"}, {Module: crash.MappingModule}}}
	wanted := cluesWantedBy(r)
	for name, want := range map[string]bool{
		"out/libz.so.1.3.debug": true, "debug/.build-id/83/ccc3e1.debug": true, "x64/kite.pdb": true, "app-release.apk": true, "release/mapping.txt": true,
		"Kite Maps.app.dSYM/Contents/Resources/DWARF/Kite Maps": true, "obj/kite.obj": false, "src/kite.cpp": false, "libzip.so": false,
	} {
		if got := slices.ContainsFunc(cluesIn(name), func(clue string) bool { return slices.Contains(wanted, clue) }); got != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
