// Package narrow is how candidates are chosen among: by preferences, none of which may rule out all of them.
package narrow

// To returns the items that pass, or all of them if none does.
func To[T any](items []T, pass func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if pass(item) {
			kept = append(kept, item)
		}
	}
	if len(kept) == 0 {
		return items
	}
	return kept
}
