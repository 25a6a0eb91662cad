package page

import (
	"cmp"
	"context"
	"slices"

	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/redact"
	"epitaph/internal/render"
	"epitaph/internal/workspace"
)

// form is the Share dialog's inputs that apply now, and the export that they ask for. Each
// option is read as its input is offered, so none that is out of sight has an effect.
type form struct {
	dialog  *Dialog
	ctx     context.Context //nolint:containedctx // a form lives for one call
	options workspace.ExportOptions

	formats  []input
	sections []*section
}

type section struct {
	legend message.Key
	inputs []input
	// warning stands under the inputs, and isNested sets the section in under the one before.
	warning  message.Key
	isNested bool
}

type input struct {
	kind, name, value string
	label, hint       string
	isCode            bool // the label is a library's name
	checked, disabled bool
}

func (d *Dialog) form(ctx context.Context) *form {
	f := &form{dialog: d, ctx: ctx, options: d.base}
	r := d.screen.Report
	symbols := d.screen.Workspace.Offers(r)
	f.pickFormat(len(r.Crashes) > 0, len(f.makers(r.Crashes)) > 0, len(symbols) > 0)
	if f.options.Format == workspace.SymbolBundle {
		f.offerSymbols(symbols)
	} else if crashes := f.pickCrashes(); f.options.Format == workspace.Request {
		f.offerRequest(crashes)
	} else {
		f.offerAnswers(crashes)
		f.offerPrivacy(crashes)
	}
	f.sections = slices.DeleteFunc(f.sections, func(s *section) bool { return len(s.inputs) == 0 })
	return f
}

func (f *form) label(key message.Key, values ...any) string {
	return message.Label(f.ctx, key, values...)
}

func (f *form) begin(legend message.Key) *section {
	f.sections = append(f.sections, &section{legend: legend})
	return f.sections[len(f.sections)-1]
}

// tick adds a box to the last section, and returns its state. in.checked is that of a box which was never touched.
func (f *form) tick(in input) bool {
	in.kind, in.value = "checkbox", cmp.Or(in.value, "on")
	if checked, touched := f.dialog.ticked[[2]string{in.name, in.value}]; touched {
		in.checked = checked
	}
	last := f.sections[len(f.sections)-1]
	last.inputs = append(last.inputs, in)
	return in.checked
}

// pick makes inputs a set of radio buttons, and returns the value of the one that was picked, or else of the first that can be.
func (f *form) pick(name string, inputs []input) string {
	at := slices.IndexFunc(inputs, func(in input) bool { return !in.disabled && in.value == f.dialog.picked[name] })
	if at < 0 {
		at = slices.IndexFunc(inputs, func(in input) bool { return !in.disabled })
	}
	for i := range inputs {
		inputs[i].kind, inputs[i].name, inputs[i].checked = "radio", name, i == at
	}
	if at < 0 {
		return ""
	}
	return inputs[at].value
}

func (f *form) pickFormat(hasCrashes, hasMakers, hasSymbols bool) {
	for _, k := range kinds {
		possible := hasCrashes
		switch k.format {
		case workspace.SymbolBundle:
			possible = hasSymbols
		case workspace.Request:
			possible = hasMakers
		}
		f.formats = append(f.formats, input{value: string(k.format), label: f.label(k.title), hint: f.label(k.hint), disabled: !possible})
	}
	// With nothing but a stripped library, the refusal of a symbol bundle says what is needed.
	f.options.Format = cmp.Or(workspace.Format(f.pick("format", f.formats)), workspace.SymbolBundle)
}

// pickCrashes returns the crashes that go in the export, the one on screen first.
func (f *form) pickCrashes() []*crash.Crash {
	screen := f.dialog.screen
	if all := screen.Report.Crashes; len(all) > 1 {
		s := f.begin("share.crashes")
		s.inputs = []input{{value: "selected", label: f.label("share.the-one-on-screen")}, {value: "all", label: f.label("share.all", len(all))}}
		if f.pick("crashes", s.inputs) == "all" {
			return slices.Concat(all[screen.selected:], all[:screen.selected])
		}
		f.options.Crashes = []int{screen.selected}
	}
	return []*crash.Crash{screen.crash()}
}

// librariesIn returns the libraries that the crashes have frames in, by their first frames.
func (f *form) librariesIn(crashes []*crash.Crash) (libraries []crash.Library) {
	unlisted := map[string]crash.Library{}
	for _, l := range f.dialog.screen.Report.Libraries {
		unlisted[l.Key] = l
	}
	for _, c := range crashes {
		if len(unlisted) == 0 {
			break
		}
		for frame := range c.ReadFrames {
			if l, ok := unlisted[frame.Library]; ok {
				libraries = append(libraries, l)
				delete(unlisted, frame.Library)
			}
		}
	}
	return libraries
}

func (f *form) offerAnswers(crashes []*crash.Crash) {
	f.begin("share.give-names-and-lines")
	libraries := f.librariesIn(crashes)
	ticked, allTicked := []string{}, true
	for _, l := range libraries {
		switch {
		case !l.IsAnswered():
		case f.tick(input{name: "answer", value: l.Key, label: render.LibraryName(f.ctx, l, libraries), isCode: true, checked: true}):
			ticked = append(ticked, l.Key)
		default:
			allTicked = false
		}
	}
	if !allTicked {
		f.options.Scope.Modules = ticked
	}
	if slices.ContainsFunc(crashes, (*crash.Crash).HasLines) {
		f.options.Scope.NamesOnly = f.tick(input{name: "names", label: f.label("share.function-names-only-no")})
	}
	if slices.ContainsFunc(crashes, (*crash.Crash).HasSnippets) && !f.options.Scope.NamesOnly {
		f.options.Sources = f.tick(input{name: "sources", label: f.label("share.add-the-source-text")})
	}
}

func (f *form) offerPrivacy(crashes []*crash.Crash) {
	s := f.begin("share.privacy")
	if f.options.Redact = f.tick(input{name: "redact", label: f.label("share.redact"), hint: f.label("share.redact-keeps"), checked: true}); !f.options.Redact {
		s.warning = "share.not-redacted-names-folders"
		return
	}
	f.begin("share.put-back").isNested = true
	f.options.Keep = redact.Keep{}
	for _, choice := range f.dialog.tried.kindsThatShow(f.ctx, f.dialog.screen, crashes, f.options.Format) {
		f.options.Keep[choice.Kind] = f.tick(input{name: "keep", value: string(choice.Kind), label: f.label(choice.Label)})
	}
}

// makers returns the libraries that a request can be about, first those that lack lines and are not the system's.
func (f *form) makers(crashes []*crash.Crash) []crash.Library {
	rank := func(l crash.Library) int {
		switch {
		case l.Status == crash.Resolved:
			return 2
		case l.Owner == crash.System:
			return 1
		}
		return 0
	}
	makers := slices.DeleteFunc(f.librariesIn(crashes), func(l crash.Library) bool { return l.Module == "" })
	slices.SortStableFunc(makers, func(a, b crash.Library) int { return rank(a) - rank(b) })
	return makers
}

func (f *form) offerRequest(crashes []*crash.Crash) {
	s, makers := f.begin("share.ask-the-maker-of"), f.makers(crashes)
	for _, l := range makers {
		s.inputs = append(s.inputs, input{value: l.Key, label: render.LibraryName(f.ctx, l, makers), isCode: true})
	}
	if maker := f.pick("maker", s.inputs); maker != "" {
		f.options.Scope.Modules = []string{maker}
	}
	// The list of makers can be long, so these come before it.
	f.sections[len(f.sections)-1] = &section{legend: "share.privacy"}
	if slices.ContainsFunc(crashes, func(c *crash.Crash) bool { return c.Device+c.Fingerprint != "" }) {
		f.options.Keep = redact.Keep{redact.Device: f.tick(input{name: "device", label: f.label("share.name-the-device")})}
	}
	if slices.ContainsFunc(crashes, func(c *crash.Crash) bool { return c.OSVersion != "" }) {
		f.options.OSVersion = f.tick(input{name: "os", label: f.label("share.os-version"), hint: f.label("share.os-version-hint")})
	}
	f.sections = append(f.sections, s)
}

func (f *form) offerSymbols(symbols []workspace.Offer) {
	f.begin("share.libraries")
	f.options.Scope.Modules, f.options.Redact = []string{}, true
	anyLines := false
	for _, offer := range symbols {
		in := input{name: "symbols", value: offer.Key, label: offer.Key, isCode: true, checked: offer.InCrash || len(symbols) == 1}
		if offer.Contents != crash.HasLines {
			in.hint = f.label("share.names-only")
		}
		if f.tick(in) {
			f.options.Scope.Modules, anyLines = append(f.options.Scope.Modules, offer.Key), anyLines || offer.Contents == crash.HasLines
		}
	}
	if !anyLines {
		return
	}
	s := f.begin("share.detail")
	s.inputs = []input{{value: "lines", label: f.label("share.names-and-lines")}, {value: "names", label: f.label("share.names-only")}}
	if f.options.Scope.NamesOnly = f.pick("detail", s.inputs) == "names"; !f.options.Scope.NamesOnly {
		f.options.Redact = !f.tick(input{name: "folders", label: f.label("share.keep-the-source-folders")})
	}
}
