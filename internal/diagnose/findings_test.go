package diagnose_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"epitaph/internal/crash"
	"epitaph/internal/diagnose"
	"epitaph/internal/group"
	"epitaph/internal/input/logs"
	"epitaph/internal/message"
	"epitaph/internal/pipeline"
	"epitaph/internal/variables"
)

// explained reads a log and explains its crashes with no library.
func explained(t testing.TB, log string) []*crash.Crash {
	t.Helper()
	var crashes []*crash.Crash
	if err := logs.Read(strings.NewReader(log), func(c *crash.Crash) bool { crashes = append(crashes, c); return true }); err != nil {
		t.Fatal(err)
	}
	return pipeline.Run(crashes, nil, pipeline.Inputs{}).Crashes
}

func explainedOne(t testing.TB, log string) *crash.Crash {
	t.Helper()
	crashes := explained(t, log)
	if len(crashes) != 1 {
		t.Fatalf("%d crashes in:\n%s", len(crashes), log)
	}
	return crashes[0]
}

const (
	libc    = "/apex/com.android.runtime/lib64/bionic/libc.so"
	libart  = "/apex/com.android.art/lib64/libart.so"
	libtile = "/data/app/org.secret.app-1/lib/arm64/libtile.so"
	evict   = libtile + " (tile::Cache::evict(int)+8)"
	trim    = libtile + " (tile::trim()+20)"
	aborts  = libc + " (abort+160)"

	segv    = "signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr "
	sigabrt = "signal 6 (SIGABRT), code -1 (SI_QUEUE), fault addr --------\n"
)

// tombstone has the given lines and frames. Frame n is at 0x1n10.
func tombstone(lines string, frames ...string) string {
	return "*** *** *** *** *** *** *** *** *** *** *** *** *** *** *** ***\nABI: 'arm64'\n" +
		"pid: 41, tid: 42, name: secretThread  >>> org.secret.app <<<\n" + lines + "\n\nbacktrace:\n" + backtrace(frames...)
}

func backtrace(frames ...string) (text string) {
	for i, frame := range frames {
		text += fmt.Sprintf("      #%02d pc %016x  %s\n", i, 0x1010+0x100*i, frame)
	}
	return text
}

func aborted(message string, frames ...string) string {
	return tombstone(sigabrt+"Abort message: '"+message+"'", append([]string{aborts}, append(frames, evict, trim)...)...)
}

func anr(threads ...string) string {
	return "----- pid 41 at 2025-01-02 03:04:05 -----\nCmd line: org.secret.app\n\n" + strings.Join(threads, "\n\n") + "\n\n----- end 41 -----\n"
}

func thread(name string, id int, lines ...string) string {
	return fmt.Sprintf("%q prio=5 tid=%d Blocked\n  | sysTid=%d nice=0\n  ", name, id, 40+id) + strings.Join(lines, "\n  ")
}

func native(frames ...string) string {
	return strings.ReplaceAll(strings.TrimSpace(backtrace(frames...)), "#", "native: #")
}

const (
	inJava    = "at org.secret.app.Tiles.trim(Tiles.java:8)"
	wantsA    = "- waiting to lock <0x0a> (a java.lang.Object) held by thread 2"
	wantsB    = "- waiting to lock <0x0b> (a java.lang.Object) held by thread 1"
	registers = "\n    lr  0000007000001114  sp  0000007ff0000400  pc  0000007000001010  pst 0000000060000000"
)

// findingCases give phrases of the finding, parted by |. A leading ! forbids one.
var findingCases = map[string]struct{ log, kind, says string }{
	"null":                   {tombstone(segv+"0x0", evict), "null-dereference", "A null pointer was dereferenced in tile::Cache::evict."},
	"null with a tag":        {tombstone(segv+"0xb400000000000018", evict), "null-dereference", "0x18"},
	"null in memcpy":         {tombstone(segv+"0x8", libc+" (__memcpy_aarch64_simd+4)", evict), "null-dereference", "inside __memcpy_aarch64_simd, from a call in tile::Cache::evict"},
	"far from null":          {tombstone(segv+"0x8000", evict), "null-dereference", "likely"},
	"not near null":          {tombstone(segv+"0x10000", evict), "signal", "!null"},
	"protection fault":       {tombstone("signal 11 (SIGSEGV), code 128 (SI_KERNEL), fault addr 0x0\nCause: null pointer dereference", evict), "signal", "gave no address"},
	"SIGSEGV that was sent":  {tombstone("signal 11 (SIGSEGV), code 0 (SI_USER), fault addr 0x0", evict), "signal", "from kill or raise"},
	"SIGBUS near null":       {tombstone("signal 7 (SIGBUS), code 1 (BUS_ADRALN), fault addr 0x1", evict), "misaligned-access", "aligned"},
	"poison":                 {tombstone(segv+"0xdeadbeef", evict), "signal", "dead memory"},
	"handler's frames":       {tombstone(segv+"0x0", libtile+" (on_crash+4)", "[vdso] (__kernel_rt_sigreturn+0)", evict), "null-dereference", "in tile::Cache::evict|!on_crash"},
	"crash inside a handler": {tombstone(segv+"0x0"+registers, libtile+" (on_tick+4)", "[vdso] (__kernel_rt_sigreturn+0)", evict), "null-dereference", "in on_tick"},
	"code in the log": {
		"[ 4.1] quilld[33]: segfault at 10 ip 00007fb5354cfb41 sp 00007ffbbc2139f0 error 6 in libquill.so[7fb5354b9000+41000]\n" +
			"[ 4.2] Code: 4c 8b 61 18 <49> 89 74 24 10 4c 89 71 18\n",
		"null-dereference", "`mov qword ptr [r12+0x10], rsi` wrote memory through r12, which was 0|come from the log",
	},
	"dotprod in the log": {
		tombstone("signal 4 (SIGILL), code 1 (ILL_ILLOPC), fault addr 0x7000001010"+registers, evict) +
			"\nmemory near pc (" + libtile + "):\n    0000007000001010 d65f03c04e829420 d503201fd503201f  ................\n",
		"illegal-instruction", "`sdot v0.4s, v1.16b, v2.16b` in tile::Cache::evict needs dotprod",
	},
	"an undefined encoding": {
		tombstone("signal 4 (SIGILL), code 1 (ILL_ILLOPC), fault addr 0x7000001010"+registers, evict) +
			"\nmemory near pc (" + libtile + "):\n    0000007000001010 d65f03c000001234 d503201fd503201f  ................\n",
		"illegal-instruction", "`udf #4660`|no trap",
	},
	"an intrinsic": {
		"#0  0x00007ffff7fbb4ea in _mm_store_ps (__P=0x1) at /usr/include/xmmintrin.h:976\n#1  quill::fold () at fold.cc:7\n", "trace", "in quill::fold",
	},
	"a Dart snapshot": {"    #00 abs 000000762d3f9567 virt 0000000000255567 _kDartIsolateSnapshotInstructions+0x19dc27\n", "trace", "0x255567|!_kDart"},
	"glog's unknown pc": {
		"PC: @ 0x0 (unknown)\n*** SIGSEGV (@0x0) received by PID 33 (TID 0x7f3a18b5df40) from PID 0; stack trace: ***\n" +
			"    @     0x7f3a19062730 (unknown)\n    @     0x7f39d86cf9e0 quill::fold()\n",
		"null-dereference", "likely|in quill::fold",
	},

	"jump": {tombstone(segv+"0x7000001010"+registers, "<unknown>", trim), "bad-jump", "from tile::trim|link register"},
	"jump with a signed lr": {
		tombstone(segv+"0x7000001010"+strings.Replace(registers, "lr  000000", "lr  002a51", 1), "<unknown>", trim), "bad-jump", "from tile::trim",
	},
	"jump from elsewhere": {tombstone(segv+"0x7000001010"+strings.Replace(registers, "1114", "1888", 1), "<unknown>", trim), "bad-jump", "!tile::trim"},
	"jump into the heap":  {tombstone(segv+"0x7100001010", "[anon:scudo:primary]", trim), "bad-jump", "from tile::trim"},
	"generated code":      {tombstone(segv+"0x7100000000"+registers, "<anonymous:7000000000>", trim), "signal", "inside unknown code, from a call in tile::trim|!jump"},

	"beside sp":   {tombstone(segv+"0x7ff00003f0"+registers, evict), "stack-overflow", "16 bytes below|!likely"},
	"far from sp": {tombstone(segv+"0x7fe0000000"+registers, evict), "signal", "!stack"},
	"long recursion": {
		regexp.MustCompile(`\w+(  \S+ \(tile::trim)`).ReplaceAllString(tombstone(segv+"0x7ff00003f0", append(slices.Repeat([]string{trim}, 120), evict)...), "00002010$1"),
		"stack-overflow", "likely|tile::trim → tile::trim",
	},
	"Rust's message": {aborted("thread 'main' has overflowed its stack"), "stack-overflow", "overflowed"},

	"SIGILL with no code": {tombstone("signal 4 (SIGILL), code 1 (ILL_ILLOPC), fault addr 0x7000001010", evict), "signal", "Add libtile.so"},
	"SIGILL with no pc":   {"Program received signal SIGILL, Illegal instruction.\n#0  fold () at fold.c:3\n#1  0x0000555555555200 in main () at fold.c:9\n", "signal", "location-and-address"},
	"brk with no code":    {tombstone("signal 5 (SIGTRAP), code 1 (TRAP_BRKPT), fault addr 0x7000001010", evict), "trap", "likely"},
	"float division":      {tombstone("signal 8 (SIGFPE), code 3 (FPE_FLTDIV), fault addr 0x7000001010", evict), "signal", "!by zero"},
	"arm32 division": {
		tombstone("signal 8 (SIGFPE), code -6 (SI_TKILL), fault addr --------", libc+" (tgkill+12)", libtile+" (__aeabi_idiv0+8)", evict),
		"division-by-zero", "in tile::Cache::evict",
	},
	"seccomp": {
		tombstone("signal 31 (SIGSYS), code 1 (SYS_SECCOMP), fault addr --------\nCause: seccomp prevented call to disallowed arm64 system call 142", evict),
		"seccomp", "making system call 142",
	},
	"other SIGSYS": {tombstone("signal 31 (SIGSYS), code 0 (SI_USER), fault addr --------", evict), "signal", "!seccomp"},
	"other SIGBUS": {tombstone("signal 7 (SIGBUS), code 3 (BUS_OBJERR), fault addr 0x7100000000", evict), "signal", "!likely"},

	"JNI": {
		aborted("JNI DETECTED ERROR IN APPLICATION: use of deleted local reference 0x75", libart+" (art::Runtime::Abort(char const*)+1)",
			libart+" (art::JavaVMExt::JniAbort(char const*, char const*)+1)", libart, libart+" (art::(anonymous namespace)::CheckJNI::GetObjectClass(_JNIEnv*)+1)",
			libtile+" (_JNIEnv::GetObjectClass(_jobject*)+4)"),
		"abort", "JNI in tile::Cache::evict|deleted local reference",
	},
	"exception": {
		aborted("terminating due to uncaught exception of type std::logic_error: assertion lost", libtile, libtile, libtile+" (__cxa_throw+4)",
			libtile+" (std::__ndk1::vector<int>::__throw_out_of_range() const+4)"),
		"abort", "exception was not caught|from tile::Cache::evict",
	},
	"exception with no names": {aborted("terminating with uncaught exception of type int", libtile, libtile, libtile), "abort", "exception was not caught|!libtile.so+"},
	"a logger with no names":  {"[1:1:FATAL:layer.cc(9)] Check failed: layer_.\n" + tombstone(sigabrt, libtile, libtile), "abort", "assertion failed|!libtile.so+"},
	"a handler's abort":       {tombstone(sigabrt, aborts, libtile+" (on_crash+4)", "[vdso] (__kernel_rt_sigreturn+0)", evict), "abort", "earlier signal, which struck in tile::Cache::evict"},
	"UBSan":                   {"a.cc:4:9: runtime error: load of null pointer of type 'int'\n    #0 0x5510 in main /src/a.cc:4\n", "null-dereference", "in main (a.cc:4)"},
	"FORTIFY":                 {aborted("FORTIFY: memcpy: prevented 9-byte write into 8-byte buffer"), "abort", "unsafe call"},
	"a message's mere guess":  {aborted("bad magic: use after free or double free?"), "abort", "aborted itself in tile::Cache::evict|bad magic"},
	"a message about malloc":  {aborted("Check failed: malloc(): no luck"), "abort", "assertion"},
	"a watchdog's SIGABRT":    {tombstone("signal 6 (SIGABRT), code 0 (SI_USER), fault addr --------", evict), "signal", "from kill or raise"},
	"old message, new fault":  {tombstone(segv+"0x0\nAbort message: 'Check failed: x'", evict), "null-dereference", "null"},
	"Scudo":                   {aborted("Scudo ERROR: invalid chunk state when deallocating address 0x2000"), "double-free", "likely"},
	"Scudo's header":          {aborted("Scudo ERROR: corrupted chunk header at address 0x2000"), "heap-corruption", "came earlier"},
	"glibc's doubt":           {aborted("double free or corruption (out)"), "heap-corruption", "overwritten"},
	"GWP-ASan": {
		tombstone("signal 11 (SIGSEGV), code 2 (SEGV_ACCERR), fault addr 0x7100000000\nCause: [GWP-ASan]: Buffer Overflow, 0 bytes right of a 32-byte allocation at 0x70ffffffe0", evict),
		"buffer-overflow", "!likely",
	},
	"MTE": {
		tombstone("signal 11 (SIGSEGV), code 9 (SEGV_MTESERR), fault addr 0x500007100000000\nCause: [MTE]: Use After Free, 0 bytes into a 48-byte allocation at 0x7100000000", evict) +
			"\ndeallocated by thread 42:\n" + backtrace(libc+" (free+4)", trim),
		"use-after-free", "likely|freed in tile::trim",
	},
	"asynchronous MTE": {tombstone("signal 11 (SIGSEGV), code 8 (SEGV_MTEAERR), fault addr 0x0", evict), "tag-mismatch", "later moment|!null"},
	"a file's name":    {"use-after-free.cc:4:9: runtime error: signed integer overflow\n    #0 0x5510 in main /src/use-after-free.cc:4\n", "sanitizer", "signed integer"},

	"deadlock":      {anr(thread("main", 1, inJava, wantsA, "- locked <0x0b> (a X)"), thread("secretThread", 2, native(evict), wantsB, "- locked <0x0a> (a X)")), "anr", "cycle of 2"},
	"lock's holder": {anr(thread("main", 1, inJava, wantsA), thread("secretThread", 2, native(evict), inJava, "- locked <0x0a> (a X)")), "anr", `"secretThread"|is in tile::Cache::evict|!cycle`},
	"mutex":         {anr(thread("main", 1, native(libc+" (syscall+28)", libc+" (NonPI::MutexLockWithTimeout(int)+4)", evict))), "anr", "waits for a mutex in tile::Cache::evict"},
	"idle":          {anr(thread("main", 1, native(libc+" (__epoll_pwait+8)", "/system/lib64/libutils.so (android::Looper::pollInner(int)+4)"))), "anr", "next message"},
	"busy":          {anr(thread("main", 1, native(evict, "/system/lib64/libutils.so (android::Looper::pollInner(int)+4)"))), "anr", "in tile::Cache::evict|!next message"},
	"busy in Java": {
		anr(thread("main", 1, native(libart+" (art::Foo()+4)", "/system/lib64/libutils.so (android::Looper::pollInner(int)+4)"))), "anr", "!next message",
	},
	"frames alone": {"backtrace:\n" + backtrace(evict), "trace", "does not say"},
}

func sentencesOf(finding crash.Finding) []message.Message {
	return append([]message.Message{finding.Message, finding.Title, finding.Next}, finding.Evidence...)
}

func TestFindings(t *testing.T) {
	for name, c := range findingCases {
		t.Run(name, func(t *testing.T) {
			finding, text := explainedOne(t, c.log).Findings[0], ""
			for _, sentence := range sentencesOf(finding) {
				text += sentence.Error() + "\n"
			}
			wrong := finding.Kind != c.kind || len(finding.Evidence) == 0
			for phrase := range strings.SplitSeq(c.says, "|") {
				phrase, forbidden := strings.CutPrefix(phrase, "!")
				wrong = wrong || strings.Contains(text, phrase) == forbidden
			}
			if wrong {
				t.Errorf("want %s with %q, got %s:\n%s", c.kind, c.says, finding.Kind, text)
			}
		})
	}
}

var leftover = regexp.MustCompile("secret|/data|0x7[0f]| [ .,]|,,|\\(\\)|``")

func TestNothingPrivateIsLeftWithoutThePrivateBlanks(t *testing.T) {
	for name, c := range findingCases {
		explained := explainedOne(t, c.log)
		texts := []string{strings.ReplaceAll(explained.Signature, "org.secret.app.", "")} // redaction takes Java names out of the frames
		for _, sentence := range sentencesOf(explained.Findings[0]) {
			for _, blank := range []message.Blank{message.Path, message.Value, message.Quote, message.Thread} {
				delete(sentence.Args, blank)
			}
			texts = append(texts, sentence.Error())
		}
		for _, text := range texts {
			if text == "" || leftover.MatchString(text) || strings.HasSuffix(text, ":") {
				t.Errorf("%s: %q", name, text)
			}
		}
	}
}

func TestRegisterNotes(t *testing.T) {
	c := explainedOne(t, tombstone(segv+"0x0\n"+
		"    x0  0000000000000000  x1  b4000079fc611049  x2  6d726f6674616c50  x3  0000007ff0000460\n"+
		"    x4  aaaaaaaaaaaaaaaa  x5  0000000000000029  x6  3ff0000000000000  x7  ffffffffffffffff"+
		strings.Replace(registers, "60000000", "00000000", 1), evict, trim))
	want := map[string]string{
		"x0": "null", "x1": "tagged heap pointer", "x2": `text "Platform"`, "x3": "stack", "sp": "stack",
		"x4": "poison: Clang's fill for a variable not yet written", "pc": "tile::Cache::evict", "lr": "tile::trim",
	}
	if len(c.Stacks[0].Registers) != 12 {
		t.Fatalf("registers: %v", c.Stacks[0].Registers)
	}
	for _, register := range c.Stacks[0].Registers {
		if register.Note.Error() != want[register.Name] {
			t.Errorf("%s is %q, want %q", register.Name, register.Note.Error(), want[register.Name])
		}
	}
}

func FuzzExplain(f *testing.F) {
	for _, c := range findingCases {
		f.Add(c.log)
	}
	f.Fuzz(func(t *testing.T, log string) {
		_ = logs.Read(strings.NewReader(log), func(c *crash.Crash) bool {
			c = pipeline.Run([]*crash.Crash{c}, nil, pipeline.Inputs{}).Crashes[0]
			if len(c.Findings) == 0 || c.Findings[0].Message.Error() == "" || c.Signature == "" || group.Identity(c) == "" {
				t.Errorf("findings %v, signature %q", c.Findings, c.Signature)
			}
			for i := range c.Stacks {
				checkedFold(t, &c.Stacks[i])
			}
			return true
		})
	})
}

func BenchmarkExplain(b *testing.B) {
	frames := make([]string, 32)
	for i := range frames {
		frames[i] = fmt.Sprintf("%s (tile::Stage<std::__ndk1::vector<int>>::step%d(int, bool)+8)", libtile, i)
	}
	lines := segv + "0x0"
	for i := range 28 {
		lines += fmt.Sprintf("\n    x%d  %016x  x29  0000000000000000", i, i*0x13579bdf024)
	}
	c := explainedOne(b, tombstone(lines+registers, frames...))
	for b.Loop() {
		diagnose.Explain(c, nil, variables.NewReader(nil))
		group.Identity(c)
	}
}
