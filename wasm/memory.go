//go:build js && wasm

package main

import (
	"runtime"
	"runtime/debug"
)

// smallHeap is more than a crash or two in a large library allocates.
const smallHeap = 96 << 20

// WebAssembly's memory ends at 4 GiB. A crash is held as it was read and as it was resolved, and once more for an export. Libraries need the rest.
const (
	maxCrashMemory = 400e6
	// That memory never shrinks, so the heap may grow by half between collections, and not double.
	heapGrowthPercent = 50
	// Past this the collector works harder still.
	tightHeap = 2500 << 20
)

// paceCollections lets a small heap fill smallHeap before each collection. Go would run one for every
// few megabytes, and the first before the browser has optimized the collector.
func paceCollections() {
	var stats runtime.MemStats
	if runtime.ReadMemStats(&stats); stats.HeapAlloc > smallHeap/2 {
		debug.SetGCPercent(heapGrowthPercent)
		debug.SetMemoryLimit(tightHeap)
		return
	}
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(smallHeap)
	runtime.AddCleanup(new([32]byte), func(struct{}) { paceCollections() }, struct{}{}) // it runs after the next collection
}
