// Package group tells which crashes are one crash given twice, and which are one bug.
package group

import (
	"slices"
	"strings"

	"epitaph/internal/blame"
	"epitaph/internal/crash"
)

// Crashes gathers explained crashes by signature and cause. The largest group comes first, and then
// the earliest given. The other processes that an ANR's file lists come last.
func Crashes(crashes []*crash.Crash) []crash.Group {
	var groups []crash.Group
	groupOf := map[string]int{}
	for i, signature := range signaturesByCause(crashes) {
		if _, known := groupOf[signature]; !known {
			groupOf[signature], groups = len(groups), append(groups, crash.Group{Signature: signature})
		}
		group := &groups[groupOf[signature]]
		group.Crashes = append(group.Crashes, i)
	}
	for i := range groups {
		summarize(&groups[i], crashes)
	}
	isBystander := bystanders(crashes)
	weight := func(g crash.Group) int {
		if slices.ContainsFunc(g.Crashes, func(i int) bool { return !isBystander[i] }) {
			return len(crashes) + len(g.Crashes)
		}
		return len(g.Crashes)
	}
	slices.SortStableFunc(groups, func(a, b crash.Group) int { return weight(b) - weight(a) })
	return groups
}

func summarize(group *crash.Group, crashes []*crash.Crash) {
	// distinct lists the values that the group's crashes have, the commonest first.
	distinct := func(of func(*crash.Crash) string) (values []string) {
		for _, count := range Tally(*group, crashes, of) {
			values = append(values, count.Value)
		}
		return values
	}
	group.Devices, group.OSVersions, group.Builds = distinct(DeviceOf), distinct(SystemOf), distinct(ReleaseOf)

	// Logcat's and syslog's times have no year, and cannot be ordered among those that have one.
	times := distinct(func(c *crash.Crash) string { return c.Time })
	if slices.ContainsFunc(times, hasYear) {
		times = slices.DeleteFunc(times, func(time string) bool { return !hasYear(time) })
	}
	if len(times) > 0 {
		group.First, group.Last = slices.Min(times), slices.Max(times)
	}
}

func hasYear(time string) bool { return strings.IndexByte(time, '-') == len("2025") }

// buildOf names a build by the app's version, or else by the build id of the module that is blamed.
func buildOf(c *crash.Crash) string {
	if c.AppVersion != "" {
		return c.AppVersion
	}
	const shown = 12
	if frame := blame.Frame(c.CrashedStack()); frame != nil && frame.ID.Build != "" {
		return strings.TrimSpace(frame.Module + " " + frame.ID.Build[:min(shown, len(frame.ID.Build))])
	}
	return ""
}
