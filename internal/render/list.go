package render

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"epitaph/internal/blame"
	"epitaph/internal/crash"
	"epitaph/internal/group"
	"epitaph/internal/message"
	"epitaph/internal/notation"
)

// List writes a line for each crash, with its log, cause, first own frame and release, and then a line for each group.
func List(ctx context.Context, w io.Writer, r *crash.Report, t Terminal) error {
	out := t.open(ctx, w)
	crashesIn, logsNamed := map[string]int{}, map[string]int{}
	for _, c := range r.Crashes {
		if crashesIn[c.Source]++; crashesIn[c.Source] == 1 {
			logsNamed[crash.BaseName(c.Source)]++
		}
	}
	var rows [][]cell
	for i, c := range r.Crashes {
		log := cmp.Or(c.Source, fmt.Sprint(i+1))
		if t.Columns > 0 && logsNamed[crash.BaseName(log)] == 1 {
			log = crash.BaseName(log)
		}
		if crashesIn[c.Source] > 1 {
			log += prefixed(":", positive(c.Line))
		}
		rows = append(rows, summaryRow(ctx, cell{notation.Printable(log), notation.Faint, true}, c, shortRelease(c)))
	}
	out.table(rows)
	out.Line()
	out.table(groupRows(ctx, r))
	return out.Flush()
}

func groupRows(ctx context.Context, r *crash.Report) (rows [][]cell) {
	labels := RowLabels(ctx, r)
	for _, g := range r.Groups {
		var releases []string
		counts := group.Tally(g, r.Crashes, shortRelease)
		for _, count := range counts {
			if len(counts) > 1 {
				count.Value += fmt.Sprintf(" (%d)", count.Crashes)
			}
			releases = append(releases, count.Value)
		}
		size := fmt.Sprintf("%*dx", len(fmt.Sprint(len(r.Groups[0].Crashes))), len(g.Crashes))
		row := summaryRow(ctx, cell{text: size, tone: notation.Strong}, r.Crashes[g.Crashes[0]], strings.Join(FirstFew(ctx, releases), ", "))
		if label := labels[g.Signature]; label != GroupLabel(ctx, r.Crashes[g.Crashes[0]]) {
			row[2].text = notation.Printable(label + placeDoubts(ctx, r.Crashes[g.Crashes[0]]))
		}
		rows = append(rows, row)
	}
	return rows
}

// shortRelease leaves the module's name off a build id, since the frame beside it has that.
func shortRelease(c *crash.Crash) string {
	const digits = 8
	if frame := blame.Frame(c.CrashedStack()); c.Release == "" && c.AppVersion == "" && frame != nil {
		return frame.ID.Build[:min(len(frame.ID.Build), digits)]
	}
	return group.ReleaseOf(c)
}

func summaryRow(ctx context.Context, first cell, c *crash.Crash, release string) []cell {
	place := GroupLabel(ctx, c)
	if frame, location := ownPlace(c); frame != nil {
		place += prefixed(" ", location.ShortPlace())
	}
	heading := Heading(ctx, c)
	if len(c.Findings) > 0 && c.Findings[0].Source != "" {
		heading += " " + message.Label(ctx, "short.doubts", message.Key("label.from-report"))
	}
	place += placeDoubts(ctx, c)
	return []cell{first, {text: notation.Printable(heading)}, {notation.Printable(place), notation.Strong, true}, {text: notation.Printable(release), tone: notation.Faint}}
}

// placeDoubts returns " (unchecked)" for the frame that GroupLabel names. A module and an offset that the log gave need none.
func placeDoubts(ctx context.Context, c *crash.Crash) string {
	frame, _ := ownPlace(c)
	if frame = cmp.Or(frame, blame.Frame(blame.Stack(c))); frame == nil || len(frame.Locations) == 0 && frame.FoundBy != crash.ByScan {
		return ""
	}
	if doubts := doubtsOf(ctx, frame); doubts != "" {
		return " " + message.Label(ctx, "short.doubts", doubts)
	}
	return ""
}

// doubtsOf says why a frame's answer may be wrong or is absent, or gives "".
func doubtsOf(ctx context.Context, frame *crash.Frame) string {
	var doubts []string
	for _, tag := range frameTags(ctx, frame) {
		if tag.isDoubt {
			doubts = append(doubts, tag.text)
		}
	}
	return strings.Join(doubts, ", ")
}
