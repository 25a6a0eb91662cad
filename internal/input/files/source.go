package files

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"strings"

	"epitaph/internal/message"
)

// Source is one plain file, as a front end hands it in.
type Source struct {
	Name   string // with forward slashes
	Size   int64
	Reader io.ReaderAt
	Err    error // why there is no Reader

	named bool // the user gave this very path, so it is never clutter
}

// FromPipe reads r to its end, for input that has no random access.
func FromPipe(name string, r io.Reader) Source {
	data, err := io.ReadAll(io.LimitReader(r, maxPiped+1))
	if len(data) > maxPiped {
		err = message.LimitPipe.With(message.Args{message.File: name, message.Term: sizeText(maxPiped)})
	}
	if err != nil {
		return Source{Name: name, Err: err, named: true}
	}
	return Source{Name: name, Size: int64(len(data)), Reader: bytes.NewReader(data), named: true}
}

// sourceReader words a source's errors, so that no decoder above it takes them for damage.
type sourceReader struct{ Source }

func (s sourceReader) ReadAt(p []byte, offset int64) (int, error) {
	n, err := s.Reader.ReadAt(p, offset)
	switch {
	case n == len(p):
		return n, nil
	case errors.Is(err, io.EOF): // short of Size
		return n, message.FileChanged.With(message.Args{message.File: s.Name})
	}
	return n, unreadable(s.Name, err)
}

func unreadable(name string, err error) message.Message {
	var known message.Message
	if errors.As(err, &known) {
		return known
	}
	if errors.Is(err, fs.ErrNotExist) {
		return message.FileMissing.With(message.Args{message.File: name})
	}
	if path := (*fs.PathError)(nil); errors.As(err, &path) {
		err = path.Err
	}
	return message.FileUnreadable.With(message.Args{message.File: name, message.Cause: err})
}

// IsClutter reports whether a path is one that a file manager or version control left.
func IsClutter(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		switch part {
		case "__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", ".git", ".hg", ".svn":
			return true
		}
		if strings.HasPrefix(part, "._") {
			return true
		}
	}
	return false
}
