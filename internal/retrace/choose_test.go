package retrace_test

import (
	"strings"
	"testing"

	"epitaph/internal/crash"
	"epitaph/internal/message"
)

func mappingOf(t *testing.T, r *crash.Report) crash.Library {
	t.Helper()
	if len(r.Libraries) != 1 {
		t.Fatalf("got the libraries %v", r.Libraries)
	}
	return r.Libraries[0]
}

func TestAMappingIsMatchedOrRefused(t *testing.T) {
	const hash = "5f0c2ab4d1e87c3a9b06f5d2e4c7a1b8093d6e5f4a2c1b0e9d8c7b6a5f4e3d2c"
	for frame, want := range map[string]message.Key{
		"a.a.a(SourceFile:5)":                 message.MappingFits,
		"a.a.a(r8-map-id-5f0c2ab:5)":          message.MappingHasID,
		"a.a.a(r8-map-id-" + hash + ":5)":     message.MappingHasID,
		"a.a.a(r8-map-id-5f0c2ab" + "00:5)":   message.MappingHasOtherID,
		"a.a.a(r8-map-id-77c0e1d:5)":          message.MappingHasOtherID,
		"a.a.a(SourceFile:10)":                message.MappingLacksPosition,
		"a.a.z(SourceFile:1)":                 message.MappingLacksMethod,
		"a.z.a(SourceFile:1)":                 message.MappingLacksClass,
		"zq.z.a(SourceFile:1)":                message.MappingFits, // an SDK that the app loads
		atlas + "Cache.fill(SourceFile:18)":   message.MappingRenamesClass,
		atlas + "Untouched.run(SourceFile:4)": message.MappingFits,
	} {
		r := reportOn(trace("a.e", frame, "a.a.c(SourceFile:1)"), dropSample(t, "mapping"))
		l, last := mappingOf(t, r), only(t, r).Stacks[0].Frames[1]
		assertSame(t, frame, want, l.Files[0].Verdict.Key)
		match := map[message.Key]crash.Match{message.MappingFits: crash.ByName, message.MappingHasID: crash.ByBuildID}[want]
		assertSame(t, frame+": match", match, last.Match)
		if match == "" && (last.Status != crash.Mismatch || last.Depth() > crash.TellsNothing || only(t, r).Message != "a.e") {
			t.Errorf("%s: a refused mapping gave %q", frame, answers(only(t, r)))
		}
	}
	r := reportOn(trace("java.lang.Error", "x.y.a(SourceFile:1)"), dropSample(t, "mapping"))
	assertSame(t, "another app", message.MappingLacksAll, mappingOf(t, r).Files[0].Verdict.Key)
}

func TestSeveralMappings(t *testing.T) {
	newer := strings.NewReplacer("5f0c2ab", "77c0e1d", "fill():18:18", "fill():19:19").Replace(sample(t, "mapping"))
	w := holding(trace("a.e", "a.a.a(SourceFile:5)", "a.a.c(SourceFile:1)"), drop("1/mapping.txt", sample(t, "mapping")), drop("2/mapping.txt", newer))
	r := w.Report(crash.Choices{})
	assertSame(t, "status", crash.Ambiguous, mappingOf(t, r).Status)
	assertSame(t, "both fit", []string{"TileException", "Cache.fill [ambiguous] | Cache.fill Tiles.kt:18 | Cache.fill Tiles.kt:19", "Cache.size Tiles.kt:33"}, shortAnswers(only(t, r)))

	r = w.Report(crash.Choices{Files: map[string]string{crash.MappingModule: "2/mapping.txt"}})
	assertSame(t, "one is chosen", "Cache.fill Tiles.kt:19", shortAnswers(only(t, r))[1])
	assertSame(t, "problems", nil, r.Problems)

	w.Remove("trace.txt")
	w.Add(drop("two.txt", "a.e\n\tat a.a.a(r8-map-id-77c0e1d:5)\na.e\n\tat a.a.a(r8-map-id-5f0c2ab:5)\n"))
	r = w.Report(crash.Choices{})
	assertSame(t, "by their ids", []string{"Cache.fill Tiles.kt:19", "Cache.fill Tiles.kt:18"}, []string{shortAnswers(r.Crashes[0])[1], shortAnswers(r.Crashes[1])[1]})
	assertSame(t, "keys", []string{"mapping.txt%77c0e1d", "mapping.txt%5f0c2ab"}, []string{r.Libraries[0].Key, r.Libraries[1].Key})
}

func TestAForcedMappingIsMarked(t *testing.T) {
	w := holding(trace("a.e", "a.a.a(r8-map-id-77c0e1d:5)", "a.a.a(r8-map-id-77c0e1d:99)"), dropSample(t, "mapping"))
	c := only(t, w.Report(crash.Choices{Files: map[string]string{crash.MappingModule: "mapping.txt"}}))
	assertSame(t, "answers", []string{"TileException", "Cache.fill Tiles.kt:18", "Cache.fill [outside]"}, shortAnswers(c))
	assertSame(t, "match", crash.Forced, c.Stacks[0].Frames[0].Match)

	r := w.Report(crash.Choices{Files: map[string]string{crash.MappingModule: "absent.txt"}})
	assertSame(t, "a choice of no file", message.ChosenFileAbsent, r.Problems[0].Key)
}
