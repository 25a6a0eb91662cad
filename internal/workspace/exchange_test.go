package workspace

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"epitaph/internal/crash"
	"epitaph/internal/fixture"
	"epitaph/internal/input/files"
	"epitaph/internal/redact"
)

func requestFor(t *testing.T, module, log string) string {
	t.Helper()
	return string(exported(t, holding(dropOf("log", log)), ExportOptions{Format: Request, Scope: crash.Scope{Modules: []string{module}}, Keep: redact.Keep{redact.Device: true}}))
}

// stackIn returns a tombstone with a frame in libgeo.so for each address, and one in the app's library for each "-".
func stackIn(device, frames string) string {
	log := "*** *** *** *** *** *** *** *** *** *** *** *** *** *** *** ***\nBuild fingerprint: 'acme/" + device + "/" + device + ":14/A/1:user/release-keys'\n" +
		"signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x38\nbacktrace:\n"
	for n, frame := range strings.Fields(frames) {
		if frame == "-" {
			log += fmt.Sprintf("  #%02d pc 0000000000007000  /data/app/a/libmine.so\n", n)
		} else {
			log += fmt.Sprintf("  #%02d pc %016s  /data/app/a/libgeo.so (BuildId: 0123456789abcdef)\n", n, frame)
		}
	}
	return log
}

func TestRequestsOfTwoCustomersAreTwoCrashes(t *testing.T) {
	for _, pair := range [][2]string{
		{stackIn("heron", "- - 1000 -"), stackIn("heron", "2000 - - -")},
		{stackIn("heron", "1000 - 3000 -"), stackIn("heron", "1000 - - -")},
		{stackIn("heron", "1000 -"), stackIn("egret", "1000 -")},
	} {
		first, second := dropOf("first", requestFor(t, "libgeo.so", pair[0])), dropOf("second", requestFor(t, "libgeo.so", pair[1]))
		for name, c := range map[string]struct {
			drops []Drop
			want  int
		}{
			"both":                      {[]Drop{first, second}, 2},
			"both, the other way round": {[]Drop{second, first}, 2},
			"one and the other's log":   {[]Drop{dropOf("log", pair[0]), second}, 2},
			"one and its own log":       {[]Drop{dropOf("log", pair[0]), first}, 1},
			"one and its answer":        {[]Drop{first, dropOf("answer", exported(t, holding(first), ExportOptions{Format: Text, Redact: true}))}, 1},
		} {
			if got := len(reportOn(c.drops...).Crashes); got != c.want {
				t.Errorf("%s: got %d crashes from\n%s%s", name, got, pair[0], pair[1])
			}
		}
	}
}

func TestMailMayDoubleOrRemoveEmptyLines(t *testing.T) {
	g := buildGeo(t)
	log := dropOf("log", g.tombstone()+"  #04 pc 00001234  libmine.so\n  #05 pc 00001234  /data/app/a/libmore.so (BuildId: 0123456789abcdef)\n"+
		"--- --- --- --- --- --- --- --- --- --- --- --- --- --- --- ---\npid: 4821, tid: 4861, name: other  >>> a <<<\nbacktrace:\n  #00 pc 00005678  libmine.so\n")
	second := dropOf("second", stackIn("egret", "- 1000"))
	exports := map[string][]byte{"a request": []byte(requestFor(t, "libgeo.so", g.tombstone()))}
	for _, format := range []Format{Text, Markdown} {
		exports["one crash as "+string(format)] = exported(t, holding(log, g.drop()), ExportOptions{Format: format})
		exports["two crashes as "+string(format)] = exported(t, holding(log, second, g.drop()), ExportOptions{Format: format, Redact: true})
	}
	runs, longLine := regexp.MustCompile(`\n+`), regexp.MustCompile(`(?m)^(.{50,76}) +(\S.*)$`)
	for name, export := range exports {
		sent := "Hello,\n\n" + string(export) + "\nThanks\nA. Customer\n"
		want := essenceOf(reportOn(dropOf("mail", sent)))
		for how, mail := range map[string]string{
			"removed":                runs.ReplaceAllString(sent, "\n"),
			"doubled":                strings.ReplaceAll(sent, "\n\n", "\n\n\n"),
			"one after every line":   strings.ReplaceAll(sent, "\n", "\r\n\r\n"),
			"one between every two":  runs.ReplaceAllString(sent, "\n\n"),
			"quoted, and one after":  strings.ReplaceAll("> "+sent, "\n", "\n>\n> "),
			"wrapped, and removed":   runs.ReplaceAllString(longLine.ReplaceAllString(sent, "$1\n$2"), "\n"),
			"wrapped, and one after": strings.ReplaceAll(longLine.ReplaceAllString(sent, "$1\n$2"), "\n", "\n\n"),
		} {
			if strings.HasPrefix(how, "wrapped") && name != "a request" {
				continue
			}
			if diff := cmp.Diff(want, essenceOf(reportOn(dropOf("mail", mail)))); diff != "" || len(want) == 0 {
				t.Errorf("%s, %s (-sent +mailed)\n%s", name, how, diff)
			}
		}
	}
}

func TestALimitedAnswerKeepsTheKindOfCause(t *testing.T) {
	g := buildGeo(t)
	log := dropOf("log", g.log("==1==ERROR: AddressSanitizer: heap-use-after-free on address 0x6020000000f0 at pc 0x1 bp 0x1 sp 0x1\nREAD of size 4 at 0x6020000000f0 thread T0\n",
		func(n int, f geoFrame, _ uint64) string {
			return fmt.Sprintf("    #%d %#x  (/opt/libgeo.so+%#x) (BuildId: %s)", n, 0x7f0000000000+f.address, f.address, g.id)
		}))
	for _, question := range []ExportOptions{{Format: Bundle, Redact: true}, {Format: Text, Redact: true}, {Format: Request, Scope: crash.Scope{Modules: []string{"libgeo.so"}}}} {
		vendor := holding(dropOf("question", exported(t, holding(log), question)), g.drop())
		for withheld, scope := range map[string]crash.Scope{"source.cc": {NamesOnly: true}, "geo::": {Modules: []string{}}, "hush": {}} {
			answer := string(exported(t, vendor, ExportOptions{Format: Text, Redact: true, Scope: scope}))
			if !strings.HasPrefix(answer, "Crash: Use after free") || !strings.Contains(answer, "[use-after-free]") || strings.Contains(answer, withheld) {
				t.Errorf("a %s is answered for %+v with\n%s", question.Format, scope, answer)
			}
		}
	}
}

func TestARedactedJNINameStillPlacesItsFrame(t *testing.T) {
	library := fixture.AndroidLibrary(t, "libmap.so", `extern "C" int Java_org_hush_MapView_render(int *p) { return *p * 3; }`)
	start := strings.Fields(string(fixture.Run(t, "", "llvm-nm-19", "--defined-only", "--extern-only", library)))[0]
	address, _ := crash.ParseAddr(start)
	log := dropOf("log", fmt.Sprintf("/opt/libmap.so(Java_org_hush_MapView_render+0x4)[%#x]\n/opt/libother.so(+0x10)[0x7e0000000010]\n", 0x7f0000000004+address.Value))
	question := exported(t, holding(log), ExportOptions{Format: Text, Redact: true})
	if f := reportOn(dropOf("question", question), FromPath(library)).Crashes[0].Stacks[0].Frames[0]; f.Status != crash.Resolved || strings.Contains(string(question), "hush") {
		t.Errorf("got %s (%s) from\n%s", f.Status, f.Reason, question)
	}
}

func TestNobodyIsToldToRebuildWhatIsNotTheirs(t *testing.T) {
	g := buildGeo(t)
	bundle := dropOf("names.html", exported(t, holding(g.drop()), ExportOptions{Format: SymbolBundle, Scope: crash.Scope{NamesOnly: true}}))
	if reason := reportOn(bundle, dropOf("log", g.tombstone())).Libraries[0].Reason.Error(); !strings.Contains(reason, "Ask its maker") || strings.Contains(reason, "-g") {
		t.Errorf("got %q", reason)
	}
	if request := requestFor(t, "base.apk", strings.ReplaceAll(g.tombstone(), "lib/arm64/libgeo.so", "base.apk")); strings.Contains(request, "library base.apk") {
		t.Errorf("got\n%s", request)
	}
}

func TestAHashInAFolderIsNoCrash(t *testing.T) {
	for text, want := range map[string]int{"72d5e19\n": 0, "72d5e19a01c3\n155735a0bb12\n": 0, "0x4a48\n0x4b00\n": 1, "00004a48\n": 1} {
		folder := Drop{Name: "out", Sources: []files.Source{dropOf("out/REVISION", text).Sources[0]}}
		if got := len(reportOn(folder).Crashes); got != want {
			t.Errorf("%q gives %d crashes", text, got)
		}
	}
}
