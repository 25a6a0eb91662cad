package platform

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"epitaph/internal/crash"
)

// LibraryName is a file's or a module's name, less what packing and versions add to it.
type LibraryName struct{ Stem, version string }

// ParseName takes apart libfoo.so.1.2, libc-2.31.so, libfoo.so.dbg, libfoo.sym.so, libfoo.debug.gz and Unity's libfoo.
func ParseName(name string) LibraryName {
	name = TrimExtensions(crash.BaseName(name))
	if strings.HasPrefix(name, "app.android-") || strings.HasPrefix(name, "app.ios-") || strings.HasPrefix(name, "app.darwin-") { // Flutter's app.android-arm64.symbols
		name = DartModule
	}
	if ImageExtension(name) != "" {
		return LibraryName{Stem: strings.ToLower(name)}
	}
	if stem, ok := stemOutsideProcess(name); ok {
		return LibraryName{Stem: stem}
	}
	if i := strings.LastIndex(name, ".so."); i >= 0 && isVersion(name[i+len(".so."):]) {
		return LibraryName{name[:i], name[i+len(".so"):]}
	}
	stem, isShared := strings.CutSuffix(name, ".so")
	stem = TrimExtensions(stem)
	if i := strings.LastIndexByte(stem, '-'); isShared && i > 0 && isVersion(stem[i+1:]) && strings.Contains(stem[i:], ".") {
		return LibraryName{stem[:i], stem[i:]}
	}
	return LibraryName{Stem: stem}
}

// TrimExtensions takes off what compression and the splitting of symbols add to a name.
func TrimExtensions(name string) string {
	for {
		switch extension := path.Ext(name); extension {
		case ".gz", ".xz", ".zst", ".debug", ".dbg", ".sym", ".symbols", ".unstripped", ".dSYM", ".dwarf":
			name = strings.TrimSuffix(name, extension)
		default:
			return name
		}
	}
}

func isVersion(text string) bool { return text != "" && strings.Trim(text, "0123456789.") == "" }

// Agrees reports whether two names can be one file: libz.so.1 and
// libz.so.1.2.13 can, and so can libc.so.6 and libc-2.31.so, but not libssl.so.1.1 and libssl.so.3.
func (n LibraryName) Agrees(other LibraryName) bool {
	a, b := n.version+".", other.version+"."
	return n.Stem == other.Stem && (a[0] != b[0] || strings.HasPrefix(a, b) || strings.HasPrefix(b, a))
}

// IsArchive reports whether a module is a package that libraries are loaded from in place.
func IsArchive(module string) bool {
	return strings.HasSuffix(module, ".apk") || strings.HasSuffix(module, ".hap") || strings.HasSuffix(module, ".hsp")
}

// IsJIT reports whether a module is memory that only has a file's kind of name.
func IsJIT(module string) bool {
	return strings.HasPrefix(module, "memfd:") || strings.HasPrefix(module, "dalvik-") || module == "jit-cache" || module == "jit-zygote-cache"
}

// IsManaged reports whether a module holds Java or ArkTS code, compiled or not.
func IsManaged(module string) bool {
	switch path.Ext(module) {
	case ".oat", ".odex", ".vdex", ".dex", ".art", ".jar", ".an", ".abc":
		return true
	}
	return module == "base" // Unity's name for base.odex
}

// DartModule holds a Dart snapshot, which Dart's traces never name.
const DartModule = "libapp.so"

// mappingPrefixes start the names that the kernel and debuggers give to memory with no file behind it.
var mappingPrefixes = []string{"dev/ashmem/", "dev/shm/", "memfd:", "dmabuf:", "anon:", "anon_inode:", "[", "SYSV", "JIT("}

// IsMapping reports whether a frame's module is the name of such memory, which a program can make up from its data.
func IsMapping(f *crash.Frame) bool {
	name := strings.TrimPrefix(cmp.Or(f.Path, f.Module), "/")
	return f.ID.Build == "" && !strings.Contains(f.Module, ".so") &&
		slices.ContainsFunc(mappingPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
