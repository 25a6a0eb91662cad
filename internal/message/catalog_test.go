package message

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	declaredKey = regexp.MustCompile(`\w +(Key|Finding) += "([^"]+)"`)
	literalKey  = regexp.MustCompile(`"((?:label|page|share|script|term|command)\.[a-z0-9-]*[a-z0-9])"[,)}]`)
)

// sources returns the text of each hand-written file under the folders, by its path.
func sources(t *testing.T, folders ...string) map[string]string {
	t.Helper()
	texts := map[string]string{}
	for _, folder := range folders {
		err := filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
			if kind := filepath.Ext(path); err != nil || kind != ".go" && kind != ".templ" && kind != ".ts" || strings.HasSuffix(path, "_test.go") {
				return err
			}
			text, err := os.ReadFile(path)
			texts[path] = string(text)
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return texts
}

func TestEveryKeyHasATemplate(t *testing.T) {
	used := map[Key]string{}
	for path, text := range sources(t, "../message") {
		for _, match := range declaredKey.FindAllStringSubmatch(text, -1) {
			if finding := Finding(match[2]); match[1] == "Finding" {
				used[finding.Text()], used[finding.Title()], used[finding.Next()] = path, path, path
			} else {
				used[Key(match[2])] = path
			}
		}
	}
	for path, text := range sources(t, "..", "../../wasm", "../../web/src") {
		for _, match := range literalKey.FindAllStringSubmatch(text, -1) {
			if match[1] != "page.js" { // a file's name
				used[Key(match[1])] = path
			}
		}
	}
	if len(used) < 500 {
		t.Fatalf("found only %d keys", len(used))
	}
	for key, path := range used {
		if !key.IsKnown() {
			t.Errorf("%s has the key %q, which has no template", path, key)
		}
	}
}

func TestATemplateReadsWellWithABlankAbsent(t *testing.T) {
	for _, c := range []struct {
		args Args
		want string
	}{
		{Args{Count: 1, Module: "liba.so", File: "a.debug"}, "1 frame of liba.so (a.debug)"},
		{Args{Count: 2, Module: ""}, "2 frames of the module"},
		{Args{Count: 2, Module: "{file}[", File: Key("label.status-missing")}, "2 frames of {file}[ (missing)"},
	} {
		english()["test"] = "{count} {count?frame:frames} of {module|the module}[ ({file})]"
		if got := Key("test").With(c.args).Error(); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
		delete(english(), "test")
	}
}
