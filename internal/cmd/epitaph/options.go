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

Turns native crash logs into functions, source lines and a likely cause.
A PATH is a log, a symbol file, an archive or a folder, in any order.
"-" is standard input. Options may stand anywhere.

  --format FORMAT         text (the default), json, markdown, html, bundle,
                          symbol-bundle or request
  -o FILE                 write to FILE, not to standard output
  --base MODULE=ADDRESS   the module's load address, in hex
  --use MODULE=FILE       use this file for the module, whatever the checks say
  --entry KERNEL=SYMBOL   the entry that an Ascend kernel was launched at
  -sym PATH               symbols only; with no log named, read standard input
                          and print each crash as it ends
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

Exit status: 0 if a crash was read, 1 if none was, 2 for a wrong call.
`

type options struct {
	paths       []string
	symbolPaths []string
	export      workspace.ExportOptions
	output      string
	choices     crash.Choices
	version     bool
}

// follows reports whether the call is ndk-stack's "adb logcat | ... -sym obj".
func (o *options) follows() bool {
	return len(o.symbolPaths) > 0 && (len(o.paths) == 0 || slices.Equal(o.paths, []string{"-"}))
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
	if len(o.paths) == 0 && len(o.symbolPaths) == 0 && !o.version {
		return nil, message.Key("command.no-paths").Say()
	}
	return o, checkExport(o.export)
}

func (o *options) flags() *flag.FlagSet {
	flags := flag.NewFlagSet("epitaph", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	exportFlags(flags, &o.export)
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
