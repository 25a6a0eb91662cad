package export

import (
	"context"
	"fmt"
	"io"
	"slices"

	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/notation"
	"epitaph/internal/platform"
	"epitaph/internal/render"
)

// Request is a message to the maker of a library, with that library's frames and no others.
// Epitaph reads it as a text export.
type Request struct {
	Library crash.Library
	Crashes []*crash.Crash
}

// NewRequest takes from a redacted report what concerns one of its libraries.
func NewRequest(redacted *crash.Report, library crash.Library, withOSVersion bool) Request {
	request := Request{Library: library}
	isTheirs := func(f crash.Frame) bool { return f.Library == library.Key }
	for _, c := range redacted.Crashes {
		c = c.Whole()
		cut := &crash.Crash{
			Dialect: c.Dialect, Kind: c.Kind, Signal: c.Signal, SignalCode: c.SignalCode, Access: c.Access,
			ABI: c.ABI, OS: c.OS, Device: c.Device, Fingerprint: c.Fingerprint,
		}
		if withOSVersion {
			cut.OSVersion = c.OSVersion
		}
		concerned := false
		for i, s := range c.Stacks {
			if theirs := slices.ContainsFunc(s.Frames, isTheirs); theirs || &c.Stacks[i] == c.CrashedStack() {
				cut.Stacks = append(cut.Stacks, crash.Stack{Crashed: s.Crashed, Role: s.Role, Core: s.Core, Frames: onlyTheirs(s.Frames, isTheirs)})
				concerned = concerned || theirs
			}
		}
		// A finding's sentence may name the sender's functions, and its title does not.
		for _, f := range c.Findings {
			if title := f.Title.WithTermsOnly(); !title.IsZero() {
				cut.Findings = append(cut.Findings, crash.Finding{Kind: f.Kind, Message: title, Title: title})
			}
		}
		if concerned {
			request.Crashes = append(request.Crashes, cut)
		}
	}
	return request
}

// onlyTheirs blanks the other frames, so that the rest keep their numbers. One stands for all those at the end.
func onlyTheirs(frames []crash.Frame, isTheirs func(crash.Frame) bool) []crash.Frame {
	kept, end := make([]crash.Frame, len(frames)), 0
	for i, f := range frames {
		kept[i] = crash.Frame{Text: crash.OmittedFrame, Answer: crash.Answer{Status: crash.NoModule}}
		if isTheirs(f) {
			f.Reason = message.Message{} // it tells the sender what to do
			kept[i], end = f, i+1
		}
	}
	return kept[:min(end+1, len(kept))]
}

// Write writes the message.
func (r Request) Write(ctx context.Context, w io.Writer) error {
	args := message.Args{message.Module: r.Library.Module, message.BuildID: r.Library.BuildID, message.OtherTerm: r.Library.IDKind.Term(), message.ABI: r.Library.ABI}
	sentence := message.RequestOpening
	if platform.IsArchive(r.Library.Module) {
		sentence = message.RequestInArchive
	}
	opening := notation.Printable(sentence.With(args).In(ctx))
	if _, err := fmt.Fprintf(w, "%s\n\n%s\n\n", opening, message.RequestHowTo.Say().In(ctx)); err != nil {
		return err
	}
	return render.Text(ctx, w, &crash.Report{Crashes: r.Crashes}, render.TextStyle{})
}
