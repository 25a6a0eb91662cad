package diagnose

import (
	"cmp"
	"encoding/hex"
	"slices"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/insn"
	"epitaph/internal/library"
	"epitaph/internal/message"
)

const (
	// bytesAround is how much code is read on each side of the pc.
	bytesAround = 64
	// The listing's instructions on each side of the pc.
	listedBefore, listedAfter = 4, 3
	// settling is how many bytes a decoder that starts inside an instruction is given to fall into step.
	settling = 16
)

// code is the bytes around the pc.
type code struct {
	abi     arch.Arch
	thumb   bool
	bytes   []byte
	at      int    // the pc's index in bytes
	address uint64 // the pc: an ELF address where that is known
	fromLog bool
	// current is the instruction at the pc.
	current insn.Instruction
}

// readCode prefers the log's own dump, which is what the CPU saw.
func (s *scene) readCode() *code {
	if s.crash.Kind == crash.Hang || s.site != nil && !s.exact {
		return nil
	}
	var lib *library.Library
	c := &code{abi: s.abi, address: s.pc.Value}
	if s.site != nil && s.site.FileAddress.Valid {
		lib, c.address = s.accepted.Of(s.site), s.site.FileAddress.Value
	}
	if s.abi == arch.ARM && !c.findMode(s.register("cpsr"), lib) {
		return nil
	}
	if s.pc.Valid {
		c.bytes, c.at = memoryAround(s.crash.Memory(), s.pc.Value)
		c.fromLog = c.decodeCurrent()
		if c.fromLog {
			return c
		}
	}
	if lib == nil || !lib.InCode(c.address) || lib.Arch() != s.abi {
		return nil
	}
	for c.at = bytesAround; c.at > 0 && !lib.InCode(c.address-uint64(c.at)); {
		c.at -= 4
	}
	c.bytes = lib.Code(c.address-uint64(c.at), c.at+bytesAround)
	if !c.decodeCurrent() {
		return nil
	}
	return c
}

func (s *scene) hasCodeOf(frame *crash.Frame) bool {
	lib := s.accepted.Of(frame)
	return lib != nil && lib.HasCode()
}

// findMode tells Thumb from arm32, and reports whether it could.
func (c *code) findMode(status crash.Addr, lib *library.Library) (known bool) {
	const thumbBit = 1 << 5
	if status.Valid {
		c.thumb, known = status.Value&thumbBit != 0, true
	} else if lib != nil {
		c.thumb, known = lib.IsThumb(c.address)
	}
	return known
}

// memoryAround returns the bytes that are at hand around an address, and its index in them.
func memoryAround(memory crash.Memory, address uint64) (bytes []byte, at int) {
	bytes = make([]byte, 2*bytesAround)
	for at = bytesAround; at >= 0; at-- {
		if n, _ := memory.ReadAt(bytes[:at+bytesAround], address-uint64(at)); n > at {
			return bytes[:n], at
		}
	}
	return nil, 0
}

func (c *code) decodeCurrent() (ok bool) {
	c.current, ok = c.decode(c.at)
	return ok
}

func (c *code) decode(at int) (insn.Instruction, bool) {
	if at < 0 || at >= len(c.bytes) {
		return insn.Instruction{}, false
	}
	return insn.Decode(c.abi, c.bytes[at:], c.address+uint64(at-c.at), c.thumb)
}

// listing returns the instructions around the pc.
func (c *code) listing() []crash.Instruction {
	if c == nil {
		return nil
	}
	var lines []crash.Instruction
	for at, left := c.listingStart(), listedAfter; left >= 0; {
		in, ok := c.decode(at)
		if !ok {
			break
		}
		lines = append(lines, crash.Instruction{
			Address: crash.At(c.address + uint64(at-c.at)),
			Bytes:   hex.EncodeToString(c.bytes[at : at+in.Size]),
			Text:    in.Text,
			Current: at == c.at,
		})
		if at += in.Size; at > c.at {
			left--
		}
	}
	return lines
}

// listingStart finds where an instruction before the pc starts. Where lengths vary, that is only
// known by decoding forwards, from the farthest byte that leads exactly to the pc.
func (c *code) listingStart() int {
	if c.abi == arch.ARM64 || c.abi == arch.ARM && !c.thumb {
		return c.at - 4*min(listedBefore, c.at/4)
	}
	step := 2
	if c.abi.IsX86() {
		step = 1
	}
	for from := c.at % step; from < min(c.at, insn.MaxSize); from += step {
		var starts []int
		at := from
		for at < c.at {
			in, ok := c.decode(at)
			if !ok {
				break
			}
			if at >= from+settling {
				starts = append(starts, at)
			}
			at += in.Size
		}
		if at == c.at && len(starts) > 0 {
			return starts[max(0, len(starts)-listedBefore)]
		}
	}
	return c.at
}

// withInstruction adds the instruction at the pc to a sentence's blanks.
func (s *scene) withInstruction(args message.Args) message.Args {
	if args == nil {
		args = message.Args{}
	}
	blank := message.Instruction
	if s.code.fromLog {
		blank = message.Quote
	}
	args[blank] = s.code.current.Text
	return args
}

// codeEvidence says where the instruction was read, unless that is beyond doubt.
func (s *scene) codeEvidence() message.Message {
	switch {
	case s.code.fromLog:
		return message.CodeFromLog.Say()
	case s.site.Fit.Reason.Key == message.PlacedByLine:
		return message.CodeByLine.Say()
	case s.site.Match == crash.ByName:
		return message.CodeByName.With(message.Args{message.Module: cmp.Or(s.site.Module, s.site.Library)})
	case s.site.Match == crash.Forced:
		return message.CodeForced.With(message.Args{message.Module: cmp.Or(s.site.Module, s.site.Library)})
	}
	return message.Message{}
}

// An access is one memory operand of the instruction at the pc, with what the registers say of it.
type access struct {
	insn.Operand
	base, address crash.Addr
}

// operandSpan is the most bytes between an operand's address and a fault that it causes: push {r0-pc}, or a zmm register.
const operandSpan = 64

// faultingAccess returns the operand that explains the fault. It fails if there is
// no code, or if the registers contradict it, as they do for another build's code.
func (s *scene) faultingAccess() (access, bool) {
	if s.code == nil {
		return access{}, false
	}
	var fitting []access
	for _, operand := range s.code.current.Memory {
		a := access{Operand: operand, base: s.register(operand.Base)}
		index := s.register(operand.Index)
		if a.Scale == 1 && a.base.Valid && a.base.Value < crash.NullLimit && index.Value >= crash.NullLimit { // Either may be the pointer.
			a.Base, a.Index, a.base, index = a.Index, a.Base, index, a.base
		}
		if a.base.Valid && (index.Valid || a.Index == "") {
			a.address = crash.At(s.abi.Untag(a.base.Value + index.Value*uint64(a.Scale) + uint64(a.Offset)))
		}
		if !a.address.Valid || !s.fault.Valid || distance(a.address.Value, s.fault.Value) <= operandSpan {
			fitting = append(fitting, a)
		}
	}
	if len(fitting) > 1 && s.crash.Access != "" {
		fitting = slices.DeleteFunc(fitting, func(a access) bool { return a.Access != s.crash.Access })
	}
	if len(fitting) != 1 {
		return access{}, false
	}
	return fitting[0], true
}

// accessEvidence says what the instruction did, and how far that can be trusted.
func (s *scene) accessEvidence(a access) []message.Message {
	return []message.Message{message.AccessedThrough.With(s.accessArgs(a)), s.codeEvidence()}
}

func (s *scene) accessArgs(a access) message.Args {
	verb := message.Key("term.did-read")
	if a.Access == crash.Write {
		verb = "term.did-write"
	}
	return s.withInstruction(message.Args{message.Term: verb, message.Register: a.Base, message.Value: a.base})
}

// baseOf works with no registers too: a fault at the operand's own offset leaves 0 for its base.
func (s *scene) baseOf(a access) crash.Addr {
	if !a.base.Valid && a.Base != "" && a.Index == "" && s.fault == crash.At(s.abi.Untag(uint64(a.Offset))) {
		return crash.At(0)
	}
	return a.base
}

func distance(a, b uint64) uint64 { return max(a, b) - min(a, b) }
