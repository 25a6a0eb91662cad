package imported

import (
	"slices"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/names"
	"epitaph/internal/platform"
)

// A view is a crash as it is compared with another copy of itself, which may
// have been redacted, reordered by the text format, or cut down to one library.
type view struct {
	crash *crash.Crash
	// detached is a copy with the addresses that a redacted copy has.
	detached *crash.Crash
	order    []int // of the stacks in the text format
}

func viewOf(c *crash.Crash) *view {
	v := &view{crash: c, detached: c.Detached(), order: make([]int, len(c.Stacks))}
	for i := range v.order {
		v.order[i] = i
	}
	crashed := c.CrashedStack()
	rank := func(i int) int {
		switch {
		case &c.Stacks[i] == crashed:
			return 0
		case c.Stacks[i].Role != "":
			return 1
		}
		return 2
	}
	slices.SortStableFunc(v.order, func(a, b int) int { return rank(a) - rank(b) })
	return v
}

// outline is equal for any two copies of a crash.
type outline struct {
	signal string
	depth  int
}

func (v *view) outline() outline {
	if len(v.order) == 0 {
		return outline{signal: v.crash.Signal}
	}
	return outline{v.crash.Signal, len(v.crash.Stacks[v.order[0]].Frames)}
}

// stacksIn returns, for each of v's stacks by index, the index of the same stack
// in whole. It returns nil if v is not a copy of that crash.
func (v *view) stacksIn(whole *view) map[int]int {
	a, b := v.detached, whole.detached
	if a.Signal != b.Signal || differ(a.PID, b.PID) || differ(a.Time, b.Time) || differ(a.ABI, b.ABI) || differ(a.FaultAddress, b.FaultAddress) {
		return nil
	}
	// Redaction cuts a version short: "5.15.0" of "5.15.0-buildhost".
	if differ(a.Device, b.Device) || differ(a.Fingerprint, b.Fingerprint) || !strings.HasPrefix(a.OSVersion, b.OSVersion) && !strings.HasPrefix(b.OSVersion, a.OSVersion) {
		return nil
	}
	if len(v.order) > 0 && (len(whole.order) == 0 || !sameFrames(&a.Stacks[v.order[0]], &b.Stacks[whole.order[0]])) {
		return nil
	}
	pairs, rest := map[int]int{}, whole.order
	for _, own := range v.order {
		i := slices.IndexFunc(rest, func(other int) bool { return sameFrames(&a.Stacks[own], &b.Stacks[other]) })
		if i < 0 {
			// Logcat has a tombstone's crashed thread alone, so stacks that only the copy has do not count against it.
			break
		}
		pairs[own], rest = rest[i], rest[i+1:]
	}
	if isRequest(a) && !leavesOutOnlyOthers(a, b, pairs) {
		return nil
	}
	return pairs
}

// leavesOutOnlyOthers reports whether a request has just the frames that a crash has in the request's library.
// Its other frames could be any, so they say nothing for a crash.
func leavesOutOnlyOthers(request, whole *crash.Crash, pairs map[int]int) bool {
	var asked *crash.Frame
	for f := range request.Frames {
		if f.Text != crash.OmittedFrame {
			asked = f
			break
		}
	}
	if asked == nil || len(pairs) < len(request.Stacks) && len(whole.Stacks) > 1 {
		return false
	}
	isAsked := func(f *crash.Frame) bool {
		return f.Text == "" && f.Module == asked.Module && f.Module != "" && f.ID == asked.ID && (!platform.IsArchive(f.Module) || !f.ID.IsZero())
	}
	shared := false
	for own, other := range pairs {
		kept := request.Stacks[own].Frames
		for i := range whole.Stacks[other].Frames {
			f, isKept := &whole.Stacks[other].Frames[i], i < len(kept) && kept[i].Text != crash.OmittedFrame
			if isKept && f.Text == crash.OmittedFrame || !isKept && isAsked(f) {
				return false
			}
			shared = shared || isKept
		}
	}
	return shared
}

// differ reports whether both values are known, and unequal.
func differ[T comparable](a, b T) bool {
	var unknown T
	return a != unknown && b != unknown && a != b
}

// sameFrames compares a copy of a stack with a whole one. A request's last frame stands for all the rest.
func sameFrames(a, b *crash.Stack) bool {
	isCut := len(a.Frames) > 0 && a.Frames[len(a.Frames)-1].Text == crash.OmittedFrame
	if len(a.Frames) > len(b.Frames) || len(a.Frames) < len(b.Frames) && !isCut {
		return false
	}
	if differ(printedClass(a), printedClass(b)) {
		return false
	}
	for i := range a.Frames {
		if !sameFrame(&a.Frames[i], &b.Frames[i]) {
			return false
		}
	}
	return true
}

func sameFrame(a, b *crash.Frame) bool {
	switch {
	case a.Text == crash.OmittedFrame || b.Text == crash.OmittedFrame:
		return true
	case differ(a.ID.Build, b.ID.Build), differ(a.ID.Debug, b.ID.Debug), a.Kernel != b.Kernel, (a.Text == "") != (b.Text == ""):
		return false
	case differ(javaText(a), javaText(b)):
		return false
	case differ(a.Module, b.Module) && !mayStandFor(a.Module, b.Module) && !mayStandFor(b.Module, a.Module):
		return false
	case !a.Address.Valid || !b.Address.Valid:
		return a.Address == b.Address && samePrinted(a, b)
	case a.Basis == b.Basis && a.Basis != crash.Absolute:
		return a.Address == b.Address
	}
	return (a.Address.Value-b.Address.Value)%arch.PageSize == 0
}

// mayStandFor reports whether redaction may have given a module that name. Of a bundle id it keeps the last part.
func mayStandFor(name, module string) bool {
	return crash.IsStandIn(name) || strings.HasSuffix(module, "."+name)
}

// samePrinted compares frames that have no address. Redaction may have taken a name out, or its folders or package.
func samePrinted(a, b *crash.Frame) bool {
	if len(a.Printed) == 0 || len(b.Printed) == 0 {
		return true
	}
	x, y := a.Printed[len(a.Printed)-1], b.Printed[len(b.Printed)-1]
	return !differ(x.Offset, y.Offset) && !differ(x.Line, y.Line) &&
		names.Same(names.WithoutFolders(x.Function), names.WithoutFolders(y.Function))
}
