package match

import (
	"slices"

	"epitaph/internal/arch"
	"epitaph/internal/insn"
	"epitaph/internal/names"
	"epitaph/internal/object"
)

// answer is what the code says to a question, if anything.
type answer int

const (
	no answer = iota
	unknown
	yes
)

// callee is the frame that a call should lead to.
type callee struct {
	address uint64
	// elsewhere is set, in place of address, for a frame in another module.
	elsewhere bool
	name      string
	// mayBeDeeper is set where the unwinder drops frames, so that any call may lead on to it.
	mayBeDeeper bool
	// isNext is set where no frame can lie between.
	isNext bool
}

// anyLeadsTo gives the best answer among the calls that may end at one address. An indirect one may lead anywhere.
func (c *code) anyLeadsTo(calls []insn.Instruction, goal callee) answer {
	best := no
	for _, call := range calls {
		if call.Direct {
			best = max(best, c.leadsTo(call.Target, goal))
		} else {
			best = max(best, unknown)
		}
	}
	return best
}

// leadsTo follows a call's target through PLT stubs and tail calls, which leave no frame.
func (c *code) leadsTo(target uint64, goal callee) answer {
	result := no
	queue := []uint64{target}
	for i := 0; i < len(queue); i++ {
		if i == maxTailCalls {
			return unknown
		}
		next, found := c.follow(queue[i], goal)
		if result = max(result, found); result == yes {
			break
		}
		for _, address := range next {
			if len(queue) <= maxTailCalls && !slices.Contains(queue, address) {
				queue = append(queue, address)
			}
		}
	}
	return result
}

// follow says whether the code at an address is the goal, and where it jumps on to.
func (c *code) follow(address uint64, goal callee) (next []uint64, found answer) {
	if name, isStub := c.StubTarget(address); isStub {
		return c.followStub(name, goal)
	}
	function := c.symbolAt(address)
	if function.Size == 0 {
		return nil, unknown
	}
	if !goal.elsewhere && function.Covers(goal.address) {
		return nil, yes
	}
	e := c.exitsOf(function)
	if e.open || goal.mayBeDeeper && e.hasCalls || !goal.isNext && slices.ContainsFunc(e.calls, func(call uint64) bool { return c.isCallTo(call, goal) }) {
		// The last is a function that the unwinder skipped, as any does when a frame has no unwind data.
		return e.jumps, unknown
	}
	return e.jumps, no
}

func (c *code) followStub(name string, goal callee) (next []uint64, found answer) {
	switch {
	case goal.elsewhere && name != "" && names.Same(name, goal.name):
		return nil, yes
	case goal.elsewhere:
		return nil, unknown
	}
	for _, definition := range c.symbolsNamed(name) {
		if definition.Indirect {
			return nil, unknown // an ifunc, which picks the function to run
		}
		next = append(next, definition.Address)
	}
	if len(next) == 0 {
		return nil, unknown // another module's function, which may jump back to this one
	}
	return next, no
}

// isCallTo reports whether a call's target may be the goal with no function between.
func (c *code) isCallTo(target uint64, goal callee) bool {
	name, isStub := c.StubTarget(target)
	switch {
	case goal.elsewhere:
		return isStub
	case isStub:
		return slices.ContainsFunc(c.symbolsNamed(name), func(s object.Symbol) bool { return s.Covers(goal.address) })
	}
	return target == c.symbolAt(goal.address).Address
}

// exits are the ways in which control leaves a function, other than by returning.
type exits struct {
	jumps, calls []uint64 // the direct ones' targets
	hasCalls     bool
	// open is set if it jumps through a pointer or cannot be read.
	open bool
}

func (c *code) exitsOf(function object.Symbol) *exits {
	if c.exits[function.Address] == nil {
		c.exits[function.Address] = c.scan(function)
	}
	return c.exits[function.Address]
}

func (c *code) scan(function object.Symbol) *exits {
	modes := c.modes(function.Address)
	if function.Size > maxScannedFunction || len(modes) > 1 {
		return &exits{open: true}
	}
	body := c.Code(function.Address, int(function.Size))
	e := &exits{open: len(body) < int(function.Size) || isBlank(body)}
	ends := false
	for at := 0; at < len(body); {
		in, ok := insn.Decode(c.Arch(), body[at:], function.Address+uint64(at), modes[0])
		if !ok {
			// On arm32 a function ends with its constants, which need not read as whole instructions.
			e.open = e.open || c.Arch() != arch.ARM
			break
		}
		at += in.Size
		switch {
		case in.Call && in.Direct:
			e.calls = append(e.calls, in.Target)
		case in.Jump && !in.Direct:
			e.open = true
		case in.Jump && !function.Covers(in.Target):
			e.jumps = append(e.jumps, in.Target)
		}
		e.hasCalls = e.hasCalls || in.Call
		ends = (in.Call || in.Trap || in.Jump || in.Return) && !in.Conditional || ends && c.Arch() == arch.ARM
	}
	if !ends {
		e.jumps = append(e.jumps, function.Address+function.Size)
	}
	return e
}
