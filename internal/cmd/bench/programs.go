package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"epitaph/internal/fixture"
)

// A cost is what one run took.
type cost struct {
	Seconds float64
	Bytes   float64 // at the peak
}

func (c cost) String() string { return fmt.Sprintf("%.2f s %4.0f MB", c.Seconds, c.Bytes/1e6) }

// A program runs once, in a new process.
type program func() (cost, error)

// race runs the programs in turn, round after round, and returns their medians.
func race(programs ...program) ([]cost, error) {
	runs := make([][]cost, len(programs))
	for range max(*rounds, 1) {
		for i, run := range programs {
			c, err := run()
			if err != nil {
				return nil, err
			}
			runs[i] = append(runs[i], c)
		}
	}
	medians := make([]cost, len(programs))
	for i, costs := range runs {
		median := func(of func(cost) float64) float64 {
			var values []float64
			for _, c := range costs {
				values = append(values, of(c))
			}
			slices.Sort(values)
			return values[len(values)/2]
		}
		medians[i] = cost{
			median(func(c cost) float64 { return c.Seconds }),
			median(func(c cost) float64 { return c.Bytes }),
		}
	}
	return medians, nil
}

// command runs under GNU time, since a direct child's peak memory would count this process's.
func command(input string, args ...string) program {
	return func() (c cost, err error) {
		var stderr bytes.Buffer
		cmd := exec.Command("time", append([]string{"--format=%M"}, args...)...)
		cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
		start := time.Now()
		if err := cmd.Run(); err != nil {
			return c, fmt.Errorf("%q: %w\n%s", args, err, &stderr)
		}
		c.Seconds = time.Since(start).Seconds()
		words := strings.Fields(stderr.String())
		_, err = fmt.Sscan(words[len(words)-1], &c.Bytes)
		c.Bytes *= 1024
		return c, err
	}
}

// A job is a log for Epitaph, the same addresses for its peers, and the right answers.
type job struct {
	library, log, list string
	want               [][]string // each frame's places, such as "ring.h:7"
}

// newJob also checks the command's answers, which brings the library into the page cache.
func newJob(l *library, shape string, crashes int) (*job, error) {
	addresses := l.addresses(crashes)
	log, err := write(fmt.Sprintf("%s-%d.txt", l.name, crashes), l.tombstones(addresses))
	if err != nil {
		return nil, err
	}
	chains, err := fixture.AskSymbolizer(l.plain, addresses)
	if err != nil {
		return nil, err
	}
	j := &job{library: shape, log: log, want: make([][]string, len(chains))}
	var list strings.Builder
	for i, chain := range chains {
		fmt.Fprintf(&list, "%#x\n", addresses[i])
		for _, p := range chain {
			j.want[i] = addPlace(j.want[i], p.File, p.Line)
		}
	}
	j.list = list.String()
	return j, j.checkCommand()
}

func addPlace(places []string, file string, line int) []string {
	if line == 0 {
		return places
	}
	return append(places, fmt.Sprintf("%s:%d", path.Base(file), line))
}

func (j *job) check(who string, got [][]string) error {
	if len(got) != len(j.want) {
		return fmt.Errorf("%s shows %d frames of %s, not %d", who, len(got), j.log, len(j.want))
	}
	for i := range got {
		if !slices.Equal(got[i], j.want[i]) {
			return fmt.Errorf("%s gives %q for frame %d of %s, and llvm-symbolizer %q", who, got[i], i, j.log, j.want[i])
		}
	}
	return nil
}

var epitaph = filepath.Join("bin", "epitaph")

func (j *job) checkCommand() error {
	out, err := exec.Command(epitaph, "--format", "json", j.log, j.library).Output()
	if err != nil {
		return fmt.Errorf("%s on %s: %w", epitaph, j.log, err)
	}
	var report struct {
		Crashes []struct {
			Stacks []struct {
				Frames []struct {
					Locations []struct {
						File string
						Line int
					}
				}
			}
		}
	}
	if err := json.Unmarshal(out, &report); err != nil {
		return err
	}
	var got [][]string
	for _, c := range report.Crashes {
		for _, f := range c.Stacks[0].Frames {
			var places []string
			for _, at := range f.Locations {
				places = addPlace(places, at.File, at.Line)
			}
			got = append(got, places)
		}
	}
	return j.check(epitaph, got)
}

func (j *job) terminal() program { return command("", epitaph, j.log, j.library) }

func (j *job) llvm() program {
	return command(j.list, "llvm-symbolizer-19", "--no-debuginfod", "--obj="+j.library)
}

func (j *job) addr2line() program { return command(j.list, "addr2line", "-fiC", "-e", j.library) }

func (j *job) page(flags ...string) program {
	return func() (cost, error) {
		result, err := visitPage(append(flags, j.log, j.library)...)
		if err != nil {
			return cost{}, err
		}
		return result.cost, j.check("the page", result.Places)
	}
}

// A visit is what the page took for some files, and what it then showed.
type visit struct {
	cost
	Places [][]string
	Text   string
	// From opening the page until its script takes files, and until the engine can start on them.
	ListeningSeconds, ReadySeconds float64
	// What single scripts add.
	DoneSeconds, SelectSeconds, SearchSeconds float64
	Elements                                  int
}

func visitPage(args ...string) (visit, error) { return runBrowser("page.js", args...) }

// runBrowser runs one of the scripts in web/bench.
func runBrowser(script string, args ...string) (result visit, err error) {
	cmd := exec.Command("node", append([]string{"web/bench/" + script}, args...)...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return result, fmt.Errorf("%s, with %q: %w", script, args[:min(len(args), 4)], err)
	}
	return result, json.Unmarshal(out, &result)
}
