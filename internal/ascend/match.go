package ascend

import (
	"cmp"
	"slices"
	"strings"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/library"
	"epitaph/internal/message"
	"epitaph/internal/narrow"
	"epitaph/internal/object"
	"epitaph/internal/platform"
)

// matcher finds the file of an Ascend kernel.
type matcher struct {
	shelf   *library.Shelf
	choices crash.Choices
	kernels []*library.File // with those embedded in host libraries; found when first needed
	decided map[query]*decision
	holders map[string][]*library.File
}

// query is all that a match depends on. Most cores of a fault share one.
type query struct {
	module  string
	hints   crash.KernelHints
	address crash.Addr
	basis   crash.Basis
	printed crash.Location
}

func (s *matcher) all() []*library.File {
	if s.kernels != nil {
		return s.kernels
	}
	files := s.shelf.Files()
	embedded := make([][]*library.File, len(files))
	library.Concurrently(files, func(i int, f *library.File) {
		switch f.Arch() {
		case arch.Ascend:
			embedded[i] = []*library.File{f}
		case arch.ARM64, arch.X8664:
			embedded[i] = f.Embedded()
		}
	})
	s.kernels = append([]*library.File{}, slices.Concat(embedded...)...)
	return s.kernels
}

// chosenAs returns the kernels that a user's name for a file means: itself, or those that it embeds.
func (s *matcher) chosenAs(name string) (kernels []*library.File) {
	if name == "" {
		return nil
	}
	for _, f := range library.Named(slices.Concat(s.shelf.Files(), s.all()), name) {
		if f.Arch() != arch.Ascend {
			kernels = append(kernels, f.Embedded()...)
		} else if !slices.Contains(kernels, f) {
			kernels = append(kernels, f)
		}
	}
	return kernels
}

func (s *matcher) match(f *crash.Frame) *decision {
	asked := query{f.Module, f.Kernel, f.Address, f.Basis, printedSymbol(f)}
	if s.decided[asked] == nil {
		k := &decision{frame: f}
		k.Key = cmp.Or(f.Module, Unnamed)
		s.decide(k)
		s.decided[asked] = k
	}
	return s.decided[asked]
}

func (s *matcher) decide(k *decision) {
	f := k.frame
	if !f.Address.Valid && printedSymbol(f).Symbol == "" {
		k.fail(crash.Missing, message.KernelNoPC.Say())
		return
	}
	want := search{frame: f, chosenEntry: s.choices.Entries[k.Key]}
	files := s.chosenAs(s.choices.Files[k.Key])
	if want.forced = len(files) > 0; !want.forced {
		files = s.filesFor(want)
	} else if len(files) > 1 { // a host library's
		files = narrow.To(files, func(f *library.File) bool { return slices.ContainsFunc(s.shelf.Library(f).Functions(), want.isOwn) })
	}
	var fits, refused []*candidate
	for _, file := range files {
		for _, fit := range want.fitsIn(file, s.shelf.Library(file)) {
			if fit.refusal != "" {
				refused = append(refused, fit)
			} else {
				fits = append(fits, fit)
			}
		}
	}
	switch {
	case len(fits) > 0:
		k.choose(fits, want)
	case len(refused) > 0:
		k.fail(refused[0].refusal, refused[0].why)
		if k.Status == crash.Ambiguous {
			k.Entries = want.alternativesIn(refused[0].Library)
		}
	default:
		s.explainMissing(k)
	}
	for _, fit := range refused {
		k.note(fit, false, fit.why)
	}
}

// filesFor returns the files that may hold the kernel: all of them, if the log names none.
func (s *matcher) filesFor(want search) []*library.File {
	name := want.name()
	if name == "" {
		return s.all()
	}
	if files, known := s.holders[name]; known {
		return files
	}
	holding := func(files []*library.File) []*library.File {
		found := make([]*library.File, len(files))
		library.Concurrently(files, func(i int, f *library.File) {
			if isNamedAfter(f, name) || slices.ContainsFunc(s.shelf.Library(f).Functions(), func(f object.Symbol) bool { return isRelated(f.Name, name) }) {
				found[i] = f
			}
		})
		return slices.DeleteFunc(found, func(f *library.File) bool { return f == nil })
	}
	// CANN installs thousands of kernels, each named after its entries.
	files := s.all()
	if len(files) > maxKernelsRead {
		if named := slices.DeleteFunc(slices.Clone(files), func(f *library.File) bool { return !isNamedAfter(f, name) }); len(named) > 0 {
			files = named
		}
	}
	s.holders[name] = holding(files)
	return s.holders[name]
}

func (s *matcher) explainMissing(k *decision) {
	args := message.Args{message.Module: k.frame.Module, message.Path: k.frame.Path}
	for _, file := range s.all()[:min(len(s.all()), fewFiles)] {
		fit := &candidate{file: file, Library: s.shelf.Library(file)}
		if len(fit.Functions()) > 0 {
			k.note(fit, false, message.KernelUnrelated.Say())
			continue
		}
		// With no symbols it cannot be told from the right file, and the user should hear why.
		k.note(fit, false, fit.WhyNoFunctions())
		if len(s.all()) == 1 {
			k.fail(crash.Outside, fit.WhyNoFunctions())
			return
		}
	}
	switch {
	case k.frame.Path != "":
		k.fail(crash.Missing, message.KernelSaved.With(args))
	case len(s.all()) > 0:
		k.fail(crash.Missing, message.KernelNotAmong.With(args))
	default:
		k.fail(crash.Missing, message.KernelMissing.With(args))
	}
}

// choose accepts the best of the fits, unless others that are as likely disagree with it.
func (k *decision) choose(all []*candidate, want search) {
	fits := all
	if want.name() != "" { // among unrelated kernels, some would pass these by chance
		fits = narrow.To(fits, func(fit *candidate) bool { return fit.doubt.IsZero() })
		// The runtime saved the very file that faulted, but a copy of that build may have its lines.
		if saved := narrow.To(fits, func(fit *candidate) bool { return isSavedKernel(fit.file) }); len(saved) < len(fits) {
			fits = narrow.To(fits, func(fit *candidate) bool { return slices.ContainsFunc(saved, fit.sharesCodeWith) })
		}
	}
	best := slices.MaxFunc(fits, func(a, b *candidate) int { return cmp.Compare(a.merit(), b.merit()) })
	for _, fit := range fits {
		if len(k.Entries) < maxListedEntries && fit.entry.Name != "" && !slices.Contains(k.Entries, fit.entry.Name) {
			k.Entries = append(k.Entries, fit.entry.Name)
		}
	}
	if len(k.Entries) == 1 {
		k.Entries = nil
	}
	if want.chosenEntry != "" { // so that the user can think again
		k.Entries = want.alternativesIn(best.Library)
	}
	if len(fits) > maxListedFiles || slices.ContainsFunc(fits, best.disagreesWith) {
		k.leaveToUser(fits)
		return
	}
	k.accept(best)
	for _, fit := range all {
		why := message.FitsLessWell
		if slices.Contains(fits, fit) {
			why = message.Poorer
			if fit.Contents() == best.Contents() {
				why = message.SameAnswers
			}
		}
		k.note(fit, false, why.Say())
	}
}

func (k *decision) leaveToUser(fits []*candidate) {
	files := map[*library.File]bool{}
	for _, fit := range fits {
		files[fit.file] = true
		k.note(fit, false, message.OneOfSeveral.Say())
	}
	// Copies of one file, such as a dump's .o and _host.o, leave only the entry to choose.
	if perFile := len(fits) / len(files); perFile > 1 && len(k.Entries) == min(perFile, maxListedEntries) {
		k.fail(crash.Ambiguous, message.KernelSeveralEntry.With(message.Args{message.Count: perFile, message.File: fits[0].file.Name, message.Module: k.Key}))
	} else {
		k.fail(crash.Ambiguous, message.KernelSeveralFiles.With(message.Args{message.Count: len(files), message.Module: k.Key}))
	}
}

const savedSuffix = "_host.o"

func isSavedKernel(f *library.File) bool {
	return strings.HasSuffix(platform.TrimExtensions(f.Name), savedSuffix)
}

// isNamedAfter reports whether a file is called <kernel>_host.o, or <kernel without its tiling key>.o.
func isNamedAfter(f *library.File, kernel string) bool {
	name := platform.TrimExtensions(crash.BaseName(f.Name))
	return isRelated(strings.TrimSuffix(strings.TrimSuffix(name, savedSuffix), ".o"), kernel)
}
