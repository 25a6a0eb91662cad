package crash

// The values of Crash.Dialect for a dump.
const (
	CoreDialect     = "core"
	MinidumpDialect = "minidump"
)

// DumpUnwinder is Epitaph's own.
var DumpUnwinder = Unwinder{Scans: true}

// Annotation is what a program told Crashpad to record. A bare line has no Key.
type Annotation struct{ Key, Value string }
