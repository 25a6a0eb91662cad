//go:build js && wasm

package main

import (
	"encoding/json"
	"syscall/js"

	"epitaph/internal/message"
	"epitaph/internal/page"
	"epitaph/internal/workspace"
	"epitaph/web"
)

// openShare returns the dialog's form. Exports are made from the page's assets
// and not from its document, so nothing of a bundle that is open comes along.
func (e *engine) openShare(args js.Value) (any, error) {
	var assets web.Assets
	if err := json.Unmarshal([]byte(args.Get("assets").String()), &assets); err != nil {
		return nil, err
	}
	e.dialog = &page.Dialog{
		Workspace: e.workspace,
		Report:    e.screen.Report,
		Choices:   e.screen.Choices(),
		Selected:  e.screen.Selected(),
		Base:      workspace.ExportOptions{Style: assets.Style, Page: assets.Page},
	}
	return e.render(e.dialog.Form(), "")
}

// previewShare makes the export that the form asks for, and returns its preview with its bytes.
func (e *engine) previewShare(args js.Value) (any, error) {
	if e.dialog == nil {
		return nil, message.Key("share.reopen").Say()
	}
	file, err := e.dialog.Make(e.context(), args.Get("form").String())
	if err != nil {
		reason := message.Of(err).In(e.context())
		preview, err := e.render(page.Refusal(reason), reason)
		return map[string]any{"preview": preview}, err
	}
	preview, err := e.render(file.Preview(), file.Summary(e.context()))
	content := js.Global().Get("Uint8Array").New(len(file.Content))
	js.CopyBytesToJS(content, file.Content)
	return map[string]any{"preview": preview, "name": file.Name, "content": content}, err
}
