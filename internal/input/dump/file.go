// Package dump is what the readers of core files and minidumps share: the file, the memory in it, and its records.
package dump

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"epitaph/internal/blockcache"
	"epitaph/internal/message"
)

// File is a dump's bytes. It is safe for concurrent use.
type File interface {
	io.ReaderAt
	// Keep names all the parts that will surely be read, for a file that cannot be read out of order.
	Keep(parts ...Part)
	// Size may take a pass over a compressed file, so ask it last.
	Size() int64
	// Shortfall says why a compressed file is not all at hand.
	Shortfall() message.Message
}

// Part is a run of a file's bytes.
type Part struct{ Offset, Size uint64 }

// Read returns as much of a part as the file has, up to MaxPartSize.
func Read(f io.ReaderAt, part Part) Record {
	var data []byte
	// The buffer grows with what is there, since a damaged size may be anything.
	for size := min(part.Size, MaxPartSize); uint64(len(data)) < size && int64(part.Offset) >= 0; {
		start := len(data)
		data = append(data, make([]byte, min(size-uint64(start), uint64(max(start, blockcache.BlockSize))))...)
		if n, _ := f.ReadAt(data[start:], int64(part.Offset)+int64(start)); start+n < len(data) {
			return data[:start+n]
		}
	}
	return data
}

type plain struct{ *io.SectionReader }

// Plain reads a file in place.
func Plain(r *io.SectionReader) File { return plain{blockcache.New(r, cachedBlocks).Section()} }

func (plain) Keep(...Part)               {}
func (plain) Shortfall() message.Message { return message.Message{} }

// packed is a compressed file, which can only be read from its start. Most of a core is
// zeros, which cost nothing here. Of the rest it holds what Keep names, and the first maxUnasked bytes.
type packed struct {
	open func() (io.Reader, error)

	mu       sync.Mutex
	stream   io.Reader // nil before the first pass, and after the last
	position int64
	size     int64 // as far as any pass has come
	end      error // why nothing follows that
	chunks   map[int64][]byte
	dropped  map[int64]bool
	wanted   map[int64]bool
	unasked  int
}

// Packed reads a compressed file. open starts inflating it, and may be called again.
func Packed(open func() (io.Reader, error)) File {
	return &packed{open: open, chunks: map[int64][]byte{}, dropped: map[int64]bool{}, wanted: map[int64]bool{}}
}

var (
	errDropped  = errors.New("this part of the compressed dump was not kept")
	errTooLarge = errors.New("the dump inflates past the limit")
	zeros       [chunkSize]byte
)

// advance inflates until an offset has been passed, or the file ends.
func (p *packed) advance(offset int64) {
	if p.stream == nil && p.end == nil {
		p.stream, p.end = p.open()
	}
	for buffer := make([]byte, chunkSize); p.position <= offset && (p.end == nil || p.position < p.size); {
		n, err := fill(p.stream, buffer)
		number, chunk := p.position/chunkSize, buffer[:n]
		switch isNew := p.position >= p.size; {
		case p.chunks[number] != nil || bytes.Equal(chunk, zeros[:n]):
		case p.wanted[number]:
			p.chunks[number] = bytes.Clone(chunk)
			delete(p.dropped, number)
		case isNew && p.unasked < maxUnasked:
			p.chunks[number], p.unasked = bytes.Clone(chunk), p.unasked+n
		default:
			p.dropped[number] = true
		}
		p.position += int64(n)
		if p.size = max(p.size, p.position); p.size > maxInflated {
			err = errTooLarge
		}
		if err != nil {
			p.stream, p.end, p.size = nil, err, p.position
		}
	}
}

// fill is io.ReadFull, but tells the stream's end from the stream's io.ErrUnexpectedEOF.
func fill(r io.Reader, buffer []byte) (n int, err error) {
	for n < len(buffer) && err == nil {
		var read int
		read, err = r.Read(buffer[n:])
		n += read
	}
	return n, err
}

func (p *packed) Keep(parts ...Part) {
	p.mu.Lock()
	defer p.mu.Unlock()
	last, again := int64(-1), false
	for _, part := range parts {
		for number := int64(part.Offset / chunkSize); uint64(number)*chunkSize < part.Offset+part.Size && len(p.wanted) < maxKept/chunkSize; number++ {
			p.wanted[number] = true
			if again = again || p.dropped[number]; p.dropped[number] || number*chunkSize >= p.size {
				last = max(last, number)
			}
		}
	}
	if again {
		stream, err := p.open()
		if err != nil {
			return
		}
		p.stream, p.position = stream, 0
	}
	p.advance(last * chunkSize)
}

func (p *packed) ReadAt(b []byte, offset int64) (n int, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for n < len(b) {
		at := offset + int64(n)
		if at >= p.size && p.end == nil {
			p.wanted[at/chunkSize] = true
			p.advance(at)
		}
		switch chunk := p.chunks[at/chunkSize]; {
		case at < 0 || at >= p.size:
			return n, io.EOF
		case p.dropped[at/chunkSize]:
			return n, errDropped
		case chunk == nil:
			n += copy(b[n:], zeros[:min(chunkSize-at%chunkSize, p.size-at)])
		default:
			n += copy(b[n:], chunk[at%chunkSize:])
		}
	}
	return n, nil
}

func (p *packed) Size() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.end == nil {
		p.advance(maxInflated)
	}
	p.stream = nil
	return p.size
}

func (p *packed) Shortfall() message.Message {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case errors.Is(p.end, errTooLarge):
		return message.DumpInflatesTooFar.Counting(maxInflated >> 30)
	case p.end != nil && !errors.Is(p.end, io.EOF):
		return message.DumpBadlyPacked.With(message.Args{message.Cause: p.end})
	case len(p.dropped) > 0:
		return message.DumpPartlyKept.Counting(maxUnasked >> 20)
	}
	return message.Message{}
}
