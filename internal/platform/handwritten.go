package platform

import (
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/names"
)

// This file tells what the user wrote from the standard library's code that was compiled into their module.

var (
	standardLibrary = NewNames(`std::* __gnu_cxx::* _JNIEnv::* AscendC::* matmul::*`)
	rustCrates      = NewNames("std core alloc")
	// rustModules are those of core and alloc. C++ programs have namespaces by these two names as well.
	rustModules = NewNames(`alloc any array borrow boxed cell char clone cmp collections convert error ffi fmt future hash hint intrinsics
		iter mem num ops option panic panicking pin ptr raw_vec rc result slice str string sync task time unicode vec`)
)

// IsHandWritten is false for the code of a standard library or a runtime, wherever it was inlined.
func IsHandWritten(l crash.Location) bool {
	name := names.Bare(l.Function)
	return name != "" && !standardLibrary.Has(name) && !stopping.Has(name) && !runtimeFunctions.Has(name) &&
		!isInstalledHeader(l.File) && !isRustLibrary(l, name) && !isSwiftMade(l, name) && JavaOwner(name) == ""
}

// isInstalledHeader knows the headers of the compiler, the system and an interpreter.
func isInstalledHeader(file string) bool {
	return strings.HasSuffix(file, "intrin.h") || isMicrosoftSource(file) || hasPart(file, "/arm_neon.h", "/usr/include/", "/include/c++/", "/include/python3", "/bits/fortify/")
}

// isRustLibrary knows the standard library and the crates that Cargo fetched. name is the location's bare function.
func isRustLibrary(l crash.Location, name string) bool {
	switch {
	case hasPart(l.File, "/rustc/", "/rust/deps/", "/.cargo/registry/", "library/core/src/", "library/alloc/src/", "library/std/src/"):
		return true
	case l.File != "" && !strings.HasSuffix(l.File, ".rs"):
		return false
	case strings.HasPrefix(name, "<"):
		return isImplOfRustLibrary(name)
	}
	crate, rest, _ := strings.Cut(name, "::")
	module, _, _ := strings.Cut(rest, "::")
	isCxx := l.File == "" && strings.HasSuffix(strings.TrimSuffix(l.Function, " const"), ")") // Rust's names have no parameters
	return rustCrates.Has(crate) && !isCxx && (l.File != "" || isRust(l) || rustModules.Has(module) && module != rest)
}

// isImplOfRustLibrary reports whether neither the type nor the trait of "<usize as core::ops::Add>::add" is from another crate.
func isImplOfRustLibrary(name string) (found bool) {
	for path := range strings.FieldsFuncSeq(name, func(r rune) bool { return strings.ContainsRune("<>&*[](),; ", r) }) {
		if crate, _, isPath := strings.Cut(path, "::"); isPath && crate != "" {
			if found = rustCrates.Has(crate); !found {
				return false
			}
		}
	}
	return found
}

// IsToolchainFile reports whether a source file came with the compiler or the system.
func IsToolchainFile(file string) bool {
	return runtimeSources.Has(file) || runtimeSources.Has("./"+file) || isInstalledHeader(file) ||
		hasPart(file, "/sysroot/", "/rustc/", "/.cargo/registry/", "bionic/libc/")
}

// IsLinkedIn reports whether a function is one that the toolchain links into a program with no lines: _start, a sanitizer's malloc.
func IsLinkedIn(function string) bool {
	name := names.Bare(function)
	return runtimeFunctions.Has(name) || startupFunctions.Has(name)
}

var startupFunctions = NewNames(`_init _fini frame_dummy register_tm_clones deregister_tm_clones __do_global_dtors_aux __on_dlclose`)

func hasPart(path string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(path, part) })
}
