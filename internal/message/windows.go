package message

// Why a Windows file is not opened.
const (
	ManagedAssembly Key = "pe-managed"
	PEOtherMachine  Key = "pe-other-machine"
	PDBPortable     Key = "pdb-portable"
	PDBFastLink     Key = "pdb-fastlink"
	PDBTooOld       Key = "pdb-too-old"
	PDBOfCompiler   Key = "pdb-of-compiler"
)

// Why a PDB has less than a function and a line for an address.
const (
	PDBNearestPublic Key = "pdb-nearest-public"
	PDBNoLinesHere   Key = "pdb-no-lines-here"
)

// NotItsPDB is the verdict on a PDB of another build than the image at hand.
const NotItsPDB Key = "not-its-pdb"

// Where a Windows module's symbols are.
const (
	InMSVC             Step = "msvc"
	InCargoForWindows  Step = "cargo-windows"
	InUnityForWindows  Step = "unity-windows"
	FromMicrosoft      Step = "microsoft"
	ImageFromMicrosoft Step = "microsoft-image"
	ImageFromUnity     Step = "unity-server-image"
	FromUnityServer    Step = "unity-server"
	AskDriverMaker     Step = "driver-maker"
	AskNothing         Step = "public-pdb"
	KeepFullPDB        Step = "full-pdb"

	NeedsPDB Lack = "no-pdb"

	MicrosoftAddress Key = "microsoft-address"
	UnityAddress     Key = "unity-address"
	SymchkCommand    Key = "symchk-command"
)

// The causes that only Windows reports.
const (
	AccessViolation       Finding = "access-violation"
	InPageError           Finding = "in-page-error"
	InUnloadedDLL         Finding = "unloaded-dll"
	WindowsHeapCorruption Finding = "windows-heap"
	WindowsThrow          Finding = "windows-throw"
	DotNetThrow           Finding = "dotnet-throw"
	InvalidParameter      Finding = "invalid-parameter"
	CorruptList           Finding = "corrupt-list"
	RangeCheck            Finding = "range-check"
	GuardedCall           Finding = "guarded-call"
	GuardedReturn         Finding = "guarded-return"
	GuardedContext        Finding = "guarded-context"
	GuardedCast           Finding = "guarded-cast"
	BadReferenceCount     Finding = "reference-count"
	OtherFastFail         Finding = "fast-fail"
	UnknownFastFail       Finding = "fast-fail-unknown"
)

// Their evidence.
const (
	ExceptionWas     Key = "exception-was"
	AnyFastFail      Key = "any-fast-fail"
	FastFailIsAbort  Key = "fast-fail-is-abort"
	ThrownFrom       Key = "thrown-from"
	ReachedGuardPage Key = "reached-guard-page"
)
