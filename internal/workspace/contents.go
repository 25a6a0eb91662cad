package workspace

import "epitaph/internal/crash"

// ContentsOf says how much the symbol file of that name can tell, which may take a read. It gives "" for any other name.
func (w *Workspace) ContentsOf(name string) crash.Contents {
	for _, file := range w.shelf.Files() {
		if file.Name == name {
			return file.Contents()
		}
	}
	return ""
}
