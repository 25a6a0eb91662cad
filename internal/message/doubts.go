package message

// Findings that a log only suggests, or that lie outside the blamed frame, and their evidence.
const (
	OutOfMemory            Finding = "out-of-memory"
	Leak                   Finding = "leak"
	LibraryAssertion       Finding = "library-assertion"
	AbortInside            Finding = "abort-inside"
	JavaRuntimeAbort       Finding = "abort-art"
	ReportedError          Finding = "error"
	LikelySentSignal       Finding = "sent-likely"
	LikelyMissingExtension Finding = "extension-likely"
	LikelyDeadlock         Finding = "deadlock-likely"
	ThreadBlocked          Finding = "thread-blocked"
	ThreadRunning          Finding = "thread-running"
	ThreadInLibrary        Finding = "thread-in-library"

	ThreadAt        Key = "term.thread-at"
	ThreadWaitsFor  Key = "evidence.thread-waits"
	LessLikelyCause Key = "evidence.less-likely"
	OnlyHandler     Key = "evidence.only-handler"
	AddressIsSender Key = "evidence.sender"
	DebuggerShows   Key = "evidence.debugger-shows"
	InIntrinsic     Key = "evidence.intrinsic"
	CodeByLine      Key = "evidence.code-line"
)

// The next step of any finding whose frame has no line.
const (
	NextAddSymbols Key = "next.add-symbols"
	NextAddBuild   Key = "next.add-build"
	NextAddLines   Key = "next.add-lines"
)

// Why a frame or a file is doubted, or needs nothing.
const (
	PlacedByLine   Key = "placed-by-line"
	OtherCode      Key = "other-code"
	SearchLimit    Key = "search-limit"
	TooManyToGuess Key = "too-many-to-guess"
	LinkedInCode   Key = "linked-in-code"
	ChecksumFailed Key = "checksum-failed"
	StackContinued Key = "log.continued"
)

// Which source file is shown, or why none is.
const (
	SourceShown       Key = "sources.shown"
	SourceShownByName Key = "sources.shown-by-name"
	SourcesNeedLines  Key = "sources.need-lines"
	SourceAbsent      Key = "sources.absent"
	SourcesDiffer     Key = "sources.differ"
	SourceTooShort    Key = "sources.too-short"
)
