// Package library answers for an address with its function, line and inline chain,
// whatever the format. A File is one symbol file; a Library is one build of one
// module, made of the files on a Shelf that belong together.
package library

import (
	"cmp"
	"errors"
	"io"
	"path"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"epitaph/internal/crash"
	"epitaph/internal/inflate"
	"epitaph/internal/message"
	"epitaph/internal/object"
	"epitaph/internal/object/formats"
)

// File is one symbol file, or one module of a file that holds several. It is safe for concurrent use.
type File struct {
	object.Object
	Name string
	// FoundIn says where a file was found that the user did not give. Only its id may lead to it.
	FoundIn message.Key
	// FromBundle marks symbols that their maker sent in a symbol bundle.
	FromBundle bool

	size     int64
	parent   *File // the host of an embedded module
	embedded func() []*File
}

// Open reads a file's headers. Its error is a message.Message.
func Open(name string, r *io.SectionReader, inflater inflate.Inflater) ([]*File, error) {
	head := make([]byte, min(object.HeadSize, r.Size()))
	n, err := r.ReadAt(head, 0)
	if n < len(head) && !errors.Is(err, io.EOF) {
		return nil, message.SymbolFileUnreadable.With(message.Args{message.File: name, message.Cause: err})
	}
	format := formats.Of(head[:n])
	if format == nil {
		return nil, message.NotSymbolFile.Say()
	}
	objects, err := format.Open(object.Source{Name: name, Reader: r, Head: head[:n], Inflater: inflater})
	var files []*File
	for _, o := range objects {
		f := &File{Object: o, Name: name, size: r.Size()}
		f.embedded, files = sync.OnceValue(f.readEmbedded), append(files, f)
	}
	return files, err
}

// As returns the file as one of the optional interfaces of package object. f may be nil.
func As[T any](f *File) (capability T, ok bool) {
	if f != nil {
		capability, ok = f.Object.(T)
	}
	return capability, ok
}

func is[T any](f *File) bool {
	_, ok := As[T](f)
	return ok
}

// HasCode is false for a file that holds only debug information.
func (f *File) HasCode() bool {
	code, ok := As[object.CodeReader](f)
	return ok && code.HasCode()
}

func (f *File) hasAllSymbols() bool {
	table, ok := As[object.SymbolTable](f)
	return ok && table.HasAllSymbols()
}

// IsCompanion reports whether the file is only a part of a module's debug information.
func (f *File) IsCompanion() bool {
	companion, ok := As[object.Companion](f)
	return ok && (companion.IsSplit() || companion.IsSupplement())
}

func (f *File) isDamaged() bool { return !f.Damage().IsZero() }

// Embedded returns the modules that are embedded in this one, as Ascend kernels are in a host library.
func (f *File) Embedded() []*File { return f.embedded() }

func (f *File) readEmbedded() (files []*File) {
	if host, ok := As[object.Host](f); ok {
		for _, guest := range host.Embedded() {
			files = append(files, &File{Object: guest.Object, Name: guest.Name, size: guest.Size, parent: f, embedded: func() []*File { return nil }})
		}
	}
	return files
}

// host returns the file on the shelf that holds f, which is mostly f.
func (f *File) host() *File { return cmp.Or(f.parent, f) }

// Candidate describes the file for a report. contents is empty for one that was read no further than its header.
func (f *File) Candidate(used bool, contents crash.Contents, verdict message.Message) crash.Candidate {
	if used && f.FoundIn != "" {
		verdict = f.FoundIn.Say()
	}
	// The sentence stands beside the file's name, so it need not repeat it.
	verdict = verdict.With(message.Args{message.File: ""})
	return crash.Candidate{File: f.Name, BuildID: f.ID().Build, ABI: f.Arch(), Contents: contents, Used: used, FromBundle: f.FromBundle, Verdict: verdict}
}

// Concurrently calls read for each file, which hides the latency of reads in the browser.
func Concurrently(files []*File, read func(int, *File)) {
	var readers errgroup.Group
	readers.SetLimit(16)
	for i, f := range files {
		readers.Go(func() error { read(i, f); return nil })
	}
	_ = readers.Wait()
}

// Named returns the file that has the name which a user gave, or else those whose paths end with it, or that lie in it.
func Named(among []*File, name string) (files []*File) {
	tail := path.Clean(name)
	for _, f := range among {
		if f.Name == name || f.Name == tail {
			return []*File{f}
		}
		if rest, ok := strings.CutSuffix(f.Name, tail); ok && crash.BaseName(rest) == "" || strings.HasPrefix(f.Name, tail+"!") || strings.HasPrefix(f.Name, tail+"/") {
			files = append(files, f)
		}
	}
	return files
}
