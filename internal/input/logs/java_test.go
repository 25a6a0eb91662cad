package logs

import (
	"strings"
	"testing"
)

const (
	plainTrace = "a.e: no tile\n\tat a.b.c(SourceFile:12)\n\tat org.fernway.atlas.MapActivity.onCreate(SourceFile:3)\n" +
		"Caused by: java.io.IOException: closed\n\tat libcore.io.Linux.read(Native Method)\n\tat a.d.e(Unknown Source:4)\n\t... 1 more\n"
	plainRead = "crashed a.e: no tile\n a.b.c(SourceFile:12)\n org.fernway.atlas.MapActivity.onCreate(SourceFile:3)\n" +
		"cause java.io.IOException: closed\n libcore.io.Linux.read(Native Method)\n a.d.e(Unknown Source:4)\n"
	fatalTrace  = "FATAL EXCEPTION: main\nProcess: org.fernway.atlas, PID: 4821\n" + plainTrace
	nativeCrash = "pid: 7, tid: 7, name: atlas >>> org.fernway.atlas <<<\nsignal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x8\nbacktrace:\n #00 pc 00001a48 /data/app/libatlas.so\n"
)

func exceptionsIn(t *testing.T, text string) (read string) {
	for _, c := range readAll(t, text) {
		if c.Dialect != "java" {
			read += c.Dialect + "\n"
			continue
		}
		for _, stack := range c.Stacks {
			switch {
			case stack.Thrown == nil:
				read += "thread " + stack.Title + "\n"
			case stack.Crashed:
				read += "crashed " + stack.Thrown.String() + "\n"
			default:
				read += string(stack.Role) + " " + stack.Thrown.String() + "\n"
			}
			for _, f := range stack.Frames {
				read += " " + strings.Replace(f.Text, " (", "(", 1) + "\n"
			}
		}
	}
	return read
}

func TestJavaExceptions(t *testing.T) {
	tagged := func(tag, text string) string {
		return formatted("05-19 14:22:08.417  4821  4821 E " + tag + ": %[1]s")(text)
	}
	noise := strings.Repeat("05-19 14:22:08.417  4821  4860 I Renderer: drew 1440 tiles\n", 30)
	for name, c := range map[string]struct{ text, want string }{
		"printStackTrace":      {plainTrace, plainRead},
		"with logcat's prefix": {tagged("System.err", plainTrace), plainRead},
		"twice":                {plainTrace + plainTrace, plainRead + plainRead},
		"uncaught":             {noise + `Exception in thread "main" ` + plainTrace + noise, plainRead},
		"fatal":                {noise + tagged("AndroidRuntime", fatalTrace) + noise, plainRead},
		"merely logged":        {noise + tagged("System.err", plainTrace) + noise, ""},
		"logged by a server":   {strings.Repeat("2025-01-22 16:05:11 INFO ready\n", 30) + plainTrace, ""},
		"beside a native one":  {plainTrace + nativeCrash, "tombstone\n"},
		"fatal beside those":   {tagged("AndroidRuntime", fatalTrace) + nativeCrash + "\n\n" + fatalTrace, plainRead + "tombstone\n" + plainRead},
		"Play Console":         {"Exception " + strings.ReplaceAll(plainTrace, "(", " ("), plainRead},
		"Crashlytics' file": {
			"# Crashlytics - Stack trace\n# Application: org.fernway.atlas\n\nFatal Exception: " + strings.Replace(plainTrace, "by:", "by", 1) + "\nLoader\n  at a.f.g(SourceFile:1)\n",
			plainRead + "thread Loader\n a.f.g(SourceFile:1)\n",
		},
		"Crashlytics' console": {"Fatal Exception: a.e\nno tile\na.b.c (SourceFile:12)\n", "crashed a.e: no tile\n a.b.c(SourceFile:12)\n"},
		"Logback":              {"Could not draw: java.io.IOException\n\tat a.b.c(B.java:1) ~[atlas.jar:1.0]\n", "crashed java.io.IOException\n a.b.c(B.java:1)\n"},
		"no stack":             {tagged("AndroidRuntime", "FATAL EXCEPTION: main\njava.lang.OutOfMemoryError: full"), "crashed java.lang.OutOfMemoryError: full\n"},
		"prose":                {"7 Fatal Exception: There was one, and nothing handled it.\n", ""},
		"a suppressed cause": {
			"a.e: one\ntwo\n\tat a.b.c(B.java:1)\n\tSuppressed: a.f\n\t\tat a.b.d(B.java:2)\n\tCaused by: a.g\n\t\t... 1 more\nCaused by: a.h\n\t... 1 more\n",
			"crashed a.e: one\ntwo\n a.b.c(B.java:1)\nsuppressed a.f\n a.b.d(B.java:2)\nsuppressed a.g\ncause a.h\n",
		},
		"Unity's native crash": {"FATAL EXCEPTION: UnityMain\njava.lang.Error: FATAL EXCEPTION [UnityMain]\n\tat libunity.0x4d6efc(Native Method)\n\tat a.b.c(SourceFile:1)\n", "unity\n"},
	} {
		assertSame(t, name, c.want, exceptionsIn(t, c.text))
	}
}

func TestAJavaExceptionInEveryForm(t *testing.T) {
	assertSameInEveryForm(t, fatalTrace, false)
	for form, wrap := range wrappings {
		assertSame(t, form, plainRead, exceptionsIn(t, wrap(fatalTrace)))
		if form != "among other tags" {
			assertSame(t, "plain, "+form, plainRead, exceptionsIn(t, wrap(plainTrace)))
		}
	}
	long := strings.NewReplacer("org.fernway.atlas.M", "org.fernway.atlas.presentation.screens.overview.widgets.details.M").Replace
	for form, wrap := range rewrappings {
		assertSame(t, form, long(plainRead), exceptionsIn(t, wrap(long(fatalTrace))))
	}
}

func TestJavaFramesInMixedStacks(t *testing.T) {
	const caller = "\n at a.b.c(SourceFile:12)\n"
	for name, text := range map[string]string{
		"Unity":             "java.lang.Error: FATAL EXCEPTION [UnityMain]\n at libunity.0x4d6efc(Native Method)" + caller,
		"Unity's tombstone": nativeCrash + " at libatlas.0x1a48(Native Method)" + caller,
		"Crashlytics":       "Crashed: Thread: SIGSEGV 0x0000000000000000\n0 libatlas.so 0x1a48 (Missing)" + caller,
		"xCrash":            nativeCrash + "\njava stacktrace:" + caller,
		"a Java ANR":        "\"main\" tid=1 Runnable\n at a.b.d(SourceFile:1)" + caller,
		"hs_err":            "Native frames: (J=compiled)\nC [libatlas.so+0x1a48]\n\nJava frames: (J=compiled)\nj a.b.c()V+0\n",
	} {
		if got := describe(readAll(t, text)); len(readAll(t, text)) != 1 || !strings.Contains(got, "- a.b.c(") {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}
