package diagnose_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"epitaph/internal/blame"
	"epitaph/internal/crash"
	"epitaph/internal/group"
	"epitaph/internal/render"
)

// checkedFold spells a stack's runs, and checks that they cover it.
func checkedFold(t *testing.T, stack *crash.Stack) string {
	t.Helper()
	var runs []string
	at := 0
	for _, run := range render.Fold(stack) {
		if run.Start != at || run.End <= at {
			t.Errorf("run %+v after frame %d", run, at)
		}
		runs, at = append(runs, strings.TrimSpace(fmt.Sprint(run.End-run.Start, " ", run.Label.Key))), run.End
	}
	if at != len(stack.Frames) {
		t.Errorf("runs end at %d of %d frames", at, len(stack.Frames))
	}
	return strings.Join(runs, ", ")
}

func TestFoldAndLead(t *testing.T) {
	system := []string{libart, libart + " (art::Invoke()+4)", libc + " (__start_thread+4)"}
	for _, c := range []struct {
		frames []string
		runs   string
		lead   int
	}{
		{[]string{evict, trim}, "2", 0},
		{slices.Concat([]string{aborts, libc + " (__assert2+4)", evict}, system), "2 fold.abort, 1, 3 fold.system", 2},
		{slices.Concat(system, []string{evict, libart}), "1, 2 fold.system, 2", 3},
		{system, "3", -1},
		{[]string{libtile + " (on_crash+4)", "[vdso] (__kernel_rt_sigreturn+0)", evict}, "2 fold.handler, 1", 2},
		{[]string{libtile + " (std::__ndk1::vector<int>::at(unsigned long)+4)", evict}, "2", 1},
		{slices.Repeat([]string{evict}, 3), "3", 0},
		{slices.Concat(slices.Repeat([]string{evict}, 50), []string{trim}), "1, 49 fold.self, 1", 0},
		{slices.Concat([]string{libc}, slices.Repeat([]string{evict, evict, evict, evict, trim}, 10), system), "6, 45 fold.recursion, 3 fold.system", 1},
	} {
		stack := &explainedOne(t, tombstone(segv+"0x0", c.frames...)).Stacks[0]
		if runs, lead := checkedFold(t, stack), blame.Lead(stack); runs != c.runs || lead != c.lead {
			t.Errorf("runs %q and lead %d, want %q and %d, for %q", runs, lead, c.runs, c.lead, c.frames)
		}
	}
}

func TestEqualStacks(t *testing.T) {
	c := explainedOne(t, anr(thread("main", 1, native(evict)), thread("a", 2, native(libc)), thread("b", 3, native(libc, trim)), thread("c", 4, native(libc))))
	if diff := cmp.Diff([][]int{{0}, {1, 3}, {2}}, group.EqualStacks(c)); diff != "" {
		t.Error(diff)
	}
}

func TestSignatureIsTheSameInEveryLogFamily(t *testing.T) {
	for _, log := range []string{
		tombstone(segv+"0x0", libc+" (__memcpy_aarch64_simd+4)", libtile+" (std::__ndk1::vector<int>::push_back(int&&)+4)", evict, trim, libart),
		"Program received signal SIGSEGV, Segmentation fault.\n" +
			"#0  __memmove_avx_unaligned_erms () at ../sysdeps/x86_64/multiarch/memmove-vec-unaligned-erms.S:317\n" +
			"#1  0x00007ffff7a5afb2 in tile::Cache::evict (this=0x0, n=1) at cache.cc:9\n" +
			"#2  0x00007ffff7a5b123 in tile::trim() [clone .cold] () from /opt/libtile.so\n",
		"==9==ERROR: AddressSanitizer: SEGV on unknown address 0x000000000000 (pc 0x5510 bp 0x7ffc10 sp 0x7ffc00 T0)\n" +
			"    #0 0x5510 in __asan_memcpy (/opt/test+0x510)\n    #1 0x5620 in tile::Cache::evict(int) /src/cache.cc:9:3\n    #2 0x5730 in tile::trim() /src/trim.cc:2:1\n",
	} {
		if got, want := explainedOne(t, log).Signature, "SIGSEGV: tile::Cache::evict < tile::trim"; got != want {
			t.Errorf("got %q, want %q, from:\n%s", got, want, log)
		}
	}
}

func TestSignatureWithoutNames(t *testing.T) {
	for log, want := range map[string]string{
		tombstone(segv+"0x0", libtile, libtile, libart):                                                                     "SIGSEGV: libtile.so+0x1010 < libtile.so+0x1110",
		tombstone(segv+"0x0", evict, "/data/app/a/libgeo.so"):                                                               "SIGSEGV: tile::Cache::evict < libgeo.so",
		tombstone(segv+"0x0", "/vendor/lib64/libgsl.so", "/vendor/lib64/libgsl.so", evict):                                  "SIGSEGV: libgsl.so < tile::Cache::evict",
		tombstone(segv+"0x0", "/data/app/a/base.odex (org.secret.A.run+4)", "[anon:secret]"):                                "SIGSEGV: org.secret.A.run",
		tombstone(segv+"0x0", "/memfd:jit-cache (deleted) (org.secret.A.run+4)", "/data/app/a/base.apk (org.secret.A.b+0)"): "SIGSEGV: org.secret.A.run < org.secret.A.b",
		"Program terminated with signal SIGILL, Illegal instruction.\n#0  0x00007f5c3ff0b448 in ?? () from ./libquill.so\n": "SIGILL: libquill.so+…448",
	} {
		if got := explainedOne(t, log).Signature; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestIdentity(t *testing.T) {
	log := strings.Replace(tombstone(segv+"0x0", evict, trim), "pid: ", "Timestamp: 2025-04-14 17:50:55+0800\npid: ", 1)
	inLogcat := "04-14 17:50:56.362  77  77 F DEBUG   : " + strings.ReplaceAll(strings.TrimSpace(log), "\n", "\r\n04-14 17:50:56.362  77  77 F DEBUG   : ")
	withThreads := log + "\n--- --- --- --- --- --- --- --- --- --- --- --- --- --- --- ---\npid: 41, tid: 43, name: other  >>> org.secret.app <<<\n\nbacktrace:\n" + backtrace(libc)
	for other, same := range map[string]bool{
		inLogcat: true, withThreads: true,
		strings.Replace(log, "pid: 41", "pid: 51", 1): false,
		strings.Replace(log, ":55+", ":56+", 1):       false,
		strings.Replace(log, "1110", "1114", 1):       false,
	} {
		if got := group.Identity(explainedOne(t, log)) == group.Identity(explainedOne(t, other)); got != same {
			t.Errorf("same is %v for:\n%s", got, other)
		}
	}
}
