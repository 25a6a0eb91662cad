// Package blockcache serves many small reads from a few large ones, since in a browser each read is slow.
package blockcache

import (
	"cmp"
	"io"
	"sync"
)

// BlockSize is the size of each large read.
const BlockSize = 64 << 10

// Reader keeps the blocks that were read last. It is safe for concurrent use.
type Reader struct {
	From *io.SectionReader

	mu     sync.Mutex
	limit  int
	blocks map[int64]func() ([]byte, error)
	order  []int64 // oldest first
}

// New returns a Reader that keeps up to limit blocks.
func New(from *io.SectionReader, limit int) *Reader {
	return &Reader{From: from, limit: limit, blocks: map[int64]func() ([]byte, error){}}
}

// Section returns the whole of what is read.
func (c *Reader) Section() *io.SectionReader { return io.NewSectionReader(c, 0, c.From.Size()) }

// ReadAt implements io.ReaderAt.
func (c *Reader) ReadAt(p []byte, offset int64) (n int, err error) {
	if len(p) >= BlockSize || offset < 0 {
		return c.From.ReadAt(p, offset)
	}
	for n < len(p) {
		at := offset + int64(n)
		read := c.block(at / BlockSize)
		if read == nil {
			return c.From.ReadAt(p, offset)
		}
		block, err := read()
		if at%BlockSize >= int64(len(block)) {
			return n, cmp.Or(err, io.EOF)
		}
		n += copy(p[n:], block[at%BlockSize:])
	}
	return n, nil
}

// block returns the read to be made, so that it happens once and outside the lock. It is nil after Release.
func (c *Reader) block(number int64) func() ([]byte, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.blocks == nil || c.blocks[number] != nil {
		return c.blocks[number]
	}
	if len(c.order) == c.limit {
		delete(c.blocks, c.order[0])
		c.order = c.order[1:]
	}
	c.order = append(c.order, number)
	c.blocks[number] = sync.OnceValues(func() ([]byte, error) {
		block := make([]byte, max(0, min(BlockSize, c.From.Size()-number*BlockSize)))
		n, err := c.From.ReadAt(block, number*BlockSize)
		return block[:n], err
	})
	return c.blocks[number]
}

// Release drops the blocks, and passes later reads straight through.
func (c *Reader) Release() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.blocks, c.order = nil, nil
}
