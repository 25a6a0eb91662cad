package main

import (
	"maps"
	"strings"

	"epitaph/internal/message"
	"epitaph/internal/redact"
	"epitaph/internal/workspace"
)

func exportFlags(flags *flagSet, o *workspace.ExportOptions) {
	o.Format, o.Keep = workspace.Text, redact.Keep{}
	flags.Func("keep", func(kinds string) error {
		keep, err := redact.ParseKeep(strings.Split(kinds, ","))
		maps.Copy(o.Keep, keep)
		return err
	})
	flags.Func("only", func(modules string) error {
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
