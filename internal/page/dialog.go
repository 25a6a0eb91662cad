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

// previewSize is how much of a long export is shown until the user asks for all of it.
const previewSize = 100 << 10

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

// Make makes the export that the dialog asks for. Unless whole is set, the preview of a long one is cut short.
func (d *Dialog) Make(ctx context.Context, whole bool) (*File, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	options := d.form(ctx).options
	options.Cancelled = ctx.Err
	export, err := d.screen.Workspace.Export(d.screen.Report, d.screen.decided(), options)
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
	return file, file.show(data, whole)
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
