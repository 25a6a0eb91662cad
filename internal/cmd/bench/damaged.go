package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"epitaph/internal/fixture"
)

const (
	exampleLog     = "static/example/tombstone.txt"
	exampleLibrary = "static/example/libatlas.so"
)

var copies = flag.Int("copies", 120, "how many damaged copies of each file the part \"damaged\" tries")

// outputs are asked for in turn. JSON reads the variables, and a symbol bundle the whole of a library.
var outputs = []string{"text", "json", "html", "json", "markdown --redact", "json", "symbol-bundle"}

// A trial is the damaged copies of one specimen, and what became of them.
type trial struct {
	specimen
	dir        string
	holdsCrash bool

	refused int
	worst   cost
	faults  []error
}

// An outcome is one run of the command.
type outcome struct {
	cost
	status         int
	report, errors string
}

// damagedFiles gives the command one damaged copy after another of a file of each format.
func damagedFiles() ([]target, error) {
	dir, err := buildSpecimens()
	if err != nil {
		return nil, err
	}
	var trials []*trial
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for i, s := range slices.Concat(symbolSpecimens, crashSpecimens) {
		t := &trial{specimen: s, dir: dir, holdsCrash: i >= len(symbolSpecimens)}
		trials = append(trials, t)
		group.Go(func() error {
			if err := errors.Join(t.checkSound(), t.damage(fmt.Sprint("damaged/", i))); err != nil {
				t.faults = append(t.faults, err)
			}
			return nil
		})
	}
	_ = group.Wait() // each trial keeps its own faults
	var worst cost
	var faults []error
	table := newTable(fmt.Sprint(*copies, " damaged copies of"), "no crash left", "faults", "the slowest, the largest")
	for _, t := range trials {
		fmt.Fprintf(table, "%s\t%d\t%d\t%s\n", t.format, t.refused, len(t.faults), t.worst)
		worst = worst.max(t.worst)
		for _, fault := range t.faults {
			faults = append(faults, fmt.Errorf("%s: %w", t.format, fault))
		}
	}
	all := fmt.Sprint(*copies*len(trials), " damaged files")
	return []target{
		{all + ": the slowest", worst.Seconds, 10, " s"},
		{all + ": the largest", worst.Bytes / 1e6, 2000, " MB"},
	}, errors.Join(append(faults, table.Flush())...)
}

func (c cost) max(other cost) cost {
	return cost{max(c.Seconds, other.Seconds), max(c.Bytes, other.Bytes)}
}

// checkSound makes sure that the undamaged file is really used.
func (t *trial) checkSound() error {
	with, withErr := t.run(t.file)
	without, withoutErr := t.run()
	if err := errors.Join(withErr, withoutErr); err != nil {
		return err
	}
	if !strings.Contains(with.report, t.want) || with.report == without.report || with.errors != "" {
		return fmt.Errorf("the sound %s does not give %s, or adds nothing:\n%s%s", t.file, t.want, with.errors, with.report)
	}
	return nil
}

// damage leaves each copy that shows a fault in a folder that is named for its seed.
func (t *trial) damage(scratch string) error {
	sound, err := os.ReadFile(filepath.Join(t.dir, t.file))
	if err != nil {
		return err
	}
	for seed := range *copies {
		path := filepath.Join(scratch, fmt.Sprint(seed), filepath.Base(t.file))
		if _, err := write(filepath.Join("specimens", path), fixture.Damage(seed, sound)); err != nil {
			return err
		}
		output := outputs[seed%len(outputs)]
		if output == "symbol-bundle" && t.module == "" {
			output = "text"
		}
		args := append(strings.Fields("--format "+output), path)
		if t.module != "" && seed%2 == 1 {
			args = append(args, "--use", t.module+"="+path)
		}
		o, err := t.run(args...)
		if err != nil {
			return err
		}
		t.worst = t.worst.max(o.cost)
		if fault := t.judge(o, path, output == "symbol-bundle"); fault != "" {
			t.faults = append(t.faults, fmt.Errorf("%s. In %s: epitaph --no-system %s %s\n%.600s", fault, t.dir, t.with, strings.Join(args, " "), o.errors))
		} else if err := os.RemoveAll(filepath.Join(t.dir, filepath.Dir(path))); err != nil {
			return err
		}
	}
	return nil
}

// judge says what is wrong with an outcome, or gives "".
func (t *trial) judge(o outcome, path string, wantsSymbols bool) string {
	const crashRead, noCrash, wrongCall = 0, 1, 2
	switch {
	case strings.Contains(o.errors, "\ngoroutine "), strings.Contains(o.errors+o.report, "runtime error: "):
		return "a panic"
	case o.status == crashRead && o.report != "":
		return ""
	case o.status == wrongCall && wantsSymbols && o.errors != "": // no symbols are left to bundle
		return ""
	case o.status != noCrash: // timeout's is 124
		return fmt.Sprint("no report, and the exit status ", o.status)
	case !t.holdsCrash:
		return "the crash was lost"
	case !strings.Contains(o.errors, filepath.Base(path)):
		return "no error names the file"
	}
	t.refused++
	return ""
}

// run holds the command to 2 GB of address space and 10 seconds. GNU time gives its peak memory.
func (t *trial) run(args ...string) (o outcome, err error) {
	program, err := filepath.Abs(epitaph)
	if err != nil {
		return o, err
	}
	const mark = "peak: "
	var stdout, stderr bytes.Buffer
	cmd := exec.Command("time", slices.Concat(
		[]string{"--quiet", "--format=" + mark + "%M", "prlimit", "--as=2000000000", "timeout", "10", program, "--no-system"}, strings.Fields(t.with), args)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = t.dir, &stdout, &stderr
	start := time.Now()
	if err := cmd.Run(); cmd.ProcessState == nil {
		return o, err
	}
	said, peak, _ := strings.Cut(stderr.String(), mark)
	o = outcome{cost{Seconds: time.Since(start).Seconds()}, cmd.ProcessState.ExitCode(), stdout.String(), said}
	_, err = fmt.Sscan(peak, &o.Bytes)
	o.Bytes *= 1024
	return o, err
}
