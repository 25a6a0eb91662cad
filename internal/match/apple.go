package match

import (
	"epitaph/internal/library"
	"epitaph/internal/platform"
)

// bundleFiles returns the files that may be a module which one of Apple's reports knows only by its bundle's id.
func (m *matcher) bundleFiles(g *group) (files []*library.File) {
	if g.Owner != "" || g.Name == "" || !platform.IsApple(g.process.Crash) {
		return nil
	}
	for _, f := range m.files.linked {
		if platform.MayBeBundleOf(g.Name, f.Name) {
			files = append(files, f)
		}
	}
	return files
}
