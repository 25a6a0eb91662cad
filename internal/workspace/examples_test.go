package workspace_test

import (
	"cmp"
	"fmt"
	"maps"
	"path"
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

// placesInSource returns each stack's places whose source was found, and those of a recursion once.
func placesInSource(c *crash.Crash) map[string][]string {
	places := map[string][]string{}
	for _, stack := range c.Stacks {
		role := cmp.Or(string(stack.Role), "crash")
		for _, frame := range stack.Frames {
			for _, at := range frame.Locations {
				if at.Snippet != nil && !slices.Contains(places[role], at.ShortPlace()) {
					places[role] = append(places[role], at.ShortPlace())
				}
			}
		}
	}
	return places
}

// The first example has no source in the page. The browser tests ask llvm-symbolizer for its lines.
func TestEachExampleGivesItsMarkedLines(t *testing.T) {
	kinds := map[string]string{"linux": "use-after-free", "apple": "stack-overflow", "windows": "division-by-zero", "java": "java-exception"}
	for _, example := range web.Examples[1:] {
		t.Run(example.Name, func(t *testing.T) {
			w := workspace.New(inflate.Native, nil)
			sources := map[string]string{}
			for _, name := range example.Files {
				content := fixture.Read(t, path.Join("../../static", example.Folder, name))
				if folder := regexp.MustCompile(`/(tmp|home|root|Users)/|static/more`).Find(content); folder != nil {
					t.Errorf("%s names %s, a folder of the machine that built it", name, folder)
				}
				if path.Dir(name) == "src" {
					sources[path.Base(name)] = string(content)
				}
				w.Add(dropOf(name, content))
			}
			r := w.Report(crash.Choices{})
			if len(r.Crashes) != 1 || len(r.AllProblems()) > 0 {
				t.Fatalf("%d crashes, and the problems %v", len(r.Crashes), r.AllProblems())
			}
			c, want := r.Crashes[0].Whole(), markedPlaces(sources)
			if got := placesInSource(c); len(want) == 0 || !maps.EqualFunc(got, want, slices.Equal) || c.Findings[0].Kind != kinds[example.Name] {
				t.Errorf("got %s at %v, want %s at %v", c.Findings[0].Kind, got, kinds[example.Name], want)
			}
		})
	}
}
