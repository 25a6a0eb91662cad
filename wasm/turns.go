//go:build js && wasm

package main

import (
	"context"
	"syscall/js"

	"epitaph/internal/workspace"
)

// nextTurn says which files of a listed folder the page should open next, if any.
func (e *engine) nextTurn(context.Context, js.Value) (any, error) {
	turn, ok := e.screen.Workspace.NextTurn(e.screen.Report)
	if !ok {
		return nil, nil
	}
	indexes := make([]any, len(turn.Files))
	for i, index := range turn.Files {
		indexes[i] = index
	}
	return map[string]any{"folder": turn.Folder, "indexes": indexes, "likely": turn.Likely}, nil
}

// takeTurn reads those files, and returns results if new ones are due.
func (e *engine) takeTurn(ctx context.Context, args js.Value) (any, error) {
	turn := workspace.Turn{Folder: args.Get("folder").String(), Likely: args.Get("likely").Bool()}
	for _, index := range elements(args.Get("indexes")) {
		turn.Files = append(turn.Files, index.Int())
	}
	a := &arrival{name: turn.Folder, cancelled: ctx.Done()}
	isDue := e.screen.Workspace.AddTurn(turn, readSources(args.Get("files"), a), func() bool { return a.wasCut })
	a.cancelled = nil
	if !isDue {
		return nil, nil
	}
	return e.show(ctx, e.screen.Resolve(), args, []any{})
}
