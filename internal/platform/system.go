package platform

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
)

// The systems, as Crash.OS names them.
const (
	Android   = "Android"
	HarmonyOS = "HarmonyOS"
	Linux     = "Linux"
	Windows   = "Windows"
)

// IsLinux reports whether a system is Linux or Android.
func IsLinux(system string) bool { return system == Linux || system == Android }

// SystemOf also knows the logs that have no header to say so.
func SystemOf(c *crash.Crash) string {
	if stack := c.CrashedStack(); c.OS == "" && stack != nil && slices.ContainsFunc(stack.Frames, func(f crash.Frame) bool { return f.Basis == crash.AndroidPC }) {
		return Android
	}
	return c.OS
}

// ArchOf returns the instruction set that a crash names, or else that its registers or its paths give away. It
// gives "" if the paths disagree, as when an emulator translates an app's ARM code.
func ArchOf(c *crash.Crash) (found arch.Arch) {
	stack := cmp.Or(c.CrashedStack(), &crash.Stack{})
	if a := cmp.Or(c.ABI, arch.OfRegisters(func(names ...string) bool { return stack.Register(names...).Valid })); a != "" {
		return a
	}
	for i := range stack.Frames {
		switch a := archInPath(stack.Frames[i].Path); {
		case a == "":
		case found != "" && found != a:
			return ""
		default:
			found = a
		}
	}
	return found
}

// archInPath reads Android's lib/arm64/ and split_config.arm64_v8a.apk, and Debian's aarch64-linux-gnu/.
func archInPath(file string) arch.Arch {
	parts := strings.FieldsFunc(file, func(r rune) bool { return r == '/' || r == '!' })
	for i, part := range parts {
		name, _, isTriplet := strings.Cut(part, "-linux-")
		if stem, isPackage := strings.CutSuffix(part, ".apk"); isPackage {
			name = strings.TrimPrefix(path.Ext(stem), ".")
		} else if i == len(parts)-1 || !isTriplet && (i == 0 || parts[i-1] != "lib") {
			continue
		}
		if a := arch.Named(name); a != "" {
			return a
		}
	}
	return ""
}

// ABIFolder returns the name that Android's build tools give an ABI.
func ABIFolder(abi arch.Arch) string {
	switch abi {
	case arch.ARM64:
		return "arm64-v8a"
	case arch.ARM:
		return "armeabi-v7a"
	}
	return string(abi)
}

// LanguageOf returns the language that the log shows a frame to be in, or "".
func LanguageOf(c *crash.Crash, f *crash.Frame) crash.Language {
	switch {
	case f.Module == "" && f.Address.Valid && (c.Dialect == "dart" || strings.HasPrefix(f.LoggedName(), "_kDart")):
		return crash.Dart
	case c.Dialect == "rust" || slices.ContainsFunc(f.Printed, isRust):
		return crash.Rust
	}
	return ""
}

// isRust knows both of rustc's manglings: _R..., and _ZN...17h<16 digits>E.
func isRust(l crash.Location) bool {
	const hashLength = len("17h0123456789abcdefE")
	symbol := l.Symbol
	return strings.HasPrefix(symbol, "_RN") || strings.HasPrefix(symbol, "_RI") ||
		strings.HasPrefix(symbol, "_ZN") && len(symbol) > hashLength && strings.HasPrefix(symbol[len(symbol)-hashLength:], "17h")
}
