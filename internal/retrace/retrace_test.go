package retrace_test

import (
	"archive/zip"
	"bytes"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"epitaph/internal/blame"
	"epitaph/internal/crash"
	"epitaph/internal/fixture"
	"epitaph/internal/message"
	"epitaph/internal/render"
	"epitaph/internal/workspace"
)

const atlas = "org.fernway.atlas."

func sample(t *testing.T, name string) string {
	return string(fixture.Read(t, "testdata/"+name+".txt"))
}

func dropSample(t *testing.T, name string) workspace.Drop { return drop(name+".txt", sample(t, name)) }

func trace(thrown string, frames ...string) workspace.Drop {
	return drop("trace.txt", thrown+"\n\tat "+strings.Join(frames, "\n\tat ")+"\n")
}

func shortAnswers(c *crash.Crash) []string {
	return lines(strings.ReplaceAll(strings.Join(answers(c), "\n"), atlas, ""))
}

// Each answer follows from testdata/mapping.txt by the rules of R8's doc/retrace.md.
func TestWhatAMappingSays(t *testing.T) {
	const other, null = "java.lang.Error", "java.lang.NullPointerException"
	for name, c := range map[string]struct{ thrown, frames, want string }{
		"a range, inlined":            {other, "a.a.a(SourceFile:2)", "Tile.load Tile.kt:41 < Cache.fill Tiles.kt:17"},
		"a range for one line":        {other, "a.a.a(SourceFile:8)", "Cache.fill Tiles.kt:18"},
		"a dex pc":                    {other, "a.a.a(Unknown Source:8)", "Cache.fill Tiles.kt:18"},
		"Play Console's space":        {other, "a.a.b (SourceFile:2)", "Cache.shut Tiles.kt:70"},
		"an odd file":                 {other, "a.a.b(org.fernway:atlas@@1.2 (7):2)", "Cache.shut Tiles.kt:70"},
		"the catch-all range":         {other, "a.a.c(Unknown Source)", "Cache.size Tiles.kt:33"},
		"a rewritten frame":           {null, "a.a.d(:1)", "Cache.measure Tiles.kt:80"},
		"another exception":           {other, "a.a.d(:1)", "Tile.width Tile.kt:9 < Cache.measure Tiles.kt:80"},
		"no rewriting below the top":  {null, "a.a.c(:7), a.a.d(:1)", "Cache.size Tiles.kt:33\nTile.width Tile.kt:9 < Cache.measure Tiles.kt:80"},
		"an outline":                  {other, "a.c.a(:2), a.a.e(:27)", "[generated]\nCache.trim Tiles.kt:100"},
		"a lambda":                    {other, "a.d.run(:3), a.d.run(:5)", "Cache.lambda$start$0 Tiles.kt:25\n[generated]"},
		"two methods":                 {other, "a.a.b(Unknown Source)", "a.a.b [ambiguous] | Cache.open | Cache.shut"},
		"two lines":                   {other, "a.a.f(:1)", "Cache.sweep [ambiguous] | Cache.sweep Tiles.kt:110 | Cache.sweep Tiles.kt:111"},
		"no line":                     {other, "a.a.a(Unknown Source)", "Cache.fill [name-only]"},
		"a native method":             {other, "a.a.g(Native Method)", "Cache.render [name-only]"},
		"an overload by its types":    {other, "a.a.b(La/b;)V+3, a.a.b()V+0", "Cache.shut [name-only]\nCache.open [name-only]"},
		"by its residual signature":   {other, "a.a.h(La/b;)V+3", "Cache.put [name-only]"},
		"a constructor":               {other, "a.b.<init>(:1)", "Tile.<init> Tile.kt:3"},
		"a file that is not recorded": {other, "a.f.a(:1)", "androidx.lifecycle.LiveData.dispatch LiveData.java:151"},
		"Android's own shrunk code":   {other, "a.a.c(:1), m.b.a(:com.google.android.gms.dynamite@2315:3)", "Cache.size Tiles.kt:33\nm.b.a [name-only]"},
	} {
		t.Run(name, func(t *testing.T) {
			got := only(t, reportOn(trace(c.thrown, strings.Split(c.frames, ", ")...), dropSample(t, "mapping")))
			assertSame(t, "answers", lines(c.want), shortAnswers(got)[1:])
		})
	}
}

func TestAnExceptionIsExplainedByItsRootCause(t *testing.T) {
	c := only(t, reportOn(dropSample(t, "logcat"), dropSample(t, "mapping")))
	assertSame(t, "answers", lines(`
java.lang.RuntimeException: Unable to start activity: TileException: no tile a.b
android.app.ActivityThread.performLaunchActivity ActivityThread.java:3645
android.os.Looper.loop Looper.java:288
cause TileException: no tile a.b
Tile.load Tile.kt:41 < Cache.fill Tiles.kt:17
androidx.lifecycle.LiveData.dispatch LiveData.java:152
MapActivity.onCreate MapActivity.kt:21`), shortAnswers(c))
	assertSame(t, "finding", "The root cause is "+atlas+"TileException, thrown in "+atlas+"Tile.load (Tile.kt:41). The message: no tile a.b", c.Findings[0].Message.Error())
	assertSame(t, "signature", "TileException: Tile.load < Cache.fill < MapActivity.onCreate", strings.ReplaceAll(c.Signature, atlas, ""))
}

func TestNamesInTheRuntimesMessages(t *testing.T) {
	for said, want := range map[string]string{
		"java.lang.ClassCastException: a.b cannot be cast to a.a":                                                       "Tile cannot be cast to Cache",
		"java.lang.NullPointerException: Attempt to read from field 'a.b a.a.a' on a null object reference":             "Attempt to read from field 'Tile Cache.newest' on a null object reference",
		"java.lang.NullPointerException: Attempt to invoke virtual method 'void a.a.b(a.b)' on a null object reference": "Attempt to invoke virtual method 'void Cache.{open|shut}(Tile)' on a null object reference",
		`java.lang.NoSuchMethodError: no non-static method "La/a;.fill(ILa/b;)V"`:                                       `no non-static method "Lorg/fernway/atlas/Cache;.fill(ILorg/fernway/atlas/Tile;)V"`,
		"java.net.UnknownHostException: a.b":                                                                            "a.b",
	} {
		c := only(t, reportOn(trace(said, "a.a.c(:1)"), dropSample(t, "mapping")))
		assertSame(t, said, want, strings.ReplaceAll(c.Stacks[0].Thrown.Message, atlas, ""))
	}
}

func TestAnANRWithItsLocks(t *testing.T) {
	c := only(t, reportOn(dropSample(t, "anr"), dropSample(t, "mapping")))
	assertSame(t, "answers", lines(`
waiting to lock <0x0a1b2c3d> (a Tile) held by thread 12 ("Loader")
Cache.fill Tiles.kt:18
android.os.Looper.loop Looper.java:288
locked <0x0a1b2c3d> (a Tile)
locked <0x0c4d5e6f> (a java.lang.Class<Cache>)
Cache.shut Tiles.kt:70
[generated]`), shortAnswers(c))
	assertHas(t, c.Findings[0].Message.Error(), "Cache.shut")
	assertHas(t, c.Signature, "Cache.fill")
}

func TestATombstoneWithAJNIError(t *testing.T) {
	r := reportOn(dropSample(t, "tombstone"), dropSample(t, "mapping"))
	c := only(t, r)
	assertSame(t, "answers", lines(`
Cache.fill [name-only]
a.a.b [ambiguous] | Cache.open | Cache.shut
Cache.size Tiles.kt:33
java.lang.Thread.run [missing]
related TileException: torn
Tile.load Tile.kt:40 < Cache.fill Tiles.kt:17
Cache.render [name-only]`), shortAnswers(c))
	assertHas(t, c.Message, "pending exception "+atlas+"TileException: torn", "at "+atlas+"Tile.load(Tile.kt:40)", "from void "+atlas+"Cache.render(long)")
	assertHas(t, c.Signature, "atlas::draw < "+atlas+"Cache.fill")
	assertHas(t, c.Findings[0].Evidence[2].Error(), "TileException", "Tile.kt:40")
	for _, run := range render.Fold(&c.Stacks[0]) {
		if !run.Label.IsZero() && run.Start <= 6 && run.End > 4 {
			t.Errorf("the app's Java frames are folded: %v", run)
		}
	}
	if lead := blame.Lead(&c.Stacks[0]); lead != 2 {
		t.Errorf("frame %d is blamed, and not the native one", lead)
	}
	for _, l := range r.Libraries {
		if strings.HasPrefix(l.Key, "base.") {
			t.Errorf("%s is listed as a library that lacks symbols", l.Key)
		}
	}
}

func TestWithNoMapping(t *testing.T) {
	for _, name := range []string{"logcat", "anr", "tombstone"} {
		r := reportOn(dropSample(t, name))
		l := r.Libraries[len(r.Libraries)-1]
		assertSame(t, name, crash.Missing, l.Status)
		assertHas(t, l.Reason.Error(), "look obfuscated", "build/outputs/mapping")
		for f := range only(t, r).Frames {
			if f.Library == l.Key && f.Locations[0].Line != 0 {
				t.Errorf("%s: a position is given as the line of %s", name, f.Text)
			}
		}
	}
	assertSame(t, "next", message.JavaAddMapping, only(t, reportOn(dropSample(t, "logcat"))).Findings[0].Next.Key)

	r := reportOn(trace("java.lang.Error", atlas+"Cache.fill(Tiles.kt:17)", atlas+"Cache$$ExternalSyntheticLambda0.run(Unknown Source:2)"))
	assertSame(t, "a trace that is not shrunk", "Cache.fill Tiles.kt:17", shortAnswers(only(t, r))[1])
	assertSame(t, "its libraries", 0, len(r.Libraries))
}

func TestWhereAMappingMayBe(t *testing.T) {
	mapping := sample(t, "mapping")
	var bundle bytes.Buffer
	archive := zip.NewWriter(&bundle)
	entry, _ := archive.Create("BUNDLE-METADATA/com.android.tools.build.obfuscation/proguard.map")
	_, _ = entry.Write([]byte(mapping))
	_ = archive.Close()
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(mapping)
	folder := t.TempDir()
	fixture.Write(t, folder, "outputs/mapping/release/mapping.txt", mapping)
	fixture.Write(t, folder, "outputs/mapping/release/usage.txt", "org.fernway.atlas.Cache:\n    void unused()\n")
	fixture.Write(t, folder, "test-results/TEST-Cache.xml", "java.lang.AssertionError\n\tat org.fernway.atlas.CacheTest.fills(CacheTest.kt:9)\n")
	fixture.Write(t, folder, "outputs/bundle/release/app.aab", bundle.Bytes())

	want := answers(only(t, reportOn(dropSample(t, "logcat"), dropSample(t, "mapping"))))
	for name, given := range map[string]workspace.Drop{
		"an AAB": drop("app.aab", bundle.String()), "a build folder": workspace.FromPath(folder), "UTF-16": drop("m", wide),
		"a BOM and CRLF": drop("m", "\ufeff"+strings.ReplaceAll(mapping, "\n", "\r\n")), "no indent": drop("m", strings.ReplaceAll(mapping, "    ", "")),
	} {
		r := reportOn(dropSample(t, "logcat"), given)
		assertSame(t, name, want, answers(only(t, r)))
		assertSame(t, name+": problems", nil, r.AllProblems())
	}
}

func TestADamagedMappingIsNamed(t *testing.T) {
	mapping := sample(t, "mapping")
	for want, text := range map[string]string{
		"middle of a line": mapping[:len(mapping)-30],
		"class at line 6":  strings.Replace(mapping, "4:9:void fill():18:18", "4:x:void fill():18:18", 1),
		"more than 1 MiB":  mapping + strings.Repeat("x", 2<<20),
	} {
		problems := reportOn(dropSample(t, "logcat"), drop("broken.txt", text)).AllProblems()
		if len(problems) != 1 {
			t.Fatalf("%s: got %v", want, problems)
		}
		assertHas(t, problems[0].Error(), "broken.txt", want)
	}
}
