package message

// Why a core file or a minidump was not read, or not all of it.
const (
	DumpHasNoThread    Key = "dump.no-thread"
	DumpOtherCPU       Key = "dump.other-cpu"
	DumpOtherSystem    Key = "dump.other-system"
	DumpDamaged        Key = "dump.damaged"
	DumpHasNoModules   Key = "dump.no-modules"
	DumpBadlyPacked    Key = "dump.badly-packed"
	DumpInflatesTooFar Key = "dump.inflates-too-far"
	DumpPartlyKept     Key = "dump.partly-kept"
	CoreCutShort       Key = "dump.core-cut-short"
	MinidumpCutShort   Key = "dump.minidump-cut-short"
)

// ProgressUnwinding is a step of the work.
const ProgressUnwinding Key = "progress-unwinding"

// How far an unwound stack can be trusted.
const (
	UnwindNeedsFile    Key = "unwind.needs-file"
	UnwindNeedsBinary  Key = "unwind.needs-binary"
	UnwindOuterSystem  Key = "unwind.outer-system"
	UnwindNeedsOthers  Key = "unwind.needs-others"
	UnwindHasNoTables  Key = "unwind.no-tables"
	UnwindOutsideFiles Key = "unwind.outside-files"
	UnwindNoStack      Key = "unwind.no-stack"
	UnwindOverwritten  Key = "unwind.overwritten"
	UnwindLeftOut      Key = "unwind.left-out"
	UnwindStopped      Key = "unwind.stopped"
	UnwindInUnloaded   Key = "unwind.in-unloaded"
	UnwindBlamesGuess  Key = "unwind.blames-guess"
	UnwindGuessTitle   Key = "unwind.guess-title"
	UnwindFirstSignal  Key = "unwind.first-signal"
	DumpHasOtherBytes  Key = "unwind.other-bytes"
	UsedByDumpedBytes  Key = "unwind.same-bytes"
)
