package variables_test

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"epitaph/internal/crash"
	"epitaph/internal/fixture"
)

const smallSource = `
struct Hull { int id, draft; };
struct Berth { int number; Hull *hull; };
void tick();
extern "C" int draft_of(Hull *hull, int extra) { tick(); return hull->draft + extra; }
extern "C" int twice(Berth *berth) { Hull *mine = berth->hull; tick(); return mine->draft + berth->number; }
`

// tombstoneAt is that of a fault at the function's last instruction that matches. The pattern's group is the base register.
func tombstoneAt(t testing.TB, library, abi, function, pattern string, registers func(base string) string) string {
	t.Helper()
	listing := fixture.Run(t, "", "llvm-objdump-19", "--no-show-raw-insn", "--disassemble-symbols="+function, library)
	matches := regexp.MustCompile(`(?m)^ *(\w+):.*`+pattern).FindAllSubmatch(listing, -1)
	if matches == nil {
		t.Fatalf("no %s in:\n%s", pattern, listing)
	}
	last := matches[len(matches)-1]
	pc, _ := strconv.ParseUint(string(last[1]), 16, 64)
	return fmt.Sprintf(`*** *** *** *** *** *** *** *** *** *** *** *** *** *** *** ***
ABI: '%s'
pid: 71, tid: 71, name: main  >>> app <<<
signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x4
    %s

backtrace:
      #00 pc %08x  /data/app/lib/libsmall.so (BuildId: %s)
`, abi, strings.ReplaceAll(registers(string(last[2])), "PC", fmt.Sprintf("%08x", 0xe0000000+pc)), pc, fixture.BuildID(t, library))
}

func findingFor(t *testing.T, library, tombstone string) crash.Finding {
	t.Helper()
	_, report := reportOn(library, fixture.Write(t, t.TempDir(), "tombstone", tombstone))
	return report.Crashes[0].Findings[0]
}

func TestThe32BitSetsNameTheVariableInTheRegister(t *testing.T) {
	for _, c := range []struct{ abi, flags, pattern, others string }{
		{"arm", "--target=armv7a-linux-androideabi24 -mthumb", `ldr\s+\w+, \[(r\d), #0x4\]`, "sp  ff800000  lr  e0000001  pc  PC  cpsr 60000030"},
		{"arm", "--target=armv7a-linux-androideabi24 -marm", `ldr\s+\w+, \[(r\d), #0x4\]`, "sp  ff800000  lr  e0000001  pc  PC  cpsr 60000010"},
		{"x86", "--target=i686-linux-android24", `0x4\(%(e[abcd]x|e[sd]i)\)`, "ebp ff800020  esp ff800000  eip PC"},
	} {
		library := fixture.AndroidLibrary(t, "libsmall.so", smallSource, strings.Fields(c.flags)...)
		for function, want := range map[string]string{"draft_of": "hull", "twice": "mine"} {
			tombstone := tombstoneAt(t, library, c.abi, function, c.pattern, func(base string) string { return base + "  00000000  " + c.others })
			if f := findingFor(t, library, tombstone); f.Expression != want || !strings.Contains(f.Message.Error(), "field `draft`") {
				t.Errorf("%s, %s: want %s, got: %v", c.flags, function, want, f.Message)
			}
		}
	}
}

func TestRegistersThatContradictTheCodeLeaveThePointerUnnamed(t *testing.T) {
	library := fixture.AndroidLibrary(t, "libsmall.so", smallSource, "-fno-omit-frame-pointer")
	// The prologue sets x29 to sp.
	for framePointer, want := range map[string]string{"0000007fc0001000": "mine", "0000007fc0002000": ""} {
		f := findingFor(t, library, tombstoneAt(t, library, "arm64", "twice", `ldr\s+\w+, \[(x\d+), #0x4\]`, func(base string) string {
			return base + " 0000000000000000  x29 " + framePointer + "\n    lr  00000000e0000000  sp  0000007fc0001000  pc  00000000PC  pst 0000000060000000"
		}))
		if f.Kind != "null-dereference" || f.Expression != want {
			t.Errorf("with x29 = %s, want %q, got: %v", framePointer, want, f.Message)
		}
	}
}
