package match

import (
	"slices"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/object"
	"epitaph/internal/platform"
)

// reading is one meaning of a tombstone's pc.
type reading int

const (
	asFileAddress reading = iota
	asFileOffset
	inMapping       // from the start of the mapping, whose file offset may be printed
	inBiasedMapping // the same, plus the difference between the code's address and its file offset
	withOtherStep   // the documented one, but the callers were stepped back where the dialect says not, or the reverse
)

// readings returns what a group's pc can mean, the documented meaning first.
// Another is taken only if the code refutes that one and fits the other: Play
// Console prints no version, and crash reporters bring unwinders of their own.
func (g *group) readings() []reading {
	// With no header, a tombstone's frames may be those of anybody's handler.
	if g.process.Unwinder.StepUnsure || g.process.android == 0 && g.hasAndroidPC() {
		return append(g.pcReadings(), withOtherStep)
	}
	return g.pcReadings()
}

func (g *group) hasAndroidPC() bool {
	return slices.ContainsFunc(g.observed, func(o *observedFrame) bool { return o.Basis == crash.AndroidPC })
}

func (g *group) swapSteps() {
	for _, o := range g.observed {
		switch o.role {
		case crash.Call:
			o.role = crash.Return
		case crash.Return:
			o.role = crash.Call
		}
	}
}

func (g *group) pcReadings() []reading {
	if !g.hasAndroidPC() {
		return []reading{asFileAddress}
	}
	hasOffset := slices.ContainsFunc(g.observed, func(o *observedFrame) bool { return o.MapOffset.Value != 0 })
	switch version := g.process.android; {
	case version >= 11:
		return []reading{asFileAddress}
	case version >= 9:
		return []reading{asFileOffset, asFileAddress}
	case version >= 6 && hasOffset:
		return []reading{inMapping, inBiasedMapping, asFileAddress}
	case version >= 6:
		return []reading{asFileAddress, inMapping}
	case version >= 1:
		return []reading{inMapping, asFileAddress}
	}
	// Chromium prints a tombstone's frames with no header, and counts from the mapping.
	return []reading{asFileAddress, asFileOffset, inMapping}
}

// fileAddress turns a frame's relative address into the library's own. It fails
// if that takes the layout of the segments, which Breakpad text does not have.
func (c *code) fileAddress(o *observedFrame, how reading) (uint64, bool) {
	address := o.Address.Value
	if c.Layout().IsPE && (o.Basis == crash.FileRelative || o.Basis == crash.Bare) {
		return c.imageAddress(o)
	}
	switch o.Basis {
	case crash.ImageRelative:
		return address + c.Layout().Start(), true
	case crash.FileOffset:
		return c.atFileOffset(address)
	case crash.CodeRelative:
		segment, ok := c.codeSegment()
		return address + arch.PageStart(segment.Address), ok
	case crash.TextRelative:
		return c.fromGDBStart(o)
	case crash.AndroidPC:
		return c.androidAddress(o, how), true
	case crash.FileRelative:
		// Breakpad text counts from the first byte, which in a non-PIE executable is at an address that it does not record.
		return address, len(c.Layout().Segments) > 0 || o.Absolute != o.Address || c.InCode(address)
	}
	return address, true
}

func (c *code) androidAddress(o *observedFrame, how reading) uint64 {
	pc := o.Address.Value
	segment, ok := c.codeSegment()
	// In an APK the offset counts from the start of the APK, and is of no use here.
	ownOffset := o.MapOffset.Value != 0 && !platform.IsArchive(o.Name)
	switch {
	case !ok || how == asFileAddress:
		return pc
	case how == asFileOffset && segment.FileOffset != 0: // android/ndk#1366
		return pc + segment.Address - segment.FileOffset
	case how == inMapping && ownOffset:
		return pc + o.MapOffset.Value + segment.Address - segment.FileOffset
	case how == inMapping:
		return pc + arch.PageStart(segment.Address)
	case how == inBiasedMapping && ownOffset:
		return pc + o.MapOffset.Value
	case how == inBiasedMapping:
		return pc + arch.PageStart(segment.FileOffset)
	}
	return pc
}

// fromGDBStart reads gdb's "From" as the start of .text, or as that of the
// module where only this gives a page-aligned load address.
func (c *code) fromGDBStart(o *observedFrame) (uint64, bool) {
	text, ok := c.Layout().Text.Value, c.Layout().Text.Valid
	if o.Origin()%arch.PageSize == 0 && (!ok || text%arch.PageSize != 0) {
		return o.Address.Value + c.Layout().Start(), true
	}
	return o.Address.Value + text, ok
}

func (c *code) atFileOffset(offset uint64) (uint64, bool) {
	segments := c.fileSegments()
	for _, segment := range segments {
		if offset-segment.FileOffset < segment.FileSize {
			return offset - segment.FileOffset + segment.Address, true
		}
	}
	// Just past a call that ends the code, or in another build.
	segment, ok := c.codeSegment()
	return offset - segment.FileOffset + segment.Address, ok
}

func (c *code) codeSegment() (object.Segment, bool) {
	segments := c.fileSegments()
	if i := slices.IndexFunc(segments, func(s object.Segment) bool { return s.Executable }); i >= 0 {
		return segments[i], true
	}
	return object.Segment{}, false
}

// fileSegments returns the segments with their offsets in the real binary. A debug
// file has lost those, but up to the code they follow from how linkers work: a
// segment that starts on a page lies in the file as it does in memory, and any
// other comes right after the one before, at the same place in its page.
func (c *code) fileSegments() []object.Segment {
	if c.Layout().OffsetsKnown {
		return c.Layout().Segments
	}
	var segments []object.Segment
	var end uint64
	for _, segment := range c.Layout().Segments {
		segment.FileOffset, segment.FileSize = end+(segment.Address-end)%arch.PageSize, segment.Size
		if segment.Address%arch.PageSize == 0 {
			segment.FileOffset = segment.Address - c.Layout().Start()
		}
		segments, end = append(segments, segment), segment.FileOffset+segment.Size
		if segment.Executable {
			break
		}
	}
	return segments
}
