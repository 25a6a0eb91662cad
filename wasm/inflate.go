//go:build js && wasm

package main

import (
	"errors"
	"io"
	"runtime"
	"syscall/js"

	"epitaph/internal/inflate"
	"epitaph/internal/input/files"
)

// inflateInBrowser is an inflate.Inflater. DecompressionStream is several times faster than Go's code in
// WebAssembly, and its output stays outside Go's heap. It has no zstd, xz or lz4, and needs its input as a Blob.
func inflateInBrowser(format inflate.Format, compressed *io.SectionReader, limit int64) io.ReaderAt {
	native := inflate.Native(format, compressed, limit)
	holder, start := files.Locate(compressed)
	file, isBlob := holder.(*droppedFile)
	if !isBlob || format == inflate.Zstd || format == inflate.XZ || format == inflate.LZ4 {
		return native
	}
	bytes := host.Call("inflate", string(format), file.blob.Call("slice", start, start+compressed.Size()))
	r := &inflated{hostBytes{bytes, file.name, file.arrival}, native, limit}
	runtime.AddCleanup(r, func(bytes js.Value) { bytes.Call("close") }, bytes)
	return r
}

type inflated struct {
	bytes  hostBytes
	native io.ReaderAt
	limit  int64
}

// ReadAt leaves to Go's code what DecompressionStream refuses (Compression Standard, section 3): a second
// gzip member, and bytes after the end. For a real fault it then gives the same error as the terminal.
func (r *inflated) ReadAt(p []byte, offset int64) (int, error) {
	n, err := r.readHost(p, offset)
	if err == nil || errors.Is(err, io.EOF) || errors.Is(err, inflate.ErrTooLarge) {
		return n, err
	}
	return r.native.ReadAt(p, offset)
}

func (r *inflated) readHost(p []byte, offset int64) (int, error) {
	defer runtime.KeepAlive(r) // its cleanup closes the bytes
	allowed := max(0, min(int64(len(p)), r.limit-offset))
	n, err := r.bytes.ReadAt(p[:allowed], min(offset, r.limit))
	if err != nil || n == len(p) {
		return n, err
	}
	if _, err := r.bytes.ReadAt(make([]byte, 1), r.limit); err != nil {
		return n, err
	}
	return n, inflate.ErrTooLarge
}
