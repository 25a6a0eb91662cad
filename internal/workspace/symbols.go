package workspace

import (
	"cmp"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/export"
	"epitaph/internal/library"
	"epitaph/internal/message"
	"epitaph/internal/names"
	"epitaph/internal/platform"
	"epitaph/internal/redact"
)

// Offer is a library that can go in a symbol bundle.
type Offer struct {
	Module string
	// Key tells it from other builds of the module: "arm64/83ccc3e1/libatlas.so".
	Key      string
	Contents crash.Contents
	// InCrash is set if a crash of the report has frames in it.
	InCrash bool

	library *library.Library
}

func (o Offer) names() []string { return []string{o.Module, o.Key, path.Base(o.Key)} }

// Offers lists the libraries at hand that have more than their exported names.
func (w *Workspace) Offers(r *crash.Report) []Offer {
	moduleOf := map[string]string{} // of the files that answered a frame
	for _, l := range r.Libraries {
		for _, file := range l.Files {
			if file.Used && l.Match != crash.Forced {
				moduleOf[file.File] = l.Module
			}
		}
	}
	var offers []Offer
	seen, keys := map[*library.Library]bool{}, map[string]int{}
	for _, file := range w.shelf.Files() {
		if file.IsCompanion() || path.Ext(file.Name) == ".o" { // an object's addresses are not yet those of any module
			continue
		}
		lib := w.shelf.Library(file)
		if seen[lib] || lib.Contents() == crash.HasExports {
			continue
		}
		seen[lib] = true
		main := lib.Files()[0]
		logged, inCrash := moduleOf[main.Name]
		if platform.IsArchive(logged) {
			logged = ""
		}
		offer := Offer{Contents: lib.Contents(), InCrash: inCrash, library: lib}
		// A log may know a library by either name, so the Breakpad text has one and its file the other.
		fileName := cmp.Or(logged, crash.BaseName(main.Name))
		offer.Module = crash.BaseName(cmp.Or(main.ModuleName(), fileName))
		folder := path.Join(string(lib.Arch()), main.ID().Build[:min(8, len(main.ID().Build))])
		if keys[folder+fileName]++; keys[folder+fileName] > 1 {
			folder += fmt.Sprint("-", keys[folder+fileName])
		}
		offer.Key = path.Join(folder, fileName)
		offers = append(offers, offer)
	}
	return offers
}

// packing is one way to pack one library. The dialog asks for the same ones at each tick, so the last are kept.
type packing struct {
	library            *library.Library
	name               string
	lines, withFolders bool
}

func (w *Workspace) packSymbols(r *crash.Report, options ExportOptions) ([]export.Symbols, error) {
	offers := w.Offers(r)
	for _, name := range options.Scope.Modules {
		if !slices.ContainsFunc(offers, func(o Offer) bool { return slices.Contains(o.names(), name) }) {
			return nil, message.ExportNoSuchModule.With(message.Args{message.Module: name, message.Quote: offeredKeys(offers)})
		}
	}
	if len(offers) == 0 {
		return nil, message.ExportNoSymbols.Say()
	}
	offers = slices.DeleteFunc(offers, func(o Offer) bool { return !options.Scope.Covers(o.names()...) })
	if len(offers) == 0 {
		return nil, message.ExportNoneChosen.Say()
	}
	var all []export.Symbols
	packed := map[packing]export.Symbols{}
	for i, offer := range offers {
		how := packing{offer.library, offer.Key + ".sym", !options.Scope.NamesOnly, !options.Redact || options.Keep[redact.Paths]}
		symbols, known := w.packed[how]
		if !known {
			w.meter.begin(message.ProgressPacking.With(message.Args{message.Module: offer.Module}), int64(i), int64(len(offers)))
			var err error
			if symbols, err = export.PackSymbols(how.name, func(w io.Writer) error { return how.write(cancellable{w, options.Cancelled}, offer.Module) }); err != nil {
				return nil, message.ExportSymbolsFailed.With(message.Args{message.Module: offer.Module, message.Cause: err})
			}
		}
		all, packed[how] = append(all, symbols), symbols
	}
	w.packed = packed
	return all, nil
}

// cancellable is a writer that fails once its work is cancelled.
type cancellable struct {
	io.Writer
	cancelled func() error
}

func (c cancellable) Write(p []byte) (int, error) {
	if c.cancelled != nil && c.cancelled() != nil {
		return 0, c.cancelled()
	}
	return c.Writer.Write(p)
}

func offeredKeys(offers []Offer) string {
	keys := make([]string, len(offers))
	for i, offer := range offers {
		keys[i] = offer.Key
	}
	return strings.Join(keys, ", ")
}

func (how packing) write(w io.Writer, module string) error {
	options := library.BreakpadOptions{Lines: how.lines}
	if !how.withFolders {
		options.SourcePath, options.Name = crash.BaseName, names.WithoutFolders
	}
	return how.library.WriteBreakpad(w, module, options)
}
