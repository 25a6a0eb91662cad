package retrace_test

import (
	"slices"
	"strings"
	"testing"

	"epitaph/internal/crash"
	"epitaph/internal/redact"
	"epitaph/internal/workspace"
)

func eachExchange(t *testing.T, check func(t *testing.T, log workspace.Drop, format workspace.Format)) {
	for _, name := range []string{"logcat", "anr", "tombstone"} {
		for _, format := range []workspace.Format{workspace.Text, workspace.Markdown, workspace.JSON, workspace.HTML} {
			t.Run(name+" as "+string(format), func(t *testing.T) { check(t, dropSample(t, name), format) })
		}
	}
}

var originalNames = []string{"Cache", "Tile.", "Tiles.kt", "TileException", "MapActivity", "LiveData", "fernway.atlas.Tile"}

func assertNoOriginalName(t *testing.T, export string) {
	t.Helper()
	for _, name := range originalNames {
		if at := strings.Index(export, name); at >= 0 {
			t.Errorf("the export has %q: %s", name, export[max(0, at-80):min(len(export), at+80)])
		}
	}
}

func TestRetracedNamesAreRedactedAsJava(t *testing.T) {
	eachExchange(t, func(t *testing.T, log workspace.Drop, format workspace.Format) {
		w, allElse := holding(log, dropSample(t, "mapping")), redact.Keep{}
		for _, choice := range redact.Choices {
			allElse[choice.Kind] = choice.Kind != redact.Java && choice.Kind != redact.Log
		}
		for _, keep := range []redact.Keep{nil, allElse} {
			assertNoOriginalName(t, exported(t, w, workspace.ExportOptions{Format: format, Redact: true, Keep: keep}))
		}
		assertHas(t, exported(t, w, workspace.ExportOptions{Format: format, Redact: true, Keep: redact.Keep{redact.Java: true}}), atlas+"Cache.fill")
	})
}

func TestAnAnswerCarriesRetracedNames(t *testing.T) {
	eachExchange(t, func(t *testing.T, log workspace.Drop, format workspace.Format) {
		mapping := dropSample(t, "mapping")
		want := only(t, reportOn(log, mapping))
		keep := redact.Keep{redact.Java: true, redact.Message: true, redact.Threads: true}
		question := drop("question", exported(t, holding(log), workspace.ExportOptions{Format: format, Redact: true, Keep: keep}))
		owner := holding(question, mapping)
		assertSame(t, "the owner's view", answers(want), answers(only(t, owner.Report(crash.Choices{}))))

		answer := drop("answer", exported(t, owner, workspace.ExportOptions{Format: format, Redact: true, Keep: keep}))
		for name, drops := range map[string][]workspace.Drop{"with the log": {log, answer}, "alone": {answer}, "with the mapping": {answer, mapping}} {
			got := only(t, reportOn(drops...))
			assertSame(t, name, answers(want), answers(got))
			assertSame(t, name+": signature", want.Signature, got.Signature)
			assertSame(t, name+": finding", want.Findings[0].Message.Error(), got.Findings[0].Message.Error())
		}
	})
}

func TestAnAnswerIsForItsOwnException(t *testing.T) {
	answer := exported(t, holding(trace("a.e", "a.a.a(SourceFile:5)"), dropSample(t, "mapping")), workspace.ExportOptions{Format: workspace.JSON})
	r := reportOn(trace("a.e", "a.a.b(SourceFile:2)"), drop("answer", answer))
	if len(r.Crashes) != 2 || r.Crashes[0].Stacks[0].Frames[0].Depth() > crash.TellsNothing {
		t.Errorf("got %d crashes, the first %q", len(r.Crashes), answers(r.Crashes[0]))
	}
}

func TestAScopeHoldsRetracedNamesBack(t *testing.T) {
	w := holding(dropSample(t, "tombstone"), dropSample(t, "mapping"))
	assertNoOriginalName(t, exported(t, w, workspace.ExportOptions{Format: workspace.JSON, Scope: crash.Scope{Modules: []string{"libatlas.so"}}}))

	namesOnly := exported(t, w, workspace.ExportOptions{Format: workspace.JSON, Scope: crash.Scope{NamesOnly: true}})
	assertHas(t, namesOnly, "Cache.fill")
	if slices.ContainsFunc([]string{".kt", "Tile.load"}, func(part string) bool { return strings.Contains(namesOnly, part) }) {
		t.Errorf("an answer with names only has a file or an inlined call:\n%s", namesOnly)
	}
}
