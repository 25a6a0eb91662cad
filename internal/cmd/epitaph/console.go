package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"

	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/notation"
	"epitaph/internal/workspace"
)

const (
	// quietStart keeps progress from flickering in a run that is over at once.
	quietStart = 300 * time.Millisecond
	clearLine  = "\r\x1b[K"
)

// console is standard error: messages, and on a terminal a line of progress.
type console struct {
	message.Printer
	w           io.Writer
	interactive bool
	started     time.Time
	showing     bool
}

func newConsole(w io.Writer) *console {
	return &console{w: w, interactive: isTerminal(w), started: time.Now()}
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// columnsOf takes a terminal. One that states no size has the usual one.
func columnsOf(w io.Writer) int {
	columns, _, _ := term.GetSize(int(w.(*os.File).Fd()))
	return cmp.Or(max(columns, 0), 80)
}

// wantsColour follows no-color.org: any value but an empty one turns colour off.
func wantsColour(w io.Writer) bool { return isTerminal(w) && os.Getenv("NO_COLOR") == "" }

func (c *console) progress(p workspace.Progress) {
	if !c.interactive || time.Since(c.started) < quietStart {
		return
	}
	c.endProgress()
	fmt.Fprintf(c.w, "%.70s", notation.Printable(c.Text(p.Step))) // a line that wraps cannot be cleared
	if p.Done > 0 && p.Done <= p.Total {
		fmt.Fprintf(c.w, " %d%%", 100*p.Done/p.Total)
	}
	c.showing = true
}

func (c *console) endProgress() {
	if c.showing {
		fmt.Fprint(c.w, clearLine)
		c.showing = false
	}
}

func (c *console) tell(m message.Message) {
	c.endProgress()
	fmt.Fprintln(c.w, "epitaph:", notation.Printable(c.Text(m)))
}

// maxProblems keeps a folder of unusable files from burying the result.
const maxProblems = 20

// tellProblems prints what was wrong with the inputs and the choices, and returns how many problems there were.
func (c *console) tellProblems(r *crash.Report) int {
	c.endProgress()
	problems := r.AllProblems()
	for _, problem := range problems[:min(len(problems), maxProblems)] {
		c.tell(problem)
	}
	if len(problems) > maxProblems {
		c.tell(message.Key("command.more-problems").Counting(len(problems) - maxProblems))
	}
	return len(problems)
}
