package crash

import (
	"slices"

	"epitaph/internal/arch"
	"epitaph/internal/message"
)

// Report is everything known about what was dropped.
type Report struct {
	Crashes   []*Crash
	Groups    []Group
	Libraries []Library
	Inputs    []Input
	// Problems are choices that name no module or no file, and source folders that gave no lines.
	Problems []message.Message
}

// AllProblems returns what the user should be told about the inputs and the choices.
func (r *Report) AllProblems() []message.Message {
	var problems []message.Message
	for _, in := range r.Inputs {
		if in.NeedsTelling() {
			problems = append(problems, in.Problem)
		}
	}
	return append(problems, r.Problems...)
}

// Library is one build of one module that the crashes name.
type Library struct {
	// Key is unique in the report, and is what Choices are keyed by.
	Key     string
	Module  string
	BuildID string // the id that the log wants
	IDKind  IDKind
	ABI     arch.Arch
	Owner   Owner
	Frames  int
	Release string

	Status Status
	Match  Match
	Reason message.Message
	// Command is a shell command or a web address that gets the symbols, safe to copy.
	Command message.Message
	Files   []Candidate
	Entries []string
}

// IsAnswered reports whether a file or a report is in use for the library.
func (l *Library) IsAnswered() bool {
	return slices.ContainsFunc(l.Files, func(c Candidate) bool { return c.Used })
}

// Candidate is a file that was considered for a module.
type Candidate struct {
	File     string
	BuildID  string
	ABI      arch.Arch
	Contents Contents
	Used     bool
	// FromBundle marks symbols that their maker sent in a symbol bundle.
	FromBundle bool
	Verdict    message.Message // why it was used, or why not
}

// Contents says how much a symbol file can tell.
type Contents string

// From richest to poorest.
const (
	HasLines   Contents = "lines"   // DWARF, or Breakpad text with lines
	HasNames   Contents = "names"   // a symbol table or MiniDebugInfo
	HasExports Contents = "exports" // stripped: .dynsym at most
)

// Rank is higher for a file that tells more.
func (c Contents) Rank() int { return slices.Index([]Contents{HasExports, HasNames, HasLines}, c) }

// Input is one file that was given, or found inside one.
type Input struct {
	Name    string
	Within  string // the folder or archive that was given, for a file found in one
	Size    int64
	Kind    InputKind
	Used    bool
	Crashes int
	Problem message.Message // what is wrong with the file, which it names
	Note    message.Message // why a sound file was not used
}

// InputKind is what a file was taken for.
type InputKind string

// The kinds.
const (
	LogInput         InputKind = "log"
	SymbolsInput     InputKind = "symbols"
	ExportInput      InputKind = "export"
	SourceInput      InputKind = "source"
	TextInput        InputKind = "text" // with no crash in it
	ArchiveInput     InputKind = "archive"
	UnsupportedInput InputKind = "unsupported"
	OtherInput       InputKind = "other"
	BrokenInput      InputKind = "broken"
)

// NeedsTelling reports whether the user should be shown the input's Problem.
// A folder or an archive is expected to hold pictures, object files and the like.
func (in Input) NeedsTelling() bool {
	return !in.Problem.IsZero() && (in.Within == "" || in.Kind != OtherInput)
}

// Choices is what the user decided. Each map's key is a Library.Key or a module's name.
type Choices struct {
	Bases   map[string]Addr   // load addresses
	Files   map[string]string // an Input.Name to use, whatever the checks say
	Entries map[string]string // the entry symbol of an Ascend kernel
	// ByCrash has, by group.Identity, the crashes that have choices of their own in place of these.
	ByCrash map[string]Choices
}

// Scope is how much of what their symbol files know a sender gives away. The zero value is all of it.
type Scope struct {
	// Modules, unless nil, are the only ones to answer for, by name or by Library.Key.
	Modules []string
	// NamesOnly gives each frame's function, with no file, line or inlined call.
	NamesOnly bool
}

// IsWhole reports whether the scope holds nothing back.
func (s Scope) IsWhole() bool { return s.Modules == nil && !s.NamesOnly }

// Covers reports whether the scope takes in a module that goes by any of these names.
func (s Scope) Covers(names ...string) bool {
	return s.Modules == nil || slices.ContainsFunc(names, func(name string) bool { return slices.Contains(s.Modules, name) })
}
