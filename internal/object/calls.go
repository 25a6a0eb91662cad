package object

import "epitaph/internal/crash"

// CallReader tells calls from other instructions where that takes more than their bytes: WebAssembly calls a function by its index.
type CallReader interface {
	// CallAt reports whether a call starts at the address, and where it leads if that is in this module.
	CallAt(address uint64) (target crash.Addr, isCall bool)
}
