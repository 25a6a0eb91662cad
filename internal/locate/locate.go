// Package locate makes a process of what a log prints: its modules, and the place of
// each frame in one. It goes by the log alone, so redaction needs no symbol file.
package locate

import (
	"cmp"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/platform"
)

// located is a frame, with what tells which module it is in.
type located struct {
	*crash.Frame
	path     string
	id       crash.ModuleID
	owner    crash.Owner
	language crash.Language
}

func (f *located) isDart() bool { return f.language == crash.Dart }

// Crash gives each frame its Place, and the crash its Modules.
func Crash(c *crash.Crash) {
	c.Arch, c.Modules = platform.ArchOf(c), nil
	if c.ABI == arch.Ascend { // A kernel has no place in a process.
		return
	}
	var frames []*located
	for s := range c.Stacks {
		stack := &c.Stacks[s]
		for i := range stack.Frames {
			frames = append(frames, newLocated(c, &stack.Frames[i]))
		}
		applyRegisters(c, stack)
	}
	maps := newMemoryMap(c)
	for _, f := range frames {
		maps.place(f)
		f.Place.Fileless = f.Place.Fileless || f.isInNoFile(c.OS)
		if f.owner == "" && !f.Place.Fileless {
			f.owner = platform.OwnerOf(f.Place.Name, f.path)
		}
		if f.owner == "" && f.Place.Name != "" && !strings.Contains(f.path, "/") && platform.InSharedCache(c, f.Place.Absolute.Value) {
			f.owner = crash.System
		}
	}
	placeBySiblings(frames)
	if link := linkedFrame(c, maps); link != nil {
		frames = append(frames, link)
	}
	c.Modules = listModules(frames, maps)
}

func newLocated(c *crash.Crash, frame *crash.Frame) *located {
	f := &located{Frame: frame, path: frame.Path, id: frame.ID, owner: frame.Shared.Owner, language: platform.LanguageOf(c, frame)}
	f.Fit, f.Place = nil, crash.Place{
		Name: f.Module, Address: f.Address, Basis: f.Basis, MapOffset: f.MapOffset,
		Absolute: cmp.Or(f.Absolute, f.Shared.Moved), FaultOffsets: f.Shared.FaultOffsets,
	}
	if f.Module == "" {
		f.Place.Name = cmp.Or(platform.ImpliedModule(c, frame), platform.SystemModuleAt(c, frame))
	}
	f.owner = cmp.Or(f.owner, platform.OwnerInKernel(c, f.Place.Name))
	if strings.Trim(f.id.Debug, "0") == "" {
		f.id.Debug = ""
	}
	// Apps' own handlers print absolute addresses in a tombstone's shape.
	if f.Basis == crash.AndroidPC && f.Address.Value >= crash.MaxModuleSize {
		f.Place.Basis = crash.Absolute
	}
	if f.Place.IsAbsolute() {
		f.Place.Absolute = f.Address
	}
	return f
}

// applyRegisters adds to the top frame what its thread's registers say of it.
func applyRegisters(c *crash.Crash, stack *crash.Stack) {
	if len(stack.Frames) == 0 || stack.Frames[0].Role != crash.Exact {
		return
	}
	top := &stack.Frames[0]
	if top.Place.IsRelative() && !top.Place.Absolute.Valid && top.IsAt(stack.PC(), 0) {
		top.Place.Absolute = stack.PC()
	}
	if !stack.Crashed || !c.FaultAddress.Valid || top.Place.FaultOffsets != nil {
		return
	}
	for _, r := range stack.Registers {
		if offset := c.Arch.Untag(c.FaultAddress.Value - r.Value.Value); offset < arch.PageSize {
			if top.Place.FaultOffsets == nil {
				top.Place.FaultOffsets = map[string]uint64{}
			}
			top.Place.FaultOffsets[r.Name] = offset
		}
	}
}

// isInNoFile reports whether no file can hold the frame.
func (f *located) isInNoFile(system string) bool {
	switch p := &f.Place; {
	case p.Name != "":
		return platform.IsJIT(p.Name)
	case f.Text != "":
		return true
	case f.isDart() || !f.id.IsZero() || p.Basis == crash.Bare:
		return false
	case !p.Address.Valid:
		return len(f.Printed) == 0
	case p.IsRelative() || f.path != "" || !isUserAddress(p.Address.Value):
		return true
	}
	return system == platform.Android && len(f.Printed) == 0 // its unwinders name every mapped file
}

// isUserAddress reports whether code could lie there: above the null guard, in a 48-bit space.
func isUserAddress(address uint64) bool { return address >= 0x8000 && address < 1<<48 }

// placeBySiblings makes an absolute address relative where another frame of its module has both.
func placeBySiblings(frames []*located) {
	siblings := map[build]*crash.Place{}
	for _, f := range frames {
		if p := &f.Place; p.Name != "" && !platform.IsArchive(p.Name) && p.IsRelative() && p.Absolute.Valid {
			siblings[build{name: p.Name, owner: f.owner}] = p
		}
	}
	for _, f := range frames {
		p := &f.Place
		if sibling := siblings[build{name: p.Name, owner: f.owner}]; sibling != nil && p.IsAbsolute() {
			if offset := p.Absolute.Value - sibling.Origin(); offset < crash.MaxModuleSize {
				p.Basis, p.Address, p.MapOffset = sibling.Basis, crash.At(offset), sibling.MapOffset
			}
		}
	}
}

// linkedFrame makes a frame of the link register, where the crashed thread stands in no file.
// An unwinder that starts there may find no caller, nor any frame in the caller's library.
func linkedFrame(c *crash.Crash, maps *memoryMap) *located {
	stack := cmp.Or(c.CrashedStack(), &crash.Stack{})
	stack.Linked = nil
	lr := stack.LinkRegister(c.Arch)
	if !lr.Valid || !stack.Crashed || len(stack.Frames) == 0 || stack.Frames[0].Role != crash.Exact || !stack.Frames[0].Place.Fileless {
		return nil
	}
	f := newLocated(c, &crash.Frame{Address: lr, Basis: crash.Absolute, Role: crash.Return})
	maps.place(f)
	if name := f.Place.Name; name == "" || platform.IsJIT(name) || !maps.holding(f.Frame, f.isDart()).IsExecutable() {
		return nil
	}
	f.Module, f.owner, stack.Linked = f.Place.Name, platform.OwnerOf(f.Place.Name, f.path), f.Frame
	return f
}
