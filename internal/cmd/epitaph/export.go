package main

import (
	"flag"
	"io"
	"maps"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/redact"
	"epitaph/internal/workspace"
	"epitaph/static"
	"epitaph/web"
)

func exportFlags(flags *flag.FlagSet, o *workspace.ExportOptions) {
	o.Format, o.Keep = workspace.Text, redact.Keep{}
	flags.Func("format", "", func(name string) (err error) {
		o.Format, err = workspace.ParseFormat(name)
		return err
	})
	flags.Func("keep", "", func(kinds string) error {
		keep, err := redact.ParseKeep(strings.Split(kinds, ","))
		maps.Copy(o.Keep, keep)
		return err
	})
	flags.Func("only", "", func(modules string) error {
		o.Scope.Modules = append(o.Scope.Modules, strings.Split(modules, ",")...)
		return nil
	})
	flags.BoolVar(&o.Redact, "redact", false, "")
	flags.BoolVar(&o.Scope.NamesOnly, "names-only", false, "")
	flags.BoolVar(&o.Sources, "sources", false, "")
	flags.BoolVar(&o.OSVersion, "os-version", false, "")
}

// checkExport refuses a call whose author believes that something is held back when it is not.
func checkExport(o workspace.ExportOptions) error {
	if len(o.Keep) > 0 && !o.Redact && o.Format != workspace.Request {
		return message.Key("command.keep-alone").Say()
	}
	return nil
}

func (c *command) write(result *crash.Report) error {
	options := c.export
	if c.output == "" && options.Format == workspace.Text {
		options.Colour = wantsColour(c.stdout)
		// What a terminal shows is not yet an export.
		options.Sources = options.Sources || isTerminal(c.stdout) && !options.Redact
	}
	if c.output == "" && options.Format.IsPage() && options.Format != workspace.HTML && isTerminal(c.stdout) {
		return message.ExportNeedsFile.Say()
	}
	if options.Format.IsPage() {
		assets, err := web.Load(static.FS)
		if err != nil {
			return err
		}
		options.Style, options.Page = assets.Style, assets.Page
	}
	export, err := c.workspace.Export(result, c.choices, options)
	if err != nil {
		return err
	}
	return writeOutput(c.output, c.stdout, func(w io.Writer) error { return export.Write(c.console.Context(), w) })
}
