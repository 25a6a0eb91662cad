package elf

// Limits on what a file may claim. Past one, that part of the file is not read.
const (
	maxSections    = 1 << 20
	maxSymbols     = 20_000_000
	maxNameLength  = 64 << 10  // of a symbol
	maxAliases     = 4096      // names of one address
	maxRecordSize  = 1 << 20   // a note, the dynamic segment, a link to a companion
	maxLoadedSize  = 256 << 20 // a section that must be held whole: relocated, or MiniDebugInfo
	maxKernels     = 10_000    // embedded in one host library
	maxInflateRate = 1100      // deflate cannot pass 1032 to 1, and no real zstd section comes near
)

// Sizes of reads. In a browser each read costs about as much as copying several hundred kilobytes.
const (
	blockSize     = 64 << 10
	cachedBlocks  = 128
	bulkSize      = 1 << 20
	parallelReads = 8
)
