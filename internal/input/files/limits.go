package files

const (
	// maxDepth is how many archives and compressed files may lie inside one another.
	maxDepth = 8
	// maxEntries is the most files in one folder tree, or in one archive with those inside it.
	maxEntries = 200_000
	// maxDirectory is the most bytes of a zip that are read to list it.
	maxDirectory = maxEntries * 256

	// maxInflated is the most that one compressed file, entry or tar may inflate to.
	maxInflated = 4 << 30
	// maxInflatedInAll is the most that everything inside one input may inflate to.
	maxInflatedInAll = 64 << 30
	// Libraries shrink about 5 times and logs about 20. What inflates past
	// usualRatio times its size draws on maxExcess, which one input's files share.
	usualRatio = 100
	maxExcess  = 1 << 30

	// maxLeadingNULs is how far text is looked for in a file that starts with
	// NULs, as a log does that was rotated while its writer kept it open.
	maxLeadingNULs = 256 << 20
	// maxPiped is the most that is taken from a pipe, since it is held in memory.
	maxPiped = 1 << 30
)
