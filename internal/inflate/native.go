package inflate

import (
	"errors"
	"hash"
	"hash/adler32"
	"io"
	"slices"
	"sync"
)

// Native is the Inflater that needs nothing but Go.
//
// Of Deflate, Zlib and Gzip it keeps a checkpoint about every megabyte, 3% of
// the inflated size or less, and inflates a piece again when it has left the
// cache. A checksum covers the whole: Zlib's is checked at the end, and Gzip's never. Zstd and XZ
// cannot be resumed, so all that was inflated of them is kept.
func Native(format Format, compressed *io.SectionReader, limit int64) io.ReaderAt {
	r := &reader{format: format, compressed: compressed, limit: limit, end: limit, endErr: ErrTooLarge, sum: adler32.New()}
	r.progress.L = &r.mu
	return r
}

// A reader inflates in chunks. Reads at distant places each get a decoder, and
// run side by side.
type reader struct {
	format     Format
	compressed *io.SectionReader
	limit      int64

	mu          sync.Mutex
	progress    sync.Cond    // a decoder has finished a chunk
	decoders    []*decoder   // the last used last
	checkpoints []checkpoint // in order
	kept        [][]byte     // all chunks so far, of a format that cannot be resumed
	end         int64        // as far as is known, nothing can be read from here on
	endErr      error        // and why
	endReached  bool
	sum         hash.Hash32 // of a Zlib stream's first summed bytes
	summed      int64
}

var errNegativeOffset = errors.New("a read at a negative offset")

func (r *reader) ReadAt(p []byte, offset int64) (n int, err error) {
	if offset < 0 {
		return 0, errNegativeOffset
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for n < len(p) {
		at := offset + int64(n)
		if r.endReached && at >= r.end {
			return n, r.endErr
		}
		if copied := r.copyChunk(p[n:], at); copied > 0 {
			n += copied
		} else if d := r.decoderFor(min(at, r.limit) / chunkSize * chunkSize); d.busy {
			r.progress.Wait()
		} else {
			r.advance(d)
		}
	}
	return n, nil
}

func (r *reader) copyChunk(p []byte, offset int64) int {
	if r.format.resumable() {
		return recent.copy(p, r, offset)
	}
	if i := offset / chunkSize; i < int64(len(r.kept)) {
		return copy(p, r.kept[i][min(int(offset%chunkSize), len(r.kept[i])):])
	}
	return 0
}

// decoderFor returns the decoder that will get to the chunk at offset soonest.
func (r *reader) decoderFor(offset int64) *decoder {
	var from checkpoint
	if i, _ := slices.BinarySearchFunc(r.checkpoints, offset+1, compareCheckpoint); i > 0 {
		from = r.checkpoints[i-1]
	}
	var best *decoder
	for _, d := range r.decoders {
		if from.UncompressedOffset <= d.next && d.next <= offset && (best == nil || d.next > best.next) {
			best = d
		}
	}
	if best == nil {
		best = newDecoder(r.format, r.compressed, from)
		if idle := slices.IndexFunc(r.decoders, isIdle); idle >= 0 && len(r.decoders) >= maxIdleDecoders {
			r.decoders = slices.Delete(r.decoders, idle, idle+1)
		}
	}
	r.decoders = append(slices.DeleteFunc(r.decoders, func(d *decoder) bool { return d == best }), best)
	return best
}

func isIdle(d *decoder) bool { return !d.busy }

// advance has d inflate one chunk, with the lock released.
func (r *reader) advance(d *decoder) {
	offset := d.next
	d.busy, d.checkpointAfter = true, r.nextCheckpoint()
	r.mu.Unlock()
	chunk, err := d.read(offset, recent.buffer()[:min(chunkSize-1, r.limit-offset)+1])
	r.mu.Lock()
	defer r.progress.Broadcast()
	d.busy, d.next = false, offset+chunkSize

	for _, c := range d.checkpoints {
		if c.UncompressedOffset >= r.nextCheckpoint() {
			r.checkpoints = append(r.checkpoints, c)
		}
	}
	d.checkpoints = nil
	if r.format == Zlib && offset == r.summed {
		_, _ = r.sum.Write(chunk) // a hash takes any bytes
		r.summed += int64(len(chunk))
		if errors.Is(err, io.EOF) && !d.endsWith(r.sum.Sum(nil)) {
			r.end, r.endErr, r.endReached = 0, ErrChecksum, true
		}
	}
	if offset+int64(len(chunk)) > r.limit {
		chunk, err = chunk[:r.limit-offset], ErrTooLarge
	}
	if err != nil {
		if end := offset + int64(len(chunk)); end <= r.end && !errors.Is(r.endErr, ErrChecksum) {
			r.end, r.endErr, r.endReached = end, err, true
		}
		r.decoders = slices.DeleteFunc(r.decoders, func(other *decoder) bool { return other == d })
	}
	switch {
	case r.format.resumable():
		recent.add(r, offset, chunk)
	case len(chunk) < chunkSize:
		r.kept = append(r.kept, slices.Clone(chunk))
	default:
		r.kept = append(r.kept, chunk)
	}
}

// nextCheckpoint returns the offset from which another is due. They grow sparser
// in a large stream.
func (r *reader) nextCheckpoint() int64 {
	var last int64
	if n := len(r.checkpoints); n > 0 {
		last = r.checkpoints[n-1].UncompressedOffset
	}
	return last + max(checkpointSpacing, last/512)
}
