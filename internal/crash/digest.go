package crash

import (
	"maps"
	"slices"
	"strconv"
	"unique"
)

// A digest answers what is asked of every crash of a batch at a keystroke or a tick, when unpacking them all would take seconds.
type digest struct {
	hasLines, hasSnippets bool
	names                 []unique.Handle[string]
}

func (c *Crash) digest() digest {
	d := digest{hasLines: c.HasLines(), hasSnippets: c.HasSnippets()}
	if c.Modules == nil { // only resolved crashes are searched
		return d
	}
	distinct := map[string]bool{}
	for name := range c.Names {
		distinct[name] = true
	}
	d.names = slices.Grow(d.names, len(distinct))
	for name := range maps.Keys(distinct) {
		d.names = append(d.names, unique.Make(name))
	}
	return d
}

// HasLines reports whether any frame has a line, from a file or from the log.
func (c *Crash) HasLines() bool {
	if c.Packed != nil {
		return c.Packed.digest.hasLines
	}
	for f := range c.Frames {
		if f.Depth() == TellsLine || f.HasLoggedLine() {
			return true
		}
	}
	return false
}

// HasSnippets reports whether any frame has source text.
func (c *Crash) HasSnippets() bool {
	if c.Packed != nil {
		return c.Packed.digest.hasSnippets
	}
	for f := range c.Frames {
		for i := range f.Locations {
			if f.Locations[i].Snippet != nil {
				return true
			}
		}
	}
	return false
}

// Names yields what a resolved crash's frames call their modules, functions and places ("src/ring.h:7"), in no order and with repeats.
func (c *Crash) Names(yield func(string) bool) {
	if c.Packed != nil {
		for _, name := range c.Packed.digest.names {
			if !yield(name.Value()) {
				return
			}
		}
		return
	}
	give := func(name string) bool { return name == "" || yield(name) }
	for f := range c.Frames {
		if !give(f.Module) || !give(f.Text) || !give(f.File) {
			return
		}
		for _, l := range f.Chain() {
			place := l.File
			if l.Line > 0 {
				place += ":" + strconv.Itoa(l.Line)
			}
			if !give(l.Function) || !give(l.Symbol) || !give(place) {
				return
			}
		}
	}
}
