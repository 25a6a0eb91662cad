package workspace_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"epitaph/internal/crash"
	"epitaph/internal/fixture"
	"epitaph/internal/render"
)

// These programs really crash or hang, and each finding must name what their author would.

func gdbOutput(t *testing.T, dir string, commands []string, args ...string) string {
	t.Helper()
	line := []string{"gdb", "-q", "-nx", "-batch", "-iex", "set debug-file-directory /nonexistent"}
	for _, command := range commands {
		line = append(line, "-ex", command)
	}
	return outputOf(t, dir, append(line, args...)...)
}

func TestSIGILLInABuildWithLines(t *testing.T) {
	for _, compiler := range []string{"g++", "clang++-19"} {
		program := buildFault(t, compiler, "blend.cc", "-O2", "-mavx", "-Wl,--as-needed")
		dir := filepath.Dir(program)
		_ = exec.CommandContext(t.Context(), "sh", "-c", `cd "$0"; mkdir core; ulimit -c 32768; exec qemu-x86_64 -s 65536 -cpu Nehalem ./blend`, dir).Run()
		cores, _ := filepath.Glob(filepath.Join(dir, "qemu_blend_*.core"))
		if len(cores) != 1 {
			t.Fatalf("qemu left the cores %q", cores)
		}
		parts := strings.Split(gdbOutput(t, dir, []string{"bt", `echo @@\n`, "x/i $pc", `echo @@\n`, "set print frame-info location-and-address", "bt"}, "blend", cores[0]), "@@\n")
		trace, instruction, withAddresses := parts[0], parts[1], parts[2]
		stop := trace[:strings.LastIndex(trace, "#0 ")]
		const named = "in blend (blend.cc:7) needs AVX,"
		fault{compiler, "illegal-instruction", named + "|first at its line"}.check(t, trace, program)
		fault{compiler + " with addresses", "illegal-instruction", named + "|!first at its line"}.check(t, stop+withAddresses, program)
		fault{compiler + " twice", "illegal-instruction", named + "|!first at its line"}.check(t, trace+withAddresses, program)
		fault{compiler + " with x/i", "illegal-instruction", named + "|!first at its line"}.check(t, trace+instruction, program)
		fault{compiler + " with x/i and no file", "illegal-instruction", named + "|vmovups"}.check(t, trace+instruction)
		if compiler == "g++" {
			fault{"an intrinsic and no file", "illegal-instruction", "in blend (blend.cc:7) likely needs AVX"}.check(t, trace)
		}
	}
}

func TestHangsAndCausesUnderGDB(t *testing.T) {
	program := buildFault(t, "g++", "harbour.cc", "-std=c++17", "-O1")
	trace := func(program, mode string) string {
		return gdbOutput(t, "", []string{"run", "thread apply all bt -frame-arguments none", "p $_siginfo"}, "--args", program, mode)
	}
	for _, f := range []fault{
		{"moor", "null-dereference", "in core::Berth::moor (harbour.cc:"},
		{"grow", "out-of-memory", "in alloc::grow (harbour.cc:"},
		{"killed", "signal", "from kill or raise|!likely"},
		{"deadlock", "deadlock", "likely|in load (harbour.cc:|in unload (harbour.cc:"},
		{"tide", "hang", "to wake it in await_tide|!busy"},
	} {
		if c := f.check(t, trace(program, f.mode), program); hasCrashed(c) != (c.Signal != "") {
			t.Errorf("%s: whether a thread crashed is %v", f.mode, hasCrashed(c))
		}
	}
	fixture.Run(t, "", "llvm-objcopy-19", "--strip-all", program, program+"-stripped")
	c := fault{"cycle", "stack-overflow", "in a recursion|!local arrays"}.check(t, trace(program+"-stripped", "cycle"))
	if runs := render.Fold(c.CrashedStack()); !slices.ContainsFunc(runs, func(run render.Run) bool { return run.End-run.Start > 1000 && !run.Label.IsZero() }) {
		t.Errorf("the recursion is not folded: %v", runs)
	}
}

func TestRustBlamesTheUsersFunction(t *testing.T) {
	program := buildFault(t, "rustc", "ledger.rs")
	for _, f := range []fault{
		{"entry", "abort", "panicked in ledger::entry (ledger.rs:6)"},
		{"tail", "abort", "panicked in ledger::tail (ledger.rs:11)"},
		{"balance", "abort", "panicked in ledger::balance (ledger.rs:16)"},
	} {
		for _, form := range []string{"1", "full"} {
			f.check(t, outputOf(t, "", "env", "RUST_BACKTRACE="+form, program, f.mode), program)
		}
	}
	fault{"reserve", "out-of-memory", "in ledger::reserve (ledger.rs:21)"}.check(t, gdbOutput(t, "", []string{"run", "bt"}, "--args", "env", "RUST_BACKTRACE=0", program, "reserve"), program)
}

func TestSanitizersOwnCodeIsNotBlamed(t *testing.T) {
	dir := t.TempDir()
	fixture.Write(t, dir, "app.c", `#include <stdlib.h>
char* volatile kept;
__attribute__((noinline)) void release(void) { free(kept); }
int main(int argc, char** argv) {
  for (int i = 0; i < 9; i++) kept = malloc(24);
  if (argc > 1) return 0;
  release();
  return *kept;
}`)
	fixture.Run(t, dir, "clang-19", "-g", "-fsanitize=address", "-fuse-ld=lld", "app.c", "-o", "app")
	program := filepath.Join(dir, "app")
	raw := explainLog(t, outputOf(t, dir, "env", "ASAN_OPTIONS=symbolize=0", "./app")).Crashes[0]
	if caller := raw.Stacks[1].Frames[1].Address; !strings.Contains(raw.Findings[0].Message.Error(), "freed in app+"+caller.String()) ||
		fixture.Symbolize(t, program, []uint64{caller.Value})[0][0].Symbol != "release" {
		t.Errorf("free was called at %v: %v", caller, raw.Findings[0].Message)
	}
	leak := outputOf(t, dir, "env", "ASAN_OPTIONS=symbolize=0", "./app", "leak")
	if c := (fault{"leak", "sanitizer", "allocated in main (app.c:5) was never freed"}).check(t, leak, program); hasCrashed(c) {
		t.Error("a leak has a crashed thread")
	}
	if text := jsonOf(t, explainLog(t, raw.Log, program)); strings.Contains(text, "with -g") {
		t.Errorf("-g is asked for because of _start or the sanitizer:\n%s", text)
	}
}

const quillJNI = `struct doc { int kind, size; };
int Java_Quill_parse(void* env, void* type, struct doc* d) {
  GUARD
  return d->size * 3;
}`

func TestHotSpotsCodeBytesPickTheBuild(t *testing.T) {
	dir := t.TempDir()
	fixture.Write(t, dir, "quill.c", quillJNI)
	fixture.Write(t, dir, "Quill.java", "class Quill { static native int parse(long p); public static void main(String[] a) { System.load(a[0]); parse(0); } }")
	build := func(folder, guard string) string {
		path := fixture.Write(t, dir, folder+"/libquill.so", "")
		fixture.Run(t, dir, "gcc", "-g", "-O1", "-fPIC", "-shared", "-DGUARD="+guard, "quill.c", "-o", path)
		return path
	}
	crashed, mended := build("old", ""), build("new", "if (!d) return 0;")
	outputOf(t, dir, "java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:ErrorFile=hs_err.log", "Quill.java", crashed)
	log := string(fixture.Read(t, filepath.Join(dir, "hs_err.log")))
	c := fault{"JNI", "null-dereference", "in Java_Quill_parse (quill.c:4)|through rdx"}.check(t, log, crashed)
	if stack := c.CrashedStack(); stack.Frames[0].Match != crash.ByEvidence || !stack.Register("r8").Valid || c.Access != crash.Read {
		t.Errorf("matched by %s, for a %s, with the registers %v", stack.Frames[0].Match, c.Access, stack.Registers)
	}
	if f := explainLog(t, log, mended).Crashes[0].CrashedStack().Frames[0]; f.Status != crash.Mismatch || !strings.Contains(f.Reason.Error(), "other bytes") {
		t.Errorf("another build is %s: %v", f.Status, f.Reason)
	}
}

// lldb prints the start of the inlined code for the function around it, and a frame for each tail call.
func TestLLDBsInferredFrames(t *testing.T) {
	dir := t.TempDir()
	fixture.Write(t, dir, "keel.c", `volatile int sink; int* volatile nowhere;
static inline __attribute__((always_inline)) void store(int* p) { sink = 1;
  *p = 7; }
__attribute__((noinline)) void poke(void) { sink = 0;
  store(nowhere);
  sink = 2; }
__attribute__((noinline)) void tail(void) { sink = 6; poke(); }
int main(void) { tail(); return sink; }`)
	fixture.Run(t, dir, "clang-19", "-g", "-O2", "keel.c", "-o", "keel")
	log := outputOf(t, dir, "lldb-19", "-b", "-O", "settings set symbols.enable-external-lookup false", "-o", "settings set target.disable-aslr false", "-o", "run", "-k", "bt", "-k", "quit", "./keel")
	c := fault{"lldb", "null-dereference", "in store (keel.c:3)|wrote memory"}.check(t, log, filepath.Join(dir, "keel"))
	var places []string
	for _, f := range c.CrashedStack().Frames[:4] {
		for _, l := range f.Locations {
			places = append(places, l.ShortPlace())
		}
	}
	if got := strings.Join(places, " "); got != "keel.c:3 keel.c:5 keel.c:7 keel.c:8" {
		t.Errorf("got %q from:\n%s", got, log)
	}
}

func TestALibraryInstalledAmongTheSystems(t *testing.T) {
	const source = "int fold(int* p) { return *p; }\n"
	lib := fixture.AndroidLibrary(t, "libquill.so", source, "--target=x86_64-linux-gnu")
	address := strings.Fields(string(fixture.Run(t, "", "llvm-nm-19", "-D", lib)))[0]
	log := "==1==ERROR: AddressSanitizer: SEGV on unknown address 0x000000000000\n    #0 0x7f0000001000  (/usr/lib/libquill.so+0x" + address + ") (BuildId: " + fixture.BuildID(t, lib) + ")\n"
	dir := t.TempDir()
	packaged, sources := fixture.Write(t, dir, "usr/lib/debug/libquill.so.debug", fixture.Read(t, lib)), fixture.Write(t, dir, "src/source.cc", source)
	for want, cases := range map[crash.Owner][][]string{crash.System: {nil, {packaged}}, "": {{lib}, {packaged, sources}}} {
		for _, paths := range cases {
			if r := explainLog(t, log, paths...); r.Libraries[0].Owner != want || r.Crashes[0].Stacks[0].Frames[0].Owner != want {
				t.Errorf("with %q it is owned by %q", paths, r.Libraries[0].Owner)
			}
		}
	}
}

func TestANamedFileIsTriedBesideAFolderOfMany(t *testing.T) {
	program := buildFault(t, "g++", "hosted.cc", "-O1", "-fno-optimize-sibling-calls")
	fixture.Run(t, "", "llvm-objcopy-19", "--strip-debug", program, program+"-run")
	log := gdbOutput(t, "", []string{"run", "bt", "info sharedlibrary"}, "--args", program+"-run", "plain_abort")
	folder, other := t.TempDir(), fixture.Write(t, t.TempDir(), "other", fixture.Read(t, exampleLibrary))
	for i := range 130 {
		if err := os.Link(other, filepath.Join(folder, crash.At(uint64(i)).String()+".debug")); err != nil {
			t.Fatal(err)
		}
	}
	fault{"beside many", "abort", "in plain_abort (hosted.cc:"}.check(t, log, program, folder)
	r := explainLog(t, log, folder)
	if text := jsonOf(t, r); !strings.Contains(text, "limit of 128 files") {
		t.Errorf("the limit is not named: %v", r.Libraries)
	}
	// gdb's "From" is where .text starts, and an offset from it is no address in the file.
	var text strings.Builder
	if err := render.Text(t.Context(), &text, r, render.TextStyle{}); err != nil || !strings.Contains(text.String(), "libc.so.6+.text+0x") || strings.Contains(text.String(), "libc.so.6+0x") {
		t.Errorf("%v:\n%s", err, &text)
	}
}
