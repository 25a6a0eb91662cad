package export

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"epitaph/internal/crash"
	"epitaph/internal/fixture"
	"epitaph/internal/imported"
	"epitaph/internal/pipeline"
	"epitaph/internal/redact"
	"epitaph/internal/render"
)

// useFully does to a stranger's crashes all that the product would.
func useFully(t *testing.T, crashes []*crash.Crash) {
	var copies []*crash.Crash
	for _, c := range crashes {
		imported.Vet(c)
		copied := c.Clone()
		copied.Source = "another file"
		copies = append(copies, copied)
	}
	r := pipeline.Run(nil, append(copies, crashes...), pipeline.Inputs{Scope: crash.Scope{NamesOnly: len(crashes) > 1}})
	if len(r.Crashes) > 2*len(crashes) || len(r.Crashes) < len(crashes) {
		t.Errorf("%d crashes given twice make %d", len(crashes), len(r.Crashes))
	}
	for _, r := range []*crash.Report{r, redact.Report(r, nil)} {
		if text := asText(t, r); strings.ContainsAny(text, "\x1b\r\x00\u009b\u202e") {
			t.Errorf("a control code in %q", text)
		}
		if err := render.Markdown(t.Context(), io.Discard, r); err != nil {
			t.Error(err)
		}
	}
}

func addFixtures(f *testing.F, patterns ...string) {
	for _, pattern := range patterns {
		paths, _ := fs.Glob(os.DirFS("../workspace/testdata/exports"), pattern)
		for _, path := range paths {
			f.Add(string(fixture.Read(f, filepath.Join("../workspace/testdata/exports", path))))
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(smallReport)
	f.Add(asPage(f, mustRead(f, smallReport)))
	addFixtures(f, "*/*.json")
	f.Fuzz(func(t *testing.T, text string) {
		if export, err := Read(strings.NewReader(text)); err == nil {
			useFully(t, export.Report.Crashes)
		}
	})
}

func FuzzTextExport(f *testing.F) {
	f.Add(asText(f, mustRead(f, smallReport).Report))
	addFixtures(f, "*/*.txt", "*/*.md")
	f.Fuzz(func(t *testing.T, text string) {
		useFully(t, slices.DeleteFunc(readText(text), func(c *crash.Crash) bool { return !c.FromReport }))
	})
}
