package page

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/export/schema"
	"epitaph/internal/message"
	"epitaph/internal/redact"
	"epitaph/internal/workspace"
)

// previewSize is how much of a long export is shown until the user asks for all of it.
const previewSize = 100 << 10

// Dialog is one opening of the dialog.
type Dialog struct {
	Workspace *workspace.Workspace
	Report    *crash.Report
	Choices   crash.Choices
	// Selected is the index of the crash on screen.
	Selected int
	// Base has the parts of the page that HTML exports are made from.
	Base workspace.ExportOptions
}

// HasAnything reports whether there is a crash or a library to share.
func HasAnything(r *crash.Report) bool {
	return len(r.Crashes) > 0 || slices.ContainsFunc(r.Inputs, func(in crash.Input) bool { return in.Kind == crash.SymbolsInput })
}

// File is an export as it will be saved.
type File struct {
	Name    string
	Content []byte
	IsText  bool // it can be copied

	// shown is the content, or for an HTML file the data in it. cut is how much of that is left off.
	shown   string
	cut     int64
	caption message.Key
}

// A kind is a format as the dialog offers it.
type kind struct {
	format      workspace.Format
	title, hint message.Key
	fileName    string
	caption     message.Key
}

var kinds = []kind{
	{workspace.Text, "share.text", "share.text-hint", "crash.txt", ""},
	{workspace.Markdown, "share.markdown", "share.markdown-hint", "crash.md", ""},
	{workspace.JSON, "share.json", "share.json-hint", "crash.json", ""},
	{workspace.HTML, "share.report", "share.report-hint", "crash-report.html", "share.report-caption"},
	{workspace.Bundle, "share.bundle", "share.bundle-hint", "crash-bundle.html", "share.bundle-caption"},
	{workspace.Request, "share.request", "share.request-hint", "crash-request.txt", ""},
	{workspace.SymbolBundle, "share.symbol-bundle", "share.symbol-bundle-hint", "symbol-bundle.html", "share.symbol-bundle-caption"},
}

// Make makes the export that the form, as a query string, asks for.
func (d *Dialog) Make(ctx context.Context, query string) (*File, error) {
	form, err := url.ParseQuery(query)
	if err != nil {
		return nil, err
	}
	options, err := d.options(form)
	if err != nil {
		return nil, err
	}
	export, err := d.Workspace.Export(d.Report, d.Choices, options)
	if err != nil {
		return nil, err
	}
	var content bytes.Buffer
	if err := export.Write(ctx, &content); err != nil {
		return nil, err
	}
	k := kinds[slices.IndexFunc(kinds, func(k kind) bool { return k.format == options.Format })]
	file := &File{Name: k.fileName, Content: content.Bytes(), IsText: !k.format.IsPage(), caption: k.caption}
	data := io.Reader(&content)
	if k.format.IsPage() {
		if data, err = dataInside(ctx, export); err != nil {
			return nil, err
		}
	}
	return file, file.show(data, form.Has("whole"))
}

func (d *Dialog) options(form url.Values) (_ workspace.ExportOptions, err error) {
	o := d.Base
	if o.Format, err = workspace.ParseFormat(form.Get("format")); err != nil {
		return o, err
	}
	if form.Get("crashes") == "selected" {
		o.Crashes = []int{d.Selected}
	}
	switch o.Format {
	case workspace.Request:
		o.Scope.Modules, o.OSVersion = form["maker"], form.Has("os")
		o.Keep = redact.Keep{redact.Device: form.Has("device")}
	case workspace.SymbolBundle:
		o.Scope.Modules, o.Scope.NamesOnly = append([]string{}, form["symbols"]...), form.Get("detail") == "names"
		o.Redact = !form.Has("folders")
	default:
		if chosen := form["answer"]; len(chosen) < len(d.answered()) {
			o.Scope.Modules = append([]string{}, chosen...)
		}
		o.Scope.NamesOnly, o.Sources, o.Redact = form.Has("names"), form.Has("sources"), form.Has("redact")
		o.Keep, err = redact.ParseKeep(form["keep"])
	}
	return o, err
}

// dataInside returns what an HTML export carries, unpacked.
func dataInside(ctx context.Context, export *workspace.Export) (io.Reader, error) {
	if len(export.Symbols) == 0 {
		var data bytes.Buffer
		return &data, schema.Write(ctx, &data, export.Report)
	}
	var members []io.Reader
	for _, symbols := range export.Symbols {
		members = append(members, bytes.NewReader(symbols.Gzipped))
	}
	return gzip.NewReader(io.MultiReader(members...))
}

func (f *File) show(data io.Reader, whole bool) (err error) {
	var shown strings.Builder
	head := data
	if !whole {
		head = io.LimitReader(data, previewSize)
	}
	if _, err := io.Copy(&shown, head); err != nil {
		return err
	}
	f.shown = strings.ToValidUTF8(shown.String(), "")
	f.cut, err = io.Copy(io.Discard, data)
	return err
}

// Summary tells a screen reader what the preview holds.
func (f *File) Summary(ctx context.Context) string {
	return f.Name + ", " + size(ctx, int64(len(f.Content)))
}

func size(ctx context.Context, bytes int64) string {
	switch {
	case bytes < 1000:
		return message.Label(ctx, "share.bytes", bytes)
	case bytes < 1_000_000:
		return fmt.Sprintf("%.1f kB", float64(bytes)/1e3)
	}
	return fmt.Sprintf("%.1f MB", float64(bytes)/1e6)
}

// answered returns the libraries that a file or a report has answered for.
func (d *Dialog) answered() []crash.Library {
	return slices.DeleteFunc(slices.Clone(d.Report.Libraries), func(l crash.Library) bool {
		return !slices.ContainsFunc(l.Files, func(c crash.Candidate) bool { return c.Used })
	})
}

// makers returns the libraries that a request can be about, first those of the crash on screen that lack lines.
func (d *Dialog) makers() []crash.Library {
	if len(d.Report.Crashes) == 0 {
		return nil
	}
	onScreen := map[string]bool{}
	for f := range d.Report.Crashes[d.Selected].Frames {
		onScreen[f.Library] = true
	}
	rank := func(l crash.Library) int {
		switch {
		case !onScreen[l.Key]:
			return 0
		case l.Status == crash.Resolved:
			return 1
		case l.Owner == crash.System:
			return 2
		}
		return 3
	}
	makers := slices.DeleteFunc(slices.Clone(d.Report.Libraries), func(l crash.Library) bool { return l.Module == "" })
	slices.SortStableFunc(makers, func(a, b crash.Library) int { return cmp.Compare(rank(b), rank(a)) })
	return makers
}

// offers reports whether there is anything to make that kind of export from.
func (d *Dialog) offers(k kind, symbols []workspace.Offer) bool {
	switch k.format {
	case workspace.SymbolBundle:
		return len(symbols) > 0
	case workspace.Request:
		return len(d.makers()) > 0
	}
	return len(d.Report.Crashes) > 0
}

func (d *Dialog) firstFormat() workspace.Format {
	if len(d.Report.Crashes) == 0 {
		return workspace.SymbolBundle
	}
	return workspace.Text
}
