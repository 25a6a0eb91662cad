package workspace

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/pipeline"
)

// manyThreads returns tombstones of 2,000 frames each. The fortieth names a second build of libnet.so.
func manyThreads(g geo, count int) (drops []Drop) {
	for i := range count {
		var log strings.Builder
		log.WriteString(strings.ReplaceAll(g.tombstone(), "4821", fmt.Sprint(5000+i)))
		for thread := range 20 {
			fmt.Fprintf(&log, "--- --- --- --- --- --- --- --- --- --- --- --- --- --- --- ---\npid: %d, tid: %d, name: worker  >>> org.fernway.atlas <<<\nbacktrace:\n", 5000+i, 9000+100*i+thread)
			for frame := range 100 {
				fmt.Fprintf(&log, "  #%02d pc %016x  /data/app/lib/arm64/libnet.so (BuildId: %032x)\n", frame, 0x1000+4*frame+i, 1+i/39)
			}
		}
		drops = append(drops, dropOf(fmt.Sprint("tombstone_", i), log.String()))
	}
	return drops
}

// Forty of them make several batches.
func TestBatchesGiveWhatOneRunDoes(t *testing.T) {
	g := buildGeo(t)
	w := holding(append(manyThreads(g, 40), g.drop())...)
	batched := w.Report(crash.Choices{})
	if len(batched.Crashes) != 40 || batched.Crashes[0].Packed == nil {
		t.Fatalf("%d crashes, and the first is not packed", len(batched.Crashes))
	}
	logged, _ := w.distinctCrashes()
	for i, c := range logged {
		logged[i] = c.Clone()
	}
	whole, _ := w.run(logged, nil, crash.Choices{}, pipeline.Inputs{})
	whole.Inputs = batched.Inputs
	write := func(r *crash.Report, options ExportOptions) string {
		var text strings.Builder
		export, err := w.Export(r, crash.Choices{}, options)
		if err != nil || export.Write(t.Context(), &text) != nil {
			t.Fatal(options.Format, err)
		}
		return text.String()
	}
	for _, options := range []ExportOptions{{Format: Text}, {Format: Markdown, Redact: true}, {Format: JSON, Crashes: []int{0, 39}}} {
		if want, got := write(whole, options), write(batched, options); want != got {
			t.Errorf("%s (-at once +in batches)\n%.2000s", options.Format, cmp.Diff(strings.Split(want, "\n"), strings.Split(got, "\n")))
		}
	}
}

func TestPackingKeepsTheLog(t *testing.T) {
	drop := manyThreads(buildGeo(t), 1)[0]
	given, err := io.ReadAll(io.NewSectionReader(drop.Sources[0].Reader, 0, drop.Sources[0].Size))
	c := holding(drop).inputs[0].crashes[0]
	if err != nil || c.Log != "" || c.Whole().Log != string(given) || c.Size() > c.WholeSize()/10 {
		t.Errorf("%d bytes packed and %d whole, with a log of %d for %d; %v", c.Size(), c.WholeSize(), len(c.Whole().Log), len(given), err)
	}
}

func TestPastTheMemoryLimitWhatWasReadIsKept(t *testing.T) {
	drops := manyThreads(buildGeo(t), 3)
	w := holding(drops[0])
	w.MemoryLimit = w.held.Load() + 1
	w.Add(drops[1])
	w.Add(drops[2])
	r := w.Report(crash.Choices{})
	if len(r.Crashes) != 2 || len(r.AllProblems()) != 1 || r.Problems[0].Key != message.MemoryFull || r.Problems[0].Arg(message.File) != "tombstone_2" {
		t.Fatalf("%d crashes, and the problems %v", len(r.Crashes), r.AllProblems())
	}
	w.Remove(drops[0].Name)
	if r := w.Report(crash.Choices{}); len(r.Crashes) != 2 || r.Crashes[1].Source != "tombstone_2" || len(r.AllProblems()) > 0 {
		t.Errorf("after making room: %d crashes, and the problems %v", len(r.Crashes), r.AllProblems())
	}
}

func TestAReportThatCannotBeComparedWithinTheLimitIsLeftOut(t *testing.T) {
	w := holding(manyThreads(buildGeo(t), 2)...)
	w.Add(dropOf("report.json", exported(t, w, ExportOptions{Format: JSON})))
	w.MemoryLimit = 2 * w.held.Load()
	r := w.Report(crash.Choices{})
	if problems := r.AllProblems(); len(r.Crashes) != 2 || len(problems) != 1 || problems[0].Key != message.InputNoRoomToCompare {
		t.Errorf("%d crashes, and the problems %v", len(r.Crashes), problems)
	}
}
