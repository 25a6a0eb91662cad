package match_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/fixture"
	"epitaph/internal/pipeline"
)

func namelessTrace(threads ...[]uint64) *crash.Crash {
	c := &crash.Crash{Dialect: "gdb", Unwinder: crash.Unwinder{Complete: true, TailCalls: true}}
	for _, addresses := range threads {
		stack := crash.Stack{Crashed: len(c.Stacks) == 0}
		for _, address := range addresses {
			stack.Frames = append(stack.Frames, crash.Frame{Address: crash.At(address), Basis: crash.Absolute, Role: crash.Return})
		}
		stack.Frames[0].Role, c.Stacks = crash.Exact, append(c.Stacks, stack)
	}
	return c
}

// busySource has some pages of code that is mostly calls.
func busySource() string {
	var source strings.Builder
	source.WriteString("void a(), b(int);\n")
	for i := range 400 {
		fmt.Fprintf(&source, "void f%d() { %s}\n", i, strings.Repeat("a(); b(1); ", 1+i%7))
	}
	return source.String()
}

// Among hundreds of addresses, dozens follow a call by chance wherever a library is put.
func TestChanceIsNoEvidence(t *testing.T) {
	in := given(open(t, "libbusy.so", compile(t, arch.X8664, busySource(), "-O1").path))
	for seed := range uint64(5) {
		random := rand.New(rand.NewPCG(seed, 1))
		threads := make([][]uint64, 100)
		for i := range threads {
			for depth := range uint64(8) { // neighbours lie in different modules
				threads[i] = append(threads[i], 0x7f00_0000_0000+depth%3<<28+random.Uint64N(0x4000))
			}
		}
		for _, l := range pipeline.Run([]*crash.Crash{namelessTrace(threads...)}, nil, in).Libraries {
			if l.Match != "" {
				t.Errorf("seed %d: %s is matched by %s", seed, l.Key, l.Match)
			}
		}
	}
}

func TestACrashResolvesTheSameInABatch(t *testing.T) {
	// The padding follows the functions, which so lie where they do in the plain build.
	b := atlas(t, arch.X8664)
	padded := fixture.AndroidLibrary(t, "libatlas.so", atlasSource+`asm(".section .pad,\"ax\"\n.fill 16 << 20, 1, 0xcc");`, append(targets[arch.X8664], "-DEDIT=")...)
	var crashes []*crash.Crash
	for i := range uint64(300) { // more pages in all than one crash may search
		crashes = append(crashes, each(b.backtrace(t, 0x5500_0000_0000+i<<28, atlasStack...), func(_ int, f *crash.Frame) { f.Module, f.Path = "", "" }))
	}
	for i, c := range pipeline.Run(crashes, nil, given(open(t, "atlas", padded))).Crashes {
		if f := c.Stacks[0].Frames[0]; f.Status != crash.Resolved || f.Locations[0].Line != b.lines["fault"] {
			t.Fatalf("crash %d is %s: %v", i, f.Status, f.Reason)
		}
	}
}
