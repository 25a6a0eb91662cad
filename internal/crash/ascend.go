package crash

import (
	"cmp"
	"slices"

	"epitaph/internal/arch"
	"epitaph/internal/message"
)

// A fault of an Ascend NPU is a Crash with the ABI Ascend. Each faulting core is
// a Stack with a Core, its error registers and one Frame, whose Module is the kernel's name.

// Core is what the log says of one faulting AI Core. No later step edits it.
type Core struct {
	// These say nothing of a person or a process.

	Chip   string // the device's number
	Die    string
	Serial string // the device's count of its errors
	ID     int
	Kind   CoreKind
	// ErrorCode is as printed. On a 910B it is only the first word of ErrorWords, "0, 0x8000, 0".
	ErrorCode  string
	ErrorWords string
	Cause      CoreCause
	Unit       string // the one that failed: "MTE", "CUBE"
	// Correction says how the pc was corrected, or why it was not.
	Correction message.Message

	// These are text from the log, and absolute addresses. Resolving needs none of them.

	ErrorText   string
	Start       Addr // the kernel's entry, without flag bits
	PC          Addr // where the scalar unit stopped
	CorrectedPC Addr
}

// Name is "vector core 17".
func (c *Core) Name() message.Message {
	return message.Key("term.core").With(message.Args{message.Term: c.Kind.Word(), message.Count: c.ID})
}

// OnlyWaited reports whether the core has no error of its own, and may have timed out waiting for one that has. c may be nil.
func (c *Core) OnlyWaited() bool { return c != nil && c.Unit == "" && c.Cause == TimeoutOrTrap }

// Title is that name in English, as a Stack has it.
func (c *Core) Title() string { return message.Printer{}.Text(c.Name()) }

// CoreKind tells the two kinds of AI Core apart.
type CoreKind string

// The kinds.
const (
	CubeCore   CoreKind = "cube"
	VectorCore CoreKind = "vector"
)

// Word returns the kind as a sentence has it.
func (k CoreKind) Word() message.Key {
	return map[CoreKind]message.Key{CubeCore: "term.cube", VectorCore: "term.vector"}[k]
}

// CoreCause names the errors that have advice of their own. It is empty for the others.
type CoreCause string

// The causes.
const (
	BadAddress    CoreCause = "bad-address" // a transfer to or from global memory
	TimeoutOrTrap CoreCause = "timeout-or-trap"
)

// KernelHints is what, with a frame's Module, Address and Printed, finds a
// kernel's file and entry. It holds no absolute address.
type KernelHints struct {
	// Corrected is the frame's Address as the error registers correct it. It is absent if no rule applies.
	Corrected Addr
	Core      CoreKind
	TilingKey string
	// EntryBits is the low 12 bits of pc start, which the entry's address shares.
	EntryBits Addr
	// Dumped is the ELF address that the runtime worked out itself: a dump line's fixedPCOffset.
	Dumped Addr
}

// Stop is the frame's Address, after any correction.
func (f *Frame) Stop() Addr { return cmp.Or(f.Kernel.Corrected, f.Address) }

// IsKernelFault reports whether the crash is an Ascend fault, with a core and a frame in each stack.
func (c *Crash) IsKernelFault() bool {
	return c.ABI == arch.Ascend && len(c.Stacks) > 0 && !slices.ContainsFunc(c.Stacks, func(s Stack) bool { return s.Core == nil || len(s.Frames) == 0 })
}
