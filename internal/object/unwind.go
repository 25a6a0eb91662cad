package object

import (
	"errors"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
)

// Unwinder may hold unwind tables. A library asks each of its files in turn, until one has a rule.
type Unwinder interface {
	// Step finds a frame's caller. Its error is ErrNoRule where the tables do not cover the address.
	Step(callee *Callee) (Caller, error)
}

// Why a step fails.
var (
	ErrNoRule     = errors.New("no unwind rule")
	ErrBadRule    = errors.New("damaged unwind rule")
	ErrNoRegister = errors.New("the rule needs a register that is not known")
	ErrNoMemory   = errors.New("the rule needs memory that is not in the dump")
)

// Callee is the frame to step out of.
type Callee struct {
	// Address is the file's address of the instruction: for a return address, one inside the call.
	Address uint64
	// Start is the file's address of the module's first byte, so Address - Start is an RVA.
	Start uint64
	// Bias is added to an address of the file to give the process's.
	Bias uint64
	// Exact is set if the frame was interrupted, so that it may stand in a prologue, an epilogue or a leaf function.
	Exact     bool
	Registers arch.Registers
	Memory    crash.Memory
	// Pushed is the Parameters of the step before: how many bytes of arguments this frame has pushed for its own callee.
	Pushed uint64
	// IsReturnAddress reports whether an address of the process may follow a call, for rules that search the stack.
	IsReturnAddress func(address uint64) bool
}

// Word reads a pointer from the process's memory.
func (c *Callee) Word(address uint64) (uint64, bool) {
	return crash.ReadUint(c.Memory, c.Registers.Arch.Wrap(address), c.Registers.Arch.PointerSize())
}

// Caller is what a step found.
type Caller struct {
	// Registers has the caller's sp, the return address as its pc, and only those others that are
	// really known. Start from Registers.Preserved. A signature may be left on the return address.
	Registers arch.Registers
	// CFA is the callee's canonical frame address, which is mostly the caller's sp.
	CFA crash.Addr
	// Interrupted is set if the callee was a signal or machine frame, so that the caller's pc is exact.
	Interrupted bool
	// Outermost is set if the tables say that there is no caller.
	Outermost bool
	// BodyOnly is set if the rule does not hold in the function's prologue or epilogue.
	BodyOnly bool
	// Scanned is set if the rule searched the stack, and took something other than the first word that it tried.
	Scanned bool
	// Parameters is how many bytes of arguments the callee takes on the stack. Only Windows on x86 records it.
	Parameters uint64
}

// RuleLister can say its unwind tables in Breakpad's language, for a symbol bundle to carry.
type RuleLister interface {
	UnwindRules(yield func(FunctionRules) bool)
}

// UnwindTable is one of a file's tables.
type UnwindTable interface {
	Unwinder
	RuleLister
}

// UnwindTables are tried in order. Each is opened when those before it have had no rule, and may be nil.
type UnwindTables []func() UnwindTable

// Step implements Unwinder.
func (tables UnwindTables) Step(callee *Callee) (Caller, error) {
	failure := ErrNoRule
	for _, open := range tables {
		if open() == nil {
			continue
		}
		switch caller, err := open().Step(callee); {
		case errors.Is(err, ErrBadRule):
			failure = err
		case !errors.Is(err, ErrNoRule):
			return caller, err
		}
	}
	return Caller{}, failure
}

// UnwindRules implements RuleLister.
func (tables UnwindTables) UnwindRules(yield func(FunctionRules) bool) {
	for _, open := range tables {
		if open() == nil {
			continue
		}
		for function := range open().UnwindRules {
			if !yield(function) {
				return
			}
		}
	}
}

// FunctionRules are the rules from the first row's address to End, by the file's addresses.
type FunctionRules struct {
	Rows []RulesAt
	End  uint64
}

// RulesAt is every rule that holds from an address on.
type RulesAt struct {
	Address uint64
	Rules   []Rule
}

// Rule gives one of the caller's registers, or ".cfa" or ".ra", by an expression: "$rbx" and ".cfa -16 + ^".
type Rule struct{ Name, Value string }
