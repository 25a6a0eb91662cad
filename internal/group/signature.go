package group

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/ascend"
	"epitaph/internal/blame"
	"epitaph/internal/crash"
	"epitaph/internal/platform"
)

// Signature is "SIGSEGV: atlas::Ring::at < atlas::Ring::drain < render", from a
// crash's frames and findings. It holds nothing private but Java names, which a redacted copy's frames lack.
func Signature(c *crash.Crash) string {
	if c.IsKernelFault() {
		return ascend.Signature(c)
	}
	kind := crash.TraceFinding
	if len(c.Findings) > 0 {
		kind = c.Findings[0].Kind
	}
	stack := cmp.Or(c.CrashedStack(), &crash.Stack{})
	if kind == crash.DeadlockFinding {
		return kind + ": " + strings.Join(waiters(c), " & ")
	}
	event := cmp.Or(c.Signal, kind)
	if event == crash.AbortFinding || c.Signal == "" && kind != crash.HangFinding && platform.Ending.FirstIn(stack.Frames[:stack.Origin]) != "" {
		event = "SIGABRT"
	}
	parts := signatureParts(stack)
	// The stack runs out at any point of a recursion, so only the set of its functions is stable.
	if kind == crash.StackOverflowFinding {
		if turn := blame.Recursion(stack); turn.Period > 0 {
			parts = cycleParts(stack.Frames[turn.Start+turn.Period:][:turn.Period])
		}
	}
	if len(c.Exceptions()) > 0 {
		event, parts = exceptionParts(c, kind)
	}
	if len(parts) == 0 {
		return event
	}
	return event + ": " + strings.Join(parts, " < ")
}

// signatureParts names the top of a stack. The system's frames differ from device to device,
// so only the one that crashed counts, unless there are no others.
func signatureParts(stack *crash.Stack) []string {
	frames := stack.Frames[stack.Origin:]
	telling := func(f *crash.Frame) bool { return f.Kind.IsTelling() }
	isShippedNative := func(f crash.Frame) bool { return f.Kind.IsOwn() || f.Kind == crash.Dependency }
	hasNative := slices.ContainsFunc(frames, isShippedNative)
	shipped := func(f *crash.Frame) bool { return isShippedNative(*f) || countsAsShipped(f, hasNative) }
	parts := topParts(frames, shipped)
	if len(parts) == 0 {
		isNative := func(f *crash.Frame) bool { return f.Kind.IsNative() }
		unplaced := func(f *crash.Frame) bool {
			return f.Path == "" && f.Address.Value >= crash.NullLimit && f.Function() == ""
		}
		for _, counts := range []func(*crash.Frame) bool{telling, isNative, unplaced} {
			if parts = topParts(frames, counts); len(parts) > 0 {
				return parts
			}
		}
		return javaParts(frames, blame.SignatureDepth)
	}
	for i := range frames {
		if top := &frames[i]; shipped(top) {
			break
		} else if telling(top) {
			parts = slices.Insert(parts, 0, cmp.Or(top.Function(), top.Module))
			break
		}
	}
	return parts[:min(len(parts), blame.SignatureDepth)]
}

func topParts(frames []crash.Frame, counts func(*crash.Frame) bool) []string {
	var parts []string
	named := false
	for i := range frames {
		frame := &frames[i]
		if !counts(frame) {
			continue
		}
		own := partsOf(frame)
		// Offsets change with each build, and must not spoil a signature that has a name.
		if frame.Function() != "" {
			named = named || len(own) > 0
		} else if named {
			own = []string{cmp.Or(frame.Module, "…")}
		}
		parts = slices.Compact(append(parts, own...))
		if len(parts) >= blame.SignatureDepth || slices.Contains(own, "main") {
			break
		}
	}
	return parts[:min(len(parts), blame.SignatureDepth)]
}

func partsOf(frame *crash.Frame) []string {
	if frame.Function() == "" {
		return []string{stableAddress(frame)}
	}
	return blame.Functions(frame)
}

func cycleParts(turn []crash.Frame) []string {
	var parts []string
	for i := range turn {
		if frame := &turn[i]; frame.Kind.IsTelling() {
			parts = append(parts, partsOf(frame)...)
		}
	}
	slices.Sort(parts)
	parts = slices.Compact(parts)
	return parts[:min(len(parts), blame.SignatureDepth)]
}

// stableAddress spells a nameless frame in the same way whichever log printed it, and wherever it was loaded.
func stableAddress(frame *crash.Frame) string {
	address, relative := frame.Address.Value, frame.IsRelative()
	if frame.Role == crash.Return && address > 0 {
		address--
	}
	// A PE's addresses include a base that its PDB does not know.
	if frame.FileAddress.Valid && (!relative || !platform.IsWindowsFrame(frame)) {
		address, relative = blame.Offset(frame).Value, true
	}
	// Logs step back into a call by 1 or by 4 bytes.
	if !frame.IsExact() {
		address &^= 3
	}
	switch {
	case !frame.Address.Valid && !frame.FileAddress.Valid:
		return frame.Module
	case relative:
		return blame.WithModule(frame, fmt.Sprintf("%#x", address))
	}
	// A module is loaded at a page's start, so the offset within the page is all that is stable.
	return blame.WithModule(frame, fmt.Sprintf("…%03x", address%arch.PageSize))
}

// waiters names the functions in which a deadlock's threads wait. The order of threads differs from run to run.
func waiters(c *crash.Crash) (functions []string) {
	for i := range c.Stacks {
		stack := &c.Stacks[i]
		if wait, _ := platform.WaitIn(stack.Frames); wait == platform.MutexWait {
			parts := signatureParts(stack)
			functions = append(functions, parts[:min(len(parts), 1)]...)
		}
	}
	slices.Sort(functions)
	functions = slices.Compact(functions)
	return functions[:min(len(functions), blame.SignatureDepth)]
}
