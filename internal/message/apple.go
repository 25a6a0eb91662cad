package message

// Why a Mach-O file cannot be opened.
const (
	MachOBadHeader Key = "mach-o-bad-header"
	MachOBigEndian Key = "mach-o-big-endian"
	MachOCore      Key = "mach-o-core"
)

// GeneratedBySwift is why an address has no line.
const GeneratedBySwift Key = "generated-by-swift"

// Where symbols are, on Apple's systems.
const (
	InXcode            Step = "xcode"
	RunDsymutil        Step = "dsymutil"
	InCargoOnApple     Step = "cargo-apple"
	InFlutterOnApple   Step = "flutter-apple"
	FromFlutterOnApple Step = "flutter-engine-apple"
	FromApple          Step = "apple"

	SpotlightCommand Key = "spotlight-command"
)

// Why one of Apple's systems ended a process.
const (
	Watchdog           Finding = "watchdog"
	WatchdogElsewhere  Finding = "watchdog-elsewhere"
	BackgroundTimeout  Finding = "background-timeout"
	LockWhileSuspended Finding = "lock-while-suspended"
	Overheated         Finding = "overheated"
	ForceQuit          Finding = "force-quit"
	VoIPMisuse         Finding = "voip"
	DiskCleanup        Finding = "disk-cleanup"
	PrivacyViolation   Finding = "privacy"
	BadCodeSignature   Finding = "code-signature"
	GuardedResource    Finding = "guarded-resource"
	LoaderFailure      Finding = "dyld"
	Jetsam             Finding = "jetsam"
	ResourceLimit      Finding = "resource-limit"
	WasWaiting         Key     = "evidence.was-waiting"
)

// What Objective-C, Swift and arm64e stop at.
const (
	ObjCException         Finding = "objc-exception"
	ObjCExceptionUnplaced Finding = "objc-exception-unplaced"
	FreedObject           Finding = "freed-object"
	LikelyFreedObject     Finding = "freed-object-likely"
	SwiftTrap             Finding = "swift-trap"
	LikelySwiftTrap       Finding = "swift-trap-likely"
	SwiftNil              Finding = "swift-nil"
	SwiftRange            Finding = "swift-range"
	SwiftOverflow         Finding = "swift-overflow"
	SwiftCast             Finding = "swift-cast"
	SwiftTry              Finding = "swift-try"
	BadPointerSignature   Finding = "pointer-signature"
	PossibleBadSignature  Finding = "pointer-signature-possible"
	ThrownIn              Key     = "evidence.objc-thrown-in"
	TrapIsNamed           Key     = "evidence.trap-is-named"
	FaultedInRuntime      Key     = "evidence.faulted-in-runtime"
)
