package workspace

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/platform"
	"epitaph/internal/redact"
)

const marker = "hushmark"

// withMarkers returns a log with the marker in each package, folder, thread name and message that its crashes have.
func withMarkers(log string, crashes []*crash.Crash) string {
	marked := map[string]string{}
	mark := func(text string, at int) {
		if len(text) >= 5 && !strings.Contains(text, "\n") {
			marked[text] = text[:at] + marker + text[at:]
		}
	}
	markFolder := func(path string) {
		// The first folders say whose a module is, and the last its ABI.
		if parts := strings.Split(path, "/"); len(parts) > 3 {
			mark(strings.Join(parts[:len(parts)-1], "/")+"/", len(strings.Join(parts[:len(parts)-1], "/")))
		}
	}
	for _, c := range crashes {
		if pkg, _, _ := strings.Cut(c.Process, ":"); platform.IsPackageName(pkg) {
			mark(pkg, len(pkg))
			jni := "Java_" + strings.ReplaceAll(pkg, ".", "_")
			mark(jni, len(jni))
		}
		for line := range strings.Lines(c.Message) {
			line = strings.TrimSpace(line)
			if thrown := c.Findings[0].Message.Arg(message.OtherFunc); thrown == "" || !strings.HasSuffix(line, thrown) { // the type of a C++ exception is code, as a function's name is
				mark(line, strings.LastIndexByte(line, ' ')+1)
			}
		}
		for _, stack := range c.Stacks {
			// A thread that is named after its program is marked as a thread alone.
			for _, quotes := range []string{`"%"`, `'%'`, "name: % ", "Name:%"} {
				if stack.Title != "main" && stack.Title != "" {
					mark(strings.Replace(quotes, "%", stack.Title, 1), strings.Index(quotes, "%"))
				}
			}
		}
		for f := range c.Frames {
			markFolder(f.Path)
			for _, l := range f.Printed {
				// Swift's compiler puts the reason for a trap in a function's name, and that is code.
				maps.DeleteFunc(marked, func(text, _ string) bool {
					return strings.HasPrefix(l.Function, "Swift runtime") && strings.Contains(l.Function, text)
				})
				markFolder(l.File)
			}
		}
	}
	var pairs []string
	for _, text := range slices.Backward(slices.Sorted(maps.Keys(marked))) { // the longer of two that start alike comes first
		pairs = append(pairs, text, marked[text])
	}
	return strings.NewReplacer(pairs...).Replace(log)
}

func TestAMarkerInAnySampleIsInNoRedactedExport(t *testing.T) {
	samples, _ := filepath.Glob("../input/logs/testdata/*.txt")
	nested, _ := filepath.Glob("../input/logs/testdata/*/*.txt")
	leak, marked := regexp.MustCompile(`.{0,60}`+marker+`.{0,40}`), 0
	for _, sample := range append(samples, nested...) {
		log, err := os.ReadFile(sample)
		if err != nil {
			t.Fatal(err)
		}
		w := holding(dropOf(marker+".txt", withMarkers(string(log), reportOn(dropOf("log", log)).Crashes)))
		r := w.Report(crash.Choices{})
		if len(r.Crashes) == 0 {
			continue
		}
		if slices.ContainsFunc(r.Crashes, func(c *crash.Crash) bool { return strings.Contains(c.Log, marker) }) {
			marked++
		}
		// A bundle carries the JSON, as the HTML does.
		all := []ExportOptions{{Format: Text}, {Format: Markdown}, {Format: HTML}}
		if i := slices.IndexFunc(r.Libraries, func(l crash.Library) bool { return l.Module != "" }); i >= 0 {
			all = append(all, ExportOptions{Format: Request, Scope: crash.Scope{Modules: []string{r.Libraries[i].Key}}})
		}
		for _, options := range all {
			options.Redact = true
			if content := string(unpacked(exported(t, w, options))); strings.Contains(content, marker) {
				t.Errorf("%s as %s holds %q", filepath.Base(sample), options.Format, leak.FindString(content))
			}
		}
		for _, c := range redact.Report(r, nil).Crashes {
			for _, sentence := range slices.Concat(c.Notes, c.Findings[0].Evidence, []message.Message{c.Findings[0].Message}) {
				if text := sentence.Error(); !strings.HasSuffix(text, ".") {
					t.Errorf("%s: the redacted sentence %q stops short", filepath.Base(sample), text)
				}
			}
		}
	}
	if marked < 80 {
		t.Errorf("only %d samples took a marker", marked)
	}
}

func TestAPackageIsKnownByItsFormAlone(t *testing.T) {
	logs := []string{
		"Crashed: Thread: SIGSEGV  0x0000000000000000\n#00 pc 0x52894 libc.so (BuildId: 8ebce97d)\n#01 pc 0x1158b8 org.hush.atlas (BuildId: 83ccc3e16542c80b)\n",
		"Crashed: Thread: SIGSEGV  0x0000000000000000\n#00 pc 0x1158b8 com.sony.hush:remote (BuildId: 83ccc3e16542c80b)\n",
		"Thread 0 Crashed:\n0   org.hush.atlas                  0x7a1c2f58b8        <unknown> + 524457523384\n1   libc.so                         0x7b1c2f58b8        abort + 168\n",
	}
	for _, module := range []string{"/data/user/0/a/plugin.zip", "/data/app/a/base.dm", "/proc/self/fd/87", "<unknown>", "/data/a/org.hush.plugin.zip"} {
		for _, method := range []string{"org.hush.Cart.pay+12", "void org.hush.Cart$1.pay(int)+12", "hush.b.c+4", "Hush.pay+2"} {
			logs = append(logs, "signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x0\nbacktrace:\n  #00 pc 00001234  "+module+" ("+method+")\n")
		}
	}
	logs = append(logs,
		"backtrace:\n  #00 pc 00001234  /data/app/a/libmap.so (Java_org_hush_atlas_MapView_render+12)\n",
		"backtrace:\n  #00 pc 00001234  /data/app/a/libmap.so (_ZZ34Java_org_hush_atlas_MapView_renderENK3$_0clEv+12)\n",
		"#0  0x00007f0012345678 in Java_org_hush_MapView_render (env=0x1) at jni/org_hush_MapView.cpp:12\n",
	)
	for _, log := range logs {
		w := holding(dropOf("log", log))
		for _, format := range []Format{Text, JSON} {
			if text := string(exported(t, w, ExportOptions{Format: format, Redact: true})); strings.Contains(strings.ToLower(text), "hush") {
				t.Errorf("%s gives\n%s", log, text)
			}
		}
	}
	kept := exported(t, holding(dropOf("log", logs[len(logs)-1])), ExportOptions{Format: Text, Redact: true, Keep: redact.Keep{redact.Java: true}})
	if !strings.Contains(string(kept), "Java_org_hush_MapView_render") {
		t.Errorf("with Java names kept, got\n%s", kept)
	}
}

func TestNamesOnlyHoldsBackWhatTheLogItselfHas(t *testing.T) {
	for _, log := range []string{
		`==1==ERROR: AddressSanitizer: heap-use-after-free on address 0x6020000000f0 at pc 0x7f0011111111 bp 0x1 sp 0x1
READ of size 4 at 0x6020000000f0 thread T0
    #0 0x7f0011111111 in hush_inlined() /src/hush.h:3:1
    #1 0x7f0011111111 in hush_middle() /src/hush.h:13:1
    #2 0x7f0011111111 in outer() /src/hush.cc:9:1
    #3 0x7f0011112222 in main /src/hush.cc:20:1
`, `Program received signal SIGSEGV, Segmentation fault.
#0  0x00007f0011111111 in hush_inlined () at hush.h:3
#1  hush_middle () at hush.h:13
#2  outer () at hush.cc:9
#3  0x00007f0011112222 in main () at hush.cc:20
`,
	} {
		for _, options := range []ExportOptions{{Format: Text, Redact: true}, {Format: JSON, Redact: true}, {Format: JSON}} {
			options.Scope.NamesOnly = true
			answer := string(exported(t, holding(dropOf("log", log)), options))
			if strings.Contains(answer, "hush") || !strings.Contains(answer, "outer") || !strings.Contains(answer, "main") {
				t.Errorf("got\n%s", answer)
			}
			if crashes := reportOn(dropOf("log", log), dropOf("answer", answer)).Crashes; len(crashes) != 1 {
				t.Errorf("beside its log, this makes %d crashes:\n%s", len(crashes), answer)
			}
		}
	}
}
