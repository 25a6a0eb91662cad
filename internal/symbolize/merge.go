package symbolize

import (
	"slices"

	"epitaph/internal/crash"
)

// MergeLibraries adds to a report's libraries those of more crashes, as describe would have listed them together.
func MergeLibraries(all, more []crash.Library) []crash.Library {
	indexes := map[string]int{}
	for i, l := range all {
		indexes[l.Key] = i
	}
	for _, l := range more {
		if i, known := indexes[l.Key]; known {
			all[i] = merged(all[i], l)
		} else {
			all = append(all, l)
		}
	}
	return all
}

func merged(a, b crash.Library) crash.Library {
	l := a
	if before(statusOrder, b.Status, a.Status) {
		l = b
	}
	for _, other := range []crash.Library{a, b} {
		if before(matchOrder, other.Match, l.Match) {
			if l.Match = other.Match; l.Status == crash.Resolved && other.Status == crash.Resolved {
				l.Reason = other.Reason
			}
		}
	}
	l.Frames = a.Frames + b.Frames
	l.Entries = slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.Entries, b.Entries))))
	l.Files = listedOnce(slices.Concat(a.Files, b.Files))
	return l
}
