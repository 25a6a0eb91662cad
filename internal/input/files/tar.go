package files

import (
	"archive/tar"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"hash"
	"hash/crc32"
	"io"
	"math"

	"epitaph/internal/inflate"
	"epitaph/internal/message"
)

// listTar returns a tar's entries. With an error, they are those that come before it.
// A compressed tar is read through its inflater, which so learns its way to each entry.
func (e *expansion) listTar(archive *File, from io.ReaderAt) ([]entry, error) {
	position := io.NewSectionReader(from, 0, math.MaxInt64)
	reader, checkEnd := tar.NewReader(position), func() error { return nil }
	packed, isCompressed := archive.content.(*compressed)
	if isCompressed {
		crc := crc32.NewIEEE()
		reader, checkEnd = tar.NewReader(io.TeeReader(position, crc)), func() error { return checkTarEnd(packed, crc, position) }
	}
	var entries []entry
	for {
		header, err := reader.Next()
		start, _ := position.Seek(0, io.SeekCurrent)
		switch {
		case errors.Is(err, io.EOF):
			return entries, checkEnd()
		case err != nil && !errors.Is(err, tar.ErrInsecurePath): // nothing is written to disk
			return entries, err
		case e.budget.entries == 0:
			return entries, tooManyEntries(archive)
		}
		e.budget.entries--
		// Skipping an entry means inflating it, so the list ends at one that is too large.
		if isCompressed && !isSparse(header) {
			if limit, pastLimit := packed.limit(); header.Size > limit-start {
				return entries, pastLimit
			}
		}
		if file := tarEntry(archive, from, header, start); file != nil {
			entries = append(entries, entry{File: file})
			entries[len(entries)-1].sniff() // now, while its first bytes are at hand
		}
	}
}

// tarEntry returns nil for a folder, a link, a device or clutter.
func tarEntry(archive *File, from io.ReaderAt, header *tar.Header, start int64) *File {
	name := entryName(header.Name)
	if header.Typeflag != tar.TypeReg && !isSparse(header) || IsClutter(name) {
		return nil
	}
	file := newEntry(archive, name, header.Size)
	if isSparse(header) {
		file.Kind, file.Problem = Unsupported, file.say(message.ArchiveSparse, nil)
		return file
	}
	file.Start, file.End = start, start+min(header.Size, math.MaxInt64-start)
	if plain, ok := archive.content.(*stored); ok && file.End > plain.length {
		file.End = plain.length // a stated size must not size its reader's allocations
	}
	file.content = &stored{from: from, start: start, length: file.End - start}
	return file
}

func isSparse(header *tar.Header) bool {
	return header.Typeflag == tar.TypeGNUSparse || header.PAXRecords["GNU.sparse.major"] != "" || header.PAXRecords["GNU.sparse.size"] != ""
}

// checkTarEnd reads past a compressed tar's padding, to its checksum. An
// inflater need not check gzip's, which stands before ISIZE in the trailer (RFC 1952).
func checkTarEnd(c *compressed, crc hash.Hash32, position *io.SectionReader) error {
	if _, err := io.Copy(crc, position); err != nil || c.format != inflate.Gzip {
		return err
	}
	size, _ := position.Seek(0, io.SeekCurrent)
	var trailer [8]byte
	if n, err := c.packed.ReadAt(trailer[:], c.packed.size()-int64(len(trailer))); n < len(trailer) {
		return err
	}
	coversAll := binary.LittleEndian.Uint32(trailer[4:]) == uint32(size) // not so with several members
	if coversAll && binary.LittleEndian.Uint32(trailer[:]) != crc.Sum32() {
		return gzip.ErrChecksum
	}
	return nil
}
