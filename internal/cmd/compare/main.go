// Compare holds Epitaph's answers for one binary to llvm-symbolizer's, and
// prints the differences. docs/accuracy.md gives the method.
//
//	compare [-n COUNT] [-twin FILE] [-show COUNT] [-all] FILE [COMPANION...]
//
// Given a core file, it holds the stacks to gdb's.
//
//	compare [-sysroot FOLDER] CORE PROGRAM [LIBRARY...]
package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"strings"

	"epitaph/internal/fixture"
)

func main() {
	count := flag.Int("n", 10_000, "how many addresses to compare")
	twin := flag.String("twin", "", "ask llvm-symbolizer about this `file` instead: the same code in a form that it reads")
	show := flag.Int("show", 10, "how many differences to print")
	all := flag.Bool("all", false, "also print differences that are explained")
	sysroot := flag.String("sysroot", "", "the `folder` that has a core's system libraries")
	flag.Parse()
	if flag.NArg() == 0 {
		fmt.Fprintln(os.Stderr, "usage: compare [flags] FILE [COMPANION...]")
		flag.PrintDefaults()
		os.Exit(2)
	}
	if isCore(flag.Arg(0)) {
		os.Exit(reportCore(os.Stdout, *sysroot, flag.Args()))
	}
	outcome, err := compare(subject{file: flag.Arg(0), companions: flag.Args()[1:], twin: *twin}, *count)
	if err != nil {
		fmt.Fprintln(os.Stderr, "compare:", err)
		os.Exit(2)
	}
	for v := alias; v <= different; v++ {
		if *all || v == different {
			outcome.print(os.Stdout, v, *show)
		}
	}
	fmt.Printf("%s: %s\n", flag.Arg(0), outcome)
	if len(outcome.byVerdict[different]) > 0 {
		os.Exit(1)
	}
}

func (o outcome) String() string {
	text := fmt.Sprintf("%d addresses, %d with a line, %d inlined", o.addresses, o.withLine, o.inlined)
	for v, list := range o.byVerdict {
		if len(list) > 0 || verdict(v) == different {
			text += fmt.Sprintf("; %d %s", len(list), verdictNames[v])
		}
	}
	return text
}

// print prints up to limit comparisons, spread over all that have the verdict.
func (o outcome) print(w io.Writer, v verdict, limit int) {
	list := o.byVerdict[v]
	limit = min(limit, len(list))
	for i := range limit {
		d := list[i*len(list)/limit]
		fmt.Fprintf(w, "%#x: %s\n  epitaph  %s\n  llvm     %s\n", d.address, verdictNames[v], chainText(d.ours), chainText(d.theirs))
		if d.reason != "" {
			fmt.Fprintf(w, "  reason   %s\n", d.reason)
		}
	}
}

func chainText(chain []fixture.Place) string {
	var lines []string
	for _, p := range chain {
		lines = append(lines, fmt.Sprintf("%s %s:%d:%d", p.Symbol, p.File, p.Line, p.Column))
	}
	return strings.Join(lines, "\n           ")
}
