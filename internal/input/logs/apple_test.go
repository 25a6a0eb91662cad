package logs

import (
	"strings"
	"testing"

	"epitaph/internal/crash"
)

func FuzzApple(f *testing.F) {
	for _, s := range samples(f) {
		if strings.HasPrefix(s.name, "apple-") {
			f.Add(s.text)
		}
	}
	f.Add(`{"binary_images":[{"image_addr":4096,"name":"/a/B"}],"crash":{"error":{"type":"deadlock"},"threads":[{"backtrace":{"contents":[{"instruction_addr":4100}]}}]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		_ = Read(strings.NewReader(text), func(c *crash.Crash) bool { // an error is a sound answer to such input
			if c.CrashedStack() == nil {
				t.Error("a crash has no stack")
			}
			return true
		})
	})
}

func TestMetricKitGivesEachDiagnostic(t *testing.T) {
	const depth = 300
	frame := `{"binaryUUID":"97B4A1E1-212A-345E-9D6C-9F1D9E9351F9","offsetIntoBinaryTextSegment":35644,"binaryName":"GustKit","address":4313566012,"subFrames":[`
	tree := `{"callStackTree":{"callStacks":[{"callStackRootFrames":[` + strings.Repeat(frame, depth) + strings.Repeat("]}", depth) + `]}]},`
	crashes := readAll(t, `{"crashDiagnostics":[`+tree+`"diagnosticMetaData":{"exceptionType":1,"signal":10}}],`+
		`"hangDiagnostics":[`+tree+`"diagnosticMetaData":{"hangDuration":"4 sec"}}]}`)
	if len(crashes) != 2 || len(rowsOf(crashes)) != 2*depth || crashes[0].Signal != "SIGBUS" || crashes[1].Kind != crash.Hang {
		t.Errorf("got %d crashes with %d frames", len(crashes), len(rowsOf(crashes)))
	}
}
