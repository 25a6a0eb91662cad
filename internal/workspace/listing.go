package workspace

import (
	"cmp"
	"slices"

	"epitaph/internal/crash"
	"epitaph/internal/input/files"
	"epitaph/internal/message"
)

// A browser lists a folder quickly, and is slow to open each of its files. So a large one is given as names
// (Drop.Listed) and read in turns: first what a report seems to need, then the rest.

// turnSize is about a fifth of a second's work, which is how long a click then waits.
const turnSize = 256

// A listing is a folder that has files left to read.
type listing struct {
	drop    *Drop
	isRead  []bool
	unread  int
	total   int
	byClue  map[string][]int // indexes into drop.Listed
	logs    []int
	scanned int // all before it are read
}

// Turn is the files of a listed folder that are to be read next.
type Turn struct {
	Folder string
	Files  []int // indexes into Drop.Listed
	// Likely is set if they were picked by name, and so are worth a new report at once.
	Likely bool
}

// newListing returns nil for a folder with nothing to read.
func newListing(drop *Drop) *listing {
	l := &listing{drop: drop, isRead: make([]bool, len(drop.Listed)), byClue: map[string][]int{}}
	for i, name := range drop.Listed {
		if l.isRead[i] = files.IsClutter(name); l.isRead[i] {
			continue
		}
		l.unread++
		for _, clue := range cluesIn(name) {
			if len(l.byClue[clue]) < maxPerClue {
				l.byClue[clue] = append(l.byClue[clue], i)
			}
		}
		if len(l.logs) < maxLikelyLogs && isNamedLikeALog(name) {
			l.logs = append(l.logs, i)
		}
	}
	if l.total = l.unread; l.total == 0 {
		return nil
	}
	return l
}

// NextTurn says what to read next for the last report. It gives false once every folder has been read.
func (w *Workspace) NextTurn(r *crash.Report) (Turn, bool) {
	if len(w.listings) == 0 {
		return Turn{}, false
	}
	if w.cluesFor != r {
		w.cluesFor, w.clues = r, cluesWantedBy(r)
	}
	for _, l := range w.listings {
		var likely []int
		if len(r.Crashes) == 0 {
			likely = slices.Clone(l.logs)
		}
		for _, clue := range w.clues {
			likely = append(likely, l.byClue[clue]...)
		}
		slices.Sort(likely)
		if likely = slices.DeleteFunc(slices.Compact(likely), func(i int) bool { return l.isRead[i] }); len(likely) > 0 {
			return Turn{Folder: l.drop.Name, Files: likely, Likely: true}, true
		}
	}
	l := w.listings[0]
	for l.isRead[l.scanned] {
		l.scanned++
	}
	turn := Turn{Folder: l.drop.Name}
	for i := l.scanned; i < len(l.isRead) && len(turn.Files) < turnSize; i++ {
		if !l.isRead[i] {
			turn.Files = append(turn.Files, i)
		}
	}
	return turn, true
}

// AddTurn reads a turn's files, for each of which there is a source. If wasCut says afterwards that their reads
// were cancelled, they stay unread. It reports whether a new report is due.
func (w *Workspace) AddTurn(turn Turn, sources []files.Source, wasCut func() bool) bool {
	at := slices.IndexFunc(w.listings, func(l *listing) bool { return l.drop.Name == turn.Folder })
	if at < 0 { // it was removed meanwhile
		return false
	}
	l := w.listings[at]
	places := map[string]int{}
	for k, i := range turn.Files {
		if i >= len(l.isRead) || l.isRead[i] || l.drop.Listed[i] != sources[k].Name { // another folder has taken its name
			return false
		}
		places[sources[k].Name] = i
	}
	if !turn.Likely {
		defer w.meter.hold(message.ProgressRest.With(message.Args{message.File: turn.Folder}), int64(l.total-l.unread), int64(l.total))()
	}
	var added []*input
	place := 0
	for _, file := range files.Expand(sources, w.inflater, nil) {
		if file.Parent == nil { // an archive's entries follow it
			place = places[file.Name]
		}
		added = append(added, &input{file: file, drop: l.drop, place: place, problem: file.Problem})
	}
	added = w.readWithBundled(added)
	if wasCut() {
		w.recount()
		return false
	}
	for _, i := range turn.Files {
		l.isRead[i] = true
	}
	w.inputs = append(w.inputs, added...)
	if l.unread -= len(turn.Files); l.unread == 0 {
		w.listings = slices.Delete(w.listings, at, at+1)
		// In this order they would stand had all been added at once, and so the turns leave no trace in a report.
		slices.SortStableFunc(w.inputs, func(a, b *input) int { return cmp.Or(a.drop.number-b.drop.number, a.place-b.place) })
	}
	if l.unread == 0 || slices.ContainsFunc(added, func(in *input) bool { return in.symbols != nil }) {
		w.restock()
	}
	return turn.Likely || l.unread == 0
}

// describeUnread lists the folders that are read only in part.
func (w *Workspace) describeUnread() (folders []crash.Input) {
	for _, l := range w.listings {
		folders = append(folders, crash.Input{Name: l.drop.Name, Kind: crash.OtherInput, Note: message.InputUnread.Counting(l.unread)})
	}
	return folders
}
