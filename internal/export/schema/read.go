package schema

import (
	"epitaph/internal/crash"
	"epitaph/internal/message"
)

// maxPartDepth is more than any message of ours nests.
const maxPartDepth = 16

// model gives a zero message for a key that this release does not know.
func (p phrase) model(depth int) message.Message {
	if !p.Key.IsKnown() || depth > maxPartDepth {
		return message.Message{}
	}
	args := message.Args{}
	for blank, value := range p.Args {
		args[blank] = value
		if part := p.Parts[blank].model(depth + 1); !part.IsZero() {
			args[blank] = part
		}
	}
	return p.Key.With(args)
}

// model words a sentence again from its key, so that a report cannot put words in our mouth, or else quotes it.
func (m messageJSON) model() message.Message {
	return m.phrase.model(0).Or(message.ReportSays.Quoting(m.Text))
}

func (c *crashJSON) model() *crash.Crash {
	return &crash.Crash{
		Source: c.Source, Line: c.Line, Dialect: c.Dialect, Kind: c.Kind, Signal: c.Signal,
		SignalCode: c.SignalCode, FaultAddress: c.FaultAddress, Access: c.Access, Message: c.Message, Causes: c.Causes,
		ABI: c.ABI, OS: c.OS, OSVersion: c.OSVersion, Fingerprint: c.Fingerprint, Device: c.Device,
		AppVersion: c.AppVersion, Time: c.Time, Process: c.Process, CommandLine: c.CommandLine, PID: c.PID,
		UID: c.UID, Node: c.Node, Log: c.Log, PrintedMessage: c.PrintedMessage,
		Stacks: each(c.Stacks, stackJSON.model), Notes: each(c.Notes, messageJSON.model), Findings: each(c.Findings, findingJSON.model),
		Annotations: each(c.Annotations, func(a annotationJSON) crash.Annotation { return crash.Annotation(a) }),
		Mappings:    each(c.Mappings, func(m mappingJSON) crash.Mapping { return crash.Mapping(m) }),
		Excerpts:    each(c.Memory, func(e excerptJSON) crash.Excerpt { return crash.Excerpt(e) }),
	}
}

func (s stackJSON) model() crash.Stack {
	return crash.Stack{
		Title: s.Title, Crashed: s.Crashed, Role: s.Role, Number: s.Number, TID: s.TID, State: s.State, Waits: s.Waits,
		Core: s.Core.model(), Thrown: s.Thrown.model(), Frames: each(s.Frames, frameJSON.model),
		Registers: each(s.Registers, func(r registerJSON) crash.Register { return crash.Register{Name: r.Name, Value: r.Value} }),
	}
}

func (c *coreJSON) model() *crash.Core {
	if c == nil {
		return nil
	}
	return &crash.Core{
		Chip: c.Chip, Die: c.Die, Serial: c.Serial, ID: c.ID, Kind: c.Kind, ErrorCode: c.ErrorCode, ErrorWords: c.ErrorWords,
		Cause: c.Cause, Unit: c.Unit, ErrorText: c.ErrorText, Start: c.Start, PC: c.PC, CorrectedPC: c.CorrectedPC, Correction: c.Correction.model(),
	}
}

func (f frameJSON) model() crash.Frame {
	return crash.Frame{
		Module: f.Module, Path: f.Path, Address: f.Address, Basis: f.Basis, Role: f.Role, FoundBy: f.FoundBy, Absolute: f.Absolute, MapOffset: f.MapOffset, Text: f.Text,
		FunctionSize: f.FunctionSize,
		ID:           crash.ModuleID{Build: f.BuildID, IsTail: f.BuildIDIsTail, Debug: f.DebugID, Code: f.CodeID, DebugFile: f.DebugFile},
		Printed:      each(f.Printed, locationJSON.model),
		Kernel:       crash.KernelHints{Corrected: f.Corrected, Core: f.Kernel.Core, TilingKey: f.Kernel.TilingKey, EntryBits: f.Kernel.EntryBits, Dumped: f.Kernel.Dumped},
		Shared:       crash.Shared{Moved: f.Moved, FaultOffsets: f.FaultOffsets},
		Variables:    variablesModel(f.Locations),
		Answer: crash.Answer{
			Status: f.Status, Match: f.Match, Owner: f.Owner, Library: f.Library, Entry: f.Entry, Base: f.Base, BaseFrom: f.BaseFrom, Folded: f.Folded,
			FileAddress: f.ELFAddress, Locations: each(f.Locations, locationJSON.model), Readings: readingsModel(f.Readings),
		},
	}
}

func (l locationJSON) model() crash.Location {
	return crash.Location{
		Function: l.Function, Symbol: l.Symbol, Offset: l.Offset, File: l.File, Line: l.Line, Column: l.Column, From: l.From,
		Snippet: (*crash.Snippet)(l.Snippet),
	}
}

func (f findingJSON) model() crash.Finding {
	return crash.Finding{
		Kind: f.Kind, Message: f.messageJSON.model(), Evidence: each(f.Evidence, messageJSON.model), Next: f.Next.model(),
		Title: f.Title.phrase.model(0).Or(message.ReportTitle.Quoting(f.Title.Text)), Expression: f.Expression,
	}
}
