package unwind_test

import (
	"testing"

	"epitaph/internal/message"
)

// systemDump has a chain of frame pointers through these addresses, in tide.exe at 0x400000 and kernel32.dll at 0x70000000.
func systemDump(pc, caller, outermost int) []byte {
	const sp = 0x12f000
	var d minidump
	d.stream(7, uint16(0), make([]byte, 6), 10, 0, 19041, 2, make([]byte, 32))
	registers := d.add(make([]byte, 180), sp, pc, 0, 0, sp, make([]byte, 516))
	d.stream(3, 1, 7, make([]byte, 20), uint64(sp), d.add(sp+8, caller, sp+16, outermost, 0, 0), registers)
	d.stream(6, 7, 0, uint32(0xc0000005), 0, uint64(0), uint64(pc), 2, 0, uint64(1), uint64(0x18), make([]byte, 104), registers)
	d.stream(4, 2, uint64(0x400000), 0x4000, 0, 0x5000, d.wide(`C:\tide\tide.exe`), make([]byte, 84),
		uint64(0x70000000), 0x4000, 0, 0x6000, d.wide(`C:\Windows\System32\kernel32.dll`), make([]byte, 84))
	return d.bytes()
}

func TestASystemFileIsAskedForOnlyAboveTheUsersFrames(t *testing.T) {
	const own, system = 0x401010, 0x70001010
	for _, c := range []struct {
		dump     []byte
		isNeeded bool
	}{
		{systemDump(own, system, system+0x100), false},
		{systemDump(system, own, system+0x100), true},
		{systemDump(system, system+0x100, system+0x200), true},
	} {
		got, isAsked := unwound(t, dropOf("tide.dmp", c.dump)), false
		for _, note := range got.Notes {
			isAsked = isAsked || note.Key == message.UnwindNeedsFile && note.Arg(message.Module) == "kernel32.dll"
		}
		if isAsked != c.isNeeded || noteOf(got, message.UnwindOuterSystem).IsZero() != c.isNeeded {
			t.Errorf("needed: %v, but the notes are %v", c.isNeeded, got.Notes)
		}
	}
}
