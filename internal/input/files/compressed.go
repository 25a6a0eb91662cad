package files

import (
	"compress/gzip"
	"errors"
	"io"
	"math"
	"sync"

	"github.com/klauspost/compress/flate"

	"epitaph/internal/inflate"
	"epitaph/internal/message"
)

// maxPrefix is how much of compressed content is served without an Inflater,
// whose buffers would otherwise stay alive for every library that was only identified.
const maxPrefix = 64 << 10

// compressed is content that must be inflated.
type compressed struct {
	packed   content
	format   inflate.Format
	inflater inflate.Inflater
	bound

	mu     sync.Mutex
	prefix []byte
	random io.ReaderAt
}

// bound knows how far compressed content does and may inflate.
type bound interface {
	size() int64
	limit() (int64, error) // with the error for going further
	reach(size int64)
}

func (c *compressed) keep(head []byte) { c.prefix = head }

func (c *compressed) ReadAt(p []byte, offset int64) (int, error) {
	limit, pastLimit := c.limit()
	if offset < 0 || offset > limit {
		return 0, pastLimit
	}
	prefix, random := c.readerUpTo(offset+int64(len(p)), limit)
	if random == nil {
		return copy(p, prefix[offset:]), nil
	}
	n, err := random.ReadAt(p, offset)
	if errors.Is(err, inflate.ErrTooLarge) {
		c.reach(limit)
		return n, pastLimit
	}
	if n > 0 {
		c.reach(offset + int64(n))
	}
	return n, err
}

// readerUpTo returns either a prefix that reaches end, or the inflater's reader.
func (c *compressed) readerUpTo(end, limit int64) ([]byte, io.ReaderAt) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.random == nil && end > int64(len(c.prefix)) && end < maxPrefix {
		// After an error the prefix is short, and the inflater meets that error again.
		c.prefix, _ = readHead(c, int(min(4*end, maxPrefix, limit)))
	}
	if end <= int64(len(c.prefix)) {
		return c.prefix, nil
	}
	if c.random == nil {
		c.random = c.inflater(c.format, whole(c.packed), limit)
	}
	return nil, c.random
}

func (c *compressed) stream(buffer int) io.Reader {
	return &inflating{content: c, buffer: buffer}
}

// inflating is a stream of compressed content. It starts its decoder at the first read.
type inflating struct {
	content *compressed
	buffer  int
	packed  io.LimitedReader // counts down what the decoder has taken
	decoder io.Reader
	read    int64
	err     error
}

func (s *inflating) Read(p []byte) (n int, err error) {
	c := s.content
	if s.decoder == nil && s.err == nil {
		s.packed = io.LimitedReader{R: c.packed.stream(s.buffer), N: math.MaxInt64}
		s.decoder, s.err = newDecoder(c.format, &s.packed)
	}
	if s.err != nil {
		return 0, s.err
	}
	n, s.err = s.decoder.Read(p)
	if errors.Is(s.err, gzip.ErrHeader) { // padding after the last member, which gzip ignores too
		s.err = io.EOF
	}
	if limit, pastLimit := c.limit(); s.read+int64(n) > limit {
		n, s.err = int(max(0, limit-s.read)), pastLimit
	}
	s.read += int64(n)
	// The limit goes by the whole file's size. The part read so far shows sooner that it will be passed.
	if s.read > (math.MaxInt64-s.packed.N)*usualRatio+maxExcess {
		s.err = limitError{message.LimitRatio, maxExcess}
	}
	c.reach(s.read)
	return n, s.err
}

// deflateDecoders are reused because making one costs more than sniffing an entry with it.
var deflateDecoders = sync.Pool{New: func() any { return flate.NewReader(nil) }}

func newDecoder(format inflate.Format, r io.Reader) (io.Reader, error) {
	if format != inflate.Deflate {
		return inflate.Stream(format, r)
	}
	decoder := deflateDecoders.Get().(interface {
		io.Reader
		flate.Resetter
	})
	return decoder, decoder.Reset(r, nil)
}

// release gives up a stream that will not be read again.
func release(stream io.Reader) {
	if s, ok := stream.(*inflating); ok && s.decoder != nil && s.content.format == inflate.Deflate {
		deflateDecoders.Put(s.decoder)
	}
}
