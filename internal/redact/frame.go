package redact

import (
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/names"
	"epitaph/internal/platform"
)

// What stands for a frame's text or mapping once it is taken out.
const (
	managedFrame     = "(Java or script frame)"
	anonymousMapping = "<anonymous>"
)

// fixedTexts are a debugger's or the kernel's own words.
var fixedTexts = map[string]bool{
	crash.SignalFrame: true, "[vdso]": true, "[vectors]": true, "[heap]": true, "[stack]": true, "<unknown>": true,
	crash.OmittedFrame: true,
}

func (r *copier) frame(f crash.Frame) crash.Frame {
	f = r.unretraced(f)
	anonymous := f.Module == "" || (f.Status == crash.NoModule || f.Kind == crash.ManagedCode && f.Place.Fileless) && !platform.IsManaged(f.Module)
	if anonymous && !r.keep[Paths] {
		f.Module = ""
	}
	copied := crash.Frame{
		Module:       r.modules.name(f.Module),
		ID:           crash.ModuleID{Build: f.ID.Build, IsTail: f.ID.IsTail, Debug: f.ID.Debug, Code: f.ID.Code, DebugFile: crash.BaseName(f.ID.DebugFile)},
		MapOffset:    f.MapOffset,
		FunctionSize: f.FunctionSize,
		Address:      f.Address,
		Basis:        f.Basis,
		Role:         f.Role,
		FoundBy:      f.FoundBy,
		Kernel:       crash.KernelHints{Corrected: f.Kernel.Corrected, Core: f.Kernel.Core, TilingKey: f.Kernel.TilingKey, EntryBits: f.Kernel.EntryBits, Dumped: f.Kernel.Dumped},
		// The fault's offsets pick the build where no id does.
		Shared: crash.Shared{Moved: f.Shared.Moved, FaultOffsets: when(f.ID.Build == "", f.Shared.FaultOffsets), Owner: f.Owner},
		Answer: r.answer(&f),
		Kind:   f.Kind,

		Path:      when(r.keep[Paths], f.Path),
		Absolute:  when(r.showsAddresses(), f.Absolute),
		Variables: when(r.keep[Variables], f.Variables),
		Text:      when(r.keep[Java] || fixedTexts[f.Text], f.Text),
	}
	if anonymous && f.Path != "" && copied.Path == "" {
		if copied.Path = anonymousMapping; fixedTexts[f.Path] {
			copied.Path = f.Path
		}
	}
	if f.Text != "" && copied.Text == "" {
		copied.Text, r.hidden[f.Text] = managedFrame, true
	}
	if f.Status == crash.NoModule {
		f.Locations = f.Printed // which Detached has freed of offsets that are absolute addresses
	}
	if r.keep[Java] || !namesManagedCode(&f) {
		copied.Printed, copied.Locations = each(f.Printed, r.location), each(f.Locations, r.location)
		return copied
	}
	for _, l := range f.Printed {
		r.hidden[names.Bare(l.Function)] = true
	}
	if copied.Status == crash.Resolved {
		copied.Status = crash.NoModule
	}
	return copied
}

func (r *copier) answer(f *crash.Frame) crash.Answer {
	return crash.Answer{
		Status:      f.Status,
		Match:       f.Match,
		Reason:      r.message(f.Reason),
		Owner:       f.Owner,
		Library:     r.modules.within(f.Library),
		FileAddress: f.FileAddress,
		Entry:       f.Entry,
		BaseFrom:    when(f.Basis == crash.Absolute && f.BaseFrom == crash.BaseInferred, f.BaseFrom),
		Folded:      each(f.Folded, r.function),
		Readings:    each(when(r.keep[Java], f.Readings), func(chain []crash.Location) []crash.Location { return each(chain, r.location) }),

		File: when(r.keep[Files], f.File),
	}
}

// namesManagedCode reports whether the log names a Java or script method for the frame, as in
// "base.odex (com.example.shop.Cart.pay+12)". Such a name starts with the app's package.
func namesManagedCode(f *crash.Frame) bool {
	isAndroids := strings.HasPrefix(f.Module, "boot") && platform.IsManaged(f.Module)
	return f.Kind == crash.ManagedCode && len(f.Printed) > 0 && f.Depth() == crash.TellsNothing && !isAndroids
}

func (r *copier) location(l crash.Location) crash.Location {
	copied := crash.Location{
		Function: r.function(l.Function),
		Symbol:   r.symbol(l),
		Offset:   l.Offset,
		File:     l.File,
		Line:     l.Line,
		Column:   l.Column,
		From:     l.From,
	}
	if !r.keep[Paths] {
		copied.File = r.withoutPackages(crash.BaseName(l.File))
	}
	// An export has source text only if the user asked for it.
	if l.Snippet != nil {
		copied.Snippet = &crash.Snippet{FirstLine: l.Snippet.FirstLine, Lines: l.Snippet.Lines, ByName: l.Snippet.ByName}
	}
	return copied
}

func (r *copier) function(name string) string {
	if name = r.withoutPackages(name); r.keep[Paths] {
		return name
	}
	return names.WithoutFolders(name)
}
