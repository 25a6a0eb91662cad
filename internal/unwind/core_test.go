package unwind_test

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"epitaph/internal/crash"
	"epitaph/internal/fixture"
	"epitaph/internal/message"
	"epitaph/internal/redact"
	"epitaph/internal/workspace"
)

const hostLibc = "/lib/x86_64-linux-gnu/libc.so.6"

var ownModules = []string{"harbour", "libberth.so"}

// The ways to crash, with the functions that the source calls and the cause.
var ways = []struct{ how, functions, kind string }{
	{"plain", "poke padded growing dispatch main _start", "null-dereference"},
	{"handler", "give_up on_fault poke padded growing dispatch main _start", "null-dereference"},
	{"callback", "poke order sorted dispatch main _start", "null-dereference"},
	{"assert", "checked dispatch main _start", "abort"},
	{"libc", "measured dispatch main _start", "null-dereference"},
	{"null-call", "hooked dispatch main _start", "bad-jump"},
}

func TestStacksAreGDBs(t *testing.T) {
	for _, build := range []struct {
		name, compiler, flags, sysroot, libc string
		write                                fixture.CoreWriter
	}{
		{"x86-64", "gcc", "-O2 -fomit-frame-pointer", "", hostLibc, fixture.KernelCore},
		{"x86-64 at a fixed address", "gcc", "-O0 -no-pie", "", hostLibc, fixture.KernelCore},
		{"arm64 with signed returns", "aarch64-linux-gnu-gcc", "-O2 -mbranch-protection=standard", fixture.ARM64Root, "", fixture.EmulatedCore("aarch64")},
		{"arm64", "aarch64-linux-gnu-gcc", "-O2 -fomit-frame-pointer -no-pie", fixture.ARM64Root, "", fixture.EmulatedCore("aarch64")},
	} {
		t.Run(build.name, func(t *testing.T) {
			t.Parallel()
			crasher := fixture.BuildCrasher(t, build.compiler, strings.Fields(build.flags)...)
			if build.libc == "" {
				build.libc = filepath.Join(build.sysroot, "lib/libc.so.6")
			}
			var cores []string
			for _, way := range ways {
				cores = append(cores, fixture.Core(t, build.write, crasher.Program, way.how))
			}
			// qemu-user does not record which bits are a signature, nor where a program was loaded, so gdb cannot judge those cores.
			// gdb 13 also never returns from the frame of qemu-user's signal trampoline.
			var want []map[int][]uint64
			judged := slices.Clone(cores)
			if build.sysroot != "" {
				judged[1] = cores[0]
			}
			if !strings.Contains(build.flags, "branch-protection") {
				var err error
				if want, err = fixture.AskGDB(crasher.Program, build.sysroot, judged...); err != nil {
					t.Fatal(err)
				}
			}
			for i, way := range ways {
				if way.how == "handler" && build.sysroot != "" { // qemu-user does not save the first fault
					way.kind = "abort"
				}
				w := holding(cores[i], crasher.Program, crasher.Library)
				guessed := onlyCrash(t, w)
				w.Add(workspace.FromPath(build.libc))
				c := onlyCrash(t, w)
				if want != nil && judged[i] == cores[i] && !cmp.Equal(want[i], pcs(c)) {
					t.Errorf("%s (-gdb +ours)\n%s", way.how, cmp.Diff(want[i], pcs(c)))
				}
				if functions(c) != way.functions || len(c.Stacks) != 4 || !isCertain(c) || len(c.Notes) > 0 || c.Findings[0].Kind != way.kind {
					t.Errorf("%s: %d threads, %q, %s, %v", way.how, len(c.Stacks), functions(c), c.Findings[0].Kind, c.Notes)
				}
				if way.how == "assert" && !strings.Contains(c.Message, "Assertion `n == 42' failed") {
					t.Errorf("the message is %q", c.Message)
				}
				if diff := cmp.Diff(pcs(c, ownModules...), pcs(guessed, ownModules...)); diff != "" {
					t.Errorf("%s, the program's own frames (-with libc +without)\n%s", way.how, diff)
				}
				if noteOf(guessed, message.UnwindNeedsFile).Arg(message.Module) != "libc.so.6" || guessed.Findings[0].Kind != way.kind && way.how != "libc" {
					t.Errorf("%s without libc: %s, %v", way.how, guessed.Findings[0].Kind, guessed.Notes)
				}
			}
		})
	}
}

func TestCores(t *testing.T) {
	t.Parallel()
	crasher := fixture.BuildCrasher(t, "gcc", "-O2")
	coreOf := func(how string) string { return fixture.Core(t, fixture.KernelCore, crasher.Program, how) }
	with := func(core any) *workspace.Workspace { return holding(core, crasher.Program, crasher.Library, hostLibc) }
	core, asserted, dir := coreOf("handler"), coreOf("assert"), t.TempDir()
	whole := onlyCrash(t, with(core))
	sameAsWhole := func(t *testing.T, c *crash.Crash) {
		t.Helper()
		if diff := cmp.Diff(pcs(whole), pcs(c)); diff != "" || !isCertain(c) {
			t.Errorf("%v (-want +got)\n%s", c.Notes, diff)
		}
	}

	t.Run("facts", func(t *testing.T) {
		c := onlyCrash(t, with(coreOf("plain")))
		top := c.CrashedStack().Frames[0]
		if c.Signal != "SIGSEGV" || c.SignalCode != "SEGV_MAPERR" || c.FaultAddress != crash.At(0) || c.Process != "harbour" || c.PID != c.CrashedStack().TID ||
			!strings.HasPrefix(crasher.Program+" plain", c.CommandLine[:20]) || top.ID.Build != fixture.BuildID(t, crasher.Library) || top.FoundBy != crash.ByContext {
			t.Errorf("%s %s %s %q %q %+v", c.Signal, c.SignalCode, c.FaultAddress, c.Process, c.CommandLine, top.ID)
		}
	})
	t.Run("gdb's core", func(t *testing.T) {
		c := onlyCrash(t, with(fixture.Core(t, fixture.GDBCore, crasher.Program, "handler")))
		if functions(c) != functions(whole) || len(c.Stacks) != 4 || !isCertain(c) {
			t.Errorf("%d threads, %s", len(c.Stacks), functions(c))
		}
	})
	t.Run("compressed", func(t *testing.T) {
		for _, tool := range []string{"zstd", "lz4 -BD -B4", "xz -0", "gzip -1"} {
			words := strings.Fields(tool)
			sameAsWhole(t, onlyCrash(t, with(dropOf("core.packed", fixture.Run(t, dir, words[0], append(words[1:], "-c", core)...)))))
		}
	})
	t.Run("stripped, with its debug file", func(t *testing.T) {
		fixture.Run(t, dir, "objcopy", "--only-keep-debug", crasher.Program, "harbour.debug")
		fixture.Run(t, dir, "strip", crasher.Program, "-o", "harbour")
		w := holding(core, filepath.Join(dir, "harbour.debug"), crasher.Library, hostLibc)
		if c := onlyCrash(t, w); noteOf(c, message.UnwindNeedsBinary).IsZero() {
			t.Errorf("the binary is not asked for: %v", c.Notes)
		}
		w.Add(workspace.FromPath(filepath.Join(dir, "harbour")))
		if sameAsWhole(t, onlyCrash(t, w)); functions(onlyCrash(t, w)) != functions(whole) {
			t.Error(functions(onlyCrash(t, w)))
		}
	})
	t.Run("through a symbol bundle", func(t *testing.T) {
		bundle := exported(t, holding(crasher.Library), workspace.ExportOptions{Format: workspace.SymbolBundle})
		sameAsWhole(t, unwound(t, core, crasher.Program, hostLibc, dropOf("berth.html", bundle)))
	})
	t.Run("the vdso", func(t *testing.T) {
		if c := onlyCrash(t, with(coreOf("vdso"))); functions(c) != "timed dispatch main _start" || !isCertain(c) {
			t.Error(functions(c), c.Notes)
		}
	})
	t.Run("an overflow keeps both ends", func(t *testing.T) {
		c := onlyCrash(t, with(coreOf("overflow")))
		if c.Findings[0].Kind != "stack-overflow" || !strings.HasSuffix(functions(c), "climb descend dispatch main _start") || noteOf(c, message.UnwindLeftOut).IsZero() ||
			strings.Contains(functions(c), "climb climb") || strings.Contains(functions(c), "descend descend") {
			t.Error(c.Findings[0].Kind, c.Notes, functions(c))
		}
	})
	t.Run("an overwritten stack", func(t *testing.T) {
		if c := onlyCrash(t, with(coreOf("smashed"))); !strings.HasSuffix(functions(c), "main _start") || isCertain(c) || noteOf(c, message.UnwindOverwritten).IsZero() {
			t.Error(functions(c), c.Notes)
		}
	})
	t.Run("cut short", func(t *testing.T) {
		data := fixture.Read(t, core)
		for _, size := range []int{40, 1000, len(data) / 2, len(data) - 1} {
			r := with(dropOf("core", data[:size])).Report(crash.Choices{})
			said := r.AllProblems()
			for _, c := range r.Crashes {
				said = append(said, c.Notes...)
			}
			if !slices.ContainsFunc(said, func(m message.Message) bool { return strings.Contains(m.Error(), "cut short") }) || size == len(data)-1 && len(r.Crashes) != 1 {
				t.Errorf("%d bytes: %v", size, said)
			}
		}
	})
	t.Run("damaged", func(t *testing.T) {
		data := fixture.Read(t, core)
		w := holding(crasher.Program, crasher.Library)
		for seed := range 60 {
			w.Add(dropOf("core", fixture.Damage(seed, data)))
			if r := w.Report(crash.Choices{}); len(r.Crashes)+len(r.AllProblems()) == 0 {
				t.Errorf("seed %d gives neither a crash nor a reason", seed)
			}
			w.Remove("core")
		}
	})
	t.Run("exports", func(t *testing.T) {
		w := holding(asserted, crasher.Program, crasher.Library)
		c := onlyCrash(t, w)
		if c.Findings[0].Message.Key != message.UnwindBlamesGuess {
			t.Errorf("a guess is blamed in silence: %v", c.Findings[0].Message)
		}
		if data := fixture.Read(t, asserted); !bytes.Contains(data, []byte("env-secret")) || !bytes.Contains(data, []byte("heap-secret")) {
			t.Fatal("the core has no secrets")
		}
		foundBy := func(c *crash.Crash) (list []crash.FoundBy) {
			for _, f := range c.CrashedStack().Frames {
				list = append(list, f.FoundBy)
			}
			return list
		}
		for _, format := range []workspace.Format{workspace.Text, workspace.Markdown, workspace.JSON, workspace.HTML} {
			for _, redacted := range []bool{false, true} {
				data := exported(t, w, workspace.ExportOptions{Format: format, Redact: redacted, Keep: redact.Keep{redact.Memory: true}})
				if bytes.Contains(data, []byte("-secret")) || !bytes.Contains(data, []byte("guess")) {
					t.Errorf("%s has a secret, or no mark on a guess", format)
				}
				back := unwound(t, dropOf("export", data), crasher.Program, crasher.Library)
				if functions(back) != functions(c) || !slices.Equal(foundBy(back), foundBy(c)) || back.Signature != c.Signature && !redacted {
					t.Errorf("%s gives back %q, %v", format, functions(back), foundBy(back))
				}
			}
		}
	})
	t.Run("as a minidump", func(t *testing.T) { testMinidump(t, whole, crasher) })
}

func TestNoBuildID(t *testing.T) {
	t.Parallel()
	for compiler, write := range map[string]fixture.CoreWriter{"gcc": fixture.KernelCore, "aarch64-linux-gnu-gcc": fixture.EmulatedCore("aarch64")} {
		right, wrong := fixture.BuildCrasher(t, compiler, "-O0", "-Wl,--build-id=none"), fixture.BuildCrasher(t, compiler, "-O1", "-Wl,--build-id=none")
		core := fixture.Core(t, write, right.Program, "plain")
		c := unwound(t, core, dropOf("renamed", fixture.Read(t, right.Program)), right.Library)
		if top := c.CrashedStack().Frames[0]; functions(c) != ways[0].functions || top.Match != crash.ByEvidence {
			t.Errorf("%s: %q by %s", compiler, functions(c), top.Match)
		}
		if top := unwound(t, core, wrong.Library).CrashedStack().Frames[0]; top.Status != crash.Mismatch || top.Function() != "" {
			t.Errorf("%s: another build is %s", compiler, top.Status)
		}
	}
}

// bareSource needs no C library. Its handler faults again. FLAGS is 4 for SA_SIGINFO, which has a signal frame of its own layout.
const bareSource = `
#define KEEP __attribute__((noinline))
volatile int sink;
int *volatile nowhere;
KEEP void poke(int n) { *nowhere = n; }
KEEP void padded(int n) { volatile double pad[90]; pad[n] = n; poke(pad[n]); sink++; }
KEEP void growing(int n) { volatile char *pad = __builtin_alloca(n * 64); pad[0] = 1; padded(pad[0]); sink++; }
KEEP void on_fault(int n) { poke(n); sink++; }
void __aeabi_unwind_cpp_pr0(void) {}
void __aeabi_unwind_cpp_pr1(void) {}
KEEP void catch_faults(void) {
  static unsigned long action[5];
  action[0] = (unsigned long)on_fault, action[1] = FLAGS;
#ifdef __arm__
  __asm__ volatile("push {r7}; movs r0, #11; mov r1, %0; movs r2, #0; movs r3, #8; movs r7, #174; svc 0; pop {r7}" ::"r"(action) : "r0", "r1", "r2", "r3", "memory");
#else
  int call = 174;
  __asm__ volatile("int $0x80" : "+a"(call) : "b"(11), "c"(action), "d"(0), "S"(8) : "memory");
#endif
}
void _start(void) { catch_faults(); growing(sink + 2); for (;;); }
`

func Test32Bits(t *testing.T) {
	t.Parallel()
	for _, build := range []struct{ machine, flags string }{
		{"arm", "--target=armv7a-linux-gnueabihf -mthumb -funwind-tables -DFLAGS=0"},
		{"arm", "--target=armv7a-linux-gnueabihf -marm -g -fno-unwind-tables -DFLAGS=4"},
		{"i386", "--target=i686-linux-gnu -fasynchronous-unwind-tables -DFLAGS=0"},
		{"i386", "--target=i686-linux-gnu -g -fno-asynchronous-unwind-tables -DFLAGS=4"},
	} {
		dir := t.TempDir()
		fixture.Write(t, dir, "bare.c", bareSource)
		fixture.Run(t, dir, "clang-19", append(strings.Fields(build.flags), "-O2", "-fomit-frame-pointer", "-nostdlib", "-static", "-fuse-ld=lld", "bare.c", "-o", "bare")...)
		program := filepath.Join(dir, "bare")
		c := unwound(t, fixture.Core(t, fixture.EmulatedCore(build.machine), program), program)
		if want := "poke on_fault poke padded growing _start"; functions(c) != want || !isCertain(c) {
			t.Errorf("%s: %q, want %q; %v", build.flags, functions(c), want, c.Notes)
		}
	}
}
