package r8

import (
	"bytes"
	"io"
	"testing"

	"epitaph/internal/fixture"
	"epitaph/internal/java"
)

func FuzzMapping(f *testing.F) {
	f.Add(fixture.Read(f, "../../retrace/testdata/mapping.txt"), "a.a.e(SourceFile:27)", 2)
	f.Add([]byte("A -> a:\n 3:1:void b():9:2 -> a\n# {id:'com.android.tools.r8.rewriteFrame' throws(LE;) removeInnerFrames(9)"), "void a.a(int) (:2)", 0)
	f.Fuzz(func(t *testing.T, text []byte, frame string, outline int) {
		IsMapping(text)
		call, _ := java.ParseFrame(frame)
		java.ReplaceNames(frame, func(name string, _ java.Use) string { return name })
		m := Open("mapping.txt", func() io.Reader { return bytes.NewReader(text) })
		m.Load([]string{call.Class})
		result := m.Retrace(call, Context{Thrown: "E", Outline: outline, IsUnderOutline: true})
		if (result.Fit == LacksClass) != (len(result.Readings) == 0) {
			t.Errorf("%d readings with the fit %d", len(result.Readings), result.Fit)
		}
	})
}

func TestWhatIsAMapping(t *testing.T) {
	for text, want := range map[string]bool{
		"org.fernway.Dial -> a:\n    int turns -> a\n": true,
		"# compiler: R8\n# min_api: 2":                 true,
		"org.fernway.Dial -> a:\norg.fernway.Kn":       true,
		"start -> stop:\nand then it crashed\n":        false,
		"What I did -> result:\n":                      false,
		"org.fernway.Dial:\n    void unused()\n":       false,
		"# A heading\n":                                false,
	} {
		if got := IsMapping([]byte(text)); got != want {
			t.Errorf("got %v for %q", got, text)
		}
	}
}
