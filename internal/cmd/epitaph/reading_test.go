package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"epitaph/internal/fixture"
)

const skiffSource = `extern "C" {
__attribute__((noinline)) int bail(int *water) { return *water + RELEASE; }
__attribute__((noinline)) int row(int *water) { return bail(water) + 1; }
}`

// skiff builds one release of a library, and returns its path and a tombstone that stops in bail, on line 2.
func skiff(t *testing.T, release int) (path, log string) {
	t.Helper()
	path = fixture.AndroidLibrary(t, "libskiff.so", skiffSource, fmt.Sprint("-DRELEASE=", release))
	address := regexp.MustCompile(`(\w+) T bail`).FindSubmatch(fixture.Run(t, "", "llvm-nm-19", path))[1]
	return path, fmt.Sprintf("ABI: 'arm64'\npid: %[1]d, tid: %[1]d, name: main  >>> skiff <<<\nsignal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x0\n"+
		"backtrace:\n  #00 pc %s  /data/app/lib/arm64/libskiff.so (BuildId: %s)\n", 100+release, address, fixture.BuildID(t, path))
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in\n%s", part, text)
		}
	}
}

func TestShortFitsOneScreen(t *testing.T) {
	log := string(fixture.Read(t, exampleLog))
	second := regexp.MustCompile(`(?m)^ *#01 (.*\n)`).FindStringSubmatchIndex(log)
	recursion := log[:second[0]]
	for i := range 250 {
		recursion += fmt.Sprintf("      #%02d %s", i+1, log[second[2]:second[3]])
	}
	for name, o := range map[string]outcome{
		"with sources": epitaph("", "--format=short", filepath.Dir(exampleLog)),
		"no symbols":   epitaph(log, "--format=short"),
		"recursion":    epitaph(recursion, "--format=short", exampleLibrary),
	} {
		lines := strings.Split(strings.TrimSuffix(o.stdout, "\n"), "\n")
		for _, line := range lines {
			if utf8.RuneCountInString(line) > 80 || strings.Contains(line, "call site") {
				t.Errorf("%s: %q", name, line)
			}
		}
		if len(lines) > 30 || !strings.Contains(lines[len(lines)-1], "--format text") || !strings.HasPrefix(lines[0], "SIGSEGV") {
			t.Errorf("%s:\n%s", name, o.stdout)
		}
		if name == "no symbols" && strings.Count(o.stdout, "No file was given") > 1 {
			t.Errorf("advice is repeated in\n%s", o.stdout)
		}
	}
	wantAll(t, epitaph("", "--format=short", filepath.Dir(exampleLog)).stdout, "ring.h:", " | ", "inlined")
}

func TestListNamesEachCrashsRelease(t *testing.T) {
	dir := t.TempDir()
	for i, version := range []string{"2.8.0", "2.9.1", "3.0.0"} {
		path, log := skiff(t, i+1)
		fixture.Write(t, dir, "rel/"+version+"/arm64-v8a/libskiff.so", fixture.Read(t, path))
		if i < 2 {
			fixture.Write(t, dir, fmt.Sprint("tickets/", i), log)
		}
	}
	t.Chdir(dir)
	want := regexp.MustCompile(`^tickets/0 +Null.* bail source.cc:2 +2.8.0\ntickets/1 .* 2.9.1\n\n2x .* 2.8.0 \(1\), 2.9.1 \(1\)\n$`)
	if o := epitaph("", "--format=list", "tickets", "rel"); !want.MatchString(o.stdout) {
		t.Errorf("got\n%s", o.stdout)
	}
	wantAll(t, epitaph("", "--format=json", "tickets/1", "rel").stdout, `"release": "2.9.1"`)
	if o := epitaph("", "--format=json", "--redact", "tickets", "rel"); strings.Contains(o.stdout, "2.9.1") {
		t.Errorf("a folder's name is in\n%s", o.stdout)
	}
	if lines := strings.Split(epitaph("", "--format=jsonl", "tickets", "rel").stdout, "\n"); len(lines) != 3 || framesOf(t, outcome{stdout: lines[1]})[0].Status != "resolved" {
		t.Errorf("got %q", lines)
	}
}

func TestFindsSymbolsOnThisMachine(t *testing.T) {
	path, log := skiff(t, 1)
	other, _ := skiff(t, 2)
	id, store, cache := fixture.BuildID(t, path), t.TempDir(), t.TempDir()
	fixture.Write(t, store, "deep/renamed", fixture.Read(t, path))
	fixture.Write(t, cache, id+"/debuginfo", fixture.Read(t, path))
	at := func(path string) string { return strings.Replace(log, "/data/app/lib/arm64/libskiff.so", path, 1) }
	withoutID := regexp.MustCompile(` \(BuildId.*`).ReplaceAllString(at(path), "")
	for name, c := range map[string]struct{ log, folders, cache, flag, found string }{
		"by its path":         {log: at(path), found: "by the module's path"},
		"in a folder":         {log: log, folders: "/absent:" + store, found: "EPITAPH_SYMBOLS"},
		"in the cache":        {log: log, cache: cache, found: "debuginfod"},
		"another build":       {log: at(other), folders: filepath.Dir(other)},
		"with no id to go by": {log: withoutID, folders: store},
		"--no-system":         {log: at(path), folders: store, flag: "--no-system"},
		"--redact":            {log: at(path), folders: store, flag: "--redact"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("EPITAPH_SYMBOLS", c.folders)
			t.Setenv("DEBUGINFOD_CACHE_PATH", c.cache)
			o := epitaph(c.log, strings.Fields("--format=json - "+c.flag)...)
			if got := framesOf(t, o)[0].Status; got != map[bool]string{true: "resolved", false: "missing"}[c.found != ""] {
				t.Errorf("the frame is %s", got)
			}
			wantAll(t, o.stdout, c.found)
		})
	}
	t.Run("for one crash and not for the next", func(t *testing.T) {
		if o := epitaph(at(path)+"\n"+strings.ReplaceAll(withoutID, "101", "7"), "--format=json"); strings.Count(o.stdout, `"symbol": "bail"`) != 1 || !strings.Contains(o.stdout, `"missing"`) {
			t.Errorf("got\n%s", o.stdout)
		}
	})
}

func TestReadsDebianPackages(t *testing.T) {
	path, log := skiff(t, 1)
	dir := t.TempDir()
	fixture.Write(t, dir, "p/DEBIAN/control", "Package: skiff-dbgsym\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: symbols\n")
	fixture.Write(t, dir, "p/usr/lib/debug/.build-id/ab/cd.debug", fixture.Read(t, path))
	fixture.Write(t, dir, "p/usr/share/doc/changelog", strings.ReplaceAll(log, "101", "9"))
	fixture.Run(t, dir, "chmod", "-R", "u=rwX,go=rX", "p")
	for _, compression := range []string{"xz", "zstd", "gzip", "none"} {
		fixture.Run(t, dir, "dpkg-deb", "-Z"+compression, "-b", "p", "p.ddeb")
		if o := epitaph(log, "--format=json", "-", filepath.Join(dir, "p.ddeb")); framesOf(t, o)[0].Status != "resolved" || o.stderr != "" {
			t.Errorf("%s: %+v", compression, o)
		}
	}
	for _, size := range []int{40, 200, 3000} {
		cut := fixture.Write(t, dir, "cut.deb", fixture.Read(t, filepath.Join(dir, "p.ddeb"))[:size])
		wantAll(t, epitaph(log, "-", cut).stderr, "cut.deb")
	}
}

func TestAddressesAndPipesNeedNoDash(t *testing.T) {
	path, log := skiff(t, 1)
	address := strings.TrimLeft(regexp.MustCompile(`pc (\w+)`).FindStringSubmatch(log)[1], "0")
	for _, o := range []outcome{
		epitaph(log, "--format=json", path), epitaph("", "--format=json", path, "0x"+address), epitaph("", "--format=json", path, address, "4400"),
	} {
		if frame := framesOf(t, o)[0]; frame.Status != "resolved" || frame.Locations[0].Line != 2 {
			t.Errorf("got %+v", frame)
		}
	}
	for _, list := range []string{"4400 442c", "4400\n442c\n", "4400\n4410\n"} {
		if frames := framesOf(t, epitaph(list, "--format=json", "-", path)); len(frames) != 2 || frames[0].Address != "0x4400" {
			t.Errorf("%q gives %+v", list, frames)
		}
	}
}

func TestStrict(t *testing.T) {
	path, log := skiff(t, 1)
	log += "  #01 pc 0000000000054f10  /apex/com.android.runtime/lib64/bionic/libc.so (__start_thread+64)\n"
	for want, calls := range map[int][][]string{0: {{"-", path}, {"-sym", path}}, 3: {{"-"}, {"-", path, "absent.so"}, {"-sym", exampleLibrary}}} {
		for _, args := range calls {
			if o := epitaph(log, append(args, "--strict")...); o.status != want || o.stdout == "" {
				t.Errorf("%q: %+v", args, o)
			}
		}
	}
}

func TestOutputNeverReplacesAnInput(t *testing.T) {
	dir, log := t.TempDir(), fixture.Read(t, exampleLog)
	path, result := fixture.Write(t, dir, "tombstone", log), filepath.Join(dir, "result.txt")
	if err := os.Symlink(path, path+".link"); err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{{path, "-o", path}, {dir, "-o", path}, {path, "-o", path + ".link"}} {
		if o := epitaph("", args...); o.status != 2 || !strings.Contains(o.stderr, "is an input") || string(fixture.Read(t, path)) != string(log) {
			t.Errorf("%q: %+v", args, o)
		}
	}
	for range 2 {
		if o := epitaph("", dir, "-o", result); o.status != 0 {
			t.Errorf("an earlier result was not replaced: %+v", o)
		}
	}
	appended, err := os.OpenFile(fixture.Write(t, t.TempDir(), "all", "earlier\n"), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer appended.Close()
	for _, stdout := range []io.Writer{appended, io.Discard} {
		runAs("epitaph", []string{path, "-o", fmt.Sprint("/dev/fd/", appended.Fd())}, nil, stdout, io.Discard)
	}
	if got := string(fixture.Read(t, appended.Name())); !strings.HasPrefix(got, "earlier\n") || strings.Count(got, "(Epitaph report)") != 2 {
		t.Errorf("the file holds\n%s", got)
	}
}

func TestFollowingToAFullDiskFails(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer full.Close()
	var stderr strings.Builder
	if status := runAs("epitaph", []string{"-sym", exampleLibrary}, strings.NewReader(string(fixture.Read(t, exampleLog))), full, &stderr); status != 2 {
		t.Errorf("the status is %d", status)
	}
	wantAll(t, stderr.String(), "no space")
}

func logcat(log string) (text string) {
	for line := range strings.Lines(log) {
		text += "05-19 14:22:08.417  5102  5102 F DEBUG   : " + line
	}
	return text + "05-19 14:22:08.502   640   640 E tombstoned: Tombstone written to: tombstone_03\n"
}

func TestFollowingSeesARebuild(t *testing.T) {
	input, feed := io.Pipe()
	printed, output := io.Pipe()
	defer feed.Close()
	dir, reports := t.TempDir(), json.NewDecoder(printed)
	for release := range 2 {
		path, log := skiff(t, release+1)
		fixture.Write(t, dir, "libskiff.so", fixture.Read(t, path))
		if release == 0 {
			go runAs("epitaph", []string{"-sym", dir, "--format=jsonl"}, input, output, io.Discard)
		}
		fmt.Fprint(feed, logcat(log))
		var report json.RawMessage
		if err := reports.Decode(&report); err != nil || framesOf(t, outcome{stdout: string(report)})[0].Status != "resolved" {
			t.Fatalf("release %d: %v: %s", release, err, report)
		}
	}
}

func TestPassingThroughTakesAJavaCrashsLines(t *testing.T) {
	const logged, foreign, after = "W System.err: java.io.IOException: merely logged", "I ActivityManager: Showing crash dialog", "E AndroidRuntime: leaving"
	log := string(fixture.Read(t, "../../retrace/testdata/logcat.txt")) + "05-19 14:22:08.418  4821  4821 " + after + "\n"
	o := epitaph(log, "-sym", exampleLibrary, "--pass-through")
	for text, want := range map[string]int{logged: 1, foreign: 1, after: 1, "E AndroidRuntime": 1, "MapActivity.onCreate(": 1, "Crash: Java": 1} {
		if got := strings.Count(o.stdout, text); got != want {
			t.Errorf("%q is there %d times, want %d:\n%s", text, got, want, o.stdout)
		}
	}
}

func TestPassingThroughKeepsTheOtherLines(t *testing.T) {
	const before, after = "05-19 14:22:08.001   77   77 I App: \x1b[1mstarting\x1b[0m\n\nbacktrace:\n", "05-19 14:22:09.001   77   77 I App: again\n"
	o := epitaph(before+logcat(string(fixture.Read(t, exampleLog)))+after, "-sym", exampleLibrary, "--pass-through")
	if !strings.HasPrefix(o.stdout, before) || !strings.HasSuffix(o.stdout, after) || strings.Contains(o.stdout, "#00 pc") || !strings.Contains(o.stdout, "ring.h:") {
		t.Errorf("got\n%s", o.stdout)
	}
}
