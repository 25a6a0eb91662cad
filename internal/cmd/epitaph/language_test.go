package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"epitaph/internal/message"
)

func TestAnExportReadsBackInEitherLanguage(t *testing.T) {
	for _, format := range []string{"text", "markdown", "json"} {
		chinese := epitaph("", exampleLog, exampleLibrary, "--lang=zh", "--format", format).stdout
		english := epitaph("", exampleLog, exampleLibrary, "--format", format).stdout
		wantAll(t, chinese, "空指针解引用", "ring.h")
		if strings.Contains(chinese, "pointer") && format != "json" {
			t.Errorf("English is left in\n%s", chinese)
		}
		back := epitaph(chinese, "-", "--format=json")
		wantAll(t, back.stdout, `"kind": "null-dereference"`, `"process": "org.fernway.atlas"`)
		if diff := cmp.Diff(framesOf(t, epitaph(english, "-", "--format=json")), framesOf(t, back)); diff != "" {
			t.Errorf("%s (-English +Chinese)\n%s", format, diff)
		}
	}
}

func TestALocaleCountsOnlyOnATerminal(t *testing.T) {
	t.Setenv("LC_ALL", "zh_CN.UTF-8")
	wantAll(t, epitaph("", exampleLog).stdout, "Null pointer dereference")
	for locale, want := range map[string]message.Language{"zh_CN.UTF-8": message.Chinese, "zh-Hans": message.Chinese, "en_GB": message.English, "C": message.English, "de_DE": message.English} {
		if got, _ := matchLanguage(locale); got != want {
			t.Errorf("%s gives %q", locale, got)
		}
	}
	if o := epitaph("", exampleLog, "--lang=de"); o.status != 2 {
		t.Errorf("got %+v", o)
	}
}

func TestTheHelpNamesTheSameFlagsInEachLanguage(t *testing.T) {
	flags := regexp.MustCompile(`(?m)^  -[\w-]+`)
	chinese := epitaph("", "--help", "--lang", "zh").stdout
	wantAll(t, chinese, "用法")
	if diff := cmp.Diff(flags.FindAllString(epitaph("", "--help").stdout, -1), flags.FindAllString(chinese, -1)); diff != "" {
		t.Errorf("(-English +Chinese)\n%s", diff)
	}
}
