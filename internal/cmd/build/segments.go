package main

import (
	"encoding/binary"
	"errors"
	"slices"
)

// WebAssembly Core Specification, section 5.5.
const (
	wasmHeaderSize = 8
	dataSection    = 11
	opI32Const     = 0x41
	opEnd          = 0x0b
)

var errNotGoModule = errors.New("the engine is not laid out as Go's linker was known to")

// joinDataSegments returns a module with one data segment. Go's linker writes 100,000 of them to leave out runs of
// zeros. Their headers compress worse than the zeros, by 0.2 MB, and a browser takes longer to load so many.
func joinDataSegments(module []byte) ([]byte, error) {
	r := &wasmReader{rest: module}
	r.take(wasmHeaderSize)
	for len(r.rest) > 0 {
		before := module[:len(module)-len(r.rest)]
		id := r.number()
		content := r.take(r.number())
		if r.failed {
			break
		}
		if id == dataSection {
			joined, err := joinSegments(&wasmReader{rest: content})
			return slices.Concat(before, binary.AppendUvarint([]byte{dataSection}, uint64(len(joined))), joined, r.rest), err
		}
	}
	return nil, errNotGoModule
}

// joinSegments takes active segments at constant addresses. The one that it returns starts at 0.
func joinSegments(r *wasmReader) ([]byte, error) {
	var memory []byte
	for range r.number() {
		mode, op, at, end := r.number(), r.number(), r.number(), r.number()
		content := r.take(r.number())
		if mode != 0 || op != opI32Const || end != opEnd || r.failed {
			return nil, errNotGoModule
		}
		memory = append(memory, make([]byte, max(0, int(at)+len(content)-len(memory)))...)
		copy(memory[at:], content)
	}
	return append(binary.AppendUvarint([]byte{1, 0, opI32Const, 0, opEnd}, uint64(len(memory))), memory...), nil
}

type wasmReader struct {
	rest   []byte
	failed bool
}

func (r *wasmReader) number() uint64 {
	n, size := binary.Uvarint(r.rest)
	r.rest, r.failed = r.rest[max(size, 0):], r.failed || size <= 0
	return n
}

func (r *wasmReader) take(n uint64) (taken []byte) {
	if r.failed = r.failed || n > uint64(len(r.rest)); !r.failed {
		taken, r.rest = r.rest[:n], r.rest[n:]
	}
	return taken
}
