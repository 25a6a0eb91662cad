package message

// How the pc of an Ascend core was corrected, or why it was not.
const (
	PCCorrected          Key = "pc-corrected"
	PCCorrectedByRuntime Key = "pc-corrected-by-runtime"
	PCKeptByRuntime      Key = "pc-kept-by-runtime"
	PCNoErrorBit         Key = "pc-no-error-bit"
	PCNoRuleForChip      Key = "pc-no-rule-for-chip"
	PCNoRuleForError     Key = "pc-no-rule-for-error"
	PCLacksRegisters     Key = "pc-lacks-registers"
	FaultsOnOneLine      Key = "faults-on-one-line"
	RuntimeFoundNoSymbol Key = "runtime-found-no-symbol"
)

// Why an Ascend frame has no answer, or a doubtful one.
const (
	KernelMissing      Key = "kernel-missing"
	KernelSaved        Key = "kernel-saved"
	KernelNotAmong     Key = "kernel-not-among"
	KernelLacksEntry   Key = "kernel-lacks-entry"
	KernelLacksSymbol  Key = "kernel-lacks-symbol"
	KernelSeveralFiles Key = "kernel-several-files"
	KernelSeveralEntry Key = "kernel-several-entries"
	KernelNoSuchEntry  Key = "kernel-no-such-entry"
	KernelNoPC         Key = "kernel-no-pc"
	KernelHasNoLines   Key = "kernel-has-no-lines"
	KernelSymbolMoved  Key = "kernel-symbol-moved"
	KernelEntryMoved   Key = "kernel-entry-moved"
)

// Why a kernel file was used.
const (
	KernelByName      Key = "kernel-by-name"
	KernelByFileName  Key = "kernel-by-file-name"
	KernelByEntryBits Key = "kernel-by-entry-bits"
	KernelBySymbol    Key = "kernel-by-symbol"
	KernelOnlyOne     Key = "kernel-only-one"
	KernelEntryChosen Key = "kernel-entry-chosen"
	KernelUnrelated   Key = "kernel-unrelated"
)

// Findings on Ascend faults. {term} is the cores, and {otherTerm} the unit.
const (
	KernelFault      Finding = "kernel-fault"
	KernelBadAddress Finding = "kernel-bad-address"
	KernelTimeout    Finding = "kernel-timeout"
	KernelErrorCode  Key     = "kernel-error-code"
	KernelElsewhere  Key     = "kernel-elsewhere"
	KernelMorePlaces Key     = "kernel-more-places"
)
