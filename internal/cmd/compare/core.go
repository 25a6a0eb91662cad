package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"epitaph/internal/crash"
	"epitaph/internal/fixture"
	"epitaph/internal/inflate"
	"epitaph/internal/input/files"
	"epitaph/internal/workspace"
)

func isCore(path string) bool {
	found := files.Expand(files.Walk(path), inflate.Native, nil)
	return len(found) == 1 && found[0].Kind == files.Core
}

// reportCore prints each thread whose pcs differ from gdb's, and returns the exit status. paths are the core, its program and its libraries.
func reportCore(out io.Writer, sysroot string, paths []string) int {
	c, theirs, err := unwindBoth(sysroot, paths)
	if err != nil {
		fmt.Fprintln(out, "compare:", err)
		return 2
	}
	frames, different := 0, max(0, len(theirs)-len(c.Stacks))
	for _, stack := range c.Stacks {
		var ours []uint64
		for _, f := range stack.Frames {
			ours = append(ours, f.AbsoluteAddress().Value)
		}
		if frames += len(ours); !slices.Equal(ours, theirs[stack.TID]) {
			different++
			fmt.Fprintf(out, "thread %d\n  epitaph  %#x\n  gdb      %#x\n", stack.TID, ours, theirs[stack.TID])
		}
	}
	fmt.Fprintf(out, "%s: %d threads, %d frames; %d threads different\n", paths[0], len(c.Stacks), frames, different)
	return min(different, 1)
}

func unwindBoth(sysroot string, paths []string) (*crash.Crash, map[int][]uint64, error) {
	if len(paths) < 2 {
		return nil, nil, errors.New("gdb needs the core's program too")
	}
	w := workspace.New(inflate.Native, nil)
	w.System = workspace.ThisSystem()
	for _, path := range append(slices.Clip(paths), cmp.Or(sysroot, paths[0])) {
		drop := workspace.FromPath(path)
		drop.SymbolsOnly = path != paths[0]
		w.Add(drop)
	}
	report := w.Report(crash.Choices{})
	if len(report.Crashes) != 1 {
		return nil, nil, fmt.Errorf("%s was not read: %v", paths[0], report.AllProblems())
	}
	theirs, err := fixture.AskGDB(paths[1], sysroot, paths[0])
	if err != nil {
		return nil, nil, err
	}
	return report.Crashes[0], theirs[0], nil
}
