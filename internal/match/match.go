// Package match decides for each module which file it is and how sure that is, and
// for each frame its address in that file, or says why not.
//
// The frames of one module make a group (process.go). Each file that could be meant is a
// candidate, which places the frames (candidate.go) and is checked against them (evidence.go).
// The best is chosen (choose.go), and the outcome goes into the model (settle.go).
package match

import (
	"slices"

	"epitaph/internal/crash"
	"epitaph/internal/library"
	"epitaph/internal/message"
)

// Container is a dropped APK, in which a frame's offset picks a library.
type Container struct {
	Name    string
	Entries []Entry
}

// Entry is a library and its span in a Container.
type Entry struct {
	Start, End int64
	File       *library.File
}

// Inputs is what crashes are resolved against.
type Inputs struct {
	Shelf      *library.Shelf
	Containers []Container
	Choices    crash.Choices
	// Drops has the shelf's files by the file, folder or archive that the user gave. If it is nil, they are one folder.
	Drops [][]*library.File
	// HasSource, if set, reports whether a compiled file's source was given.
	HasSource func(path string) bool
	Peers     Peers
	// Own has the crashes for which other choices take the place of those.
	Own map[*crash.Crash]crash.Choices
}

// matcher holds what is shared by the crashes of one call.
type matcher struct {
	Inputs
	files     *fileIndex
	codes     map[*library.Library]*code
	guesses   []guess // made when first needed
	unguessed bool    // some files were too many to be among them
	searches  map[search][]uint64
	// common is what Choices holds unless hasOwn is set.
	common crash.Choices
	hasOwn bool
}

// Modules gives each module of the located crashes its Binding, and each frame its Fit.
// The problems are the choices that name no module or no file.
func Modules(crashes []*crash.Crash, in Inputs) (accepted library.Accepted, problems []message.Message) {
	m := &matcher{Inputs: in, files: indexFiles(in.Shelf.Files()).withFound(in.Shelf.Found()), codes: map[*library.Library]*code{}, searches: map[search][]uint64{}}
	m.Choices.Files, m.Choices.Bases = byModule(m.Choices.Files), byModule(m.Choices.Bases)
	m.common = m.Choices
	m.files.given, _ = m.drops()
	processes := make([]*process, len(crashes))
	var named, frameless, groups []*group
	for i, c := range crashes {
		processes[i] = newProcess(c)
		named, frameless = append(named, processes[i].groups...), append(frameless, processes[i].frameless...)
	}
	assignKeys(slices.Concat(in.Peers.named, in.Peers.frameless, named, frameless))
	assignKeys(slices.Concat(in.Peers.named, named)) // again, so that a build which no frame is in puts no suffix on another
	for _, p := range processes {
		m.takeChoices(p.Crash)
		m.matchModules(p)
		m.claimUnnamed(p)
		m.placeStop(p)
		p.findInterrupted()
		groups = append(groups, p.groups...)
	}
	for _, g := range frameless {
		if g.process.Dump != nil && g.Name != "" { // any of its modules may be needed to unwind it
			m.takeChoices(g.process.Crash)
			m.match(g)
		} else if !m.matchByID(g) {
			g.Status = crash.Missing
		}
	}
	joinArchived(groups)
	accepted = library.Accepted{}
	for _, g := range slices.Concat(groups, frameless) {
		m.adopt(g)
		g.settle(accepted)
	}
	for _, p := range processes {
		m.takeChoices(p.Crash)
		for _, o := range p.observed {
			o.frame.Fit = m.fit(o)
		}
	}
	m.takeChoices(nil)
	return accepted, m.strayChoices(groups)
}

// code returns the machine code of a library, with what is known of it so far.
func (m *matcher) code(file *library.File) *code {
	lib := m.Shelf.Library(file)
	if m.codes[lib] == nil {
		m.codes[lib] = newCode(lib)
	}
	return m.codes[lib]
}
