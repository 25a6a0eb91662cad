//go:build js && wasm

package main

import (
	"context"
	"syscall/js"
)

// contextOf returns a context that ends when an AbortSignal is aborted, and a function to call once it is not needed.
func contextOf(parent context.Context, signal js.Value) (context.Context, func()) {
	ctx, cancel := context.WithCancel(parent)
	if signal.Get("aborted").Bool() {
		cancel()
	}
	listener := js.FuncOf(func(js.Value, []js.Value) any { cancel(); return nil })
	signal.Set("onabort", listener)
	return ctx, func() {
		signal.Set("onabort", js.Null())
		listener.Release()
		cancel()
	}
}

// arrival is a drop during the call that adds it. Cancelling that call fails the drop's reads, which
// ends the work on it wherever that is. What was added earlier reads on, so its indexes stay sound.
type arrival struct {
	name      string
	cancelled <-chan struct{} // nil once the call is over
	wasCut    bool
}

// isCancelled is asked by a read, which then fails.
func (a *arrival) isCancelled() bool {
	select {
	case <-a.cancelled:
		a.wasCut = true
	default:
	}
	return a.wasCut
}
