package page

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"epitaph/internal/crash"
	"epitaph/internal/redact"
	"epitaph/internal/workspace"
)

// trials finds out which kinds of data an export would gain if they were put back, by
// making it with each. It uses a small sample of the crashes, and keeps its results for one report.
type trials struct {
	report *crash.Report
	shown  map[string][]redact.Choice
}

const (
	maxSampleCrashes = 8
	// maxSampleFrames is how many frames of a stack are tried, besides its first Java or script frame.
	maxSampleFrames = 16
)

func (t *trials) kindsThatShow(ctx context.Context, screen *Screen, crashes []*crash.Crash, format workspace.Format) []redact.Choice {
	if format.IsPage() {
		format = workspace.JSON // which it carries
	}
	if t.report != screen.Report {
		*t = trials{screen.Report, map[string][]redact.Choice{}}
	}
	key := fmt.Sprint(format, screen.selected, len(crashes))
	if shown, known := t.shown[key]; known {
		return shown
	}
	sample := sampleOf(crashes, screen.Report)
	with := func(keep redact.Keep) []byte {
		var content bytes.Buffer
		// An export that fails is empty here, and the preview says why.
		if export, err := screen.Workspace.Export(sample, crash.Choices{}, workspace.ExportOptions{Format: format, Redact: true, Keep: keep}); err == nil {
			_ = export.Write(ctx, &content)
		}
		return content.Bytes()
	}
	bare := with(nil)
	t.shown[key] = slices.DeleteFunc(slices.Clone(redact.Choices), func(c redact.Choice) bool { return bytes.Equal(with(redact.Keep{c.Kind: true}), bare) })
	return t.shown[key]
}

// sampleOf takes one crash of each shape, cut down to what tells whether it has a kind of data.
func sampleOf(crashes []*crash.Crash, r *crash.Report) *crash.Report {
	type shape struct {
		dialect                           string
		message, device, managed, threads bool
	}
	sample, seen := &crash.Report{}, map[shape]bool{}
	unpacked := 0
	for _, c := range crashes {
		if c.Packed != nil {
			if unpacked++; unpacked > maxSampleCrashes {
				continue
			}
			c = c.Whole()
		}
		managed := slices.IndexFunc(c.Stacks, func(s crash.Stack) bool { return slices.ContainsFunc(s.Frames, isManaged) })
		s := shape{c.Dialect, c.Message != "", c.Device != "", managed >= 0, len(c.Stacks) > 1}
		if seen[s] || len(seen) == maxSampleCrashes {
			continue
		}
		seen[s] = true
		cut := *c
		cut.Stacks, cut.Log, cut.Mappings = nil, c.Log[:min(len(c.Log), 1)], c.Mappings[:min(len(c.Mappings), 1)]
		for i := range c.Stacks {
			if i < 2 || i == managed || c.Stacks[i].Crashed {
				cut.Stacks = append(cut.Stacks, shortened(c.Stacks[i]))
			}
		}
		sample.Crashes = append(sample.Crashes, &cut)
	}
	sample.Libraries = slices.DeleteFunc(slices.Clone(r.Libraries), func(l crash.Library) bool {
		return !slices.ContainsFunc(sample.Crashes, func(c *crash.Crash) bool { return hasLibrary(c, l.Key) })
	})
	return sample
}

// isManaged leaves out Android's own frames, whose names redaction keeps.
func isManaged(f crash.Frame) bool { return redact.IsPrivateCode(&f) }

func shortened(stack crash.Stack) crash.Stack {
	all := stack.Frames
	stack.Frames = slices.Clip(all[:min(len(all), max(maxSampleFrames, stack.Origin+1))])
	if i := slices.IndexFunc(all, isManaged); i >= len(stack.Frames) {
		stack.Frames = append(stack.Frames, all[i])
	}
	return stack
}
