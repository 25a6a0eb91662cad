package message

// Notes on the crashes of runtimes, firmware and formats that nobody described.
const (
	LogFormatUnknown    Key = "log.format-unknown"
	LogPrintsNoStack    Key = "log.prints-no-stack"
	LogHasOnlyPython    Key = "log.only-python"
	LogHasOnlyManaged   Key = "log.only-managed"
	LogHasNoWasmOffsets Key = "log.no-wasm-offsets"
	LogStackCorrupt     Key = "log.stack-corrupt"
	LogOnlyRegisters    Key = "log.only-registers"
)

// What a text with no crash in it seems to be. InputSeems has one as its Term.
const (
	InputSeems Key = "input-seems"

	SeemsKilled        Key = "seems.killed"
	SeemsLoaderError   Key = "seems.loader-error"
	SeemsBuildOutput   Key = "seems.build-output"
	SeemsPython        Key = "seems.python"
	SeemsScript        Key = "seems.script"
	SeemsJava          Key = "seems.java"
	SeemsMemoryMap     Key = "seems.memory-map"
	SeemsSource        Key = "seems.source"
	SeemsOneFrame      Key = "seems.one-frame"
	SeemsReportOfCrash Key = "seems.report-of-crash"
	SeemsWebPage       Key = "seems.web-page"
	SeemsQuietLog      Key = "seems.quiet-log"
)

// Where the symbols are, for code that runs in no ordinary process.
const (
	InKernelBuild   Step = "kernel"
	InModuleBuild   Step = "kernel-module"
	InFirmwareBuild Step = "firmware"
	InWasmBuild     Step = "wasm"
)

// Why such a file is not used.
const (
	OtherSize     Key = "other-size"
	WasmNotCore   Key = "wasm-not-core"
	WasmHasNoCode Key = "wasm-no-code"
	WasmDamaged   Key = "wasm-damaged"
)

// The causes that Valgrind, the kernel, a chip or a language's runtime state.
const (
	Uninitialized    Finding = "uninitialized"
	InvalidAccess    Finding = "invalid-access"
	KernelBug        Finding = "kernel-bug"
	KernelWarning    Finding = "kernel-warning"
	KernelStall      Finding = "kernel-stall"
	KernelSleep      Finding = "kernel-sleep"
	KernelPanic      Finding = "kernel-panic"
	FirmwareWatchdog Finding = "firmware-watchdog"
	FirmwareCacheOff Finding = "firmware-cache"
	FirmwareIllegal  Finding = "firmware-illegal"
	NilDereference   Finding = "nil-dereference"
	GoPanic          Finding = "go-panic"
	GoDeadlock       Finding = "go-deadlock"
	ManagedAccess    Finding = "managed-access"
	SwiftFailure     Finding = "swift-failure"
	WasmOutOfBounds  Finding = "wasm-out-of-bounds"
	WasmUnreachable  Finding = "wasm-unreachable"
	WasmIndirectCall Finding = "wasm-indirect-call"
)

// How to get a stack, for a crash that printed none.
const (
	NextGetStack      Key = "next.get-stack"
	NextCatchThrow    Key = "next.catch-throw"
	NextRustBacktrace Key = "next.rust-backtrace"
	NextRustSymbols   Key = "next.rust-symbols"
	NextOverflowStack Key = "next.overflow-stack"
	NextHeapStack     Key = "next.heap-stack"
	NextPythonStack   Key = "next.python-stack"
)
