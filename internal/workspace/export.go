package workspace

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"epitaph/internal/crash"
	"epitaph/internal/export"
	"epitaph/internal/export/schema"
	"epitaph/internal/group"
	"epitaph/internal/message"
	"epitaph/internal/redact"
	"epitaph/internal/render"
)

// Format is a kind of export, as --format names it.
type Format string

// The formats. docs/sharing.md describes them.
const (
	Text         Format = "text"
	JSON         Format = "json"
	Markdown     Format = "markdown"
	HTML         Format = "html"
	Bundle       Format = "bundle"
	SymbolBundle Format = "symbol-bundle"
	Request      Format = "request"
)

var formats = []Format{Text, JSON, Markdown, HTML, Bundle, SymbolBundle, Request}

// ParseFormat reads a format's name.
func ParseFormat(name string) (Format, error) {
	var known []string
	for _, format := range formats {
		if string(format) == name {
			return format, nil
		}
		known = append(known, string(format))
	}
	return "", message.ExportUnknownFormat.With(message.Args{message.Term: strings.Join(known, ", ")})
}

// IsPage reports whether the format is an HTML file, which is made from ExportOptions.Style and Page.
func (f Format) IsPage() bool { return f == HTML || f == Bundle || f == SymbolBundle }

// ExportOptions says what an export holds.
type ExportOptions struct {
	Format Format
	// Redact is always on for a Request.
	Redact bool
	Keep   redact.Keep
	// Crashes, unless nil, are the indexes of the only crashes to export.
	Crashes []int
	// Scope limits an answer or a symbol bundle. A Request is about its one module.
	Scope crash.Scope
	// Sources adds the source text around each frame.
	Sources bool
	// OSVersion adds that to a Request. The other formats always have it.
	OSVersion bool
	Colour    bool
	// Cancelled, if set, is asked during long work, which its error ends.
	Cancelled func() error

	Style string
	Page  func(ctx context.Context, w io.Writer, payload templ.Component) error
}

// Export is an export that is ready to be written.
type Export struct {
	export.Export
	options ExportOptions
	request export.Request
}

// Export prepares an export of r, which Report gave for these choices. Errors are message.Message.
func (w *Workspace) Export(r *crash.Report, choices crash.Choices, options ExportOptions) (_ *Export, err error) {
	e := &Export{options: options}
	if options.Format == SymbolBundle {
		e.Report = &crash.Report{}
		e.Symbols, err = w.packSymbols(r, options)
		return e, err
	}
	if len(r.Crashes) == 0 && options.Format != JSON {
		return nil, message.ExportNoCrash.Say()
	}
	if err := checkModules(options.Scope, r.Libraries); err != nil {
		return nil, err
	}
	if !options.Scope.IsWhole() && options.Format != Request {
		// The causes and signatures are worked out again, or they would tell what the scope holds back.
		r = w.reportWithin(r, options.Scope, choices)
	}
	if options.Crashes != nil {
		r = onlyCrashes(r, options.Crashes)
	}
	if !options.Sources {
		r = withoutSources(r)
	}
	if options.Format == Request {
		return e, e.prepareRequest(r)
	}
	e.Report = r
	if options.Redact {
		e.Report = redact.Report(r, options.Keep)
	}
	return e, nil
}

func (e *Export) prepareRequest(r *crash.Report) error {
	scope := e.options.Scope
	i := slices.IndexFunc(r.Libraries, func(l crash.Library) bool { return scope.Covers(l.Key, l.Module) })
	if len(scope.Modules) != 1 || i < 0 {
		return message.ExportWhichModule.With(message.Args{message.Quote: keysOf(r.Libraries)})
	}
	e.Report = redact.Report(r, redact.Keep{redact.Device: e.options.Keep[redact.Device]})
	e.request = export.NewRequest(e.Report, e.Report.Libraries[i], e.options.OSVersion)
	return nil
}

// Write writes the export.
func (e *Export) Write(ctx context.Context, w io.Writer) error {
	switch e.options.Format {
	case JSON:
		return schema.Write(ctx, w, e.Report)
	case Markdown:
		return render.Markdown(ctx, w, e.Report)
	case HTML:
		printer := message.In(ctx)
		printer.ForPage = true
		return render.Document(e.Report, e.options.Style, e.Payload()).Render(printer.Context(), w)
	case Bundle, SymbolBundle:
		return e.options.Page(ctx, w, e.Payload())
	case Request:
		return e.request.Write(ctx, w)
	}
	return render.Text(ctx, w, e.Report, render.TextStyle{Colour: e.options.Colour})
}

// checkModules refuses a scope with a misspelt module, which would silently answer for less than was meant.
func checkModules(scope crash.Scope, libraries []crash.Library) error {
	for _, name := range scope.Modules {
		if !slices.ContainsFunc(libraries, func(l crash.Library) bool { return l.Key == name || l.Module == name }) {
			return message.ExportNoSuchModule.With(message.Args{message.Module: name, message.Quote: keysOf(libraries)})
		}
	}
	return nil
}

func keysOf(libraries []crash.Library) string {
	keys := make([]string, len(libraries))
	for i, l := range libraries {
		keys[i] = cmp.Or(l.Key, l.Module)
	}
	return strings.Join(keys, ", ")
}

// onlyCrashes returns a report of some of r's crashes, with their libraries and no word of the other inputs.
func onlyCrashes(r *crash.Report, indexes []int) *crash.Report {
	part := &crash.Report{}
	frames := map[string]int{}
	for i, c := range r.Crashes {
		if slices.Contains(indexes, i) {
			part.Crashes = append(part.Crashes, c)
			for f := range c.ReadFrames {
				frames[f.Library]++
			}
		}
	}
	for _, l := range r.Libraries {
		if l.Frames = frames[l.Key]; l.Frames > 0 {
			part.Libraries = append(part.Libraries, l)
		}
	}
	part.Groups = group.Crashes(part.Crashes)
	return part
}

func withoutSources(r *crash.Report) *crash.Report {
	bare := *r
	bare.Crashes = slices.Clone(r.Crashes)
	for i, c := range r.Crashes {
		if !c.HasSnippets() {
			continue
		}
		bare.Crashes[i] = c.Clone()
		for f := range bare.Crashes[i].Frames {
			f.Locations = slices.Clone(f.Locations)
			for l := range f.Locations {
				f.Locations[l].Snippet = nil
			}
		}
		bare.Crashes[i] = bare.Crashes[i].PackedAs(c)
	}
	return &bare
}
