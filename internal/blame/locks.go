package blame

import (
	"regexp"
	"strings"
	"sync"

	"epitaph/internal/crash"
)

// waiting to lock <0x0a1b2c3d> (a java.lang.Object) held by thread 12
var lockPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<0x[0-9a-f]+>`) })

// Locks has the thread that holds each Java lock of a dump.
type Locks map[string]*crash.Stack

// LocksOf reads the lock lines of a crash's threads.
func LocksOf(c *crash.Crash) Locks {
	holders := Locks{}
	for i := range c.Stacks {
		stack := &c.Stacks[i]
		// A thread in Object.wait prints "locked" for the monitor that it has let go.
		_, released := waitLine(stack, "waiting on")
		for _, line := range stack.Waits {
			if lock := lockPattern().FindString(line); strings.Contains(line, "locked <") && lock != released {
				holders[lock] = stack
			}
		}
	}
	return holders
}

// Awaited returns the line that says which lock a thread is blocked on, or "", and the thread that holds it, or nil.
func (l Locks) Awaited(stack *crash.Stack) (line string, holder *crash.Stack) {
	line, lock := waitLine(stack, "waiting to lock")
	return line, l[lock]
}

func waitLine(stack *crash.Stack, phrase string) (line, lock string) {
	for _, line := range stack.Waits {
		if strings.Contains(line, phrase) {
			return line, lockPattern().FindString(line)
		}
	}
	return "", ""
}
