package files

import (
	"io"

	"epitaph/internal/blockcache"
)

// Locate follows a reader that came from this package down to the one that holds its bytes,
// and returns where they start in that. It is a Source's Reader unless something between is compressed.
func Locate(r io.ReaderAt) (holder io.ReaderAt, offset int64) {
	for {
		switch layer := r.(type) {
		case *io.SectionReader:
			outer, start, _ := layer.Outer()
			r, offset = outer, offset+start
		case *stored:
			r, offset = layer.from, offset+layer.start
		case explainedAt:
			r = layer.file.content
		case *meteredReader:
			r = layer.from
		case *blockcache.Reader:
			r = layer.From
		case sourceReader:
			return layer.Reader, offset
		default:
			return r, offset
		}
	}
}
