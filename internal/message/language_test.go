package message

import (
	"compress/gzip"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var blankPattern = regexp.MustCompile(`\{(>?[\w.-]+)([|?])?[^}]*\}`)

// blanksOf lists a template's blanks and parts, each with whether it may be absent.
func blanksOf(template string) (blanks []string) {
	for _, at := range blankPattern.FindAllStringSubmatchIndex(template, -1) {
		name, before := template[at[2]:at[3]], template[:at[0]]
		switch {
		case at[4] >= 0 && template[at[4]] == '?': // only a plural's form
		case at[4] >= 0 || strings.Count(before, "[") > strings.Count(before, "]"):
			blanks = append(blanks, name+" or none")
		default:
			blanks = append(blanks, name)
		}
	}
	slices.Sort(blanks)
	return slices.Compact(blanks)
}

func TestEveryKeyIsTranslatedWithItsBlanks(t *testing.T) {
	for key, template := range english() {
		translated := chinese()[key]
		if translated == "" {
			t.Errorf("%s has no translation", key)
		} else if !slices.Equal(blanksOf(template), blanksOf(translated)) || strings.Count(template, "`") != strings.Count(translated, "`") ||
			strings.Count(template, " (--") != strings.Count(translated, " (--") {
			t.Errorf("%s: the blanks, code or flags differ in\n%s\n%s", key, template, translated)
		}
	}
	for key := range chinese() {
		if english()[key] == "" {
			t.Errorf("%s is only in the translation", key)
		}
	}
}

func TestAKnownPhraseIsTranslatedAndOtherTextIsLeft(t *testing.T) {
	p := Printer{Language: Chinese}
	for title, want := range map[string]string{"freed by thread T0": "由线程 T0 释放", "freed": "释放位置", "freed twice": "freed twice", "Thread ": "Thread "} {
		if got := p.Translate(StackTitles, title); got != want {
			t.Errorf("%q gives %q", title, got)
		}
	}
	if got := p.Text(FileUnreadable.With(Args{File: "permission denied", Cause: gzip.ErrHeader})); got != "无法读取 permission denied：gzip: 文件头无效。" {
		t.Errorf("got %q", got)
	}
}
