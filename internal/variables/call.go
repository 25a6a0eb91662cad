package variables

import (
	"slices"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/dwarf"
	"epitaph/internal/insn"
	"epitaph/internal/insn/flow"
	"epitaph/internal/platform"
)

// Target names the pointer through which a thread jumped to an address that holds no code. caller is the frame of the
// return address. The registers are those after the jump, and tell whether the instruction that is found can be the one.
func (r *Reader) Target(site Site, caller *crash.Frame, registers arch.Registers, target uint64) Culprit {
	inspecting.Lock()
	defer inspecting.Unlock()
	f := r.describe(site.Crash, site.Stack, site.Frame+1, caller)
	if f == nil || f.flowOf(f.function) == nil {
		return Culprit{}
	}
	roles := f.Arch().Roles()
	f.registers = registers
	f.registers.Forget(roles.SP)
	f.registers.Forget(roles.LR)
	in, start, _ := f.flowOf(f.function).At(f.address)
	if !in.Call {
		return Culprit{}
	}
	if callee := f.calleeAt(start); callee.address != 0 {
		return f.tailTarget(callee.address, target)
	}
	f.address = start
	// GCC's tail calls go through x16, and leave the pointer in the register that the call before them may have used.
	if x16, ok := f.registers.Named("x16"); ok && x16 == target && in.Via != "x16" {
		return Culprit{}
	}
	return f.target(in, target)
}

// tailTarget looks in a function that was called directly, and so can only have jumped.
func (f *frame) tailTarget(callee, target uint64) Culprit {
	function := f.functionAt(callee)
	if function == nil || f.flowOf(function) == nil {
		return Culprit{}
	}
	jumps, hasOthers := f.flowOf(function).IndirectJumps()
	if len(jumps) != 1 || hasOthers {
		return Culprit{}
	}
	inner := *f
	inner.index, inner.address, inner.function = f.index-1, jumps[0], function
	inner.levels, inner.locations = function.ScopesAt(jumps[0]), f.Lookup(jumps)[0].Locations
	if len(inner.levels) != len(inner.locations) {
		return Culprit{}
	}
	in, _, _ := f.flowOf(function).At(jumps[0])
	return inner.target(in, target)
}

// Branch names the pointer of a call or jump that faulted before it was taken.
func (r *Reader) Branch(site Site, in insn.Instruction, target uint64) Culprit {
	inspecting.Lock()
	defer inspecting.Unlock()
	f := r.frame(site.Crash, site.Stack, site.Frame)
	if f == nil || !in.Call && !in.Jump {
		return Culprit{}
	}
	return f.target(in, target)
}

func (f *frame) target(in insn.Instruction, target uint64) Culprit {
	if via, ok := f.registers.Named(in.Via); in.Direct || ok && via != target {
		return Culprit{}
	}
	if len(in.Memory) == 1 && in.Memory[0].Index == "" {
		base, ok := f.registers.Named(in.Memory[0].Base)
		if held, known := crash.ReadUint(f.crash.Memory(), base+uint64(in.Memory[0].Offset), f.Arch().PointerSize()); ok && known && held != target {
			return Culprit{}
		}
	}
	return f.ask(func(n *namer) (Culprit, bool) {
		if n.analysed == nil {
			return Culprit{}, false
		}
		pointer, _ := n.analysed.Operand(n.address)
		for _, found := range n.values(pointer, n.address) {
			if found.offset == pointer.Offset && (found.method.IsKnown() || found.typ.Target().Kind() == dwarf.Subroutine) {
				c := culpritOf(found.term)
				c.Value = crash.At(target)
				return c, found.isParameter
			}
		}
		return Culprit{}, false
	})
}

// onePointer are the C library's functions that follow no pointer but their first argument.
var onePointer = platform.NewNames(`strlen strnlen strchr strrchr strdup wcslen atoi atol atof puts memchr memset fclose fflush ftell fseek
	fgetc getc feof ferror fileno closedir readdir pthread_mutex_lock pthread_mutex_unlock pthread_mutex_trylock pthread_cond_signal
	pthread_cond_broadcast pthread_rwlock_rdlock pthread_rwlock_wrlock sem_wait sem_post`)

// Passed names the null pointer that a frame passed to such a function, and returns that function's name.
func (r *Reader) Passed(site Site) (c Culprit, function string) {
	inspecting.Lock()
	defer inspecting.Unlock()
	f := r.frame(site.Crash, site.Stack, site.Frame)
	if f == nil {
		return c, ""
	}
	if function = f.calleeAt(f.address).symbol; !onePointer.Has(function) {
		return c, ""
	}
	f.registers = arch.Registers{Arch: f.Arch()}
	return f.ask(func(n *namer) (Culprit, bool) {
		argument, _ := n.argument(n.address, 0)
		if argument.Is(flow.Sum) {
			return Culprit{}, false
		}
		// With an offset, the argument is the address of a member, such as a mutex.
		found := slices.DeleteFunc(n.values(argument, n.address), func(p name) bool { return p.offset != 0 || p.typ != nil && !isPointer(p.typ) })
		if len(found) == 0 {
			return Culprit{}, false
		}
		return culpritOf(found[0].term), found[0].isParameter
	}), function
}
