package platform

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"epitaph/internal/crash"
)

// IsSharedLibrary reports whether a module is named as an ELF library: libfoo.so or libfoo.so.1, but not com.sony.shop.
func IsSharedLibrary(module string) bool {
	return strings.HasSuffix(module, ".so") || strings.Contains(module, ".so.")
}

var (
	codeExtensions  = NewNames(".dll .exe .sys .dylib .node .ko .wasm .bin .elf .out .pyd .o")
	commonTopLevels = NewNames("com org net edu gov app dev biz info xyz")
)

// IsPackageName reports whether a name has the form of an app's: "org.fernway.atlas", "de.fernway:remote", "org.fernway.atlas-1.zip".
func IsPackageName(name string) bool {
	parts := strings.Split(name, ".")
	if len(parts) < 2 || IsSharedLibrary(name) || codeExtensions.Has(strings.ToLower(path.Ext(name))) || !isLowercaseWord(parts[0]) || !startsWith(parts[1], unicode.IsLetter) {
		return false
	}
	return len(parts) > 2 || len(parts[0]) == len("de") || commonTopLevels.Has(parts[0])
}

func startsWith(text string, is func(rune) bool) bool { return strings.IndexFunc(text, is) == 0 }

func isLowercaseWord(text string) bool {
	return startsWith(text, unicode.IsLower) && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789_") == ""
}

// compilerSuffixes follow a dot in the name of a part or a copy of a native function.
var compilerSuffixes = NewNames("cold part isra constprop llvm lto_priv localalias cfi cfi_jt __uniq __part resolver ifunc")

// namesJavaMethod reports whether the name that a log prints for a frame is a Java method's, whatever file that lies in.
func namesJavaMethod(f *crash.Frame) bool {
	name, _, _ := strings.Cut(f.Printed[0].Function, "(")
	name = name[strings.LastIndexByte(name, ' ')+1:] // after the type that it returns
	parts := strings.Split(name, ".")
	if len(parts) < 2 || strings.ContainsAny(name, ":/") || slices.Contains(parts, "") || slices.ContainsFunc(parts[1:], compilerSuffixes.Has) {
		return false
	}
	// Go has dots too, but only one word before a type: main.Server.run.
	class := len(parts) - 2
	if class >= 2 && isLowercaseWord(parts[0]) && isLowercaseWord(parts[1]) && startsWith(parts[class], unicode.IsUpper) {
		return true
	}
	// A shrunk name such as a.b.c is known by its place: Android's unwinder names methods in whatever file holds their bytecode.
	isNativeFile := IsSharedLibrary(f.Module) || f.ID.Build != "" || strings.Contains(f.Path, "/bin/")
	return f.Basis == crash.AndroidPC && !isNativeFile && !startsWith(parts[len(parts)-1], unicode.IsDigit) && parts[0] != "main" && parts[0] != "runtime"
}
