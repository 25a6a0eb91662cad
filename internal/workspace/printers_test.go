package workspace

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"epitaph/internal/crash"
	"epitaph/internal/fixture"
	"epitaph/internal/message"
)

// queueSource faults on line 2, in a call inlined on line 3, which is called from lines 4 and 5. OTHER makes another build.
const queueSource = `int volatile spare;
static inline int head(int *p) { return p[16]; }
__attribute__((noinline)) int kick(int *p) { OTHER return head(p); }
__attribute__((noinline)) int push(int *p) { OTHER return kick(p) * 3; }
START int start(int *p) { return push(p) + 7; }
`

const (
	sameBuild  = "-DOTHER="
	otherBuild = "-DOTHER=spare=1;spare=2;spare=3;spare=4;spare=5;"
)

var queueLines = []string{"head:2 kick:3", "push:4", "start:5"}

// linesOf returns the lines that files gave the frames of the only crash, or their status.
func linesOf(t *testing.T, r *crash.Report) (lines []string) {
	t.Helper()
	if len(r.Crashes) != 1 {
		t.Fatalf("got %d crashes from %+v", len(r.Crashes), r.Inputs)
	}
	for f := range r.Crashes[0].Frames {
		var chain []string
		for _, l := range f.Locations {
			chain = append(chain, fmt.Sprintf("%s:%d", l.Function, l.Line))
		}
		if f.Status != crash.Resolved {
			chain = []string{string(f.Status)}
		}
		if f.Text == "" {
			lines = append(lines, strings.Join(chain, " "))
		}
	}
	return lines
}

// assertChecked holds a log to the marked lines with its own build, also through a redacted request, and to a refusal with another.
func assertChecked(t *testing.T, log, own, other, kind string) {
	t.Helper()
	r := reportOn(dropOf("log", log), FromPath(own))
	if diff := cmp.Diff(queueLines, linesOf(t, r)); diff != "" {
		t.Errorf("%s\n%s%+v", log, diff, r.Libraries)
	}
	if c := r.Crashes[0]; c.Findings[0].Kind != kind || c.Stacks[0].Frames[0].Match != crash.ByEvidence {
		t.Errorf("the finding is %q and the match %q", c.Findings[0].Kind, c.Stacks[0].Frames[0].Match)
	}
	shared := exported(t, holding(dropOf("log", log)), ExportOptions{Format: Text, Redact: true})
	if diff := cmp.Diff(queueLines, linesOf(t, reportOn(dropOf("shared", shared), FromPath(own)))); diff != "" {
		t.Errorf("%s\n%s", shared, diff)
	}
	if got := linesOf(t, reportOn(dropOf("log", log), FromPath(other))); !slices.Equal(got, []string{"mismatch", "mismatch", "mismatch"}) {
		t.Errorf("another build gives %q", got)
	}
}

func buildQueue(t *testing.T, name, extra string, flags ...string) string {
	t.Helper()
	dir := t.TempDir()
	fixture.Write(t, dir, "queue.c", queueSource+extra)
	fixture.Run(t, dir, "clang-19", append([]string{"-g", "-O1", "-nostdlib", "queue.c", "-o", name}, flags...)...)
	return filepath.Join(dir, name)
}

// site is an instruction in a function, and the one after it.
type site struct {
	function        string
	start, at, next uint64
}

// queueSites finds the load and the two calls in llvm-objdump's listing of a linked file.
func queueSites(t *testing.T, path string) (sites []site) {
	t.Helper()
	listing := string(fixture.Run(t, "", "llvm-objdump-19", "-d", "--no-show-raw-insn", path))
	for _, want := range [][2]string{{"kick", `(?:0x40\(|#0x40\])`}, {"push", "<kick>"}, {"start", "<push>"}} {
		m := regexp.MustCompile(`(?s)(\w+) <` + want[0] + `>:.*?\n *(\w+):[^\n]*` + want[1] + `[^\n]*\n *(\w+):`).FindStringSubmatch(listing)
		if m == nil {
			t.Fatalf("no %s in %s", want, listing)
		}
		number := func(digits string) uint64 { n, _ := strconv.ParseUint(digits, 16, 64); return n }
		sites = append(sites, site{want[0], number(m[1]), number(m[2]), number(m[3])})
	}
	return sites
}

func TestKernelOops(t *testing.T) {
	const moduleSections = `__attribute__((section(".gnu.linkonce.this_module"))) char module[8];
__attribute__((section(".modinfo"))) const char info[] = "name=quill_queue";`
	for _, target := range []string{"x86_64", "aarch64", "armv7", "i386", "riscv64"} {
		t.Run(target, func(t *testing.T) {
			build := func(other string) string {
				return buildQueue(t, "quill-queue.ko", moduleSections, "-c", "-fno-pic", "--target="+target+"-linux-gnu", other, `-DSTART=__attribute__((section(".init.text")))`)
			}
			link := func(module string) string {
				fixture.Run(t, filepath.Dir(module), "ld.lld-19", "--no-relax", "-e", "start", module, "-o", "vmlinux-6.1.0")
				return filepath.Join(filepath.Dir(module), "vmlinux-6.1.0")
			}
			own, other := build(sameBuild), build(otherBuild)
			kernel := link(own)
			sites, sizes := queueSites(t, kernel), string(fixture.Run(t, "", "llvm-nm-19", "-S", kernel))
			oops := func(module string) string {
				frame := func(s site, address uint64) string {
					size := regexp.MustCompile(` 0*(\w+) T ` + s.function).FindStringSubmatch(sizes)[1]
					return fmt.Sprintf("%s+%#x/0x%s%s\n", s.function, address-s.start, size, module)
				}
				return "BUG: kernel NULL pointer dereference, address: 0000000000000040\nRIP: 0010:" + frame(sites[0], sites[0].at) +
					"Call Trace:\n ? " + frame(sites[2], sites[2].start) + frame(sites[1], sites[1].next) + frame(sites[2], sites[2].next)
			}
			assertChecked(t, oops(" [quill_queue]"), own, other, "null-dereference")
			if target == "x86_64" {
				assertChecked(t, oops(""), kernel, link(other), "null-dereference")
			}
		})
	}
}

func TestESP32Backtrace(t *testing.T) {
	build := func(other string) string {
		return buildQueue(t, "blink.elf", "", "--target=riscv32", "-march=rv32imc", "-fuse-ld=lld", "-Wl,-Ttext=0x42000000,-e,start", "-DSTART=", other)
	}
	own := build(sameBuild)
	s := queueSites(t, own)
	log := fmt.Sprintf(`Guru Meditation Error: Core  0 panic'ed (Load access fault). Exception was unhandled.
Core  0 register dump:
MEPC    : %#08x  RA      : %#08x  MCAUSE  : 0x00000005  MTVAL   : 0x00000040
Backtrace: %#08[1]x:0x3fc8f000 %#08[2]x:0x3fc8f000 %#08x:0x3fc8f010
`, s[0].at, s[1].next, s[2].next)
	assertChecked(t, log, own, build(otherBuild), "null-dereference")
}

func TestWasmTrapInNode(t *testing.T) {
	build := func(other string) string {
		return buildQueue(t, "queue.wasm", "", "--target=wasm32", "-Wl,--no-entry", `-DSTART=__attribute__((export_name("start")))`, other)
	}
	own, other := build(sameBuild), build(otherBuild)
	stripped := filepath.Join(t.TempDir(), "shipped.wasm")
	fixture.Run(t, "", "llvm-strip-19", own, "-o", stripped)
	for _, shipped := range []string{own, stripped} {
		const script = `new WebAssembly.Instance(new WebAssembly.Module(require("fs").readFileSync(process.argv[1]))).exports.start(0x7ffffff0)`
		log, err := exec.CommandContext(t.Context(), "node", "-e", script, shipped).CombinedOutput()
		if err == nil {
			t.Fatal("it did not trap")
		}
		assertChecked(t, string(log), own, other, "buffer-overflow")
	}
}

// A format that nobody described may print return addresses or step back from them, and count from the module or not.
func TestUnknownFormatIsSettledByTheCode(t *testing.T) {
	g := buildGeo(t)
	want := g.expected(t)
	for name, line := range map[string]func(int, geoFrame, uint64) string{
		"returns": func(n int, f geoFrame, back uint64) string {
			return fmt.Sprintf("~ %d ~ libgeo.so @%#x", n, f.address+back)
		},
		"stepped back": func(n int, f geoFrame, _ uint64) string { return fmt.Sprintf("~ %d ~ libgeo.so @%#x", n, f.address) },
		"absolute": func(n int, f geoFrame, back uint64) string {
			return fmt.Sprintf("~ %d ~ %#x libgeo.so %s", n, 0x7b41800000+f.address+back, f.symbol)
		},
	} {
		r := reportOn(dropOf("log", g.log("Oh no: SIGSEGV\nHere is my call stack\n", func(n int, f geoFrame, back uint64) string {
			return strings.Replace(line(n, f, back), " @", "@", 1)
		})), g.drop())
		if diff := cmp.Diff(want, chainsOf(t, r)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		if c := r.Crashes[0]; c.Signal != "SIGSEGV" || !slices.ContainsFunc(c.Notes, message.LogFormatUnknown.Say().Equal) {
			t.Errorf("%s: the signal is %q and the notes are %v", name, c.Signal, c.Notes)
		}
	}
}

func TestStatedCausesAndNextSteps(t *testing.T) {
	const valgrind = "==7== %s\n==7==    at 0x109153: main (a.c:5)\n==7==  Address 0x4a49048 is %s\n"
	for log, want := range map[string][2]string{
		"terminate called after throwing an instance of 'std::out_of_range'\n  what():  at\nAborted (core dumped)\n":              {"abort", "next.catch-throw"},
		"thread 'main' has overflowed its stack\nfatal runtime error: stack overflow\n":                                           {"stack-overflow", "next.overflow-stack"},
		"thread 'main' panicked at src/a.rs:2:5:\nboom\nstack backtrace:\nnote: Some details are omitted\n":                       {"abort", "next.rust-backtrace"},
		"thread 'main' panicked at src/a.rs:2:5:\nboom\nstack backtrace:\n   0: <unknown>\n   1: <unknown>\n":                     {"abort", "next.rust-symbols"},
		"free(): double free detected in tcache 2\nAborted (core dumped)\n":                                                       {"double-free", "next.heap-stack"},
		"./run.sh: line 3:  4821 Segmentation fault      ./quilld\n":                                                              {"signal", "next.get-stack"},
		"Fatal Python error: Segmentation fault\n\nCurrent thread 0x7f (most recent call first):\n  File \"a.py\", line 1 in f\n": {"signal", "next.python-stack"},
		"panic: boom\n\ngoroutine 1 [running]:\nmain.main()\n\t/src/main.go:12 +0x1d\n":                                           {"abort", "finding.go-panic.next"},
		fmt.Sprintf(valgrind, "Invalid read of size 4", "8 bytes inside a block of size 16 free'd"):                               {"use-after-free", "finding.use-after-free.next"},
		fmt.Sprintf(valgrind, "Invalid write of size 4", "0 bytes after a block of size 16 alloc'd"):                              {"buffer-overflow", "finding.buffer-overflow.next"},
	} {
		r := reportOn(dropOf("log", log))
		if len(r.Crashes) != 1 {
			t.Errorf("%d crashes in %q", len(r.Crashes), log)
		} else if f := r.Crashes[0].Findings[0]; want != [2]string{f.Kind, string(f.Next.Key)} {
			t.Errorf("%q gives %s and %s, want %q", log, f.Kind, f.Next.Key, want)
		}
	}
}

func TestTextWithNoCrashIsNamed(t *testing.T) {
	for text, want := range map[string]message.Key{
		"Traceback (most recent call last):\n  File \"a.py\", line 3, in load\nKeyError: 1\n": message.SeemsPython,
		"./quilld: error while loading shared libraries: libquill.so.2\n":                     message.SeemsLoaderError,
		"a.c:3:9: error: expected ';'\n":                                                      message.SeemsBuildOutput,
		"[ 412.591020] Out of memory: Killed process 3301 (quilld)\n":                         message.SeemsKilled,
		"05-19 14:22:07.001   801  1190 I Window  : focus moved\n":                            message.SeemsQuietLog,
		"The app crashed again today.\n":                                                      message.SeemsReportOfCrash,
	} {
		problem := reportOn(dropOf("log", text)).Inputs[0].Problem
		if got, _ := problem.Args[message.Term].(message.Message); got.Key != want {
			t.Errorf("%q seems to be %v, want %s", text, problem, want)
		}
	}
}
