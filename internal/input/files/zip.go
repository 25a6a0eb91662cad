package files

import (
	"archive/zip"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"math"
	"strings"

	"epitaph/internal/inflate"
	"epitaph/internal/message"
)

// Compression methods and flags, from sections 4.4.4 and 4.4.5 of PKWARE's APPNOTE.
var (
	zipFormats     = map[uint16]inflate.Format{zip.Deflate: inflate.Deflate, 93: inflate.Zstd, 95: inflate.XZ}
	zipMethodNames = map[uint16]string{9: "Deflate64", 12: "bzip2", 14: "LZMA", 98: "PPMd"}
)

const zipEncrypted = 1 << 0

// listZip returns a zip's entries. With an error, they are those that can still be used.
func (e *expansion) listZip(archive *File, from io.ReaderAt) ([]entry, error) {
	directory, err := readZipDirectory(archive, from)
	if err != nil {
		return nil, err
	}
	if statedTotal(directory) > maxInflatedInAll {
		e.budget.refuseExcess()
	}
	var entries []entry
	encrypted, room := 0, uint64(archive.content.size())
	for _, record := range directory {
		name := entryName(record.Name)
		switch {
		case name == "" || strings.HasSuffix(name, "/") || record.Mode()&fs.ModeSymlink != 0 || IsClutter(name):
			continue
		case record.CompressedSize64 > room:
			return entries, archive.say(message.ArchiveOverlaps, nil)
		case record.Flags&zipEncrypted != 0:
			encrypted++
		case e.budget.entries == 0:
			return entries, tooManyEntries(archive)
		default:
			e.budget.entries--
			entries = append(entries, e.zipEntry(archive, from, name, record))
		}
		room -= record.CompressedSize64
	}
	if encrypted > 0 {
		return entries, archive.say(message.ArchiveEncrypted, message.Args{message.Count: encrypted, message.OtherCount: encrypted + len(entries)})
	}
	return entries, nil
}

func statedTotal(directory []*zip.File) (total uint64) {
	for _, record := range directory {
		total += min(record.UncompressedSize64, maxInflated)
	}
	return total
}

func readZipDirectory(archive *File, from io.ReaderAt) ([]*zip.File, error) {
	metered := &meteredReader{from: from, left: maxDirectory, spent: tooManyEntries(archive)}
	reader, err := zip.NewReader(metered, archive.content.size())
	metered.spent = nil
	var known message.Message
	switch {
	case err == nil, errors.Is(err, zip.ErrInsecurePath): // nothing is written to disk
		return reader.File, nil
	case errors.As(err, &known), errors.As(err, new(limitError)):
		return nil, err
	}
	return nil, archive.say(message.ArchiveNoDirectory, nil)
}

// meteredReader stops archive/zip, which has no limit of its own, from holding
// an endless directory. With spent set to nil, it only passes reads through.
type meteredReader struct {
	from  io.ReaderAt
	left  int
	spent error
}

func (m *meteredReader) ReadAt(p []byte, offset int64) (int, error) {
	if m.spent != nil {
		if m.left -= len(p); m.left < 0 {
			return 0, m.spent
		}
	}
	return m.from.ReadAt(p, offset)
}

func (e *expansion) zipEntry(archive *File, from io.ReaderAt, name string, record *zip.File) entry {
	size := int64(min(record.UncompressedSize64, math.MaxInt64))
	file := newEntry(archive, name, size)
	packed := &stored{from: from, length: int64(record.CompressedSize64)}
	file.crc = record.CRC32
	share := e.budget.share(packed.length)
	limit, pastLimit := share.limit()
	switch format := zipFormats[record.Method]; {
	case record.Method == zip.Store:
		file.content = packed
	case format == "":
		var method any = message.Key("term.zip-method").Counting(int(record.Method))
		if name, known := zipMethodNames[record.Method]; known {
			method = name
		}
		file.Kind, file.Problem = Unsupported, file.say(message.ArchiveMethod, message.Args{message.Term: method})
	case size > limit:
		file.fail(pastLimit)
	default:
		share.reach(size)
		file.content = &compressed{packed: packed, format: format, inflater: e.inflater, bound: recordedSize(size)}
	}
	return entry{File: file, locate: func() (err error) {
		// The data follows a local header whose length only that header gives.
		if packed.start, err = record.DataOffset(); err != nil {
			return err
		}
		if packed.start > archive.content.size()-packed.length {
			return io.ErrUnexpectedEOF
		}
		file.Start, file.End = packed.start, packed.start+packed.length
		return nil
	}}
}

// recordedSize bounds an entry by the size that the directory gives.
type recordedSize int64

func (r recordedSize) size() int64           { return int64(r) }
func (r recordedSize) limit() (int64, error) { return int64(r), zip.ErrChecksum }
func (recordedSize) reach(int64)             {}

// checked ends a stream with an error if its CRC-32 is not the recorded one.
type checked struct {
	reader    io.Reader
	want, got uint32
}

func (c *checked) Read(p []byte) (int, error) {
	n, err := c.reader.Read(p)
	c.got = crc32.Update(c.got, crc32.IEEETable, p[:n])
	if errors.Is(err, io.EOF) && c.got != c.want {
		err = zip.ErrChecksum
	}
	return n, err
}
