package logs

import (
	"slices"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
)

// An emulator that translates an app's ARM code has two stacks for a thread: the translator's, and the guest's, which has the app's frames.

var guestHeading = expect(`Guest thread information for tid: (\d+)`)

// guestRole marks a guest's stack until its thread is known.
const guestRole crash.StackRole = "guest"

// preferGuests makes each guest stack its thread's. The translator's follows as a related stack if the thread crashed, and else is dropped.
func (d *draft) preferGuests(abi arch.Arch) {
	hosts := map[int]int{}
	for i, stack := range d.Stacks {
		if stack.Role == "" {
			hosts[stack.TID] = i
		}
	}
	for i := range d.Stacks {
		guest := &d.Stacks[i]
		at, hasHost := hosts[guest.TID]
		if guest.Role != guestRole || len(guest.Frames) == 0 {
			continue
		}
		guest.Frames[0].Role = crash.Exact
		if !hasHost {
			guest.Role = ""
			continue
		}
		host := &d.Stacks[at]
		host.Frames, guest.Frames, host.Registers, guest.Registers = guest.Frames, host.Frames, guest.Registers, nil
		if host.Crashed {
			guest.Role, guest.Title, d.ABI = crash.Related, "Host thread", abi
		}
	}
	d.Stacks = slices.DeleteFunc(d.Stacks, func(s crash.Stack) bool { return s.Role == guestRole })
}
