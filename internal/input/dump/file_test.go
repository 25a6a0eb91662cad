package dump

import (
	"io"
	"testing"

	"epitaph/internal/message"
)

// numbered is a file in which each chunk starts with its number, plus one.
type numbered struct{}

func (numbered) ReadAt(p []byte, offset int64) (int, error) {
	clear(p)
	p[0] = byte(offset/chunkSize%255) + 1
	return len(p), nil
}

func TestAPackedFileKeepsWhatIsAskedFor(t *testing.T) {
	const size, stack, notes = maxUnasked + 64*chunkSize, maxUnasked + 8*chunkSize, maxUnasked + 63*chunkSize
	passes := 0
	file := Packed(func() (io.Reader, error) {
		passes++
		return io.NewSectionReader(numbered{}, 0, size), nil
	})
	// gdb writes the notes, which say where the stacks are, last.
	file.Keep(Part{notes, 1})
	file.Keep(Part{stack, 1})
	if file.Size() != size || passes != 2 || file.Shortfall().Key != message.DumpPartlyKept {
		t.Errorf("%d bytes in %d passes: %v", file.Size(), passes, file.Shortfall())
	}
	for _, offset := range []uint64{0, stack, notes} {
		if got := Read(file, Part{offset, 1}); got.Uint(0, 1) != offset/chunkSize%255+1 {
			t.Errorf("%#x has %v", offset, got)
		}
	}
	if got := Read(file, Part{stack + chunkSize, 1}); len(got) > 0 {
		t.Errorf("a part that was dropped reads as %v", got)
	}
}
