// Package inflate gives access to compressed bytes without holding them whole.
package inflate

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"
)

// Format is a kind of compression.
type Format string

// The formats. The first three are named as DecompressionStream names them.
const (
	Deflate Format = "deflate-raw"
	Zlib    Format = "deflate"
	Gzip    Format = "gzip"
	Zstd    Format = "zstd"
	XZ      Format = "xz"
	LZ4     Format = "lz4"
)

// ErrTooLarge is returned for a read past the limit that an Inflater was given.
var ErrTooLarge = errors.New("it inflates to more than the limit")

// ErrChecksum is returned for every read once a zlib stream has been inflated to its end, and found damaged.
var ErrChecksum = errors.New("its checksum is wrong")

// Inflater returns random access to what compressed inflates to. The reader
// inflates only as far as it is read, returns io.EOF at the real end and
// ErrTooLarge past limit bytes, and is safe for concurrent use. Each front end
// hands in its own: Native in the terminal, DecompressionStream in the browser.
type Inflater func(format Format, compressed *io.SectionReader, limit int64) io.ReaderAt

// Stream inflates in order, for data that is read once.
func Stream(format Format, compressed io.Reader) (io.Reader, error) {
	switch format {
	case Deflate:
		return flate.NewReader(compressed), nil
	case Zlib:
		return zlib.NewReader(compressed)
	case Gzip:
		return gzip.NewReader(compressed)
	case Zstd:
		// With no concurrency the decoder starts no goroutine, so it needs no Close.
		return zstd.NewReader(compressed, zstd.WithDecoderConcurrency(1))
	case LZ4:
		return lz4.NewReader(compressed), nil
	case XZ:
		return xz.NewReader(bufio.NewReader(&xzGuard{input: bufio.NewReader(compressed)}))
	}
	return nil, fmt.Errorf("unknown compression %q", format)
}
