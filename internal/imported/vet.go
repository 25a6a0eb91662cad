package imported

import (
	"slices"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/input/logs"
	"epitaph/internal/message"
	"epitaph/internal/platform"
)

// Vet makes a stranger's crash hold only what a log of ours could have given, and judges its frames as its maker did.
func Vet(c *crash.Crash) {
	c.FromReport, c.Unwinder = true, logs.UnwinderOf(c.Dialect)
	if c.Dialect == crash.CoreDialect || c.Dialect == crash.MinidumpDialect {
		vetUnwound(c)
	}
	c.Kind = oneOf(c.Kind, crash.Hang, crash.Trace)
	c.Access = oneOf(c.Access, crash.Read, crash.Write, crash.Execute)
	c.ABI = oneOf(c.ABI, arch.Known...)
	c.Notes = slices.DeleteFunc(c.Notes, message.Message.IsZero)
	c.Findings = slices.DeleteFunc(c.Findings, func(f crash.Finding) bool { return f.Message.IsZero() })
	for i := range c.Findings {
		f := &c.Findings[i]
		f.Evidence = slices.DeleteFunc(f.Evidence, func(m message.Message) bool { return m.IsZero() || m.Key == message.FoundByReport })
	}
	for i := range c.Mappings {
		c.Mappings[i].SetID(vetID(c.Mappings[i].ID()))
	}
	for i := range c.Stacks {
		c.Stacks[i].Role = oneOf(c.Stacks[i].Role, crash.Allocation, crash.Deallocation, crash.Related, crash.Exception, crash.Cause, crash.Suppressed)
	}
	for f := range c.Frames {
		vetFrame(f)
	}
	platform.Judge(c)
}

// vetUnwound fills in what a text export leaves unsaid of a dump: a frame with no mark is certain.
func vetUnwound(c *crash.Crash) {
	c.Unwinder = crash.DumpUnwinder
	for _, stack := range c.Stacks {
		for i := range stack.Frames {
			switch f := &stack.Frames[i]; {
			case f.FoundBy == "" && i == 0:
				f.FoundBy = crash.ByContext
			case f.FoundBy == "":
				f.FoundBy = crash.ByCFI
			}
		}
	}
}

func vetFrame(f *crash.Frame) {
	f.ID = vetID(f.ID)
	f.Role = oneOf(f.Role, crash.Exact, crash.Return, crash.Call, crash.Inferred)
	f.FoundBy = oneOf(f.FoundBy, crash.ByContext, crash.ByCFI, crash.ByLinkRegister, crash.ByFramePointer, crash.ByScan)
	f.Owner = oneOf(f.Owner, crash.System, crash.Vendor, crash.Runtime)
	f.Shared.Owner = f.Owner
	f.Match = oneOf(f.Match, crash.ByBuildID, crash.ByEvidence, crash.ByName, crash.Forced)
	f.Basis = oneOf(f.Basis, crash.Absolute, crash.FileRelative, crash.ImageRelative, crash.AndroidPC,
		crash.FileOffset, crash.CodeRelative, crash.TextRelative, crash.EntryRelative, crash.Bare)
	if f.Basis == "" {
		f.Address = crash.Addr{} // with no known meaning, it could only give a wrong line
	}
	f.Printed = slices.Clone(f.Printed)
	for i := range f.Printed {
		f.Printed[i].From, f.Printed[i].Snippet = crash.FromLog, nil
	}
	for _, chain := range f.Readings {
		for i := range chain {
			chain[i].From = crash.FromReport
		}
	}
	for i := range f.Locations {
		if l := &f.Locations[i]; l.From != crash.FromLog {
			l.From = crash.FromReport
		}
	}
}

func oneOf[T ~string](value T, known ...T) T {
	if slices.Contains(known, value) {
		return value
	}
	return ""
}

func vetID(id crash.ModuleID) crash.ModuleID {
	id.Build, id.Debug, id.Code, id.DebugFile = strings.ToLower(hexOnly(id.Build)), hexOnly(id.Debug), hexOnly(id.Code), crash.BaseName(id.DebugFile)
	return id
}

// hexOnly keeps an id, which may become part of a command, only if it is all hex digits.
func hexOnly(id string) string {
	if strings.Trim(id, "0123456789abcdefABCDEF") != "" {
		return ""
	}
	return id
}
