package retrace_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"epitaph/internal/crash"
	"epitaph/internal/inflate"
	"epitaph/internal/input/files"
	"epitaph/internal/workspace"
)

func drop(name, content string) workspace.Drop {
	return workspace.Drop{Name: name, Sources: []files.Source{{Name: name, Size: int64(len(content)), Reader: strings.NewReader(content)}}}
}

func holding(drops ...workspace.Drop) *workspace.Workspace {
	w := workspace.New(inflate.Native, nil)
	w.Add(drops...)
	return w
}

func reportOn(drops ...workspace.Drop) *crash.Report {
	return holding(drops...).Report(crash.Choices{})
}

func only(t *testing.T, r *crash.Report) *crash.Crash {
	t.Helper()
	if len(r.Crashes) != 1 {
		t.Fatalf("got %d crashes, with the problems %v", len(r.Crashes), r.AllProblems())
	}
	return r.Crashes[0]
}

func exported(t *testing.T, w *workspace.Workspace, options workspace.ExportOptions) string {
	t.Helper()
	export, err := w.Export(w.Report(crash.Choices{}), crash.Choices{}, options)
	var content bytes.Buffer
	if err == nil {
		err = export.Write(t.Context(), &content)
	}
	if err != nil {
		t.Fatal(err)
	}
	return content.String()
}

func spell(chain []crash.Location) string {
	var calls []string
	for _, l := range chain {
		calls = append(calls, strings.TrimSpace(l.Function+" "+l.ShortPlace()))
	}
	return strings.Join(calls, " < ")
}

// answers has a line for each exception, lock and Java frame of a crash.
func answers(c *crash.Crash) (lines []string) {
	for _, stack := range c.Stacks {
		if stack.Thrown != nil {
			lines = append(lines, strings.TrimSpace(fmt.Sprint(stack.Role, " ", stack.Thrown.Throwable)))
		}
		lines = append(lines, stack.Waits...)
		for _, f := range stack.Frames {
			line := spell(f.Locations)
			if f.Status != crash.Resolved {
				line = strings.TrimSpace(line + " [" + string(f.Status) + "]")
			}
			for _, chain := range f.Readings {
				line += " | " + spell(chain)
			}
			if f.Kind == crash.ManagedCode {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

func assertSame[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func assertHas(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func lines(text string) []string { return strings.Split(strings.TrimSpace(text), "\n") }
