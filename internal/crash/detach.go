package crash

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/message"
)

// Rebased returns a copy of a located crash whose frames resolve to the same lines with
// no Path, Mappings or Registers: each frame's Place becomes what it says of itself.
// It keeps a load address that the user gave when the crash was last resolved.
func (c *Crash) Rebased() *Crash {
	rebased := c.Clone()
	rebased.ABI = cmp.Or(c.ABI, c.Arch)
	for f := range rebased.Frames {
		if c.Modules != nil && c.ABI != arch.Ascend { // or else it is such a copy already, or holds no absolute address
			f.rebase()
		}
	}
	return rebased
}

func (f *Frame) rebase() {
	p := &f.Place
	if p.Module != nil && (p.Name != "" || f.ID.IsZero()) {
		f.ID = p.Module.ID
	}
	if p.Module != nil && p.Name != "" {
		f.Shared.Owner = p.Module.Owner
	}
	if f.BaseFrom == BaseFromUser && f.Base.Valid && f.Address.Value >= f.Base.Value {
		p.Address, p.Absolute = At(f.Address.Value-f.Base.Value), Addr{}
		if p.Basis != Bare {
			p.Basis, p.Absolute, p.Name = ImageRelative, f.Address, cmp.Or(p.Name, ModuleOfKey(f.Library))
		}
	}
	f.Module, f.MapOffset, f.Address, f.Basis, f.Shared.FaultOffsets = p.Name, p.MapOffset, p.Address, p.Basis, p.FaultOffsets
	if p.IsRelative() && !f.Shared.Moved.Valid {
		f.Absolute = p.Absolute
	}
}

// Detached is Rebased for a copy that must hold no absolute address, so it frees the
// frames from Absolute and Base too. Addresses that cannot be made relative are
// moved by whole pages, which is all that solving for a load address needs.
func (c *Crash) Detached() *Crash {
	detached := c.Rebased()
	frames := slices.Collect(detached.Frames)
	needsDistances := slices.ContainsFunc(frames, func(f *Frame) bool {
		return !f.Place.Fileless && (f.Place.IsAbsolute() || f.Place.Basis == TextRelative)
	})
	moved, hidden := movePages(frames), false
	for _, f := range frames {
		f.Absolute, f.Shared.Moved, f.Base = Addr{}, Addr{}, Addr{}
		switch p := &f.Place; {
		case p.Fileless && p.Address.Value < arch.PageSize:
		case p.Fileless && (p.IsAbsolute() || p.Address.Value >= MaxFixedAddress):
			// It may be data from the stack. A named frame is moved to the first page, which is in no file either.
			f.Address, f.Printed = Addr{}, withoutOffsets(f.Printed)
			if f.LoggedName() != "" {
				f.Address, hidden = At(p.Address.Value%arch.PageSize), true
			}
		case p.IsAbsolute() && c.OS == Firmware: // which lies where it was linked
		case p.IsAbsolute():
			f.Address = At(moved[p.Absolute.Value])
			hidden = hidden || f.Address != p.Address
		case needsDistances && p.Absolute.Valid && !p.Fileless:
			f.Shared.Moved = At(moved[p.Absolute.Value])
		}
	}
	if hidden && !slices.ContainsFunc(c.Notes, message.AddressesMoved.Say().Equal) {
		detached.Notes = append(detached.Notes, message.AddressesMoved.Say())
	}
	return detached
}

func withoutOffsets(locations []Location) []Location {
	locations = slices.Clone(locations)
	for i := range locations {
		locations[i].Offset = Addr{}
	}
	return locations
}

// movePages gives each absolute address a new one. Addresses that could share a
// module keep their distance, and those of a non-PIE executable stay as they are.
func movePages(frames []*Frame) map[uint64]uint64 {
	var addresses []uint64
	for _, f := range frames {
		if f.Place.Absolute.Valid && !f.Place.Fileless {
			addresses = append(addresses, f.Place.Absolute.Value)
		}
	}
	slices.Sort(addresses)
	moved := make(map[uint64]uint64, len(addresses))
	var shift, previous uint64
	for _, address := range addresses {
		switch {
		case address < MaxFixedAddress:
		case previous < MaxFixedAddress:
			shift = movedStart - arch.PageStart(address)
		case address-previous >= MaxModuleSize:
			shift = arch.PageStart(previous+shift) + 2*MaxModuleSize - arch.PageStart(address)
		}
		moved[address], previous = address+shift, address
	}
	return moved
}

// Firmware is the OS of a crash on one of Espressif's chips.
const Firmware = "ESP-IDF"

// movedStart is where moved addresses begin: a place where an executable may lie.
const movedStart = 0x5500_0000_0000

// StandIn is what a shared copy calls a module whose name would give the app away.
const StandIn = "app"

// IsStandIn reports whether a module's name may be one that redaction gave it.
func IsStandIn(module string) bool {
	stem := strings.TrimSuffix(module, path.Ext(module))
	return strings.TrimRight(stem, "-0123456789") == StandIn
}
