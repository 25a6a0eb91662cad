// Package elf reads ELF libraries, executables, debug files and Ascend kernels.
package elf

import (
	"bytes"
	"debug/elf"
	"io"
	"sync"

	"epitaph/internal/blockcache"
	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/object"
)

// Is reports whether a file starts as ELF does.
func Is(head []byte) bool { return bytes.HasPrefix(head, []byte(elf.ELFMAG)) }

// Open reads a file's headers.
func Open(source object.Source) ([]object.Object, error) {
	m, err := newImage(source.Name, source.Reader, source.Head, source.Inflater)
	switch {
	case err != nil:
		return nil, err
	case m.kind != elf.ET_EXEC && m.kind != elf.ET_DYN && m.kind != elf.ET_REL:
		return nil, message.ELFNotModule.Say()
	case m.kind == elf.ET_REL && !m.isKernel() && !m.isLinuxModule() && !m.IsSplit() && !m.IsSupplement():
		return nil, m.Damage().Or(message.UnlinkedObject.With(message.Args{message.File: m.problems.File}))
	}
	m.id = crash.BuildID(m.buildID())
	m.soname, m.richness = sync.OnceValue(m.readSONAME), sync.OnceValue(m.readContents)
	m.kernels, m.checksum = sync.OnceValue(m.embeddedKernels), sync.OnceValue(func() uint32 { return m.problems.Checksum(m.reader) })
	m.linkage, m.tables = sync.OnceValue(m.newLinkage), sync.OnceValue(m.unwindTables)
	m.bytes = sync.OnceValue(func() *io.SectionReader { return cached(m.reader) })
	m.head = nil // a build tree has thousands of files that are never looked at again
	return []object.Object{m}, nil
}

func cached(r *io.SectionReader) *io.SectionReader { return blockcache.New(r, cachedBlocks).Section() }

func (m *image) ID() crash.ModuleID       { return m.id }
func (m *image) ModuleName() string       { return m.soname() }
func (m *image) Contents() crash.Contents { return m.richness() }
func (m *image) Embedded() []object.Guest { return m.kernels() }
func (m *image) Checksum() uint32         { return m.checksum() }

func (m *image) readContents() crash.Contents {
	return object.ContentsOf(m.hasDebug(".debug_info"), m.HasAllSymbols())
}

func (m *image) Damage() message.Message {
	m.sections()
	return m.problems.First()
}

func (m *image) Layout() object.Layout {
	layout := object.Layout{Segments: m.loads, Code: m.codeRanges(), Fixed: m.kind == elf.ET_EXEC && !m.isKernel(), OffsetsKnown: m.HasCode()}
	if text := m.section(".text"); text != nil {
		layout.Text = crash.At(text.address)
	}
	return layout
}
