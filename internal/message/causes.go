package message

// What sanitizers, memory tagging and allocators report.
const (
	UseAfterFree         Finding = "use-after-free"
	LikelyUseAfterFree   Finding = "use-after-free-likely"
	UseAfterScope        Finding = "use-after-scope"
	DoubleFree           Finding = "double-free"
	LikelyDoubleFree     Finding = "double-free-likely"
	BufferOverflow       Finding = "buffer-overflow"
	LikelyBufferOverflow Finding = "buffer-overflow-likely"
	InvalidFree          Finding = "invalid-free"
	HeapCorruption       Finding = "heap-corruption"
	TagMismatch          Finding = "tag-mismatch"
	LateTagMismatch      Finding = "tag-mismatch-async"
	DataRace             Finding = "data-race"
	SanitizerReport      Finding = "sanitizer"
)

// Aborts.
const (
	Assertion         Finding = "assertion"
	UncaughtException Finding = "exception"
	Terminate         Finding = "terminate"
	PureVirtual       Finding = "pure-virtual"
	RustPanic         Finding = "panic"
	JNIError          Finding = "jni"
	Fortify           Finding = "fortify"
	StackProtector    Finding = "stack-protector"
	DescriptorMisuse  Finding = "fdsan"
	HandlerAbort      Finding = "handler-abort"
	AllocatorAbort    Finding = "allocator"
	Abort             Finding = "abort"
)

// Hangs.
const (
	Deadlock       Finding = "deadlock"
	WaitsForHolder Finding = "hang-holder"
	Waits          Finding = "hang-waits"
	Idle           Finding = "hang-idle"
	Busy           Finding = "hang-busy"
	NoMainThread   Finding = "hang-no-main"
	ThreadWaits    Key     = "evidence.waits"
	HolderWaits    Key     = "evidence.holder-waits"
	TopFrame       Key     = "evidence.top-frame"
	ThreadCount    Key     = "evidence.threads"
	FrameCount     Key     = "evidence.frames"
)

// Notes on registers.
const (
	HoldsNull    Key = "register.null"
	HoldsCode    Key = "register.code"
	HoldsData    Key = "register.data"
	HoldsStack   Key = "register.stack"
	HoldsHeap    Key = "register.heap"
	HoldsTagged  Key = "register.tagged"
	HoldsText    Key = "register.text"
	HoldsPattern Key = "register.poison"
)

// Labels of folded frames.
const (
	FoldedHandler   Key = "fold.handler"
	FoldedAbort     Key = "fold.abort"
	FoldedSystem    Key = "fold.system"
	FoldedRecursion Key = "fold.recursion"
	FoldedSelf      Key = "fold.self"
)
