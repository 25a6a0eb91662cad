package message

// Why a file cannot be opened as a symbol file.
const (
	NotSymbolFile  Key = "symbols-unknown"
	ELFTooShort    Key = "elf-too-short"
	ELFBadHeader   Key = "elf-bad-header"
	UnlinkedObject Key = "elf-object"
	ELFNotModule   Key = "elf-not-module"
	BreakpadBad    Key = "breakpad-bad"
)

// What is wrong with a symbol file that could be opened. The keys that start with "elf-" serve every format.
const (
	SymbolFileTruncated  Key = "elf-truncated"
	SymbolFileDamaged    Key = "elf-damaged"
	SymbolFileUnreadable Key = "symbols-unreadable"
	SymbolFileLimit      Key = "symbols-limit"
	BreakpadDamaged      Key = "breakpad-damaged"
)

// Why an address has less than a function and a line.
const (
	DebugInfoDamaged   Key = "debug-info-damaged"
	NeedsSplitDWARF    Key = "needs-split-dwarf"
	NeedsSupplement    Key = "needs-supplement"
	NamePastLimit      Key = "name-past-limit"
	NoLineRecorded     Key = "no-line-recorded"
	NoFunctionRecorded Key = "no-function-recorded"
	NoDebugInfoHere    Key = "no-debug-info-here"
	InPLTStub          Key = "in-plt-stub"
	NotInCode          Key = "not-in-code"
	FoldedUnsure       Key = "folded-unsure"
	FoldedUnnamed      Key = "folded-unnamed"
	NearestPublic      Key = "nearest-public"
)

// Why an address has no name in an Ascend kernel.
const (
	KernelNotCovered Key = "kernel-not-covered"
	KernelBelowStart Key = "kernel-below-start"
	KernelNoSymbols  Key = "kernel-no-symbols"
)
