package workspace_test

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"epitaph/internal/crash"
	"epitaph/internal/fixture"
	"epitaph/internal/inflate"
	"epitaph/internal/workspace"
	"epitaph/web"
)

// A source's line is marked with a stack's role and its depth there: "// crash 2, deallocation 2".
var lineMark = regexp.MustCompile(`(?://|,) ([a-z]+) (\d)\b`)

// markedPlaces returns each stack's places, innermost first.
func markedPlaces(sources map[string]string) map[string][]string {
	places := map[string][]string{}
	for depth := '1'; depth <= '9'; depth++ {
		for name, source := range sources {
			for i, line := range strings.Split(source, "\n") {
				for _, mark := range lineMark.FindAllStringSubmatch(line, -1) {
					if mark[2] == string(depth) {
						places[mark[1]] = append(places[mark[1]], fmt.Sprintf("%s:%d", name, i+1))
					}
				}
			}
		}
	}
	return places
}

// placesByRole returns each stack's places that count, and those of a recursion once.
func placesByRole(c *crash.Crash, counts func(crash.Location) bool) map[string][]string {
	places := map[string][]string{}
	for _, stack := range c.Stacks {
		role := cmp.Or(string(stack.Role), "crash")
		for _, frame := range stack.Frames {
			for _, at := range frame.Locations {
				if counts(at) && !slices.Contains(places[role], at.ShortPlace()) {
					places[role] = append(places[role], at.ShortPlace())
				}
			}
		}
	}
	return places
}

func hasSource(at crash.Location) bool { return at.Snippet != nil }

var exampleCauses = map[string]string{"linux": "use-after-free", "apple": "stack-overflow", "windows": "division-by-zero", "java": "java-exception"}

func sourcesOf(t *testing.T, example web.Example) map[string]string {
	t.Helper()
	sources := map[string]string{}
	for _, name := range example.Files {
		if path.Dir(name) == "src" {
			sources[path.Base(name)] = string(fixture.Read(t, path.Join("../../static", example.Folder, name)))
		}
	}
	return sources
}

func checkExample(t *testing.T, example web.Example, w *workspace.Workspace, counts func(crash.Location) bool) {
	t.Helper()
	r := w.Report(crash.Choices{})
	if len(r.Crashes) != 1 || len(r.AllProblems()) > 0 {
		t.Fatalf("%d crashes, and the problems %v", len(r.Crashes), r.AllProblems())
	}
	c, want := r.Crashes[0].Whole(), markedPlaces(sourcesOf(t, example))
	if got := placesByRole(c, counts); len(want) == 0 || !maps.EqualFunc(got, want, slices.Equal) || c.Findings[0].Kind != exampleCauses[example.Name] {
		t.Errorf("got %s at %v, want %s at %v", c.Findings[0].Kind, got, exampleCauses[example.Name], want)
	}
}

// The first example has no source in the page. The browser tests ask llvm-symbolizer for its lines.
func TestEachExampleGivesItsMarkedLines(t *testing.T) {
	for _, example := range web.Examples[1:] {
		t.Run(example.Name, func(t *testing.T) {
			w := workspace.New(inflate.Native, nil)
			for _, name := range example.Files {
				content := fixture.Read(t, path.Join("../../static", example.Folder, name))
				if folder := regexp.MustCompile(`/(tmp|home|root|Users)/|static/more`).Find(content); folder != nil {
					t.Errorf("%s names %s, a folder of the machine that built it", name, folder)
				}
				w.Add(dropOf(name, content))
			}
			checkExample(t, example, w, hasSource)
		})
	}
}

// testdata/example-exports has a folder for each release since the examples came. They are never written again.
func TestSavedExportsOfEachPlatformStillOpen(t *testing.T) {
	for _, example := range web.Examples[1:] {
		saved, _ := filepath.Glob("testdata/example-exports/*/" + example.Name + "/*")
		if len(saved) == 0 {
			t.Errorf("no export of %s is kept", example.Name)
		}
		sources := sourcesOf(t, example)
		for _, name := range saved {
			t.Run(name, func(t *testing.T) {
				w := workspace.New(inflate.Native, nil)
				w.Add(workspace.FromPath(name))
				checkExample(t, example, w, func(at crash.Location) bool { return sources[crash.BaseName(at.File)] != "" })
			})
		}
	}
}
