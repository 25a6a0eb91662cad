package redact

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"epitaph/internal/crash"
	"epitaph/internal/export/schema"
	"epitaph/internal/input/logs"
	"epitaph/internal/message"
	"epitaph/internal/pipeline"
)

func reportOf(t *testing.T, log string) *crash.Report {
	t.Helper()
	r := &crash.Report{}
	if err := logs.Read(strings.NewReader(log), func(c *crash.Crash) bool { r.Crashes = append(r.Crashes, c); return true }); err != nil || len(r.Crashes) == 0 {
		t.Fatalf("read %d crashes: %v", len(r.Crashes), err)
	}
	return pipeline.Run(r.Crashes, nil, pipeline.Inputs{})
}

func TestThePackageNameDoesNotComeBackThroughAFrame(t *testing.T) {
	const header = "pid: 1, tid: 1, name: main  >>> org.fernway.atlas:remote <<<\nsignal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x0\n"
	for _, frame := range []string{
		"/data/app/org.fernway.atlas-1/oat/arm64/base.odex (org.fernway.atlas.Map.draw+12)",
		"/data/app/org.fernway.atlas-1/base.apk (offset 0x1000) (org.fernway.atlas.Map.draw+12)",
		"/data/app/org.fernway.atlas-1/oat/arm/base.odex (void org.fernway.atlas.Map.draw(int)+12)",
		"/data/app/org.fernway.atlas-1.apk (offset 0x1000)",
		"/data/dalvik-cache/arm/data@app@org.fernway.atlas-1@base.apk@classes.dex",
		"/memfd:jit-cache (deleted) (offset 0x2000000) (org.fernway.atlas.Map.draw+12)",
		"/memfd:fernway-buffer (deleted)",
		"/dev/ashmem/fernway-shared (deleted)",
		"/dev/ashmem/dalvik-classes.dex extracted in memory from /data/app/org.fernway.atlas-1/base.apk (deleted) (org.fernway.atlas.Map.draw+12)",
		"[anon:dalvik-classes.dex extracted in memory from /data/app/org.fernway.atlas-1/base.apk] (org.fernway.atlas.Map.draw+12)",
		"[anon:fernway arena]",
		"/memfd:cache/fernway (deleted) (offset 0x2000000) (org.fernway.atlas.Map.draw+12)",
		"/dmabuf:fernway",
		"/[anon:fernway]",
		"/data/app/a/libmap.so (draw+4) (/home/fernway/map.cc:3)",
		"/data/data/org.fernway.atlas/cache/org.fernway.atlas.blob",
		"/data/app/org.fernway.atlas-1/lib/arm64/libmap.so (run((lambda at /home/fernway/map.cc:3:1))+8)",
	} {
		for _, header := range []string{header, "signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x0\n"} {
			if strings.HasSuffix(frame, ".blob") && !strings.Contains(header, "fernway") {
				continue // with no package named, it is a base name like any other
			}
			r := reportOf(t, header+"backtrace:\n  #00 pc 0000000000001234  "+frame+"\n")
			if text := redactedJSON(t, r); strings.Contains(text, "fernway") {
				t.Errorf("%s gives\n%s", frame, text)
			}
		}
	}
}

func TestOtherToolsFramesGiveNothingAway(t *testing.T) {
	const asan = "==1==ERROR: AddressSanitizer: SEGV on unknown address 0x000000005ec0 (pc 0x7f0011111111 T0)\n"
	for log, stays := range map[string]string{
		asan + "    #0 0x7f0011111111 in use(char*) /home/fernway a/fernway b/use.cc:3:1\n":                     `"function":"use(char*)","symbol":"use(char*)","file":"use.cc"`,
		asan + "    #0 0x7f0011111111 in use(char*) C:\\fernway a\\use.cc:3\n":                                  `"function":"use(char*)"`,
		asan + "    #0 0x7f0011111111 in operator/(A, A) ../fernway a/use.cc:3\n":                               `"function":"operator/(A, A)"`,
		"* thread #1, stop reason = signal SIGSEGV\n  * frame #0: 0x00007f0012345a78 JIT(0x5ec0bbbb)`run + 3\n": `"function":"run"`,
		"# Crashlytics - Stack trace\n# Application: org.fernway.atlas\n# Platform: android\n\nCrashed: a : SIGSEGV  0x0000000000005ec0\n" +
			"#00 pc 0x2234 org.fernway.atlas (BuildId: 83ccc3e16543)\n": `"buildId":"83ccc3e16543"`,
		"signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x5ec0\nbacktrace:\n  #00 pc 00001234  libmap.so\n": "The fault address is low",
		"signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x38\nbacktrace:\n  #00 pc 00001234  libmap.so\n":   "The fault address is 0x38",
	} {
		if text := redactedJSON(t, reportOf(t, log)); strings.Contains(text, "fernway") || strings.Contains(text, "5ec0") || !strings.Contains(text, stays) {
			t.Errorf("%s gives\n%s", log, text)
		}
	}
}

func TestWhatSymbolizesStays(t *testing.T) {
	r := reportOf(t, `pid: 1, tid: 1, name: main  >>> org.gnome.Maps <<<
backtrace:
  #00 pc 00001234  /vendor/lib/android.hardware.graphics@2.0.so (hal::draw()+8)
  #01 pc 00002234  /opt/org.gnome.Maps (main.run+8)
  #02 pc 00003234  /data/app/a/split_config.arm64_v8a.apk (offset 0x4000)
  #03 pc 00004234  /system/framework/arm64/boot-framework.oat (android.os.Looper.loop+8)
  #04 pc 00000234  [vdso]
`)
	var got []string
	for f := range Report(r, nil).Crashes[0].Frames {
		got = append(got, f.Module+f.Path+"+"+f.Address.String()+f.MapOffset.String())
		for _, l := range f.Printed {
			got = append(got, l.Function)
		}
	}
	want := "android.hardware.graphics@2.0.so+0x1234 hal::draw() org.gnome.Maps+0x2234 main.run " +
		"split_config.arm64_v8a.apk+0x32340x4000 boot-framework.oat+0x4234 android.os.Looper.loop [vdso]+0x234"
	if strings.Join(got, " ") != want {
		t.Errorf("got %q", got)
	}
}

func TestAMessageIsWordedAgainFromItsPublicBlanks(t *testing.T) {
	failed := message.ExportSymbolsFailed.With(message.Args{message.Module: "libmap.so", message.Cause: "/home/me is full", "later": "secret"})
	r := &crash.Report{Crashes: []*crash.Crash{{Notes: []message.Message{failed, message.ReportSays.Quoting("secret")}}}}
	for want, keep := range map[string]Keep{
		"The symbols of libmap.so could not be written.":                   nil,
		"The symbols of libmap.so could not be written: /home/me is full.": {Files: true},
	} {
		if notes := Report(r, keep).Crashes[0].Notes; len(notes) != 1 || notes[0].Error() != want || notes[0].Args["later"] != nil {
			t.Errorf("got %+v, want %q", notes, want)
		}
	}
}

func TestVersion(t *testing.T) {
	for text, want := range map[string]string{"8.1.0": "8.1.0", "5.15.0-buildhost": "5.15.0", "Baklava": "Baklava", "Linux build-7": ""} {
		if got := version(text); got != want {
			t.Errorf("version(%q) = %q", text, got)
		}
	}
}

func TestParseKeep(t *testing.T) {
	if keep, err := ParseKeep([]string{"device", " log"}); err != nil || len(keep) != 2 || !keep[Device] || !keep[Log] {
		t.Errorf("got %v, %v", keep, err)
	}
	if _, err := ParseKeep([]string{"devices"}); err == nil || !strings.Contains(err.Error(), "threads, process") {
		t.Errorf("got %v", err)
	}
}

func redactedJSON(t *testing.T, r *crash.Report) string {
	t.Helper()
	var indented, compact bytes.Buffer
	if err := errors.Join(schema.Write(t.Context(), &indented, Report(r, nil)), json.Compact(&compact, indented.Bytes())); err != nil {
		t.Fatal(err)
	}
	return compact.String()
}
