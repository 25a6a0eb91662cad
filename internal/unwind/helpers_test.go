package unwind_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"epitaph/internal/crash"
	"epitaph/internal/inflate"
	"epitaph/internal/input/files"
	"epitaph/internal/message"
	"epitaph/internal/workspace"
	"epitaph/web"
)

func dropOf(name string, content []byte) workspace.Drop {
	return workspace.Drop{Name: name, Sources: []files.Source{{Name: name, Size: int64(len(content)), Reader: bytes.NewReader(content)}}}
}

// holding takes paths and drops.
func holding(inputs ...any) *workspace.Workspace {
	w := workspace.New(inflate.Native, nil)
	for _, in := range inputs {
		if path, isPath := in.(string); isPath {
			in = workspace.FromPath(path)
		}
		w.Add(in.(workspace.Drop))
	}
	return w
}

func onlyCrash(t *testing.T, w *workspace.Workspace) *crash.Crash {
	t.Helper()
	r := w.Report(crash.Choices{})
	if len(r.Crashes) != 1 {
		t.Fatalf("%d crashes: %v", len(r.Crashes), r.AllProblems())
	}
	return r.Crashes[0]
}

func unwound(t *testing.T, inputs ...any) *crash.Crash {
	t.Helper()
	return onlyCrash(t, holding(inputs...))
}

func exported(t *testing.T, w *workspace.Workspace, options workspace.ExportOptions) []byte {
	t.Helper()
	options.Page = web.Assets{}.WritePage
	export, err := w.Export(w.Report(crash.Choices{}), crash.Choices{}, options)
	var content bytes.Buffer
	if err == nil {
		err = export.Write(t.Context(), &content)
	}
	if err != nil {
		t.Fatal(err)
	}
	return content.Bytes()
}

// pcs returns each thread's, by its id. With names, only those in these modules.
func pcs(c *crash.Crash, modules ...string) map[int][]uint64 {
	stacks := map[int][]uint64{}
	for _, stack := range c.Stacks {
		for _, f := range stack.Frames {
			if modules == nil || slices.Contains(modules, f.Module) {
				stacks[stack.TID] = append(stacks[stack.TID], f.AbsoluteAddress().Value)
			}
		}
	}
	return stacks
}

// functions spells the crashed thread's frames that are in the user's own modules.
func functions(c *crash.Crash) string {
	var names []string
	for _, f := range c.CrashedStack().Frames {
		if f.Module != "" && f.Owner == "" {
			names = append(names, f.Function())
		}
	}
	return strings.Join(names, " ")
}

func noteOf(c *crash.Crash, key message.Key) message.Message {
	if i := slices.IndexFunc(c.Notes, func(m message.Message) bool { return m.Key == key }); i >= 0 {
		return c.Notes[i]
	}
	return message.Message{}
}

func isCertain(c *crash.Crash) bool {
	for f := range c.Frames {
		if f.FoundBy == crash.ByScan || f.FoundBy == crash.ByFramePointer {
			return false
		}
	}
	return true
}
