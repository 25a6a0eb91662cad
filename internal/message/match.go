package message

// Why a frame has no file to be looked up in.
const (
	NotNative        Key = "not-native"
	InNoFile         Key = "in-no-file"
	NoAddress        Key = "no-address"
	ManagedCode      Key = "managed-code"
	NeedsArchive     Key = "needs-archive"
	OnlyArchive      Key = "only-archive"
	BareNeedsFile    Key = "bare-needs-file"
	BareNeedsChoice  Key = "bare-needs-choice"
	UnnamedNeedsFile Key = "unnamed-needs-file"
)

// Why a frame has no place in its file.
const (
	BaseUnknown      Key = "base-unknown"
	NoBaseFits       Key = "no-base-fits"
	NeedsLayout      Key = "needs-layout"
	NoSuchFunction   Key = "no-such-function"
	SeveralFunctions Key = "several-functions"
	DoubtfulFault    Key = "doubtful-fault"
	DoubtfulFrame    Key = "doubtful-frame"
)

// Why a file is refused.
const (
	OtherBuild         Key = "other-build"
	OtherIDSameCode    Key = "other-id-same-code"
	WrongABI           Key = "wrong-abi"
	NoCodeThere        Key = "no-code-there"
	NotACall           Key = "not-a-call"
	OtherCallee        Key = "other-callee"
	OtherFunction      Key = "other-function"
	OtherTextStart     Key = "other-text-start"
	NotItsDebugFile    Key = "not-its-debug-file"
	DebugFileOfRefused Key = "debug-file-of-refused"
	SeveralFit         Key = "several-fit"
)

// AddressesMoved is a note on a shared copy of a crash.
const AddressesMoved Key = "addresses-moved"

// What became of the user's choices.
const (
	ChosenFileAbsent   Key = "chosen-file-absent"
	ChosenFileUnclear  Key = "chosen-file-unclear"
	ChosenModuleAbsent Key = "chosen-module-absent"
)

// Verdicts on the files that were considered for a module.
const (
	UsedAlongside  Key = "used-alongside"
	SameBuildAs    Key = "same-build-as"
	SameAnswers    Key = "same-answers"
	Poorer         Key = "poorer"
	FitsLessWell   Key = "fits-less-well"
	OneOfSeveral   Key = "one-of-several"
	PassedOver     Key = "passed-over"
	UsedByID       Key = "used-by-id"
	UsedByEvidence Key = "used-by-evidence"
	UsedAsGiven    Key = "used-as-given"
	UsedByName     Key = "used-by-name"
	UsedByChoice   Key = "used-by-choice"
	Unchecked      Key = "unchecked"
	Forced         Key = "forced"
)
