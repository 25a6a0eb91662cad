package render

import (
	"context"
	"slices"
	"strings"

	"epitaph/internal/group"
	"epitaph/internal/message"
)

const maxTalliedRows = 5

// talliedRows has one row for all the rare values, and one for the crashes that give none, so that the rows add up.
func talliedRows(ctx context.Context, counts []group.Count, total int) []group.Count {
	rest := group.Count{Value: message.Label(ctx, "label.other-values", len(counts)-maxTalliedRows)}
	for i, count := range counts {
		if total -= count.Crashes; i >= maxTalliedRows {
			rest.Crashes += count.Crashes
		}
	}
	if len(counts) > maxTalliedRows+1 {
		counts = append(counts[:maxTalliedRows:maxTalliedRows], rest)
	}
	if total > 0 {
		counts = append(slices.Clip(counts), group.Count{Value: message.Label(ctx, "label.not-known"), Crashes: total})
	}
	return counts
}

func busiest(periods []group.Count) group.Count {
	return slices.MaxFunc(periods, func(a, b group.Count) int { return a.Crashes - b.Crashes })
}

func toTheMinute(time string) string {
	if strings.Count(time, ":") < 2 {
		return time
	}
	return time[:min(len(time), strings.IndexByte(time, ':')+len(":04"))]
}
