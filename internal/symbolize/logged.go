package symbolize

import (
	"slices"

	"epitaph/internal/crash"
	"epitaph/internal/message"
)

// withholdLogged applies a scope to the lines and inlined calls that a log has itself, as a sanitizer's or a debugger's does.
func withholdLogged(c *crash.Crash, scope crash.Scope, covered map[string]bool) {
	for i := range c.Stacks {
		frames := c.Stacks[i].Frames
		if scope.NamesOnly && nameInlinedAsOutermost(frames) {
			c.Log = ""
		}
		for i := range frames {
			f := &frames[i]
			if f.Text != "" || !f.HasLoggedLine() && len(f.Printed) < 2 || covered[f.Library] && !scope.NamesOnly {
				continue
			}
			c.Log, f.Printed = "", nameOnly(f.Printed)
			if !covered[f.Library] {
				f.Printed = nil
			}
			if f.Depth() == crash.TellsNothing {
				f.Locations = slices.Clone(f.Printed)
			}
			if f.Status == crash.Resolved {
				f.Status, f.Reason = crash.NameOnly, message.AnswerNamesOnly.Say()
			}
		}
	}
}

// nameOnly returns of an inline chain the function that holds it.
func nameOnly(chain []crash.Location) []crash.Location {
	if len(chain) == 0 {
		return nil
	}
	outermost := chain[len(chain)-1]
	return []crash.Location{{Function: outermost.Function, Symbol: outermost.Symbol, Offset: outermost.Offset, From: outermost.From}}
}

// nameInlinedAsOutermost hides the inlined calls that a log prints as frames of their own. The
// frames stay, so that the answer still pairs with the log. It reports whether there were any.
func nameInlinedAsOutermost(frames []crash.Frame) (found bool) {
	// In a stack with no address at all, a frame that lacks one need not be inlined.
	if !slices.ContainsFunc(frames, func(f crash.Frame) bool { return f.Address.Valid }) {
		return false
	}
	var outermost *crash.Frame
	for i := len(frames) - 1; i >= 0; i-- {
		f := &frames[i]
		if outermost == nil || f.Text != "" || !f.IsInlinedInto(outermost) {
			outermost = f
			continue
		}
		found = found || f.LoggedName() != outermost.LoggedName()
		f.Printed, f.Locations = nil, nameOnly(outermost.Locations)
		if f.Address.Valid {
			f.Printed = nameOnly(outermost.Printed)
		} else {
			f.Locations = nil // only its name could pair it, and that would differ
		}
		f.Status, f.Reason = crash.NameOnly, message.AnswerNamesOnly.Say()
		if f.Address.Valid && !outermost.Address.Valid { // gdb gives the address to the innermost, which ends the run
			outermost = f
		}
	}
	return found
}
