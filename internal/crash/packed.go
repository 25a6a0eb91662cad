package crash

import (
	"bytes"
	"compress/flate"
	"io"
	"slices"
	"strings"
	"unsafe"

	"epitaph/internal/compact"
)

// Packed holds, in a fiftieth of their size, a crash's stacks, maps and log. A tombstone has a thousand frames and
// three thousand mappings, and a batch of those is mostly looked at by its crashed threads alone.
type Packed struct {
	stacks   compact.Packed[[]Stack]
	mappings compact.Packed[[]Mapping]
	// log is deflated.
	log   []byte
	items int
	// wholeSize is the crash's Size before it was packed.
	wholeSize int
	digest    digest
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

// Pack returns c, or if that is large a copy that has no mappings, no log, and frames only in its crashed stack. Whole gives the rest back.
func (c *Crash) Pack() *Crash { return c.PackResolved(&Crash{}) }

// PackResolved is Pack for a clone of logged that has been through the steps. Those change neither
// the mappings nor the log, unless they drop it, so the two crashes share them.
func (c *Crash) PackResolved(logged *Crash) *Crash {
	if c.Packed != nil || c.Dump != nil || c.Items() < minPackedItems || len(c.Stacks) == 0 {
		return c
	}
	packed, crashed := *c, c.CrashedStack()
	packed.Packed = &Packed{stacks: compact.Pack(&c.Stacks), items: c.Items(), wholeSize: c.Size(), digest: c.digest()}
	if logged.Packed != nil {
		packed.Packed.mappings = logged.Packed.mappings
	} else {
		packed.Packed.mappings = compact.Pack(&c.Mappings)
	}
	if logged.Packed != nil && c.Log != "" {
		packed.Packed.log = logged.Packed.log
	} else {
		packed.Packed.log = deflate(c.Log)
	}
	packed.Mappings, packed.Log, packed.Stacks = nil, "", []Stack{*crashed}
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

// Whole returns c, or if that is packed a new copy with all its stacks, its maps and its log.
func (c *Crash) Whole() *Crash {
	if c.Packed == nil {
		return c
	}
	whole := *c
	whole.Packed, whole.Stacks, whole.Mappings, whole.Notes = nil, *c.Packed.stacks.Unpack(), *c.Packed.mappings.Unpack(), slices.Clip(c.Notes)
	whole.Log = inflate(c.Packed.log)
	return &whole
}

// ReadFrames is Frames for a crash that may be packed. The frames are for reading: a packed crash's are copies.
func (c *Crash) ReadFrames(yield func(*Frame) bool) {
	if c.Packed != nil {
		c = &Crash{Stacks: *c.Packed.stacks.Unpack()}
	}
	c.Frames(yield)
}

// PackedAs packs a crash that was made from another, if that one is packed.
func (c *Crash) PackedAs(original *Crash) *Crash {
	if original.Packed == nil {
		return c
	}
	return c.Pack()
}

// Size is about how many bytes of memory the crash takes.
func (c *Crash) Size() int {
	size := int(unsafe.Sizeof(*c)) + len(c.Log) + len(c.Mappings)*int(unsafe.Sizeof(Mapping{}))
	for i := range c.Stacks {
		size += len(c.Stacks[i].Frames)*int(unsafe.Sizeof(Frame{})+unsafe.Sizeof(Location{})) + len(c.Stacks[i].Registers)*int(unsafe.Sizeof(Register{}))
	}
	for _, excerpt := range c.Excerpts {
		size += len(excerpt.Bytes)
	}
	if c.Packed != nil {
		size += c.Packed.stacks.Size() + c.Packed.mappings.Size() + len(c.Packed.log)
	}
	return size
}

// WholeSize is the Size of what Whole returns.
func (c *Crash) WholeSize() int {
	if c.Packed != nil {
		return c.Packed.wholeSize
	}
	return c.Size()
}

// deflate and inflate work on memory alone, and so meet no error.
func deflate(text string) []byte {
	if text == "" {
		return nil
	}
	var packed bytes.Buffer
	w, _ := flate.NewWriter(&packed, flate.BestSpeed)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return bytes.Clone(packed.Bytes())
}

func inflate(packed []byte) string {
	if packed == nil {
		return ""
	}
	var text strings.Builder
	_, _ = io.Copy(&text, flate.NewReader(bytes.NewReader(packed)))
	return text.String()
}
