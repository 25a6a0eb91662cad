package crash

import "slices"

// Throwable is a Java exception's class and message.
type Throwable struct{ Class, Message string }

// String is "java.io.IOException: closed", as Java prints it.
func (t Throwable) String() string {
	if t.Message == "" || t.Class == "" {
		return t.Class + t.Message
	}
	return t.Class + ": " + t.Message
}

// Thrown is the Java exception that a stack belongs to.
type Thrown struct {
	Throwable
	// Shared is the 12 of "... 12 more": the frames that are left out, since the exception around this one has them.
	Shared int
	// Printed is what the log has, if retrace changed that.
	Printed Throwable
}

// ReportedJava is the text of a crash in an export whose maker had its mapping.
type ReportedJava struct {
	Message string
	Stacks  map[int]*Stack // by the index of the same stack here
}

// The roles of the exceptions that another one holds.
const (
	Cause      StackRole = "cause"
	Suppressed StackRole = "suppressed" // and the causes of those
)

// Generated is the status of a Java frame that has no source: a shrinker made its method.
const Generated Status = "generated"

// MappingModule stands, in Libraries and Choices, for the Java code that one mapping describes.
const MappingModule = "mapping.txt"

// IsMappingKey reports whether a Library.Key or a choice's key is a mapping's.
func IsMappingKey(key string) bool { return ModuleOfKey(key) == MappingModule }

// Exceptions returns the stacks of a Java crash's exceptions, the root cause first. It is empty for other crashes.
func (c *Crash) Exceptions() (chain []*Stack) {
	if crashed := c.CrashedStack(); crashed != nil && crashed.Thrown != nil && crashed.Role == "" {
		chain = append(chain, crashed)
		for i := range c.Stacks {
			if stack := &c.Stacks[i]; stack.Role == Cause && stack.Thrown != nil {
				chain = append(chain, stack)
			}
		}
	}
	slices.Reverse(chain)
	return chain
}
