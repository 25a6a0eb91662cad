package group

import (
	"cmp"

	"epitaph/internal/crash"
)

// CompareTimes puts the earlier crash first. Those with no year come after those with one, and those with no time last.
func CompareTimes(a, b *crash.Crash) int {
	vagueness := func(time string) int {
		switch {
		case hasYear(time):
			return 0
		case time != "":
			return 1
		}
		return 2
	}
	return cmp.Or(vagueness(a.Time)-vagueness(b.Time), cmp.Compare(a.Time, b.Time))
}
