// Package workspace holds what has been dropped so far, and runs the pipeline
// over it. It is the only door for both front ends.
package workspace

import (
	"path/filepath"
	"slices"
	"sync/atomic"

	"epitaph/internal/crash"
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

	drops    int // how many were ever added
	listings []*listing
	// clues are those that the report cluesFor wants.
	clues    []string
	cluesFor *crash.Report
}

// Drop is one file or folder that the user gave.
type Drop struct {
	Name    string
	Sources []files.Source
	// Listed, in place of Sources, names a folder's files that are to be read in turns. See NextTurn.
	Listed []string
	// SymbolsOnly keeps the drop's text files from being read as logs.
	SymbolsOnly bool

	path   string // on disk
	number int    // in the order of adding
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
	w.inputs = append(w.inputs, w.readWithBundled(w.list(drops))...)
	w.restock()
}

// readWithBundled reads inputs, and returns them with the symbol files that they bundle.
func (w *Workspace) readWithBundled(added []*input) []*input {
	w.readAll(added)
	unpacked := w.unpack(added)
	w.readAll(unpacked)
	for _, in := range unpacked {
		for _, file := range in.symbols {
			file.FromBundle = true
		}
	}
	return append(added, unpacked...)
}

// Remove forgets the drop of that name.
func (w *Workspace) Remove(name string) {
	w.inputs = slices.DeleteFunc(w.inputs, func(in *input) bool { return in.drop.Name == name })
	w.listings = slices.DeleteFunc(w.listings, func(l *listing) bool { return l.drop.Name == name })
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
