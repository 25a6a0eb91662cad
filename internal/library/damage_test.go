package library

import (
	"errors"
	"io"
	"runtime/metrics"
	"testing"

	"epitaph/internal/crash"
	"epitaph/internal/fixture"
	"epitaph/internal/inflate"
	"epitaph/internal/message"
)

// samples returns a sound file of each form.
func samples(t testing.TB) [][]byte {
	t.Helper()
	path := atlas(t)
	files := [][]byte{
		hostLibrary(t, ".aicore_binary"), asKernel(t, fixture.Read(t, atlas(t, "-c"))), export(t, load(t, path), BreakpadOptions{Lines: true}),
	}
	for _, path := range []string{
		path, atlas(t, "--target=thumbv7a-linux-androideabi24", "-gdwarf-4"), atlas(t, "--target=mips-linux-gnu"),
		objcopy(t, atlas(t, "--target=x86_64-linux-gnu"), "bare", "--strip-sections"), withMiniDebugInfo(t, path),
		objcopy(t, path, "zlib", "--compress-debug-sections=zlib"), objcopy(t, path, "zstd", "--compress-debug-sections=zstd"),
	} {
		files = append(files, fixture.Read(t, path))
	}
	return files
}

// exercise asks a file everything, and checks what must hold of any file.
func exercise(t testing.TB, data []byte) {
	t.Helper()
	files, err := Open("damaged.so", inMemory(data), inflate.Native)
	if err != nil {
		if got, _ := errors.AsType[message.Message](err); got.IsZero() {
			t.Fatalf("the error %q is no message", err)
		}
		return
	}
	f := files[0]
	f.ModuleName()
	for _, f := range append(f.Embedded(), f) {
		l := shelve(f)
		addresses := []uint64{0, 1 << 63}
		for _, code := range l.Layout().Code[:min(len(l.Layout().Code), 4)] {
			for i := range uint64(16) {
				addresses = append(addresses, code.Start+(code.End-code.Start)/16*i)
			}
		}
		for i, a := range l.Lookup(addresses) {
			named := a.Status == crash.Resolved || a.Status == crash.NameOnly
			if named && len(a.Locations) == 0 || (a.Status == crash.Outside || a.Status == crash.Unreadable) && a.Reason.Error() == "" {
				t.Fatalf("%#x: %+v", addresses[i], a)
			}
			l.StubTarget(addresses[i])
			l.IsThumb(addresses[i])
		}
		l.SymbolsNamed("atlas::scale")
		if err := l.WriteBreakpad(io.Discard, "damaged.so", BreakpadOptions{Lines: true}); err != nil {
			t.Fatal(err)
		}
	}
}

func FuzzLibrary(f *testing.F) {
	for _, data := range samples(f) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) { exercise(t, data) })
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// All that a file allocates is counted, which bounds its peak. `make harden` gives the command many more.
func TestDamagedLibraries(t *testing.T) {
	sound := samples(t)
	for seed := range 500 {
		before := allocated()
		exercise(t, fixture.Damage(seed, sound[seed%len(sound)]))
		if used := allocated() - before; used > 2<<30 {
			t.Fatalf("seed %d allocated %d MiB", seed, used>>20)
		}
	}
}
