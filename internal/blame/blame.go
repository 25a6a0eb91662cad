// Package blame picks out of a judged stack what findings, signatures and the page all name: a frame, a place, a recursion.
package blame

import (
	"cmp"
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/names"
	"epitaph/internal/platform"
)

// Lead returns the index of the first frame of the user's own code, or -1. It looks
// past a crash handler, abort machinery and the standard library's templates.
func Lead(stack *crash.Stack) int {
	if stack == nil {
		return -1
	}
	for _, kind := range []crash.FrameKind{crash.OwnCode, crash.TemplateCode} {
		for i := stack.Origin; i < len(stack.Frames); i++ {
			if stack.Frames[i].Kind == kind {
				return javaLead(stack, i)
			}
		}
	}
	return javaLead(stack, -1)
}

// MaxCallDistance is how many frames below a fault the user's code may be and still be named for it.
const MaxCallDistance = 12

// Frame returns the frame that a sentence about a stack names: the user's first,
// or else the first that is more than plumbing, or else the top one, or nil.
func Frame(stack *crash.Stack) *crash.Frame {
	if stack == nil || stack.Origin == len(stack.Frames) {
		return nil
	}
	lead := Lead(stack)
	for i := stack.Origin; i < len(stack.Frames); i++ {
		// A main far below a crash in somebody else's library says nothing.
		if i == lead || stack.Frames[i].Kind.IsTelling() && (lead < 0 || lead > stack.Origin+MaxCallDistance) {
			return &stack.Frames[i]
		}
	}
	return &stack.Frames[stack.Origin]
}

// Spot is a place in the code as a sentence names it.
type Spot struct {
	Function string // or a module and an offset
	Place    string // "ring.h:7"
}

// SpotOf names a frame, which may be nil.
func SpotOf(f *crash.Frame) Spot {
	if f == nil || !f.Kind.IsNative() && !isJava(f) {
		return Spot{}
	}
	return SpotAmong(f.Chain(), ModuleAndOffset(f))
}

// SpotAmong names an inline chain. nameless stands for a function that is not known.
func SpotAmong(chain []crash.Location, nameless string) Spot {
	location := Location(chain)
	return Spot{cmp.Or(names.Clip(names.Bare(location.Function)), nameless), location.ShortPlace()}
}

// SpotIn returns the place that a sentence names.
func SpotIn(m message.Message) Spot { return Spot{m.Arg(message.Function), m.Arg(message.Place)} }

// Args returns the blanks that name the spot.
func (s Spot) Args() message.Args {
	return message.Args{message.Function: s.Function, message.Place: s.Place}
}

// Location picks the innermost location that the user wrote, or a zero one of none.
func Location(chain []crash.Location) crash.Location {
	if len(chain) == 0 {
		return crash.Location{}
	}
	// What Swift's compiler made has no file, and a real line is in the function that it was inlined into.
	if i := slices.IndexFunc(chain, func(l crash.Location) bool { return l.File != "" && platform.IsHandWritten(l) }); i >= 0 {
		return chain[i]
	}
	return chain[max(0, slices.IndexFunc(chain, platform.IsHandWritten))]
}

// ModuleAndOffset is "libfoo.so+0x1c4d0" as the log has it, or only the module if the address is absolute.
func ModuleAndOffset(f *crash.Frame) string {
	switch {
	case f.IsRelative():
		return strings.TrimPrefix(f.ModuleAndOrigin()+"+"+f.Address.String(), "+")
	case f.FileAddress.Valid:
		return WithModule(f, Offset(f).String())
	}
	return f.Module
}

// Offset is the address that was looked up, as the platform's tools print it after the module's name.
func Offset(f *crash.Frame) crash.Addr {
	if f.Fit == nil || !f.FileAddress.Valid {
		return f.FileAddress
	}
	return crash.At(f.FileAddress.Value - f.Fit.ImageBase)
}

// WithModule puts a frame's module, if it has one, before an offset.
func WithModule(f *crash.Frame, offset string) string {
	return strings.TrimPrefix(f.Module+"+"+offset, "+")
}

// Functions lists a frame's inlined functions like any others, since each build inlines differently.
// It leaves out the standard library, whose insides differ between platforms.
func Functions(f *crash.Frame) (functions []string) {
	for _, location := range f.Chain() {
		if platform.IsHandWritten(location) || location.Function != "" && f.Kind.IsPlumbing() {
			functions = append(functions, names.Bare(location.Function))
		}
	}
	return functions
}

// SignatureDepth is how many functions tell one bug from another.
const SignatureDepth = 3
