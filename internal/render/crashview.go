package render

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"epitaph/internal/blame"
	"epitaph/internal/crash"
	"epitaph/internal/group"
	"epitaph/internal/message"
	"epitaph/internal/names"
)

// crashView is one crash, arranged for the templ components.
type crashView struct {
	*crash.Crash
	index     int
	frames    int
	libraries []crash.Library // those that this crash names
	locks     blame.Locks
	// stackIDs has the id of the element that shows each stack.
	stackIDs map[*crash.Stack]string

	controls *Controls // nil in a saved report, which has no script
	// In a saved report, shown is what came before, and isLater marks a crash that is not the first of its group.
	shown   *repeats
	isLater bool
}

// Controls is what the buttons and forms in a crash need.
type Controls struct {
	// Identity stands for the crash from one rendering to the next.
	Identity    string
	Parts       *Parts
	Choices     []Choice
	SymbolFiles []string
	ContentsOf  func(file string) crash.Contents
	// HasSources and HasFolder say what kinds of input were added.
	HasSources, HasFolder bool
	// Occurrences stands under the cause.
	Occurrences templ.Component
}

// Crash returns the article about one crash of a report.
func Crash(r *crash.Report, index int, controls *Controls) templ.Component {
	return crashArticle(viewOf(r, index, controls))
}

func viewOf(r *crash.Report, index int, controls *Controls) crashView {
	c := r.Crashes[index].Whole()
	v := crashView{Crash: c, index: index, libraries: LibrariesOf(c, r), locks: blame.LocksOf(c), stackIDs: map[*crash.Stack]string{}, controls: controls}
	prefix := v.id("stack")
	if controls != nil {
		prefix = ElementID("stack", controls.Identity)
	}
	for n, set := range group.EqualStacks(c) {
		for _, i := range set {
			v.stackIDs[&c.Stacks[i]] = fmt.Sprint(prefix, "-", n)
			v.frames += len(c.Stacks[i].Frames)
		}
	}
	return v
}

func savedView(r *crash.Report, index int, shown *repeats, isLater bool) crashView {
	v := viewOf(r, index, nil)
	v.shown, v.isLater = shown, isLater
	return v
}

// stackSets sorts the stacks, equal ones together, into those that explain the crash and the other threads.
func (v crashView) stackSets() (main, others [][]*crash.Stack) {
	crashed := v.CrashedStack()
	for _, indexes := range group.EqualStacks(v.Crash) {
		var set []*crash.Stack
		for _, i := range indexes {
			set = append(set, &v.Stacks[i])
		}
		switch at := slices.Index(set, crashed); {
		case at >= 0:
			set[0], set[at] = set[at], set[0]
			main = slices.Insert(main, 0, set)
		case set[0].Crashed || set[0].Role != "":
			main = append(main, set)
		default:
			others = append(others, set)
		}
	}
	return main, others
}

func stackCount(sets [][]*crash.Stack) int { return len(slices.Concat(sets...)) }

// othersCaption counts the stacks beside the crashed one, which on an Ascend device are cores.
func othersCaption(ctx context.Context, crashed *crash.Stack, count int) string {
	if crashed != nil && crashed.Core != nil {
		return message.Label(ctx, "label.other-cores", count)
	}
	return message.Label(ctx, "label.other-threads", count)
}

// isBlank reports whether a stack has nothing to show, not even a name.
func isBlank(s *crash.Stack) bool {
	return len(s.Frames)+len(s.Waits) == 0 && s.Title+s.Number+s.State == "" && s.TID == 0 && s.Thrown == nil && s.Core == nil
}

// Heading names the cause in a few words.
func Heading(ctx context.Context, c *crash.Crash) string {
	if len(c.Findings) == 0 {
		return cmp.Or(c.Signal, kindCaption(ctx, c))
	}
	return cmp.Or(c.Findings[0].Title.In(ctx), c.Findings[0].Message.In(ctx))
}

// crashTraits says where and when it happened: "arm64 · Android 14 · org.fernway.atlas".
func crashTraits(c *crash.Crash) string {
	return Dotted(c.Release, string(c.ABI), group.SystemOf(c), c.Device, c.Process, c.Time)
}

// fact is one row of a list of details. An empty value is not shown.
type fact struct {
	label message.Key
	value string
}

func crashFacts(c *crash.Crash) []fact {
	return []fact{
		{"label.signal", Dotted(c.Signal, c.SignalCode)},
		{"label.fault-address", c.FaultAddress.String()},
		{"label.diagnosis", strings.Join(c.Causes, "\n")},
		{"label.graph-node", c.Node},
		{"label.process", c.Process},
		{"label.process-id", positive(c.PID)},
		{"label.command-line", c.CommandLine},
		{"label.app-version", c.AppVersion},
		{"label.annotations", annotations(c)},
		{"label.fingerprint", c.Fingerprint},
		{"label.time", c.Time},
		{"label.signature", c.Signature},
		{"label.read-from", c.Source + prefixed(":", positive(c.Line))},
		{"label.read-as", c.Dialect},
	}
}

func annotations(c *crash.Crash) string {
	var lines []string
	for _, a := range c.Annotations {
		lines = append(lines, a.String())
	}
	return strings.Join(lines, "\n")
}

func groupFacts(group crash.Group) []fact {
	return []fact{
		{"label.devices", strings.Join(group.Devices, ", ")},
		{"label.systems", strings.Join(group.OSVersions, ", ")},
		{"label.builds", strings.Join(group.Builds, ", ")},
		{"label.first", group.First},
		{"label.last", group.Last},
	}
}

// ownPlace returns the first frame of the user's own code, and in it the innermost
// location that the user wrote. The frame is nil if there is none.
func ownPlace(c *crash.Crash) (*crash.Frame, crash.Location) {
	stack := blame.Stack(c)
	if stack == nil {
		return nil, crash.Location{}
	}
	lead := blame.Lead(stack)
	if lead < 0 {
		return nil, crash.Location{}
	}
	return &stack.Frames[lead], blame.Location(stack.Frames[lead].Chain())
}

// claimNames reports whether the main finding names this place already, so that repeating it would add nothing.
func claimNames(c *crash.Crash, frame *crash.Frame) bool {
	doubted := len(frame.Chain()) > 0 && (!frame.Match.IsChecked() || len(frame.Folded) > 0)
	return len(c.Findings) > 0 && !doubted && blame.SpotIn(c.Findings[0].Message) == blame.SpotOf(frame)
}

// GroupLabel names the place that a group's crashes share.
func GroupLabel(ctx context.Context, c *crash.Crash) string {
	frame, location := ownPlace(c)
	if stack := blame.Stack(c); frame == nil {
		if frame = blame.Frame(stack); frame != nil && len(frame.Locations) > 0 {
			location = frame.Locations[0]
		}
	}
	switch {
	case location.Function != "":
		return names.Clip(names.Bare(location.Function))
	case frame != nil:
		return frameCaption(ctx, frame)
	}
	return Heading(ctx, c)
}

// stackPlace names where a thread stands, for its one line in the list.
func stackPlace(ctx context.Context, stack *crash.Stack) string {
	frame := blame.Frame(stack)
	if frame == nil {
		return ""
	}
	return names.Clip(cmp.Or(names.Bare(blame.Location(frame.Chain()).Function), frameCaption(ctx, frame)))
}

func stackCaption(ctx context.Context, stack *crash.Stack) string {
	switch {
	case stack.Core != nil:
		return message.Label(ctx, "label.ai-core", stack.Core.Name())
	case stack.Role != "" && stack.Thrown != nil:
		return thrownCaption(ctx, stack)
	case stack.Role != "":
		return cmp.Or(message.In(ctx).Translate(message.StackTitles, stack.Title), Caption(ctx, "role", stack.Role))
	case stack.Number != "" && (stack.Title == "" || stack.Title == "Thread "+stack.Number):
		return message.Label(ctx, "label.thread-number", stack.Number)
	case stack.Number != "" && !strings.HasPrefix(strings.ToLower(stack.Title), "thread "):
		return message.Label(ctx, "label.thread-number-named", stack.Number, stack.Title)
	case stack.Title == "" && stack.TID == 0:
		return message.Label(ctx, "label.stack")
	case stack.Title == "":
		return message.Label(ctx, "label.thread-number", stack.TID)
	case strings.HasPrefix(strings.ToLower(stack.Title), "thread "):
		return message.In(ctx).Translate(message.StackTitles, stack.Title)
	}
	return message.Label(ctx, "label.thread-named", stack.Title)
}

// id names an element so that the page can keep it open from one rendering to the next.
// A saved report holds many crashes, so there it is made from the crash as well.
func (v crashView) id(name string) string {
	if v.controls != nil {
		return ElementID("part", name)
	}
	return ElementID("part", fmt.Sprint(v.index, name))
}
