package group

import (
	"fmt"
	"testing"

	"epitaph/internal/crash"
)

func TestTimelineHasEveryPeriodFromFirstToLast(t *testing.T) {
	for want, times := range map[string][]string{
		"[{2025-02-27 2} {2025-02-28 0} {2025-03-01 1}]":    {"2025-02-27 01:00:00", "2025-03-01 09:00:00.5", "2025-02-27 23:59:59", "03-01 09:00:00", ""},
		"[{05-19 14:00 1} {05-19 15:00 0} {05-19 16:00 1}]": {"05-19 14:22:08.417", "05-19 16:01:00.000"},
		"[]": {"2025-02-27 01:00:00", "Mar 04 18:20:11"},
		"60": {"1970-01-01 00:00:01", "2525-01-01 00:00:00"},
	} {
		var crashes []*crash.Crash
		for _, time := range times {
			crashes = append(crashes, &crash.Crash{Time: time})
		}
		periods := Timeline(Crashes(crashes)[0], crashes)
		if fmt.Sprint(periods) != want && fmt.Sprint(len(periods)) != want {
			t.Errorf("%q: got %v, want %s", times, periods, want)
		}
	}
}
