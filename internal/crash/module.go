package crash

import (
	"cmp"
	"encoding/hex"
	"strings"

	"epitaph/internal/message"
)

// Module is one library or executable of a process, whether or not a frame lies in it.
type Module struct {
	// Name is the file's base name. It is empty for the frames that name none. Where
	// the log knows a library only by its APK, match puts the library's name here.
	Name string
	Path string
	ID   ModuleID
	// ArchiveOffset picks the library where Name is an APK's.
	ArchiveOffset Addr
	Owner         Owner
	Language      Language
	// Start is where its first byte lay, and End is past its last, if the log says so.
	Start, End Addr

	Binding
}

// Binding is what match decided for a module.
type Binding struct {
	// Key is the module's name, with a suffix where one name stands for several builds in a report.
	Key string
	// Either Match says why a file is used, or Status and Reason say why none is. Missing may have no Reason:
	// the advice then depends on the platform.
	Match  Match
	Status Status
	Reason message.Message
	// Release is the part of the file's path that tells it from the other builds that were given.
	Release string
	// Caveat qualifies the lines of a file that nothing vouches for.
	Caveat message.Message
	// FileID is that of the file in use. A Windows binary's names the PDB that it needs.
	FileID ModuleID
	// Richer is a refused file with lines, which the user may take for the symbols of the one in use.
	Richer string
	// Bias is added to an address of the file to give the process's. It is absent if that is not known.
	Bias  Addr
	Files []Candidate // the used ones first
	// Entries are the symbols of an Ascend kernel that the user may choose among, where more than one could be its entry.
	Entries []string
}

// ModuleID is what a log or a file says of a module's build. Its zero value says nothing.
type ModuleID struct {
	// Build is a GNU build id, or what stands for one in another format, in lowercase hex.
	Build string
	// IsTail marks Bugly's ids, which are the last 32 digits of the real one.
	IsTail bool
	// Debug is Breakpad's 33 digits. For a PDB it is the GUID, which is Build, and then the age.
	Debug string
	// Code is a PE's time stamp and size: see CodeID. DebugFile is the base name of its PDB.
	Code, DebugFile string
}

// BuildID returns the ids of a file that has this GNU build id. Breakpad's is its first 16
// bytes as a GUID, whose first three fields are little-endian, and then an age of 0.
func BuildID(digits string) ModuleID {
	id, err := hex.DecodeString(digits)
	if err != nil || len(id) == 0 {
		return ModuleID{Build: digits}
	}
	var guid [16]byte
	copy(guid[:], id)
	return ModuleID{Build: digits, Debug: strings.ToUpper(guidDigits(guid)) + "0"}
}

// IsZero reports whether nothing is known of the build.
func (id ModuleID) IsZero() bool { return id == ModuleID{} }

func (id ModuleID) String() string { return cmp.Or(id.Build, id.Debug, id.Code) }

// IDKind says which of a module's ids stands for it. The zero value is the build id.
type IDKind string

// The other kinds.
const (
	DebugIDKind IDKind = "debug"
	CodeIDKind  IDKind = "code"
)

// Kind says which id String returns.
func (id ModuleID) Kind() IDKind {
	switch {
	case id.Build == "" && id.Debug != "":
		return DebugIDKind
	case id.Build == "" && id.Code != "":
		return CodeIDKind
	}
	return ""
}

// Term names the kind in a sentence that says "build id" without it.
func (k IDKind) Term() message.Key {
	return idTerms[k]
}

var idTerms = map[IDKind]message.Key{DebugIDKind: "term.debug-id", CodeIDKind: "term.code-id"}

// Language is that of a module's source, where its frames show it and it decides where the symbols are.
type Language string

// The languages.
const (
	Rust Language = "rust"
	Dart Language = "dart"
)

// Owner says whose code a module is. The zero value is the user's own, or not known.
type Owner string

// The other owners.
const (
	System  Owner = "system"  // the OS, its C library and its language runtimes
	Vendor  Owner = "vendor"  // the device maker's drivers
	Runtime Owner = "runtime" // an engine that ships with the app: Flutter, Unity, .NET, a sanitizer
)

// Unnamed is the key, in Libraries and Choices, of frames that name no module and of a bare list of addresses.
const Unnamed = "unnamed"

// KeySeparator starts a key's suffix.
const KeySeparator = message.KeySeparator

// NameOfKey drops a key's suffix, unless that is the offset which alone names a library in an APK.
func NameOfKey(key string) string {
	if name, suffix, _ := strings.Cut(key, KeySeparator); !strings.HasPrefix(suffix, "0x") {
		return name
	}
	return key
}

// ModuleOfKey returns the name that the log has for a key's module, or "".
func ModuleOfKey(key string) string {
	if module, _, _ := strings.Cut(key, KeySeparator); module != Unnamed {
		return module
	}
	return ""
}

// BaseName returns the last part of a path, whichever system wrote it, also of one in an archive: "app.apk!libfoo.so".
func BaseName(path string) string {
	for i := len(path) - 1; i >= 0; i-- {
		if c := path[i]; c == '/' || c == '\\' || c == '!' {
			return path[i+1:]
		}
	}
	return path
}

const (
	// MaxModuleSize is the furthest that two addresses of one module lie apart.
	MaxModuleSize = 1 << 32
	// MaxFixedAddress is above the code of executables that are not position-independent.
	MaxFixedAddress = 1 << 30
	// NullLimit is the usual vm.mmap_min_addr: nothing is mapped below it.
	NullLimit = 64 << 10
)

// ModuleOf returns the base name of the file at a mapping's path, or "" for "[heap]" and the like.
func ModuleOf(path string) string {
	path = strings.TrimSuffix(path, " (deleted)")
	if strings.HasPrefix(path, "<") || strings.HasPrefix(path, "[") && strings.HasSuffix(path, "]") {
		return ""
	}
	if base := BaseName(path); base != "linux-vdso.so.1" && base != "linux-gate.so.1" {
		return base
	}
	return ""
}
