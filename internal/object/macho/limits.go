package macho

// Limits on what a file may claim. Past one, that part of the file is not read.
const (
	maxCommandsSize = 4 << 20
	maxSymbols      = 20_000_000
	maxNameLength   = 64 << 10  // of a symbol
	maxAliases      = 4096      // names of one address
	maxStartsSize   = 64 << 20  // the list of function starts
	maxLoadedSize   = 256 << 20 // a table that is held whole
	maxUnwindPages  = 1 << 16
	maxEncodings    = 256  // that pages share: an entry picks one by a byte
	maxInflateRate  = 1100 // deflate cannot pass 1032 to 1
)

// Sizes of reads. In a browser each read costs about as much as copying several hundred kilobytes.
const (
	cachedBlocks = 128
	bulkSize     = 3 << 20 // a whole number of symbols of either width
)
