package workspace

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"epitaph/internal/crash"
	"epitaph/internal/pipeline"
)

// Forty tombstones of 2,000 frames each make two batches, and only the last names a second build of libnet.so.
func TestBatchesGiveWhatOneRunDoes(t *testing.T) {
	g := buildGeo(t)
	drops := []Drop{g.drop()}
	for i := range 40 {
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
	w := holding(drops...)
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
