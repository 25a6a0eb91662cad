package ascend

import (
	"slices"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/library"
	"epitaph/internal/message"
	"epitaph/internal/narrow"
	"epitaph/internal/object"
)

// A kernel file has one entry for each tiling key, called <name>_<key>. A mixed kernel has two,
// which end in _mix_aic and _mix_aiv, and the log may name the first whichever core faulted.

var mixSuffixes = map[crash.CoreKind]string{crash.CubeCore: "_mix_aic", crash.VectorCore: "_mix_aiv"}

const (
	// staticSuffix ends the one entry of a kernel that has no tiling keys.
	staticSuffix = "__kernel0"
	// entryAlignment is what the runtime aligns a loaded file to.
	entryAlignment = 0x1000
)

func withoutMix(symbol string) string {
	return strings.TrimSuffix(strings.TrimSuffix(symbol, mixSuffixes[crash.CubeCore]), mixSuffixes[crash.VectorCore])
}

// halfOfMixed returns the entry of a mixed kernel that the frame's core ran, which takes no file to tell, or "".
func halfOfMixed(f *crash.Frame) string {
	if stem := withoutMix(f.Module); stem != f.Module && f.Kernel.Core != "" && f.Basis == crash.EntryRelative {
		return stem + mixSuffixes[f.Kernel.Core]
	}
	return ""
}

// splitEntry takes an entry's symbol apart. The key is empty if it has none.
func splitEntry(symbol string) (stem, key string) {
	symbol = withoutMix(symbol)
	if stem, isStatic := strings.CutSuffix(symbol, staticSuffix); isStatic {
		return stem, ""
	}
	if i := strings.LastIndexByte(symbol, '_'); i > 0 && i+1 < len(symbol) && strings.Trim(symbol[i+1:], "0123456789") == "" {
		return symbol[:i], symbol[i+1:]
	}
	return symbol, ""
}

// isRelated reports whether two names are of one kernel, whatever their tiling keys and cores.
func isRelated(a, b string) bool {
	stemA, _ := splitEntry(a)
	stemB, _ := splitEntry(b)
	return stemA == stemB || stemA == withoutMix(b) || stemB == withoutMix(a)
}

func printedSymbol(f *crash.Frame) crash.Location {
	if n := len(f.Printed); n > 0 && f.Printed[n-1].Offset.Valid {
		return crash.Location{Symbol: f.Printed[n-1].Symbol, Offset: f.Printed[n-1].Offset}
	}
	return crash.Location{}
}

// A candidate is one way to place a frame: a file and, if its address counts from one, an entry.
type candidate struct {
	*library.Library
	file    *library.File
	entry   object.Symbol
	address crash.Addr // the ELF address, which is negative below the file's start
	match   crash.Match
	// refusal is the status to give if the file cannot be the one. why says so, or why it is used.
	refusal crash.Status
	why     message.Message
	doubt   message.Message
}

func (fit *candidate) locations() []crash.Location {
	if fit.address.Negative {
		return nil
	}
	return fit.Lookup([]uint64{fit.address.Value})[0].Locations
}

// merit puts lines first, and then being sure.
func (fit *candidate) merit() (merit int) {
	if fit.Contents() == crash.HasLines {
		merit += 2
	}
	if fit.match == crash.ByEvidence {
		merit++
	}
	return merit
}

// sharesCodeWith reports whether both put the pc at one offset in functions of one name and size.
func (fit *candidate) sharesCodeWith(other *candidate) bool {
	function := func(fit *candidate) object.Symbol {
		var symbol object.Symbol
		if !fit.address.Negative {
			symbol = fit.SymbolsAt([]uint64{fit.address.Value})[0]
		}
		if symbol.Name == "" {
			return object.Symbol{Name: fit.entry.Name, Size: fit.entry.Size}
		}
		return object.Symbol{Name: symbol.Name, Address: fit.address.Value - symbol.Address, Size: symbol.Size}
	}
	return function(fit) == function(other)
}

func (fit *candidate) disagreesWith(other *candidate) bool {
	if fit == other || !fit.sharesCodeWith(other) {
		return fit != other
	}
	if fit.Contents() != crash.HasLines || other.Contents() != crash.HasLines {
		return false
	}
	return !slices.EqualFunc(fit.locations(), other.locations(), func(a, b crash.Location) bool {
		return a.Line == b.Line && crash.BaseName(a.File) == crash.BaseName(b.File)
	})
}

// A search is what the log and the user say of one frame's kernel.
type search struct {
	frame       *crash.Frame
	chosenEntry string
	forced      bool // the user chose the file
}

// name returns the kernel's symbol, or "" if the log gives none, or only a node of the model's graph.
func (s search) name() string {
	name := s.frame.Module
	if name == "" || '0' <= name[0] && name[0] <= '9' || strings.ContainsAny(name, "-/:.()") {
		return ""
	}
	return name
}

// fitsIn returns the ways to place the frame in a file, or one refusal.
func (s search) fitsIn(file *library.File, lib *library.Library) []*candidate {
	fit := &candidate{Library: lib, file: file}
	printed, dumped := printedSymbol(s.frame), s.frame.Kernel.Dumped
	if !dumped.Valid && s.frame.Basis == crash.FileRelative {
		dumped = s.frame.Address
	}
	var fits []*candidate
	switch {
	case len(lib.Functions()) == 0:
		fit.refusal, fit.why = crash.Outside, lib.WhyNoFunctions()
		if damage := file.Damage(); !damage.IsZero() {
			fit.refusal, fit.why = crash.Unreadable, damage
		}
	case printed.Symbol != "" && s.placeBySymbol(fit, printed, dumped):
	case dumped.Valid && (s.forced || s.name() == "" || len(s.entriesIn(lib)) > 0):
		fit.address = dumped
		s.vouchByName(fit, s.name())
	default:
		fits = s.placeByEntry(fit)
	}
	if fits == nil {
		fits = []*candidate{fit}
	}
	for _, fit := range fits {
		if s.forced && fit.refusal == "" {
			fit.match, fit.why = crash.Forced, message.UsedByChoice.Say()
		}
	}
	return fits
}

// placeBySymbol follows the runtime's own "symbol=S+0xN". It returns false if the user insists on a file that lacks S.
func (s search) placeBySymbol(fit *candidate, printed crash.Location, dumped crash.Addr) bool {
	symbols := slices.DeleteFunc(slices.Clone(fit.Functions()), func(f object.Symbol) bool {
		return f.Name != printed.Symbol || f.Size > 0 && printed.Offset.Value >= f.Size
	})
	args := message.Args{message.Function: printed.Symbol, message.Offset: printed.Offset, message.File: fit.file.Name}
	if len(symbols) == 0 {
		if !s.forced || !s.frame.Address.Valid {
			fit.refusal, fit.why = crash.Mismatch, message.KernelLacksSymbol.With(args)
		}
		return fit.refusal != ""
	}
	symbol := narrow.To(symbols, func(f object.Symbol) bool { return crash.At(f.Address+printed.Offset.Value) == dumped })[0]
	fit.address = crash.At(symbol.Address + printed.Offset.Value)
	args = message.Args{message.Function: printed.Symbol}
	fit.match, fit.why = crash.ByName, message.KernelByName.With(args)
	switch {
	case fit.address == dumped && symbol.Address != 0: // every build has its first function at 0
		fit.match, fit.why = crash.ByEvidence, message.KernelBySymbol.With(args)
	case fit.address != dumped && dumped.Valid && dumped != printed.Offset && dumped != s.fromEntry() && len(fit.Layout().Segments) > 0:
		fit.doubt = message.KernelSymbolMoved.With(message.Args{message.Function: printed.Symbol, message.Offset: dumped, message.OtherOffset: fit.address})
	}
	return true
}

// fromEntry returns the offset to look up, if the frame's address counts from the entry.
func (s search) fromEntry() crash.Addr {
	if s.frame.Basis != crash.EntryRelative {
		return crash.Addr{}
	}
	return s.frame.Stop()
}

// placeByEntry returns a fit for each entry that may have run. With none, it makes base a refusal.
func (s search) placeByEntry(base *candidate) (fits []*candidate) {
	entries, offset := s.entriesIn(base.Library), s.fromEntry()
	if len(entries) == 0 || !offset.Valid {
		base.refusal, base.why = crash.Mismatch, s.whyNoEntry(base)
		if s.chosenEntry != "" {
			base.refusal = crash.Ambiguous
		}
		return nil
	}
	// An unlinked file's addresses are not those that it was loaded with.
	bits := s.frame.Kernel.EntryBits
	checkable := bits.Valid && len(base.Layout().Segments) > 0
	agrees := func(entry object.Symbol) bool { return checkable && entry.Address%entryAlignment == bits.Value }
	for _, entry := range narrow.To(entries, agrees) {
		fit := *base
		if fit.entry, fit.address = entry, crash.At(entry.Address+offset.Value); offset.Negative {
			fit.address = crash.Between(offset.Value, entry.Address)
		}
		args := message.Args{message.Function: entry.Name}
		s.vouchByName(&fit, entry.Name)
		switch {
		case s.chosenEntry != "":
			fit.match, fit.why = crash.Forced, message.KernelEntryChosen.With(args)
		case agrees(entry) && bits.Value != 0 && isRelated(entry.Name, s.name()): // many entries start a page
			fit.match, fit.why = crash.ByEvidence, message.KernelByEntryBits.With(args)
		}
		if checkable && !agrees(entry) {
			fit.doubt = message.KernelEntryMoved.With(message.Args{message.Function: entry.Name, message.Offset: bits, message.OtherOffset: crash.At(entry.Address)})
		}
		fits = append(fits, &fit)
	}
	return fits
}

func (s search) vouchByName(fit *candidate, entry string) {
	why := message.KernelByFileName
	switch {
	case s.name() == "":
		why = message.KernelOnlyOne
	case slices.ContainsFunc(fit.Functions(), s.isOwn):
		why = message.KernelByName
	}
	fit.match, fit.why = crash.ByName, why.With(message.Args{message.Function: entry})
}

func (s search) isOwn(f object.Symbol) bool {
	return s.name() != "" && isRelated(f.Name, s.name())
}

// entriesIn returns the functions that may be the entry, by their names and the kind of core.
func (s search) entriesIn(lib *library.Library) []object.Symbol {
	kind := s.frame.Kernel.Core
	where := func(good func(object.Symbol) bool) []object.Symbol {
		return slices.DeleteFunc(slices.Clone(lib.Functions()), func(f object.Symbol) bool {
			return !good(f) || kind != "" && f.Name != withoutMix(f.Name) && !strings.HasSuffix(f.Name, mixSuffixes[kind])
		})
	}
	named := func(name string) []object.Symbol {
		return where(func(f object.Symbol) bool { return withoutMix(f.Name) == withoutMix(name) })
	}
	if s.chosenEntry != "" {
		// One choice serves both halves of a mixed kernel.
		return named(s.chosenEntry)
	}
	name := s.name()
	if entries := named(name); len(entries) > 0 {
		return entries
	}
	stem, key := splitEntry(name)
	entries := where(func(f object.Symbol) bool {
		ownStem, ownKey := splitEntry(f.Name)
		if ownStem == withoutMix(name) || ownStem == stem && key == "" { // the log's name has no key
			return ownKey == "" || s.frame.Kernel.TilingKey == "" || ownKey == s.frame.Kernel.TilingKey
		}
		return ownStem == stem && ownKey == ""
	})
	if len(entries) == 0 && (s.forced || !slices.ContainsFunc(lib.Functions(), s.isOwn)) {
		return where(func(object.Symbol) bool { return true })
	}
	return entries
}

// alternativesIn lists what could be chosen in place of the chosen entry.
func (s search) alternativesIn(lib *library.Library) (names []string) {
	s.chosenEntry = ""
	entries := s.entriesIn(lib)
	for _, entry := range entries[:min(len(entries), maxListedEntries)] {
		names = append(names, entry.Name)
	}
	return names
}

func (s search) whyNoEntry(fit *candidate) message.Message {
	args := message.Args{message.Function: s.chosenEntry, message.Term: s.frame.Kernel.Core.Word(), message.File: fit.file.Name, message.Module: s.name()}
	if s.chosenEntry != "" {
		return message.KernelNoSuchEntry.With(args)
	}
	args[message.Function] = narrow.To(fit.Functions(), s.isOwn)[0].Name
	return message.KernelLacksEntry.With(args)
}
