package main

import (
	"io"

	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/render"
	"epitaph/internal/workspace"
	"epitaph/static"
	"epitaph/web"
)

// A view is a format that only the command has. Each shows what the text or the JSON export holds.
type view string

const (
	unchosen  view = ""
	asExport  view = "export"
	short     view = "short"
	list      view = "list"
	jsonLines view = "jsonl"
)

func (o *options) setFormat(name string) (err error) {
	switch o.view = view(name); o.view {
	case short, list:
		o.export.Format = workspace.Text
	case jsonLines:
		o.export.Format = workspace.JSON
	default:
		o.view = asExport
		if o.export.Format, err = workspace.ParseFormat(name); err != nil {
			refusal := message.Of(err)
			return refusal.With(message.Args{message.Term: "short, list, jsonl, " + refusal.Arg(message.Term)})
		}
	}
	return nil
}

func (c *command) write(result *crash.Report) error {
	options, view := c.export, c.view
	var screen render.Terminal
	if c.output == "" && isTerminal(c.stdout) {
		if options.Format.IsPage() && options.Format != workspace.HTML {
			return message.ExportNeedsFile.Say()
		}
		screen = render.Terminal{Colour: wantsColour(c.stdout), Columns: columnsOf(c.stdout)}
		// Whoever redacts or narrows a report means to send it, and only the text can be read back.
		if view == unchosen && !options.Redact && options.Scope.IsWhole() {
			view = short
		}
	}
	// What is read on a terminal is not yet an export.
	isForReading := view == short || screen.Columns > 0 && options.Format == workspace.Text
	options.Colour, options.Sources = screen.Colour, options.Sources || isForReading && !options.Redact
	if options.Format.IsPage() {
		assets, err := web.Load(static.FS)
		if err != nil {
			return err
		}
		options.Style, options.Page = assets.Style, assets.WritePage
	}
	export, err := c.workspace.Export(result, c.choices, options)
	if err != nil {
		return err
	}
	return writeOutput(c.output, c.stdout, func(w io.Writer) error {
		switch ctx := c.console.Context(); view {
		case short:
			return render.Short(ctx, w, export.Report, screen)
		case list:
			return render.List(ctx, w, export.Report, screen)
		case jsonLines:
			return export.WriteLines(ctx, w)
		default:
			return export.Write(ctx, w)
		}
	})
}
