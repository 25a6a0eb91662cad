package library

// CallVerdict is what a library's code says of an address that may be a return address.
type CallVerdict int

// From the worst to the best.
const (
	NoCall       CallVerdict = iota // no call ends there
	OtherCallee                     // a call does, but it cannot lead to the callee
	UnreadCall                      // the code is not at hand
	PossibleCall                    // it is indirect, or leaves the library
	ProvenCall
)

// Callee is the frame that a call should lead to. The zero value may be anywhere.
type Callee struct {
	// Here is set if it is at Address of the same library, and Elsewhere if it is in another.
	Here, Elsewhere bool
	Address         uint64
}

// CallChecker reads the call before a return address.
type CallChecker interface {
	CheckCall(l *Library, returnAddress uint64, callee Callee) CallVerdict
}
