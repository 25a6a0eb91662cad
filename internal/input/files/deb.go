package files

import (
	"errors"
	"io"
	"strconv"
	"strings"
)

// A .deb or .ddeb is an ar archive of three members, of which data.tar has the files (deb(5)).
const (
	arMagic  = "!<arch>\n"
	debMagic = arMagic + "debian-binary"

	// A member's header has its name in the first 16 bytes, and its size in decimal at 48.
	arHeaderSize  = 60
	maxDebMembers = 16
)

var errNoDebData = errors.New("no data.tar")

// listDeb returns a package's data.tar, however that is compressed.
func (e *expansion) listDeb(archive *File, from io.ReaderAt) ([]entry, error) {
	offset := int64(len(arMagic))
	for range maxDebMembers {
		var header [arHeaderSize]byte
		if n, err := from.ReadAt(header[:], offset); n < len(header) {
			return nil, err
		}
		name, start := strings.TrimRight(string(header[:16]), "/ "), offset+arHeaderSize
		size, err := strconv.ParseUint(strings.TrimSpace(string(header[48:58])), 10, 40)
		if err != nil {
			return nil, errNoDebData
		}
		offset = start + int64(size+size%2)
		if strings.HasPrefix(name, "data.tar") {
			file := newEntry(archive, entryName(name), int64(size))
			file.Start, file.End = start, min(start+int64(size), archive.content.size())
			file.content = &stored{from: from, start: start, length: file.End - start}
			return []entry{{File: file}}, nil
		}
	}
	return nil, errNoDebData
}

// InPackage reports whether the file is part of a system package, whose changelog and manuals may quote stacks.
func (f *File) InPackage() bool {
	return f.Parent != nil && (f.Parent.isPackage || f.Parent.InPackage())
}
