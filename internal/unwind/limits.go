package unwind

// What is kept of a stack. A deeper one keeps both its ends.
const (
	maxFrames      = 4096
	maxFramesInAll = 100_000
	leastFrames    = 32 // of each thread, however many there are
	// Of a stack that is too deep, these are kept.
	innerFrames, outerFrames = 256, 64
)

const (
	// maxSteps bounds the work for one dump, so loops and garbage end. A step is one use of a rule, or one address that is checked.
	maxSteps = 4_000_000
	// maxStackSwitches is how often one thread may move to a lower address, as to and from a signal's stack.
	maxStackSwitches = 32
	// Up to maxNotedModules get a note each for their missing tables, and the rest are listed.
	maxNotedModules, maxListLength = 2, 400
)

// How far the stack is searched, in bytes.
const (
	// checkedReach is for an address that the code shows to follow a call. glibc's frames take up to 64 KiB.
	checkedReach = 128 << 10
	// uncheckedReach is for an address in a module that is not at hand.
	uncheckedReach = 2 << 10
	maxFrameSize   = 8 << 20
	// maxGuardSize is how far below its stack the sp of an overflow is looked for.
	maxGuardSize = 1 << 20
	// checkedCallers is how many callers of a guess must fit too.
	checkedCallers = 8
)
