package crash

import (
	"slices"

	"epitaph/internal/compact"
)

// Packed holds, in a fiftieth of their size, a crash's stacks and maps. A tombstone has a thousand frames and
// three thousand mappings, and a batch of those is mostly looked at by its crashed threads alone.
type Packed struct {
	bulk  compact.Packed[bulk]
	items int
}

type bulk struct {
	Stacks   []Stack
	Mappings []Mapping
}

// IsOwned lets a Fit be packed with its frame.
func (*Fit) IsOwned() {}

// minPackedItems is the fewest frames and mappings that are worth packing.
const minPackedItems = 500

// Items is how many frames and mappings the whole crash has.
func (c *Crash) Items() int {
	if c.Packed != nil {
		return c.Packed.items
	}
	items := len(c.Mappings)
	for i := range c.Stacks {
		items += len(c.Stacks[i].Frames)
	}
	return items
}

// Pack returns c, or if that is large a copy that has no mappings, and frames only in its crashed stack. Whole gives the rest back.
func (c *Crash) Pack() *Crash {
	if c.Packed != nil || c.Dump != nil || c.Items() < minPackedItems || len(c.Stacks) == 0 {
		return c
	}
	packed, crashed := *c, c.CrashedStack()
	packed.Packed = &Packed{compact.Pack(&bulk{c.Stacks, c.Mappings}), c.Items()}
	packed.Mappings, packed.Stacks = nil, []Stack{*crashed}
	packed.Stacks[0].Frames = slices.Clone(crashed.Frames)
	if c.Modules != nil { // those that only the maps have are of no use once the crash is explained
		inUse := map[*Module]bool{}
		for f := range c.AllFrames {
			inUse[f.Place.Module] = true
			if f.Fit != nil {
				inUse[f.Fit.Module] = true
			}
		}
		packed.Modules = append([]*Module{}, slices.DeleteFunc(slices.Clone(c.Modules), func(m *Module) bool { return !inUse[m] })...)
	}
	return &packed
}

// Whole returns c, or if that is packed a new copy with all its stacks and maps.
func (c *Crash) Whole() *Crash {
	if c.Packed == nil {
		return c
	}
	whole, rest := *c, c.Packed.bulk.Unpack()
	whole.Packed, whole.Stacks, whole.Mappings, whole.Notes = nil, rest.Stacks, rest.Mappings, slices.Clip(c.Notes)
	return &whole
}

// PackedAs packs a crash that was made from another, if that one is packed.
func (c *Crash) PackedAs(original *Crash) *Crash {
	if original.Packed == nil {
		return c
	}
	return c.Pack()
}
