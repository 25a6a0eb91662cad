//go:build js && wasm

package main

import (
	"context"
	"errors"
	"io"
	"syscall/js"

	"epitaph/internal/message"
)

// hostBytes reads a Bytes of web/src/bytes.ts: a dropped file, or what one
// inflates to. A read blocks only its goroutine, so concurrent reads overlap.
type hostBytes struct {
	bytes   js.Value
	name    string // of the dropped file
	arrival *arrival
}

type droppedFile struct {
	hostBytes
	blob js.Value
}

func openBlob(name string, blob js.Value, arrival *arrival) *droppedFile {
	return &droppedFile{hostBytes{host.Call("open", blob), name, arrival}, blob}
}

func (b *hostBytes) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, errors.New("negative offset") // Blob.slice would count it from the end
	}
	if b.arrival.isCancelled() {
		return 0, context.Canceled
	}
	lastRead++
	id, read := lastRead, pendingRead{p, b.name, make(chan readResult, 1)}
	pendingReads[id] = read
	hostRead.Invoke(b.bytes, offset, len(p), id, finishRead)
	select {
	case result := <-read.done:
		return result.n, result.err
	case <-b.arrival.cancelled:
		delete(pendingReads, id)
		b.arrival.wasCut = true
		return 0, context.Canceled
	}
}

type pendingRead struct {
	into []byte
	name string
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
		read, isAwaited := pendingReads[id]
		if !isAwaited {
			return nil
		}
		delete(pendingReads, id)
		var result readResult
		if !succeeded {
			result.err = readError(read.name, outcome)
		} else if result.n = js.CopyBytesToGo(read.into, outcome); result.n < len(read.into) {
			result.err = io.EOF
		}
		read.done <- result
		return nil
	})
)

// readError words the exceptions of the File API, section 7.1.
func readError(name string, exception js.Value) error {
	switch exception.Get("name").String() {
	case "NotFoundError", "NotReadableError", "AbortError":
		return message.Key("page.file-vanished").With(message.Args{message.File: name})
	}
	return errors.New(exception.Get("message").String())
}
