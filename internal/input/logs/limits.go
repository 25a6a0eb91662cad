package logs

// Limits on what is kept of a log. Passing one gives an error or a note on the crash.
const (
	maxSavedLine = 16 << 20 // one line of the file, which may be a whole report in a JSON string
	maxLine      = 64 << 10 // one line of a report, once unwrapped
	maxLogText   = 2 << 20  // Crash.Log
	maxMessage   = 16 << 10 // Crash.Message
	maxFrames    = 100_000  // in one crash, over all its stacks
	maxStacks    = 20_000
	maxMappings  = 65_536 // the kernel's default vm.max_map_count
	maxMemory    = 1 << 20
	maxDetails   = 256 // of one kind in one place: causes, registers, lock lines, inlined names
	maxProtobuf  = 64 << 20
)

// How far apart the lines of one crash may stand.
const (
	// defaultPatience is how many lines that mean nothing to its dialect end a crash.
	defaultPatience = 50
	// maxForeignLines is how many lines of other processes and tags end it.
	maxForeignLines = 5_000
	// maxOpenCrashes is how many crashes may be interleaved.
	maxOpenCrashes = 256
)
