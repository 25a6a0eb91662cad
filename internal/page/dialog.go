package page

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/export/schema"
	"epitaph/internal/message"
	"epitaph/internal/workspace"
)

const (
	// previewSize is how much of a long export is shown until the user asks for all of it.
	previewSize = 100 << 10
	// maxPreviewSize is the most that they may ask for, since the page stands still while it lays text out.
	maxPreviewSize = 16 << 20
)

// Dialog is one opening of the Share dialog. It follows the screen as files are added.
type Dialog struct {
	screen *Screen
	base   workspace.ExportOptions
	// picked has the value of each set of radio buttons, and ticked the state of each box, that the user has touched.
	picked map[string]string
	ticked map[[2]string]bool
	tried  trials
	opened *crash.Report
}

// NewDialog returns a dialog about what is on screen. base has the parts of the page that HTML exports are made from.
func NewDialog(screen *Screen, base workspace.ExportOptions) *Dialog {
	return &Dialog{screen: screen, base: base, picked: map[string]string{}, ticked: map[[2]string]bool{}, opened: screen.Report}
}

// Set takes in the new state of one of the dialog's inputs.
func (d *Dialog) Set(name, value string, checked bool) {
	if d.ticked[[2]string{name, value}] = checked; checked {
		d.picked[name] = value
	}
}

// newProblems returns some of those with the files that were dropped on the dialog, which covers the page's own list.
func (d *Dialog) newProblems() []message.Message {
	if d.screen.Report == d.opened {
		return nil
	}
	return d.screen.problems[:min(d.screen.newProblems, problemsInSight)]
}

// HasAnything reports whether there is a crash or a library to share.
func HasAnything(r *crash.Report) bool {
	return len(r.Crashes) > 0 || slices.ContainsFunc(r.Inputs, func(in crash.Input) bool { return in.Kind == crash.SymbolsInput })
}

// File describes an export as it will be saved.
type File struct {
	Name   string
	IsText bool // it can be copied

	content head
	// data is the content, or for an HTML file the data in it.
	data    head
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

// Make writes the export that the dialog asks for, which for a batch may be larger than the engine's memory.
// Unless whole is set, the preview of a long one is cut short.
func (d *Dialog) Make(ctx context.Context, w io.Writer, whole bool) (*File, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	options := d.form(ctx).options
	options.Cancelled = ctx.Err
	export, err := d.screen.Workspace.Export(d.screen.Report, d.screen.decided(), options)
	if err != nil {
		return nil, err
	}
	k := kinds[slices.IndexFunc(kinds, func(k kind) bool { return k.format == options.Format })]
	file := &File{Name: k.fileName, IsText: !k.format.IsPage(), caption: k.caption, data: head{limit: previewSize}}
	if whole {
		file.data.limit = maxPreviewSize
	}
	if file.IsText {
		return file, export.Write(ctx, io.MultiWriter(w, &file.content, &file.data))
	}
	if err := export.Write(ctx, io.MultiWriter(w, &file.content)); err != nil {
		return nil, err
	}
	return file, writeDataInside(ctx, &file.data, export)
}

// writeDataInside writes what an HTML export carries, unpacked.
func writeDataInside(ctx context.Context, w io.Writer, export *workspace.Export) error {
	if len(export.Symbols) == 0 {
		return schema.Write(ctx, w, export.Report)
	}
	var members []io.Reader
	for _, symbols := range export.Symbols {
		members = append(members, bytes.NewReader(symbols.Gzipped))
	}
	data, err := gzip.NewReader(io.MultiReader(members...))
	if err == nil {
		_, err = io.Copy(w, data)
	}
	return err
}

// A head counts what is written to it, and keeps the start.
type head struct {
	limit int
	kept  []byte
	size  int64
}

func (h *head) Write(p []byte) (int, error) {
	h.kept = append(h.kept, p[:min(len(p), h.limit-len(h.kept))]...)
	h.size += int64(len(p))
	return len(p), nil
}

func (h *head) String() string { return strings.ToValidUTF8(string(h.kept), "") }

func (h *head) leftOff() int64 { return h.size - int64(len(h.kept)) }

// Summary tells a screen reader what the preview holds.
func (f *File) Summary(ctx context.Context) string {
	return f.Name + ", " + size(ctx, f.content.size)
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
