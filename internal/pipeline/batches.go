package pipeline

import (
	"slices"

	"epitaph/internal/crash"
	"epitaph/internal/group"
	"epitaph/internal/locate"
	"epitaph/internal/match"
	"epitaph/internal/message"
	"epitaph/internal/symbolize"
)

// batchItems is how many frames and mappings are unpacked at a time: some 20 MB.
const batchItems = 40_000

// RunAll is Run over copies of crashes that may be packed. Many large ones go through it in
// batches, and come out packed. finish is given each batch while it is whole.
func RunAll(logged, reported []*crash.Crash, in Inputs, finish func([]*crash.Crash)) *crash.Report {
	all := slices.Concat(logged, reported)
	batches := split(all)
	// The crashes of one export tell nothing of each other. Those of several, or of an export and a log, must meet.
	mustMeet := len(reported) > 0 && (len(logged) > 0 || slices.ContainsFunc(reported, func(c *crash.Crash) bool { return c.Source != reported[0].Source }))
	atOnce := len(batches) < 2 || mustMeet || !slices.ContainsFunc(all, func(c *crash.Crash) bool { return c.Packed != nil })
	if in.Progress == nil {
		in.Progress = func(message.Message, int, int) {}
	}
	if atOnce {
		if in.Find != nil {
			survey(all, in)
		}
		r := Run(copies(logged), copies(reported), in)
		finish(r.Crashes)
		return r
	}
	in.Peers = survey(all, in)
	progress, whole := in.Progress, in.Whole
	in.Progress = nil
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
		for k, c := range part.Crashes {
			if len(reported) > 0 { // an export's crashes may change their order
				r.Crashes = append(r.Crashes, c.Pack())
			} else {
				r.Crashes = append(r.Crashes, c.PackResolved(batch[k]))
			}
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

// BuildsOf returns what a crash names. Whoever has it unpacked can spare RunAll that work: see Inputs.Builds.
func BuildsOf(c *crash.Crash) match.Builds {
	c = c.Clone()
	locate.Crash(c)
	return match.BuildsOf(c)
}

// survey looks at the modules of every crash before the first is resolved.
func survey(crashes []*crash.Crash, in Inputs) (peers match.Peers) {
	for i, c := range crashes {
		builds, known := in.Builds[c]
		if !known {
			in.Progress(message.ProgressReading.Say(), i, len(crashes))
			builds = BuildsOf(c)
		}
		for _, m := range peers.Add(builds) {
			if in.Find != nil {
				in.Find(m)
			}
		}
	}
	return peers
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
