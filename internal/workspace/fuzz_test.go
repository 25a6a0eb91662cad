package workspace_test

import (
	"io"
	"path/filepath"
	"testing"

	"epitaph/internal/crash"
	"epitaph/internal/fixture"
	"epitaph/internal/inflate"
	"epitaph/internal/workspace"
)

// FuzzPipeline takes a log through every step with the example's library, perhaps damaged, forced on its first module.
func FuzzPipeline(f *testing.F) {
	var logs []string
	for _, pattern := range []string{exampleFolder + "*.txt", "../input/logs/testdata/*.txt", "../input/logs/testdata/*/*.txt"} {
		paths, _ := filepath.Glob(pattern) // the patterns are valid
		logs = append(logs, paths...)
	}
	for i, path := range logs {
		f.Add(fixture.Read(f, path), i%2*i, uint64(i%3)<<32)
	}
	sound := fixture.Read(f, exampleFolder+"libatlas.so")
	f.Fuzz(func(t *testing.T, log []byte, damageSeed int, base uint64) {
		library := sound
		if damageSeed != 0 {
			library = fixture.Damage(damageSeed, sound)
		}
		w := workspace.New(inflate.Native, nil)
		w.Add(dropOf("log", log), dropOf("libatlas.so", library))
		r := checkedReport(t, w, crash.Choices{})
		if len(r.Libraries) > 0 {
			choices := crash.Choices{Files: map[string]string{r.Libraries[0].Key: "libatlas.so"}}
			if base != 0 {
				choices.Bases = map[string]crash.Addr{r.Libraries[0].Key: crash.At(base)}
			}
			checkedReport(t, w, choices)
		}
	})
}

// checkedReport holds a report to what is true of any, and writes it in each way.
func checkedReport(t *testing.T, w *workspace.Workspace, choices crash.Choices) *crash.Report {
	r := w.Report(choices)
	for _, c := range r.Crashes {
		for frame := range c.Frames {
			if frame.Status == "" || frame.Status != crash.Resolved && frame.Reason.IsZero() {
				t.Fatalf("a frame has no status, or no reason: %+v", frame)
			}
		}
	}
	for _, format := range []workspace.Format{workspace.Text, workspace.Markdown, workspace.HTML} {
		for _, redacted := range []bool{false, true} {
			export, err := w.Export(r, choices, workspace.ExportOptions{Format: format, Redact: redacted})
			if err == nil {
				err = export.Write(t.Context(), io.Discard)
			}
			if (err == nil) != (len(r.Crashes) > 0) {
				t.Fatalf("%s of %d crashes: %v", format, len(r.Crashes), err)
			}
		}
	}
	return r
}
