package diagnose

import (
	"cmp"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/blame"
	"epitaph/internal/crash"
	"epitaph/internal/library"
	"epitaph/internal/platform"
	"epitaph/internal/substring"
)

// A scene is one crash with what every diagnosis asks of it.
type scene struct {
	platform.Fault
	crash    *crash.Crash
	accepted library.Accepted
	abi      arch.Arch
	stack    *crash.Stack // the crashed one; empty if there is none
	// site is the frame that the signal interrupted, and top its index. site is nil if there is no such frame.
	site  *crash.Frame
	top   int
	exact bool // whether the site's address is the pc, and not that of a call
	// machinery is the frames from the site on that only carry out an abort.
	machinery []crash.Frame
	// registers are those at the site. A handler's registers are left out.
	registers arch.Registers
	pc        crash.Addr // absolute
	fault     crash.Addr // untagged; absent where the log's value means nothing
	code      *code      // nil if the bytes at the pc are not at hand
	// blamed is the frame that sentences name, or nil.
	blamed *crash.Frame

	memory *addressSpace
}

func newScene(c *crash.Crash, accepted library.Accepted) *scene {
	s := &scene{Fault: platform.FaultOf(c), crash: c, accepted: accepted, abi: c.Arch, stack: cmp.Or(c.CrashedStack(), &crash.Stack{})}
	s.top, s.machinery, s.blamed = s.stack.Top, s.stack.Frames[s.stack.Top:s.stack.Origin], blame.Frame(s.stack)
	if s.top < len(s.stack.Frames) {
		s.site = &s.stack.Frames[s.top]
		if lib := accepted.Of(s.site); lib != nil {
			s.abi = cmp.Or(s.abi, lib.Arch())
		}
	}
	if s.top == 0 || s.site != nil && s.site.IsAt(s.stack.PC(), 0) {
		s.registers, s.pc = s.stack.Context(s.abi), s.stack.PC()
	}
	s.takeUnwoundRegisters()
	// A sanitizer's frames are all alike, but it prints the pc too.
	s.exact = s.site != nil && (s.site.IsExact() || s.site.IsAt(s.pc, 0))
	if !s.pc.Valid && s.exact && s.site.Role != crash.Call {
		s.pc = s.site.AbsoluteAddress()
	}
	s.code = s.readCode()
	if c.FaultAddress.Valid && !s.wasSent() && !s.HidesAddress && !s.isProtectionFault() {
		s.fault = crash.At(s.abi.Untag(c.FaultAddress.Value))
	}
	return s
}

// faulted reports whether the thread's own instruction raised a fault of one of the kinds.
func (s *scene) faulted(kinds ...platform.FaultKind) bool { return s.Is(kinds...) && !s.wasSent() }

// wasSent reports whether the signal came from kill or raise.
func (s *scene) wasSent() bool {
	switch s.Detail {
	case platform.Killed, platform.Raised:
		return s.top == 0 // Past a handler, this is the second sending of a real fault.
	case platform.NoDetail:
		return platform.Raising.FirstIn(s.machinery) != "" || s.sender() != notSent
	}
	return false
}

// isProtectionFault knows x86's general protection fault, for which the CPU gives no address.
func (s *scene) isProtectionFault() bool {
	return s.Detail == platform.Protection || s.cause("high value address", "general protection") != ""
}

// cause returns the first line of the tool's diagnosis that has one of the lowercase phrases.
func (s *scene) cause(phrases ...string) string {
	for _, line := range s.causes() {
		if substring.ContainsAny(strings.ToLower(line), phrases...) {
			return line
		}
	}
	return ""
}

func (s *scene) causes() []string { return s.crash.Causes[:min(len(s.crash.Causes), maxCauses)] }

func (s *scene) message() string { return s.crash.Message[:min(len(s.crash.Message), maxMessage)] }
