package retrace_test

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"epitaph/internal/crash"
	"epitaph/internal/fixture"
	"epitaph/internal/workspace"
)

// ProGuard 6 cannot read a newer JDK's own classes, and does without them.
const rules = `-injars classes -outjars shrunk.jar -printmapping mapping.txt -dontwarn -dontnote -optimizations method/inlining/*
	-keepattributes SourceFile,LineNumberTable -keep class org.fernway.dial.Main { public static void main(java.lang.String[]); }
	-keep,allowobfuscation class org.fernway.dial.Dial { void poke(...); void use(int); }`

// quickJVM halves the time that a JVM takes for a short run.
var quickJVM = []string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xshare:auto"}

// failing runs the program, which must fail, and returns what it printed.
func failing(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "java", slices.Concat(quickJVM, args)...)
	cmd.Dir, cmd.Env = dir, []string{}
	out, err := cmd.CombinedOutput()
	if _, exited := err.(*exec.ExitError); !exited { //nolint:errorlint // exec returns it as it is
		t.Fatalf("java %q: %v\n%s", args, err, out)
	}
	return string(out)
}

var printedFrame = regexp.MustCompile(`(?m)^\s+at (\S+)\((\S+)\)$`)

// The judge is the same program before it was shrunk.
func TestAProgramThatProGuardShrank(t *testing.T) {
	dir := t.TempDir()
	sources, _ := filepath.Abs("testdata/src")
	fixture.Run(t, dir, "javac", "-J"+quickJVM[0], "-J"+quickJVM[1], "-source", "8", "-target", "8", "-d", "classes", "-sourcepath", sources, sources+"/org/fernway/dial/Main.java")
	fixture.Run(t, dir, "proguard", strings.Fields(rules)...)
	plain, shrunk := failing(t, dir, "-cp", "classes", "org.fernway.dial.Main"), failing(t, dir, "-cp", "shrunk.jar", "org.fernway.dial.Main")
	mapping := workspace.FromPath(filepath.Join(dir, "mapping.txt"))
	if strings.Contains(shrunk, "Dial.use") || len(printedFrame.FindAllString(shrunk, -1)) >= len(printedFrame.FindAllString(plain, -1)) {
		t.Fatalf("ProGuard did not both rename and inline:\n%s", shrunk)
	}

	split := func(output string) []string {
		before, uncaught, _ := strings.Cut(output, "Exception in thread")
		return []string{before, "Exception in thread" + uncaught}
	}
	for i, count := range []int{4, 1} {
		want := reportOn(drop("plain.txt", split(plain)[i]))
		got := reportOn(drop("shrunk.txt", split(shrunk)[i]), mapping)
		if len(want.Crashes) != count || len(got.Crashes) != count {
			t.Fatalf("got %d and %d crashes, want %d, in:\n%s", len(want.Crashes), len(got.Crashes), count, shrunk)
		}
		var printed, retraced []string
		for _, m := range printedFrame.FindAllStringSubmatch(split(plain)[i], -1) {
			printed = append(printed, m[1]+" "+m[2])
		}
		for n, c := range got.Crashes {
			for s, stack := range c.Stacks {
				assertSame(t, "the exception", want.Crashes[n].Stacks[s].Thrown.Throwable, stack.Thrown.Throwable)
				for _, f := range stack.Frames {
					retraced = append(retraced, strings.Split(spell(f.Locations), " < ")...)
				}
			}
			assertSame(t, "the signature", want.Crashes[n].Signature, c.Signature)
			assertSame(t, "the finding", want.Crashes[n].Findings[0].Message.Error(), c.Findings[0].Message.Error())
		}
		// Inlining changes which frames "... 1 more" stands for, so some come twice.
		assertSame(t, "the calls", slices.Compact(slices.Sorted(slices.Values(printed))), slices.Compact(slices.Sorted(slices.Values(retraced))))
	}

	c := only(t, reportOn(drop("shrunk.txt", split(shrunk)[1]), mapping, workspace.FromPath(sources)))
	assertHas(t, c.Findings[0].Message.Error(), "root cause is org.fernway.dial.Jam", "org.fernway.dial.Dial$Knob.turn", "stuck at 14")
	at := c.Exceptions()[0].Frames[0].Locations[0]
	if at.Snippet == nil {
		t.Fatal("the root cause has no source lines")
	}
	assertHas(t, at.Snippet.Lines[at.Line-at.Snippet.FirstLine], "// the root cause")

	failing(t, dir, "-XX:-CreateCoredumpOnCrash", "-XX:ErrorFile=hs_err.log", "-cp", "shrunk.jar", "org.fernway.dial.Main", "fault")
	c = only(t, reportOn(workspace.FromPath(filepath.Join(dir, "hs_err.log")), mapping))
	if !slices.ContainsFunc(slices.Collect(c.Frames), func(f *crash.Frame) bool { return f.Function() == "org.fernway.dial.Dial.poke" }) {
		t.Errorf("the hs_err has no Dial.poke: %q", answers(c))
	}
}
