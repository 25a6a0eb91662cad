package elf

import (
	"encoding/binary"
	"io"
	"sync"

	"epitaph/internal/dwarf/cfi"
	"epitaph/internal/object"
)

func (m *image) unwindTables() object.UnwindTables {
	if m.order != binary.ByteOrder(binary.LittleEndian) {
		return nil
	}
	return object.UnwindTables{
		sync.OnceValue(m.ehFrame),
		sync.OnceValue(m.debugFrame),
		sync.OnceValue(func() object.UnwindTable { // Android keeps arm32's .debug_frame there
			if inner := m.miniImage(); inner != nil {
				return inner.debugFrame()
			}
			return nil
		}),
		sync.OnceValue(m.exidx),
	}
}

// loaded returns up to size of the bytes that are loaded at an address.
func (m *image) loaded(address, size uint64) *io.SectionReader {
	offset, available := m.fileOffset(address)
	return io.NewSectionReader(m.bytes(), int64(offset), m.slice(offset, min(size, available)).Size())
}

// loadedPart finds a part by its section or, in a file that has no section table, by its segment.
// A separate debug file has the headers of both, and no bytes.
func (m *image) loadedPart(name string, segment object.Range) (part cfi.Section) {
	switch s := m.section(name); {
	case s != nil && s.hasBytes():
		return cfi.Section{Reader: m.loaded(s.address, s.size), Address: s.address}
	case s == nil && segment.End > segment.Start:
		return cfi.Section{Reader: m.loaded(segment.Start, segment.End-segment.Start), Address: segment.Start}
	}
	return part
}

func (m *image) ehFrame() object.UnwindTable {
	header, whole := m.loadedPart(".eh_frame_hdr", m.ehFrameHeader), object.Range{}
	if address, ok := cfi.FramesAddress(m.Arch(), header); ok {
		whole = object.Range{Start: address, End: object.EndOf(address, maxLoadedSize)}
	}
	if frames := m.loadedPart(".eh_frame", whole); frames.Reader != nil {
		return cfi.EHFrame(m.Arch(), frames, header)
	}
	return nil
}

func (m *image) debugFrame() object.UnwindTable {
	if frames := m.DWARF().Section(".debug_frame"); frames != nil {
		return cfi.DebugFrame(m.Arch(), cached(frames))
	}
	return nil
}

// Step implements object.Unwinder.
func (m *image) Step(callee *object.Callee) (object.Caller, error) { return m.tables().Step(callee) }

// UnwindRules implements object.RuleLister.
func (m *image) UnwindRules(yield func(object.FunctionRules) bool) { m.tables().UnwindRules(yield) }
