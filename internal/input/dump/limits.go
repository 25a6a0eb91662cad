package dump

// Limits on what a dump may claim. Passing one gives a note on the crash.
const (
	MaxPartSize = 64 << 20 // the notes, a list, a text
	MaxThreads  = 20_000
	MaxMappings = 262_144 // four times the kernel's default vm.max_map_count
	MaxText     = 16 << 10
)

// What is held in memory.
const (
	cachedBlocks = 32 // of a plain file

	// Of a compressed one.
	chunkSize    = 16 << 10
	maxUnasked   = 128 << 20
	maxKept      = 1 << 30
	maxInflated  = 64 << 30
	maxStackSize = 16 << 20
	maxGuardSize = 1 << 20
)
