package library

import (
	"errors"
	"slices"

	"epitaph/internal/object"
)

// unwinders returns the files that may have unwind tables, the binary first: a debug file mostly has none.
func (l *Library) unwinders() (unwinders []object.Unwinder) {
	for _, f := range slices.Concat([]*File{l.binary, l.main}, l.sameBuild) {
		if u, ok := As[object.Unwinder](f); ok && !slices.Contains(unwinders, u) {
			unwinders = append(unwinders, u)
		}
	}
	return unwinders
}

// Step finds a frame's caller by the first of the library's files that has a sound rule for it. It fills in callee.Start.
func (l *Library) Step(callee *object.Callee) (object.Caller, error) {
	callee.Start = l.layout().Start()
	failure := object.ErrNoRule
	for _, u := range l.unwinders() {
		switch caller, err := u.Step(callee); {
		case errors.Is(err, object.ErrBadRule):
			failure = err
		case !errors.Is(err, object.ErrNoRule):
			return caller, err
		}
	}
	return object.Caller{}, failure
}
