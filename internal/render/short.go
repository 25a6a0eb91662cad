package render

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"epitaph/internal/blame"
	"epitaph/internal/crash"
	"epitaph/internal/message"
	"epitaph/internal/names"
	"epitaph/internal/notation"
)

// How much Short shows.
const (
	shortFrames        = 12 // and folds, of the crashed thread
	shortRelatedFrames = 4
	shortRelatedStacks = 3
	shortEvidence      = 2
	shortSourceLines   = 1 // on each side
	shortGroups        = 5
	shortAdvice        = 4
)

// doubtingEvidence says that a cause may be wrong, and so is shown past the limit.
var doubtingEvidence = []message.Key{
	message.FoundByReport, message.OnlyHandler, message.UnwindFirstSignal, message.CodeByLine, message.CodeByName, message.CodeForced,
}

// A shortView is the report for reading. Unlike Text, it leaves things out and cannot be read back.
type shortView struct {
	screen
	ctx    context.Context
	report *crash.Report
	said   map[string]bool // the gists of the advice so far
}

// Short writes the cause and the crashed thread, folded as on the page. Several crashes get their groups first, and then one crash of each.
func Short(ctx context.Context, w io.Writer, r *crash.Report, t Terminal) error {
	t.Columns = cmp.Or(t.Columns, 80)
	v := shortView{t.open(ctx, w), ctx, r, map[string]bool{}}
	closing := v.Label("short.see-all")
	if len(r.Crashes) > 1 {
		v.Line(v.Paint(notation.Strong, v.Label("label.crashes-in-groups", len(r.Crashes), len(r.Groups))))
		v.table(groupRows(ctx, r))
		v.Line()
		closing = v.Label("short.see-all-crashes")
	}
	for _, g := range r.Groups[:min(len(r.Groups), shortGroups)] {
		v.crash(r.Crashes[g.Crashes[0]].Whole(), len(g.Crashes))
	}
	v.paragraph("", notation.Faint, closing)
	return v.Flush()
}

func (v shortView) say(lead string, tone notation.Tone, m message.Message) {
	v.paragraph(lead, tone, plainMessage(v.ctx, m))
}

// advise says each thing once.
func (v shortView) advise(lead string, tone notation.Tone, m message.Message) {
	if gist := notation.Gist(m); !m.IsZero() && !v.said[gist] {
		v.said[gist] = true
		v.say(lead, tone, m)
	}
}

func (v shortView) crash(c *crash.Crash, alike int) {
	headline, source := crashHeadline(v.ctx, c, notation.Printable, plainMessage), crash.BaseName(c.Source)
	if alike > 1 {
		source = v.Label("short.and-alike", source, alike-1)
	}
	v.table([][]cell{{{text: headline, tone: notation.Alarm}, {notation.Printable(source), notation.Faint, true}}})
	v.paragraph("", notation.Faint, notation.Printable(crashTraits(c)))
	for _, f := range c.Findings[:min(len(c.Findings), 1)] {
		v.say("", notation.Strong, f.Message)
		for i, evidence := range f.Evidence {
			if i < shortEvidence || slices.Contains(doubtingEvidence, evidence.Key) {
				v.say("- ", notation.Plain, evidence)
			}
		}
		v.advise(v.Label("short.next")+" ", notation.Plain, f.Next)
	}
	for _, note := range c.Notes {
		v.advise("! ", notation.Warning, note)
	}
	var shown []*crash.Frame
	main, others := crashView{Crash: c}.stackSets()
	if chain := c.Exceptions(); len(chain) > 1 { // the root cause first
		main = [][]*crash.Stack{{chain[0]}, {chain[len(chain)-1]}}
	}
	for i, set := range main[:min(len(main), 1+shortRelatedStacks)] {
		limit, more := shortRelatedFrames, 0
		if i == 0 {
			limit, more = shortFrames, stackCount(others)+len(set)-1
		}
		shown = append(shown, v.stack(set[0], limit, more, i == 0)...)
	}
	v.Line()
	v.reasons(shown)
}

// stack writes at most limit frames and folds, and returns the frames that it showed.
func (v shortView) stack(stack *crash.Stack, limit, otherThreads int, withSource bool) (shown []*crash.Frame) {
	if isBlank(stack) && otherThreads == 0 {
		return nil
	}
	more := ""
	if otherThreads > 0 {
		more = othersCaption(v.ctx, stack, otherThreads)
	}
	if len(stack.Frames) == 0 {
		more = Dotted(v.Label("label.no-frames"), more)
	}
	v.Line()
	v.table([][]cell{{{text: notation.Printable(Dotted(stackCaption(v.ctx, stack), stack.State)), tone: notation.Strong}, {text: more, tone: notation.Faint}}})
	for _, wait := range stack.Waits {
		v.paragraph("  ", notation.Faint, notation.Printable(wait))
	}
	runs, lead := cutRuns(Fold(stack), limit, blame.Lead(stack)), blame.Lead(stack)
	var rows [][]cell
	rowsOf := map[int][][]cell{}
	for _, run := range runs {
		for i := run.Start; i < run.End && run.Label.IsZero(); i++ {
			rowsOf[i] = v.frameRows(i, &stack.Frames[i], i == lead)
			rows, shown = append(rows, rowsOf[i]...), append(shown, &stack.Frames[i])
		}
	}
	widths := v.layOut(rows)
	for _, run := range runs {
		if !run.Label.IsZero() {
			v.say("      ", notation.Faint, message.Key("short.fold").With(message.Args{message.Term: run.Label}))
			continue
		}
		for i := run.Start; i < run.End; i++ {
			for _, row := range rowsOf[i] {
				v.row(widths, row)
			}
			if withSource && i == lead {
				v.source(blame.Location(stack.Frames[i].Chain()))
			}
		}
	}
	return shown
}

// cutRuns folds what is past the limit, but not the frame that is blamed.
func cutRuns(runs []Run, limit, lead int) (kept []Run) {
	for _, run := range runs {
		if !run.Label.IsZero() {
			kept, limit = append(kept, run), limit-1
			continue
		}
		end, last := max(run.Start+limit, lead+1, run.Start), runs[len(runs)-1].End
		if end < run.End && last-end >= minFolded {
			return append(kept, Run{Start: run.Start, End: end}, folded(end, last, "short.more-frames"))
		}
		kept, limit = append(kept, run), limit-(run.End-run.Start)
	}
	return kept
}

// frameRows has a row for each inlined call, but one for a run of the standard library's.
func (v shortView) frameRows(number int, frame *crash.Frame, isLead bool) (rows [][]cell) {
	mark, tone := " ", notation.Plain
	if isLead {
		mark, tone = ">", notation.Strong
	} else if !isOwn(frame) {
		tone = notation.Faint
	}
	chain := frame.Locations
	if own := slices.Index(chain, blame.Location(chain)); own > 1 {
		chain = slices.Concat(chain[:1], chain[own:])
	}
	if len(chain) == 0 {
		chain = []crash.Location{{}}
	}
	for i, location := range chain {
		name := cmp.Or(names.Bare(location.Function), locationCaption(v.ctx, frame, location))
		place := location.ShortPlace()
		if place == "" && location.Function != "" {
			place = moduleCaption(frame)
		}
		note := cell{text: v.Label("label.inlined"), tone: notation.Faint}
		if i == len(chain)-1 {
			note = cell{text: doubtsOf(v.ctx, frame), tone: notation.Warning}
		} else {
			note.text += prefixed(", ", originCaption(v.ctx, frame))
		}
		label := ""
		if i == 0 {
			label = fmt.Sprintf("%s #%-1d", mark, number)
		}
		rows = append(rows, []cell{{text: label, tone: tone}, {notation.Printable(name), tone, true}, {notation.Printable(place), notation.Source, true}, note})
	}
	for _, reading := range frame.Readings[:min(len(frame.Readings), shortReadings)] {
		rows = append(rows, []cell{{}, {notation.Printable(reading[0].Function), tone, true}, {notation.Printable(reading[0].ShortPlace()), notation.Source, true}, {text: v.Label("label.may-be"), tone: notation.Warning}})
	}
	return rows
}

func (v shortView) source(at crash.Location) {
	if at.Snippet == nil {
		return
	}
	if caption := at.Snippet.Caption(); !caption.IsZero() {
		v.Line(v.Paint(notation.Faint, fitStart("      "+notation.Printable(v.Text(caption)), v.columns)))
	}
	for i, text := range at.Snippet.Lines {
		line, mark, tone := at.Snippet.FirstLine+i, " ", notation.Faint
		if line == at.Line {
			mark, tone = ">", notation.Plain
		}
		if max(line-at.Line, at.Line-line) <= shortSourceLines {
			text = fmt.Sprintf("      %s%5d | %s", mark, line, notation.Printable(strings.ReplaceAll(text, "\t", "  ")))
			v.Line(v.Paint(tone, fitStart(strings.TrimRight(text, " "), v.columns)))
		}
	}
}

// reasons says why frames have no line or a doubtful one, and what would help. Of somebody else's library it speaks only if no frame is the user's.
func (v shortView) reasons(frames []*crash.Frame) {
	anyOwn := slices.ContainsFunc(frames, isOwn)
	before := len(v.said)
	for _, f := range frames {
		if f.Text != "" && f.Status == crash.NoModule || f.Owner != "" && (anyOwn || f != frames[0]) || len(v.said) >= before+shortAdvice {
			continue
		}
		v.adviseOn(f, frames)
		for _, l := range v.report.Libraries {
			if l.Key != f.Library {
				continue
			}
			if l.Status == crash.Resolved {
				v.advise("! ", notation.Warning, l.Reason)
			}
			if gist := notation.Gist(l.Command); !l.Command.IsZero() && !v.said[gist] {
				v.said[gist] = true
				v.Line("  ", commandLead(v.ctx, &l), v.Paint(notation.Source, plainMessage(v.ctx, l.Command)))
			}
		}
	}
	for _, l := range v.report.Libraries {
		if found := slices.IndexFunc(l.Files, func(c crash.Candidate) bool { return strings.HasPrefix(string(c.Verdict.Key), "found.") }); found >= 0 && slices.ContainsFunc(frames, func(f *crash.Frame) bool { return f.Library == l.Key && f.Owner == "" }) {
			v.advise("", notation.Faint, message.Key("short.found").With(message.Args{message.Module: l.Module, message.File: l.Files[found].File}))
		}
	}
	if len(v.said) > before {
		v.Line()
	}
}

// adviseOn gives a frame's reason. Since that stands apart from the stack, one that names no file or module is headed by its frames' functions.
func (v shortView) adviseOn(f *crash.Frame, shown []*crash.Frame) {
	reason, gist := f.Reason, notation.Gist(f.Reason)
	var functions []string
	for _, other := range shown {
		if name := names.Clip(names.Bare(other.Function())); name != "" && other.Reason.Equal(reason) && !slices.Contains(functions, name) {
			functions = append(functions, name)
		}
	}
	if reason.IsZero() || v.said[gist] || len(functions) == 0 || isJava(f) || reason.Arg(message.Module)+reason.Arg(message.File)+reason.Arg(message.Function) != "" {
		v.advise("! ", notation.Warning, reason)
		return
	}
	v.said[gist] = true
	v.paragraph("! ", notation.Warning, notation.Printable(v.Label("short.about", strings.Join(FirstFew(v.ctx, functions), ", "), reason)))
}
