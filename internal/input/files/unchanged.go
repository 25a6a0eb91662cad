package files

import "os"

// Unchanged reports whether two walks met the same file, as it was.
func Unchanged(before, now Source) bool {
	a, wasFile := before.Reader.(diskFile)
	b, isFile := now.Reader.(diskFile)
	return before.Name == now.Name && wasFile == isFile &&
		(!isFile || os.SameFile(a.listed, b.listed) && a.listed.Size() == b.listed.Size() && a.listed.ModTime().Equal(b.listed.ModTime()))
}
