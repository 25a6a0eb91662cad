package pdb

import (
	"bytes"
	"io"
	"sync"

	"epitaph/internal/object"
	"epitaph/internal/object/coff"
)

// A PDB is a small file system, the Multi-Stream Format: numbered streams, each a list of blocks.

type container struct {
	reader    *io.SectionReader
	problems  *object.Problems
	blockSize uint32
	// directory has the count of streams, their sizes, and then their lists of blocks, which start at lists.
	directory coff.Record
	lists     []uint32
}

// openContainer returns nil if the directory cannot be read, and problems says why.
func openContainer(reader *io.SectionReader, head coff.Record, problems *object.Problems) *container {
	const headerSize, minBlock, maxBlock = 52, 512, 64 << 10
	c := &container{reader: reader, problems: problems, blockSize: head.U32(32)}
	if size := max(headerSize, int64(c.blockSize)*int64(head.U32(40))); size > reader.Size() {
		problems.Truncated(reader.Size(), uint64(size))
	}
	size := head.U32(44)
	if c.blockSize < minBlock || c.blockSize > maxBlock || c.blockSize&(c.blockSize-1) != 0 || int64(size) > min(reader.Size(), maxStreamSize) {
		problems.Damaged("term.pdb-directory")
		return nil
	}
	list := &stream{container: c, blocks: head.From(headerSize), size: 4 * c.blocksFor(size)}
	c.directory = (&stream{container: c, blocks: list.all(), size: size}).all()
	count := c.directory.U32(0)
	at := 4 + 4*uint64(count)
	for i := uint32(0); i < count && at <= uint64(len(c.directory)); i++ {
		c.lists, at = append(c.lists, uint32(at)), at+4*uint64(c.blocksFor(c.sizeOf(i)))
	}
	if count == 0 || at > uint64(len(c.directory)) {
		problems.Damaged("term.pdb-directory")
		return nil
	}
	return c
}

func (c *container) blocksFor(size uint32) uint32 {
	return uint32((uint64(size) + uint64(c.blockSize) - 1) / uint64(c.blockSize))
}

func (c *container) sizeOf(number uint32) uint32 {
	const deleted = 0xffff_ffff
	if size := c.directory.U32(4 + 4*number); size != deleted {
		return size
	}
	return 0
}

// stream returns an empty stream for a number that the file lacks, such as 0xffff. Number 0 is the old directory, which nothing refers to.
func (c *container) stream(number uint32) *stream {
	if number == 0 || int(number) >= len(c.lists) {
		return &stream{container: c}
	}
	return &stream{container: c, blocks: c.directory.From(c.lists[number]), size: uint32(min(int64(c.sizeOf(number)), c.reader.Size()))}
}

// stream is safe for concurrent use.
type stream struct {
	*container
	blocks coff.Record
	size   uint32

	mu    sync.Mutex
	pages map[uint32]func() coff.Record
}

func (s *stream) all() coff.Record { return s.read(0, s.size) }

// read returns as many of the bytes as the stream has. Blocks that lie together are read together.
func (s *stream) read(offset, size uint32) coff.Record {
	if offset >= s.size {
		return nil
	}
	if size = min(size, s.size-offset); size > maxStreamSize {
		s.problems.PastLimit(maxStreamSize, "term.whole-section")
		return nil
	}
	data := make([]byte, size)
	for done := uint32(0); done < size; {
		index, within := (offset+done)/s.blockSize, (offset+done)%s.blockSize
		first, run := s.blocks.U32(4*index), uint32(1)
		for run*s.blockSize-within < size-done && s.blocks.U32(4*(index+run)) == first+run {
			run++
		}
		part := data[done:min(size, done+run*s.blockSize-within)]
		switch at := int64(first)*int64(s.blockSize) + int64(within); {
		case first == 0 || at+int64(len(part)) > s.reader.Size():
			s.problems.Damaged("term.pdb-directory")
			return data[:done]
		default:
			if n, err := s.reader.ReadAt(part, at); n < len(part) {
				s.problems.Unreadable(err)
				return data[:done]
			}
		}
		done += uint32(len(part))
	}
	return data
}

// peek is read for the small and scattered reads of a search. Do not change the result.
func (s *stream) peek(offset, size uint32) coff.Record {
	if within := offset % pageSize; within+size <= pageSize {
		return s.page(offset/pageSize).Part(within, size)
	}
	var data coff.Record
	for data.Len() < size {
		at := offset + data.Len()
		part := s.page(at/pageSize).Part(at%pageSize, size-data.Len())
		if len(part) == 0 {
			break
		}
		data = append(data, part...)
	}
	return data
}

func (s *stream) page(number uint32) coff.Record {
	s.mu.Lock()
	read := s.pages[number]
	if read == nil {
		if s.pages == nil || len(s.pages) == maxPages {
			s.pages = map[uint32]func() coff.Record{}
		}
		read = sync.OnceValue(func() coff.Record { return s.read(number*pageSize, pageSize) })
		s.pages[number] = read
	}
	s.mu.Unlock()
	return read()
}

// record returns the CodeView record at an offset: its kind, and what follows that.
func (s *stream) record(offset uint32) (kind uint32, body coff.Record) {
	whole := s.peek(offset, 2+s.peek(offset, 2).U16(0))
	return whole.U16(2), whole.From(4)
}

func (s *stream) text(offset uint32) string {
	const usual, longest = 256, 32 << 10
	if data := s.peek(offset, usual); bytes.IndexByte(data, 0) >= 0 {
		return data.Text(0)
	}
	return s.peek(offset, longest).Text(0)
}
