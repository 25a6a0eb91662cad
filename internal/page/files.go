package page

import (
	"cmp"
	"context"
	"strings"

	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/render"
)

// dropView is a file or folder that the user added, with what was found in it.
type dropView struct {
	name    string
	self    crash.Input // zero for a folder that has been read
	files   int
	crashes int
	used    int
	notable []crash.Input // inside it: used, or with a problem
	bundled []string      // the libraries of a symbol bundle
}

func dropsOf(r *crash.Report) []*dropView {
	var drops []*dropView
	byName := map[string]*dropView{}
	for _, in := range r.Inputs {
		name := cmp.Or(in.Within, in.Name)
		drop := byName[name]
		if drop == nil {
			drop = &dropView{name: name}
			drops, byName[name] = append(drops, drop), drop
		}
		drop.crashes += in.Crashes
		if in.Within == "" {
			drop.self = in
			continue
		}
		if drop.files++; drop.self.Kind == crash.ExportInput {
			drop.bundled = append(drop.bundled, strings.TrimSuffix(crash.BaseName(in.Name), ".sym"))
		}
		if in.Used && in.Kind != crash.ArchiveInput {
			drop.used++
		}
		if (in.Used || in.NeedsTelling()) && len(drop.notable) < render.MaxListed {
			drop.notable = append(drop.notable, in)
		}
	}
	return drops
}

// problemsInSight is how many problems with files are shown with no click.
const problemsInSight = 3

func (d *dropView) isFolder() bool {
	return d.self.Name == "" || d.self.Note.Key == message.InputUnread
}

// caption says what the drop was taken for.
func (d *dropView) caption(ctx context.Context) string {
	if d.files == 0 && !d.isFolder() {
		return inputCaption(ctx, d.self)
	}
	if len(d.bundled) > 0 {
		return message.Label(ctx, "page.symbols-for", strings.Join(render.FirstFew(ctx, d.bundled), ", "), d.used)
	}
	crashes, unread := "", ""
	if d.isFolder() {
		unread = d.self.Note.In(ctx)
	}
	if d.crashes > 0 {
		crashes = message.Label(ctx, "label.crashes", d.crashes)
	}
	return render.Dotted(message.Label(ctx, "page.files-used", d.files, d.used), crashes, unread)
}

func inputCaption(ctx context.Context, in crash.Input) string {
	kind := render.Caption(ctx, "input", in.Kind)
	switch {
	case in.Crashes > 0:
		return render.Dotted(kind, message.Label(ctx, "label.crashes", in.Crashes))
	case in.Used:
		return render.Dotted(kind, message.Label(ctx, "page.in-use"))
	case !in.Problem.IsZero():
		return message.Label(ctx, "page.not-used")
	}
	return render.Dotted(kind, in.Note.Short().In(ctx))
}

func symbolFiles(r *crash.Report) []string {
	var files []string
	for _, in := range r.Inputs {
		if in.Kind == crash.SymbolsInput {
			files = append(files, in.Name)
		}
	}
	return files
}
