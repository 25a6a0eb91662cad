package main

import (
	"bytes"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
)

// oneCrash is the main benchmark: 32 frames against each library in each shape.
func oneCrash(libraries []*library) ([]target, error) {
	table := newTable("One crash", "llvm-symbolizer", "addr2line", "terminal", "ratio", "page at once", "ratio", "page after 1.5 s", "ratio")
	var atOnceTimes, pageTimes, terminalTimes, terminalMemory []float64
	var engineMemory float64
	for _, l := range libraries {
		for _, shape := range []string{l.shipped, l.plain, l.noAranges} {
			progress("one crash in %s", shape)
			j, err := newJob(l, shape, 1)
			if err != nil {
				return nil, err
			}
			costs, err := race(j.llvm(), j.addr2line(), j.terminal(), j.page("--at-once"), j.page())
			if err != nil {
				return nil, err
			}
			llvm, terminal, atOnce, page := costs[0], costs[2], costs[3], costs[4]
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%.2f\t%s\t%.2f\t%s\t%.2f\n", filepath.Base(shape),
				llvm, costs[1], terminal, terminal.Seconds/llvm.Seconds, atOnce, atOnce.Seconds/llvm.Seconds, page, page.Seconds/llvm.Seconds)
			atOnceTimes, pageTimes = append(atOnceTimes, atOnce.Seconds/llvm.Seconds), append(pageTimes, page.Seconds/llvm.Seconds)
			terminalTimes, terminalMemory = append(terminalTimes, terminal.Seconds/llvm.Seconds), append(terminalMemory, terminal.Bytes/llvm.Bytes)
			if shape != l.shipped {
				engineMemory = max(engineMemory, page.Bytes)
			}
		}
	}
	return []target{
		{"Page: time against llvm-symbolizer, files given at once", geometricMean(atOnceTimes), 1, "x"},
		{"Page: time against llvm-symbolizer, files given after 1.5 s", geometricMean(pageTimes), 1, "x"},
		{"Terminal: time against llvm-symbolizer", geometricMean(terminalTimes), 0.33, "x"},
		{"Terminal: peak memory against llvm-symbolizer", geometricMean(terminalMemory), 0.33, "x"},
		{"Page: the engine's memory, uncompressed library", engineMemory / 1e6, 200, " MB"},
	}, table.Flush()
}

// opening times the offline file in a fresh browser.
func opening() ([]target, error) {
	var listening, ready []float64
	for range 3 * *rounds {
		v, err := visitPage(exampleLog)
		if err != nil {
			return nil, err
		}
		listening, ready = append(listening, v.ListeningSeconds), append(ready, v.ReadySeconds)
	}
	return []target{
		{"Page: opening until it takes files", geometricMean(listening), 0.5, " s"},
		{"Page: opening until the engine is ready", geometricMean(ready), 0.5, " s"},
	}, nil
}

func geometricMean(values []float64) float64 {
	var sum float64
	for _, v := range values {
		sum += math.Log(v)
	}
	return math.Exp(sum / float64(len(values)))
}

func manyCrashes(libraries []*library) ([]target, error) {
	table := newTable("1,000 crashes", "llvm-symbolizer", "terminal", "ratio")
	var worst float64
	for _, l := range libraries {
		for _, shape := range []string{l.shipped, l.noAranges} {
			progress("1,000 crashes in %s", shape)
			j, err := newJob(l, shape, 1000)
			if err != nil {
				return nil, err
			}
			costs, err := race(j.llvm(), j.terminal())
			if err != nil {
				return nil, err
			}
			ratio := costs[1].Seconds / costs[0].Seconds
			fmt.Fprintf(table, "%s\t%s\t%s\t%.2f\n", filepath.Base(shape), costs[0], costs[1], ratio)
			worst = max(worst, ratio)
		}
	}
	return []target{{"Terminal: 1,000 crashes against llvm-symbolizer, worst case", worst, 1, "x"}}, table.Flush()
}

// hugeLibrary fails unless the page gives the right answers.
func hugeLibrary(libraries []*library) ([]target, error) {
	l := libraries[len(libraries)-1]
	path, err := l.huge()
	if err != nil {
		return nil, err
	}
	progress("one crash in %s", path)
	j, err := newJob(l, path, 1)
	if err != nil {
		return nil, err
	}
	costs, err := race(j.terminal(), j.page())
	if err != nil {
		return nil, err
	}
	table := newTable("One crash, 2.5 GB", "terminal", "page")
	fmt.Fprintf(table, "%s\t%s\t%s\n", filepath.Base(path), costs[0], costs[1])
	return []target{{"Page: the engine's memory, right answers from 2.5 GB", costs[1].Bytes / 1e6, 200, " MB"}}, table.Flush()
}

// growth gives the command each kind of input at two sizes, one ten times the other.
func growth(libraries []*library) (targets []target, err error) {
	l := libraries[0]
	kinds := []struct {
		name  string
		small int
		write func(name string, size int) (path string, err error)
	}{
		{"MB of log", 50, l.writeNoisyLog},
		{"frames", 3200, func(name string, frames int) (string, error) {
			return write(name, l.tombstones(l.addresses(frames/framesPerCrash)))
		}},
		{"files", 200, l.writeFolder},
	}
	table := newTable("Growth", "small", "ten times", "ratio")
	for _, kind := range kinds {
		progress("ten times the %s", kind.name)
		var programs []program
		for _, size := range []int{kind.small, 10 * kind.small} {
			path, err := kind.write(fmt.Sprintf("growth/%d %s", size, kind.name), size)
			if err != nil {
				return nil, err
			}
			programs = append(programs, command("", epitaph, path, l.noAranges))
		}
		costs, err := race(programs...)
		if err != nil {
			return nil, err
		}
		ratio := costs[1].Seconds / costs[0].Seconds
		fmt.Fprintf(table, "%d %s\t%s\t%s\t%.1f\n", kind.small, kind.name, costs[0], costs[1], ratio)
		targets = append(targets, target{"Terminal: time for ten times the " + kind.name, ratio, 11, "x"})
	}
	return targets, table.Flush()
}

// writeNoisyLog writes a logcat that ends in a crash.
func (l *library) writeNoisyLog(name string, megabytes int) (string, error) {
	line := strings.Repeat("05-19 14:22:08.417  4821  4860 I Renderer: drew 1440 tiles of the map in 16 ms, 3 of them from the cache\n", 19) +
		"05-19 14:22:08.418   611   640 I SurfaceFlinger: layer 0x7b408db980 of /vendor/lib64/libgrid.so took buffer 0x5c01e2a4\n"
	return write(name, append(bytes.Repeat([]byte(line), megabytes*1e6/len(line)), l.tombstones(l.addresses(1))...))
}

// writeFolder writes a file for each crash.
func (l *library) writeFolder(name string, files int) (string, error) {
	for i, addresses := range slices.Collect(slices.Chunk(l.addresses(files), framesPerCrash)) {
		if _, err := write(fmt.Sprintf("%s/tombstone_%04d", name, i), l.tombstones(addresses)); err != nil {
			return "", err
		}
	}
	return filepath.Join(folder, name), nil
}
