package library

import "epitaph/internal/crash"

// Accepted holds the library that was accepted for each module.
type Accepted map[*crash.Module]*Library

// Of returns the library that a frame has a place in, or nil.
func (a Accepted) Of(f *crash.Frame) *Library {
	if f.Fit == nil || f.Fit.Status != "" {
		return nil
	}
	return a[f.Fit.Module]
}
