package java

import (
	"fmt"
	"testing"
)

func TestParseFrame(t *testing.T) {
	for text, want := range map[string]string{
		"a.b.c(SourceFile:12)":       "{a.b c SourceFile 12 []}",
		"a.b.c + 12 (SourceFile:12)": "{a.b c SourceFile 12 []}",
		"a.<init>(:0)":               "{a <init>  0 []}",
		"a.b.c(unavailable:-1)":      "{a.b c unavailable -1 []}",
		"java.base@17.0.2/java.lang.Thread.run(Thread.java:8)":      "{java.lang.Thread run Thread.java 8 []}",
		"app//a.b$$Lambda$1/0x0000000800c03000.run(Unknown Source)": "{a.b$$Lambda$1 run Unknown Source -1 []}",
		"a.b.c(maps:lib@@1.0 (7):3)":                                "{a.b c maps:lib@@1.0 (7) 3 []}",
		"a.d a.b.c(int, a.e[]) (SourceFile:-2)":                     "{a.b c Native Method -1 [int a.e[] a.d]}",
		"a.b.c([[ILa/e;)Z+4":                                        "{a.b c  -1 [int[][] a.e boolean]}",
		"Tiles.load (tiles.dart:101:5)":                             "",
		"Tiles.trim (entry/src/Tiles.ts:41:1)":                      "",
		"Tiles.trim (tiles.py:41)":                                  "",
		"Tiles.Load () <0x00012>":                                   "",
		"Object.run (node:internal/main:17:47)":                     "",
		"Tiles.trim (REPL1:1:5)":                                    "",
		"Tiles.trim (<anonymous>:3:9)":                              "",
		"Tiles.Load(Int32)":                                         "",
		"Tiles.Load()":                                              "",
		"tile::Cache::evict(bool)":                                  "",
	} {
		got := ""
		if call, ok := ParseFrame(text); ok {
			got = fmt.Sprint(call)
		}
		if got != want {
			t.Errorf("got %q for %q, want %q", got, text, want)
		}
	}
}

func TestLooksShrunk(t *testing.T) {
	for text, want := range map[string]bool{
		"er3.g$a.invoke(Dial.kt:3)":                           true,
		"org.fernway.Dial.b(Dial.kt:3)":                       true,
		"org.fernway.Dial.spin(SourceFile:3)":                 true,
		"org.fernway.Dial$1.run(Dial.java:3)":                 false,
		"org.fernway.DialKt$run$1.invoke(Dial.kt:3)":          false,
		"org.fernway.Dial.of(Dial.kt:3)":                      false,
		"org.fernway.Dial$$Lambda0.run(Unknown Source:2)":     false,
		"org.fernway.Dial$$Lambda0.run(D8$$SyntheticClass:0)": false,
	} {
		if call, _ := ParseFrame(text); call.LooksShrunk() != want {
			t.Errorf("got %v for %q", !want, text)
		}
	}
}
