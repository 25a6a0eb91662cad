package message

// What can be put back in a redacted export.
const (
	KeepMessage   Key = "keep-message"
	KeepThreads   Key = "keep-threads"
	KeepProcess   Key = "keep-process"
	KeepDevice    Key = "keep-device"
	KeepTime      Key = "keep-time"
	KeepJava      Key = "keep-java"
	KeepPaths     Key = "keep-paths"
	KeepFiles     Key = "keep-files"
	KeepRegisters Key = "keep-registers"
	KeepMemory    Key = "keep-memory"
	KeepMaps      Key = "keep-maps"
	KeepLog       Key = "keep-log"
	KeepUnknown   Key = "keep-unknown"
)

// What an export says, or why it cannot be made.
const (
	AnswerWithheld      Key = "answer-withheld"
	AnswerNamesOnly     Key = "answer-names-only"
	CauseLeftOut        Key = "cause-left-out"
	SameAdvice          Key = "same-advice"
	RequestOpening      Key = "request-opening"
	RequestHowTo        Key = "request-how-to"
	ExportNoCrash       Key = "export-no-crash"
	ExportNoSuchModule  Key = "export-no-such-module"
	ExportNoSymbols     Key = "export-no-symbols"
	ExportNoneChosen    Key = "export-none-chosen"
	ExportWhichModule   Key = "export-which-module"
	ExportSymbolsFailed Key = "export-symbols-failed"
	ExportNeedsFile     Key = "export-needs-file"
	ExportUnknownFormat Key = "export-unknown-format"
	ProgressPacking     Key = "progress-packing"
)
