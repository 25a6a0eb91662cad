//go:build js && wasm

package main

import (
	"runtime"
	"runtime/debug"
)

// firstCollection is more than a crash or two in a large library allocates.
const firstCollection = 96 << 20

// WebAssembly's memory ends at 4 GiB. The crashes are held three times while a report replaces the last, and libraries need the rest.
const (
	maxCrashMemory = 400e6
	// Past this the collector works harder, and does not wait for the heap to double.
	tightHeap = 2500 << 20
)

// delayFirstCollection spares short work the garbage collector. Go would run it
// several times on the way up from 4 MB, before the browser has optimized it.
func delayFirstCollection() {
	percent := debug.SetGCPercent(-1)
	debug.SetMemoryLimit(firstCollection)
	runtime.AddCleanup(new([32]byte), func(percent int) {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(tightHeap)
	}, percent)
}
