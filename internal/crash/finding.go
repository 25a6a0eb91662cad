package crash

import "epitaph/internal/message"

// Finding is one statement about why a crash happened.
type Finding struct {
	Kind     string          // "null-dereference"
	Message  message.Message // a plain sentence
	Title    message.Message // a few words, for a heading
	Evidence []message.Message
	Next     message.Message // what to try
	// Expression is the bad pointer or divisor in the words of the source: "this->berth->hull".
	Expression string
	// Source names the export that the finding was taken from, if it was.
	Source string
}

// The kinds of finding that other steps go by.
const (
	StackOverflowFinding = "stack-overflow"
	AbortFinding         = "abort"
	DeadlockFinding      = "deadlock"
	HangFinding          = "anr"
	SignalFinding        = "signal" // it only describes the signal
	TraceFinding         = "trace"  // there is not even a signal
)

// IsSpecific reports whether a finding does more than describe the signal.
func (f *Finding) IsSpecific() bool { return f.Kind != SignalFinding && f.Kind != TraceFinding }

// Instruction is one line of the disassembly around the pc.
type Instruction struct {
	Address Addr
	Bytes   string // hex
	Text    string
	Current bool
}

// Group is the crashes that share a signature.
type Group struct {
	Signature  string
	Crashes    []int // indexes into Report.Crashes
	Devices    []string
	OSVersions []string
	Builds     []string
	First      string
	Last       string
}

// InstructionCause starts the one of a crash's Causes that is a debugger's text for the instruction at the pc.
const InstructionCause = "Instruction: "
