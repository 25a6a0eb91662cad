package files

import (
	"archive/zip"
	"bytes"
	"io"
	"testing"

	"epitaph/internal/inflate"
)

func TestLocateFindsStoredBytesInTheirSource(t *testing.T) {
	inner := zipOf(t, member{name: "stored", data: []byte(longLog)}, member{"deflated", []byte(longLog), zip.Deflate})
	data := zipOf(t, member{name: "inner", data: inner})
	source := bytes.NewReader(data)
	files := Expand([]Source{{Name: "z", Size: source.Size(), Reader: source}}, inflate.Native, nil)
	wantListing(t, files, "z archive", "z!inner archive", "z!inner!stored text", "z!inner!deflated text")

	holder, offset := Locate(io.NewSectionReader(files[2].Open(), 7, 100))
	if want := bytes.Index(data, []byte(longLog)) + 7; holder != source || offset != int64(want) {
		t.Errorf("found at %d of a %T, want %d of the source", offset, holder, want)
	}
	if holder, _ := Locate(files[3].Open()); holder == source {
		t.Error("deflated bytes were taken to lie in the source")
	}
}
