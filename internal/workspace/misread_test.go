package workspace_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"epitaph/internal/blame"
	"epitaph/internal/crash"
	"epitaph/internal/export/schema"
	"epitaph/internal/fixture"
	"epitaph/internal/inflate"
	"epitaph/internal/redact"
	"epitaph/internal/render"
	"epitaph/internal/workspace"
)

// testdata/misread has logs that are easy to get wrong. Each is invented, after the source of the tool that prints it.
func misread(t *testing.T, name string) string {
	t.Helper()
	return string(fixture.Read(t, "testdata/misread/"+name+".txt"))
}

const exampleLibrary = exampleFolder + "libatlas.so"

// placesOf returns the innermost place of each of the crashed thread's frames that a file answered.
func placesOf(c *crash.Crash) string {
	var places []string
	for _, f := range c.CrashedStack().Frames {
		if f.Depth() == crash.TellsLine {
			places = append(places, f.Locations[0].ShortPlace())
		}
	}
	return strings.Join(places, " ")
}

func jsonOf(t *testing.T, r *crash.Report) string {
	t.Helper()
	var text strings.Builder
	if err := schema.Write(t.Context(), &text, r); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestLinesOfMisreadLogs(t *testing.T) {
	var want []string
	for _, chain := range fixture.Symbolize(t, exampleLibrary, []uint64{0x43dc, 0x442c, 0x4490}) {
		want = append(want, fmt.Sprintf("%s:%d", filepath.Base(chain[0].File), chain[0].Line))
	}
	asReturns := strings.NewReplacer("442c", "4430", "4490", "4494", "c42c", "c430", "c490", "c494", "606636", "606640")
	crashlytics := "Crashed: Thread: SIGSEGV 0x10\n#00 pc 0x43dc libatlas.so\n#01 pc 0x442c libatlas.so\n#02 pc 0x4490 libatlas.so\n"
	unity := "java.lang.Error: FATAL EXCEPTION [UnityMain]\n at libatlas.0x43dc(Native Method)\n at libatlas.0x442c(Native Method)\n at libatlas.0x4490(Native Method)\n"
	for name, c := range map[string]struct {
		log    string
		frames int
	}{
		"Sentry with images":             {misread(t, "sentry-android-images"), 3},
		"Sentry":                         {misread(t, "sentry-android"), 3},
		"Sentry with return addresses":   {asReturns.Replace(misread(t, "sentry-android-images")), 3},
		"Sentry that names no system":    {strings.Replace(misread(t, "sentry-android"), "OS Version: Android 14 (AB1C)\n", "", 1), 3},
		"Crashlytics":                    {crashlytics, 3},
		"Crashlytics that does not step": {asReturns.Replace(crashlytics), 3},
		"Unity that does not step":       {asReturns.Replace(unity), 3},
		"under a trampoline":             {misread(t, "under-trampoline"), 2},
		"a guest thread":                 {misread(t, "guest"), 3},
		"a merged library":               {misread(t, "harmony-origin"), 2},
	} {
		crashes := explainLog(t, c.log, exampleLibrary).Crashes
		if got, want := placesOf(crashes[0]), strings.Join(want[:c.frames], " "); got != want || len(crashes) != 1 {
			t.Errorf("%s: %d crashes, with the lines %q, want %q", name, len(crashes), got, want)
		}
	}
}

func TestFramesOfMisreadLogs(t *testing.T) {
	frames := func(name string, paths ...string) []crash.Frame {
		return explainLog(t, misread(t, name), paths...).Crashes[0].CrashedStack().Frames
	}
	if f := frames("under-trampoline", exampleLibrary)[4]; f.FileAddress != crash.At(0x43dc) || f.Address != crash.At(0x43d8) {
		t.Errorf("the interrupted frame is printed at %v and looked up at %v", f.Address, f.FileAddress)
	}
	if slices.ContainsFunc(frames("stackwalk-rust")[1:], func(f crash.Frame) bool { return f.Role != crash.Call }) {
		t.Error("rust-minidump's callers would be stepped back twice")
	}
	if at := frames("thumb", "testdata/misread/thumb.sym")[0].Locations[0]; at.Function != "second_fn" || at.Offset != crash.At(0) {
		t.Errorf("a Thumb function's first instruction is %+v", at)
	}
	if module := frames("harmony-origin")[0].Module; module != "libatlas.so" {
		t.Errorf("a merged library is called %q", module)
	}
	if text := jsonOf(t, redact.Report(explainLog(t, misread(t, "package-as-module")), nil)); strings.Contains(text, "fernway") {
		t.Errorf("the package is left in:\n%s", text)
	}
	crashes := explainLog(t, misread(t, "harmony-headless-threads")).Crashes
	if c := crashes[0]; len(crashes) != 1 || c.OS != "HarmonyOS" || len(c.Stacks) != 2 || hasCrashed(c) {
		t.Errorf("%d crashes, the first on %s with %+v", len(crashes), c.OS, c.Stacks)
	}
	wrapped := misread(t, "ascend-terminal-wrapped")
	whole := strings.NewReplacer(",\n", ", ", "\n", "").Replace(wrapped)
	if got, want := explainLog(t, wrapped).Crashes[0].Stacks[0], explainLog(t, whole).Crashes[0].Stacks[0]; fmt.Sprint(got.Core, got.Registers) != fmt.Sprint(want.Core, want.Registers) || len(got.Registers) < 6 {
		t.Errorf("wrapped, the core is %+v with %v, and whole %+v with %v", got.Core, got.Registers, want.Core, want.Registers)
	}
}

func hasCrashed(c *crash.Crash) bool {
	return slices.ContainsFunc(c.Stacks, func(s crash.Stack) bool { return s.Crashed })
}

func TestCausesOfMisreadLogs(t *testing.T) {
	for _, f := range []fault{
		{"mte-multi", "use-after-free", "freed in|less likely cause ([MTE]: Buffer Overflow"},
		{"sysmalloc", "heap-corruption", "in main"},
		{"trampoline-first-libc", "signal", "illegal instruction in Kites.x86_64|!libc.so"},
		{"trampoline-first-unity", "null-dereference", "in ferry_board|!__sigaction"},
		{"crashlytics-libbase-abort", "abort", "ART, the Java runtime, aborted, from a call in libgeo-jni.so+0x8db98|!libbase"},
		{"paddle-handler-frames", "null-dereference", "place of the fault is unknown|!paddle::"},
		{"node-abort-blamed", "abort", "assertion failed in quill::Pool::Start"},
		{"oom-unnamed", "out-of-memory", "in quill::Rows::Append|heap limit"},
		{"message-above-stack", "error", "in quill::Work::finished|CUDA error: an illegal memory access"},
		{"mono-signal-after-stack", "abort", "assertion failed|page->owner != 0|SIGABRT"},
	} {
		f.check(t, misread(t, f.mode), exampleLibrary)
	}
	fault{"glibc 2.36", "heap-corruption", "in main"}.check(t, strings.Replace(misread(t, "sysmalloc"), "malloc.c:2599 (sysmalloc): assertion failed:", "malloc assertion failure in sysmalloc:", 1))
	for _, l := range explainLog(t, misread(t, "crashlytics-libbase-abort")).Libraries {
		if (l.Owner == "") != (l.Module == "libgeo-jni.so") {
			t.Errorf("%s is owned by %q", l.Module, l.Owner)
		}
	}
}

func TestCausesThatALogOnlySuggests(t *testing.T) {
	glog := func(address string) string {
		return "*** SIGSEGV (@" + address + ") received by PID 4417 (TID 0x7f31a2c5b740) from PID 0; stack trace: ***\n    @ 0x7f3a19062733 (unknown)\n    @ 0x7f39d86cf9e1 quill::fold()\n"
	}
	tombstone := func(lines, path string) string {
		return "*** *** *** *** *** *** *** ***\npid: 4, tid: 4, name: a  >>> a <<<\n" + lines + "\nbacktrace:\n #00 pc 00001010  " + path + "\n #01 pc 00001110  " + path + "\n"
	}
	const null = "signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x8"
	for log, f := range map[string]fault{
		glog("0x3e800001a2c"): {"a user's kill", "signal", "from kill or raise|!null"},
		glog("0x1a2b"):        {"root's kill", "signal", "likely received|!null"},
		glog("0x18"):          {"a field", "null-dereference", "!kill"},
		tombstone("signal 6 (SIGABRT), code -1 (SI_QUEUE), fault addr --------\nAbort message: 'Scudo ERROR: internal map failure (NO MEMORY) requesting 4KB'", "/data/app/a/liba.so"): {"Scudo", "out-of-memory", "map failure"},
		tombstone(null, "/data/app/a/liba.so"): {"no symbols", "null-dereference", "Add liba.so with symbols|!where the pointer is set"},
		`Program received signal SIGSEGV, Segmentation fault.
#0  0x00007ffff7e0e1d8 in ?? () from /lib/x86_64-linux-gnu/libc.so.6
#1  0x00007ffff79d8197 in ?? () from /usr/lib/python3.11/lib-dynload/_ctypes.cpython-311-x86_64-linux-gnu.so
#2  0x00007ffff79b6b0d in ffi_call () from /lib/x86_64-linux-gnu/libffi.so.8
#3  0x0000000000517fc3 in _PyObject_MakeTpCall ()
#4  0x0000000000647d97 in ?? ()
`: {"ctypes", "signal", "from a call in _ctypes|!_PyObject"},
		`----- pid 41 at 2025-01-02 03:04:05 -----
"main" prio=5 tid=1 Native
  native: #00 pc 000000000004c35c  /apex/com.android.runtime/lib64/bionic/libc.so (syscall+28)
  native: #01 pc 00000000001b07ac  /apex/com.android.art/lib64/libart.so (art::ConditionVariable::WaitHoldingLocks(art::Thread*)+148)
  native: #02 pc 0000000000001010  /data/app/a/liba.so (tile::trim()+8)
`: {"a condition variable", "anr", "to wake it|!busy"},
	} {
		f.check(t, log)
	}
	for path, want := range map[string]bool{"/data/app/a/liba.so": true, "/data/local/tmp/liba.so": false} {
		if advice := explainLog(t, tombstone(null, path)).Libraries[0].Reason.Error(); strings.Contains(advice, "Gradle") != want {
			t.Errorf("for %s: %s", path, advice)
		}
	}
}

func TestGroupsPartCausesAndPutBystandersLast(t *testing.T) {
	var log strings.Builder
	for pid, address := range []string{"0x8", "0x7b00001000", "0x10"} {
		fmt.Fprintf(&log, "*** *** *** *** *** *** *** ***\npid: 1%d, tid: 4, name: a  >>> a <<<\nsignal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr %s\n"+
			"backtrace:\n #00 pc 00001010  /data/app/a/liba.so (fold+8)\n", pid, address)
	}
	if groups := explainLog(t, log.String()).Groups; len(groups) != 2 || groups[0].Signature == groups[1].Signature || !slices.Equal(groups[0].Crashes, []int{0, 2}) {
		t.Errorf("two causes in one function give %+v", groups)
	}

	log.Reset()
	const idle = "at android.os.MessageQueue.nativePollOnce(Native method)"
	for pid, process := range [][2]string{
		{"system_server", idle}, {"com.android.phone", idle},
		{"org.fernway.atlas", "at org.fernway.Tiles.trim(Tiles.java:8)\n  - waiting to lock <0x0a> (a X) held by thread 2"},
	} {
		fmt.Fprintf(&log, "----- pid 1%d at 2025-01-02 03:04:05 -----\nCmd line: %s\n\n\"main\" prio=5 tid=1 Native\n  %s\n\n----- end 1%[1]d -----\n", pid, process[0], process[1])
	}
	r := explainLog(t, log.String())
	if first := r.Crashes[r.Groups[0].Crashes[0]]; first.Process != "org.fernway.atlas" || slices.ContainsFunc(r.Crashes, hasCrashed) {
		t.Errorf("the first group is that of %s, or a thread is marked as crashed", first.Process)
	}
}

func TestEachStackOfAnANRHasARowOfItsOwn(t *testing.T) {
	var log strings.Builder
	for pid, caller := range []string{"org.fernway.Map.draw(Map.java:3)", "org.fernway.Map.zoom(Map.java:9)", "org.fernway.Map.draw(Map.java:3)"} {
		fmt.Fprintf(&log, "----- pid 1%d at 2025-01-02 03:04:05 -----\nCmd line: org.fernway\n\n\"main\" prio=5 tid=1 Sleeping\n  at java.lang.Thread.sleep(Native method)\n"+
			"  at org.fernway.Tiles.trim(Tiles.java:8)\n  at %s\n\n----- end 1%[1]d -----\n", pid, caller)
	}
	r := explainLog(t, log.String())
	if labels := render.RowLabels(t.Context(), r); len(r.Groups) != 2 || labels[r.Groups[0].Signature] == labels[r.Groups[1].Signature] {
		t.Errorf("the groups %+v have the rows %q", r.Groups, labels)
	}
}

func TestTheCoreWithAnErrorLeads(t *testing.T) {
	waited, failed := &crash.Core{Cause: crash.TimeoutOrTrap}, &crash.Core{Unit: "MTE", Cause: crash.BadAddress}
	c := &crash.Crash{Stacks: []crash.Stack{{Crashed: true, Core: waited}, {Crashed: true, Core: failed}}}
	if c.CrashedStack().Core != failed {
		t.Error("the core that only timed out leads")
	}
}

func TestASourceFileIsNamedOrItsAbsenceExplained(t *testing.T) {
	report := func(name string) *crash.Report {
		w := workspace.New(inflate.Native, nil)
		w.Add(workspace.FromPath(exampleLibrary), workspace.FromPath(exampleFolder+"tombstone.txt"), dropOf(name, []byte(strings.Repeat("int sample;\n", 40))))
		return w.Report(crash.Choices{})
	}
	for name, byName := range map[string]bool{"third_party/audio/ring.h": true, "atlas/src/ring.h": false} {
		r := report(name)
		if s := blame.Location(r.Crashes[0].Stacks[0].Frames[0].Locations).Snippet; s == nil || s.File != name || s.ByName != byName || len(r.Problems) > 0 {
			t.Errorf("%s is shown as %+v, with the problems %v", name, s, r.Problems)
		}
	}
	if text := jsonOf(t, report("audio/mixer.h")); !strings.Contains(text, "audio/mixer.h gave no source lines: it has no file named ring.h") {
		t.Errorf("the JSON lacks the problem:\n%s", text)
	}
}
