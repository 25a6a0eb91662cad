// Package ascend is what is particular to the faults of Ascend NPUs. They have no ids, load
// addresses or callers, so it finds each kernel's file and entry, and says what went wrong.
package ascend

import (
	"maps"
	"slices"

	"epitaph/internal/arch"
	"epitaph/internal/crash"
	"epitaph/internal/library"
	"epitaph/internal/message"
)

// Unnamed is the key, in Libraries and Choices, of a kernel that the log does not name.
const Unnamed = "kernel"

const (
	// Among up to maxKernelsRead kernels, the symbols of each are read. Among more, a file's name decides if it can.
	maxKernelsRead = 256
	// maxListedEntries is how many entries of a kernel are offered to choose among, and maxListedFiles how many files.
	maxListedEntries, maxListedFiles = 1024, 50
	// fewFiles is how many unrelated kernels are listed as such.
	fewFiles = 8
)

// A decision is what was decided for the frames that the log says the same of.
type decision struct {
	crash.Binding
	frame    *crash.Frame // the first of them
	accepted *candidate
	noted    []*library.File
}

// Result is what Match found, and what it leaves to the matching of other crashes.
type Result struct {
	Accepted library.Accepted
	Problems []message.Message
	Crashes  []*crash.Crash
	Choices  crash.Choices
}

// Match does for the Ascend faults among the crashes what locate and match do for others.
func Match(crashes []*crash.Crash, shelf *library.Shelf, choices crash.Choices) Result {
	s := &matcher{shelf: shelf, choices: choices, decided: map[query]*decision{}, holders: map[string][]*library.File{}}
	result, keys := Result{Accepted: library.Accepted{}, Choices: choices}, map[string]bool{}
	for _, c := range crashes {
		if c.ABI != arch.Ascend {
			result.Crashes = append(result.Crashes, c)
			continue
		}
		modules := map[*decision]*crash.Module{}
		for f := range c.Frames {
			k := s.match(f)
			if modules[k] == nil {
				modules[k], keys[k.Key] = &crash.Module{Name: f.Module, Binding: k.Binding}, true
				c.Modules = append(c.Modules, modules[k])
			}
			f.Fit = k.fit(modules[k])
			if k.accepted != nil {
				result.Accepted[modules[k]] = k.accepted.Library
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(choices.Entries)) {
		if !keys[key] {
			result.Problems = append(result.Problems, message.ChosenModuleAbsent.With(message.Args{message.Module: key}))
		}
	}
	result.Choices.Files = maps.Clone(choices.Files)
	maps.DeleteFunc(result.Choices.Files, func(key, file string) bool { return keys[key] && len(s.chosenAs(file)) > 0 })
	return result
}

func (k *decision) fail(status crash.Status, reason message.Message) {
	k.Status, k.Reason = status, reason
}

func (k *decision) note(fit *candidate, used bool, why message.Message) {
	if len(k.noted) < maxListedFiles && !slices.Contains(k.noted, fit.file) {
		k.noted, k.Files = append(k.noted, fit.file), append(k.Files, fit.file.Candidate(used, fit.Contents(), why))
	}
}

func (k *decision) accept(best *candidate) {
	k.accepted, k.Match, k.Caveat = best, best.match, best.doubt
	if best.match != crash.ByEvidence {
		k.Caveat = k.Caveat.Or(best.why)
	}
	k.note(best, true, best.why)
}

func (k *decision) fit(module *crash.Module) *crash.Fit {
	best := k.accepted
	if best == nil {
		return &crash.Fit{Module: module, Entry: halfOfMixed(k.frame), Status: k.Status, Reason: k.Reason}
	}
	fit := &crash.Fit{Module: module, Address: best.address, Role: crash.Exact, Entry: best.entry.Name, Reason: best.doubt}
	if len(best.locations()) == 0 && best.file.Damage().IsZero() {
		fit.Status, fit.Reason = crash.Outside, notCovered(best.Library, best.address)
	}
	return fit
}
