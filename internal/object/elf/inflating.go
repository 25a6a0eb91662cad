package elf

import (
	"errors"
	"io"
	"sync/atomic"

	"epitaph/internal/inflate"
	"epitaph/internal/message"
)

const (
	// maxVerifiedSize is the size of the largest section that is inflated to its end, and so to its checksum, before any of it is used.
	maxVerifiedSize = 4 << 20
	// verifiedTail is how near its end a read of a larger section must come for that.
	verifiedTail = 1 << 20
)

// inflating is a compressed section. It is a dwarf.Prefetcher, so that strings inflate beside the units that name them.
type inflating struct {
	bytes      io.ReaderAt
	size       int64
	verify     func() error
	prefetched atomic.Int64
}

func (r *inflating) ReadAt(p []byte, offset int64) (int, error) {
	if r.size <= maxVerifiedSize || offset+int64(len(p)) > r.size-verifiedTail {
		if err := r.verify(); err != nil {
			return 0, err
		}
	}
	return r.bytes.ReadAt(p, offset)
}

func (r *inflating) Prefetch(offset int64) {
	if offset > r.prefetched.Load() {
		r.prefetched.Store(offset)
		go r.ReadAt(make([]byte, 1), offset) //nolint:errcheck // the real read meets any error again
	}
}

// verify reads past a section's end. A flipped bit shows there as a wrong checksum or size, if the stream gets that far.
func (m *image) verify(r *inflating, isWhole bool) error {
	if !isWhole {
		return nil
	}
	if _, err := r.bytes.ReadAt(make([]byte, 1), r.size); errors.Is(err, io.EOF) {
		return nil
	}
	m.problems.Note(message.ChecksumFailed.Say())
	return inflate.ErrChecksum
}
