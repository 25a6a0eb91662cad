// Bench measures the built page and command beside llvm-symbolizer and GNU
// addr2line, and checks their answers. docs/performance.md gives the method,
// and docs/limits.md that of the parts "damaged" and "limits". It runs from the top of the checkout.
package main

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
)

var (
	rounds    = flag.Int("rounds", 3, "how often to run each program; the median counts")
	only      = flag.String("only", "crash,opening,folder,batch,threads,read-back,many,huge,growth,core,mapping,pdb", "the `parts` to run")
	tombstone = flag.String("tombstone", "", "the protobuf `file` that the part \"batch\" copies, in place of an invented one")
)

// A target is one row of the last table.
type target struct {
	measure string
	value   float64
	limit   float64
	unit    string
}

// A part prints its own table, and returns its rows of the last one.
type part func() ([]target, error)

func withLibraries(measure func([]*library) ([]target, error)) part {
	return func() ([]target, error) {
		libraries, err := prepareLibraries()
		if err != nil {
			return nil, err
		}
		return measure(libraries)
	}
}

func main() {
	flag.Parse()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	parts := map[string]part{
		"crash": withLibraries(oneCrash), "many": withLibraries(manyCrashes), "huge": withLibraries(hugeLibrary), "growth": withLibraries(growth),
		"folder": buildFolder, "batch": tombstoneBatch, "threads": withLibraries(manyThreads), "read-back": readBack,
		"pdb": largePDB, "opening": opening, "core": largeCore, "mapping": largeMapping, "damaged": damagedFiles, "limits": pastLimits,
	}
	var targets []target
	for name := range strings.SplitSeq(*only, ",") {
		if parts[name] == nil {
			return fmt.Errorf("there is no part %q", name)
		}
		more, err := parts[name]()
		if err != nil {
			return err
		}
		targets = append(targets, more...)
	}
	table := newTable("Measure", "Result", "Target", "")
	for _, t := range targets {
		verdict := "met"
		if t.value > t.limit {
			verdict = "MISSED"
		}
		fmt.Fprintf(table, "%s\t%.3g%s\t%g%s\t%s\n", t.measure, t.value, t.unit, t.limit, t.unit, verdict)
	}
	return table.Flush()
}

func newTable(headings ...string) *tabwriter.Writer {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintf(table, "\n%s\n", strings.Join(headings, "\t"))
	return table
}

func progress(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
