// Package redact makes a copy of a report that holds only what an allowlist
// names. The list is the struct literals of this package: each value is built
// anew, field by field, so a field added to the model stays out until it is
// named here. docs/privacy.md says what is promised.
package redact

import (
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/group"
	"epitaph/internal/message"
)

// Report returns the redacted copy of r. Its frames resolve to the same lines as r's.
func Report(r *crash.Report, keep Keep) *crash.Report {
	copier := &copier{keep: keep, modules: newModuleNames(r, keep), packages: newPackageHider(r)}
	redacted := &crash.Report{Crashes: each(r.Crashes, func(c *crash.Crash) *crash.Crash { return copier.crash(c.Whole()).PackedAs(c) })}
	redacted.Groups = group.Crashes(redacted.Crashes)
	copier.hidden, copier.hidesRetraced = nil, false
	redacted.Libraries = each(copier.withoutMappings(r.Libraries), copier.library)
	if keep[Files] {
		redacted.Inputs = each(r.Inputs, copier.input)
	}
	return redacted
}

type copier struct {
	keep     Keep
	modules  *moduleNames
	packages *strings.Replacer
	// hidden is the Java and script names that were taken out of the current crash's frames.
	hidden map[string]bool
	// hidesRetraced is set if the current crash's text holds retraced names that are to stay out.
	hidesRetraced bool
}

func each[T any](list []T, copyOne func(T) T) []T {
	if len(list) == 0 {
		return nil
	}
	copies := make([]T, len(list))
	for i, item := range list {
		copies[i] = copyOne(item)
	}
	return copies
}

func (r *copier) crash(original *crash.Crash) *crash.Crash {
	detach := original.Detached
	if r.showsAddresses() {
		detach = original.Rebased // moved addresses would not agree with what is put back
	}
	c, keep := detach(), r.keep
	r.hidden, r.hidesRetraced = map[string]bool{}, !keep[Java] && hasRetracedText(c)
	copied := &crash.Crash{
		Dialect:    word(c.Dialect),
		Kind:       c.Kind,
		Signal:     word(c.Signal),
		SignalCode: word(c.SignalCode),
		Access:     c.Access,
		ABI:        arch.Arch(word(string(c.ABI))),
		OS:         word(c.OS),
		OSVersion:  version(c.OSVersion),
		Stacks:     each(c.Stacks, r.stack),

		Source:       when(keep[Files], c.Source),
		Release:      when(keep[Files], c.Release),
		Line:         when(keep[Files], c.Line),
		FaultAddress: when(keep[Registers], c.FaultAddress),
		Message:      when(keep[Message], c.Message),
		Causes:       when(keep[Message], c.Causes),
		Fingerprint:  when(keep[Device], c.Fingerprint),
		Device:       when(keep[Device], c.Device),
		Time:         when(keep[Time], c.Time),
		Process:      when(keep[Process], c.Process),
		AppVersion:   when(keep[Process], c.AppVersion),
		CommandLine:  when(keep[Process], c.CommandLine),
		PID:          when(keep[Process], c.PID),
		UID:          when(keep[Process], c.UID),
		Node:         when(keep[Process], c.Node),
		Annotations:  when(keep[Process], c.Annotations),
		Mappings:     each(when(keep[Maps], c.Mappings), mapping),
		Excerpts:     each(when(keep[Memory], c.Excerpts), excerpt),
		Instructions: each(when(keep[Memory], c.Instructions), instruction),
		Log:          when(keep[Log], c.Log),
	}
	r.javaMessage(copied, c)
	copied.Notes = r.messages(c.Notes)
	copied.Findings = each(c.Findings, r.finding)
	copied.Signature = group.Signature(copied)
	return copied
}

// showsAddresses reports whether what is put back tells where the process's modules lay.
func (r *copier) showsAddresses() bool { return r.keep[Registers] || r.keep[Maps] || r.keep[Memory] }

func (r *copier) stack(s crash.Stack) crash.Stack {
	return crash.Stack{
		Crashed: s.Crashed,
		Role:    s.Role,
		Core:    r.core(s.Core),
		Thrown:  r.thrown(s.Thrown),
		Frames:  each(s.Frames, r.frame),
		Top:     s.Top,
		Origin:  s.Origin,

		Title:     when(r.keep[Threads] || s.Title == "main", s.Title), // a hang is about that one
		Number:    when(r.keep[Threads], s.Number),
		TID:       when(r.keep[Threads], s.TID),
		State:     when(r.keep[Threads], s.State),
		Waits:     when(r.keep[Java], s.Waits),
		Registers: each(when(r.keep[Registers], s.Registers), r.register),
	}
}

func (r *copier) core(c *crash.Core) *crash.Core {
	if c == nil {
		return nil
	}
	return &crash.Core{
		Chip:       c.Chip,
		Die:        c.Die,
		Serial:     c.Serial,
		ID:         c.ID,
		Kind:       c.Kind,
		ErrorCode:  c.ErrorCode,
		ErrorWords: c.ErrorWords,
		Cause:      c.Cause,
		Unit:       c.Unit,
		Correction: r.message(c.Correction),

		ErrorText:   when(r.keep[Message], c.ErrorText),
		Start:       when(r.keep[Registers], c.Start),
		PC:          when(r.keep[Registers], c.PC),
		CorrectedPC: when(r.keep[Registers], c.CorrectedPC),
	}
}

func (r *copier) register(in crash.Register) crash.Register {
	return crash.Register{Name: in.Name, Value: in.Value, Note: r.message(in.Note)}
}

func mapping(m crash.Mapping) crash.Mapping {
	return crash.Mapping{
		Kind: m.Kind, Start: m.Start, End: m.End, Offset: m.Offset, Perms: m.Perms, Path: m.Path, BuildID: m.BuildID,
		DebugID: m.DebugID, CodeID: m.CodeID, DebugFile: m.DebugFile,
	}
}

func excerpt(e crash.Excerpt) crash.Excerpt { return crash.Excerpt{Address: e.Address, Bytes: e.Bytes} }

func instruction(i crash.Instruction) crash.Instruction {
	return crash.Instruction{Address: i.Address, Bytes: i.Bytes, Text: i.Text, Current: i.Current}
}

func (r *copier) finding(f crash.Finding) crash.Finding {
	title, sentence := r.message(f.Title), r.message(f.Message)
	if title = title.Or(message.TitleOfKind(word(f.Kind))); sentence.IsZero() && !title.IsZero() { // they were a report's own words
		sentence = message.InOutline(title, nil)
	}
	return crash.Finding{
		Kind:     word(f.Kind),
		Message:  sentence.Or(message.CauseLeftOut.Say()),
		Title:    title,
		Evidence: r.messages(f.Evidence),
		Next:     r.message(f.Next),

		Expression: f.Expression,
	}
}

func (r *copier) library(l crash.Library) crash.Library {
	command := r.message(l.Command)
	return crash.Library{
		Key:     r.modules.within(l.Key),
		Module:  r.modules.name(l.Module),
		BuildID: l.BuildID,
		IDKind:  l.IDKind,
		ABI:     l.ABI,
		Owner:   l.Owner,
		Frames:  l.Frames,
		Release: when(r.keep[Files], l.Release),
		Status:  l.Status,
		Match:   l.Match,
		Reason:  r.message(l.Reason),
		// With a part taken out, a command would do something else.
		Command: when(command.Equal(l.Command), command),
		Files:   each(l.Files, r.candidate),
		Entries: l.Entries,
	}
}

func (r *copier) candidate(c crash.Candidate) crash.Candidate {
	return crash.Candidate{
		File:     when(r.keep[Files], c.File),
		BuildID:  c.BuildID,
		ABI:      c.ABI,
		Contents: c.Contents,
		Used:     c.Used,
		Verdict:  r.message(c.Verdict),
	}
}

func (r *copier) input(in crash.Input) crash.Input {
	return crash.Input{
		Name:    in.Name,
		Within:  in.Within,
		Size:    in.Size,
		Kind:    in.Kind,
		Used:    in.Used,
		Crashes: in.Crashes,
		Problem: r.message(in.Problem),
		Note:    r.message(in.Note),
	}
}
