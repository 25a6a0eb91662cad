// Command epitaph symbolizes native crash logs in a terminal.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"epitaph/internal/crash"
	"epitaph/internal/inflate"
	"epitaph/internal/input/files"
	"epitaph/internal/message"
	"epitaph/internal/release"
	"epitaph/internal/workspace"
)

const (
	exitCrashRead = 0
	exitNoCrash   = 1
	exitWrongCall = 2

	stdinName = "standard input"
)

func main() { os.Exit(run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }

// command is one call of the program.
type command struct {
	*options
	stdin     io.Reader
	stdout    io.Writer
	console   *console
	workspace *workspace.Workspace
}

func run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	console := newConsole(stderr)
	options, err := parseOptions(args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		fmt.Fprint(stdout, usage)
		return 0
	case err != nil:
		console.tell(message.Key("command.see-help").With(message.Args{message.Cause: err}))
		return exitWrongCall
	case options.version:
		fmt.Fprintln(stdout, "epitaph", release.Version)
		return 0
	}
	c := command{options, stdin, stdout, console, workspace.New(inflate.Native, console.progress)}
	if c.follows() && c.export.Format == workspace.Text && c.export.Scope.IsWhole() && c.output == "" {
		return c.follow()
	}
	return c.symbolize()
}

func (c *command) symbolize() int {
	paths := c.paths
	if c.follows() {
		paths = []string{"-"}
	}
	c.add(paths)
	result := c.workspace.Report(c.choices)
	told := c.console.tellProblems(result)
	found := len(result.Crashes) > 0 || c.export.Format == workspace.SymbolBundle && len(c.workspace.Offers(result)) > 0
	if !found && c.export.Format == workspace.SymbolBundle {
		c.console.tell(message.ExportNoSymbols.Say())
	} else if !found && told == 0 {
		c.console.tell(message.Key("command.no-crash").Say())
	}
	// With no crash only JSON has something to say, and an earlier output file is worth more than an empty one.
	if found || c.export.Format == workspace.JSON {
		if err := c.write(result); err != nil {
			c.console.tell(message.Of(err))
			return exitWrongCall
		}
	}
	if !found {
		return exitNoCrash
	}
	return exitCrashRead
}

func (c *command) follow() int {
	c.add(nil)
	c.console.tellProblems(c.workspace.Report(crash.Choices{}))
	status := exitNoCrash
	err := c.workspace.Follow(stdinName, c.stdin, c.choices, func(result *crash.Report) bool {
		c.console.tellProblems(result)
		if status == exitCrashRead {
			fmt.Fprintln(c.stdout)
		}
		status = exitCrashRead
		return c.write(result) == nil
	})
	if err != nil {
		c.console.tell(message.Of(err))
	}
	return status
}

// add gives the workspace the paths, and the files that -sym and --use name.
func (c *command) add(paths []string) {
	var drops []workspace.Drop
	for _, path := range paths {
		if path == "-" {
			drops = append(drops, workspace.Drop{Name: stdinName, Sources: []files.Source{files.FromPipe(stdinName, c.stdin)}})
		} else {
			drops = append(drops, workspace.FromPath(path))
		}
	}
	for _, path := range c.symbolPaths {
		drop := workspace.FromPath(path)
		drop.SymbolsOnly = true
		drops = append(drops, drop)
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
