package render

import (
	"context"
	"slices"
	"strings"

	"epitaph/internal/crash"
)

// RowLabels names each group of a report, by its signature, so that no two rows of their list read alike.
func RowLabels(ctx context.Context, r *crash.Report) map[string]string {
	labels, alike := map[string]string{}, map[string]int{}
	rowOf := func(g crash.Group) string {
		c := r.Crashes[g.Crashes[0]]
		return Dotted(labels[g.Signature], Heading(ctx, c))
	}
	for _, g := range r.Groups {
		labels[g.Signature] = Dotted(hungProcesses(ctx, r, g), GroupLabel(ctx, r.Crashes[g.Crashes[0]]))
		alike[rowOf(g)]++
	}
	// Their callers tell them apart, or else their signals.
	for _, withEvent := range []bool{false, true} {
		next := map[string]int{}
		for _, g := range r.Groups {
			if _, callers, found := strings.Cut(g.Signature, ": "); alike[rowOf(g)] > 1 && found && !withEvent {
				labels[g.Signature] = callers
			} else if alike[rowOf(g)] > 1 {
				labels[g.Signature] = g.Signature
			}
			next[rowOf(g)]++
		}
		alike = next
	}
	return labels
}

// hungProcesses names the processes of a group of thread dumps, where the report has others too.
func hungProcesses(ctx context.Context, r *crash.Report, g crash.Group) string {
	var processes []string
	for _, i := range g.Crashes {
		if c := r.Crashes[i]; c.Kind == crash.Hang && c.Process != "" && !slices.Contains(processes, c.Process) {
			processes = append(processes, c.Process)
		}
	}
	if len(processes) == 0 || !slices.ContainsFunc(r.Crashes, func(c *crash.Crash) bool { return c.Process != processes[0] }) {
		return ""
	}
	return strings.Join(FirstFew(ctx, processes), ", ")
}
