//go:build js && wasm

// Command wasm is the engine inside the page's worker (web/src/worker.ts).
package main

import (
	"fmt"
	"syscall/js"

	"epitaph/internal/workspace"
)

// host is what the worker offers the engine.
var host = js.Global().Get("host")

func main() {
	delayFirstCollection()
	e := &engine{}
	e.workspace = workspace.New(inflateInBrowser, e.reportProgress)
	// The worker makes one call at a time. web/src/protocol.ts has their types.
	calls := map[string]func(args js.Value) (any, error){
		"update":       e.update,
		"warmUp":       warmUp,
		"select":       e.selectCrash,
		"search":       e.search,
		"crashText":    e.crashText,
		"openShare":    e.openShare,
		"previewShare": e.previewShare,
	}
	host.Call("ready", js.FuncOf(func(_ js.Value, args []js.Value) any {
		return async(func() (any, error) {
			call, ok := calls[args[0].String()]
			if !ok {
				return nil, fmt.Errorf("the engine has no call %s", args[0])
			}
			return call(args[1])
		})
	}))
	select {}
}

func (e *engine) reportProgress(p workspace.Progress) {
	host.Call("progress", map[string]any{"text": e.printer.Text(p.Step), "done": p.Done, "total": p.Total})
}
