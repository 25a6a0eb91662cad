package library

import (
	"errors"
	"slices"

	"epitaph/internal/crash"
	"epitaph/internal/object"
)

// each returns the library's files that are a T, the binary first.
func each[T comparable](l *Library) (found []T) {
	for _, f := range slices.Concat([]*File{l.binary, l.main}, l.sameBuild) {
		if capability, ok := As[T](f); ok && !slices.Contains(found, capability) {
			found = append(found, capability)
		}
	}
	return found
}

// Step finds a frame's caller by the first of the library's files that has a sound rule for it. It fills in callee.Start.
func (l *Library) Step(callee *object.Callee) (best object.Caller, failure error) {
	callee.Start, failure = l.layout().Start(), object.ErrNoRule
	for _, u := range each[object.Unwinder](l) {
		switch caller, err := u.Step(callee); {
		case errors.Is(err, object.ErrNoRule):
		case errors.Is(err, object.ErrBadRule):
			if failure != nil {
				failure = err
			}
		case caller.BodyOnly && callee.Exact:
			best, failure = caller, err
		default:
			return caller, err
		}
	}
	return best, failure
}

// CompareLoaded holds the binary against what a dump has of a module that starts at an address.
func (l *Library) CompareLoaded(memory crash.Memory, start uint64) object.Comparison {
	if comparer, ok := As[object.LoadedComparer](l.binary); ok {
		return comparer.CompareLoaded(memory, start-l.layout().Start())
	}
	return object.Comparison{}
}

// unwindRules yields the rules of every file. Of two for one function the first is taken, as in Step.
func (l *Library) unwindRules(yield func(object.FunctionRules) bool) {
	seen := map[object.Range]bool{}
	for _, lister := range each[object.RuleLister](l) {
		for function := range lister.UnwindRules {
			extent := object.Range{Start: function.Rows[0].Address, End: function.End}
			if !seen[extent] && l.InCode(extent.Start) && !yield(function) {
				return
			}
			seen[extent] = true
		}
	}
}
