// Package memo remembers what a pure function gave. A batch of crashes asks about the same few thousand names a million times.
package memo

import "sync"

// maxKept bounds a function's memory. Past it all is forgotten, which costs less than finding the oldest.
const maxKept = 1 << 14

// Of returns f with a memory. It is safe for concurrent use.
func Of[K comparable, V any](f func(K) V) func(K) V {
	var mu sync.Mutex
	kept := map[K]V{}
	return func(key K) V {
		mu.Lock()
		value, known := kept[key]
		mu.Unlock()
		if known {
			return value
		}
		value = f(key)
		mu.Lock()
		defer mu.Unlock()
		if len(kept) == maxKept {
			clear(kept)
		}
		kept[key] = value
		return value
	}
}
