package ascend

import (
	"epitaph/internal/crash"
	"epitaph/internal/library"
	"epitaph/internal/message"
)

// notCovered says why an address of a kernel has no symbol: it is negative, it is
// outside the range of the symbols, or the file has no usable ones.
func notCovered(lib *library.Library, address crash.Addr) message.Message {
	functions := lib.Functions()
	if len(functions) == 0 {
		return lib.WhyNoFunctions()
	}
	key := message.KernelNotCovered
	if address.Negative {
		key = message.KernelBelowStart
	}
	var end uint64
	for _, f := range functions {
		end = max(end, f.Address+f.Size)
	}
	return key.With(message.Args{
		message.Offset: address, message.Count: len(functions), message.OtherOffset: crash.At(functions[0].Address), message.EndOffset: crash.At(end),
	})
}
