package workspace_test

import (
	"bytes"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"epitaph/internal/crash"
	"epitaph/internal/fixture"
	"epitaph/internal/inflate"
	"epitaph/internal/input/files"
	"epitaph/internal/workspace"
)

const exampleFolder = "../../static/example/"

func sourceOf(name string, content []byte) files.Source {
	return files.Source{Name: name, Size: int64(len(content)), Reader: bytes.NewReader(content)}
}

func dropOf(name string, content []byte) workspace.Drop {
	return workspace.Drop{Name: name, Sources: []files.Source{sourceOf(name, content)}}
}

func topStatus(w *workspace.Workspace) crash.Status {
	return w.Report(crash.Choices{}).Crashes[0].CrashedStack().Frames[0].Status
}

func TestFilesComeAndGo(t *testing.T) {
	w := workspace.New(inflate.Native, nil)
	w.Add(workspace.FromPath(exampleFolder + "tombstone.txt"))
	statuses := []crash.Status{topStatus(w)}
	w.Add(dropOf("renamed", fixture.Read(t, exampleFolder+"libatlas.so")))
	statuses = append(statuses, topStatus(w))
	w.Remove("renamed")
	statuses = append(statuses, topStatus(w))
	if diff := cmp.Diff([]crash.Status{crash.Missing, crash.Resolved, crash.Missing}, statuses); diff != "" {
		t.Error(diff)
	}
}

type countedReads struct {
	io.ReaderAt
	reads atomic.Int64
}

func (c *countedReads) ReadAt(p []byte, offset int64) (int, error) {
	c.reads.Add(1)
	return c.ReaderAt.ReadAt(p, offset)
}

func TestASecondLogReusesTheOpenLibrary(t *testing.T) {
	log := fixture.Read(t, exampleFolder+"tombstone.txt")
	library := dropOf("libatlas.so", fixture.Read(t, exampleFolder+"libatlas.so"))
	counter := &countedReads{ReaderAt: library.Sources[0].Reader}
	library.Sources[0].Reader = counter
	w := workspace.New(inflate.Native, nil)
	w.Add(library, dropOf("first", log))
	w.Report(crash.Choices{})
	before := counter.reads.Load()

	w.Add(dropOf("second", bytes.ReplaceAll(log, []byte("pid: 4821"), []byte("pid: 4822"))))
	r := w.Report(crash.Choices{})
	if len(r.Crashes) != 2 || r.Crashes[1].CrashedStack().Frames[0].Status != crash.Resolved || counter.reads.Load() != before {
		t.Errorf("%d crashes, and %d more reads", len(r.Crashes), counter.reads.Load()-before)
	}
}

func TestEachInputIsAccountedFor(t *testing.T) {
	log := fixture.Read(t, exampleFolder+"tombstone.txt")
	w := workspace.New(inflate.Native, nil)
	w.Add(dropOf("log", log), dropOf("log again", log), dropOf("notes", []byte("It crashed.\n")), workspace.Drop{Name: "build", Sources: []files.Source{
		sourceOf("build/libatlas.so", fixture.Read(t, exampleFolder+"libatlas.so")),
		sourceOf("build/ring.h", fixture.Read(t, exampleFolder+"src/ring.h")),
		sourceOf("build/parser_test.cc", bytes.ReplaceAll(log, []byte("4821"), []byte("1"))),
		sourceOf("build/hashes", []byte("0x1234abcd\n0x2345bcde\n")),
		sourceOf("build/libgeo.a", []byte("!<arch>\n")),
		sourceOf("build/empty.o", fixture.Run(t, ".", "clang-19", "-c", "-xc", os.DevNull, "-o", "-")),
		sourceOf("build/icon.png", []byte("\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR")),
	}})
	type account struct {
		Kind       crash.InputKind
		Used, Told bool
	}
	r := w.Report(crash.Choices{})
	got := map[string]account{}
	for _, in := range r.Inputs {
		got[in.Name] = account{in.Kind, in.Used, in.NeedsTelling()}
		if !in.Used && in.Problem.Error()+in.Note.Error() == "" {
			t.Errorf("%s is not used, and nothing says why", in.Name)
		}
	}
	want := map[string]account{
		"log":                  {crash.LogInput, true, false},
		"log again":            {crash.LogInput, false, false},
		"notes":                {crash.TextInput, false, true},
		"build/libatlas.so":    {crash.SymbolsInput, true, false},
		"build/ring.h":         {crash.SourceInput, true, false},
		"build/parser_test.cc": {crash.SourceInput, false, false},
		"build/hashes":         {crash.LogInput, false, false},
		"build/libgeo.a":       {crash.OtherInput, false, false},
		"build/empty.o":        {crash.OtherInput, false, false},
		"build/icon.png":       {crash.OtherInput, false, false},
	}
	if diff := cmp.Diff(want, got); diff != "" || len(r.Crashes) != 1 {
		t.Errorf("%d crashes\n%s", len(r.Crashes), diff)
	}
}

func TestProgressNamesEachStep(t *testing.T) {
	var steps []string
	w := workspace.New(inflate.Native, func(p workspace.Progress) { steps = append(steps, p.Step.Error()) })
	w.Add(workspace.FromPath(exampleFolder))
	w.Report(crash.Choices{})
	if said := strings.Join(steps, " "); !strings.Contains(said, "Reading logs") || !strings.Contains(said, "libatlas.so") {
		t.Errorf("progress said %q", said)
	}
}
