package notation

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/names"
)

// Stack writes a stack's heading and every frame. The frames leave out what modules lists.
func (w *Writer) Stack(s *crash.Stack, modules Modules) {
	layout := stackLayout{Writer: w, modules: modules, usual: convention(s), digits: len(strconv.Itoa(len(s.Frames) - 1))}
	layout.heading(s)

	columns := make([]string, len(s.Frames))
	for i := range s.Frames {
		columns[i] = where(&s.Frames[i])
		if width := utf8.RuneCountInString(columns[i]); width <= maxColumn {
			layout.width = max(layout.width, width)
		}
	}
	layout.margin = strings.Repeat(" ", len("  #")+layout.digits+len("  "))
	layout.indent = layout.margin + strings.Repeat(" ", layout.width+len("  "))

	for i := range s.Frames {
		f := &s.Frames[i]
		layout.frame(i, columns[i], f)
		if endsRun := i+1 == len(s.Frames) || !s.Frames[i+1].Reason.Equal(f.Reason); endsRun && w.isNews(f) {
			w.Line(layout.margin, w.Paint(reasonTone(f), reasonPrefix+Printable(w.Text(f.Reason))))
		}
	}
}

// isNews reports whether a frame's reason is worth a line, and remembers it. The frame's marks have
// its status and the list of libraries has each one's reason, so a stack gives a reason only the
// first time, and not at all for a system library that nobody is expected to have.
func (w *Writer) isNews(f *crash.Frame) bool {
	gist := Gist(f.Reason)
	if gist == "" || w.said[gist] || f.Owner == crash.System && (f.Status == crash.Missing && f.Library != "" || f.Text != "") {
		return false
	}
	w.said[gist] = true
	return true
}

// Gist is equal for equal reasons, and for those that give the same advice about different modules. It is "" for none.
func Gist(reason message.Message) string {
	if reason.Key.IsAdvice() || reason.IsZero() {
		return string(reason.Key) + reason.Arg(message.Term)
	}
	return fmt.Sprintf("%#v", reason)
}

// reasonTone keeps the eye off what is missing from somebody else's library.
func reasonTone(f *crash.Frame) Tone {
	if f.Owner != "" || f.Status == crash.NoModule {
		return Faint
	}
	return Warning
}

type stackLayout struct {
	*Writer
	modules        Modules
	usual          crash.Frame
	digits, width  int    // of a frame's number and of its first column
	margin, indent string // up to the first column, and up to the function
}

func (l *stackLayout) heading(s *crash.Stack) {
	title := l.Word(cmp.Or(stackNouns[s.Role], stackNouns[crash.Related]))
	if s.Title != "" {
		title += " " + quote(s.Title)
	}
	items := stackMarks.list(l.Writer, nil, s)
	if s.Core != nil {
		title, items = coreNoun+" "+strconv.Itoa(s.Core.ID), coreMarks.list(l.Writer, items, s.Core)
	}
	l.Line(l.Paint(Strong, title), l.Paint(Faint, bracket(addressMarks.list(l.Writer, items, &l.usual))))
	if s.Core != nil && s.Core.ErrorText != "" {
		l.Line("  ", quotePrefix, Printable(s.Core.ErrorText))
	}
	if s.Core != nil && !s.Core.Correction.IsZero() {
		l.Line("  ", l.Paint(Faint, reasonPrefix+Printable(l.Text(s.Core.Correction))))
	}
	l.thrown(s.Thrown)
	for _, wait := range s.Waits {
		l.Line("  ", quotePrefix, Printable(wait))
	}
}

func (l *stackLayout) frame(index int, column string, f *crash.Frame) {
	links, printed := chain(f)
	number := strconv.Itoa(index)
	start := "  " + l.Paint(Faint, "#"+number) + strings.Repeat(" ", l.digits-len(number)+2) + column
	start += strings.Repeat(" ", max(0, l.width-utf8.RuneCountInString(column))+1)
	for i := range links {
		items := linkMarks.list(l.Writer, nil, &links[i])
		if i == 0 {
			items = l.frameMarks(items, index, f)
		}
		text := l.location(f, &links[i].Location, f.Owner == "") + l.Paint(marksTone(f), bracket(items))
		l.Line(strings.TrimRight(start+text, " "))
		start = l.indent[1:]
	}
	for i := range printed {
		asPrinted := printed[i]
		asPrinted.Function = cmp.Or(asPrinted.Symbol, asPrinted.Function)
		l.Line(l.indent, l.Paint(Faint, strings.TrimSpace(l.prefix(printedPrefix))), l.location(f, &asPrinted, false))
	}
	l.javaLines(f)
	for _, function := range f.Folded {
		l.Line(l.indent, l.Paint(Warning, l.prefix(foldedPrefix)), field(function))
	}
	if i := slices.IndexFunc(f.Locations, func(l crash.Location) bool { return l.Snippet != nil }); i >= 0 {
		l.snippet(&f.Locations[i])
	}
}

// marksTone makes the marks of an answer that may be wrong stand out.
func marksTone(f *crash.Frame) Tone {
	if !f.Match.IsChecked() || f.Status == crash.Mismatch {
		return Warning
	}
	return Faint
}

// frameMarks appends the marks of f that neither its stack's heading nor the list of modules gives.
func (l *stackLayout) frameMarks(items []string, index int, f *crash.Frame) []string {
	own := *f
	if own.Basis == l.usual.Basis {
		own.Basis = ""
	}
	if own.Role == usualRole(&l.usual, index) {
		own.Role = ""
	}
	if own.Text != "" && (own.Status == crash.NoModule || own.Status == crash.NameOnly && !isRetraced(f)) {
		own.Status = ""
	}
	items = placeMarks.list(l.Writer, addressMarks.list(l.Writer, answerMarks.list(l.Writer, items, &own), &own), &own)
	shared := l.modules.shared[f.Module]
	for i, m := range moduleMarks {
		if shared != nil {
			if _, listed := m.get(shared); listed {
				continue
			}
		}
		items = moduleMarks[i:i+1].list(l.Writer, items, &own)
	}
	return items
}

// location returns " function+0x68 at file:7:12".
func (l *stackLayout) location(f *crash.Frame, at *crash.Location, strong bool) string {
	var text string
	if at.Function != "" {
		if text = functionField(at.Function); strong {
			text = l.Paint(Strong, text)
		}
		text = " " + text
		// Beside a line of our own an offset is noise, but the log's is needed to resolve the frame again.
		if at.Offset.Valid && !at.Offset.Negative && !IsIdleOffset(f, at.Offset) && (at.Line == 0 || at.From == crash.FromLog) {
			text += "+" + at.Offset.String()
		}
	}
	if at.File != "" {
		text += fileStart + l.Paint(Source, place(at))
	}
	return text
}

func (l *stackLayout) snippet(at *crash.Location) {
	if caption := at.Snippet.Caption(); !caption.IsZero() {
		l.Line(l.margin, l.Paint(Faint, quotePrefix+"        "+Printable(l.Text(caption))))
	}
	for i, text := range at.Snippet.Lines {
		pointer, tone := " ", Faint
		if at.Snippet.FirstLine+i == at.Line {
			pointer, tone = ">", Plain
		}
		line := fmt.Sprintf("%s%s%5d  %s", quotePrefix, pointer, at.Snippet.FirstLine+i, Printable(strings.ReplaceAll(text, "\t", "    ")))
		l.Line(l.margin, l.Paint(tone, strings.TrimRight(line, " ")))
	}
}

// chain returns a frame's lines, at least one, and those of the log's names that need lines of their own.
func chain(f *crash.Frame) (links []link, printed []crash.Location) {
	locations := f.Locations
	if len(locations) == 0 {
		locations = f.Printed
	}
	if len(locations) == 0 || f.Text != "" && !isRetraced(f) {
		return []link{{Location: crash.Location{Function: f.Text}, notNative: f.Text != "" && f.Text != crash.OmittedFrame}}, nil
	}
	links = make([]link, len(locations))
	for i, at := range locations {
		links[i] = link{Location: at, inlined: i+1 < len(locations), noLine: at.Line == 0 && (at.File != "" || at.Function == "")}
	}
	return links, loggedNames(f, &links[len(links)-1])
}

// loggedNames returns the log's names for f if resolving it again needs them and
// its links do not give them. Where a mark on the outermost link can, it sets that.
func loggedNames(f *crash.Frame, outermost *link) []crash.Location {
	relative := f.Address.Valid && f.Basis != crash.Absolute && f.Kernel == crash.KernelHints{}
	if isRetraced(f) {
		return f.Printed
	}
	if len(f.Printed) == 0 || relative && f.ID.Build != "" {
		return nil
	}
	logged := f.Printed[len(f.Printed)-1]
	switch {
	case !relative && logged.Offset.Valid && logged.Symbol != "" && logged.Symbol != logged.Function:
		return f.Printed // only the mangled name tells which overload the offset is from
	case outermost.From == crash.FromLog, relative && !logged.Offset.Valid, logged.Function == "":
		return nil
	case len(f.Printed) > 1, logged.Function != outermost.Function && names.Bare(logged.Function) != names.Bare(outermost.Function):
		return f.Printed
	}
	outermost.named, outermost.loggedOffset = !logged.Offset.Valid, logged.Offset
	return nil
}
