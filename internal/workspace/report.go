package workspace

import (
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"epitaph/internal/crash"
	"epitaph/internal/group"
	"epitaph/internal/imported"
	"epitaph/internal/input/files"
	"epitaph/internal/input/logs"
	"epitaph/internal/library"
	"epitaph/internal/match"
	"epitaph/internal/message"
	"epitaph/internal/pipeline"
	"epitaph/internal/source"
)

// Report resolves and explains every crash with the files at hand.
func (w *Workspace) Report(choices crash.Choices) *crash.Report {
	w.cluesFor = nil
	logged, repeats := w.distinctCrashes()
	reported, leftOut := w.reportedCrashes(logged)
	report, sources := w.run(logged, reported, choices, pipeline.Inputs{})
	report.Inputs = w.describeInputs(report, sources, repeats)
	w.tellLackOfRoom(report, leftOut)
	report.Inputs = append(report.Inputs, w.describeUnread()...)
	return report
}

// reportWithin makes the report again within a scope, with no word of the inputs.
func (w *Workspace) reportWithin(whole *crash.Report, scope crash.Scope, choices crash.Choices) *crash.Report {
	logged, _ := w.distinctCrashes()
	reported, _ := w.reportedCrashes(logged)
	report, _ := w.run(logged, reported, choices, pipeline.Inputs{Scope: scope, Whole: whole})
	return report
}

// quietAfterCrash is how long a live log must add nothing to a crash for it to count as complete.
const quietAfterCrash = 500 * time.Millisecond

// Follow reads a log that may never end, and yields a report of each crash as soon as it is complete.
// Files that have changed are read again for each. pass may be nil, and is given the log's other lines.
func (w *Workspace) Follow(name string, log io.Reader, choices crash.Choices, yield func(*crash.Report) bool, pass func(line string)) error {
	seen := map[string]bool{}
	err := logs.Follow(log, quietAfterCrash, func(c *crash.Crash) bool {
		identity := group.Identity(c)
		if seen[identity] {
			return true
		}
		seen[identity], c.Source = true, name
		logged, reported := []*crash.Crash{c}, []*crash.Crash(nil)
		if c.FromReport {
			imported.Vet(c)
			logged, reported = nil, logged
		}
		changed := w.Refresh()
		report, sources := w.run(logged, reported, choices, pipeline.Inputs{})
		if changed {
			report.Inputs = w.describeInputs(report, sources, nil)
		}
		return yield(report)
	}, pass)
	if err != nil {
		return explain(name, err)
	}
	if len(seen) == 0 {
		return message.InputNoCrash.With(message.Args{message.File: name})
	}
	return nil
}

// run takes the crashes through every step. It also returns the names of the source files that it quoted.
func (w *Workspace) run(logged, reported []*crash.Crash, choices crash.Choices, in pipeline.Inputs) (*crash.Report, []string) {
	in.Find, in.Builds = w.finder(), map[*crash.Crash]match.Builds{}
	for _, input := range w.inputs {
		maps.Copy(in.Builds, input.builds)
	}
	sources := source.NewFolder(w.sourceFiles())
	in.Inputs = match.Inputs{Shelf: &w.shelf, Containers: w.containers(), Drops: w.symbolDrops(), Choices: choices, HasSource: sources.Has}
	in.Mappings = w.mappings()
	in.Progress = func(step message.Message, done, total int) { w.meter.begin(step, int64(done), int64(total)) }
	var used []string
	var lack message.Message
	r := pipeline.RunAll(logged, reported, in, func(crashes []*crash.Crash) {
		more, why := sources.Attach(crashes)
		used, lack = append(used, more...), lack.Or(why)
	})
	if folder := w.sourceDrop(); folder != "" && len(used) == 0 && len(r.Crashes) > 0 && in.Scope.IsWhole() {
		r.Problems = append(r.Problems, lack.With(message.Args{message.File: folder}))
	}
	return r, used
}

// sourceDrop names the first thing that was given for its source files alone, or gives "".
func (w *Workspace) sourceDrop() string {
	hasMore := map[string]bool{}
	for _, l := range w.listings {
		hasMore[l.drop.Name] = true
	}
	for _, in := range w.inputs {
		hasMore[in.drop.Name] = hasMore[in.drop.Name] || in.symbols != nil || len(in.crashes)+len(in.reported) > 0
	}
	for _, in := range w.inputs {
		if in.isSource() && !hasMore[in.drop.Name] {
			return in.drop.Name
		}
	}
	return ""
}

// distinctCrashes returns each crash, once however often it was given. repeats
// holds, for an input with nothing but repeats, the file that gave one of them first.
func (w *Workspace) distinctCrashes() (crashes []*crash.Crash, repeats map[*input]string) {
	repeats = map[*input]string{}
	firstSource := map[string]string{}
	isReal := func(c *crash.Crash) bool { return c.Dialect != "addresses" }
	anyReal := slices.ContainsFunc(w.inputs, func(in *input) bool { return slices.ContainsFunc(in.crashes, isReal) })
	for _, in := range w.inputs {
		before := len(crashes)
		for _, c := range in.crashes {
			// Some file of a build folder is bound to be a column of hex numbers.
			if !isReal(c) && !in.given() && (anyReal || !looksLikeAddresses(c.Whole().Log)) {
				continue
			}
			identity := group.Identity(c)
			if first, repeated := firstSource[identity]; repeated {
				repeats[in] = first
				continue
			}
			firstSource[identity] = c.Source
			crashes = append(crashes, c)
		}
		if len(crashes) > before {
			delete(repeats, in)
		}
	}
	return crashes, repeats
}

// looksLikeAddresses tells a list with "0x" or leading zeros from a commit's hash or a checksum.
func looksLikeAddresses(list string) bool {
	return strings.Contains(strings.ToLower(list), "0x") || strings.HasPrefix(strings.TrimSpace(list), "0000")
}

// containers lists the archives that hold libraries, for frames that give an offset into an APK.
func (w *Workspace) containers() []match.Container {
	var containers []match.Container
	indexes := map[*files.File]int{}
	for _, in := range w.inputs {
		archive := in.file.Parent
		if in.symbols == nil || archive == nil {
			continue
		}
		index, known := indexes[archive]
		if !known {
			index, indexes[archive] = len(containers), len(containers)
			containers = append(containers, match.Container{Name: archive.Name})
		}
		for _, file := range in.symbols {
			containers[index].Entries = append(containers[index].Entries, match.Entry{Start: in.file.Start, End: in.file.End, File: file})
		}
	}
	return containers
}

func (w *Workspace) sourceFiles() []source.File {
	var sources []source.File
	for _, in := range w.inputs {
		if in.file.Kind == files.Text && len(in.crashes)+len(in.reported) == 0 {
			sources = append(sources, source.File{Name: in.file.Name, Open: in.file.Stream})
		}
	}
	return sources
}

// symbolDrops lists the symbol files by what the user gave.
func (w *Workspace) symbolDrops() (drops [][]*library.File) {
	indexes := map[string]int{}
	for _, in := range w.inputs {
		if len(in.symbols) == 0 || in.symbols[0].FoundIn != "" {
			continue
		}
		index, known := indexes[in.drop.Name]
		if !known {
			index, indexes[in.drop.Name], drops = len(drops), len(drops), append(drops, nil)
		}
		drops[index] = append(drops[index], in.symbols...)
	}
	return drops
}
