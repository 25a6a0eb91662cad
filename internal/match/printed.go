package match

import (
	"slices"

	"epitaph/internal/crash"
	"epitaph/internal/insn"
	"epitaph/internal/message"
	"epitaph/internal/names"
	"epitaph/internal/platform"
)

// This file holds a file against what a log prints besides addresses: the code's bytes, and source lines.

const (
	// comparedBytes is how much code is compared on each side of the pc, and provingBytes how much of it makes a match.
	comparedBytes, provingBytes = 256, 32
	// maxLineChecks is how many of a candidate's frames are looked up to compare their lines.
	maxLineChecks = 8
)

// checkBytes asks that the code which the log prints around the pc be the file's.
func (cand *candidate) checkBytes(pf *placedFrame) check {
	o := pf.observed
	if !o.faulted || !o.Absolute.Valid || !cand.HasCode() || cand.process.Dialect == platform.KernelDialect { // the kernel rewrites its code
		return check{}
	}
	pc, absolute := cand.Arch().CodeAddress(pf.address), cand.Arch().CodeAddress(o.Absolute.Value)
	section, inCode := cand.Layout().Code.At(pc)
	if !inCode {
		return check{}
	}
	memory := cand.process.Excerpts
	after := make([]byte, min(comparedBytes, section.End-pc))
	n, _ := memory.ReadAt(after, absolute)
	if n == 0 {
		return check{}
	}
	// A log that has any code before the pc may have less than is asked for.
	before := make([]byte, min(comparedBytes, pc-section.Start))
	for len(before) > 0 {
		if _, err := memory.ReadAt(before, absolute-uint64(len(before))); err == nil {
			break
		}
		before = before[:len(before)/2]
	}
	seen := slices.Concat(before, after[:n])
	own := cand.Code(pc-uint64(len(before)), len(seen))
	if len(own) < len(seen) || isBlank(own) || isBlank(after[:n]) {
		return check{}
	}
	const breakpoint = 0xcc // a debugger's, or a probe's
	if !slices.EqualFunc(seen, own, func(a, b byte) bool { return a == b || a == breakpoint && cand.Arch().IsX86() }) {
		return check{misfit: message.OtherCode}
	}
	if len(seen) < provingBytes {
		return check{points: 1}
	}
	cand.sameCode = true
	return check{points: enoughPoints}
}

// checkLine counts a line that the log prints and the file has too. Tools choose differently among
// the lines of one address, so another line refuses no file, and only keeps it from being called a fit.
func (cand *candidate) checkLine(pf *placedFrame) (points int) {
	f := pf.observed.frame
	if !f.HasLoggedLine() || !f.Address.Valid || pf.role == crash.Inferred || cand.sameLines+cand.otherLines == maxLineChecks || cand.Contents() != crash.HasLines {
		return 0
	}
	switch chain := cand.Lookup([]uint64{cand.lookupAddress(pf)})[0].Locations; {
	case hasLine(chain, f.Logged()):
		cand.sameLines++
		return 1
	case len(chain) > 0 && chain[0].Line > 0:
		cand.otherLines++
	}
	return 0
}

func hasLine(chain []crash.Location, printed crash.Location) bool {
	return slices.ContainsFunc(chain, func(l crash.Location) bool {
		return l.Line == printed.Line && crash.BaseName(l.File) == crash.BaseName(printed.File)
	})
}

// placeStop finds the instruction that faulted where gdb printed a line and no address, as it does at a line's start.
// It is taken only if those at that line which can raise the signal would all give one cause.
func (m *matcher) placeStop(p *process) {
	i := slices.IndexFunc(p.observed, func(o *observedFrame) bool { return o.faulted })
	fault := platform.FaultOf(p.Crash)
	if i < 0 || p.observed[i].Address.Valid || !p.observed[i].frame.HasLoggedLine() || p.observed[i].Name != "" || !fault.Is(platform.IllegalInstruction, platform.Arithmetic) {
		return
	}
	o := p.observed[i]
	for _, g := range p.groups {
		if g.accepted == nil {
			continue
		}
		if address, ok := g.accepted.findStop(o, fault); ok {
			g.add(o)
			o.placed = g.accepted.putStop(o, address)
			return
		}
	}
	// No other frame lies in its library.
	stop := &group{Module: &crash.Module{}, process: p, observed: []*observedFrame{o}}
	o.group, o.Module = stop, stop.Module
	m.distribute(stop, func(_ *group, u guess) *candidate {
		cand := newCandidate(m.code(u.file), u.file, p)
		if address, ok := cand.findStop(o, fault); ok {
			cand.putStop(o, address)
		}
		return cand
	})
	if o.group == stop {
		o.group, o.Module = nil, nil
	}
}

func (cand *candidate) putStop(o *observedFrame, address uint64) *placedFrame {
	pf := cand.put(o, address, "")
	pf.doubt = message.PlacedByLine.Say()
	return pf
}

func (c *code) findStop(o *observedFrame, fault platform.Fault) (address uint64, ok bool) {
	run := o.inlineRun()
	if len(run) == 0 || !c.showsCalls() || c.Contents() != crash.HasLines {
		return 0, false
	}
	outer := run[len(run)-1]
	suspects, addresses := c.raisersIn(outer.function(), fault)
	var first *insn.Instruction
	for i, answer := range c.Lookup(addresses) {
		chain := answer.Locations
		// At a function's first instruction gdb may name the line of its head, or hide the calls that were inlined there.
		isAtLine := len(chain) >= len(run) && (hasLine(chain[len(chain)-1:], outer.frame.Logged()) || len(run) == 1 && c.startsFunction(addresses[i]))
		if !isAtLine || names.Unqualified(chain[len(chain)-len(run)].Function) != names.Unqualified(o.frame.Logged().Function) {
			continue
		}
		if first == nil {
			first, address = &suspects[i], addresses[i]
		} else if first.Needs != suspects[i].Needs || first.Trap != suspects[i].Trap {
			return 0, false
		}
	}
	return address, first != nil
}

// raisersIn returns the instructions that can raise a fault, in the functions of that name.
func (c *code) raisersIn(name string, fault platform.Fault) (found []insn.Instruction, addresses []uint64) {
	symbols := c.symbolsNamed(name)
	for _, function := range symbols[:min(len(symbols), maxSuggestingFrames)] {
		body, modes := c.Code(function.Address, int(min(function.Size, maxScannedFunction))), c.modes(function.Address)
		for at := 0; at < len(body) && len(modes) == 1; {
			in, ok := insn.Decode(c.Arch(), body[at:], function.Address+uint64(at), modes[0])
			if !ok {
				break
			}
			if fault.Is(platform.Arithmetic) && in.Divides || fault.Is(platform.IllegalInstruction) && (in.Needs != "" || in.Trap) {
				found, addresses = append(found, in), append(addresses, function.Address+uint64(at))
			}
			at += in.Size
		}
	}
	return found, addresses
}
