package page

import (
	"strings"
	"testing"

	"epitaph/internal/crash"
	"epitaph/internal/inflate"
	"epitaph/internal/input/files"
	"epitaph/internal/workspace"
)

// addTombstone drops a log of one frame, and returns the new report.
func addTombstone(w *workspace.Workspace, module string) *crash.Report {
	log := "pid: 7, tid: 7, name: main  >>> org.fernway.atlas <<<\nsignal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x8\n" +
		"backtrace:\n  #00 pc 0000000000004a48  /data/app/lib/arm64/" + module + "\n"
	name := module + ".txt"
	w.Add(workspace.Drop{Name: name, Sources: []files.Source{{Name: name, Size: int64(len(log)), Reader: strings.NewReader(log)}}})
	return w.Report(crash.Choices{})
}

func TestTheScreenTurnsToANewCrashAndOtherwiseStays(t *testing.T) {
	w := workspace.New(inflate.Native, nil)
	var s Screen
	want := func(module string) {
		t.Helper()
		if got := s.crash().Stacks[0].Frames[0].Module; got != module {
			t.Errorf("the screen shows %s, want %s", got, module)
		}
	}
	for _, module := range []string{"liba.so", "libb.so", "libc2.so"} {
		s.Update(addTombstone(w, module), crash.Choices{})
		want(module)
	}
	s.Select(1)
	s.Select(9)
	w.Remove("liba.so.txt")
	s.Update(w.Report(crash.Choices{}), crash.Choices{})
	want("libb.so")
}

func TestTheDialogMakesWhatItsFormAsksFor(t *testing.T) {
	w := workspace.New(inflate.Native, nil)
	addTombstone(w, "liba.so")
	d := Dialog{Workspace: w, Report: addTombstone(w, "libb.so"), Selected: 1}
	for query, want := range map[string]struct{ name, has, lacks string }{
		"format=text":                      {"crash.txt", "org.fernway.atlas", "{"},
		"format=text&redact":               {"crash.txt", "liba.so", "fernway"},
		"format=json&redact&keep=process":  {"crash.json", "org.fernway.atlas", "/data/app"},
		"format=markdown&crashes=selected": {"crash.md", "libb.so", "liba.so"},
		"format=request&maker=libb.so":     {"crash-request.txt", "libb.so", "liba.so"},
	} {
		file, err := d.Make(t.Context(), query)
		if err != nil {
			t.Fatalf("%s: %v", query, err)
		}
		if text := string(file.Content); file.Name != want.name || file.shown != text || !strings.Contains(text, want.has) || strings.Contains(text, want.lacks) {
			t.Errorf("%s gives %s:\n%s", query, file.Name, text)
		}
	}
	if _, err := d.Make(t.Context(), "format=pdf"); err == nil {
		t.Error("an unknown format was made")
	}
}
