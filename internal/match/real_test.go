package match_test

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"epitaph/internal/crash"
	"epitaph/internal/fixture"
	"epitaph/internal/input/logs"
	"epitaph/internal/pipeline"
)

const quillLibrary = `namespace quill {
volatile int sink;
static inline __attribute__((always_inline)) void store(volatile int *p) {
	sink = 1;
	*p = 7; // @fault
}
static __attribute__((noinline)) void poke(volatile int *p) {
	store(p); // @poke
	sink = 2;
}
__attribute__((noinline)) void evict(volatile int *p) {
	poke(p); // @evict
	sink = 3;
}
__attribute__((noinline)) void trim(volatile int *p) {
	evict(p); // @trim
	sink = 4;
}
}
`

const quillProgram = `#include <execinfo.h>
#include <signal.h>
#include <unistd.h>
namespace quill { void trim(volatile int *); }
static void report(int) {
	void *frames[32];
	backtrace_symbols_fd(frames, backtrace(frames, 32), 2); // @report
	_exit(1);
}
volatile int *volatile nowhere;
__attribute__((noinline)) int serve() {
	quill::trim(nowhere); // @serve
	return *nowhere;
}
int main(int argc, char **) {
	if (argc > 1) signal(SIGSEGV, report);
	return serve() + 1; // @main
}
`

// quill is a program and its library that really crash, in ./ stripped and in full/ as built.
type quill struct {
	dir string
	in  pipeline.Inputs
}

func buildQuill(t *testing.T, strip string, programFlags []string, flags ...string) quill {
	t.Helper()
	dir := t.TempDir()
	fixture.Write(t, dir, "full/library.cc", quillLibrary)
	fixture.Write(t, dir, "full/program.cc", quillProgram)
	full, flags := filepath.Join(dir, "full"), append([]string{"-g", "-O1"}, flags...)
	fixture.Run(t, full, "g++", slices.Concat(flags, []string{"-shared", "-fPIC", "library.cc", "-o", "libquill.so"})...)
	fixture.Run(t, full, "g++", slices.Concat(flags, programFlags, []string{"program.cc", "-L.", "-lquill", "-Wl,-rpath,$ORIGIN", "-o", "quilld"})...)
	for _, name := range []string{"libquill.so", "quilld"} {
		fixture.Run(t, dir, "llvm-objcopy-19", strip, "full/"+name, name)
	}
	return quill{dir, given(open(t, "libquill.so", filepath.Join(full, "libquill.so")), open(t, "quilld", filepath.Join(full, "quilld")))}
}

// readCrash runs a command that is expected to fail, and reads the crash that it prints.
func readCrash(t *testing.T, dir string, command ...string) *crash.Crash {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "env", command...)
	cmd.Dir = dir
	out, _ := cmd.CombinedOutput()
	var found *crash.Crash
	if err := logs.Read(bytes.NewReader(out), func(c *crash.Crash) bool { found = c; return false }); err != nil || found == nil {
		t.Fatalf("no crash was read (%v) in:\n%s", err, out)
	}
	return found
}

// wantMarks checks for these marked lines, once each and in order. Only a frame with no address may have the log's.
func (o outcome) wantMarks(t *testing.T, want ...string) {
	t.Helper()
	sources := map[string]string{"library.cc": quillLibrary, "program.cc": quillProgram, "main.rs": rustProgram}
	var got []string
	for _, f := range o.frames {
		for _, l := range f.Locations {
			if source, ours := sources[crash.BaseName(l.File)]; ours && (l.From == "" || !f.Address.Valid) && l.Line > 0 {
				_, mark, _ := strings.Cut(strings.Split(source, "\n")[l.Line-1], "// @")
				got = append(got, mark)
			}
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got the lines %q, want %q, in %+v", got, want, o.frames)
	}
}

var quillStack = []string{"fault", "poke", "evict", "trim", "serve", "main"}

func TestRealGDB(t *testing.T) {
	gdb := []string{"gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-ex", "run", "-ex", "bt"}
	for _, test := range []struct {
		name, strip string
		flags, more []string
	}{
		{name: "names and no maps", strip: "--strip-debug"},
		{name: "debug data and no maps", strip: "--keep-file-symbols"},
		{name: "stripped and not PIE", strip: "--strip-all", flags: []string{"-no-pie"}, more: []string{"-ex", "info sharedlibrary"}},
		{name: "stripped with maps", strip: "--strip-all", more: []string{"-ex", "info proc mappings"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			q := buildQuill(t, test.strip, test.flags)
			run(t, readCrash(t, q.dir, slices.Concat(gdb, test.more, []string{"./quilld"})...), q.in).wantMarks(t, quillStack...)
		})
	}
}

func TestRealGDBFromACoreFile(t *testing.T) {
	gdb := []string{"-nx", "-batch", "-iex", "set debuginfod enabled off"}
	q := buildQuill(t, "--strip-debug", nil)
	fixture.Run(t, q.dir, "gdb", append(gdb, "-ex", "run", "-ex", "generate-core-file core", "./quilld")...)
	c := readCrash(t, q.dir, slices.Concat([]string{"gdb"}, gdb, []string{"-ex", "bt", "./quilld", "core"})...)
	if len(c.Mappings) > 0 || !strings.Contains(c.Log, "Core was generated") {
		t.Fatalf("not a core file's stack with no maps:\n%s", c.Log)
	}
	run(t, c, q.in).wantMarks(t, quillStack...)
}

func TestRealGlibc(t *testing.T) {
	for _, flag := range []string{"-pie", "-no-pie", "-rdynamic"} {
		t.Run(flag, func(t *testing.T) {
			q := buildQuill(t, "--strip-all", []string{flag})
			run(t, readCrash(t, q.dir, "./quilld", "handle"), q.in).wantMarks(t, append([]string{"report"}, quillStack...)...)
		})
	}
}

func TestRealSanitizer(t *testing.T) {
	q := buildQuill(t, "--strip-all", nil, "-fsanitize=address")
	run(t, readCrash(t, q.dir, "ASAN_OPTIONS=symbolize=0", "./quilld"), q.in).wantMarks(t, quillStack...)
	run(t, readCrash(t, q.dir, "ASAN_OPTIONS=symbolize=1", "full/quilld"), q.in).wantMarks(t, quillStack...)
}

const rustProgram = `#[inline(never)]
fn pick(items: &[u8], i: usize) -> u8 {
    items[i] // @pick
}
fn main() {
    println!("{}", pick(&[1], std::env::args().count() + 5)); // @main
}
`

func TestRealRust(t *testing.T) {
	dir := t.TempDir()
	fixture.Write(t, dir, "main.rs", rustProgram)
	fixture.Run(t, dir, "rustc", "-g", "main.rs", "-o", "full")
	in := given(open(t, "quill", filepath.Join(dir, "full")))
	for _, strip := range []string{"--strip-debug", "--strip-all"} {
		fixture.Run(t, dir, "llvm-objcopy-19", strip, "full", "quill")
		run(t, readCrash(t, dir, "RUST_BACKTRACE=full", "./quill"), in).wantMarks(t, "pick", "main")
	}
}
