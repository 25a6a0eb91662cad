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

func TestAWrongCallIsToldInTheLanguageThatFollowsIt(t *testing.T) {
	for call, want := range map[string]string{
		"--nope --lang zh":          "没有这个选项：--nope",
		"---x log --lang zh":        "没有这个选项：---x",
		"--lang zh --format":        "选项缺少参数：--format",
		"--redact=3 --lang zh":      "选项不带参数：--redact=3",
		"--format x --lang zh":      "“x”无效：可选的格式有 short",
		"--base a=zz --x --lang zh": "“zz”不是十六进制地址",
	} {
		if o := epitaph("", strings.Fields(call)...); o.status != 2 || !strings.Contains(o.stderr, want) {
			t.Errorf("%s gives %+v", call, o)
		}
	}
}

func TestAJavaFrameHasNoOffsetOfZero(t *testing.T) {
	const log = "#00 pc 00123456  /data/app/a/base.vdex (org.fernway.Dial.turn+0)\n#01 pc 00000400  /data/app/a/liba.so (spin+0)\n"
	for _, format := range []string{"text", "html"} {
		out := epitaph(log, "-", "--format", format).stdout
		wantAll(t, out, "Dial.turn", "spin+0x0")
		if strings.Contains(out, "turn+0x0") {
			t.Errorf("%s has it in\n%s", format, out)
		}
	}
}
