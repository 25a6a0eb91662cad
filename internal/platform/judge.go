package platform

import (
	"cmp"
	"slices"
	"strings"

	"epitaph/internal/crash"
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
		markInterceptor(c, stack)
		markUnwound(stack)
		stack.Top = cmp.Or(handlerEnd(stack), unwoundHandlerEnd(c, stack))
		if stack.Top == 0 && c.Signal != "" {
			stack.Top = namedHandlerEnd(stack)
		}
		stack.Origin = abortEnd(stack)
		if stack.Crashed {
			stack.Origin = asserter(stack, c.Message)
		}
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
	case interpreters.Has(f.Function()):
		return crash.Dependency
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
	if _, isJava := JavaCall(f); isJava {
		return true
	}
	if len(f.Printed) == 0 || f.Depth() > crash.TellsNothing {
		return false
	}
	name, _, _ := strings.Cut(f.Printed[0].Function, "(")
	return namesJavaMethod(f) || strings.Contains(name, ".") && !strings.Contains(name, "::") &&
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
	return runtimeLibraries.Has(f.Module) || isWindowsLibc(f.Module) || runtimeFunctions.Has(name) || stopping.Has(name) ||
		f.Module == "" && len(chain) > 0 && runtimeSources.Has(chain[len(chain)-1].File)
}

// abortEnd returns the index of the first frame after the handler and after
// those that only carry out an abort, with the nameless ones between them.
func abortEnd(stack *crash.Stack) int {
	end := hookEnd(stack)
	for i := end; i < min(len(stack.Frames), stack.Top+MaxTopFrames); i++ {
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

// hookEnd passes over a panic hook or a terminate handler, which is the user's own code but only reports. It does not if the hook itself faulted.
func hookEnd(stack *crash.Stack) int {
	frames := stack.Frames[stack.Top:min(len(stack.Frames), stack.Top+MaxTopFrames)]
	if len(frames) == 0 || frames[0].IsExact() && Aborting.FirstIn(frames) == "" {
		return stack.Top
	}
	return stack.Top + 1 + slices.IndexFunc(frames, func(f crash.Frame) bool { return callingHooks.Has(f.Function()) })
}

// asserter returns the stack's Origin, moved past nameless helpers to the function that a failed assertion's message names.
func asserter(stack *crash.Stack, said string) int {
	where, _, isAssertion := strings.Cut(said, "Assertion ")
	for i := stack.Origin; isAssertion && i < min(len(stack.Frames), stack.Origin+MaxTopFrames); i++ {
		if name := stack.Frames[i].Function(); name != "" {
			if hasPart(where, name+"(", " "+name+": ") {
				return i
			}
			break
		}
	}
	return stack.Origin
}

// markInterceptor knows a sanitizer's own malloc, free or memcpy, which clang links into the program, where it has no name.
func markInterceptor(c *crash.Crash, stack *crash.Stack) {
	if c.Dialect != "sanitizer" || len(stack.Frames) < 2 || stack.Frames[0].Function() != "" || !stack.Frames[0].Kind.IsOwn() {
		return
	}
	top := &stack.Frames[0]
	// A stack of the heap starts in the allocator. The runtime is linked first, so what lies below that is its too.
	isBelowAllocator := func(other crash.Stack) bool {
		return (other.Role == crash.Allocation || other.Role == crash.Deallocation) && len(other.Frames) > 0 &&
			other.Frames[0].Module == top.Module && top.Address.Value <= other.Frames[0].Address.Value
	}
	inAllocator := stack.Crashed && len(c.Causes) > 0 && hasPart(c.Causes[0], "attempting ", "type-mismatch", "alloc-dealloc", "-param-overlap", "allocation size", "out of memory")
	if inAllocator || slices.ContainsFunc(c.Stacks, isBelowAllocator) {
		top.Kind = crash.RuntimeCode
	}
}
