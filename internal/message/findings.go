package message

// Faults of memory access.
const (
	NullDereference       Finding = "null"
	LikelyNullDereference Finding = "null-likely"
	NullAccess            Finding = "null-access"
	LikelyNullAccess      Finding = "null-access-likely"
	StackOverflow         Finding = "stack-overflow"
	LikelyStackOverflow   Finding = "stack-overflow-likely"
	Recursion             Finding = "recursion"
	LikelyRecursion       Finding = "recursion-likely"
	NullCall              Finding = "null-call"
	WildJump              Finding = "wild-jump"
	Misaligned            Finding = "misaligned"
	LikelyMisaligned      Finding = "misaligned-likely"
	TruncatedFile         Finding = "truncated-file"
)

// Instructions that stop a program.
const (
	MissingExtension     Finding = "extension"
	MissingAMX           Finding = "extension-amx"
	MissingSME           Finding = "extension-sme"
	ZeroedCode           Finding = "zeroed-code"
	FailedAuthentication Finding = "authentication"
	Trap                 Finding = "trap"
	LikelyTrap           Finding = "trap-likely"
	SanitizerTrap        Finding = "trap-ubsan"
	DivisionByZero       Finding = "division"
	LikelyDivisionByZero Finding = "division-likely"
	DivisionOverflow     Finding = "division-overflow"
	Seccomp              Finding = "seccomp"
)

// A signal with no evidence of its cause.
const (
	BadAccess          Finding = "segv"
	UnlocatedAccess    Finding = "segv-no-address"
	UnmappedAccess     Finding = "segv-unmapped"
	ForbiddenAccess    Finding = "segv-forbidden"
	ProtectionFault    Finding = "segv-general"
	BusError           Finding = "bus"
	UnreadInstruction  Finding = "ill"
	UnknownInstruction Finding = "ill-unread"
	RefusedInstruction Finding = "ill-unknown"
	Breakpoint         Finding = "breakpoint"
	Arithmetic         Finding = "fpe"
	SentSignal         Finding = "sent"
	OtherSignal        Finding = "signal"
	Lookup             Finding = "lookup"
	NoSignal           Finding = "no-signal"
)

// Evidence.
const (
	SignalWas        Key = "evidence.signal"
	ToolSaid         Key = "evidence.tool"
	ProcessSaid      Key = "evidence.message"
	NearZero         Key = "evidence.near-zero"
	FieldOfNull      Key = "evidence.field"
	AccessedThrough  Key = "evidence.access"
	NeedsAlignment   Key = "evidence.alignment"
	AtPC             Key = "evidence.instruction"
	CodeFromLog      Key = "evidence.code-log"
	CodeByName       Key = "evidence.code-name"
	CodeForced       Key = "evidence.code-forced"
	InStartup        Key = "evidence.startup"
	BesideStack      Key = "evidence.beside-sp"
	AtStackPointer   Key = "evidence.at-sp"
	TouchesStack     Key = "evidence.touches-stack"
	CycleRepeats     Key = "evidence.cycle"
	FaultIsPC        Key = "evidence.fault-is-pc"
	PCIsNull         Key = "evidence.pc-null"
	PCNotExecutable  Key = "evidence.pc-not-executable"
	BranchesTo       Key = "evidence.branch"
	CallerFromLink   Key = "evidence.caller-lr"
	CallerFromStack  Key = "evidence.caller-stack"
	CallerUnknown    Key = "evidence.caller-unknown"
	DivisorWas       Key = "evidence.divisor"
	InMapping        Key = "evidence.mapping"
	AddressLooksLike Key = "evidence.address"
	StoppedThrough   Key = "evidence.machinery"
	CalledFrom       Key = "evidence.caller"
	FreedIn          Key = "evidence.freed"
	AllocatedIn      Key = "evidence.allocated"
	OtherAccessIn    Key = "evidence.other-access"
)
