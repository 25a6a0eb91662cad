package crash

import "strings"

// The values of Crash.Dialect for a dump.
const (
	CoreDialect     = "core"
	MinidumpDialect = "minidump"
)

// DumpUnwinder is Epitaph's own.
var DumpUnwinder = Unwinder{Scans: true}

// Annotation is what a program told Crashpad to record. A bare line has no Key.
type Annotation struct{ Key, Value string }

const annotationJoint = " = "

func (a Annotation) String() string {
	if a.Key == "" {
		return a.Value
	}
	return a.Key + annotationJoint + a.Value
}

// ParseAnnotation is the reverse of String.
func ParseAnnotation(text string) Annotation {
	if key, value, ok := strings.Cut(text, annotationJoint); ok {
		return Annotation{key, value}
	}
	return Annotation{Value: text}
}
