package workspace

import (
	"io/fs"
	"os"
	"slices"

	"epitaph/internal/input/files"
)

// Refresh reads again each file and folder on disk that has changed since it was added, and reports whether there was one.
func (w *Workspace) Refresh() bool {
	seen := map[*Drop]bool{}
	var changed []Drop
	for _, in := range w.inputs {
		before := in.drop
		if before.path == "" || seen[before] {
			continue
		}
		seen[before] = true
		if info, err := os.Stat(before.path); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			continue // a pipe has been read to its end
		}
		now := *before
		if now.Sources = files.Walk(now.path); !slices.EqualFunc(before.Sources, now.Sources, files.Unchanged) {
			changed = append(changed, now)
		}
	}
	for _, drop := range changed {
		w.Remove(drop.Name)
	}
	if len(changed) > 0 {
		w.Add(changed...)
	}
	return len(changed) > 0
}

// Needs reports whether writing to a file would destroy an input: one that the user named, or one in
// a folder that is a log, a source or has symbols. An earlier result may lie among those, and be replaced.
func (w *Workspace) Needs(file fs.FileInfo) bool {
	return slices.ContainsFunc(w.inputs, func(in *input) bool {
		matters := in.given() || len(in.crashes)+len(in.symbols) > 0 || in.isSource() || in.file.Kind == files.Archive
		if !matters || in.drop.path == "" || in.file.Parent != nil || in.file.Size != file.Size() {
			return false
		}
		info, err := os.Stat(in.file.Name)
		return err == nil && os.SameFile(info, file)
	})
}

// HasLog reports whether the user named a text, whether or not it holds a crash.
func (w *Workspace) HasLog() bool {
	return slices.ContainsFunc(w.inputs, func(in *input) bool {
		return len(in.crashes)+len(in.reported) > 0 || in.given() && in.mayBeLog()
	})
}
