// Package files turns files, folders and archives into named readers, each told
// apart by its content. It reads only headers until a file is asked for.
package files

import (
	"archive/zip"
	"compress/gzip"
	"errors"
	"io"

	"epitaph/internal/message"
)

// Kind is what a file's content was taken for.
type Kind string

// The kinds. The last three always come with a Problem.
const (
	Symbols     Kind = "symbols" // of any format in package formats
	Mapping     Kind = "mapping" // R8's or ProGuard's
	Text        Kind = "text"
	Protobuf    Kind = "protobuf" // a tombstone
	Core        Kind = "core"
	Minidump    Kind = "minidump"
	Export      Kind = "export" // an Epitaph report, as JSON or HTML
	Archive     Kind = "archive"
	Unsupported Kind = "unsupported" // recognised, but not read
	Other       Kind = "other"       // empty, a picture, or unknown
	Broken      Kind = "broken"      // unreadable, damaged, encrypted, or past a limit
)

// File is an input, or something inside one.
type File struct {
	// Name has "!" after each archive: "app.apk!lib/arm64-v8a/libfoo.so".
	// A single compressed file keeps its own name.
	Name string
	// Size is as a folder or an archive lists it, so a .gz file's is its compressed size.
	Size int64
	Kind Kind
	// Problem says why the file cannot be used. An Archive has one if part of it cannot.
	Problem message.Message
	// Parent is the archive that holds the file, or nil.
	Parent *File
	// Start and End are the span of an entry's data in Parent.
	Start, End int64

	isPackage bool
	content   content
	crc       uint32 // of the content, if a zip recorded it
}

// Open returns random access to the content. What is compressed is inflated as
// far as it is read, and kept. Errors other than io.EOF are message.Message.
func (f *File) Open() *io.SectionReader {
	return io.NewSectionReader(explainedAt{f}, 0, f.content.size())
}

// Stream returns the content in order, in large reads and keeping nothing.
// Errors other than io.EOF are message.Message.
func (f *File) Stream() io.Reader {
	stream := f.content.stream(streamBuffer)
	if f.crc != 0 {
		stream = &checked{reader: stream, want: f.crc}
	}
	return explained{f, stream}
}

func (f *File) say(sentence message.Key, args message.Args) message.Message {
	all := message.Args{message.File: f.Name}
	for blank, value := range args {
		all[blank] = value
	}
	return sentence.With(all)
}

// fail marks the file as unusable for the reason that err gives.
func (f *File) fail(err error) {
	f.Kind, f.Problem = Broken, f.explain(err)
}

// explain words an error from reading or unpacking the file.
func (f *File) explain(err error) message.Message {
	var known message.Message
	var limit limitError
	switch {
	case errors.As(err, &known):
		return known
	case errors.As(err, &limit):
		return f.say(limit.sentence, limit.args())
	case errors.Is(err, zip.ErrChecksum), errors.Is(err, gzip.ErrChecksum):
		return f.say(message.FileChecksum, nil)
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return f.say(message.FileCutShort, nil)
	}
	return f.say(message.FileDamaged, message.Args{message.Cause: err})
}

func (f *File) explainRead(n int, err error) (int, error) {
	if err == nil || errors.Is(err, io.EOF) {
		return n, err
	}
	return n, f.explain(err)
}

type explainedAt struct{ file *File }

func (e explainedAt) ReadAt(p []byte, offset int64) (int, error) {
	return e.file.explainRead(e.file.content.ReadAt(p, offset))
}

type explained struct {
	file   *File
	reader io.Reader
}

func (e explained) Read(p []byte) (int, error) { return e.file.explainRead(e.reader.Read(p)) }
