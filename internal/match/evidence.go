package match

import (
	"maps"
	"slices"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/insn"
	"epitaph/internal/message"
	"epitaph/internal/names"
	"epitaph/internal/object"
	"epitaph/internal/platform"
)

// enoughPoints is how many checks must pass for a match by evidence. A wrong
// build passes each about one time in ten.
const enoughPoints = 2

// evidence is how well a library fits the frames.
type evidence struct {
	weighed bool
	points  int // checks passed, once for each address
	frames  int // different addresses
	misfits int
	doubts  int // misfits that a right library can have
	// interrupted counts the frames that fit only if a signal interrupted them.
	interrupted int
	outside     int // addresses in no code
	// sameCode is set if the log prints a good stretch of code, and the file has it.
	sameCode              bool
	sameLines, otherLines int // among those that the log prints
	// sameBytes is set if the library agrees with what a dump has of the module.
	sameBytes bool
	// against is the first misfit. If it is set, the library is refused.
	against message.Message
}

func (cand *candidate) refused() bool { return !cand.against.IsZero() }

// excuses counts the frames that were let pass, of which a better fit has fewer.
func (cand *candidate) excuses() int { return cand.doubts + cand.interrupted }

// fits reports whether there is enough evidence in favour, and none against.
func (cand *candidate) fits() bool {
	return !cand.refused() && (cand.sameBytes || cand.sameCode || cand.points >= enoughPoints && cand.frames > 1) && cand.HasCode() && cand.otherLines <= cand.sameLines
}

// fitsWell asks more than fits, for a library that not even its name speaks for.
func (cand *candidate) fitsWell() bool {
	return cand.fits() && cand.doubts == 0 && cand.points > enoughPoints
}

// check is what one frame says of a library.
type check struct {
	points int
	misfit message.Key
	args   message.Args
	// excused is set if a right library can have the misfit too.
	excused bool
}

// weigh checks every frame against the library.
func (cand *candidate) weigh() {
	if cand.weighed {
		return
	}
	cand.weighed = true
	seen := map[uint64]bool{}
	for _, pf := range cand.placed {
		if !pf.isPlaced() || pf.observed.Basis == crash.Bare {
			continue
		}
		if pf.role == crash.Return && pf.observed.mayFollowSignal(cand) && cand.isInterrupted(pf) {
			pf.role = crash.Exact
			if !seen[pf.address] {
				cand.interrupted++
			}
		}
		points := cand.record(pf, cand.checkBytes(pf)) + cand.record(pf, cand.checkName(pf)) + cand.record(pf, cand.checkCode(pf))
		if !seen[pf.address] {
			if !cand.refused() {
				points += cand.checkLine(pf)
			}
			seen[pf.address] = true
			cand.frames++
			cand.points += points
		}
	}
	// Where any frame may be a guess, only a majority speaks against a file.
	if cand.process.Unwinder.Scans && 2*cand.misfits < cand.points {
		cand.doubts, cand.misfits, cand.against = cand.doubts+cand.misfits, 0, message.Message{}
	}
}

func (cand *candidate) record(pf *placedFrame, f check) (points int) {
	switch {
	case f.misfit == "":
		return f.points
	case f.excused:
		cand.doubts++
		if pf.observed.last && pf.observed.above != nil && f.misfit == message.NotACall && !pf.observed.mayFollowSignal(cand) {
			pf.doubt = message.DoubtfulFrame.Say()
		}
		return 0
	}
	if cand.misfits++; !cand.refused() {
		args := message.Args{message.File: cand.file.Name, message.Module: pf.observed.group.Key, message.Offset: crash.At(pf.address - cand.Layout().ImageBase())}
		maps.Copy(args, f.args)
		cand.against = f.misfit.With(args)
	}
	return 0
}

// checkCode asks that an address be in code, and a caller's at a call that leads to the frame above.
func (cand *candidate) checkCode(pf *placedFrame) check {
	if c, applies := cand.checkOutsideProcess(pf); applies {
		return c
	}
	o := pf.observed
	switch {
	case o.Basis == crash.TextRelative && pf.from != crash.BaseFromUser && (o.Absolute.Value-pf.address)%arch.PageSize != 0:
		return check{misfit: message.OtherTextStart}
	case pf.role == crash.Inferred:
		return check{}
	case !cand.InCode(cand.lookupAddress(pf)):
		cand.outside++
		return check{misfit: message.NoCodeThere, excused: o.last || pf.role == crash.Exact && cand.Layout().Maps(pf.address)}
	case !cand.isCaller(pf) || cand.isTrampoline(pf.address):
		return check{}
	}
	calls, ok := cand.callsAt(pf.address, pf.role)
	switch {
	case !ok:
		return check{}
	case len(calls) > 0:
		return cand.checkTargets(pf, calls)
	case cand.startsFunction(pf.address):
		return check{}
	case cand.process.Unwinder.TailCalls && o.frame.HasLoggedLine() && cand.followsJump(cand.Arch().CodeAddress(pf.address)):
		return check{} // gdb adds a frame for each tail call that the debug data lets it infer
	}
	return check{misfit: message.NotACall, excused: cand.mayBeNoCaller(o)}
}

// isCaller reports whether the frame should be at a call that can be checked.
func (cand *candidate) isCaller(pf *placedFrame) bool {
	return (pf.role == crash.Return || pf.role == crash.Call) && cand.showsCalls()
}

func (c *code) startsFunction(address uint64) bool {
	symbol := c.symbolAt(c.Arch().CodeAddress(address))
	return symbol.Name != "" && symbol.Address == c.Arch().CodeAddress(address)
}

// mayBeNoCaller reports whether a frame that a log calls a caller may be none, in the right library.
func (cand *candidate) mayBeNoCaller(o *observedFrame) bool { return o.last || o.mayFollowSignal(cand) }

func (cand *candidate) checkTargets(pf *placedFrame, calls []insn.Instruction) check {
	goal, ok := cand.calleeOf(pf)
	if !ok {
		return check{points: 1}
	}
	best := cand.anyLeadsTo(calls, goal)
	above := cand.placeOf[pf.observed.above]
	switch {
	case best == yes:
		if pf.proved = true; above != nil {
			above.proved = true
		}
		return check{points: 2}
	case best == unknown || pf.observed.repeats():
		return check{points: 1}
	case above != nil && above.role == crash.Exact && cand.symbolAt(goal.address).Covers(pf.address):
		return check{} // a link register left over from an earlier call
	}
	return check{misfit: message.OtherCallee, excused: cand.mayBeNoCaller(pf.observed)}
}

// calleeOf returns the frame above a caller, if the log says where that is.
func (cand *candidate) calleeOf(pf *placedFrame) (callee, bool) {
	o := pf.observed.above
	if o == nil || o.Fileless {
		return callee{}, false
	}
	goal := callee{name: o.function(), mayBeDeeper: o.Basis != crash.AndroidPC && !cand.process.Unwinder.Complete}
	if above := cand.placeOf[o]; above != nil {
		goal.address = cand.lookupAddress(above)
		_, inStub := cand.StubTarget(goal.address)
		// An address that starts a function is in the one before only if it is a return address.
		unsure := above.role == crash.Return && cand.startsFunction(above.address) && o.mayFollowSignal(cand)
		return goal, above.isPlaced() && cand.symbolAt(goal.address).Name != "" && !inStub && !unsure && !cand.isTrampoline(above.address)
	}
	goal.elsewhere = true
	module := pf.observed.Name
	if module == "" {
		module = moduleName(cand.file)
	}
	return goal, o.Name != "" && !platform.ParseName(o.Name).Agrees(platform.ParseName(module)) && !platform.IsArchive(o.Name) && !platform.IsArchive(module)
}

// checkName asks that a printed name be that of the function at the address.
func (cand *candidate) checkName(pf *placedFrame) check {
	o := pf.observed
	switch {
	case o.function() == "" || !o.Address.Valid || o.repeats() || pf.role == crash.Inferred:
		return check{}
	case o.frame.Logged().Offset.Valid:
		return cand.checkOffset(pf)
	}
	address, known := cand.lookupAddress(pf), false
	holder := cand.symbolAt(address)
	for _, outer := range o.inlineRun() {
		name := outer.function()
		if names.Same(holder.Name, name) {
			return check{points: 1}
		}
		for _, symbol := range cand.symbolsNamed(name) {
			if symbol.Covers(address) || symbol.Address == cand.Arch().CodeAddress(pf.address) {
				return check{points: 1}
			}
			known = known || symbol.Size > 0
		}
	}
	// Tools spell scopes differently, and on Android a name with no offset may be the nearest export's.
	if !known || names.Unqualified(holder.Name) == names.Unqualified(o.function()) || o.Basis == crash.AndroidPC || cand.mayBeNearestExport(o) {
		return check{}
	}
	// With debug data the name may be an inlined function's, and a stripped file may lack the overload that is meant.
	excused := o.frame.HasLoggedLine() || o.below != nil && o.below.repeats() || holder.Name == "" && cand.Contents() == crash.HasExports
	return check{misfit: message.OtherFunction, args: message.Args{message.Function: names.Short(o.frame.Logged().Function)}, excused: excused}
}

// checkOffset asks that "name+104" lie 104 bytes into a function of that name.
func (cand *candidate) checkOffset(pf *placedFrame) check {
	o := pf.observed
	offset := o.frame.Logged().Offset.Value
	if offset > pf.address {
		return check{}
	}
	startsRight := func(symbol object.Symbol) bool {
		// Android 9 and 10 look names up at the pc that they print, even where that is not the file address.
		return cand.isOffsetFrom(symbol, pf.address, offset) || o.Basis == crash.AndroidPC && cand.isOffsetFrom(symbol, o.Address.Value, offset)
	}
	// The function at the address is asked first, since a search by name reads every name.
	holder := cand.symbolAt(cand.lookupAddress(pf))
	if startsRight(holder) && names.Same(holder.Name, o.function()) || slices.ContainsFunc(cand.symbolsNamed(o.function()), startsRight) {
		pf.proved = true
		return check{points: 1}
	}
	switch symbols := cand.symbolsNamed(o.function()); {
	case holder.Name != "" && startsRight(holder):
		return check{} // an alias, or another spelling
	case len(symbols) == 0 && cand.mayBeNearestExport(o):
		return check{} // an export's name need not be its function's
	case len(symbols) == 0 && (holder.Name == "" || o.isDart()):
		return check{}
	case holder.Name == "" && cand.Contents() == crash.HasExports && !slices.ContainsFunc(symbols, func(symbol object.Symbol) bool { return symbol.Name == o.function() }):
		return check{} // a stripped file may lack the overload that is meant
	}
	// lldb measures from the start of an inlined function.
	return check{misfit: message.OtherFunction, args: message.Args{message.Function: names.Short(o.frame.Logged().Function)}, excused: o.frame.HasLoggedLine()}
}

func (c *code) isOffsetFrom(symbol object.Symbol, address, offset uint64) bool {
	difference := address - offset - symbol.Address
	// Tools differ on whether the Thumb bit is in the address, the offset or neither.
	return difference == 0 || c.Arch() == arch.ARM && difference+1 <= 2
}

// callsFit reports whether every address is in code and every caller's at a call. It reads no symbols.
func (cand *candidate) callsFit() bool {
	return !slices.ContainsFunc(cand.placed, func(pf *placedFrame) bool {
		return pf.isPlaced() && (!cand.InCode(cand.lookupAddress(pf)) || cand.isCaller(pf) && cand.lacksCall(pf.address, pf.role))
	})
}

func (c *code) lacksCall(address uint64, role crash.FrameRole) bool {
	calls, ok := c.callsAt(address, role)
	return ok && len(calls) == 0
}
