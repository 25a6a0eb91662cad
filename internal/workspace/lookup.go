package workspace

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"epitaph/internal/arch"
	"epitaph/internal/library"
	"epitaph/internal/message"
)

// Library opens the module at a path for plain lookups, with the debug files beside it and those
// that this machine has for its build id. abi picks among the modules of a universal binary.
func (w *Workspace) Library(path string, abi arch.Arch) (*library.Library, error) {
	own := SymbolsAt(path)
	w.Add(own)
	at := slices.IndexFunc(w.inputs, func(in *input) bool { return in.drop.Name == own.Name && len(in.symbols) > 0 })
	if at < 0 {
		at = slices.IndexFunc(w.inputs, func(in *input) bool { return in.drop.Name == own.Name })
		return nil, explain(own.Name, w.inputs[max(at, 0)].problem.Or(message.NotSymbolFile.Say()))
	}
	symbols := w.inputs[at].symbols
	file := symbols[max(0, slices.IndexFunc(symbols, func(f *library.File) bool { return f.Arch() == abi }))]

	stem := path[:len(path)-len(filepath.Ext(path))]
	for _, name := range []string{path + ".debug", stem + ".debug", path + ".dwp", path + ".dSYM", stem + ".pdb"} {
		if _, err := os.Stat(name); err == nil {
			w.Add(SymbolsAt(name))
		}
	}
	if w.System != nil && !file.ID().IsZero() {
		absolute, _ := filepath.Abs(path)
		(&search{Workspace: w}).complete(cmp.Or(absolute, path), file.ID())
	}
	return w.shelf.Library(file), nil
}
