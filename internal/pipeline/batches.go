package pipeline

import (
	"slices"

	"epitaph/internal/crash"
	"epitaph/internal/group"
	"epitaph/internal/locate"
	"epitaph/internal/message"
	"epitaph/internal/symbolize"
)

// batchItems is how many frames and mappings are unpacked at a time: some 40 MB.
const batchItems = 60_000

// RunAll is Run over copies of crashes that may be packed. Many large ones go through it in
// batches, and come out packed. finish is given each batch while it is whole.
func RunAll(logged, reported []*crash.Crash, in Inputs, finish func([]*crash.Crash)) *crash.Report {
	all := slices.Concat(logged, reported)
	batches := split(all)
	// The crashes of one export tell nothing of each other. Those of several, or of an export and a log, must meet.
	mustMeet := len(reported) > 0 && (len(logged) > 0 || slices.ContainsFunc(reported, func(c *crash.Crash) bool { return c.Source != reported[0].Source }))
	if len(batches) < 2 || mustMeet || !slices.ContainsFunc(all, func(c *crash.Crash) bool { return c.Packed != nil }) {
		r := Run(copies(logged), copies(reported), in)
		finish(r.Crashes)
		return r
	}
	progress, whole := in.Progress, in.Whole
	if progress == nil {
		progress = func(message.Message, int, int) {}
	}
	in.Progress = nil
	for i, c := range all {
		progress(message.ProgressReading.Say(), i, len(all))
		c = c.Clone()
		locate.Crash(c)
		in.Peers.Add(c)
	}
	r := &crash.Report{}
	for i, batch := range batches {
		progress(message.ProgressResolving.Say(), len(r.Crashes), len(all))
		if whole != nil {
			in.Whole = &crash.Report{Crashes: whole.Crashes[len(r.Crashes):]}
		}
		var part *crash.Report
		if len(reported) > 0 {
			part = Run(nil, copies(batch), in)
		} else {
			part = Run(copies(batch), nil, in)
		}
		finish(part.Crashes)
		for _, c := range part.Crashes {
			r.Crashes = append(r.Crashes, c.Pack())
		}
		r.Libraries = symbolize.MergeLibraries(r.Libraries, part.Libraries)
		if i == 0 {
			r.Problems = part.Problems
		}
		// A choice names no module only if no batch has it.
		r.Problems = slices.DeleteFunc(r.Problems, func(m message.Message) bool { return !slices.ContainsFunc(part.Problems, m.Equal) })
	}
	r.Groups = group.Crashes(r.Crashes)
	return r
}

func split(crashes []*crash.Crash) (batches [][]*crash.Crash) {
	items := batchItems
	for _, c := range crashes {
		if items >= batchItems {
			batches, items = append(batches, nil), 0
		}
		batches[len(batches)-1], items = append(batches[len(batches)-1], c), items+c.Items()
	}
	return batches
}

func copies(crashes []*crash.Crash) (copied []*crash.Crash) {
	for _, c := range crashes {
		copied = append(copied, c.Clone())
	}
	return copied
}
