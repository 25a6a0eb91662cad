package elf

import (
	"testing"

	"pgregory.net/rapid"

	"epitaph/internal/fixture"
)

// Package library tests the rest, against llvm-symbolizer.

func TestSpansAgreeWithASearchOfAll(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var all []span
		for i := range rapid.IntRange(0, 30).Draw(t, "count") {
			start := rapid.Uint64Range(0, 40).Draw(t, "start")
			all = append(all, span{start: start, end: start + rapid.Uint64Range(0, 30).Draw(t, "size"), index: uint32(i + 1)})
		}
		address := rapid.Uint64Range(0, 80).Draw(t, "address")
		var want span
		for _, s := range all {
			if s.start <= address && address < s.end && (s.start > want.start || s.start == want.start && s.end >= want.end) {
				want = s
			}
		}
		if got := sortSpans(all, preferLarger).at(address).key(); got.index != want.index {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	})
}

// GNU ld's stubs for arm32, whose linker these tests lack. The assembler gives the bytes and the distances.
func TestGNUStubsForARM(t *testing.T) {
	dir := t.TempDir()
	fixture.Write(t, dir, "stub.s", `
		.thumb; bx pc; nop
		.arm; add ip, pc, #0x10000000; add ip, ip, #0x200000; add ip, ip, #0x3000; ldr pc, [ip, #0x44]!`)
	fixture.Run(t, dir, "clang-19", "--target=armv7a-linux-gnueabi", "-c", "stub.s")
	code := append(fixture.Run(t, dir, "llvm-objcopy-19", "-O", "binary", "stub.o", "-"), make([]byte, longestStub)...)
	const start = 0x1000
	for _, offset := range []uint64{0, 4} {
		if slot, ok := armSlot(code[offset:], start+offset); !ok || slot != start+4+8+0x10203044 {
			t.Errorf("the stub at +%d leads to %#x, %v", offset, slot, ok)
		}
	}
}
