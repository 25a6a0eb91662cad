package inflate

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"

	"github.com/klauspost/compress/flate"
)

// A checkpoint is a place between two deflate blocks. Its offsets count from the
// start of the whole stream. The zero checkpoint is that start.
type checkpoint = flate.InflateCheckpoint

func compareCheckpoint(c checkpoint, offset int64) int {
	return cmp.Compare(c.UncompressedOffset, offset)
}

func (f Format) resumable() bool { return f == Deflate || f == Zlib || f == Gzip }

// A decoder inflates forwards from a checkpoint.
type decoder struct {
	// Guarded by the reader's lock.
	next int64 // the offset of the chunk that it will inflate next
	busy bool

	format          Format
	compressed      *io.SectionReader
	stream          io.Reader
	position        int64      // of stream
	resume          checkpoint // where stream starts, and after its last block where it ended
	checkpointAfter int64
	checkpoints     []checkpoint // found in this chunk
}

func newDecoder(format Format, compressed *io.SectionReader, from checkpoint) *decoder {
	next := (from.UncompressedOffset + chunkSize - 1) / chunkSize * chunkSize
	return &decoder{format: format, compressed: compressed, resume: from, position: from.UncompressedOffset, next: next}
}

// read inflates the chunk at offset into buffer. It is short only with an error.
func (d *decoder) read(offset int64, buffer []byte) ([]byte, error) {
	for d.position < offset {
		if _, err := d.fill(buffer[:min(int64(len(buffer)), offset-d.position)]); err != nil {
			return buffer[:0], err
		}
	}
	n, err := d.fill(buffer)
	return buffer[:n], err
}

func (d *decoder) fill(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		if d.stream == nil {
			err = d.open()
			continue
		}
		var read int
		read, err = d.stream.Read(p[n:])
		n, d.position = n+read, d.position+int64(read)
		if errors.Is(err, io.EOF) && d.format == Gzip {
			d.stream, err = nil, nil // another member may follow
		}
	}
	return n, err
}

// open starts the stream at the beginning, at a checkpoint, or at the next gzip member.
func (d *decoder) open() (err error) {
	const gzipTrailerSize = 8
	atHeader := d.resume.CompressedOffset == 0 && d.resume.BitOffset == 0
	if d.resume.Final {
		d.resume, atHeader = checkpoint{CompressedOffset: d.trailer() + gzipTrailerSize, UncompressedOffset: d.position}, true
	}
	start := d.resume.CompressedOffset
	rest := io.NewSectionReader(d.compressed, start, max(d.compressed.Size()-start, 0))
	input := bufio.NewReaderSize(rest, int(min(inputBufferSize, rest.Size())))
	if !d.format.resumable() {
		d.stream, err = Stream(d.format, input)
		return err
	}
	if atHeader {
		// The library's readers take just the header from input when they are made.
		if _, err := Stream(d.format, input); err != nil && start > 0 {
			return io.EOF // padding after the last member
		} else if err != nil {
			return err
		}
		read, _ := rest.Seek(0, io.SeekCurrent)
		d.resume.CompressedOffset += read - int64(input.Buffered())
	}
	d.stream = flate.NewReaderOpts(input, flate.WithResumeFrom(d.resume), flate.WithEobCallback(d.endOfBlock))
	return nil
}

// trailer returns the offset of what follows the last block, once that has been read.
func (d *decoder) trailer() int64 { return d.resume.CompressedOffset + int64(d.resume.BitOffset+7)/8 }

// endsWith reports whether the last block is followed by that checksum.
func (d *decoder) endsWith(sum []byte) bool {
	stored := make([]byte, len(sum))
	n, _ := d.compressed.ReadAt(stored, d.trailer())
	return bytes.Equal(stored[:n], sum)
}

func (d *decoder) endOfBlock(c checkpoint) {
	switch {
	case c.Final:
		d.resume = checkpoint{CompressedOffset: c.CompressedOffset, BitOffset: c.BitOffset, Final: true}
	case c.UncompressedOffset >= d.checkpointAfter:
		c.Window = bytes.Clone(c.Window)
		d.checkpoints, d.checkpointAfter = append(d.checkpoints, c), c.UncompressedOffset+checkpointSpacing
	}
}
