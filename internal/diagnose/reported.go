package diagnose

import (
	"slices"

	"epitaph/internal/blame"
	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/platform"
)

// weighReported returns an export's finding if that tells more than our own. Its
// maker may have had the registers that redaction took out, or the library's code.
func weighReported(c *crash.Crash, own crash.Finding) crash.Finding {
	reported := c.Reported
	if reported == nil || !reported.IsSpecific() {
		return own
	}
	isSame := reported.Kind == own.Kind && (reported.Message.Key == own.Message.Key || own.Message.Key != message.Abort.Text())
	// A redacted use after free looks like a plain abort. Only the code can overturn its finding.
	isOverturned := !reported.IsOnlySource || len(c.Instructions) > 0 && !platform.FaultOf(c).Is(platform.Abort)
	if isSame && reported.Message.IsQuotation() || !reported.TellsMore(&own) && (isSame || isOverturned) {
		return own
	}
	if reported.Kind == own.Kind && reported.Message.IsQuotation() && blame.SpotIn(own.Message).Place != "" {
		// A quotation cannot take in the line that is known now.
		own.Evidence = append([]message.Message{reported.Message}, own.Evidence...)
		return own
	}
	places := renaming{}
	for f := range c.Frames {
		if f.Reported != nil && f.Reported.Copy != nil {
			then := blame.SpotOf(f.Reported.Copy)
			places[then] = append(places[then], f)
		}
	}
	finding := reported.Finding
	finding.Message, finding.Evidence = places.rename(places.placeAs(&finding, &own)), nil
	for _, evidence := range reported.Evidence {
		finding.Evidence = append(finding.Evidence, places.rename(evidence))
	}
	finding.Evidence = append(finding.Evidence, message.FoundByReport.With(message.Args{message.File: reported.Source}))
	return finding
}

// renaming has, by what a report called each place, the crash's frames that are there.
type renaming map[blame.Spot][]*crash.Frame

// rename returns m with "libfoo.so+0x1a48" turned into the function and line that are known now.
func (r renaming) rename(m message.Message) message.Message {
	if now, ok := r.now(blame.SpotIn(m)); ok {
		m = m.With(now.Args())
	}
	if now, ok := r.now(blame.Spot{Function: m.Arg(message.OtherFunc)}); ok {
		m = m.With(message.Args{message.OtherFunc: now.Function})
	}
	return m
}

// placeAs returns the reported sentence with the place that our own finding names,
// if the report could only name that frame's module, or no place for the same cause.
func (r renaming) placeAs(reported, own *crash.Finding) message.Message {
	then, now := blame.SpotIn(reported.Message), blame.SpotIn(own.Message)
	isThere := slices.ContainsFunc(r[then], func(f *crash.Frame) bool { return blame.SpotOf(f) == now })
	if now.Place == "" || then.Place != "" || reported.Message.IsQuotation() || !isThere && (then.Function != "" || reported.Kind != own.Kind) {
		return reported.Message
	}
	return reported.Message.With(now.Args())
}

// now fails where the report had one name for places that now differ.
func (r renaming) now(then blame.Spot) (now blame.Spot, ok bool) {
	frames := r[then]
	if then.Function == "" || len(frames) == 0 || frames[0].Depth() == crash.TellsNothing {
		return now, false
	}
	now = blame.SpotOf(frames[0])
	return now, now.Function != "" && !slices.ContainsFunc(frames, func(f *crash.Frame) bool { return blame.SpotOf(f) != now })
}
