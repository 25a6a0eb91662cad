package schema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"epitaph/internal/crash"
	"epitaph/internal/message"
)

const (
	// maxSize is the most JSON that a report may be: some thousand whole tombstones.
	maxSize = 256 << 20
	// MaxListItems bounds what that JSON can make us allocate, since "{}," becomes a whole frame.
	MaxListItems = 2_000_000
	// maxPartDepth is more than any message of ours nests.
	maxPartDepth = 16
)

// Read returns a report's crashes, from which all else in it is worked out again. They are a stranger's, and must be vetted.
func Read(r io.Reader) ([]*crash.Crash, error) {
	text, err := io.ReadAll(io.LimitReader(r, maxSize+1))
	switch {
	case err != nil:
		return nil, err
	case len(text) > maxSize:
		return nil, message.ExportTooLarge.With(message.Args{message.Term: fmt.Sprint(maxSize>>20, " MiB")})
	case countListItems(text) > MaxListItems:
		return nil, message.ExportTooLarge.With(message.Args{message.Term: message.Key("term.items").Counting(MaxListItems)})
	}
	// The schema is read alone first, since a later one may give a field another type.
	var version struct{ Schema int }
	if err := json.NewDecoder(bytes.NewReader(text)).Decode(&version); err != nil {
		return nil, err
	}
	if version.Schema > Version {
		return nil, message.ExportTooNew.With(message.Args{message.Count: version.Schema, message.OtherCount: Version})
	}
	var whole struct{ Crashes []*crashJSON }
	if err := json.NewDecoder(bytes.NewReader(text)).Decode(&whole); err != nil {
		return nil, err
	}
	if version.Schema < 1 || whole.Crashes == nil {
		return nil, message.ExportNotOurs.Say()
	}
	return each(slices.DeleteFunc(whole.Crashes, func(c *crashJSON) bool { return c == nil }), (*crashJSON).model), nil
}

// countListItems returns about how many items all the arrays of a JSON text have.
func countListItems(text []byte) (items int) {
	var open []byte
	inString := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case inString && c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '[' || c == '{':
			open = append(open, c)
		case len(open) > 0 && (c == ']' || c == '}'):
			open = open[:len(open)-1]
		case len(open) > 0 && c == ',' && open[len(open)-1] == '[':
			items++
		}
	}
	return items
}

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
		Mappings: each(c.Mappings, func(m mappingJSON) crash.Mapping { return crash.Mapping(m) }),
		Excerpts: each(c.Memory, func(e excerptJSON) crash.Excerpt { return crash.Excerpt(e) }),
	}
}

func (s stackJSON) model() crash.Stack {
	return crash.Stack{
		Title: s.Title, Crashed: s.Crashed, Role: s.Role, TID: s.TID, State: s.State, Waits: s.Waits,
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
		ID:      crash.ModuleID{Build: f.BuildID, IsTail: f.BuildIDIsTail, Debug: f.DebugID, Code: f.CodeID, DebugFile: f.DebugFile},
		Printed: each(f.Printed, locationJSON.model),
		Kernel:  crash.KernelHints{Corrected: f.Corrected, Core: f.Kernel.Core, TilingKey: f.Kernel.TilingKey, EntryBits: f.Kernel.EntryBits, Dumped: f.Kernel.Dumped},
		Shared:  crash.Shared{Moved: f.Moved, FaultOffsets: f.FaultOffsets},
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
		Title: f.Title.phrase.model(0).Or(message.ReportTitle.Quoting(f.Title.Text)),
	}
}
