package match

import (
	"slices"

	"epitaph/internal/arch"
	"epitaph/internal/insn"
	"epitaph/internal/message"
	"epitaph/internal/platform"
)

// explainsSignal says whether the instruction at the pc is one that raises the
// crash's signal. No call vouches for the top frame, so this is all that tells
// apart builds in which only that frame moved. It never refuses a file: a
// handler that raises the signal again, for one, leaves a pc that explains nothing.
func (cand *candidate) explainsSignal() answer {
	pf := cand.faulted()
	if pf == nil || !cand.showsCalls() || isBlank(cand.Code(pf.address, insn.MaxSize)) {
		return unknown
	}
	o, address := pf.observed, cand.Arch().CodeAddress(pf.address)
	if !cand.startsInstruction(address) {
		return no
	}
	modes := cand.modes(address)
	in, ok := insn.Decode(cand.Arch(), cand.Code(address, insn.MaxSize), address, modes[0])
	switch fault := platform.FaultOf(cand.process.Crash); {
	case !ok || in.Opaque || len(modes) > 1 || fault.HidesAddress:
	case fault.Is(platform.BadAccess, platform.BusError):
		return accessesFault(in, o.FaultOffsets)
	case fault.Is(platform.Arithmetic) && in.Divides, fault.Is(platform.IllegalInstruction, platform.Breakpoint) && in.Trap:
		return yes
	}
	return unknown
}

func (cand *candidate) faulted() *placedFrame {
	if i := slices.IndexFunc(cand.placed, func(pf *placedFrame) bool { return pf.observed.faulted && pf.isPlaced() }); i >= 0 {
		return cand.placed[i]
	}
	return nil
}

// doubtFault warns of a top frame whose instruction cannot have made the access that the registers show.
func (cand *candidate) doubtFault() {
	if pf := cand.faulted(); pf != nil && len(pf.observed.FaultOffsets) > 0 && cand.explainsSignal() == no {
		pf.doubt = message.DoubtfulFault.With(message.Args{message.File: cand.file.Name})
	}
}

func accessesFault(in insn.Instruction, faultOffsets map[string]uint64) answer {
	for _, operand := range in.Memory {
		if offset, near := faultOffsets[operand.Base]; near && operand.Index == "" && offset == uint64(operand.Offset) {
			return yes
		}
	}
	if len(in.Memory) == 0 && !in.Call && !in.Return && (!in.Jump || in.Direct) {
		return no
	}
	return unknown
}

// startsInstruction is false for an address that is known to lie inside an instruction.
func (c *code) startsInstruction(address uint64) bool {
	if c.Arch() == arch.ARM64 || c.Arch() == arch.ARM { // Thumb code has constants in it, so cannot be read in order
		return c.Arch() == arch.ARM || address%4 == 0
	}
	function := c.symbolAt(address)
	if function.Size == 0 || function.Size > maxScannedFunction {
		return true
	}
	body := c.Code(function.Address, int(function.Size))
	at := 0
	for uint64(at) < address-function.Address {
		in, ok := insn.Decode(c.Arch(), body[min(at, len(body)):], function.Address+uint64(at), false)
		if !ok {
			return true
		}
		at += in.Size
	}
	return uint64(at) == address-function.Address
}
