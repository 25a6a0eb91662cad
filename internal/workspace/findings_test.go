package workspace_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"epitaph/internal/crash"
	"epitaph/internal/fixture"
	"epitaph/internal/inflate"
	"epitaph/internal/workspace"
)

// A fault is one way for a program to die, with the finding that it must get.
type fault struct {
	mode, kind string
	says       string // phrases of the finding, parted by |; a leading ! forbids one
}

// buildFault compiles a program of testdata/faults, and returns its path.
func buildFault(t *testing.T, compiler, source string, flags ...string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), strings.TrimSuffix(source, filepath.Ext(source)))
	fixture.Run(t, "testdata/faults", compiler, append(flags, "-g", source, "-o", program)...)
	return program
}

// outputOf returns what a command prints as it dies, with a stack of 1 MiB.
func outputOf(t *testing.T, dir string, command ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", append([]string{"-c", `ulimit -s 1024; ulimit -c 0; exec "$@"`, "sh"}, command...)...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if len(out) == 0 {
		t.Fatalf("%q printed nothing: %v", command, err)
	}
	return string(out)
}

func explainLog(t *testing.T, log string, paths ...string) *crash.Report {
	t.Helper()
	w := workspace.New(inflate.Native, nil)
	for _, path := range append(paths, fixture.Write(t, t.TempDir(), "crash.txt", log)) {
		w.Add(workspace.FromPath(path))
	}
	report := w.Report(crash.Choices{})
	if len(report.Crashes) == 0 {
		t.Fatalf("no crash in:\n%s", log)
	}
	return report
}

func (f fault) check(t *testing.T, log string, paths ...string) *crash.Crash {
	t.Helper()
	crashes := explainLog(t, log, paths...).Crashes
	if len(crashes) != 1 {
		t.Fatalf("%s: %d crashes in:\n%s", f.mode, len(crashes), log)
	}
	c := crashes[0]
	finding := c.Findings[0]
	text := finding.Message.Error()
	for _, evidence := range finding.Evidence {
		text += "\n" + evidence.Error()
	}
	text += "\n" + finding.Next.Error()
	wrong := finding.Kind != f.kind || finding.Title.Error() == "" || len(finding.Evidence) == 0
	for phrase := range strings.SplitSeq(f.says, "|") {
		phrase, forbidden := strings.CutPrefix(phrase, "!")
		wrong = wrong || strings.Contains(text, phrase) == forbidden
	}
	if wrong {
		t.Errorf("%s: want %s with %q, got %s:\n%s\n\nfrom:\n%.1500s", f.mode, f.kind, f.says, finding.Kind, text, log)
	}
	t.Logf("%s: %s\n%s", f.mode, c.Signature, text)
	return c
}

func buildBare(t *testing.T, target string, flags ...string) string {
	t.Helper()
	return buildFault(t, "clang-19", "bare.c", append([]string{"--target=" + target, "-ffreestanding", "-nostdlib", "-static", "-fuse-ld=lld",
		"-O1", "-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer"}, flags...)...)
}

func TestFindingsOfRealTombstones(t *testing.T) {
	everywhere := []fault{
		{"null_read", "null-dereference", "in null_read (bare.c:|read memory through|which was 0|!likely dereferenced"},
		{"null_write", "null-dereference", "in null_write|wrote memory through"},
		{"wild_read", "signal", "unmapped address in wild_read|!null"},
		{"read_only", "signal", "protected memory"},
		{"null_call", "bad-jump", "null address"},
		{"data_call", "bad-jump", "holds no code"},
		{"trap", "trap", "in trap (bare.c:|!needs"},
		{"debug_trap", "trap", "in debug_trap"},
		{"recursion", "stack-overflow", "ping → pong|!likely"},
		{"deep_null", "null-dereference", "in null_read"},
		{"overread", "signal", "in overread"},
		{"truncated", "truncated-file", "in truncated"},
		{"misaligned", "misaligned-access", "in misaligned"},
	}
	arm64, arm, x86 := buildBare(t, "aarch64-linux-gnu"), buildBare(t, "armv7ve-linux-gnueabi", "-mthumb"), buildBare(t, "x86_64-linux-gnu")
	signatures := map[string][]string{}
	for _, machine := range []struct {
		command []string
		faults  []fault
	}{
		{[]string{"qemu-aarch64", "-cpu", "cortex-a53", arm64}, slices.Concat(everywhere, []fault{
			{"null_call", "bad-jump", "from null_call (bare.c:|link register"},
			{"zeros", "illegal-instruction", "zeroed memory|!trap"},
			{"lse", "illegal-instruction", "ldaddalb|needs LSE|+lse"},
			{"dotprod", "illegal-instruction", "`sdot v0.4s, v1.16b, v2.16b`|needs dotprod"},
			{"i8mm", "illegal-instruction", "needs i8mm"},
			{"bf16", "illegal-instruction", "needs bf16"},
			{"sve", "illegal-instruction", "needs SVE,"},
			{"sme", "illegal-instruction", "needs SME."},
			{"sme2", "illegal-instruction", "needs SME2"},
		})},
		{[]string{"qemu-arm", arm}, slices.Concat(everywhere, []fault{{"null_call", "bad-jump", "from null_call (bare.c:"}})},
		{[]string{x86}, slices.Concat(everywhere, []fault{
			{"null_array", "null-dereference", "which was 0"},
			{"big_frame", "stack-overflow", "in big_frame"},
			{"not_canonical", "signal", "gave no address|dead memory|!null"},
			{"text_call", "bad-jump", "from text_call"},
			{"divide", "division-by-zero", "in divide|!ikely"},
			{"divide_smallest", "division-overflow", "!by zero"},
			{"seccomp", "seccomp", "seccomp filter"},
		})},
		{[]string{"qemu-x86_64", "-cpu", "core2duo", x86}, []fault{{"sse4", "illegal-instruction", "pmulld|needs SSE4.1"}}},
		{[]string{"qemu-x86_64", "-cpu", "Nehalem", x86}, []fault{
			{"avx", "illegal-instruction", "needs AVX,|Build bare without AVX"},
			{"avx2", "illegal-instruction", "needs AVX2"},
			{"fma", "illegal-instruction", "needs FMA"},
			{"bmi", "illegal-instruction", "`shlx rax, rax, rax`|needs BMI2"},
			{"avx512", "illegal-instruction", "needs AVX-512"},
			{"amx", "illegal-instruction", "needs AMX"},
		}},
	} {
		program := machine.command[len(machine.command)-1]
		for _, f := range machine.faults {
			c := f.check(t, outputOf(t, "", append(machine.command, f.mode)...), program)
			signatures[f.mode] = append(signatures[f.mode], c.Signature)
			if f.kind != "bad-jump" && !slices.ContainsFunc(c.Instructions, func(in crash.Instruction) bool { return in.Current }) {
				t.Errorf("%s on %s: no instruction at the pc", f.mode, c.ABI)
			}
		}
	}
	for _, mode := range []string{"null_read", "recursion", "deep_null"} {
		if distinct := slices.Compact(signatures[mode]); len(distinct) != 1 {
			t.Errorf("%s has a signature for each ABI: %q", mode, distinct)
		}
	}
}

func TestListingAndRegisterNotes(t *testing.T) {
	program := buildBare(t, "x86_64-linux-gnu")
	c := explainLog(t, outputOf(t, "", program, "null_write"), program).Crashes[0]
	listing := string(fixture.Run(t, "", "llvm-objdump-19", "-d", program))
	for _, in := range c.Instructions {
		if line := fmt.Sprintf("%x: %s", in.Address.Value, in.Bytes[:2]); !strings.Contains(listing, line) {
			t.Errorf("llvm-objdump has no instruction at %v: %+v", in.Address, in)
		}
	}
	if current := slices.IndexFunc(c.Instructions, func(in crash.Instruction) bool { return in.Current }); current != 4 || len(c.Instructions) != 8 {
		t.Errorf("want four instructions before the pc and three after: %+v", c.Instructions)
	}
	notes := map[string]string{}
	for _, register := range c.Stacks[0].Registers {
		notes[register.Name] = register.Note.Error()
	}
	if !strings.HasPrefix(notes["rip"], "null_write (bare.c:") || notes["rsp"] != "stack" || notes["rax"] != "null" {
		t.Errorf("notes: %q", notes)
	}
}

func TestCodeOfADoubtfulLibrary(t *testing.T) {
	program := buildBare(t, "x86_64-linux-gnu", "-Wl,--build-id=none")
	log := outputOf(t, "", program, "null_write")
	topOnly, _, _ := strings.Cut(log, "      #01")
	fault{"one frame", "null-dereference", "wrote memory|matched by name alone"}.check(t, topOnly, program)
	fault{"other registers", "null-dereference", "in null_write|!instruction"}.check(t, strings.Replace(log, "rax 00000000", "rax 00007000", 1), program)
	other := strings.Replace(topOnly, "/bare\n", "/bare (BuildId: 0123456789abcdef)\n", 1)
	fault{"another build", "null-dereference", "!instruction"}.check(t, other, buildBare(t, "x86_64-linux-gnu", "-Wl,--build-id"))
}

func TestCallerOfABadJumpIsFoundThroughTheMaps(t *testing.T) {
	const source = "void (*volatile hook)();\nvoid notify() {\n  hook();\n  hook = nullptr;\n}\n"
	lib := fixture.AndroidLibrary(t, "libatlas.so", source)
	call := regexp.MustCompile(`([0-9a-f]+):.*\tblr\t`).FindSubmatch(fixture.Run(t, "", "llvm-objdump-19", "-d", lib))
	address, err := crash.ParseAddr(string(call[1]))
	if err != nil {
		t.Fatal(err)
	}
	log := fmt.Sprintf(`*** *** *** *** *** *** *** *** *** *** *** *** *** *** *** ***
ABI: 'arm64'
signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x0
    lr  002a517a%08x  sp  0000007ff0000400  pc  0000000000000000  pst 0000000060000000

backtrace:
      #00 pc 0000000000000000  <unknown>

memory map (2 entries):
    0000007a'00000000-0000007a'00000fff r--         0      1000  /data/app/atlas/lib/arm64/libatlas.so
    0000007a'00001000-0000007a'0001ffff r-x         0     1f000  /data/app/atlas/lib/arm64/libatlas.so (BuildId: %s)
`, address.Value+4, fixture.BuildID(t, lib))
	if c := (fault{"with the library", "bad-jump", "from notify (source.cc:3)"}).check(t, log, lib); len(c.Stacks[0].Frames) != 1 {
		t.Errorf("a frame was added: %+v", c.Stacks[0].Frames)
	}
	fault{"without it", "bad-jump", "from libatlas.so"}.check(t, log)
}

func TestThirtyTombstonesOfThreeBugsMakeThreeGroups(t *testing.T) {
	programs := map[string]string{"qemu-aarch64": buildBare(t, "aarch64-linux-gnu", "-Os"), "env": buildBare(t, "x86_64-linux-gnu", "-O2")}
	var log strings.Builder
	for i, mode := range slices.Concat(slices.Repeat([]string{"null_write"}, 5), slices.Repeat([]string{"null_read"}, 15), slices.Repeat([]string{"recursion"}, 10)) {
		runner := []string{"qemu-aarch64", "env"}[i%2]
		tombstone := strings.Replace(outputOf(t, "", runner, programs[runner], mode), "pid: 70", fmt.Sprint("pid: ", 100+i), 1)
		log.WriteString(strings.Repeat(tombstone, 1+i%2)) // A copy counts once.
	}
	var got []string
	for _, group := range explainLog(t, log.String(), programs["qemu-aarch64"], programs["env"]).Groups {
		got = append(got, fmt.Sprint(len(group.Crashes), " ", group.Signature))
	}
	if want := []string{"15 SIGSEGV: null_read < start", "10 SIGSEGV: ping < pong", "5 SIGSEGV: null_write < start"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func underGDB(t *testing.T, program, mode string) string {
	t.Helper()
	// Without the C library's debug files gdb starts faster, and prints what most users see.
	return outputOf(t, "", "gdb", "-q", "-nx", "-batch", "-iex", "set debug-file-directory /nonexistent", "-ex", "run", "-ex", "bt 120", "--args", program, mode)
}

func TestFindingsUnderGDB(t *testing.T) {
	program := buildFault(t, "g++", "hosted.cc", "-O1", "-D_FORTIFY_SOURCE=2", "-fstack-protector-strong", "-fno-optimize-sibling-calls")
	for _, f := range []fault{
		{"failed_assert", "abort", "assertion failed in failed_assert (hosted.cc:|zero == 1"},
		{"uncaught", "abort", "exception|from uncaught|no such tile"},
		{"plain_abort", "abort", "aborted itself in plain_abort"},
		{"fortified", "abort", "unsafe call in fortified|buffer overflow detected"},
		{"smashed", "abort", "stack protector|in smashed"},
		{"double_free", "double-free", "in double_free"},
		{"invalid_free", "invalid-free", "in invalid_free"},
		{"raised", "signal", "from kill or raise"},
		{"null_call", "bad-jump", "from null_call"},
		{"recursion", "stack-overflow", "descend → descend"},
		{"deep_null", "signal", "in null_read|info registers"},
		{"divide", "division-by-zero", "in divide"},
	} {
		f.check(t, underGDB(t, program, f.mode), program)
	}
}

func TestFindingsOfAddressSanitizer(t *testing.T) {
	program := buildFault(t, "clang++-19", "hosted.cc", "-O0", "-fsanitize=address", "-fuse-ld=lld")
	for _, f := range []fault{
		{"use_after_free", "use-after-free", "read in use_after_free (hosted.cc:|freed in release (hosted.cc:|allocated in make (hosted.cc:|!ikely"},
		{"double_free", "double-free", "in double_free|first freed in release"},
		{"overflow", "buffer-overflow", "written in overflow|allocated in make"},
		{"invalid_free", "invalid-free", "in invalid_free"},
		{"null_read", "null-dereference", "in null_read|read memory through"},
		{"recursion", "stack-overflow", "descend → descend"},
		{"divide", "division-by-zero", "in divide"},
		{"null_call", "bad-jump", "null address"},
		{"in_thread", "null-dereference", "in null_read"},
		{"raised", "signal", "from kill or raise"},
	} {
		f.check(t, outputOf(t, "", "env", "ASAN_OPTIONS=symbolize=0", program, f.mode), program)
	}
}

func TestAHandlerThatPrintsItsOwnStackIsNotBlamed(t *testing.T) {
	program := buildFault(t, "g++", "hosted.cc", "-O1", "-rdynamic", "-fno-builtin", "-fno-optimize-sibling-calls")
	for _, f := range []fault{
		{"null_read", "signal", "in null_read"},
		{"null_copy", "signal", "in null_copy"},
		{"plain_abort", "abort", "in plain_abort"},
		{"double_free", "double-free", "in double_free"},
	} {
		log := outputOf(t, "", program, f.mode, "handled")
		f.check(t, log, program)
		if f.mode == "plain_abort" { // Its last instruction is the call, so the log has the next function's name.
			f.says = "aborted itself in hosted."
		}
		f.check(t, log)
	}
}

func TestFindingOfARustPanic(t *testing.T) {
	dir := t.TempDir()
	fixture.Write(t, dir, "tiles.rs", "#[inline(never)]\nfn pick(at: usize) -> u8 { [1, 2][at] }\nfn main() { pick(std::env::args().count() + 5); }\n")
	fixture.Run(t, dir, "rustc", "-g", "-Cpanic=abort", "tiles.rs")
	t.Setenv("RUST_BACKTRACE", "0")
	program := filepath.Join(dir, "tiles")
	fault{"panic", "abort", "panicked in tiles::pick (tiles.rs:2)|index out of bounds"}.check(t, underGDB(t, program, "panic"), program)
}

// A library built for AVX faults in its initializer on a CPU without it, and gdb prints only names and absolute addresses.
func TestGDBTraceOfALibraryBuiltForAVX(t *testing.T) {
	dir := t.TempDir()
	fixture.Write(t, dir, "config.cc", `namespace quill {
volatile long seed;
struct Config { long fields[8]; Config(); void SharedCtor(); };
__attribute__((noinline)) void Config::SharedCtor() { for (long& field : fields) field = 0; fields[0] = seed; }
__attribute__((noinline)) Config::Config() { SharedCtor(); fields[0] = 1; }
Config defaults;
}`)
	fixture.Write(t, dir, "main.c", "int main(void) { return 0; }")
	fixture.Run(t, dir, "clang++-19", "-O2", "-mavx", "-fPIC", "-shared", "-nostdlib++", "config.cc", "-o", "libquill.so")
	fixture.Run(t, dir, "gcc", "main.c", "-Wl,--no-as-needed", "-L.", "-lquill", "-Wl,-rpath,"+dir, "-o", "main")
	// qemu writes the guest's core itself. The folder named core keeps the kernel from adding a large one of qemu.
	_ = exec.CommandContext(t.Context(), "sh", "-c", `cd "$0"; mkdir core; ulimit -c 32768; exec qemu-x86_64 -s 65536 -cpu Nehalem ./main`, dir).Run()
	cores, _ := filepath.Glob(filepath.Join(dir, "qemu_main_*.core"))
	if len(cores) != 1 {
		t.Fatalf("qemu left the cores %q", cores)
	}
	log := outputOf(t, dir, "gdb", "-q", "-nx", "-batch", "-ex", "bt", "main", cores[0])

	fault{"with the library", "illegal-instruction", "in quill::Config::SharedCtor|needs AVX,|Build libquill.so without AVX"}.check(t, log, filepath.Join(dir, "libquill.so"))
	fault{"without it", "signal", "Add libquill.so|!AVX"}.check(t, log)
}
