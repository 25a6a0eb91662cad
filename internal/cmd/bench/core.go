package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"epitaph/internal/fixture"
)

// serverSource writes to each page of a 4 GB heap, parks 199 threads 25 calls deep, and crashes in the 200th.
const serverSource = `
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>
static sem_t started;
char *volatile heap;
int *volatile nowhere;
__attribute__((noinline)) static int serve(int depth, int crash) {
  volatile char request[200] = {0};
  if (depth > 0) return serve(depth - 1, crash) + request[depth];
  if (crash) return *nowhere;
  sem_post(&started);
  return pause() + request[0];
}
static void *worker(void *unused) { return (char *)unused + serve(24, 0); }
int main(void) {
  heap = malloc(4000000000);
  for (long i = 0; i < 4000000000; i += 4096) heap[i] = 1;
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 256 << 10);
  for (int i = 0; i < 199; i++) {
    pthread_t thread;
    pthread_create(&thread, &small, worker, 0);
    sem_wait(&started);
  }
  sleep(1);
  return serve(24, 1);
}
`

func prepareCore() (core, program string, err error) {
	source, err := write("core/server.c", []byte(serverSource))
	if err != nil {
		return "", "", err
	}
	dir, _ := filepath.Abs(filepath.Dir(source))
	core, program = filepath.Join(dir, "server.core"), filepath.Join(dir, "server")
	if _, err := os.Stat(core); err == nil {
		return core, program, nil
	}
	progress("making %s", core)
	if out, err := exec.Command("gcc", "-g", "-O2", "-pthread", source, "-o", program).CombinedOutput(); err != nil {
		return "", "", fmt.Errorf("gcc: %w\n%s", err, out)
	}
	written, err := fixture.KernelCore(dir, program)
	if err != nil {
		return "", "", err
	}
	return core, program, os.Rename(written, core)
}

// checkCore asks that the command's pcs be eu-stack's, and returns the path of the core's C library.
func checkCore(core, program string) (libc string, err error) {
	ours, err := exec.Command(epitaph, "--format", "json", core, program).Output()
	if err != nil {
		return "", err
	}
	theirs, _ := exec.Command("eu-stack", "-q", "--core", core, "-e", program).Output()
	var report struct {
		Crashes []struct {
			Stacks []struct {
				Frames []struct{ Absolute, Module, Path string }
			}
		}
	}
	if err := json.Unmarshal(ours, &report); err != nil || len(report.Crashes) != 1 {
		return "", fmt.Errorf("%s was not read: %w", core, err)
	}
	var got, want []string
	for _, stack := range report.Crashes[0].Stacks {
		for _, f := range stack.Frames {
			if got = append(got, strings.TrimLeft(f.Absolute, "0x")); f.Module == "libc.so.6" {
				libc = f.Path
			}
		}
	}
	for line := range strings.Lines(string(theirs)) {
		if words := strings.Fields(line); strings.HasPrefix(line, "#") {
			want = append(want, strings.TrimLeft(words[1], "0x"))
		}
	}
	if !slices.Equal(got, want) || len(got) == 0 {
		return "", fmt.Errorf("the %d frames of %s are not eu-stack's %d", len(got), core, len(want))
	}
	return libc, nil
}

// largeCore gives each program the same two binaries. The target is against plain eu-stack, which gives names and no lines.
func largeCore() ([]target, error) {
	core, program, err := prepareCore()
	if err != nil {
		return nil, err
	}
	libc, err := checkCore(core, program)
	if err != nil {
		return nil, err
	}
	page := func() (cost, error) {
		result, err := visitPage(core, program, libc)
		if err == nil && !strings.Contains(result.Text, "server.c:12") {
			err = fmt.Errorf("the page does not show where %s crashed", core)
		}
		return result.cost, err
	}
	euStack := []string{"eu-stack", "--debuginfo-path=/nowhere", "--core", core, "-e", program}
	costs, err := race(command("", euStack...), command("", append(euStack, "-i", "-s")...), command("", epitaph, "--no-system", core, program, libc), page)
	if err != nil {
		return nil, err
	}
	table := newTable("A 4 GB core, 200 threads", "eu-stack", "eu-stack -i -s", "terminal", "page")
	fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", filepath.Base(core), costs[0], costs[1], costs[2], costs[3])
	return []target{
		{"Terminal: a 4 GB core against eu-stack", costs[2].Seconds / costs[0].Seconds, 1, "x"},
		{"Page: a 4 GB core", costs[3].Seconds, 5, " s"},
		{"Page: the engine's memory, a 4 GB core", costs[3].Bytes / 1e6, 300, " MB"},
	}, table.Flush()
}
