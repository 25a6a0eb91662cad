package group

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"epitaph/internal/blame"
	"epitaph/internal/crash"
)

// Release returns the name of the build that is blamed, or else of the nearest one on the crashed stack that has a name.
func Release(c *crash.Crash) string {
	stack := c.CrashedStack()
	if stack == nil {
		return ""
	}
	for _, f := range slices.Concat(stack.Frames[max(0, blame.Lead(stack)):], stack.Frames) {
		if f.Fit != nil && f.Fit.Module != nil && f.Fit.Module.Release != "" && f.Kind.IsOwn() {
			return f.Fit.Module.Release
		}
	}
	return ""
}

// ReleaseOf names a crash's build as well as can be: by its file's path, the app's version or the build id.
func ReleaseOf(c *crash.Crash) string { return cmp.Or(c.Release, buildOf(c)) }

// DeviceOf names a crash's device.
func DeviceOf(c *crash.Crash) string { return c.Device }

// SystemOf names a crash's system and its version.
func SystemOf(c *crash.Crash) string { return strings.TrimSpace(c.OS + " " + c.OSVersion) }

// Count is how many crashes have one value.
type Count struct {
	Value   string
	Crashes int
}

// Tally counts a group's crashes by one of their traits, the commonest value first. It leaves out those that have none.
func Tally(group crash.Group, crashes []*crash.Crash, of func(*crash.Crash) string) (counts []Count) {
	byValue := map[string]int{}
	for _, i := range group.Crashes {
		byValue[of(crashes[i])]++
	}
	for value, n := range byValue {
		if value != "" {
			counts = append(counts, Count{value, n})
		}
	}
	slices.SortFunc(counts, func(a, b Count) int { return cmp.Or(b.Crashes-a.Crashes, strings.Compare(a.Value, b.Value)) })
	return counts
}

// maxPeriods keeps a timeline's bars wide enough to see.
const maxPeriods = 60

// Timeline counts a group's crashes in equal periods from its first to its last: minutes, hours, or a
// whole number of days. A Value is the start of its period. Times are the logs' own, whatever their zones.
func Timeline(group crash.Group, crashes []*crash.Crash) []Count {
	layout := "2006-01-02 15:04"
	if !hasYear(group.First) {
		layout = "01-02 15:04"
	}
	var times []time.Time
	for _, i := range group.Crashes {
		text := strings.Replace(crashes[i].Time, "T", " ", 1)
		if at, err := time.Parse(layout, text[:min(len(text), len(layout))]); err == nil {
			times = append(times, at)
		}
	}
	if len(times) < 2 {
		return nil
	}
	const day = 24 * time.Hour
	first, last := slices.MinFunc(times, time.Time.Compare), slices.MaxFunc(times, time.Time.Compare)
	unit := time.Minute
	if span := last.Sub(first); span >= 2*day {
		unit, layout = day, strings.TrimSuffix(layout, " 15:04")
	} else if span >= time.Hour {
		unit = time.Hour
	}
	// Seconds, since a Duration ends at 292 years and a clock may be that wrong.
	start, step := first.Truncate(unit).Unix(), int64(unit.Seconds())
	step *= (last.Unix()-start)/step/maxPeriods + 1
	counts := make([]Count, (last.Unix()-start)/step+1)
	for i := range counts {
		counts[i].Value = time.Unix(start+int64(i)*step, 0).UTC().Format(layout)
	}
	for _, at := range times {
		counts[(at.Unix()-start)/step].Crashes++
	}
	return counts
}
