// Command epitaph symbolizes native crash logs in a terminal.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/notation"
	"epitaph/internal/platform"
	"epitaph/internal/release"
	"epitaph/internal/workspace"
)

const (
	exitCrashRead  = 0
	exitNoCrash    = 1
	exitWrongCall  = 2
	exitIncomplete = 3
)

func main() { os.Exit(runAs(filepath.Base(os.Args[0]), os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }

// command is one call of the program.
type command struct {
	*options
	stdin     io.Reader
	stdout    io.Writer
	console   *console
	workspace *workspace.Workspace
}

// runAs goes by the program's name, which may be that of a link to it.
func runAs(name string, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	c := command{stdin: stdin, stdout: stdout, console: newConsole(stderr)}
	asksAboutUs := slices.Contains(args, "--help") || slices.Contains(args, "--version")
	switch {
	case strings.HasPrefix(name, "llvm-symbolizer") && !asksAboutUs:
		return c.llvmSymbolizer(args)
	case (strings.Contains(name, "addr2line") || namesExecutable(args)) && !asksAboutUs:
		return c.addr2line(args)
	}
	var err error
	c.options, err = parseOptions(args)
	c.console.Language = c.languageFor(stdout)
	switch {
	case errors.Is(err, flag.ErrHelp):
		fmt.Fprintf(stdout, "%s", usage(c.console.Language))
		return 0
	case err != nil:
		return c.wrongCall(err)
	case c.version:
		fmt.Fprintln(stdout, "epitaph", release.Version)
		return 0
	}
	c.workspace = newWorkspace(c.searchesSystem(), c.console.progress)
	if c.streams() {
		return c.follow()
	}
	return c.symbolize()
}

func (c *command) wrongCall(err error) int {
	c.console.tell(message.Key("command.see-help").With(message.Args{message.Cause: err}))
	return exitWrongCall
}

func (c *command) symbolize() int {
	paths := c.paths
	if c.follows() {
		paths = []string{"-"}
	}
	c.add(paths)
	readStdin := slices.Contains(paths, "-")
	if !readStdin && !c.workspace.HasLog() && c.export.Format != workspace.SymbolBundle {
		readStdin = c.addPipedLog()
	}
	if len(paths) == 0 && !readStdin {
		return c.wrongCall(message.Key("command.no-paths").Say())
	}
	if err := c.checkOutput(readStdin); err != nil {
		return c.wrongCall(err)
	}
	result := c.workspace.Report(c.choices)
	told := c.console.tellProblems(result)
	found := len(result.Crashes) > 0 || c.export.Format == workspace.SymbolBundle && len(c.workspace.Offers(result)) > 0
	if !found && c.export.Format == workspace.SymbolBundle {
		c.console.tell(message.ExportNoSymbols.Say())
	} else if !found && told == 0 {
		c.console.tell(message.Key("command.no-crash").Say())
	}
	// With no crash only JSON has something to say, and an earlier output file is worth more than an empty one.
	if found || c.export.Format == workspace.JSON && c.view != jsonLines {
		if err := c.write(result); err != nil {
			c.console.tell(message.Of(err))
			return exitWrongCall
		}
	}
	return c.status(found, told > 0 || lacksLines(result))
}

func (c *command) status(found, incomplete bool) int {
	switch {
	case !found:
		return exitNoCrash
	case c.strict && incomplete:
		return exitIncomplete
	}
	return exitCrashRead
}

// lacksLines reports whether a frame has no line that is the user's own code, or for want of a file may be.
func lacksLines(r *crash.Report) bool {
	for _, c := range r.Crashes {
		for f := range c.ReadFrames {
			if f.Status != crash.Resolved && (f.Kind.IsOwn() || platform.IsOwnJava(f) && f.Reason.Key != message.JavaNativeMethod || f.Kind == crash.UnknownCode && f.Status != crash.NoModule && f.Status != crash.Outside) {
				return true
			}
		}
	}
	return false
}

func (c *command) follow() int {
	c.add(nil)
	found, incomplete := false, c.console.tellProblems(c.workspace.Report(crash.Choices{})) > 0
	var failed error
	var pass func(string)
	log := &stoppable{Reader: c.stdin}
	if c.passThrough {
		pass = func(line string) {
			if line = strings.TrimSuffix(line, "\r"); isTerminal(c.stdout) {
				line = notation.Printable(line)
			}
			if _, err := fmt.Fprintln(c.stdout, line); err != nil {
				failed = err
				log.stopped.Store(true)
			}
		}
	}
	err := c.workspace.Follow(stdinName, log, c.choices, func(result *crash.Report) bool {
		incomplete = c.console.tellProblems(result) > 0 || incomplete || lacksLines(result)
		if (found || c.passThrough) && c.view != jsonLines {
			fmt.Fprintln(c.stdout)
		}
		found, failed = true, c.write(result)
		return failed == nil
	}, pass)
	if failed != nil {
		c.console.tell(message.Of(failed))
		return exitWrongCall
	}
	if err != nil {
		c.console.tell(message.Of(err))
	}
	return c.status(found, incomplete || err != nil)
}

// stoppable ends a log that nothing more can be said about.
type stoppable struct {
	io.Reader
	stopped atomic.Bool
}

func (s *stoppable) Read(p []byte) (int, error) {
	if s.stopped.Load() {
		return 0, io.EOF
	}
	return s.Reader.Read(p)
}
