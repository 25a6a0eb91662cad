package match

import (
	"epitaph/internal/crash"
	"epitaph/internal/platform"
)

// mayFollowSignal reports whether a signal may have interrupted the frame, though the log does not say so.
func (o *observedFrame) mayFollowSignal(cand *candidate) bool {
	above := o.above
	if above == nil {
		return true // handlers cut their own frames from the top
	}
	if o.below != nil && o.below.repeats() && above.above == nil && o.frame.Role == crash.Return {
		return true // or they overwrite the trampoline's frame with the pc
	}
	if pf := cand.placeOf[above]; pf != nil {
		return platform.IsTrampoline(above.frame) || pf.isPlaced() && cand.isTrampoline(pf.address) || o.repeats() && above.above != nil && above.above.above == nil
	}
	if above.Fileless || platform.IsTrampoline(above.frame) {
		return true
	}
	return platform.MayBeTrampoline(above.frame, above.Name)
}

// findInterrupted makes exact the frames that a signal interrupted, where only
// the code shows it, so that they are not stepped back into the line before.
func (p *process) findInterrupted() {
	for _, o := range p.observed {
		switch pf := o.placed; {
		case pf == nil || !pf.isPlaced():
		case pf.role == crash.Return && o.group.accepted.isInterrupted(pf):
			pf.role = crash.Exact
		case pf.role == crash.Call && o.above != nil && platform.MayBeTrampoline(o.above.frame, o.above.Name) && o.above.isTrampoline():
			pf.role = beforeExact
		}
	}
}

func (cand *candidate) isInterrupted(pf *placedFrame) bool {
	o := pf.observed
	switch above := cand.placeOf[o.above]; {
	case o.above != nil && (o.above.isTrampoline() || o.isTrampoline()):
		return true
	case above != nil && above.isPlaced() && cand.isTrampoline(above.address):
		return true
	case above != nil && o.repeats():
		return above.role == crash.Exact
	case !cand.HasCode():
		return o.followsHandler(cand)
	case !cand.showsCalls() || !o.mayFollowSignal(cand) || o.frame.HasLoggedLine():
		return false
	}
	calls, ok := cand.callsAt(pf.address, pf.role)
	if !ok || len(calls) == 0 {
		return ok
	}
	// It follows a call, but one that had returned, since it cannot lead to the frame above.
	goal, known := cand.calleeOf(pf)
	return known && cand.anyLeadsTo(calls, goal) == no
}

// followsHandler goes by the stack's shape where symbols come with no code. backtrace() is
// mostly called by a signal handler, and then the first frame in libc is the trampoline.
func (o *observedFrame) followsHandler(cand *candidate) bool {
	if !cand.process.Unwinder.InHandler || o.above == nil || o.above.above == nil || o.above.Name == o.Name || !o.mayFollowSignal(cand) {
		return false
	}
	for handler := o.above.above; handler != nil; handler = handler.above {
		if handler.Name == o.above.Name {
			return false
		}
	}
	return true
}

// isTrampoline reports whether the frame is known to be a signal trampoline.
func (o *observedFrame) isTrampoline() bool {
	return platform.IsTrampoline(o.frame) || o.placed != nil && o.placed.isPlaced() && o.group.accepted.isTrampoline(o.placed.address)
}
