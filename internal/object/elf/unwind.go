package elf

import (
	"encoding/binary"
	"errors"
	"io"
	"sync"

	"epitaph/internal/dwarf/cfi"
	"epitaph/internal/object"
)

// unwindTable is one of a file's tables.
type unwindTable interface {
	object.Unwinder
	object.RuleLister
}

// unwindTables opens each table when those before it have had no rule. Each may give nil.
func (m *image) unwindTables() []func() unwindTable {
	if m.order != binary.ByteOrder(binary.LittleEndian) {
		return nil
	}
	return []func() unwindTable{
		sync.OnceValue(m.ehFrame),
		sync.OnceValue(m.debugFrame),
		sync.OnceValue(func() unwindTable { // Android keeps arm32's .debug_frame there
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

func (m *image) ehFrame() unwindTable {
	header, whole := m.loadedPart(".eh_frame_hdr", m.ehFrameHeader), object.Range{}
	if address, ok := cfi.FramesAddress(m.Arch(), header); ok {
		whole = object.Range{Start: address, End: endOf(address, maxLoadedSize)}
	}
	if frames := m.loadedPart(".eh_frame", whole); frames.Reader != nil {
		return cfi.EHFrame(m.Arch(), frames, header)
	}
	return nil
}

func (m *image) debugFrame() unwindTable {
	if frames := m.DWARF().Section(".debug_frame"); frames != nil {
		return cfi.DebugFrame(m.Arch(), cached(frames))
	}
	return nil
}

// Step implements object.Unwinder.
func (m *image) Step(callee *object.Callee) (object.Caller, error) {
	failure := object.ErrNoRule
	for _, open := range m.tables() {
		if open() == nil {
			continue
		}
		switch caller, err := open().Step(callee); {
		case errors.Is(err, object.ErrBadRule):
			failure = err
		case !errors.Is(err, object.ErrNoRule):
			return caller, err
		}
	}
	return object.Caller{}, failure
}

// UnwindRules implements object.RuleLister.
func (m *image) UnwindRules(yield func(object.FunctionRules) bool) {
	for _, open := range m.tables() {
		if open() == nil {
			continue
		}
		for function := range open().UnwindRules {
			if !yield(function) {
				return
			}
		}
	}
}
