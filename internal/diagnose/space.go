package diagnose

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"sort"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/blame"
	"epitaph/internal/crash"
	"epitaph/internal/library"
	"epitaph/internal/message"
	"epitaph/internal/substring"
)

// An addressSpace is what is known of where things lay in the process.
type addressSpace struct {
	loaded   []loadedLibrary
	mappings []*crash.Mapping // those with an end, in order of address
}

// A loadedLibrary has its address 0 at bias.
type loadedLibrary struct {
	*library.Library
	module string
	bias   uint64
}

// space is built on first use, since most logs have no registers to look up.
func (s *scene) space() *addressSpace {
	if s.memory != nil {
		return s.memory
	}
	s.memory = &addressSpace{}
	for i := range s.crash.Mappings {
		if m := &s.crash.Mappings[i]; m.End.Valid {
			s.memory.mappings = append(s.memory.mappings, m)
		}
	}
	slices.SortFunc(s.memory.mappings, func(a, b *crash.Mapping) int { return cmp.Compare(a.Start.Value, b.Start.Value) })
	for _, m := range s.crash.Modules {
		if lib := s.accepted[m]; lib != nil && m.Bias.Valid {
			s.memory.loaded = append(s.memory.loaded, loadedLibrary{lib, m.Name, m.Bias.Value})
		}
	}
	return s.memory
}

// codeInRegister names the code that a register points into.
func (s *scene) codeInRegister(stack *crash.Stack, register *crash.Register) (blame.Spot, bool) {
	if slices.Contains(arch.LRNames, register.Name) {
		return s.callerIn(stack)
	}
	if len(stack.Frames) > 0 && stack.Frames[0].IsAt(register.Value, 0) && register.Value == stack.PC() {
		at := blame.SpotOf(&stack.Frames[0])
		return at, at.Function != ""
	}
	return s.space().codeAt(s.abi.CodeAddress(register.Value.Value))
}

// callerIn names the call that a thread's link register returns to.
func (s *scene) callerIn(stack *crash.Stack) (blame.Spot, bool) {
	lr := stack.LinkRegister(s.abi)
	if lr.Value < crash.NullLimit {
		return blame.Spot{}, false
	}
	if len(stack.Frames) > 1 && stack.Frames[1].IsAt(lr, arch.MaxStepBack) {
		at := blame.SpotOf(&stack.Frames[1])
		return at, at.Function != ""
	}
	if linked := stack.Linked; linked != nil && s.accepted.Of(linked) != nil {
		return blame.SpotOf(linked), true
	}
	return s.space().codeAt(s.abi.StepBack(lr.Value))
}

func (a *addressSpace) codeAt(address uint64) (blame.Spot, bool) {
	for _, lib := range a.loaded {
		if relative := address - lib.bias; lib.InCode(relative) {
			return blame.SpotAmong(lib.Lookup([]uint64{relative})[0].Locations, fmt.Sprintf("%s+%#x", lib.module, relative-lib.Layout().ImageBase())), true
		}
	}
	if m := a.mappingAt(address); m != nil && m.IsExecutable() && isLibraryPath(m.Path) {
		return blame.Spot{Function: path.Base(m.Path)}, true
	}
	return blame.Spot{}, false
}

// isLibraryPath keeps the names of the user's data files and of anonymous mappings out of notes.
func isLibraryPath(file string) bool {
	base := path.Base(file)
	return strings.HasPrefix(file, "/") && (strings.HasSuffix(base, ".so") || strings.Contains(base, ".so."))
}

func (a *addressSpace) mappingAt(address uint64) *crash.Mapping {
	i := sort.Search(len(a.mappings), func(i int) bool { return a.mappings[i].Start.Value > address })
	if i > 0 && address < a.mappings[i-1].End.Value {
		return a.mappings[i-1]
	}
	return nil
}

func (a *addressSpace) noteOnData(address uint64) message.Message {
	for _, lib := range a.loaded {
		if lib.bias != 0 && lib.Layout().Maps(address-lib.bias) {
			return dataNote(lib.module)
		}
	}
	switch m := a.mappingAt(address); {
	case m == nil:
	case substring.ContainsAny(m.Path, "[stack", "[anon:stack_and_tls"):
		return stackNote
	case substring.ContainsAny(m.Path, "[heap]", "[anon:scudo:", "[anon:libc_malloc", "[anon:native_heap"):
		return message.HoldsHeap.Say()
	case isLibraryPath(m.Path):
		return dataNote(path.Base(m.Path))
	}
	return message.Message{}
}
