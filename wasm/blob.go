//go:build js && wasm

package main

import (
	"errors"
	"io"
	"syscall/js"

	"epitaph/internal/message"
)

// hostBytes reads a Bytes of web/src/bytes.ts: a dropped file, or what one
// inflates to. A read blocks only its goroutine, so concurrent reads overlap.
type hostBytes struct{ bytes js.Value }

type droppedFile struct {
	hostBytes
	blob js.Value
}

func openBlob(blob js.Value) *droppedFile {
	return &droppedFile{hostBytes{host.Get("BlobBytes").New(blob)}, blob}
}

func (b *hostBytes) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, errors.New("negative offset") // Blob.slice would count it from the end
	}
	lastRead++
	read := pendingRead{p, make(chan readResult, 1)}
	pendingReads[lastRead] = read
	hostRead.Invoke(b.bytes, offset, len(p), lastRead, finishRead)
	result := <-read.done
	return result.n, result.err
}

type pendingRead struct {
	into []byte
	done chan readResult
}

type readResult struct {
	n   int
	err error
}

// All reads share one callback, since making one costs more than a small read. WebAssembly has one thread, so there is no lock.
var (
	hostRead     = host.Get("read")
	pendingReads = map[int]pendingRead{}
	lastRead     int
	finishRead   = js.FuncOf(func(_ js.Value, args []js.Value) any {
		id, succeeded, outcome := args[0].Int(), args[1].Bool(), args[2]
		read, result := pendingReads[id], readResult{}
		delete(pendingReads, id)
		if !succeeded {
			result.err = readError(outcome)
		} else if result.n = js.CopyBytesToGo(read.into, outcome); result.n < len(read.into) {
			result.err = io.EOF
		}
		read.done <- result
		return nil
	})
)

// readError words the exceptions of the File API, section 7.1.
func readError(exception js.Value) error {
	switch exception.Get("name").String() {
	case "NotFoundError", "NotReadableError", "AbortError":
		return message.Key("page.file-vanished").Say()
	}
	return errors.New(exception.Get("message").String())
}
