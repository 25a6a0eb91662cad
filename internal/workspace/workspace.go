// Package workspace holds what has been dropped so far, and runs the pipeline
// over it. It is the only door for both front ends.
package workspace

import (
	"path/filepath"
	"slices"
	"sync/atomic"

	"epitaph/internal/export"
	"epitaph/internal/inflate"
	"epitaph/internal/input/files"
	"epitaph/internal/library"
)

// Workspace reads each file once, and keeps libraries open and indexed from one Report to the next.
// It is not safe for concurrent use.
type Workspace struct {
	// System, if set, is searched for the builds that crashes name.
	System *System
	// MemoryLimit, if set, is how many bytes of crashes are kept. Resolving them takes as much again, twice.
	MemoryLimit int64

	inflater inflate.Inflater
	meter    meter
	inputs   []*input
	held     atomic.Int64 // by the inputs' crashes
	shelf    library.Shelf
	packed   map[packing]export.Symbols
}

// Drop is one file or folder that the user gave.
type Drop struct {
	Name    string
	Sources []files.Source
	// SymbolsOnly keeps the drop's text files from being read as logs.
	SymbolsOnly bool

	path string // on disk
}

// New returns an empty workspace. progress may be nil.
func New(inflater inflate.Inflater, progress func(Progress)) *Workspace {
	return &Workspace{inflater: inflater, meter: meter{report: progress}}
}

// FromPath returns the file or folder at path.
func FromPath(path string) Drop {
	return Drop{Name: filepath.ToSlash(filepath.Clean(path)), Sources: files.Walk(path), path: path}
}

// SymbolsAt is FromPath for what holds no logs.
func SymbolsAt(path string) Drop {
	drop := FromPath(path)
	drop.SymbolsOnly = true
	return drop
}

// Add reads the drops' logs and identifies their symbol files. What cannot be
// read is listed with its cause in the Report's Inputs.
func (w *Workspace) Add(drops ...Drop) {
	added := w.list(drops)
	w.readAll(added)
	unpacked := w.unpack(added)
	w.readAll(unpacked)
	for _, in := range unpacked {
		for _, file := range in.symbols {
			file.FromBundle = true
		}
	}
	w.inputs = slices.Concat(w.inputs, added, unpacked)
	w.restock()
}

// Remove forgets the drop of that name.
func (w *Workspace) Remove(name string) {
	w.inputs = slices.DeleteFunc(w.inputs, func(in *input) bool { return in.drop.Name == name })
	w.refill()
	w.restock()
}

func (w *Workspace) restock() {
	var symbols []*library.File
	for _, in := range w.inputs {
		symbols = append(symbols, in.symbols...)
	}
	w.shelf.Set(symbols)
}
