//go:build js && wasm

package main

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"syscall/js"

	"github.com/a-h/templ"

	"epitaph/internal/crash"
	"epitaph/internal/input/files"
	"epitaph/internal/message"
	"epitaph/internal/page"
	"epitaph/internal/render"
	"epitaph/internal/workspace"
)

// engine holds what was added, and what is on screen.
type engine struct {
	workspace *workspace.Workspace
	screen    page.Screen
	dialog    *page.Dialog
	printer   message.Printer
}

func (e *engine) context() context.Context { return e.printer.Context() }

func (e *engine) update(args js.Value) (any, error) {
	for _, name := range elements(args.Get("removed")) {
		e.workspace.Remove(name.String())
	}
	var drops []workspace.Drop
	for _, drop := range elements(args.Get("added")) {
		drops = append(drops, readDrop(drop))
	}
	e.workspace.Add(drops...)
	var choices crash.Choices
	if err := json.Unmarshal([]byte(args.Get("choices").String()), &choices); err != nil {
		return nil, err
	}
	e.screen.Update(e.workspace.Report(choices), choices)
	return e.render(page.Results(&e.screen), e.screen.Summary(e.context()))
}

// warmUp runs an update in an engine of its own. The browser compiles each function at
// its first call, and this has that done while the user is still picking files.
func warmUp(args js.Value) (any, error) {
	_, err := (&engine{workspace: workspace.New(inflateInBrowser, nil)}).update(args)
	return nil, err
}

func (e *engine) selectCrash(args js.Value) (any, error) {
	e.screen.Select(args.Get("crash").Int())
	return e.render(page.Results(&e.screen), e.screen.Summary(e.context()))
}

func (e *engine) search(args js.Value) (any, error) {
	e.screen.Query = args.Get("query").String()
	return e.render(page.GroupList(&e.screen), e.screen.SearchSummary(e.context()))
}

func (e *engine) crashText(js.Value) (any, error) {
	var text strings.Builder
	err := render.Text(e.context(), &text, e.screen.SelectedReport(), render.TextStyle{})
	return text.String(), err
}

func (e *engine) render(component templ.Component, summary string) (any, error) {
	var html strings.Builder
	err := component.Render(e.context(), &html)
	return map[string]any{"html": html.String(), "summary": summary, "shareable": page.HasAnything(e.screen.Report)}, err
}

func readDrop(value js.Value) workspace.Drop {
	drop := workspace.Drop{Name: value.Get("name").String()}
	for _, file := range elements(value.Get("files")) {
		source := files.Source{Name: file.Get("name").String()}
		if blob := file.Get("blob"); blob.Truthy() {
			source.Size, source.Reader = int64(blob.Get("size").Float()), openBlob(blob)
		} else {
			source.Err = errors.New(file.Get("problem").String())
		}
		drop.Sources = append(drop.Sources, source)
	}
	return drop
}

func elements(array js.Value) []js.Value {
	values := make([]js.Value, array.Length())
	for i := range values {
		values[i] = array.Index(i)
	}
	return values
}
