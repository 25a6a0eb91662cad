package elf

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"encoding/hex"
	"strings"

	"epitaph/internal/object"
)

const (
	noteBuildID = 3 // NT_GNU_BUILD_ID
	// maxNoteSegments bounds the reads that opening a file can cause. Linkers write up to three.
	maxNoteSegments = 16
)

// buildID looks in the note segments, which lie at the file's start, and then in the
// sections: Go's linker leaves the note out of the segments, and so does objcopy --add-section.
func (m *image) buildID() string {
	for _, at := range m.notes[:min(len(m.notes), maxNoteSegments)] {
		if id := m.readNotes(at); id != "" {
			return id
		}
	}
	if m.isKernel() {
		return ""
	}
	if s := m.findSection(func(s section) bool { return strings.Contains(s.name, "build-id") && s.hasBytes() }); s != nil {
		return m.readNotes(s.extent)
	}
	return ""
}

// readNotes returns the build id among some notes, or "".
func (m *image) readNotes(at extent) string {
	const headerSize = 12
	align := uint64(4)
	if at.align == 8 {
		align = 8
	}
	data := m.read(at.offset, min(at.size, maxRecordSize))
	for len(data) >= headerSize {
		c := m.fields(data)
		nameSize, valueSize, kind := c.U32(), c.U32(), c.U32()
		start := alignUp(headerSize+nameSize, align)
		if start+valueSize > uint64(len(data)) {
			break
		}
		owner := string(bytes.TrimRight(data[headerSize:headerSize+nameSize], "\x00"))
		if owner == "GNU" && kind == noteBuildID {
			return hex.EncodeToString(data[start : start+valueSize])
		}
		data = data[min(alignUp(start+valueSize, align), uint64(len(data))):]
	}
	return ""
}

func alignUp(n, align uint64) uint64 { return (n + align - 1) / align * align }

// DebugLink returns the CRC of the separate debug file. The section holds a name, padding, and the CRC.
func (m *image) DebugLink() (crc uint32, ok bool) {
	data := m.record(".gnu_debuglink")
	at := alignUp(uint64(bytes.IndexByte(data, 0)+1), 4)
	if at == 0 || at+4 > uint64(len(data)) {
		return 0, false
	}
	return m.order.Uint32(data[at:]), true
}

// SupplementLink returns the recorded name and the id of the file that dwz moved shared entries to.
func (m *image) SupplementLink() (name, id string) {
	if path, buildID, ok := bytes.Cut(m.record(".gnu_debugaltlink"), []byte{0}); ok {
		return string(path), hex.EncodeToString(buildID)
	}
	return m.debugSup()
}

// debugSup reads .debug_sup (DWARF 5, 7.3.6). A supplement and the files that use it hold the same checksum.
func (m *image) debugSup() (name, checksum string) {
	const versionAndFlag = 3
	r := m.DWARF().Section(".debug_sup")
	if r == nil {
		return "", ""
	}
	data := m.problems.Read(r, versionAndFlag, make([]byte, min(r.Size(), object.HeadSize)))
	path, rest, _ := bytes.Cut(data, []byte{0})
	length, n := binary.Uvarint(rest)
	if n <= 0 || length > uint64(len(rest)-n) {
		return string(path), ""
	}
	return string(path), hex.EncodeToString(rest[n:][:length])
}

func (m *image) readSONAME() string {
	if m.isLinuxModule() {
		return m.linuxModuleName()
	}
	offset, ok := m.tags()[elf.DT_SONAME]
	if !ok {
		return ""
	}
	return m.readStrings(m.dynamicStrings(), []uint32{uint32(offset)})[0]
}

func (m *image) CodeSegment() (object.Range, bool) {
	for _, s := range m.loads {
		if s.Executable {
			return object.Range{Start: s.Address, End: object.EndOf(s.Address, s.Size)}, true
		}
	}
	return object.Range{}, false
}

// IsSplit need not look closer at a file with segments, since companions are never loaded.
func (m *image) IsSplit() bool { return len(m.loads) == 0 && m.hasDebug(".debug_info.dwo") }

func (m *image) IsSupplement() bool {
	return len(m.loads) == 0 && m.section(".text") == nil && !m.hasSymtab() && (m.hasDebug(".debug_info") || m.hasDebug(".debug_str"))
}

// Supplements goes by the build id, or by the checksum in .debug_sup.
func (m *image) Supplements(id string) bool {
	if id == "" || !m.IsSupplement() {
		return false
	}
	_, checksum := m.debugSup()
	return m.id.Build == id || checksum == id
}
