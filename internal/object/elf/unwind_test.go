package elf

import (
	"io"
	"slices"
	"testing"

	"epitaph/internal/crash"
	"epitaph/internal/fixture"
	"epitaph/internal/inflate"
	"epitaph/internal/object"
)

// FuzzUnwindTables steps by, and lists, whatever tables a damaged library has.
func FuzzUnwindTables(f *testing.F) {
	const source = `void use(char *); int grow(int n) { char *p = (char *)__builtin_alloca(n); use(p); return p[1]; }`
	for _, flags := range [][]string{{"--target=x86_64-linux-android24"}, {"--target=armv7a-linux-androideabi24"}, {"-fno-unwind-tables", "-fno-asynchronous-unwind-tables"}} {
		f.Add(fixture.Read(f, fixture.AndroidLibrary(f, "libgrow.so", source, flags...)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if !Is(data) {
			return
		}
		objects, err := Open(object.Source{Reader: object.InMemory(data), Head: data[:min(len(data), object.HeadSize)], Inflater: inflate.Native})
		if err != nil {
			return
		}
		m := objects[0].(*image)
		callee := object.Callee{Memory: repeating{}}
		callee.Registers.Arch = m.Arch()
		callee.Registers.Set(m.Arch().Roles().SP, 0x7000)
		m.CompareLoaded(callee.Memory, 0)
		for _, function := range slices.Collect(m.UnwindRules) {
			if callee.Address = function.Rows[len(function.Rows)-1].Address; function.End <= callee.Address {
				t.Errorf("a row at %#x is past its function's end", callee.Address)
			}
			_, _ = m.Step(&callee)
		}
	})
}

// repeating is memory in which each byte is its address's lowest.
type repeating struct{}

var _ crash.Memory = repeating{}

func (repeating) ReadAt(p []byte, address uint64) (int, error) {
	for i := range p {
		p[i] = byte(address) + byte(i)
	}
	if address == 0 {
		return 0, io.ErrUnexpectedEOF
	}
	return len(p), nil
}
