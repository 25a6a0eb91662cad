package match

import (
	"slices"
	"strconv"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/platform"
)

// process is one crash while it is matched.
type process struct {
	*crash.Crash
	android       int // the major version, or 0 if it is not known
	observed      []*observedFrame
	groups        []*group
	searchedPages int // for load addresses
	// atLimit is set if such a search was left out for its size.
	atLimit   bool
	frameless []*group // of the modules that no frame is in
}

// observedFrame is a frame with its neighbours, before any file is looked at.
type observedFrame struct {
	crash.Place
	frame *crash.Frame
	role  crash.FrameRole // the frame's, but while the other step is tried
	above *observedFrame  // the frame that this one called
	below *observedFrame
	// faulted marks the frame that raised the signal, and last one with nothing but garbage below it.
	faulted, last bool

	group  *group
	placed *placedFrame // in the accepted library
}

func newProcess(c *crash.Crash) *process {
	p := &process{Crash: c}
	if c.OS == platform.Android {
		major, _, _ := strings.Cut(c.OSVersion, ".")
		p.android, _ = strconv.Atoi(major)
	}
	for i := range c.Stacks {
		p.addStack(&c.Stacks[i])
	}
	if stack := c.CrashedStack(); stack != nil && stack.Linked != nil {
		p.observed = append(p.observed, &observedFrame{Place: stack.Linked.Place, frame: stack.Linked, role: stack.Linked.Role})
	}
	for _, o := range slices.Backward(p.observed) {
		o.last = o.below == nil || o.below.last && o.below.Fileless && o.below.frame.Text == "" && o.below.function() == ""
	}
	p.formGroups()
	return p
}

func (p *process) addStack(stack *crash.Stack) {
	var above *observedFrame
	for i := range stack.Frames {
		frame := &stack.Frames[i]
		o := &observedFrame{Place: frame.Place, frame: frame, role: frame.Role, above: above, faulted: i == 0 && stack.Crashed && frame.Role == crash.Exact}
		if above != nil {
			above.below = o
		}
		// The link register is the first caller's absolute address, if it is at the same place in its page.
		if i == 1 && o.IsRelative() && !o.Absolute.Valid {
			lr := stack.LinkRegister(p.Arch)
			o.Absolute = crash.Known(lr.Value-(lr.Value-frame.Address.Value)%arch.PageSize, frame.IsAt(lr, arch.MaxStepBack))
		}
		p.observed, above = append(p.observed, o), o
	}
}

func (p *process) formGroups() {
	groups := make(map[*crash.Module]*group, len(p.Modules))
	for _, m := range p.Modules {
		groups[m] = &group{Module: m, process: p}
	}
	for _, o := range p.observed {
		if o.Module != nil {
			groups[o.Module].add(o)
		}
	}
	for _, m := range p.Modules {
		if g := groups[m]; len(g.observed) > 0 {
			p.groups = append(p.groups, g)
		} else {
			p.frameless = append(p.frameless, g)
		}
	}
}

// function returns the log's name for the frame.
func (o *observedFrame) function() string { return o.frame.LoggedName() }

func (o *observedFrame) isDart() bool { return o.Module != nil && o.Module.Language == crash.Dart }

func (o *observedFrame) repeats() bool { return o.above != nil && o.frame.Repeats(o.above.frame) }

// inlineRun returns a named frame and those that the log prints for the same address.
func (o *observedFrame) inlineRun() (run []*observedFrame) {
	for next := o; o.function() != "" && len(run) < maxInlineDepth; next = next.below {
		run = append(run, next)
		if next.below == nil || !next.frame.IsInlinedInto(next.below.frame) {
			break
		}
	}
	return run
}
