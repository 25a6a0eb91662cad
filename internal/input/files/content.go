package files

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// streamBuffer is large because each read in the browser costs up to a millisecond.
const streamBuffer = 1 << 20

// content is a file's bytes, however they are packed.
type content interface {
	io.ReaderAt
	size() int64
	// keep is given the first bytes, to serve later reads from.
	keep(head []byte)
	// stream reads in order, taking about buffer bytes at a time from what lies below.
	stream(buffer int) io.Reader
}

// stored is content that is read in place.
type stored struct {
	from   io.ReaderAt
	start  int64
	length int64
	head   []byte
}

func inMemory(data []byte) *stored {
	return &stored{from: bytes.NewReader(data), length: int64(len(data))}
}

func (s *stored) size() int64 { return s.length }

func (s *stored) keep(head []byte) { s.head = head }

func (s *stored) ReadAt(p []byte, offset int64) (int, error) {
	if offset >= 0 && offset <= int64(len(s.head)-len(p)) {
		return copy(p, s.head[offset:]), nil
	}
	n, err := io.NewSectionReader(s.from, s.start, s.length).ReadAt(p, offset)
	if errors.Is(err, io.EOF) && offset >= 0 && offset+int64(n) < s.length {
		err = io.ErrUnexpectedEOF // the archive ends inside it
	}
	return n, err
}

func (s *stored) stream(buffer int) io.Reader {
	return bufio.NewReaderSize(whole(s), int(min(int64(buffer), s.length)))
}

func whole(c content) *io.SectionReader { return io.NewSectionReader(c, 0, c.size()) }

// readHead returns the first n bytes of c, or all of it if it is shorter.
func readHead(c content, n int) ([]byte, error) {
	stream := c.stream(n)
	defer release(stream)
	return readUpTo(stream, make([]byte, n))
}

// readUpTo fills buffer from r. Unlike io.ReadFull, it tells r's end from r's io.ErrUnexpectedEOF.
func readUpTo(r io.Reader, buffer []byte) ([]byte, error) {
	for n := 0; n < len(buffer); {
		read, err := r.Read(buffer[n:])
		if n += read; errors.Is(err, io.EOF) {
			return buffer[:n], nil
		} else if err != nil {
			return buffer[:n], err
		}
	}
	return buffer, nil
}
