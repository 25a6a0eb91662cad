//go:build js && wasm

// Command wasm is the engine inside the page's worker (web/src/worker.ts).
package main

import (
	"context"
	"fmt"
	"syscall/js"

	"epitaph/internal/message"
	"epitaph/internal/workspace"
)

// host is what the worker offers the engine.
var host = js.Global().Get("host")

var printer = message.Printer{ForPage: true}

func main() {
	paceCollections()
	e := newEngine(reportProgress)
	// The worker makes one call at a time. web/src/protocol.ts has their types.
	calls := map[string]func(ctx context.Context, args js.Value) (any, error){
		"update":       e.update,
		"nextTurn":     e.nextTurn,
		"takeTurn":     e.takeTurn,
		"warmUp":       warmUp,
		"language":     e.setLanguage,
		"choose":       e.choose,
		"select":       e.selectCrash,
		"search":       e.search,
		"part":         e.part,
		"crashText":    e.crashText,
		"openShare":    e.openShare,
		"shareOptions": e.shareOptions,
		"previewShare": e.previewShare,
	}
	host.Call("ready", js.FuncOf(func(_ js.Value, args []js.Value) any {
		return async(func() (any, error) {
			call, ok := calls[args[0].String()]
			if !ok {
				return nil, fmt.Errorf("the engine has no call %s", args[0])
			}
			ctx, release := contextOf(printer.Context(), args[2])
			defer release()
			return call(ctx, args[1])
		})
	}))
	select {}
}

func reportProgress(p workspace.Progress) {
	host.Call("progress", map[string]any{"text": printer.Text(p.Step), "done": p.Done, "total": p.Total})
}
