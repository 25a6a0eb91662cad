package schema

import (
	"epitaph/internal/crash"
	"epitaph/internal/message"
)

// each never returns nil, so that a list which is always written is not null.
func each[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}

type writer struct{ message.Printer }

func (w writer) phrase(m message.Message) phrase {
	p := phrase{Key: m.Key}
	for blank, value := range m.Args {
		if p.Args == nil {
			p.Args, p.Parts = map[message.Blank]string{}, map[message.Blank]phrase{}
		}
		p.Args[blank] = m.Arg(blank)
		if part, isPart := value.(message.Message); isPart {
			p.Args[blank], p.Parts[blank] = w.Text(part), w.phrase(part)
		}
	}
	return p
}

func (w writer) message(m message.Message) messageJSON { return messageJSON{w.phrase(m), w.Text(m)} }

// report leaves the crashes out.
func (w writer) report(r *crash.Report) reportJSON {
	return reportJSON{
		Schema: Version, Crashes: []crashJSON{}, Libraries: each(r.Libraries, w.library), Inputs: each(r.Inputs, w.input), Problems: each(r.Problems, w.message),
		Groups: each(r.Groups, func(g crash.Group) groupJSON { return groupJSON(g) }),
	}
}

func (w writer) crash(c *crash.Crash) crashJSON {
	return crashJSON{
		Source: c.Source, Line: c.Line, Dialect: c.Dialect, Kind: c.Kind, Signal: c.Signal,
		SignalCode: c.SignalCode, FaultAddress: c.FaultAddress, Access: c.Access, Message: c.Message, Causes: c.Causes,
		ABI: c.ABI, OS: c.OS, OSVersion: c.OSVersion, Fingerprint: c.Fingerprint, Device: c.Device,
		AppVersion: c.AppVersion, Time: c.Time, Process: c.Process, CommandLine: c.CommandLine, PID: c.PID,
		UID: c.UID, Node: c.Node, Log: c.Log, PrintedMessage: c.PrintedMessage,
		Stacks: w.stacks(c), Notes: each(c.Notes, w.message), Findings: each(c.Findings, w.finding), Signature: c.Signature, Release: c.Release,
		Annotations:  each(c.Annotations, func(a crash.Annotation) annotationJSON { return annotationJSON(a) }),
		Mappings:     each(c.Mappings, func(m crash.Mapping) mappingJSON { return mappingJSON(m) }),
		Memory:       each(c.Excerpts, func(e crash.Excerpt) excerptJSON { return excerptJSON(e) }),
		Instructions: each(c.Instructions, func(i crash.Instruction) instructionJSON { return instructionJSON(i) }),
	}
}

func (w writer) stack(s crash.Stack) stackJSON {
	return stackJSON{
		Title: s.Title, Crashed: s.Crashed, Role: s.Role, Number: s.Number, TID: s.TID, State: s.State, Waits: s.Waits,
		Core: w.core(s.Core), Thrown: w.thrown(s.Thrown), Frames: each(s.Frames, w.frame),
		Registers: each(s.Registers, func(r crash.Register) registerJSON { return registerJSON{r.Name, r.Value, w.message(r.Note)} }),
	}
}

func (w writer) core(c *crash.Core) *coreJSON {
	if c == nil {
		return nil
	}
	return &coreJSON{
		Chip: c.Chip, Die: c.Die, Serial: c.Serial, ID: c.ID, Kind: c.Kind, ErrorCode: c.ErrorCode, ErrorWords: c.ErrorWords,
		Cause: c.Cause, Unit: c.Unit, ErrorText: c.ErrorText, Start: c.Start, PC: c.PC, CorrectedPC: c.CorrectedPC, Correction: w.message(c.Correction),
	}
}

func (w writer) frame(f crash.Frame) frameJSON {
	return frameJSON{
		Module: f.Module, Path: f.Path, Address: f.Address, Basis: f.Basis, Role: f.Role, FoundBy: f.FoundBy, Absolute: f.Absolute, MapOffset: f.MapOffset, Text: f.Text,
		FunctionSize: f.FunctionSize,
		BuildID:      f.ID.Build, BuildIDIsTail: f.ID.IsTail, DebugID: f.ID.Debug, CodeID: f.ID.Code, DebugFile: f.ID.DebugFile,
		Moved: f.Shared.Moved, FaultOffsets: f.Shared.FaultOffsets,
		Corrected: f.Kernel.Corrected, Kernel: kernelJSON{f.Kernel.Core, f.Kernel.TilingKey, f.Kernel.EntryBits, f.Kernel.Dumped},
		Status: f.Status, Match: releasedMatch(f.Match), Owner: f.Owner, Library: f.Library, File: f.File,
		Entry: f.Entry, Base: f.Base, BaseFrom: f.BaseFrom, Folded: f.Folded,
		Reason: w.Text(f.Reason), Why: w.phrase(f.Reason), ELFAddress: f.FileAddress,
		Printed: each(f.Printed, w.location), Locations: each(f.Locations, w.location), Readings: w.readings(f.Readings),
	}
}

func (w writer) location(l crash.Location) locationJSON {
	return locationJSON{
		Function: l.Function, Symbol: l.Symbol, Offset: l.Offset, File: l.File, Line: l.Line, Column: l.Column, From: l.From,
		Snippet: (*snippetJSON)(l.Snippet),
	}
}

func (w writer) finding(f crash.Finding) findingJSON {
	return findingJSON{
		Kind: f.Kind, messageJSON: w.message(f.Message), Title: w.message(f.Title), Evidence: each(f.Evidence, w.message), Next: w.message(f.Next),
		Expression: f.Expression,
	}
}

func (w writer) library(l crash.Library) libraryJSON {
	return libraryJSON{
		Key: l.Key, Module: l.Module, BuildID: l.BuildID, ABI: l.ABI, Owner: l.Owner, Frames: l.Frames, Status: l.Status, Match: releasedMatch(l.Match), Entries: l.Entries, Release: l.Release,
		Reason: w.Text(l.Reason), Why: w.phrase(l.Reason), Command: w.message(l.Command), Files: each(l.Files, w.candidate),
	}
}

func (w writer) candidate(c crash.Candidate) candidateJSON {
	return candidateJSON{File: c.File, BuildID: c.BuildID, ABI: c.ABI, Contents: c.Contents, Used: c.Used, Verdict: w.message(c.Verdict)}
}

func (w writer) input(in crash.Input) inputJSON {
	return inputJSON{
		Name: in.Name, Within: in.Within, Size: in.Size, Kind: in.Kind, Used: in.Used, Crashes: in.Crashes,
		Problem: w.message(in.Problem), Note: w.message(in.Note),
	}
}

// releasedMatch keeps to the four values that the JSON promises.
func releasedMatch(match crash.Match) crash.Match {
	if match == crash.AsGiven {
		return crash.ByName
	}
	return match
}
