package render

import (
	"slices"
	"strings"
	"testing"

	"github.com/a-h/templ"
	"github.com/google/go-cmp/cmp"

	"epitaph/internal/crash"
	"epitaph/internal/message"
)

const hostile = "<img src=x>\x1b[2J```"

// hostileReport has markup, a terminal's code and a fence wherever a log or a file can put text.
func hostileReport() *crash.Report {
	finding := crash.Finding{Kind: "abort", Message: message.ProcessSaid.With(message.Args{message.Quote: hostile})}
	frame := crash.Frame{Module: hostile, Address: crash.At(16), Basis: crash.FileRelative, Kind: crash.OwnCode, Answer: crash.Answer{
		Status: crash.Resolved, Library: hostile, Locations: []crash.Location{{Function: hostile, File: hostile, Line: 7}},
	}}
	return &crash.Report{
		Crashes: []*crash.Crash{{
			Signal: "SIGABRT", Process: hostile, Message: hostile, Findings: []crash.Finding{finding},
			Stacks: []crash.Stack{{Title: hostile, Crashed: true, Frames: []crash.Frame{frame}}},
		}},
		Groups:    []crash.Group{{Crashes: []int{0}}},
		Libraries: []crash.Library{{Key: hostile, Module: hostile, Status: crash.Resolved, Files: []crash.Candidate{{File: hostile, Used: true}}}},
	}
}

func TestUsersTextStaysText(t *testing.T) {
	var page, text, markdown strings.Builder
	r := hostileReport()
	for _, err := range []error{
		Document(r, "", templ.NopComponent).Render(t.Context(), &page), Text(t.Context(), &text, r, TextStyle{}), Markdown(t.Context(), &markdown, r),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if strings.Contains(page.String(), "<img") || !strings.Contains(page.String(), "&lt;img src=x&gt;") {
		t.Errorf("the page is\n%s", &page)
	}
	if strings.Contains(text.String(), "\x1b") || !strings.Contains(text.String(), "<img src=x>") {
		t.Errorf("the text is\n%s", &text)
	}
	inFence := false
	for line := range strings.Lines(markdown.String()) {
		if inFence = inFence != strings.HasPrefix(line, "```"); !inFence && strings.Contains(line, "<img") && !strings.Contains(line, "`") && !strings.Contains(line, `\<img`) {
			t.Errorf("Markdown has markup in %q", line)
		}
	}
	if inFence {
		t.Errorf("a fence stays open in\n%s", &markdown)
	}
}

func TestFoldingKeepsEveryFrameAndShowsTheUsersOwn(t *testing.T) {
	var stack crash.Stack
	for i, kind := range slices.Concat([]crash.FrameKind{crash.OwnCode}, slices.Repeat([]crash.FrameKind{crash.RuntimeCode}, 9), []crash.FrameKind{crash.OwnCode}) {
		stack.Frames = append(stack.Frames, crash.Frame{Module: string(kind), Address: crash.At(uint64(i)), Kind: kind})
	}
	want := []Run{{Start: 0, End: 1}, {1, 10, message.FoldedSystem.Counting(9)}, {Start: 10, End: 11}}
	if diff := cmp.Diff(want, Fold(&stack)); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}
