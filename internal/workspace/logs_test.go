package workspace

import (
	"bytes"
	"compress/gzip"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"epitaph/internal/fixture"
)

// A bug report often has its log twice, in the description and in a reply, and an attachment is often compressed.
func TestALogIsTheSameQuotedTwiceOrCompressed(t *testing.T) {
	paths, err := filepath.Glob("../input/logs/testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no samples: %v", err)
	}
	for _, path := range paths {
		log := string(fixture.Read(t, path))
		var compressed bytes.Buffer
		packer := gzip.NewWriter(&compressed)
		if _, err := packer.Write([]byte(log)); err != nil || packer.Close() != nil {
			t.Fatal(err)
		}
		want := essenceOf(reportOn(dropOf("log", log)))
		for form, content := range map[string]string{
			"gzip":         compressed.String(),
			"quoted twice": log + "\nIt happens here too:\n\n> " + strings.ReplaceAll(log, "\n", "\n> "),
		} {
			if diff := cmp.Diff(want, essenceOf(reportOn(dropOf("log", content)))); diff != "" {
				t.Errorf("%s, %s (-want +got):\n%s", filepath.Base(path), form, diff)
			}
		}
	}
}
