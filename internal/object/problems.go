package object

import (
	"errors"
	"hash/crc32"
	"io"
	"sync/atomic"

	"epitaph/internal/message"
)

// Problems keeps the first thing that was found wrong with a file. It is safe for concurrent use.
type Problems struct {
	File  string
	first atomic.Pointer[message.Message]
}

// First returns a zero message for a sound file.
func (p *Problems) First() message.Message {
	if first := p.first.Load(); first != nil {
		return *first
	}
	return message.Message{}
}

// Note records a problem, unless one came before.
func (p *Problems) Note(problem message.Message) {
	p.first.CompareAndSwap(nil, new(problem.With(message.Args{message.File: p.File})))
}

// Damaged records that a part of the file makes no sense.
func (p *Problems) Damaged(part message.Key) { p.DamagedBy(part, nil) }

// DamagedBy is Damaged with the error that shows it.
func (p *Problems) DamagedBy(part message.Key, cause error) {
	args := message.Args{message.Term: part}
	if cause != nil {
		args[message.Cause] = cause
	}
	p.Note(message.SymbolFileDamaged.With(args))
}

// Truncated records that the file is shorter than it says.
func (p *Problems) Truncated(size int64, needed uint64) {
	p.Note(message.SymbolFileTruncated.With(message.Args{message.Count: size, message.OtherCount: needed}))
}

// Unreadable records a read that failed.
func (p *Problems) Unreadable(cause error) {
	p.Note(message.SymbolFileUnreadable.With(message.Args{message.Cause: cause}))
}

// PastLimit records that the file has more of something than is read.
func (p *Problems) PastLimit(limit int, what message.Key) {
	p.Note(message.SymbolFileLimit.With(message.Args{message.Count: limit, message.Term: what}))
}

// Read fills buffer as far as r goes, and records any other reason for a short read.
func (p *Problems) Read(r io.ReaderAt, offset int64, buffer []byte) []byte {
	n, err := r.ReadAt(buffer, offset)
	if n < len(buffer) && !errors.Is(err, io.EOF) {
		p.Unreadable(err)
	}
	return buffer[:n]
}

// ReadAll is Read for the whole of r, whose size the caller bounds.
func (p *Problems) ReadAll(r *io.SectionReader) []byte { return p.Read(r, 0, make([]byte, r.Size())) }

// Checksum gives the CRC that a .gnu_debuglink section holds of a file.
func (p *Problems) Checksum(file *io.SectionReader) uint32 {
	sum := crc32.NewIEEE()
	if _, err := io.CopyBuffer(sum, io.NewSectionReader(file, 0, file.Size()), make([]byte, 1<<20)); err != nil {
		p.Unreadable(err)
	}
	return sum.Sum32()
}
