package message

// A null pointer that has a name.
const (
	NamedNull       Finding = "null-named"
	LikelyNamedNull Finding = "null-named-likely"
)

// What is said of a bad pointer or divisor. These go in the blank Culprit, and have one of the subjects below in theirs.
const (
	WasNull       Key = "culprit.null"
	WasLikelyNull Key = "culprit.null-likely"
	WasNearNull   Key = "culprit.near-null"
	WentThrough   Key = "culprit.through"
	WasElementOf  Key = "culprit.element"
	CalledThrough Key = "culprit.called"
	DividedBy     Key = "culprit.divisor"

	TheExpression Key = "culprit.itself"
	PointerInside Key = "culprit.inside"
	VtableOf      Key = "culprit.vtable"
)

// When a null pointer was followed.
const (
	WhenFieldRead      Key = "when.field-read"
	WhenFieldWritten   Key = "when.field-written"
	WhenElementRead    Key = "when.element-read"
	WhenElementWritten Key = "when.element-written"
	WhenVtableRead     Key = "when.vtable-read"
	WhenPassed         Key = "when.passed"
)

// Evidence, and next steps.
const (
	PassedBy        Key = "evidence.passed"
	CheckTheCaller  Key = "next.null-caller"
	CheckTheObject  Key = "next.null-vtable"
	CheckTheStorage Key = "next.null-inside"
)

// Why a variable has no value.
const (
	OptimizedOut    Key = "variable.optimized-out"
	NotInDump       Key = "variable.not-in-dump"
	NotInLog        Key = "variable.not-in-log"
	RegisterLost    Key = "variable.register-lost"
	TypeUnknown     Key = "variable.type-unknown"
	LocationUnknown Key = "variable.location-unknown"
)

// KeepVariables offers to put their values back in a redacted export.
const KeepVariables Key = "keep-variables"
