package pdb

const (
	// maxStreamSize is the most that is read in one piece: the directory, or one object file's symbols and lines.
	maxStreamSize = 512 << 20
	// A stream that is searched is read in pages, of which it keeps maxPages.
	pageSize = 16 << 10
	maxPages = 2048
	// maxHeldModules is how many bytes of modules are kept for the next batch.
	maxHeldModules = 64 << 20
	// readers is how many modules are read at a time, which hides the latency of reads in the browser.
	readers = 8
	// maxInlineDepth is far above what compilers make.
	maxInlineDepth = 1024
)
