//go:build js && wasm

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"syscall/js"

	"epitaph/internal/message"
	"epitaph/internal/page"
	"epitaph/internal/workspace"
	"epitaph/web"
)

const reopen = message.Key("share.reopen")

// openShare returns the dialog's frame. Exports are made from the page's assets
// and not from its document, so nothing of a bundle that is open comes along.
func (e *engine) openShare(ctx context.Context, args js.Value) (any, error) {
	var assets web.Assets
	if err := json.Unmarshal([]byte(args.Get("assets").String()), &assets); err != nil {
		return nil, err
	}
	e.dialog = page.NewDialog(&e.screen, workspace.ExportOptions{Style: assets.Style, Page: assets.WritePage})
	return htmlOf(ctx, page.DialogFrame())
}

// shareOptions takes in the control that the user changed, if any, and returns those that apply now.
func (e *engine) shareOptions(ctx context.Context, args js.Value) (any, error) {
	if e.dialog == nil {
		return nil, reopen.Say()
	}
	if changed := args.Get("changed"); changed.Truthy() {
		e.dialog.Set(changed.Get("name").String(), changed.Get("value").String(), changed.Get("checked").Bool())
	}
	return htmlOf(ctx, e.dialog.Options())
}

// previewShare makes the export that the dialog asks for, and returns its preview with its bytes.
func (e *engine) previewShare(ctx context.Context, args js.Value) (any, error) {
	if e.dialog == nil {
		return nil, reopen.Say()
	}
	var content blobParts
	buffered := bufio.NewWriterSize(&content, partSize)
	file, err := e.dialog.Make(ctx, buffered, args.Get("whole").Bool())
	_ = buffered.Flush() // blobParts meets no error
	if err != nil {
		reason := message.Of(err).In(ctx)
		html, err := htmlOf(ctx, page.Refusal(reason))
		return map[string]any{"html": html, "summary": reason}, err
	}
	html, err := htmlOf(ctx, file.Preview())
	return map[string]any{"html": html, "summary": file.Summary(ctx), "name": file.Name, "content": []any(content)}, err
}

const partSize = 1 << 20

// blobParts keeps what is written to it outside the engine's memory.
type blobParts []any

func (b *blobParts) Write(p []byte) (int, error) {
	part := js.Global().Get("Uint8Array").New(len(p))
	*b = append(*b, part)
	return js.CopyBytesToJS(part, p), nil
}
