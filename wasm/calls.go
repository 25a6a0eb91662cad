//go:build js && wasm

package main

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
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
	screen page.Screen
	dialog *page.Dialog
}

func newEngine(progress func(workspace.Progress)) *engine {
	w := workspace.New(inflateInBrowser, progress)
	w.MemoryLimit = maxCrashMemory
	return &engine{screen: page.Screen{Workspace: w}}
}

// update removes and adds drops. If it is cancelled, it leaves out those that it had not finished with, and names them.
func (e *engine) update(ctx context.Context, args js.Value) (any, error) {
	if choices := args.Get("choices"); choices.Truthy() {
		if err := json.Unmarshal([]byte(choices.String()), &e.screen.Choices); err != nil {
			return nil, err
		}
	}
	for _, name := range texts(args.Get("removed")) {
		e.screen.Workspace.Remove(name)
	}
	var drops []workspace.Drop
	var arrivals []*arrival
	for _, drop := range elements(args.Get("added")) {
		a := &arrival{name: drop.Get("name").String(), cancelled: ctx.Done()}
		drops, arrivals = append(drops, readDrop(drop, a)), append(arrivals, a)
	}
	e.screen.Workspace.Add(drops...)

	unread := []any{}
	leaveOutCut := func() bool {
		before := len(unread)
		arrivals = slices.DeleteFunc(arrivals, func(a *arrival) bool {
			if a.wasCut {
				e.screen.Workspace.Remove(a.name)
				unread = append(unread, a.name)
			}
			return a.wasCut
		})
		return len(unread) > before
	}
	leaveOutCut()
	report := e.screen.Resolve()
	for leaveOutCut() {
		report = e.screen.Resolve()
	}
	for _, a := range arrivals {
		a.cancelled = nil // rendering may read too
	}
	return e.show(ctx, report, args, unread)
}

func (e *engine) choose(ctx context.Context, args js.Value) (any, error) {
	e.screen.Choose(render.ChoiceKind(args.Get("kind").String()), args.Get("library").String(), args.Get("value").String())
	return e.show(ctx, e.screen.Resolve(), args, []any{})
}

func (e *engine) show(ctx context.Context, report *crash.Report, args js.Value, unread []any) (any, error) {
	e.screen.Show(ctx, report)
	html, err := htmlOf(ctx, e.screen.Results(texts(args.Get("open"))))
	choices, _ := json.Marshal(e.screen.Choices) // plain data
	return map[string]any{
		"html": html, "summary": e.screen.Summary(ctx), "shareable": page.HasAnything(report),
		"hasNewProblems": e.screen.HasNewProblems(), "choices": string(choices), "unread": unread,
	}, err
}

// setLanguage words what is on screen again, and all that follows.
func (e *engine) setLanguage(_ context.Context, args js.Value) (any, error) {
	printer.Language = message.LanguageOf(args.Get("language").String())
	if e.screen.Report == nil {
		return nil, nil
	}
	return e.show(printer.Context(), e.screen.Report, args, []any{})
}

// warmUp runs an update in an engine of its own. The browser compiles each function at
// its first call, and this has that done while the user is still picking files.
func warmUp(ctx context.Context, args js.Value) (any, error) {
	_, err := newEngine(nil).update(ctx, args) // real files cancel it, which ends it at its next read
	return nil, err
}

func (e *engine) selectCrash(ctx context.Context, args js.Value) (any, error) {
	e.screen.Select(args.Get("crash").Int())
	return e.selection(ctx, args, e.screen.Summary(ctx))
}

func (e *engine) search(ctx context.Context, args js.Value) (any, error) {
	e.screen.Search(ctx, args.Get("query").String())
	return e.selection(ctx, args, e.screen.SearchSummary(ctx))
}

func (e *engine) selection(ctx context.Context, args js.Value, summary string) (any, error) {
	if len(e.screen.Report.Crashes) < 2 { // the list went while the call waited
		return nil, nil
	}
	groups, groupsErr := htmlOf(ctx, page.GroupList(&e.screen))
	article, articleErr := htmlOf(ctx, e.screen.Crash(texts(args.Get("open"))))
	return map[string]any{"groups": groups, "crash": article, "summary": summary}, errors.Join(groupsErr, articleErr)
}

func (e *engine) part(ctx context.Context, args js.Value) (any, error) {
	return htmlOf(ctx, e.screen.Part(args.Get("id").String()))
}

func (e *engine) crashText(ctx context.Context, _ js.Value) (any, error) {
	var text strings.Builder
	err := render.Text(ctx, &text, e.screen.SelectedReport(), render.TextStyle{})
	return text.String(), err
}

// htmlOf renders a component, also for a call that was cancelled.
func htmlOf(ctx context.Context, component templ.Component) (string, error) {
	var html strings.Builder
	err := component.Render(context.WithoutCancel(ctx), &html)
	return html.String(), err
}

func readDrop(value js.Value, a *arrival) workspace.Drop {
	drop := workspace.Drop{Name: a.name, Sources: readSources(value.Get("files"), a)}
	if listed := value.Get("listed"); listed.Truthy() {
		drop.Listed = strings.Split(listed.String(), "\x00")
	}
	return drop
}

func readSources(list js.Value, a *arrival) (sources []files.Source) {
	for _, file := range elements(list) {
		source := files.Source{Name: file.Get("name").String()}
		if blob := file.Get("blob"); blob.Truthy() {
			source.Size, source.Reader = int64(blob.Get("size").Float()), openBlob(source.Name, blob, a)
		} else {
			source.Err = errors.New(file.Get("problem").String())
		}
		sources = append(sources, source)
	}
	return sources
}

func texts(array js.Value) (texts []string) {
	for _, value := range elements(array) {
		texts = append(texts, value.String())
	}
	return texts
}

func elements(array js.Value) []js.Value {
	values := make([]js.Value, array.Length())
	for i := range values {
		values[i] = array.Index(i)
	}
	return values
}
