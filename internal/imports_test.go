package internal_test

import (
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"epitaph/internal/fixture"
)

// layers lists every package, lowest first. A package may import only from lower layers.
var layers = []string{
	"memo names/* substring",
	"arch blockcache compact dwarf inflate java message names narrow policy release ../static",
	"crash ../web",
	"dwarf/expr export/schema insn notation object platform",
	"insn/flow object/coff postfix",
	"dwarf/cfi",
	"blame locate object/* source",
	"object/formats",
	"input/dump",
	"input/* library",
	"ascend imported match retrace symbolize unwind variables",
	"diagnose group",
	"pipeline redact render",
	"export",
	"workspace",
	"page",
	"fixture",
	"../wasm ../server cmd/* cmd/build/nohttp",
}

// layerOf takes a package's path from the module's root. Its own name in a layer counts before a "*".
func layerOf(name string) int {
	for _, pattern := range []string{name, path.Dir(name) + "/*"} {
		for i, layer := range layers {
			if slices.ContainsFunc(strings.Fields(layer), func(entry string) bool { return path.Join("internal", entry) == pattern }) {
				return i
			}
		}
	}
	return -1
}

// importsOf maps each package that has code to what it imports, directly or (with "Deps") at any remove.
func importsOf(t *testing.T, field string) map[string][]string {
	t.Helper()
	format := `{{if .GoFiles}}{{.ImportPath}} {{join .` + field + ` " "}}{{end}}`
	list := fixture.Run(t, "..", "go", "list", "-f", format, "./...")
	list = append(list, fixture.Run(t, "..", "env", "GOOS=js", "GOARCH=wasm", "go", "list", "-f", format, "./wasm")...)
	imports := map[string][]string{}
	for line := range strings.Lines(string(list)) {
		if fields := strings.Fields(line); len(fields) > 0 {
			imports[strings.TrimPrefix(fields[0], "epitaph/")] = fields[1:]
		}
	}
	return imports
}

func ours(imports []string) (packages []string) {
	for _, imported := range imports {
		if name, ok := strings.CutPrefix(imported, "epitaph/"); ok {
			packages = append(packages, name)
		}
	}
	return packages
}

func TestDataFlowsOneWay(t *testing.T) {
	for name, imports := range importsOf(t, "Imports") {
		if layerOf(name) < 0 {
			t.Errorf("%s is in no layer", name)
		}
		for _, imported := range ours(imports) {
			if layerOf(imported) >= layerOf(name) {
				t.Errorf("%s imports %s, against the flow", name, imported)
			}
		}
	}
}

func TestWhoImportsWhat(t *testing.T) {
	imports := importsOf(t, "Imports")
	for imported, allowed := range map[string][]string{
		"syscall/js":                  {"wasm"},
		"net":                         {"server"},
		"net/http":                    {"server"},
		"epitaph/internal/match":      {"internal/pipeline", "internal/workspace"},
		"epitaph/internal/input/logs": {"internal/workspace", "internal/imported"},
		"epitaph/internal/fixture":    {"internal/cmd/bench", "internal/cmd/compare"},
	} {
		for _, name := range slices.Sorted(maps.Keys(imports)) {
			if slices.Contains(imports[name], imported) && !slices.Contains(allowed, name) {
				t.Errorf("%s imports %s, which only %v may", name, imported, allowed)
			}
		}
	}
}

func TestServerLinksNoSymbolizer(t *testing.T) {
	got, want := ours(importsOf(t, "Deps")["server"]), []string{"internal/message", "internal/policy", "internal/release", "static", "web"}
	if !slices.Equal(got, want) {
		t.Errorf("the server links %v, want %v", got, want)
	}
}
