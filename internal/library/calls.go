package library

import (
	"epitaph/internal/crash"
	"epitaph/internal/insn"
	"epitaph/internal/object"
)

// CallAt reports whether a call starts at an address, and where it leads if that is known. It is for
// the instruction sets that package insn does not decode in full: WebAssembly, Xtensa and RISC-V.
func (l *Library) CallAt(address uint64) (target crash.Addr, isCall bool) {
	if calls, ok := As[object.CallReader](l.binary); ok {
		return calls.CallAt(address)
	}
	call, ok := insn.FirmwareCall(l.Arch(), l.Code(address, 4), address)
	return crash.Known(call.Target, call.Direct), ok
}
