package diagnose

import (
	"cmp"
	"slices"

	"epitaph/internal/arch"
	"epitaph/internal/blame"
	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/platform"
	"epitaph/internal/variables"
)

// nameCulprit puts the source's words for the bad pointer or divisor into a finding. Where there are none, it stays as it is.
func (s *scene) nameCulprit(f *crash.Finding, reader *variables.Reader) {
	if s.site == nil || s.wasSent() {
		return
	}
	site := variables.Site{Crash: s.crash, Stack: s.stack, Frame: s.top}
	a, hasAccess := s.faultingAccess()
	address := cmp.Or(a.address, s.fault)
	switch {
	case f.Kind == kindNullDereference:
		s.nameNull(f, reader.Pointer(site, a.Operand, address), a, message.Message{})
		if f.Expression == "" {
			s.namePassedNull(f, reader, site)
		}
	case f.Kind == kindDivisionByZero && s.code != nil && s.code.current.Divides:
		// A divisor in memory may be -1, unless the log shows it.
		if f.Message.Key == message.DivisionByZero.Text() || s.code.current.Divisor == "" {
			s.addCulprit(f, reader.Divisor(site, s.code.current.Divisor), message.DividedBy.Say())
		}
	case f.Kind == kindBadJump:
		s.addCulprit(f, s.jumpCulprit(reader, site), message.CalledThrough.Say())
	case hasAccess && isAboutAccess(f) && s.Is(platform.BadAccess, platform.BusError):
		c := reader.Pointer(site, a.Operand, address)
		if !c.IsIndexed {
			s.addCulprit(f, c, message.WentThrough.With(message.Args{message.Value: c.Value, message.Field: c.Field}))
			return
		}
		s.addCulprit(f, c, message.WasElementOf.Say())
		f.Expression = "" // the index may be what is bad
	}
}

// isAboutAccess knows the wordings that have a blank for the pointer.
func isAboutAccess(f *crash.Finding) bool {
	return slices.ContainsFunc([]message.Finding{
		message.BadAccess, message.UnmappedAccess, message.ForbiddenAccess, message.ProtectionFault, message.BusError, message.Misaligned,
		message.UseAfterFree, message.LikelyUseAfterFree, message.BufferOverflow, message.LikelyBufferOverflow, message.TagMismatch,
	}, func(wording message.Finding) bool { return wording.Text() == f.Message.Key })
}

func (s *scene) addCulprit(f *crash.Finding, c variables.Culprit, sentence message.Message) {
	if c.Expression == "" {
		return
	}
	sentence = sentence.With(message.Args{message.Culprit: subject(c, blame.SpotIn(f.Message))})
	f.Expression, f.Message = c.Expression, f.Message.With(message.Args{message.Culprit: sentence})
}

// subject words a culprit, for a sentence about a place.
func subject(c variables.Culprit, about blame.Spot) message.Message {
	args := message.Args{message.Expression: c.Expression}
	if scope := spotOfScope(c); scope.Function != about.Function {
		args[message.Function], args[message.Place] = scope.Function, scope.Place
	}
	return [...]message.Key{variables.Itself: message.TheExpression, variables.Inside: message.PointerInside, variables.Vtable: message.VtableOf}[c.Role].With(args)
}

func spotOfScope(c variables.Culprit) blame.Spot {
	return blame.SpotAmong([]crash.Location{c.Scope}, "")
}

func wasNull(c variables.Culprit, about blame.Spot, when message.Message) message.Message {
	clause, args := message.WasNull, message.Args{message.Culprit: subject(c, about), message.Term: when}
	switch {
	case !c.Value.Valid:
		clause = message.WasLikelyNull
	case c.Value.Value != 0:
		clause, args[message.Value] = message.WasNearNull, c.Value
	}
	return clause.With(args)
}

func whenFollowed(c variables.Culprit, access crash.Access) message.Message {
	field, element := message.WhenFieldRead, message.WhenElementRead
	if access == crash.Write {
		field, element = message.WhenFieldWritten, message.WhenElementWritten
	}
	switch {
	case c.Field != "":
		return field.With(message.Args{message.Field: c.Field})
	case c.ReadsVtable:
		return message.WhenVtableRead.Say()
	case c.IsIndexed:
		return element.Say()
	}
	return message.Message{}
}

// nameNull takes a zero when to word that from the access.
func (s *scene) nameNull(f *crash.Finding, c variables.Culprit, a access, when message.Message) {
	if c.Expression == "" {
		return
	}
	wording, about := message.NamedNull, blame.SpotIn(f.Message)
	if key := f.Message.Key; key == message.LikelyNullAccess.Text() || key == message.LikelyNullDereference.Text() {
		wording = message.LikelyNamedNull
	}
	if key := f.Message.Key; key == message.NullAccess.Text() || key == message.LikelyNullAccess.Text() {
		f.Evidence = slices.Insert(f.Evidence, 0, message.AccessedThrough.With(s.accessArgs(a)))
	}
	if c.Field != "" { // it is no longer a guess
		f.Evidence = slices.DeleteFunc(f.Evidence, func(m message.Message) bool { return m.Key == message.FieldOfNull })
	}
	args := about.Args()
	args[message.OtherFunc], args[message.Culprit] = f.Message.Args[message.OtherFunc], wasNull(c, about, when.Or(whenFollowed(c, a.Access)))
	if args[message.OtherFunc] == nil {
		delete(args, message.OtherFunc)
	}
	f.Expression, f.Message = c.Expression, wording.Text().With(args)
	switch {
	case c.Role == variables.Vtable:
		f.Next = message.CheckTheObject.Say()
	case c.Role == variables.Inside:
		f.Next = message.CheckTheStorage.Say()
	case c.Caller != nil:
		caller := spotOfScope(*c.Caller)
		passed := message.PassedBy.With(caller.Args())
		if c.Caller.Expression != "" {
			passed = passed.With(message.Args{message.Culprit: wasNull(*c.Caller, caller, message.Message{})})
		}
		f.Evidence = slices.Insert(f.Evidence, 0, passed)
		if c.Expression == "this" || c.Caller.Expression != "" {
			f.Next = message.CheckTheCaller.With(caller.Args())
		}
	}
}

// maxLibraryDepth is how many frames of the C library may lie above the call.
const maxLibraryDepth = 2

// namePassedNull covers a fault in a function such as strlen, whose code is seldom at hand.
func (s *scene) namePassedNull(f *crash.Finding, reader *variables.Reader, site variables.Site) {
	for site.Frame = s.top + 1; site.Frame < min(len(s.stack.Frames), s.top+1+maxLibraryDepth) && !s.stack.Frames[site.Frame-1].Kind.IsOwn(); site.Frame++ {
		// A library's call to itself says nothing of the user's code, and its debug data is dear to read.
		if caller := &s.stack.Frames[site.Frame]; !caller.Kind.IsOwn() && caller.Place.Module == s.stack.Frames[site.Frame-1].Place.Module {
			continue
		}
		if c, function := reader.Passed(site); function != "" {
			a, _ := s.faultingAccess()
			s.nameNull(f, c, a, message.WhenPassed.With(message.Args{message.Function: function}))
			return
		}
	}
}

func (s *scene) jumpCulprit(reader *variables.Reader, site variables.Site) variables.Culprit {
	if s.jumpEvidence().IsZero() {
		if s.code == nil {
			return variables.Culprit{}
		}
		return reader.Branch(site, s.code.current, s.register(s.code.current.Via).Value)
	}
	caller := s.stack.Linked
	if next := s.top + 1; next < len(s.stack.Frames) && (s.abi.IsX86() || s.stack.Frames[next].IsAt(s.stack.LinkRegister(s.abi), arch.MaxStepBack)) {
		caller = &s.stack.Frames[next]
	}
	// Without the registers, nothing tells a call from a tail call after it.
	if caller == nil || !s.register("pc").Valid {
		return variables.Culprit{}
	}
	return reader.Target(site, caller, s.registers, s.pc.Value)
}
