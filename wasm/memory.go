//go:build js && wasm

package main

import (
	"runtime"
	"runtime/debug"
)

// firstCollection is more than a crash or two in a large library allocates.
const firstCollection = 96 << 20

// WebAssembly's memory ends at 4 GiB. A crash is held as it was read and as it was resolved, and once more for an export. Libraries need the rest.
const (
	maxCrashMemory = 400e6
	// That memory never shrinks, so the heap may grow by half between collections, and not double.
	heapGrowthPercent = 50
	// Past this the collector works harder still.
	tightHeap = 2500 << 20
)

// delayFirstCollection spares short work the garbage collector. Go would run it
// several times on the way up from 4 MB, before the browser has optimized it.
func delayFirstCollection() {
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(firstCollection)
	runtime.AddCleanup(new([32]byte), func(percent int) {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(tightHeap)
	}, heapGrowthPercent)
}
