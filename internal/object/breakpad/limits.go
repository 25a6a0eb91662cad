package breakpad

// Past a limit, a record counts as damaged.
const (
	maxLineLength   = 1 << 20
	maxFunctionSize = 256 << 20 // bytes of text for one FUNC record with its lines
	maxInlineDepth  = 1024
	maxOverlapping  = 64 // records that are searched for one that covers an address
	// maxPublicReach is how far the last PUBLIC record is taken to go, when nothing follows it.
	maxPublicReach = 64 << 10
)
