package main

import (
	"flag"
	"io"
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/workspace"
)

const usage = `Usage: epitaph [OPTION...] PATH...
       epitaph [OPTION...] LIBRARY ADDRESS...
       epitaph -e FILE [-afipsC] [ADDRESS...]     (as GNU addr2line)

Turns native crash logs into functions, source lines and a likely cause.
A PATH is a log, a symbol file, an archive or a folder, in any order.
"-" is standard input, and so is a pipe if no log is named. Options may stand
anywhere.

  --format FORMAT         short (the default on a terminal), text (the default
                          elsewhere), list, json, jsonl, markdown, html,
                          bundle, symbol-bundle or request
  -o FILE                 write to FILE, not to standard output
  --base MODULE=ADDRESS   the module's load address, in hex
  --use MODULE=FILE       use this file for the module, whatever the checks say
  --entry KERNEL=SYMBOL   the entry that an Ascend kernel was launched at
  -sym PATH               symbols only; with no log named, read standard input
                          and print each crash as it ends
  --pass-through          with -sym, print the log's other lines too
  --no-system             use only the files that are named, and not this
                          machine's debug files or $EPITAPH_SYMBOLS
  --strict                exit with 3 if a frame of your own code has no line,
                          or an input has a problem
  -dump FILE, -i FILE     a log, as ndk-stack names it
  --version, --help

Sharing:
  --redact                leave out all but the signal, system, modules,
                          addresses, functions, lines and cause
  --keep KIND,...         put back: message, threads, process, device, time,
                          java, paths, files, registers, memory, maps, log
  --only MODULE,...       answer for these modules only; the libraries of a
                          symbol bundle; the library that a request is about
  --names-only            give function names, and no files, lines or inlines
  --sources               add the source text around each frame
  --os-version            give the OS version in a request

Examples:
  epitaph tombstone_03 app/build/intermediates/cxx
  adb logcat | epitaph -sym obj/local
  epitaph tombstone_03 --redact --format bundle -o for-the-vendor.html

Exit status: 0 if a crash was read, 1 if none was, 2 for a wrong call,
3 with --strict.
`

type options struct {
	paths                                  []string
	symbolPaths                            []string
	export                                 workspace.ExportOptions
	output                                 string
	choices                                crash.Choices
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
	// flag stops at the first argument that is not a flag, so take that one and go on.
	for len(args) > 0 {
		if err := flags.Parse(args); err != nil {
			return nil, err
		}
		rest := flags.Args()
		taken := min(1, len(rest))
		if parsed := len(args) - len(rest); parsed > 0 && args[parsed-1] == "--" {
			taken = len(rest)
		}
		o.paths, args = append(o.paths, rest[:taken]...), rest[taken:]
	}
	if o.passThrough && !o.streams() {
		return nil, message.Key("command.pass-needs-following").Say()
	}
	return o, checkExport(o.export)
}

func (o *options) flags() *flag.FlagSet {
	flags := flag.NewFlagSet("epitaph", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	exportFlags(flags, &o.export)
	flags.Func("format", "", o.setFormat)
	flags.BoolVar(&o.strict, "strict", false, "")
	flags.BoolVar(&o.noSystem, "no-system", false, "")
	flags.BoolVar(&o.passThrough, "pass-through", false, "")
	flags.StringVar(&o.output, "o", "", "")
	flags.BoolVar(&o.version, "version", false, "")
	flags.Func("sym", "", appendTo(&o.symbolPaths))
	flags.Func("dump", "", appendTo(&o.paths))
	flags.Func("i", "", appendTo(&o.paths))
	flags.Func("base", "", pair("MODULE=ADDRESS", func(module, address string) (err error) {
		o.choices.Bases[module], err = crash.ParseAddr(address)
		return err
	}))
	flags.Func("use", "", pair("MODULE=FILE", setIn(o.choices.Files)))
	flags.Func("entry", "", pair("KERNEL=SYMBOL", setIn(o.choices.Entries)))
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
