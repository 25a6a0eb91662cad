package crash

import (
	"cmp"
	"io"
	"slices"
	"sort"
	"strings"
)

// Mapping is what a log says of where a module lay in memory.
type Mapping struct {
	Kind    MappingKind
	Start   Addr
	End     Addr // exclusive
	Offset  Addr
	Perms   string // "r-x"
	Path    string
	BuildID string
	// A minidump knows these too. They are ModuleID's Debug, Code and DebugFile.
	DebugID, CodeID, DebugFile string
}

// ID returns all that the mapping says of its module's build.
func (m *Mapping) ID() ModuleID {
	return ModuleID{Build: m.BuildID, Debug: m.DebugID, Code: m.CodeID, DebugFile: m.DebugFile}
}

// SetID is the reverse of ID.
func (m *Mapping) SetID(id ModuleID) {
	m.BuildID, m.DebugID, m.CodeID, m.DebugFile = id.Build, id.Debug, id.Code, id.DebugFile
}

// MappingKind says what a Mapping's Start is. The zero value is a line of
// /proc/PID/maps: Start is where the file's bytes from Offset are mapped.
type MappingKind string

// The other meanings of Start.
const (
	ImageMapping MappingKind = "image" // the module's first byte: Breakpad, Sentry, Dart's dso_base
	CodeMapping  MappingKind = "code"  // the executable mapping, at an unknown file offset: old dmesg
	TextMapping  MappingKind = "text"  // gdb's "From": the start of .text, or of the module
)

// IsExecutable reports whether the log says that the mapping holds code.
func (m *Mapping) IsExecutable() bool { return strings.Contains(m.Perms, "x") }

// Holds reports whether an address lies in the mapping.
func (m *Mapping) Holds(address uint64) bool {
	return address >= m.Start.Value && address < m.End.Value
}

// SortMappings puts mappings in order of address, and keeps the order of those that start together.
func SortMappings(mappings []Mapping) {
	slices.SortStableFunc(mappings, func(a, b Mapping) int { return cmp.Compare(a.Start.Value, b.Start.Value) })
}

// MappingAt returns the index of the mapping that holds an address, or -1. They must be in order of address.
func MappingAt(mappings []Mapping, address uint64) int {
	i := sort.Search(len(mappings), func(i int) bool { return mappings[i].Start.Value > address }) - 1
	if i < 0 || !mappings[i].Holds(address) {
		return -1
	}
	return i
}

// Memory reads the crashed process's bytes. A read that it cannot fill gives as many as it has, and an error.
type Memory interface {
	ReadAt(p []byte, address uint64) (int, error)
}

// Excerpt is a run of the process's bytes that a log prints.
type Excerpt struct {
	Address Addr // absolute
	Bytes   []byte
}

// Excerpts are the only memory that an export may hold.
type Excerpts []Excerpt

// ReadAt implements Memory.
func (excerpts Excerpts) ReadAt(p []byte, address uint64) (n int, err error) {
	for _, e := range excerpts {
		if offset := address - e.Address.Value; offset < uint64(len(e.Bytes)) && len(e.Bytes)-int(offset) > n {
			n = copy(p, e.Bytes[offset:])
		}
	}
	if n < len(p) {
		return n, io.ErrUnexpectedEOF
	}
	return n, nil
}

// Memory returns what is at hand of the process's bytes.
func (c *Crash) Memory() Memory {
	if c.Dump != nil {
		return c.Dump.Memory
	}
	return c.Excerpts
}
