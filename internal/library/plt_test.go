package library

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"epitaph/internal/crash"
	"epitaph/internal/fixture"
	"epitaph/internal/message"
)

var callPattern = regexp.MustCompile(`\s(?:blx?|call[lq])\s+0x([0-9a-f]+)`)

// lastCall returns where a function's last call leads, as llvm-objdump reads it.
func lastCall(t *testing.T, path, function string) uint64 {
	t.Helper()
	calls := callPattern.FindAllSubmatch(fixture.Run(t, "", "llvm-objdump-19", "--disassemble-symbols="+function, path), -1)
	if calls == nil {
		t.Fatalf("%s makes no call", function)
	}
	address, _ := strconv.ParseUint(string(calls[len(calls)-1][1]), 16, 64)
	return address
}

func TestPLTStubs(t *testing.T) {
	// Taking a function's address makes GNU ld put its stub in .plt.got.
	const source = atlasSource + "void *address_of_notify() { return (void *)notify; }"
	for _, flags := range []string{
		"--target=aarch64-linux-gnu",
		"--target=aarch64-linux-gnu -mbranch-protection=standard -Wl,-z,pac-plt",
		"--target=aarch64-linux-gnu -mbranch-protection=standard -fuse-ld=bfd",
		"--target=thumbv7a-linux-androideabi24",
		"--target=armv7a-linux-androideabi24 -Wl,-z,norelro,--section-start=.got.plt=0x20000000",
		"--target=i686-linux-gnu",
		"--target=i686-linux-gnu -fuse-ld=bfd -fcf-protection",
		"--target=x86_64-linux-gnu",
		"--target=x86_64-linux-gnu -fuse-ld=bfd",
		"--target=x86_64-linux-gnu -fuse-ld=bfd -fcf-protection",
	} {
		t.Run(flags, func(t *testing.T) {
			path := fixture.AndroidLibrary(t, "libatlas.so", source, strings.Fields(flags)...)
			stubs := map[string]uint64{"report": lastCall(t, path, "calls_report"), "notify": lastCall(t, path, "calls_notify")}
			for _, l := range []*Library{load(t, path), load(t, objcopy(t, path, "bare", "--strip-sections"))} {
				for callee, address := range stubs {
					name, isStub := l.StubTarget(address)
					equal(t, "stub", []any{name, isStub}, []any{callee, true})
				}
				if _, isStub := l.StubTarget(l.SymbolsNamed(scaleSymbol)[0].Address); isStub {
					t.Error("a function is taken for a stub")
				}
			}
		})
	}
}

func TestAddressInAStub(t *testing.T) {
	path := atlas(t)
	stub := lastCall(t, path, "calls_report")
	a := lookup(load(t, path), stub)
	expect(t, a, crash.Stripped, "", message.InPLTStub)
	equal(t, "callee", a.Reason.Arg(message.Function), "report")

	name, isStub := load(t, objcopy(t, path, "debug", "--only-keep-debug")).StubTarget(stub)
	equal(t, "with no code", []any{name, isStub}, []any{"", true})
}
