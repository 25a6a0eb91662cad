package crash

import (
	"encoding/binary"

	"epitaph/internal/arch"
)

// Dump is what a core file or a minidump has beyond a log. Its stacks come
// with registers, and unwind gives them their frames. No export holds any of it.
type Dump struct {
	// Memory reads from the dump's file as it is asked. It lacks what the dump left out, which is mostly code and constants.
	Memory Memory
	// Images are the loaded modules, by address. One whose Kind is not ImageMapping starts at an Offset in its file.
	Images []Mapping
	// Unloaded are the modules that Windows remembers, the last unloaded first.
	Unloaded []Mapping
	// Vectors has FrameState's for each thread, by its id.
	Vectors map[int]map[uint64][]byte
}

// FoundBy says how an unwinder came to a frame. It is empty for a frame that a log printed.
type FoundBy string

// From the most certain to the least.
const (
	ByContext      FoundBy = "context" // the thread's registers, or those that a signal saved
	ByCFI          FoundBy = "cfi"     // an unwind table of any format
	ByLinkRegister FoundBy = "link-register"
	ByFramePointer FoundBy = "frame-pointer"
	ByScan         FoundBy = "scan" // a guess
)

// FrameState is the machine's state in a frame that was unwound from a dump. No export holds it.
type FrameState struct {
	// Registers has only those that are really known here: all of them in an interrupted
	// frame, and in a caller the pc, the sp and the callee-saved ones that tables recovered.
	Registers arch.Registers
	// CFA is this frame's canonical frame address. It is absent unless an unwind table gave it.
	CFA Addr
	// Signal is the fault that interrupted the frame, where a handler ran on top of it and the kernel recorded why.
	Signal LinuxSignal
	// Vectors are the floating-point registers of a thread's first frame, by their DWARF numbers. It may be nil.
	Vectors map[uint64][]byte
}

// ReadUint reads a little-endian number of up to 8 bytes.
func ReadUint(m Memory, address uint64, size int) (value uint64, ok bool) {
	var bytes [8]byte
	if n, _ := m.ReadAt(bytes[:size], address); n < size {
		return 0, false
	}
	return binary.LittleEndian.Uint64(bytes[:]), true
}
