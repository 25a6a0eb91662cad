package platform

import (
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/names"
)

// MaxTopFrames is how far from the top a signal handler or abort machinery is looked for.
const MaxTopFrames = 48

// Judge says what each frame of a symbolized crash is, and where each stack's own story starts.
func Judge(c *crash.Crash) {
	for i := range c.Stacks {
		stack := &c.Stacks[i]
		for i := range stack.Frames {
			stack.Frames[i].Kind = kindOf(&stack.Frames[i])
		}
		if stack.Linked != nil {
			stack.Linked.Kind = kindOf(stack.Linked)
		}
		stack.Top = handlerEnd(stack)
		stack.Origin = abortEnd(stack)
		for i := range stack.Frames[:stack.Origin] {
			switch f := &stack.Frames[i]; {
			case !f.Kind.IsNative():
			case i < stack.Top:
				f.Kind = crash.HandlerCode
			default:
				f.Kind = crash.AbortCode
			}
		}
	}
}

var ownedKinds = map[crash.Owner]crash.FrameKind{crash.System: crash.SystemCode, crash.Vendor: crash.DriverCode, crash.Runtime: crash.Dependency}

// kindOf judges a frame by itself.
func kindOf(f *crash.Frame) crash.FrameKind {
	switch {
	case IsTrampoline(f):
		return crash.Trampoline
	case isManaged(f):
		return crash.ManagedCode
	case !isInFile(f):
		return crash.UnknownCode
	case isRuntime(f):
		return crash.RuntimeCode
	case f.Owner != "":
		return ownedKinds[f.Owner]
	case f.Function() != "" && !slices.ContainsFunc(f.Chain(), IsHandWritten):
		return crash.TemplateCode
	}
	return crash.OwnCode
}

// isManaged also knows the Java and script frames that are printed like native ones: "base.apk (com.example.shop.Cart.pay+12)".
func isManaged(f *crash.Frame) bool {
	if f.Text != "" || IsManaged(f.Module) {
		return f.Text != crash.OmittedFrame
	}
	if len(f.Printed) == 0 || f.Depth() > crash.TellsNothing {
		return false
	}
	name, _, _ := strings.Cut(f.Printed[0].Function, "(")
	return strings.Contains(name, ".") && !strings.Contains(name, "::") &&
		(IsArchive(f.Module) || IsMapping(f) || f.Module == "" && (f.Path != "" || f.Status == crash.NoModule))
}

// isInFile allows for a debugger, which names a source file in place of the module, and for Dart, which names neither.
func isInFile(f *crash.Frame) bool {
	if f.Text != "" || f.Status == crash.NoModule && f.Path != "" {
		return false
	}
	return f.Module != "" || f.FileAddress.Valid || f.IsRelative() && f.Status != crash.NoModule || f.Path == "" && f.Function() != ""
}

func isRuntime(f *crash.Frame) bool {
	name, chain := f.Function(), f.Chain()
	return runtimeLibraries.Has(f.Module) || runtimeFunctions.Has(name) || stopping.Has(name) ||
		f.Module == "" && len(chain) > 0 && runtimeSources.Has(chain[len(chain)-1].File)
}

// abortEnd returns the index of the first frame after the handler and after
// those that only carry out an abort, with the nameless ones between them.
func abortEnd(stack *crash.Stack) int {
	end := stack.Top
	for i := stack.Top; i < min(len(stack.Frames), stack.Top+MaxTopFrames); i++ {
		f := &stack.Frames[i]
		switch name := f.Function(); {
		case stopping.Has(name) && !slices.ContainsFunc(f.Chain(), IsHandWritten):
			end = i + 1
		case name != "" && f.Kind == crash.OwnCode, end == stack.Top && f.Kind.IsOwn():
			return end
		}
	}
	return end
}

// IsHandWritten is false for the code of a standard library or a runtime, wherever it was inlined.
func IsHandWritten(l crash.Location) bool {
	name := names.Bare(l.Function)
	return name != "" && !standardLibrary.Has(name) && !stopping.Has(name) && !runtimeFunctions.Has(name) && !isCompilerHeader(l.File)
}

// isCompilerHeader knows the headers whose inlined functions stand for an instruction or a call to the C library.
func isCompilerHeader(file string) bool {
	return strings.HasSuffix(file, "intrin.h") || hasPart(file, "/arm_neon.h", "/bits/string_fortified.h", "/bits/stdio2.h", "/bits/fortify/")
}

// IsToolchainFile reports whether a source file came with the compiler or the system.
func IsToolchainFile(file string) bool {
	return runtimeSources.Has(file) || runtimeSources.Has("./"+file) ||
		hasPart(file, "/usr/include/", "/include/c++/", "/sysroot/", "/rustc/", "/.cargo/registry/", "bionic/libc/")
}

func hasPart(path string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(path, part) })
}
