package main

import (
	"errors"
	"flag"
	"io"
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/workspace"
)

type options struct {
	paths                                  []string
	symbolPaths                            []string
	export                                 workspace.ExportOptions
	output                                 string
	choices                                crash.Choices
	language                               string
	view                                   view
	version, strict, noSystem, passThrough bool
}

// follows reports whether the call is ndk-stack's "adb logcat | ... -sym obj".
func (o *options) follows() bool {
	return len(o.symbolPaths) > 0 && (len(o.paths) == 0 || slices.Equal(o.paths, []string{"-"}))
}

// streams reports whether each crash is written as soon as it is read.
func (o *options) streams() bool {
	return o.follows() && (o.export.Format == workspace.Text && o.view != list || o.view == jsonLines) && o.export.Scope.IsWhole() && o.output == ""
}

// searchesSystem is false wherever a name that the user never gave could go out with an export.
func (o *options) searchesSystem() bool {
	return !o.noSystem && !o.export.Redact && o.export.Format != workspace.Request && o.export.Format != workspace.SymbolBundle
}

func parseOptions(args []string) (*options, error) {
	o := &options{choices: crash.Choices{Bases: map[string]crash.Addr{}, Files: map[string]string{}, Entries: map[string]string{}}}
	flags := o.flags()
	var firstErr error
	// flag stops at the first argument that is not a flag, so take that one and go on.
	for len(args) > 0 {
		if err := flags.Parse(args); err != nil { // --lang may follow
			if firstErr == nil || errors.Is(firstErr, flag.ErrHelp) {
				firstErr = err
			}
			args = flags.Args()
			continue
		}
		rest := flags.Args()
		taken := min(1, len(rest))
		if parsed := len(args) - len(rest); parsed > 0 && args[parsed-1] == "--" {
			taken = len(rest)
		}
		o.paths, args = append(o.paths, rest[:taken]...), rest[taken:]
	}
	if firstErr != nil {
		return o, firstErr
	}
	if o.passThrough && !o.streams() {
		return o, message.Key("command.pass-needs-following").Say()
	}
	return o, checkExport(o.export)
}

func (o *options) flags() *flagSet {
	flags := &flagSet{FlagSet: flag.NewFlagSet("epitaph", flag.ContinueOnError)}
	flags.SetOutput(io.Discard)
	exportFlags(flags, &o.export)
	flags.Func("format", o.setFormat)
	flags.Func("lang", o.setLanguage)
	flags.BoolVar(&o.strict, "strict", false, "")
	flags.BoolVar(&o.noSystem, "no-system", false, "")
	flags.BoolVar(&o.passThrough, "pass-through", false, "")
	flags.StringVar(&o.output, "o", "", "")
	flags.BoolVar(&o.version, "version", false, "")
	flags.Func("sym", appendTo(&o.symbolPaths))
	flags.Func("dump", appendTo(&o.paths))
	flags.Func("i", appendTo(&o.paths))
	flags.Func("base", pair("MODULE=ADDRESS", func(module, address string) (err error) {
		if o.choices.Bases[module], err = crash.ParseAddr(address); err != nil {
			return message.Key("command.not-an-address").With(message.Args{message.Quote: address})
		}
		return nil
	}))
	flags.Func("use", pair("MODULE=FILE", setIn(o.choices.Files)))
	flags.Func("entry", pair("KERNEL=SYMBOL", setIn(o.choices.Entries)))
	return flags
}

func appendTo(list *[]string) func(string) error {
	return func(value string) error {
		*list = append(*list, value)
		return nil
	}
}

func setIn(choices map[string]string) func(key, value string) error {
	return func(key, value string) error {
		choices[key] = value
		return nil
	}
}

func pair(form string, set func(key, value string) error) func(string) error {
	return func(argument string) error {
		key, value, _ := strings.Cut(argument, "=")
		if key == "" || value == "" {
			return message.Key("command.want").With(message.Args{message.Term: form})
		}
		return set(key, value)
	}
}
