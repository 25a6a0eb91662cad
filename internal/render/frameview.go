package render

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/names"
	"epitaph/internal/notation"
)

// frameCaption names a frame that has no function: "libgeo.so+0x33c88".
func frameCaption(ctx context.Context, frame *crash.Frame) string {
	module, address := moduleCaption(frame), cmp.Or(frame.Kernel.Corrected, frame.Address)
	joint := "+"
	switch {
	case module == "" || !address.Valid || address.Negative:
		joint = ""
	case frame.ModuleAndOrigin() != frame.Module:
		module += strings.TrimPrefix(frame.ModuleAndOrigin(), frame.Module)
	case frame.Basis == crash.Absolute || frame.Basis == crash.Bare:
		return cmp.Or(frame.Text, message.Label(ctx, "label.module-at", module, address))
	}
	return cmp.Or(frame.Text, module+joint+address.String(), message.Label(ctx, "label.unknown"))
}

// locationCaption is a function's short name, with the offset where there is no line and in a kernel.
func locationCaption(ctx context.Context, frame *crash.Frame, location crash.Location) string {
	switch {
	case location.Function == "":
		return frameCaption(ctx, frame)
	case location.Line > 0 && frame.Basis != crash.EntryRelative, notation.IsIdleOffset(frame, location.Offset):
		return names.Short(location.Function)
	}
	return names.Short(location.Function) + prefixed("+", location.Offset.String())
}

// moduleCaption prefers the library's key, which tells apart the libraries of one APK.
func moduleCaption(frame *crash.Frame) string {
	if frame.Library == crash.Unnamed {
		return frame.Path
	}
	if isJava(frame) {
		return frame.Module
	}
	return cmp.Or(message.ReadableKey(crash.NameOfKey(frame.Library)), frame.Module, frame.Path)
}

// longPlace is "/src/ring.h:7:12".
func longPlace(location crash.Location) string {
	if location.Line == 0 {
		return location.File
	}
	return fmt.Sprintf("%s:%d%s", location.File, location.Line, prefixed(":", positive(location.Column)))
}

// rowStyle says how a frame stands in its stack.
type rowStyle struct {
	lead       bool // it is the first of the user's own code
	withReason bool
	inSight    bool // nothing has to be opened to see it
}

// maxSpoken is how much of a text a screen reader is given as the name of its Copy button.
const maxSpoken = 80

// frameTag is a word beside a frame. A warning says that the answer may be wrong, or is absent.
type frameTag struct {
	text    string
	warning bool
	// isDoubt marks a tag that no view may leave out: a warning, or that the answer was not worked out or checked here.
	isDoubt bool
}

// frameTags says how far a frame's answer can be trusted.
func frameTags(ctx context.Context, frame *crash.Frame) []frameTag {
	var tags []frameTag
	add := func(applies bool, text string, warning bool) {
		if applies {
			tags = append(tags, frameTag{text, warning, true})
		}
	}
	var origin crash.Origin
	named := len(frame.Locations) > 0
	if named {
		origin = frame.Locations[0].From
	}
	add(frame.Status != crash.Resolved && frame.Text == "" && !isJava(frame) || hasJavaDoubt(frame), Caption(ctx, "status", frame.Status), frame.Owner == "" && frame.Status != crash.NoModule)
	if len(tags) > 0 { // That somebody else's frame has no line is plain to see.
		tags[0].isDoubt = tags[0].warning || frame.Status == crash.Mismatch
	}
	from := originCaption(ctx, frame)
	add(from != "", from, false)
	add(frame.FoundBy == crash.ByScan, message.Label(ctx, "label.guess"), true)
	add(frame.Match == crash.Forced, Caption(ctx, "match", crash.Forced), true)
	add(frame.Match == crash.ByName && named && origin != crash.FromLog, message.Label(ctx, "label.unchecked"), true)
	add(frame.BaseFrom == crash.BaseInferred, message.Label(ctx, "label.inferred-address"), false)
	add(len(frame.Folded) > 0, message.Label(ctx, "label.other-functions", len(frame.Folded)), true)
	return tags
}

// originCaption says where a frame's names are from, if they were not looked up here.
func originCaption(ctx context.Context, frame *crash.Frame) string {
	switch {
	case len(frame.Locations) == 0:
	case frame.Locations[0].From == crash.FromLog && !isJava(frame):
		return Caption(ctx, "base", crash.BaseFromLog)
	case frame.Locations[0].From == crash.FromReport:
		return message.Label(ctx, "label.from-report")
	}
	return ""
}

func frameFacts(ctx context.Context, frame *crash.Frame) []fact {
	return []fact{
		{"label.same-code-as", strings.Join(frame.Folded, "\n")},
		{"label.module", cmp.Or(frame.Path, frame.Module)},
		{"label.build-id", frame.ID.Build},
		{"label.in-the-log", loggedCaption(frame)},
		{"label.kernel-entry", frame.Entry},
		{"label.found-by", Caption(ctx, "found", frame.FoundBy)},
		{"label.looked-up", frame.FileAddress.String()},
		{"label.load-address", Dotted(frame.Base.String(), Caption(ctx, "base", frame.BaseFrom))},
		{"label.status", Dotted(Caption(ctx, "status", frame.Status), Caption(ctx, "match", frame.Match))},
	}
}

// inlineReasons marks the frames whose reason stands in the list, and not only in
// their details: the first to have each reason, unless it is a system frame with a name.
func inlineReasons(stack *crash.Stack) []bool {
	inline := make([]bool, len(stack.Frames))
	said := map[[2]string]bool{}
	for i, frame := range stack.Frames {
		reason := [2]string{frame.Library, string(frame.Reason.Key)}
		if !frame.Reason.IsZero() && (frame.Text == "" && !isJava(&frame) || hasJavaDoubt(&frame)) && frame.Status != crash.Generated && !said[reason] && (frame.Owner == "" || len(frame.Locations) == 0) {
			inline[i], said[reason] = true, true
		}
	}
	return inline
}
