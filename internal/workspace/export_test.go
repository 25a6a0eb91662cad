package workspace

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"epitaph/internal/crash"
	"epitaph/internal/fixture"
	"epitaph/internal/redact"
)

// eachExport runs check on an export in each format, redacted and not.
func eachExport(t *testing.T, w *Workspace, formats []Format, check func(t *testing.T, export Drop)) {
	t.Helper()
	for _, format := range formats {
		for _, redacted := range []bool{false, true} {
			t.Run(fmt.Sprint(format, " redacted=", redacted), func(t *testing.T) {
				content := exported(t, w, ExportOptions{Format: format, Redact: redacted})
				if check(t, dropOf("export", content)); t.Failed() && !format.IsPage() {
					t.Logf("%s", content)
				}
			})
		}
	}
}

func TestEveryExportSymbolizesToTheSameLines(t *testing.T) {
	const base = 0x7f1234560000
	g, unnamed := buildGeo(t), buildGeo(t, "-Wl,--build-id=none")
	gdb := g.log("Program received signal SIGSEGV, Segmentation fault.\n", func(n int, f geoFrame, back uint64) string {
		return fmt.Sprintf("#%d  0x%016x in %s () from /opt/geo/libgeo.so", n, base+f.address+back, f.function)
	})
	for name, test := range map[string]struct {
		geo
		log string
	}{
		"tombstone": {g, g.tombstone()},
		"Android 10 file offsets": {unnamed, unnamed.log("Build fingerprint: 'acme/heron/heron:10/A/1:user/release-keys'\nbacktrace:\n", func(n int, f geoFrame, _ uint64) string {
			return fmt.Sprintf("  #%02d pc %016x  /data/app/a/libgeo.so", n, f.address-unnamed.codeBias(t))
		})},
		"gdb with no maps": {g, gdb},
		"gdb with maps": {g, strings.ReplaceAll(gdb, "geo::", "") + "(gdb) info proc mappings\nMapped address spaces:\n" +
			"Start Addr End Addr Size Offset Perms objfile\n0x7f1234560000 0x7f1234580000 0x20000 0x0 r--p /opt/geo/libgeo.so\n"},
		"glibc symbol and offset": {g, g.log("", func(_ int, f geoFrame, _ uint64) string {
			return fmt.Sprintf("/opt/geo/libgeo.so(%s+%#x)[%#x]", f.symbol, f.offset+4, base+f.address+4)
		})},
	} {
		t.Run(name, func(t *testing.T) {
			want, log := test.expected(t), dropOf("log", test.log)
			same := func(t *testing.T, what string, drops ...Drop) *crash.Report {
				t.Helper()
				r := reportOn(drops...)
				if diff := cmp.Diff(want, chainsOf(t, r)); diff != "" {
					t.Errorf("%s (-llvm +ours)\n%s", what, diff)
				}
				return r
			}
			same(t, "the log", log, test.drop())
			eachExport(t, holding(log), crashFormats, func(t *testing.T, question Drop) { same(t, "with the library", question, test.drop()) })
			eachExport(t, holding(log, test.drop()), crashFormats, func(t *testing.T, answer Drop) {
				same(t, "alone", answer)
				if from := same(t, "with the library", answer, test.drop()).Crashes[0].Stacks[0].Frames[0].Locations[0].From; from != "" {
					t.Errorf("the library's own line is from %q", from)
				}
				c := same(t, "beside its log", answer, log).Crashes[0]
				if from := c.Stacks[0].Frames[0].Locations[0].From; from != crash.FromReport || c.Source != "log" {
					t.Errorf("the crash is from %q and its line from %q", c.Source, from)
				}
			})
		})
	}
}

// codeBias is what the code's address is above its file offset.
func (g geo) codeBias(t *testing.T) uint64 {
	t.Helper()
	var offset, address uint64
	for line := range strings.Lines(string(fixture.Run(t, "", "llvm-readelf-19", "-l", g.path))) {
		if _, err := fmt.Sscanf(line, " LOAD %v %v", &offset, &address); err == nil && strings.Contains(line, "R E") {
			break
		}
	}
	return address - offset
}

// essenceOf lists what resolving and triage need of each crash, in an order that no format changes.
func essenceOf(r *crash.Report) (lines []string) {
	for _, original := range r.Crashes {
		c := redact.Report(&crash.Report{Crashes: []*crash.Crash{original}}, nil).Crashes[0]
		c = c.Detached()
		var stacks []string
		for _, s := range c.Stacks {
			text := fmt.Sprintln(s.Crashed, s.Role)
			for _, f := range s.Frames {
				if text += fmt.Sprint(f.Module, " ", f.ID.Build, f.ID.Debug, f.MapOffset, f.Owner, f.Kernel.Corrected, f.Kernel); f.Address.Valid {
					text += fmt.Sprint(" ", f.Address, f.Basis, f.Role, f.Shared.Moved)
				}
				for _, l := range f.Locations {
					text += fmt.Sprint(" ", l.Function, l.Offset, l.File, l.Line)
				}
				text += "\n"
			}
			stacks = append(stacks, text)
		}
		slices.Sort(stacks)
		lines = append(append(lines, fmt.Sprint(c.Signal, c.ABI, c.OS, c.OSVersion, c.Findings[0].Kind)), stacks...)
	}
	return lines
}

func TestEveryFamilyOfLogSurvivesEveryExport(t *testing.T) {
	samples, _ := filepath.Glob("../input/logs/testdata/*.txt")
	if len(samples) < 80 {
		t.Fatalf("found %d samples", len(samples))
	}
	for _, sample := range samples {
		t.Run(filepath.Base(sample), func(t *testing.T) {
			w := holding(FromPath(sample))
			original := w.Report(crash.Choices{})
			if len(original.Crashes) == 0 {
				return // a sample of what is not a crash
			}
			// The HTML formats carry the JSON.
			eachExport(t, w, []Format{Text, Markdown, JSON}, func(t *testing.T, export Drop) {
				if diff := cmp.Diff(essenceOf(original), essenceOf(reportOn(export))); diff != "" {
					t.Errorf("(-log +export)\n%s", diff)
				}
				if both := reportOn(export, FromPath(sample)); len(both.Crashes) != len(original.Crashes) {
					t.Errorf("beside its log it makes %d crashes, not %d", len(both.Crashes), len(original.Crashes))
				}
			})
		})
	}
}

func TestAnAnswerCanBeLimited(t *testing.T) {
	g := buildGeo(t)
	other := fixture.AndroidLibrary(t, "libother.so", "int hushed(int *p) { return *p; }")
	start := strings.Fields(string(fixture.Run(t, "", "llvm-nm-19", "--defined-only", "--extern-only", other)))[0]
	log := dropOf("log", g.tombstone()+"  #04 pc "+start+"  /data/app/a/libother.so (BuildId: "+fixture.BuildID(t, other)+")\n")
	vendor := holding(dropOf("question", exported(t, holding(log), ExportOptions{Format: Bundle, Redact: true})), g.drop(), FromPath(other))

	for _, format := range []Format{Text, Markdown, JSON} {
		if whole := string(exported(t, vendor, ExportOptions{Format: format})); !strings.Contains(whole, "hushed") || !strings.Contains(whole, "peek") {
			t.Fatalf("a whole answer lacks a name:\n%s", whole)
		}
		answer := exported(t, vendor, ExportOptions{Format: format, Scope: crash.Scope{Modules: []string{"libgeo.so"}, NamesOnly: true}})
		for _, withheld := range []string{"hushed", "peek", "source.cc", "ldr"} {
			if strings.Contains(string(answer), withheld) {
				t.Errorf("%q is in\n%s", withheld, answer)
			}
		}
		frames := reportOn(log, dropOf("answer", answer)).Crashes[0].Stacks[0].Frames
		if top := frames[0]; top.Status != crash.NameOnly || top.Locations[0].Function != "geo::fit(int*)" || frames[4].Status != crash.Missing {
			t.Errorf("%s gives %+v", format, frames)
		}
	}
	_, err := vendor.Export(vendor.Report(crash.Choices{}), crash.Choices{}, ExportOptions{Format: Text, Scope: crash.Scope{Modules: []string{"libgoe.so"}}})
	if err == nil || !strings.Contains(err.Error(), "libgeo.so, libother.so") {
		t.Errorf("a misspelt module gives %v", err)
	}
}

func TestARequestHoldsOneLibraryAndCanBeAnswered(t *testing.T) {
	g := buildGeo(t)
	log := dropOf("log", g.tombstone()+"  #04 pc 00001234  /data/app/a/libmine.so (mine::run()+8)\n  #05 pc 00002234  /data/app/a/libmine.so\n")
	options := ExportOptions{Format: Request, Scope: crash.Scope{Modules: []string{"libgeo.so"}}}
	request := string(exported(t, holding(log), options))
	if strings.Contains(request, "mine") || strings.Contains(request, "heron") || strings.Contains(request, "version 14") || !strings.Contains(request, g.id) {
		t.Errorf("got\n%s", request)
	}
	options.OSVersion, options.Keep = true, redact.Keep{redact.Device: true}
	if ticked := string(exported(t, holding(log), options)); !strings.Contains(ticked, "heron") || !strings.Contains(ticked, "version 14") {
		t.Errorf("with the device and the version, got\n%s", ticked)
	}
	answer := exported(t, holding(dropOf("mail", request), g.drop()), ExportOptions{Format: Text, Redact: true})
	if diff := cmp.Diff(g.expected(t), chainsOf(t, reportOn(dropOf("answer", answer), log))); diff != "" {
		t.Errorf("(-llvm +ours)\n%s", diff)
	}
}

func TestSourceTextIsExportedOnlyWhenAskedFor(t *testing.T) {
	g := buildGeo(t)
	w := holding(dropOf("log", g.tombstone()), FromPath(filepath.Dir(g.path)))
	for _, format := range []Format{Text, Markdown, JSON, HTML} {
		for _, asked := range []bool{false, true} {
			if content := exported(t, w, ExportOptions{Format: format, Sources: asked}); strings.Contains(string(content), "always_inline") != asked {
				t.Errorf("%s, asked=%v:\n%s", format, asked, content)
			}
		}
	}
}

func TestASymbolBundleAnswersAsItsLibraryDoes(t *testing.T) {
	g := buildGeo(t)
	// Every instruction of the library, as one stack.
	first, last := g.frames[0], g.frames[len(g.frames)-1]
	g.frames = nil
	for address := first.address - first.offset; address <= last.address; address += 4 {
		g.frames = append(g.frames, geoFrame{address: address})
	}
	log, vendor := dropOf("log", g.tombstone()), holding(g.drop())

	bundle := dropOf("symbols.html", exported(t, vendor, ExportOptions{Format: SymbolBundle, Redact: true}))
	r := reportOn(bundle, log)
	if diff := cmp.Diff(g.expected(t), chainsOf(t, r)); diff != "" {
		t.Errorf("(-llvm +bundle)\n%s", diff)
	}
	if in := r.Inputs[0]; !in.Used || in.Kind != crash.ExportInput {
		t.Errorf("the bundle is listed as %+v", in)
	}

	bundle = dropOf("names.html", exported(t, vendor, ExportOptions{Format: SymbolBundle, Scope: crash.Scope{NamesOnly: true}}))
	want := g.expected(t)
	for i, f := range reportOn(bundle, log).Crashes[0].Stacks[0].Frames {
		chain := strings.Split(strings.TrimSuffix(want[i], "; "), "; ")
		if f.Status != crash.NameOnly || len(f.Locations) != 1 || !strings.HasPrefix(chain[len(chain)-1], f.Locations[0].Function+" ") {
			t.Errorf("with names only, got %+v for %s", f, want[i])
		}
	}
}

// A vendor who is sent text answers with a redacted export too.
func TestAReportsCauseIsRedactedAgainAndNamesWhatIsNowKnown(t *testing.T) {
	g := buildGeo(t)
	log := strings.Replace(g.tombstone(), "signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x38",
		"signal 6 (SIGABRT), code -1 (SI_QUEUE), fault addr --------\nAbort message: 'a.cc:3: f: assertion \"hush in x (y.c:1).\" failed'", 1)
	eachExport(t, holding(dropOf("log", log)), []Format{Text, Markdown, JSON}, func(t *testing.T, question Drop) {
		answer := string(exported(t, holding(question, g.drop()), ExportOptions{Format: Text, Redact: true}))
		want := "An assertion failed in geo::peek (source.cc:4)."
		if strings.HasSuffix(t.Name(), "=true") && !strings.Contains(t.Name(), "json") {
			want = "aborted itself in geo::peek (source.cc:4)." // the message is gone, and its sentence is only a quotation
		}
		if !strings.Contains(answer, want) || strings.Contains(answer, "hush") {
			t.Errorf("the answer is\n%s", answer)
		}
	})
}

func TestASymbolBundleKnowsTheFrameThatASignalInterrupted(t *testing.T) {
	g := buildGeo(t)
	log := g.log("./server(+0x11a1)[0x5555555551a1]\n/lib/libc.so.6(+0x3c050)[0x7f000003c050]\n", func(_ int, f geoFrame, back uint64) string {
		return fmt.Sprintf("/opt/libgeo.so(+%#x)[%#x]", f.address+back, 0x7f1234560000+f.address+back)
	})
	bundle := dropOf("bundle", exported(t, holding(g.drop()), ExportOptions{Format: SymbolBundle}))
	r := reportOn(dropOf("log", log), bundle)
	if got := r.Crashes[0].Stacks[0].Frames[2].FileAddress.Value; got != g.frames[0].address {
		t.Errorf("looked up %#x, and the load is at %#x", got, g.frames[0].address)
	}
	if diff := cmp.Diff(g.expected(t), chainsOf(t, r)); diff != "" {
		t.Errorf("(-llvm +ours)\n%s", diff)
	}
}

func TestTextGivesAdviceOnceUnderTheFramesAndOnceUnderTheLibraries(t *testing.T) {
	var log string
	for pid := range 3 {
		log += fmt.Sprintf("*** *** *** *** *** *** *** *** *** *** *** *** *** *** *** ***\npid: %d, tid: 9, name: a  >>> a <<<\nbacktrace:\n", pid+1)
		for n, module := range []string{"/data/app/liba.so", "/system/lib64/libc.so", "/data/app/libb.so", "/system/lib64/libm.so", "/data/app/liba.so"} {
			log += fmt.Sprintf("  #%02d pc %016x  %s\n", n, 0x1000*(n+pid+1), module)
		}
	}
	for _, format := range []Format{Text, Markdown} {
		text := string(exported(t, holding(dropOf("log", log)), ExportOptions{Format: format}))
		for words, want := range map[string]int{"Add the unstripped copy": 2, "part of the system": 1, "As for": 1, "  #4  liba.so": 3} {
			if got := strings.Count(text, words); got != want {
				t.Errorf("%s has %q %d times, not %d:\n%s", format, words, got, want, text)
			}
		}
	}
}

func TestAFrameOfAnotherBuildTakesNoAnswerFromItsNamesake(t *testing.T) {
	g := buildGeo(t)
	var text string
	for n, id := range []string{"", "(BuildId: " + g.id + ")", "(BuildId: 0bad0bad0bad0bad)"} {
		text += fmt.Sprintf("#%02d pc %016x  /data/app/libgeo.so %s\n", n, g.frames[3].address, id)
	}
	log := dropOf("log", text)
	eachExport(t, holding(log, g.drop()), []Format{Text, JSON}, func(t *testing.T, answer Drop) {
		if chains := chainsOf(t, reportOn(log, answer)); chains[0] == "" || chains[2] != "" {
			t.Errorf("got %q", chains)
		}
	})
}

func TestASymbolBundleKnowsALibraryByItsFileNameAndItsSONAME(t *testing.T) {
	g := buildGeo(t, "-Wl,--build-id=none,-soname,libinner.so")
	bundle := dropOf("bundle", exported(t, holding(g.drop()), ExportOptions{Format: SymbolBundle, Redact: true}))
	for _, name := range []string{"libgeo.so", "libinner.so"} {
		log := g.log("backtrace:\n", func(n int, f geoFrame, _ uint64) string { return fmt.Sprintf("#%02d pc %016x  %s", n, f.address, name) })
		if f := reportOn(dropOf("log", log), bundle).Crashes[0].Stacks[0].Frames[0]; f.Status != crash.Resolved {
			t.Errorf("%s: %s", name, f.Reason)
		}
	}
}
