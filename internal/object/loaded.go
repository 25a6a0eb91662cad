package object

import "epitaph/internal/crash"

// LoadedComparer can hold a file against what a dump has of a module, where there is no id to go by.
type LoadedComparer interface {
	CompareLoaded(memory crash.Memory, bias uint64) Comparison
}

// Comparison counts the facts that both had.
type Comparison struct{ Same, Different int }

// Add counts one.
func (c *Comparison) Add(same bool) {
	if same {
		c.Same++
	} else {
		c.Different++
	}
}
