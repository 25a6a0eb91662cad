package match

import (
	"slices"

	"epitaph/internal/crash"
	"epitaph/internal/library"
	"epitaph/internal/message"
	"epitaph/internal/names"
	"epitaph/internal/narrow"
	"epitaph/internal/object"
	"epitaph/internal/platform"
)

// candidate is one library held against the frames of one crash.
type candidate struct {
	*code
	file    *library.File
	process *process
	placed  []*placedFrame
	placeOf map[*observedFrame]*placedFrame
	evidence
}

// placedFrame is where a frame lies in a candidate's library.
type placedFrame struct {
	observed *observedFrame
	// address is the file address of what the log printed, so not stepped back.
	address uint64
	role    crash.FrameRole
	from    crash.BaseSource
	// status and reason are set, in place of an address, if the frame could not be placed.
	status crash.Status
	reason message.Message

	// proved is set if a printed name or a direct call ties the frame to this library.
	proved bool
	// doubt is set if the frame does not fit, but was not held against the library.
	doubt message.Message
}

// beforeExact is the role of a frame that a signal interrupted, in a log that stepped back from it as from a call.
const beforeExact crash.FrameRole = "before"

func (pf *placedFrame) isPlaced() bool { return pf.status == "" }

func newCandidate(c *code, file *library.File, p *process) *candidate {
	return &candidate{code: c, file: file, process: p, placeOf: map[*observedFrame]*placedFrame{}}
}

// put places a frame at a file address.
func (cand *candidate) put(o *observedFrame, address uint64, from crash.BaseSource) *placedFrame {
	pf := &placedFrame{observed: o, address: address, role: o.role, from: from}
	if o.role == crash.Call && o.above != nil && platform.IsTrampoline(o.above.frame) {
		pf.role = beforeExact
	}
	if above := cand.placeOf[o.above]; above != nil && o.repeats() && (above.role == crash.Exact || above.role == beforeExact) {
		pf.role = above.role // the function that the faulting one was inlined into
	}
	cand.placed, cand.placeOf[o] = append(cand.placed, pf), pf
	return pf
}

// giveUp records why a frame has no place.
func (cand *candidate) giveUp(o *observedFrame, status crash.Status, reason message.Message) {
	pf := cand.put(o, 0, "")
	pf.status, pf.reason = status, reason
}

func (cand *candidate) lookupAddress(pf *placedFrame) uint64 {
	if pf.role == beforeExact {
		return cand.Arch().StepForward(pf.address)
	}
	return pf.role.Instruction(cand.Arch(), pf.address)
}

// unsolved reports whether a frame has no place for want of a load address.
func (cand *candidate) unsolved() bool {
	return slices.ContainsFunc(cand.placed, func(pf *placedFrame) bool { return pf.status == crash.NoBase })
}

// try places a group's frames in a library and weighs the evidence. A library
// that is trusted, by its id or by the user, is read only to settle what addresses mean.
func (m *matcher) try(g *group, file *library.File, trusted bool) *candidate {
	readings := g.readings()
	first := m.place(g, file, readings[0])
	for _, how := range readings[1:] {
		if how == withOtherStep && !first.unsolved() && first.callsFit() {
			break
		}
		other := m.place(g, file, how)
		if slices.EqualFunc(first.placed, other.placed, func(a, b *placedFrame) bool { return a.address == b.address && a.role == b.role }) {
			continue
		}
		if first.callsFit() && !first.unsolved() {
			break
		}
		first.weigh()
		if other.weigh(); other.isBetterReading(first, trusted) || how == withOtherStep && other.isBetterStep(first, trusted) {
			return other
		}
	}
	if !trusted {
		first.weigh()
		first.weighDump(g)
	}
	return first
}

func (cand *candidate) isBetterReading(first *candidate, trusted bool) bool {
	if cand.misfits > 0 || cand.doubts >= first.misfits+first.doubts {
		return false
	}
	return cand.points >= first.points+enoughPoints || trusted && first.outside > 0 && cand.outside == 0 && (first.misfits > 0 || first.outside == len(first.placed))
}

// isBetterStep reports whether the callers are at calls only if the log's unwinder stepped the other way.
func (cand *candidate) isBetterStep(first *candidate, trusted bool) bool {
	if cand.misfits > 0 || cand.unsolved() || cand.excuses() > 0 {
		return false
	}
	return cand.fits() && (first.unsolved() || cand.points > first.points) || trusted && cand.callsFit()
}

// place finds each frame's file address under one reading.
func (m *matcher) place(g *group, file *library.File, how reading) *candidate {
	if how == withOtherStep {
		g.swapSteps()
		defer g.swapSteps()
		how = g.readings()[0]
	}
	c := m.code(file)
	base, _ := chosen(m.Choices.Bases, g)
	var floating []*observedFrame
	build := func(bias crash.Addr) *candidate {
		cand := newCandidate(c, file, g.process)
		floating = floating[:0]
		for _, o := range g.observed {
			switch {
			case o.countsFrom(base):
				cand.put(o, o.frame.Address.Value-c.biasOf(base), crash.BaseFromUser)
			case o.IsRelative():
				cand.placeRelative(o, how)
			case !o.Address.Valid:
				cand.placeByName(o)
			case c.Layout().Fixed:
				cand.put(o, o.Address.Value, crash.BaseFromFile)
			case bias.Valid:
				cand.put(o, o.Address.Value-bias.Value, crash.BaseInferred)
			default:
				floating = append(floating, o)
			}
		}
		return cand
	}
	cand := build(crash.Addr{})
	if len(floating) == 0 {
		return cand
	}
	observed := slices.Clone(floating)
	solution := m.solve(g.process, c, observed, 1, func(bias uint64) *candidate { return build(crash.At(bias)) })
	if solution.candidate != nil {
		return solution.candidate
	}
	cand.against = solution.against
	reason := solution.failure.With(message.Args{message.Module: g.Key, message.File: file.Name})
	for _, o := range observed {
		cand.giveUp(o, crash.NoBase, reason)
	}
	return cand
}

// countsFrom reports whether a load address from the user applies to the frame.
func (o *observedFrame) countsFrom(base crash.Addr) bool {
	f := o.frame
	switch {
	case !base.Valid || !f.Address.Valid:
		return false
	case f.Basis == crash.Absolute:
		return true
	}
	return (f.Basis == crash.Bare || f.Basis == crash.AndroidPC) && base.Value > 0 && f.Address.Value >= base.Value
}

// biasOf turns a load address into a bias. For a non-PIE executable users give either.
func (c *code) biasOf(base crash.Addr) uint64 {
	return base.Value - min(base.Value, c.Layout().Start())
}

func (cand *candidate) placeRelative(o *observedFrame, how reading) {
	address, ok := cand.fileAddress(o, how)
	switch {
	case !ok:
		cand.giveUp(o, crash.NoBase, message.NeedsLayout.With(message.Args{message.File: cand.file.Name, message.Module: o.Name}))
	case o.frame.Basis == crash.Absolute:
		cand.put(o, address, crash.BaseFromLog)
	default:
		cand.put(o, address, "")
	}
}

// placeByName places a frame that has a name and an offset but no address: "quilld!main + 0x1d".
func (cand *candidate) placeByName(o *observedFrame) {
	printed := o.frame.Logged()
	args := message.Args{message.Function: printed.Function, message.File: cand.file.Name}
	if !printed.Offset.Valid {
		cand.giveUp(o, crash.NameOnly, message.NoAddress.Say())
		return
	}
	symbols := cand.symbolsNamed(o.function())
	symbols = narrow.To(symbols, func(symbol object.Symbol) bool { return names.Demangle(symbol.Name) == printed.Function })
	symbols = narrow.To(symbols, func(symbol object.Symbol) bool { return printed.Offset.Value <= symbol.Size })
	switch {
	case len(symbols) == 0:
		cand.giveUp(o, crash.NameOnly, message.NoSuchFunction.With(args))
	case slices.ContainsFunc(symbols, func(other object.Symbol) bool { return other.Address != symbols[0].Address }):
		cand.giveUp(o, crash.Ambiguous, message.SeveralFunctions.With(args))
	default:
		cand.put(o, symbols[0].Address+printed.Offset.Value, "")
	}
}
