package files

import (
	"io"

	"epitaph/internal/inflate"
)

// Unpacker returns what starts inflating a compressed dump, or nil if the file is not compressed. A core is
// mostly zeros, and passes the limits on other files with ease. Its reader keeps little, and has limits of its own.
func (f *File) Unpacker() func() (io.Reader, error) {
	c, ok := f.content.(*compressed)
	if !ok {
		return nil
	}
	return func() (io.Reader, error) { return inflate.Stream(c.format, c.packed.stream(streamBuffer)) }
}
