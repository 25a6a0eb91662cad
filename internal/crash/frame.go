package crash

import (
	"cmp"
	"slices"

	"epitaph/internal/arch"
	"epitaph/internal/message"
)

// Frame is one line of a stack. No step changes what was observed, so a saved
// frame can be resolved again with other files.
type Frame struct {
	// Module is the file's base name: libfoo.so for "base.apk!libfoo.so". It is
	// empty for "[vdso]", "<anonymous:...>" and frames that name no file.
	Module string
	Path   string // the module or mapping as printed
	ID     ModuleID
	// MapOffset is a tombstone's "(offset 0x...)".
	MapOffset Addr
	// Address is as printed and never adjusted: module-relative if the log prints that, else absolute.
	Address  Addr
	Basis    Basis
	Role     FrameRole
	Absolute Addr // where printed beside a relative Address
	// Printed holds the names and lines that the log has, innermost first. The
	// last one's Offset is the "+104" of "name+104", measured to the printed address.
	Printed []Location
	// FunctionSize is the 0x1c0 of the kernel's "name+0x5b/0x1c0".
	FunctionSize Addr
	// Text is a frame that is not native code: a Java or script frame, "<signal handler called>".
	Text   string
	Kernel KernelHints
	Shared Shared
	// FoundBy and State are from unwind, which stands for the log where the input is a dump. State may be nil.
	FoundBy FoundBy
	State   *FrameState

	Reported *Reported // from imported, until the crash is explained; may be nil
	Place    Place     // from locate
	Fit      *Fit      // from match; nil if the frame is in no module
	Answer             // from symbolize
	Kind     FrameKind // from platform.Judge
	// Variables is from variables, and nil where no registers are known. Read it with ListVariables.
	Variables VariableSource
}

// Shared stands, in a shared copy of a frame, for what was taken out of the crash.
type Shared struct {
	// Moved stands for Absolute. It is off by a whole number of pages, so it
	// tells nothing of the process but how far apart its frames lay.
	Moved Addr
	// FaultOffsets stands for the registers in the faulting frame: how far the
	// fault address lay past each one that was within a page of it.
	FaultOffsets map[string]uint64
	// Owner stands for Path.
	Owner Owner
}

// Place is where a frame lay in the process, by all that the log says and before any file
// is looked at. Files are matched against places alone, so a copy that keeps them resolves the same.
type Place struct {
	// Module is nil if the frame is in no file, or has neither a module nor an address.
	Module *Module
	// Name is what the frame or the maps call its module. Dart's traces give none.
	Name string
	// Address is relative wherever the log allows.
	Address   Addr
	Basis     Basis
	MapOffset Addr
	Absolute  Addr
	// Fileless marks JIT code, anonymous memory and garbage.
	Fileless     bool
	FaultOffsets map[string]uint64
}

// IsAbsolute reports whether the place has an address, and that is the process's.
func (p *Place) IsAbsolute() bool { return p.Address.Valid && p.Basis == Absolute }

// IsRelative reports whether the place has an address that counts from somewhere in its module.
func (p *Place) IsRelative() bool { return p.Address.Valid && p.Basis != Absolute }

// Origin returns the absolute address that a relative address counts from. The
// relative one may have been stepped back from a call, by less than a page.
func (p *Place) Origin() uint64 {
	if p.Basis == TextRelative {
		return p.Absolute.Value - p.Address.Value
	}
	return arch.PageStart(p.Absolute.Value - p.Address.Value + 1)
}

// Fit is where a frame lies in its module's file.
type Fit struct {
	// Module is that of the frame's Place, unless only the code could tell. It is nil for a frame that proved to be garbage.
	Module *Module
	// Address is the file's address of what the log printed, so not stepped back.
	Address Addr
	// ImageBase is the base that a PE prefers. Address includes it, and the offsets that Windows prints do not.
	ImageBase uint64
	// Role is Exact also where only the code shows that a signal interrupted the frame.
	Role     FrameRole
	Entry    string
	Base     Addr
	BaseFrom BaseSource
	// Status is set if there is nothing to look up, and Reason says why. With no Status, Reason is a doubt.
	Status Status
	Reason message.Message
}

// FrameKind says what a frame is. Blame, folding, signatures and redaction all go by it.
type FrameKind string

// The kinds.
const (
	OwnCode      FrameKind = "own"
	TemplateCode FrameKind = "template"   // the standard library's, compiled into the user's module
	Dependency   FrameKind = "dependency" // an engine that ships with the app
	DriverCode   FrameKind = "driver"
	SystemCode   FrameKind = "system"
	RuntimeCode  FrameKind = "runtime" // the C or C++ runtime or a sanitizer, where bugs show but seldom are
	ManagedCode  FrameKind = "managed" // Java or a script
	HandlerCode  FrameKind = "handler" // of the crash handler that took the stack
	Trampoline   FrameKind = "trampoline"
	AbortCode    FrameKind = "abort"   // it only carries out an abort or a panic
	UnknownCode  FrameKind = "unknown" // JIT code, garbage, or an address with nothing to place it
)

// IsNative reports whether a sentence can name the frame as a place in native code.
func (k FrameKind) IsNative() bool { return k != ManagedCode && k != UnknownCode && k != Trampoline }

// IsOwn reports whether the frame is in the user's module, and is no runtime that was linked into it.
func (k FrameKind) IsOwn() bool { return k == OwnCode || k == TemplateCode }

// IsPlumbing reports whether the frame says nothing of which bug this is.
func (k FrameKind) IsPlumbing() bool {
	return k == RuntimeCode || k == HandlerCode || k == Trampoline || k == AbortCode
}

// IsTelling reports whether the frame is native code that is more than plumbing.
func (k FrameKind) IsTelling() bool { return k.IsNative() && !k.IsPlumbing() }

// The Text of frames that stand for no code.
const (
	// OmittedFrame is one that a request to one library's maker leaves out.
	OmittedFrame = "(another module)"
	// SignalFrame is how gdb prints a signal trampoline.
	SignalFrame = "<signal handler called>"
)

// Logged returns the outermost name that the log has for the frame, or a zero Location.
func (f *Frame) Logged() Location {
	if n := len(f.Printed); n > 0 {
		return f.Printed[n-1]
	}
	return Location{}
}

// LoggedName returns that name as a symbol table would be asked for it.
func (f *Frame) LoggedName() string { return cmp.Or(f.Logged().Symbol, f.Logged().Function) }

// HasLoggedLine reports whether the log gives the frame's line.
func (f *Frame) HasLoggedLine() bool {
	return slices.ContainsFunc(f.Printed, func(l Location) bool { return l.Line > 0 })
}

// AbsoluteAddress returns the absolute address that the log prints for the frame, if it does.
func (f *Frame) AbsoluteAddress() Addr {
	if f.Basis == Absolute {
		return f.Address
	}
	return f.Absolute
}

// IsRelative is false for a bare list too, whose addresses may be absolute until a library fits them.
func (f *Frame) IsRelative() bool { return f.Address.Valid && f.Basis != Absolute && f.Basis != Bare }

// IsAt reports whether an address is the frame's, or up to slack bytes after it, as far as pages tell.
func (f *Frame) IsAt(address Addr, slack uint64) bool {
	return address.Valid && f.Address.Valid && (address.Value-f.Address.Value)%arch.PageSize <= slack
}

// IsExact reports whether the frame's address is the interrupted instruction's. Where the
// log does not say so, the code may have: the frame was then looked up with no step back.
func (f *Frame) IsExact() bool {
	return f.Role == Exact || f.Role == Return && f.IsAt(f.FileAddress, 0) || f.Role == Call && f.Fit != nil && f.Fit.Role == Exact
}

// Repeats reports whether the frame has the address of the one above: recursion, or an inlined call.
func (f *Frame) Repeats(above *Frame) bool {
	return above != nil && f.Place.Address.Valid && above.Place.Address == f.Place.Address && above.Place.Name == f.Place.Name
}

// IsInlinedInto reports whether the log may print below for the same address, as a function that f was inlined into. gdb gives those no address.
func (f *Frame) IsInlinedInto(below *Frame) bool {
	return below.LoggedName() != "" && (below.Repeats(f) || below.Role == Inferred || !below.Place.Address.Valid && below.HasLoggedLine())
}

// Basis says what a frame's Address is measured from.
type Basis string

// The bases.
const (
	Absolute Basis = "absolute"
	// FileRelative is the file's own virtual address: sanitizers, Dart's virt, HarmonyOS.
	FileRelative Basis = "elf"
	// ImageRelative counts from the module's first mapped byte: Breakpad, systemd, hs_err.
	// It differs from FileRelative only where the first segment is not at address 0.
	ImageRelative Basis = "image"
	// AndroidPC is a tombstone's pc, whose meaning depends on the Android version.
	AndroidPC  Basis = "android"
	FileOffset Basis = "file"
	// CodeRelative counts from the executable mapping, and TextRelative from
	// gdb's "From". A shared copy has them in place of a CodeMapping or TextMapping.
	CodeRelative Basis = "code"
	TextRelative Basis = "text"
	// EntryRelative counts from the entry of an Ascend kernel, and may be negative.
	EntryRelative Basis = "entry"
	// Bare is an ELF address from a list that names no module.
	Bare Basis = "bare"
)

// FrameRole says which instruction a frame's Address points at.
type FrameRole string

// The roles.
const (
	Exact  FrameRole = "exact"  // the instruction that faulted or was interrupted
	Return FrameRole = "return" // just past a call: step back before a lookup
	Call   FrameRole = "call"   // inside a call: the log has stepped back already
	// Inferred is only somewhere near the function: lldb made the frame up from debug data, and its line is the log's.
	Inferred FrameRole = "inferred"
)

// Instruction returns the address to look up for a frame in this role: for a return address, one in the call before it.
func (r FrameRole) Instruction(a arch.Arch, address uint64) uint64 {
	if r == Return {
		return a.StepBack(address)
	}
	return a.CodeAddress(address)
}
