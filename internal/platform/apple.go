package platform

import (
	"slices"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/message"
)

// Apple's systems, as Crash.OS names them.
const (
	IOS   = "iOS"
	MacOS = "macOS"
)

// AppleSystem returns the name of one of Apple's systems, however a log spells it, or "".
func AppleSystem(name string) string {
	switch strings.ToLower(name) {
	case "ios", "iphone os", "ipados":
		return IOS
	case "macos", "mac os x", "mac os", "os x", "osx", "macosx", "darwin":
		return MacOS
	case "tvos", "apple tvos":
		return "tvOS"
	case "watchos", "watch os":
		return "watchOS"
	case "visionos", "xros":
		return "visionOS"
	}
	return ""
}

// AppleDialect is that of Apple's own reports, and of those in their shape.
const AppleDialect = "apple"

// IsApple also knows the logs that have no header to say so.
func IsApple(c *crash.Crash) bool {
	if c.OS != "" || c.Dialect == AppleDialect {
		return c.Dialect == AppleDialect || AppleSystem(c.OS) != ""
	}
	stack := c.CrashedStack()
	return stack != nil && slices.ContainsFunc(stack.Frames, func(f crash.Frame) bool { return IsAppleModule(f.Module, f.Path) })
}

// IsAppleModule reports whether only Apple's systems have a module of this name or path.
func IsAppleModule(module, path string) bool {
	return strings.HasSuffix(module, ".dylib") || appleModules.Has(module) || hasPart(path, ".framework/", ".app/Contents/", "/Bundle/Application/")
}

// appleModules are the system's, for the logs that print no path. Reports before macOS 12 print a bundle's id in place of its name.
var appleModules = NewNames(`dyld dyld_sim com.apple.* ` + SharedCache + ` libsystem_* libdyld.dylib libdispatch.dylib libobjc.A.dylib libobjc-trampolines.dylib
	libc++.1.dylib libc++abi.dylib libSystem.B.dylib libxpc.dylib libsqlite3.dylib libnetwork.dylib libboringssl.dylib libunwind.dylib libz.1.dylib
	libAudioToolboxUtility.dylib libEmbeddedSystemAUs.dylib libMobileGestalt.dylib libMainThreadChecker.dylib libBacktraceRecording.dylib
	Foundation CoreFoundation UIKit UIKitCore UIFoundation AppKit HIToolbox SkyLight SwiftUI SwiftUICore AttributeGraph Combine GraphicsServices
	FrontBoardServices BackBoardServices BaseBoard BoardServices RunningBoardServices UpdateCycle QuartzCore CoreGraphics CoreText CoreImage
	CoreData CoreMedia CoreVideo CoreAudio CoreMotion CoreLocation CoreBluetooth CoreServices CoreAutoLayout CoreML CFNetwork ImageIO IOKit IOGPU
	IOSurface Metal MetalKit AGXMetal* OpenGLES GLEngine AVFoundation AVFCore AVFAudio AVFCapture AudioToolbox AudioToolboxCore AudioSession caulk
	MediaToolbox VideoToolbox WebKit WebKitLegacy WebCore JavaScriptCore MapKit VectorKit SceneKit SpriteKit StoreKit CloudKit PhotosUI
	TextInputUI XCTest XCTestCore`)

// SharedCache stands for the module of an address that lies among the system's libraries, where the log names none.
const SharedCache = "dyld_shared_cache"

// SystemModuleAt returns SharedCache for a frame that has only its address, if that is the system's. Else it returns "".
func SystemModuleAt(c *crash.Crash, f *crash.Frame) string {
	if f.Module == "" && f.Basis == crash.Absolute && f.ID.IsZero() && len(c.Mappings) == 0 && InSharedCache(c, f.Address.Value) {
		return SharedCache
	}
	return ""
}

// InSharedCache reports whether an address is where Apple's systems map their libraries, all in one piece (mach/shared_region.h).
// Only the part of arm64's region that every version has counts.
func InSharedCache(c *crash.Crash, address uint64) bool {
	return (address >= 0x1_8000_0000 && address < 0x2_2000_0000 && !c.Arch.IsX86() ||
		address >= 0x7ff8_0000_0000 && address < 0x7fff_ffe0_0000 && c.Arch != arch.ARM64) && IsApple(c)
}

// appleOwner reports whether a module is one of Apple's, or an engine in an app for its systems.
func appleOwner(module, path string) (crash.Owner, bool) {
	inFolder := func(folders ...string) bool {
		return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(path, folder) })
	}
	switch {
	case flutterEngines.Has(module):
		return crash.Runtime, true
	case strings.HasPrefix(module, "libswift") && strings.HasSuffix(module, ".dylib"): // also the copy that an older app carries
		return crash.System, true
	case inFolder("/System/Volumes/Data/"):
		return "", false
	case inFolder("/System/", "/Library/Apple/", "/private/preboot/Cryptexes/", "/usr/libexec/rosetta/", "/Developer/usr/", "/Developer/Library/"),
		inFolder("/usr/lib/") && IsAppleModule(module, path),
		hasPart(path, "/RuntimeRoot/", "Simulator.sdk/", "/Symbols/System/", "/Symbols/usr/lib/"): // a simulator's, and Xcode's copy of a device's
		return crash.System, true
	}
	return crash.System, !strings.Contains(path, "/") && appleModules.Has(module)
}

var flutterEngines = NewNames("Flutter FlutterMacOS io.flutter.flutter io.flutter.flutter-macos")

// appleStep says where the symbols of a module on one of Apple's systems are.
func (a Advisor) appleStep() message.Step {
	switch m := a.Module; {
	case m.Owner == crash.System:
		return message.FromApple
	case flutterEngines.Has(m.Name):
		return message.FromFlutterOnApple
	case m.Language == crash.Dart, m.Name == "App" && strings.Contains(m.Path, "/App.framework/"):
		return message.InFlutterOnApple
	case m.Owner != "":
		return message.AskMaker
	case m.Language == crash.Rust:
		return message.InCargoOnApple
	case a.used().Contents == crash.HasNames: // as a debug build is, whose lines are still in its object files
		return message.RunDsymutil
	}
	return message.InXcode
}

// spotlightCommand finds a dSYM on the Mac that made it. Spotlight indexes a UUID in capitals, with its hyphens.
func spotlightCommand(id string) message.Message {
	if id = strings.ToUpper(crash.UUID(id).Build); id == "" {
		return message.Message{}
	}
	return message.SpotlightCommand.With(message.Args{message.BuildID: strings.Join([]string{id[:8], id[8:12], id[12:16], id[16:20], id[20:]}, "-")})
}

// MayBeBundleOf reports whether a module that a report knows only by its bundle's id, perhaps cut short, may be a file of this name.
// Xcode ends an id with the product's name, with a hyphen for each space: "com.example.Loom-Studio".
func MayBeBundleOf(module, file string) bool {
	letters := strings.NewReplacer("-", "", "_", "", " ", "").Replace
	last := module[strings.LastIndexByte(module, '.')+1:]
	return !strings.HasSuffix(module, ".dylib") && strings.EqualFold(letters(last), letters(ParseName(file).Stem))
}

// NamesItsMaker reports whether what a report prints for a frame's module is its bundle's id, and that is not one of Apple's.
func NamesItsMaker(f *crash.Frame) bool {
	return strings.Count(f.Module, ".") >= 2 && !strings.HasPrefix(f.Module, "com.apple.") && !strings.HasSuffix(f.Module, ".dylib") && !strings.Contains(f.Module, ".so")
}

// adjustForApple corrects what a signal's code means there.
func (f *Fault) adjustForApple(c *crash.Crash) {
	switch c.SignalCode {
	case crash.MachInvalidAddress:
		f.Kind, f.Detail = BadAccess, Unmapped
	case crash.MachProtectionFailure: // which becomes SIGBUS
		f.Kind, f.Detail = BadAccess, Forbidden
	case crash.MachGeneralProtection:
		f.Kind, f.Detail = BadAccess, Protection
	case crash.MachMisaligned, crash.MachMisalignedStack:
		f.Kind, f.Detail = BusError, Misaligned
	case crash.MachMemoryError:
		f.Kind, f.Detail = BusError, PastEndOfFile
	case crash.MachDivision:
		f.Detail = IntegerDivision
	case "EXC_BREAKPOINT":
		f.Detail = BreakInstruction
	case "EXC_CRASH": // the signal came from kill or abort, or a handler raised it again
		f.Detail = NoDetail
	case "BUS_ADRALN", "SEGV_ACCERR": // xnu's sendsig gives these whatever the fault was
		if IsApple(c) {
			f.Kind, f.Detail = BadAccess, OtherDetail
		}
	}
}
