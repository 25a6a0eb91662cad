// Package crash is the one model that every step reads and fills in: a process,
// its modules, threads and frames. Each field is filled in by one step.
package crash

import (
	"slices"
	"strconv"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/message"
)

// Crash is one report of one process: a tombstone, an ANR dump, a gdb backtrace.
type Crash struct {
	// What the input says.

	Source   string // the input file
	Line     int    // where the crash starts in it
	Dialect  string
	Kind     Kind
	Unwinder Unwinder

	Signal       string // "SIGSEGV"
	SignalCode   string // "SEGV_MAPERR"
	FaultAddress Addr
	Access       Access // where the log says so
	// ThrowInfo is the address at which MSVC describes the type of a C++ exception.
	ThrowInfo Addr
	// Message is what the process said as it died: the abort message, a failed
	// assertion, a panic, "terminate called after ...". It may span lines.
	Message string
	// Causes are the reporting tool's own diagnosis, a line each: a tombstone's
	// "Cause:", a sanitizer's "ERROR:" and "is located" lines.
	Causes []string

	ABI         arch.Arch
	OS          string // "Android", "HarmonyOS", "Linux"
	OSVersion   string // "14", "8.1.0"
	Fingerprint string
	Device      string
	AppVersion  string
	// Time is "2025-04-14 17:50:55.346", or as much of that as the log has.
	Time        string
	Process     string
	CommandLine string
	PID         int
	UID         string
	Node        string // of the model's graph, whose Ascend kernel faulted

	Annotations []Annotation

	Stacks   []Stack // in the log's order
	Mappings []Mapping
	Excerpts Excerpts
	Dump     *Dump // nil for a log
	// Notes are about the log as a whole: it holds no addresses, it was cut at a limit.
	Notes []message.Message
	// Log is the crash's own lines as they were given.
	Log string

	// Packed, if set, has the stacks, the mappings and the log, and Stacks has only the crashed one. See Whole.
	Packed *Packed

	// FromReport marks a crash that one of our own exports gave, with its frames' answers and its findings.
	FromReport bool
	// Reported is the cause that such an export gives for this crash, or nil.
	Reported *ReportedFinding
	// ReportedJava is the Java names that such an export gives outside its frames, or nil.
	ReportedJava *ReportedJava

	// Filled in by locate. match adds the modules that only the code tells of.

	Modules []*Module

	// Filled in by match.

	Arch arch.Arch // ABI, or else that of the files

	// Filled in by retrace, which puts the original Java names into Message.

	PrintedMessage string // what Message was, if that changed it

	// Filled in by diagnose.

	Findings     []Finding // the main one first
	Instructions []Instruction
	Signature    string
	Release      string // of the module that is blamed
}

// Kind says what sort of event a log reports. The zero value is a fatal crash.
type Kind string

// The kinds of report that are not a fatal crash.
const (
	Hang  Kind = "hang"  // an ANR or another dump of live threads
	Trace Kind = "trace" // a stack with no sign of what happened
)

// Unwinder says how a crash's stacks were taken, and so how far their frames can be trusted.
type Unwinder struct {
	// Complete is set if it uses unwind tables. One that may follow frame pointers misses the functions that keep none.
	Complete bool
	// Scans is set if it searches the stack for what look like code addresses.
	Scans bool
	// TailCalls is set if it adds a frame for each tail call that the debug data lets it infer.
	TailCalls bool
	// InHandler is set if it mostly runs in a signal handler, whose frames it prints too.
	InHandler bool
	// StepUnsure is set if its versions differ in whether they step back from a return address, or its source is closed.
	StepUnsure bool
	// ZeroPC is set if it prints a pc of 0 wherever it cannot find the real one.
	ZeroPC bool
}

// Access is the direction of a faulting memory access.
type Access string

// The directions.
const (
	Read    Access = "read"
	Write   Access = "write"
	Execute Access = "execute"
)

// Stack is one list of frames, innermost first.
type Stack struct {
	Title   string // the thread's name, or the log's heading
	Crashed bool
	Role    StackRole
	Number  string // a debugger's, as its "thread" command takes it
	TID     int
	State   string // in a thread dump: "Blocked", "Native"
	// Waits are a thread dump's lock lines: "waiting to lock <0x0a1b> (a X) held by thread 12".
	Waits     []string
	Core      *Core   // in an Ascend fault, in place of a thread
	Thrown    *Thrown // the Java exception whose stack this is
	Registers []Register
	Frames    []Frame
	// Linked is where the link register points, resolved like a frame, if the thread stands in no file.
	Linked *Frame

	// Filled in by platform.Judge. The frames before Top are a crash handler's, and
	// those from there to Origin only carry out an abort.

	Top, Origin int
}

// StackRole tells apart the stacks that are not a thread's present state, which is the zero value.
type StackRole string

// The roles.
const (
	Allocation   StackRole = "allocation"
	Deallocation StackRole = "deallocation"
	Related      StackRole = "related" // a race's other access, a thread's creation
)

// Register is one register of a thread.
type Register struct {
	Name  string // lowercase, as the log names it
	Value Addr
	Note  message.Message // from diagnose: what the value is
}

// CrashedStack returns the stack that a crash is about: the one that crashed, or a hang's main thread, or else the first, or nil.
func (c *Crash) CrashedStack() *Stack {
	if len(c.Stacks) == 0 {
		return nil
	}
	for i := range c.Stacks {
		if c.Stacks[i].Role == Exception {
			return &c.Stacks[i]
		}
	}
	for i := range c.Stacks {
		if stack := &c.Stacks[i]; stack.Crashed && !stack.Core.OnlyWaited() {
			return stack
		}
	}
	if c.Kind == Hang && c.MainThread() != nil {
		return c.MainThread()
	}
	return &c.Stacks[0]
}

// Frames yields every frame of every stack.
func (c *Crash) Frames(yield func(*Frame) bool) {
	for s := range c.Stacks {
		for f := range c.Stacks[s].Frames {
			if !yield(&c.Stacks[s].Frames[f]) {
				return
			}
		}
	}
}

// AllFrames is Frames with those that stand for a link register.
func (c *Crash) AllFrames(yield func(*Frame) bool) {
	for f := range c.Frames {
		if !yield(f) {
			return
		}
	}
	if stack := c.CrashedStack(); stack != nil && stack.Linked != nil {
		yield(stack.Linked)
	}
}

// Clone returns a copy whose stacks, frames and registers can be filled in
// without touching c. Its other slices are shared: replace them, do not edit them.
func (c *Crash) Clone() *Crash {
	if c.Packed != nil {
		return c.Whole()
	}
	clone := *c
	clone.Notes = slices.Clip(c.Notes)
	clone.Stacks = slices.Clone(c.Stacks)
	for i := range clone.Stacks {
		stack := &clone.Stacks[i]
		stack.Frames = slices.Clone(stack.Frames)
		stack.Registers = slices.Clone(stack.Registers)
	}
	return &clone
}

// Register returns the value of the first of the named registers that the stack has.
func (s *Stack) Register(names ...string) Addr {
	for i := range s.Registers {
		if r := &s.Registers[i]; slices.Contains(names, r.Name) {
			return r.Value
		}
	}
	return Addr{}
}

// PC returns the program counter, whatever the log calls it.
func (s *Stack) PC() Addr { return s.Register(arch.PCNames...) }

// SP returns the stack pointer.
func (s *Stack) SP() Addr { return s.Register(arch.SPNames...) }

// LinkRegister returns the return address in that register, without its signature.
func (s *Stack) LinkRegister(a arch.Arch) Addr {
	lr := s.Register(arch.LRNames...)
	return Known(a.StripSignature(lr.Value, s.SP().Value), lr.Valid)
}

// Context returns the thread's registers by number.
func (s *Stack) Context(a arch.Arch) arch.Registers {
	context := arch.Registers{Arch: a}
	for _, r := range slices.Backward(s.Registers) {
		if r.Value.Valid {
			context.Set(a.Register(r.Name), r.Value.Value)
		}
	}
	return context
}

// MainThread returns the thread whose stall is an ANR, or nil.
func (c *Crash) MainThread() *Stack {
	for i := range c.Stacks {
		if stack := &c.Stacks[i]; stack.Title == "main" || stack.TID != 0 && stack.TID == c.PID {
			return stack
		}
	}
	// A debugger names threads after the program.
	for i := range c.Stacks {
		if stack := &c.Stacks[i]; slices.ContainsFunc(stack.Frames, func(f Frame) bool { return f.LoggedName() == "main" || f.LoggedName() == "__libc_start_main" }) {
			return stack
		}
	}
	return nil
}

// Outline spells what the log said of a stack's frames, leaving out what differs between forms of one log.
func (s *Stack) Outline() string {
	var text strings.Builder
	for i := range s.Frames {
		frame := &s.Frames[i]
		text.WriteString(frame.Module + " " + frame.Address.String() + strings.Join(strings.Fields(frame.Text), " "))
		if !frame.Address.Valid {
			for _, location := range frame.Printed {
				text.WriteString(" " + location.Function + location.Offset.String() + ":" + strconv.Itoa(location.Line))
			}
		}
		text.WriteByte('\n')
	}
	return text.String()
}

// IsLookup reports whether this is no crash but a plain lookup: addresses with no signal and no module.
func (c *Crash) IsLookup() bool {
	return c.Kind == Trace && len(c.Stacks) == 1 && len(c.Stacks[0].Frames) > 0 &&
		!slices.ContainsFunc(c.Stacks[0].Frames, func(f Frame) bool { return f.Basis != Bare || f.Module != "" })
}
