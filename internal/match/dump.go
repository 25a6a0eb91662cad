package match

import (
	"epitaph/internal/crash"
	"epitaph/internal/library"
	"epitaph/internal/message"
	"epitaph/internal/object"
)

// compareWithDump holds a library against what a dump has of a module.
func (g *group) compareWithDump(c *code) object.Comparison {
	if g.process.Dump == nil || !g.Start.Valid {
		return object.Comparison{}
	}
	return c.CompareLoaded(g.process.Dump.Memory, g.Start.Value)
}

// weighDump refuses a candidate that differs from a dump's bytes, and lets those speak for one that does not.
func (cand *candidate) weighDump(g *group) {
	switch found := g.compareWithDump(cand.code); {
	case found.Different > 0:
		cand.against = message.DumpHasOtherBytes.With(message.Args{message.File: cand.file.Name, message.Module: g.Key})
	case found.Same > 0:
		cand.sameBytes = true
	}
}

// sameAsDumped returns the files that only their bytes show to be a dump's module, since they have been renamed.
func (m *matcher) sameAsDumped(g *group) (files []*library.File) {
	if g.process.Dump == nil || !g.ID.IsZero() || g.Owner != "" {
		return nil
	}
	for _, u := range m.listGuesses() {
		if g.hasOtherABI(u.file) {
			continue
		}
		if found := g.compareWithDump(m.code(u.file)); found.Same > 0 && found.Different == 0 {
			files = append(files, u.file)
		}
	}
	return files
}

// Calls lends an unwinder the checks that matching makes of a caller's address. The zero value is not ready.
type Calls map[*library.Library]*code

// CheckCall implements library.CallChecker.
func (all Calls) CheckCall(l *library.Library, returnAddress uint64, to library.Callee) library.CallVerdict {
	if all[l] == nil {
		all[l] = newCode(l)
	}
	c := all[l]
	if !c.InCode(c.Arch().StepBack(returnAddress)) {
		return library.NoCall
	}
	calls, ok := c.callsAt(returnAddress, crash.Return)
	switch {
	case !ok:
		return library.UnreadCall
	case len(calls) == 0:
		return library.NoCall
	}
	_, inStub := c.StubTarget(to.Address)
	if !to.Elsewhere && (!to.Here || inStub) {
		return library.PossibleCall
	}
	best := c.anyLeadsTo(calls, callee{address: to.Address, elsewhere: to.Elsewhere, isNext: true})
	return [...]library.CallVerdict{no: library.OtherCallee, unknown: library.PossibleCall, yes: library.ProvenCall}[best]
}
