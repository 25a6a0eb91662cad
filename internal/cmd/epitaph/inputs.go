package main

import (
	"maps"
	"os"
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/inflate"
	"epitaph/internal/input/files"
	"epitaph/internal/message"
	"epitaph/internal/workspace"
)

const stdinName = "standard input"

func newWorkspace(searchesSystem bool, progress func(workspace.Progress)) *workspace.Workspace {
	w := workspace.New(inflate.Native, progress)
	if searchesSystem {
		w.System = workspace.ThisSystem()
	}
	return w
}

func piped(source files.Source) workspace.Drop {
	return workspace.Drop{Name: source.Name, Sources: []files.Source{source}}
}

// add gives the workspace the paths, and the files that -sym and --use name.
func (c *command) add(paths []string) {
	var drops []workspace.Drop
	var addresses strings.Builder
	for _, path := range paths {
		switch address, isAddress := addressArgument(path); {
		case path == "-":
			drops = append(drops, piped(files.FromPipe(stdinName, c.stdin)))
		case isAddress && len(c.paths)+len(c.symbolPaths) > 1:
			addresses.WriteString(address.String() + "\n")
		default:
			drops = append(drops, workspace.FromPath(path))
		}
	}
	if addresses.Len() > 0 {
		drops = append(drops, piped(files.FromPipe(c.console.Label("command.arguments"), strings.NewReader(addresses.String()))))
	}
	for _, path := range c.symbolPaths {
		drops = append(drops, workspace.SymbolsAt(path))
	}
	for _, module := range slices.Sorted(maps.Keys(c.choices.Files)) {
		// Anything else is a file inside a folder or an archive, which the workspace finds by its name.
		if info, err := os.Stat(c.choices.Files[module]); err == nil && (info.Mode().IsRegular() || info.IsDir()) {
			drop := workspace.FromPath(c.choices.Files[module])
			drops, c.choices.Files[module] = append(drops, drop), drop.Name
		}
	}
	c.workspace.Add(drops...)
}

// addressArgument reads the 0x19e3 of "epitaph libfoo.so 0x19e3". A file of that name comes first, and "cafe" is one that is missing.
func addressArgument(argument string) (crash.Addr, bool) {
	address, err := crash.ParseAddr(argument)
	_, absent := os.Lstat(argument)
	return address, err == nil && absent != nil && strings.ContainsAny(argument, "0123456789")
}

// addPipedLog reads standard input for a call that names no log, and reports whether there was anything in it.
func (c *command) addPipedLog() bool {
	if file, ok := c.stdin.(*os.File); ok {
		if info, err := file.Stat(); err != nil || info.Mode()&os.ModeCharDevice != 0 {
			return false
		}
	}
	source := files.FromPipe(stdinName, c.stdin)
	if source.Size == 0 && source.Err == nil {
		return false
	}
	c.workspace.Add(piped(source))
	return true
}

// checkOutput refuses to write over an input.
func (c *command) checkOutput(readStdin bool) error {
	info, err := os.Stat(c.output)
	if err == nil && info.Mode().IsRegular() && !isOpenOn(c.stdout, info) && (c.workspace.Needs(info) || readStdin && isOpenOn(c.stdin, info)) {
		return message.Key("command.output-is-input").With(message.Args{message.File: c.output})
	}
	return nil
}
